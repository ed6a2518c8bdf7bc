"""Putting a text's marks back on its translation.

A pair of marks goes around the words that were aligned with its own, and a point goes where it
parts the words as it did in the source. Each keeps its parent, so the result is well nested.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from beamlet.languages.conventions import QuotationMarks
from beamlet.ranges import Range
from beamlet.text.markup.alignment import SoftAlignment
from beamlet.text.markup.extraction import SOFT_HYPHENS
from beamlet.text.markup.marks import Mark
from beamlet.text.markup.placement import MarkNode, Placer
from beamlet.text.quotations import Quotations
from beamlet.text.segment import Code, Verbatim


def marks_within(marks: Sequence[Mark], start: int, end: int, first: int) -> range:
    """The marks from `first` on whose new place depends on how `start` to `end` is translated.

    A mark at an edge stays at that edge, unless its partner lies within.
    """
    low = bisect_right(marks, start, first, key=lambda mark: mark.place)
    high = bisect_left(marks, end, low, key=lambda mark: mark.place)
    partners = [mark.partner for mark in marks[low:high] if mark.partner is not None]
    at_edges = [i for i in partners if i >= first and marks[i].place in (start, end)]
    return range(min([low, *at_edges]), max([high - 1, *at_edges]) + 1)


def reinsert(
    marks: Sequence[Mark],
    first: int,
    source: str,
    target: str,
    alignment: SoftAlignment,
) -> tuple[list[Mark], bool]:
    """One sentence's marks in their new order and places, and whether every pair kept words.

    The marks' places count from the start of `source`, and `first` is the index of the first.
    """
    alignment, joints = _split_copied_words(marks, source, target, alignment)
    placer, root = Placer(source, target, alignment, joints), _tree(marks, first)
    root.source, root.target = range(len(alignment.source)), range(len(alignment.target))
    placed: list[Mark] = []
    pending: list[MarkNode | Mark] = [root]  # not recursive, since tags may nest to any depth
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
            mark, code = item.opening, item.opening.code
            if code.spelling in SOFT_HYPHENS and _is_found(code) and mark.place not in joints:
                code = code._replace(payload=Verbatim())  # it goes with the word that it divided
            pending.append(mark._replace(place=start, code=code))
    return placed, not placer.has_emptied_a_pair


def _is_found(code: Code) -> bool:
    return isinstance(code.payload, Verbatim)


def with_quotations(
    lost: Quotations, source: str, target: str, alignment: SoftAlignment, style: QuotationMarks
) -> tuple[str, SoftAlignment]:
    """The translation with the quotation marks that it lacks, and the alignment moved to match."""
    if not any(lost):
        return target, alignment
    order = {mark: index for index, mark in enumerate(lost.marks)}
    partners = {mark: len(order) for mark in lost.unclosed} | dict.fromkeys(lost.unopened, -1)
    for opening, closing in lost.pairs:
        partners |= {opening: order[closing], closing: order[opening]}
    marks = []
    for mark, index in order.items():
        if partners[mark] > index:
            marks.append(Mark(mark.end, Code("opening", spelling=style.opening), partners[mark]))
        else:
            code = Code("closing", spelling=style.closing)
            marks.append(Mark(mark.start, code, partners[mark], trails=True))
    placed, _ = reinsert(marks, 0, source, target, alignment)
    words = alignment.target
    for place, code, _, _ in reversed(placed):
        target, size = target[:place] + code.spelling + target[place:], len(code.spelling)
        words = [Range(a + size * (a >= place), b + size * (b > place)) for a, b in words]
    return target, alignment._replace(target=words)


def _tree(marks: Sequence[Mark], first: int) -> MarkNode:
    unclosed = [root := MarkNode(None, None)]
    for index, mark in enumerate(marks, first):
        if mark.partner is None:
            unclosed[-1].children.append(MarkNode(mark, None, is_point=True, holds_point=True))
        elif mark.partner > index:
            unclosed[-1].children.append(pair := MarkNode(mark, None))
            unclosed.append(pair)
        else:
            if mark.partner < first:  # it began in an earlier sentence, and holds all so far
                root.children = [pair := MarkNode(None, None, children=root.children)]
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
