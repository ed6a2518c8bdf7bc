"""A segment's codes that have no width, as the text layer moves them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from heapq import merge
from itertools import accumulate
from typing import NamedTuple

from beamlet.ranges import Range
from beamlet.text.segment import Code, Part, Segment, Verbatim


class Mark(NamedTuple):
    place: int
    code: Code
    partner: int | None = None  # the index of the other half of a pair; None for a point
    trails: bool = False  # it goes with the word before it, and not with the word after


def marks_of(segment: Segment) -> list[Mark]:
    marks: list[Mark] = []
    unclosed: list[int] = []
    for code in segment.codes:
        if code.kind == "opening":
            unclosed.append(len(marks))
            marks.append(Mark(code.place, code))
        elif code.kind == "closing":
            partner = unclosed.pop()
            marks[partner] = marks[partner]._replace(partner=len(marks))
            marks.append(Mark(code.place, code, partner, trails=True))
        elif code.kind == "standalone":
            before = segment.text[code.place - 1 : code.place]
            marks.append(Mark(code.place, code, trails=bool(before.strip())))
    return marks


def placeholders_of(segment: Segment) -> dict[int, Code]:
    return {code.place: code for code in segment.codes if code.kind == "placeholder"}


def with_points_unspaced(segment: Segment) -> Segment:
    """A point between two spaces takes the second along, so that it is set off in the same way."""
    text = segment.text
    spaced = {
        code.place
        for code in segment.codes
        if code.kind == "standalone" and text[code.place - 1 : code.place + 1] == "  "
    }
    if not spaced:
        return segment
    parts: list[Part] = []
    place = 0
    for part in segment.parts():
        size = len(part) if isinstance(part, str) else part.kind == "placeholder"
        if isinstance(part, str) and place in spaced:
            parts += [Code("standalone", Verbatim(" "), " "), part[1:]]
        else:
            parts.append(part)
        place += size
    return Segment.of(parts, segment.context)


def codes_of(marks: Iterable[Mark], placeholders: Iterable[Code]) -> tuple[Code, ...]:
    """Both kinds in reading order. A mark at a placeholder's place stands before it."""
    moved = (mark.code._replace(place=mark.place) for mark in marks)
    return tuple(merge(moved, placeholders, key=lambda code: code.place))


def widened(ranges: Sequence[Range], segment: Segment, outer: bool) -> list[Range]:
    """Where ranges of its text lie in `segment.without_found_markup()`.

    `outer` takes in the markup at a range's edges, where that belongs to its words.
    """
    trailing = iter(marks_of(segment))
    places, trails, widths = [], [], []
    for code in segment.codes:
        is_placeholder = code.kind == "placeholder"
        is_trailing = is_placeholder or next(trailing).trails
        if isinstance(code.payload, Verbatim):
            places.append(code.place + is_placeholder / 2)
            trails.append(is_trailing)
            widths.append(len(Segment.of(code.payload).text) - is_placeholder)
    added, found = [0, *accumulate(widths)], []
    for start, end in ranges:
        first, last = bisect_right(places, start), bisect_left(places, end)
        while outer and first and places[first - 1] == start and not trails[first - 1]:
            first -= 1
        while outer and last < len(places) and places[last] == end and trails[last]:
            last += 1
        found.append(Range(start + added[first], end + added[last]))
    return found
