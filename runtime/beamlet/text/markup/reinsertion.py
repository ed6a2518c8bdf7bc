"""Putting a text's marks back on its translation.

A pair of marks goes around the words that were aligned with its own, and a point goes where it
parts the words as it did in the source. Each keeps its parent, so the result is well nested.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from beamlet.ranges import Range
from beamlet.text.markup.alignment import SoftAlignment
from beamlet.text.markup.extraction import SOFT_HYPHENS, Mark
from beamlet.text.markup.placement import DressNode, Placer


def marks_within(marks: Sequence[Mark], start: int, end: int, first: int) -> range:
    """The marks from `first` on whose new place depends on how `start` to `end` is translated.

    A mark at an edge stays at that edge, unless its partner lies within.
    """
    low = bisect_right(marks, start, first, key=lambda mark: mark.place)
    high = bisect_left(marks, end, low, key=lambda mark: mark.place)
    partners = [mark.partner for mark in marks[low:high] if mark.partner is not None]
    at_edges = [i for i in partners if i >= first and marks[i].place in (start, end)]
    return range(min([low, *at_edges]), max([high - 1, *at_edges]) + 1)


def redress(
    marks: Sequence[Mark],
    first: int,
    source: str,
    target: str,
    alignment: SoftAlignment,
    quoted: dict[Range, Range],
) -> tuple[list[Mark], bool]:
    """One sentence's marks in their new order and places, and whether every pair kept words.

    The marks' places count from the start of `source`, and `first` is the index of the first.
    """
    alignment, joints = _split_copied_words(marks, source, target, alignment)
    placer, root = Placer(source, target, alignment, joints, quoted), _tree(marks, first)
    root.source, root.target = range(len(alignment.source)), range(len(alignment.target))
    placed: list[Mark] = []
    pending: list[DressNode | Mark] = [root]  # not recursive, since tags may nest to any depth
    while pending:
        item = pending.pop()
        if isinstance(item, Mark):
            placed.append(item._replace(place=max(item.place, placed[-1].place if placed else 0)))
            continue
        start, end = placer.characters(item)
        if item.closing:
            pending.append(item.closing._replace(place=end))
        pending += reversed(placer.arrange(item))
        if item.opening:
            is_spent = item.opening.text in SOFT_HYPHENS and item.opening.place not in joints
            pending.append(
                item.opening._replace(place=start, text="" if is_spent else item.opening.text)
            )
    return placed, not placer.has_emptied_a_pair


def put_on(plain: str, marks: Sequence[Mark]) -> str:
    if not marks:
        return plain
    cuts = pairwise([0, *(mark.place for mark in marks), len(plain)])
    texts = [*(mark.text for mark in marks), ""]
    return "".join(plain[start:end] + text for (start, end), text in zip(cuts, texts, strict=True))


def dressed_ranges(ranges: Sequence[Range], marks: Sequence[Mark], outer: bool) -> list[Range]:
    """Where ranges of a plain text lie once its marks are on: `outer` takes in those at an edge."""
    places = [mark.place for mark in marks]
    added = [0, *accumulate(len(mark.text) for mark in marks)]
    found = []
    for start, end in ranges:
        first, last = bisect_right(places, start), bisect_left(places, end)
        while outer and first and places[first - 1] == start and not marks[first - 1].trails:
            first -= 1
        while outer and last < len(marks) and places[last] == end and marks[last].trails:
            last += 1
        found.append(Range(start + added[first], end + added[last]))
    return found


def _tree(marks: Sequence[Mark], first: int) -> DressNode:
    unclosed = [root := DressNode(None, None)]
    for index, mark in enumerate(marks, first):
        if mark.partner is None:
            unclosed[-1].children.append(DressNode(mark, None, is_point=True, holds_point=True))
        elif mark.partner > index:
            unclosed[-1].children.append(pair := DressNode(mark, None))
            unclosed.append(pair)
        else:
            if mark.partner < first:  # it began in an earlier sentence, and holds all so far
                root.children = [pair := DressNode(None, None, children=root.children)]
            else:
                pair = unclosed.pop()
            pair.closing, pair.holds_point = mark, any(c.holds_point for c in pair.children)
    return root


def _split_copied_words(
    marks: Sequence[Mark], source: str, target: str, alignment: SoftAlignment
) -> tuple[SoftAlignment, dict[int, int]]:
    """Split a word that was copied, on both sides, so that H<sub>2</sub>O keeps its marks inside.

    Also gives the target place of each source place at which a word was split.
    """
    places = sorted({mark.place for mark in marks})
    sources, targets = [[word] for word in alignment.source], [[word] for word in alignment.target]
    copies: dict[int, int] = {}  # the source word of each target word that was split
    joints: dict[int, int] = {}
    for column, word in enumerate(alignment.source):
        inner = places[bisect_right(places, word.start) : bisect_left(places, word.end)]
        rows = np.argsort(-alignment.weights[:, column]) if inner else ()
        for row in rows:
            copy = alignment.target[row]
            if row not in copies and target[slice(*copy)] == source[slice(*word)]:
                shift, edges = copy.start - word.start, [word.start, *inner, word.end]
                sources[column] = [Range(*part) for part in pairwise(edges)]
                targets[row] = [Range(start + shift, end + shift) for start, end in pairwise(edges)]
                copies[row] = column
                joints |= {place: place + shift for place in inner}
                break
    heights, widths = ([len(parts) for parts in side] for side in (targets, sources))
    weights = (alignment.weights / widths).repeat(heights, axis=0).repeat(widths, axis=1)
    for row, column in copies.items():
        top, left, size = sum(heights[:row]), sum(widths[:column]), heights[row]
        weights[top : top + size] = np.eye(size, weights.shape[1], left)
    words = ([part for parts in side for part in parts] for side in (sources, targets))
    return SoftAlignment(next(words), next(words), weights), joints
