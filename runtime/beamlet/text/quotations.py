"""Quotation marks. The model reads those within a sentence, and the pairs that it writes stay.

Those around a whole sentence are kept from it, since a model would often drop them. They come back
in the target language's style, as do those that the model lost or left unpaired.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from beamlet.languages.conventions import QuotationMarks, quotation_marks
from beamlet.languages.patterns import lazy
from beamlet.languages.writing_systems import SPACED
from beamlet.ranges import Range

DOUBLE_MARKS = '"“”„«»「」『』＂'
SINGLE_MARKS = "'‘’‚‹›"

_ANY_MARK = re.compile(f"[{DOUBLE_MARKS}{SINGLE_MARKS}]")
_MARK = lazy(  # not an apostrophe, the " of Hebrew's abbreviations, or the ' of '90s
    rf"(?V1)(?:(?<=\p{{Hebrew}})[\"”](?=\p{{Hebrew}}{{1,2}}\b)|'(?=\d\ds)"
    rf"|(?<=[{SPACED}--\p{{Hangul}}])['’](?={SPACED}))(*SKIP)(*FAIL)"
    rf"|(?<![^\s(\['’:])«[ \u00a0\u202f]|(?<=\S)[ \u00a0\u202f]»(?!{SPACED})"
    rf"|[{DOUBLE_MARKS}{SINGLE_MARKS}]"
)
_ONLY_OPEN, _ONLY_CLOSE = "„‚「『", "」』"
_SPACES = " \u00a0\u202f"


class Quotation(NamedTuple):
    opening: Range  # with the space that French sets inside a mark
    closing: Range

    @property
    def inside(self) -> Range:
        return Range(self.opening.end, self.closing.start)


class Quotations(NamedTuple):
    """Those of one sentence. A single mark with no partner is taken for an apostrophe."""

    pairs: list[Quotation]  # inner ones first
    unopened: list[Range]
    unclosed: list[Range]

    @property
    def strays(self) -> list[Range]:
        return self.unopened + self.unclosed

    @property
    def are_sound(self) -> bool:
        return not self.strays and all(start < end for start, end in (p.inside for p in self.pairs))

    @property
    def marks(self) -> list[Range]:
        return sorted([*(mark for pair in self.pairs for mark in pair), *self.strays])


def find_quotations(text: str, start: int = 0, end: int | None = None) -> Quotations:
    """Any double mark may close any other: languages, and models, mix them."""
    found = Quotations([], [], [])
    end = len(text) if end is None else end
    if not _ANY_MARK.search(text, start, end):
        return found
    unclosed: dict[bool, list[Range]] = {True: [], False: []}
    for match in _MARK.finditer(text, start, end):
        mark, sign = Range(*match.span()), match[0].strip(_SPACES)
        before = text[mark.start - 1] if mark.start > start else " "
        after = text[mark.end] if mark.end < end else " "
        is_double = sign in DOUBLE_MARKS
        opens, closes = _roles(match[0], before, after)
        if closes and unclosed[is_double]:
            found.pairs.append(Quotation(unclosed[is_double].pop(), mark))
        elif opens and (is_double or not (before.isalnum() or after.isspace())):
            unclosed[is_double].append(mark)
        elif is_double and not (before.isdigit() and sign in '"”'):  # 5" is a size
            found.unopened.append(mark)
    found.unclosed.extend(unclosed[True])
    return found


def _roles(mark: str, before: str, after: str) -> tuple[bool, bool]:
    """Whether it could open a quotation, and whether it could close one."""
    if mark[0] in _SPACES or mark in _ONLY_CLOSE:
        return False, True
    if mark[-1] in _SPACES or mark in _ONLY_OPEN:
        return True, False
    ends_word = not before.isspace() and (after.isspace() or after in ".,;:!?)]")
    starts_word = (before.isspace() or before in "([") and not (after.isspace() or after in ",;:)")
    return not ends_word, not starts_word


def without_marks(text: str, marks: Iterable[Range]) -> str:
    for start, end in sorted(marks, reverse=True):
        before, after = text[:start], text[end:]
        text = before + (after.lstrip(" ") if before.endswith(" ") else after)
    return text.strip()


def style_of(translations: Iterable[str], language: str | None) -> QuotationMarks:
    """The marks that the model has used in this text, or else the language's."""
    for text in translations:
        for opening, closing in reversed(find_quotations(text).pairs):
            if text[opening.start] in DOUBLE_MARKS:
                return QuotationMarks(text[slice(*opening)], text[slice(*closing)])
    return quotation_marks(language)
