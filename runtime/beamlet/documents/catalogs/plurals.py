"""Which of a plural's source texts each form of its translation is made from."""

from collections.abc import Mapping, Sequence

from beamlet.documents.catalogs.entry import Form
from beamlet.documents.messages.syntax import Count
from beamlet.languages.plurals import CATEGORIES, SAMPLES, example_of, plural_categories
from beamlet.text.segment import Segment


def form_for(numbers: Sequence[int], singular: Segment | None, plural: Segment) -> Form:
    """`numbers` are samples of the counts that take the form."""
    if singular is None or 1 not in numbers or len(numbers) == len(SAMPLES):
        return Form(plural, Count(example_of(numbers)))
    # In Russian, "One file" would also be said of 21 files.
    if max(numbers) > 1 and _signs(singular) < _signs(plural):
        return Form(plural, Count(example_of(numbers)))
    return Form(singular, Count("1"))


def forms_by_category(sources: Mapping[str, Segment], language: str | None) -> dict[str, Form]:
    """The source's own categories and those that the language needs, in CLDR's order."""
    needed = plural_categories(language)
    forms = {}
    for category in CATEGORIES:
        numbers, own = needed.get(category, ()), sources.get(category)
        if category == "one" and numbers and "other" in sources:
            forms[category] = form_for(numbers, own, sources["other"])
        elif own is not None:
            example = {"zero": "0", "one": "1", "two": "2"}.get(category) or example_of(numbers)
            forms[category] = Form(own, Count(example))
        elif numbers and "other" in sources:
            forms[category] = Form(sources["other"], Count(example_of(numbers)))
    return forms


def _signs(text: Segment) -> int:
    """Roughly how many arguments it shows, in any syntax."""
    return sum(map(text.spelt_out().count, "%{$~"))
