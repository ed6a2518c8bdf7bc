"""What lies between two sentences, set as the target language sets it."""

import unicodedata
from collections.abc import Iterator, Mapping

from beamlet.languages.writing_systems import is_set_solid
from beamlet.ranges import Range
from beamlet.text.masking.spans import Span

_WIDE_BRACKETS = {"（": "(", "）": ")"}


def gap_edits(
    text: str, gap: Range, before: str, after: str, marks: Mapping[int, tuple[Span, bool]]
) -> list[Span]:
    """`before` and `after` are the translations beside it, and empty where there is none.

    `marks` are the quotation marks by where they start: each restyled, and whether it opens.
    """
    is_solid = is_set_solid(before or after)
    edits, spaces, first_opening, is_bare = [], [], gap.end, True
    for place, mark, opens in _signs(text, gap, marks):
        character = text[place]
        if opens:
            first_opening = min(first_opening, place)
        if mark:
            edits.append(mark)
        elif character == " ":
            spaces.append(Span(place, place + 1, "symbol", ""))
        elif character in _WIDE_BRACKETS and not is_solid and (before or after):
            edits.append(Span(place, place + 1, "symbol", _WIDE_BRACKETS[character]))
        elif unicodedata.category(character) not in ("Ps", "Pe") and character != "…":
            is_bare = False
    if before and after and is_bare:
        if is_solid:
            edits += spaces
        elif not spaces:
            edits.append(Span(first_opening, first_opening, "symbol", " "))
    return sorted(edits)


def _signs(
    text: str, gap: Range, marks: Mapping[int, tuple[Span, bool]]
) -> Iterator[tuple[int, Span | None, bool]]:
    """Each character or quotation mark, with whether it opens something."""
    place = gap.start
    while place < gap.end:
        mark, opens = marks.get(place, (None, unicodedata.category(text[place]) == "Ps"))
        yield place, mark, opens
        place = mark.end if mark else place + 1
