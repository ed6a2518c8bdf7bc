"""Where a sentence's spans go: checking the model's choice, and a fallback that cannot fail."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from beamlet.languages.patterns import lazy
from beamlet.languages.writing_systems import UNSPACED, is_latin
from beamlet.ranges import Range
from beamlet.text.masking.spans import Span, spliced

_WORD_EDGE = lazy(rf"^|(?<=\s)(?=\S)|(?<={UNSPACED})|(?=[\s\p{{P}}]*+$)")


class Arrangement(NamedTuple):
    """Stretches of ordinary text, and which group stands between each two of them."""

    stretches: list[str]
    order: list[int]


class Group(NamedTuple):
    """Spans with no words between them. They share a mask token, and move as one."""

    range: Range  # in its sentence
    text: str
    is_number: bool
    example: str | None
    keeps_order: bool
    joins_left: bool  # whether it must touch the word before it, as in "file{n}"
    joins_right: bool


def group_spans(
    text: str, start: int, end: int, spans: list[Span]
) -> tuple[list[str], list[Group]]:
    """A sentence's groups, and the stretches around them."""
    runs: list[list[Span]] = []
    for span in spans:
        if runs and _are_one_word(text, runs[-1][-1], span):
            runs[-1].append(span)
        else:
            runs.append([span])
    stretches, groups, place = [], [], start
    for run in runs:
        first, last = run[0].start, run[-1].end
        stretches.append(text[place:first])
        groups.append(
            Group(
                Range(first - start, last - start),
                spliced(text, first, last, run),
                is_number=all(span.is_number for span in run),
                example=run[0].example if len(run) == 1 else None,
                keeps_order=any(span.kind in ("positional", "symbol") for span in run),
                joins_left=_touches(run[0], text[max(start, first - 1) : first]),
                joins_right=_touches(run[-1], text[last : min(end, last + 1)]),
            )
        )
        place = last
    return [*stretches, text[place:end]], groups


def _are_one_word(text: str, left: Span, right: Span) -> bool:
    """But "%d %s" is a count and its noun, and the model needs to see the count."""
    gap = text[left.end : right.start]
    return not gap or (gap.isspace() and not left.is_number)


def _touches(span: Span, neighbour: str) -> bool:
    return is_latin(neighbour) or (span.kind == "symbol" and bool(neighbour.strip()))


def is_sound(order: Sequence[int], groups: Sequence[Group]) -> bool:
    """Whether every group is there once, and those that go by position are in order."""
    fixed = [index for index in order if index < len(groups) and groups[index].keeps_order]
    return sorted(order) == list(range(len(groups))) and fixed == sorted(fixed)


def place_all(written: Arrangement, source: Arrangement, groups: Sequence[Group]) -> Arrangement:
    """Keep the model's first use of each group, and put the rest as far along as in the source."""
    text = written.stretches[0]
    places: dict[int, int] = {}
    for index, stretch in zip(written.order, written.stretches[1:], strict=True):
        if index < len(groups) and index not in places:
            places[index] = len(text)
        elif text.endswith(" "):
            stretch = stretch.lstrip()
        text += stretch

    edges = [match.start() for match in _WORD_EDGE.finditer(text)]
    *offsets, total = accumulate(map(len, source.stretches))
    for index, offset in enumerate(offsets):
        wanted = len(text) * offset / total
        places.setdefault(index, min(edges, key=lambda edge: abs(edge - wanted)))

    order = sorted(places, key=lambda index: (places[index], index))
    cuts = [0, *(places[index] for index in order), len(text)]
    stretches = [text[first:last] for first, last in pairwise(cuts)]
    return Arrangement(stretches, order if is_sound(order, groups) else sorted(order))
