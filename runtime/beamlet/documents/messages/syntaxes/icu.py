"""ICU MessageFormat: `{n, plural, one {# file} other {# files}}`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from beamlet.documents.messages.syntax import (
    Branch,
    Count,
    Scope,
    Token,
    closing_brackets,
    is_count,
)
from beamlet.documents.messages.syntaxes.braces import Braces
from beamlet.languages.plurals import example_of, plural_categories
from beamlet.languages.writing_systems import is_latin
from beamlet.ranges import Range

# An apostrophe begins a quotation only before a sign of the syntax.
_QUOTED = r"'[{}<>](?:[^']|'')*+'"
_SIGNS = re.compile(rf"''|{_QUOTED}|'#(?:[^']|'')*+'|(?P<opens>\{{)|(?P<closes>\}})|#")
_HEAD = re.compile(r"\{\s*([^\s,{}]+)\s*(?:,\s*(\w+)\s*(?:,\s*(?:offset\s*:\s*\d+)?)?)?")
_SELECTOR = re.compile(r"(\s*)([^\s{}]+)\s*(?=\{)")
_CHOICES = ("plural", "select", "selectordinal")


class _Case(NamedTuple):
    selector: str
    lead: Range  # from the end of the case before, up to and with its brace
    text: Range


@dataclass(frozen=True)
class Icu(Braces):
    def tokens(self, text: str, scope: Scope) -> Iterator[Token]:
        ends, done = closing_brackets(text, _SIGNS), 0
        for sign in _SIGNS.finditer(text):
            span = Range(sign.start(), ends.get(sign.start(), sign.end()))
            if span.start < done:
                continue
            done = span.end
            if sign[0] == "''":
                yield Token(span, "escape", "'")
            elif sign[0] == "#" and scope.count:
                yield Token(span, "word", is_number=True)
            elif sign[0].startswith("'") and (scope.count or sign[0][1] != "#"):
                yield Token(span, "word")
            elif sign.start() in ends and (head := _HEAD.match(text, *span)):
                yield self._argument(text, span, head, ends, scope)

    def escapes_for(self, text: str, tokens: Sequence[Token], scope: Scope) -> Mapping[str, str]:
        return {"#": "'#'"} if scope.count and scope.depth else {}

    def _argument(
        self, text: str, span: Range, head: re.Match[str], ends: dict[int, int], scope: Scope
    ) -> Token:
        name, kind = f"{{{head[1]}}}", head[2]
        if kind not in _CHOICES:
            return Token(span, "argument", name, is_number=kind == "number" or is_count(name))
        cases = list(_cases(text, head.end(), ends))
        # With "file{n, plural, one {} other {s}}", only whole words can be translated.
        start, end = span
        while start and is_latin(text[start - 1]):
            start -= 1
        while is_latin(text[end : end + 1]):
            end += 1
        template: list[Range | str | Branch] = [Range(span.start, head.end())]
        for lead, case, count in _needed(text, cases, kind, scope):
            joined = (Range(start, span.start), case.text, Range(span.end, end))
            template += [lead, Branch(case.text, count, context=joined), "}"]
        template.append(Range(cases[-1].text.end + 1 if cases else head.end(), span.end))
        return Token(Range(start, end), "argument", name, template=template)


def _cases(text: str, place: int, ends: dict[int, int]) -> Iterator[_Case]:
    while (selector := _SELECTOR.match(text, place)) and selector.end() in ends:
        inside = Range(selector.end() + 1, ends[selector.end()] - 1)
        yield _Case(selector[2], Range(place, inside.start), inside)
        place = inside.end + 1


def _needed(
    text: str, cases: list[_Case], kind: str, scope: Scope
) -> Iterator[tuple[Range | str, _Case, Count | None]]:
    """The cases of the translation. A category that only the target has is made from `other`."""
    if kind == "select":
        yield from ((case.lead, case, scope.count) for case in cases)
        return
    language, is_ordinal = scope.target_language, kind == "selectordinal"
    given = {case.selector: case for case in cases}
    categories = plural_categories(language, is_ordinal)
    exact = [selector[1:] for selector in given if selector.startswith("=")]
    for case in cases:
        if case.selector == "other":
            for category, numbers in categories.items():
                if category not in given and not {*map(str, numbers)} <= {*exact}:
                    lead = text[slice(*case.lead)].replace("other", category)
                    yield lead, case, Count(example_of(numbers, exact))
        numbers = categories.get(case.selector, ())
        example = case.selector[1:] if case.selector[1:].isdecimal() else example_of(numbers)
        if case.selector == "one" and not is_ordinal:
            example, other = "1", given.get("other", case)
            if max(numbers, default=1) > 1 and _shows_count(text, other) > _shows_count(text, case):
                yield case.lead, other, Count(example_of(numbers))  # not "One file" for 21
                continue
        yield case.lead, case, Count(example)


def _shows_count(text: str, case: _Case) -> int:
    return sum(text.count(sign, *case.text) for sign in "#{")


ICU = Icu(
    evidence=r"\{\s*\w+\s*,\s*(?:plural|select|selectordinal|number|date|time)\b|\w''[\w{]",
    is_strict=True,
)
