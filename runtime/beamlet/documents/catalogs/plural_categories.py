"""CLDR's plural categories, by which Android and i18next name the forms of a message."""

import re
from collections.abc import Mapping

from beamlet.documents.editing.edits import Edit, Replacement
from beamlet.languages.codes import primary

CATEGORIES = ("zero", "one", "two", "few", "many", "other")

# Only what whole numbers below a million need, besides "one" and "other".
_LANGUAGES_BY_CATEGORIES = {
    "zero": "lv",
    "two": "he",
    "few": "bs cs hr lt ro sh sk sr",
    "two few": "gd sl",
    "few many": "be pl ru uk",
    "two few many": "ga mt",
    "zero two few many": "ar cy",
}
_ONE_COUNTS_HIGHER = "be bs fil gd hr is lt lv mk ru sh sl sr uk"  # "one" also serves 21, or 101

_PLACEHOLDER = re.compile(
    r"(?<!%)%(?:(?:\d\$|\(\w+\))?[,']?[lz]{0,2}[dius]|L?[\dn](?![\w$.]))"
    r"|\{\{ ?\w+ ?\}\}|(?<![{$])\{\w*\}|<x\d+/>"
)
_NUMBER = re.compile(r"%.*[diu]|.*\b(?:count|num|n)\b.*")
_BEFORE_WORD = re.compile(r" [^\W\d_]")
_ONE = re.compile(r"(?<![\w%$])(?<!\d[.,])1(?![\w$]|[.,]\d)")


def plural_sources(forms: Mapping[str, str], language: str | None) -> dict[str, str]:
    """For each category that a translation needs, in order: which of `forms` to translate."""
    sources = {category: category for category in forms}
    if language and "other" in forms:
        code = primary(language)
        for categories, codes in _LANGUAGES_BY_CATEGORIES.items():
            if code in codes.split():
                sources = dict.fromkeys(categories.split(), "other") | sources
        # "One file" would be said of 21 files.
        hides_number = _placeholders(forms.get("one", "")) < _placeholders(forms["other"])
        if "one" in forms and hides_number and code in _ONE_COUNTS_HIGHER.split():
            sources["one"] = "other"
    return {category: sources[category] for category in CATEGORIES if category in sources}


def as_singular(edit: Edit) -> Edit:
    """Translates "%d file" as "1 file", since a model takes the placeholder for a larger number.

    That is done for the edit's first unit. Its usual translation is asked for too, and serves if
    the model spells the 1 out.
    """
    if not edit.units or not (count := _find_count(edit.units[0].text)):
        return edit
    unit, *others = edit.units
    before, after = unit.text[: count.start()], unit.text[count.end() :]
    if _ONE.search(f"{before} {after}"):
        return edit

    def write(usual: str, singular: str, *others: str) -> Replacement | None:
        restored, found = _ONE.subn(count[0], singular)
        return edit.write(restored if found == 1 else usual, *others)

    return Edit(edit.span, [unit, unit._replace(segment=f"{before}1{after}"), *others], write)


def with_count_of_one(singular: str, translation: str) -> list[str]:
    """A finished singular as `as_singular` would ask for it: "1 file" and "1 fichier"."""
    count = _find_count(singular)
    if not count or any(text.count(count[0]) != 1 for text in (singular, translation)):
        return [singular, translation]
    return [text.replace(count[0], "1") for text in (singular, translation)]


def _find_count(text: str) -> re.Match[str] | None:
    """The only placeholder that is clearly a number, or else the only one that a word follows."""
    placeholders = list(_PLACEHOLDER.finditer(text))
    numbers = [found for found in placeholders if _NUMBER.fullmatch(found[0])]
    counts = numbers or [found for found in placeholders if _BEFORE_WORD.match(text, found.end())]
    return counts[0] if len(counts) == 1 else None


def _placeholders(text: str) -> int:
    return len(re.findall(r"%|\{+", text))
