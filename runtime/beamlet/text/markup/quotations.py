"""Quotations within a sentence, the only dress that a model is shown.

They are grammar too: they make a title a name, and tell speech from "he added". The marks still
come back from the source. If the model wrote as many as it read, its own only say where.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from beamlet.ranges import Range
from beamlet.text.markup.extraction import Mark

QUOTATION_MARK = re.compile(r'«\s?|\s?»|\\?["“”„「」『』]')


def is_quotation_mark(mark: Mark) -> bool:
    return QUOTATION_MARK.fullmatch(mark.text) is not None


def quotations(plain: str, marks: Sequence[Mark]) -> list[Range]:
    """What stands in quotation marks, with none inside. Tags make no difference to that."""

    def opens(mark: Mark) -> bool:
        if mark.text.endswith('"'):
            return not plain[mark.place - 1 : mark.place].strip(" ([:—–")
        return not mark.trails

    pairs = pairwise(filter(is_quotation_mark, marks))
    return [
        Range(a.place, b.place) for a, b in pairs if opens(a) and not opens(b) and a.place < b.place
    ]


def with_quotation_marks(stretch: str, start: int, places: Sequence[int]) -> str:
    """With a mark at each of the places that lie in this stretch, which begins at `start`."""
    cuts = [place - start for place in places if start <= place <= start + len(stretch)]
    return '"'.join(stretch[first:last] for first, last in pairwise([0, *cuts, len(stretch)]))


def without_quotation_marks(stretch: str, start: int) -> tuple[str, list[int]]:
    """Also gives the places where they stood, for a stretch that will begin at `start`."""
    parts = stretch.split('"')
    kept, places = parts[0], []
    for part in parts[1:]:
        places.append(start + len(kept))
        kept += part.lstrip(" ") if kept.endswith(" ") else part
    return kept, places


def in_english_style(marks: list[Mark]) -> list[Mark]:
    """With “English” quotation marks in place of the pairs that other languages use."""
    restyled = list(marks)
    for index, mark in enumerate(marks):
        if mark.text.strip() in tuple("„«»「『") and mark.partner and mark.partner > index:
            restyled[index] = mark._replace(text="“")
            restyled[mark.partner] = marks[mark.partner]._replace(text="”")
    return restyled
