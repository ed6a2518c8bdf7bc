"""Choosing, by alignment, the words of a translation that each mark goes with.

A cut is a place between two words: cut 0 is before them all.
"""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from beamlet.languages.writing_systems import LETTER, is_spaced, weight
from beamlet.ranges import Range
from beamlet.search.protocol import Floats
from beamlet.text.markup.alignment import SoftAlignment
from beamlet.text.markup.marks import Mark

_MAJORITY = 0.5  # a word belongs in a pair if it owes more than this to the pair's source words
_COVERAGE = 0.4  # it needs this much less if it is all that one of those words became
_SHORT_WORD = 3  # letters
_SHORT_FOR_LONG = 0.5  # how likely a short word is to translate a long one, beside any other
_FILLER_COST = 0.05
_UNEVEN = 0.2  # what a point pays for each word between it and its proportional place
_AWKWARD = 10.0  # and for parting a word from its punctuation, or for leaving a line empty


@dataclass(eq=False)
class MarkNode:
    """A point, or a pair of marks with what it holds. A half in another sentence is None."""

    opening: Mark | None
    closing: Mark | None
    is_point: bool = False
    holds_point: bool = False
    children: "list[MarkNode]" = field(default_factory=list)
    source: range = range(0)  # its words
    target: range = range(0)


class Placer:
    """`joints` gives the target place of each source place that lies within a copied word."""

    def __init__(
        self,
        source: str,
        target: str,
        words: SoftAlignment,
        joints: dict[int, int],
    ) -> None:
        self._source, self._target, self._words, self._joints = source, target, words, joints
        self._source_starts = [word.start for word in words.source]
        self._source_ends = [word.end for word in words.source]
        self._starts = [*(word.start for word in words.target), len(target)]  # at each cut
        self._ends = [0, *(word.end for word in words.target)]
        self._source_lengths = np.array([weight(source[start:end]) for start, end in words.source])
        self._target_lengths = np.array([weight(target[start:end]) for start, end in words.target])
        self.has_emptied_a_pair = False

    @cached_property
    def _breaks(self) -> NDArray[np.bool_]:
        gaps = zip(self._ends, self._starts, strict=True)
        return np.array([self._may_break(*gap) for gap in gaps])

    def arrange(self, parent: MarkNode) -> list[MarkNode]:
        """Share out the parent's words among its children, and give those in their new order."""
        if not parent.children:
            return []
        self._share_source(parent)
        self._place_pairs([child for child in parent.children if child.source], parent)
        self._place_points(parent)
        self.has_emptied_a_pair |= any(c.source and not c.target for c in parent.children)
        return sorted(parent.children, key=lambda child: (child.target.start, child.target.stop))

    def characters(self, element: MarkNode) -> Range:
        start, stop = element.target.start, element.target.stop
        if element.target:
            return Range(self._starts[start], self._ends[stop])
        trails = element.opening is None or element.opening.trails
        place = self._ends[start] if trails else self._starts[start]
        return Range(place, place)

    def _extent(self, element: MarkNode) -> Range:
        start = element.opening.place if element.opening else 0
        end = element.closing.place if element.closing else len(self._source)
        return Range(start, start if element.is_point else end)

    def _share_source(self, parent: MarkNode) -> None:
        """A word that several children reach into goes to the one that holds most of it."""
        claims: dict[int, tuple[int, MarkNode]] = {}
        for child in parent.children:
            start, end = self._extent(child)
            first = max(parent.source.start, bisect_right(self._source_ends, start))
            last = min(parent.source.stop, bisect_left(self._source_starts, end))
            for index in range(first, last):
                held = min(end, self._source_ends[index]) - max(start, self._source_starts[index])
                if held > claims.get(index, (0,))[0]:
                    claims[index] = held, child
        for index, (_, child) in sorted(claims.items()):
            child.source = range(child.source.start if child.source else index, index + 1)

    def _place_pairs(self, pairs: list[MarkNode], parent: MarkNode) -> None:
        """Each pair takes its likeliest word, then grows over the free words while that gains."""
        gains = {pair: self._gains(pair, parent) for pair in pairs}
        free, seeds = np.ones(len(parent.target), bool), {}
        edges = {pair: self._edge(pair, parent) for pair in pairs}
        by_claim = sorted(pairs, key=lambda p: (edges[p] is None, -gains[p].max(initial=-1)))
        for pair in by_claim:
            seed = edges[pair]
            if free.any() and (seed is None or free[seed]):
                seeds[pair] = _seed(gains[pair], free) if seed is None else seed
                free[seeds[pair]] = False
        in_order = [pair for pair in pairs if pair in seeds and pair.holds_point]
        seeds |= zip(in_order, sorted(seeds[pair] for pair in in_order), strict=True)
        for pair, seed in seeds.items():
            gain = np.where(free, gains[pair], -np.inf)
            if edges[pair] is not None and free.any():  # from its edge, it must reach its words
                gain[_seed(gains[pair], free)] += len(gain)
            start, stop = seed - _reach(gain[:seed][::-1]), seed + 1 + _reach(gain[seed + 1 :])
            free[start:stop] = False
            pair.target = parent.target[start:stop]

    def _edge(self, pair: MarkNode, parent: MarkNode) -> int | None:
        """The word that a pair must hold, where it runs to an end of its sentence."""
        if pair.opening is None:
            return 0
        ends_sentence = (
            pair.source.stop == len(self._words.source) and self._source[-1] in ".!?。！？"
        )
        return len(parent.target) - 1 if pair.closing is None or ends_sentence else None

    def _gains(self, pair: MarkNode, parent: MarkNode) -> Floats:
        """For each of the parent's words, what the pair gains or loses by taking it."""
        if pair.source == parent.source:
            return np.ones(len(parent.target))
        rows = slice(parent.target.start, parent.target.stop)
        own = self._words.weights[rows, pair.source.start : pair.source.stop]
        whole = self._words.weights[rows, parent.source.start : parent.source.stop]
        share = own.sum(axis=1) / (whole.sum(axis=1) + 1e-9)
        coverage = (own**2 / ((own**2).sum(axis=0) + 1e-9)).max(axis=1)
        gains: Floats = share + _COVERAGE * coverage - _MAJORITY
        fillers = self._fillers(pair)[rows]
        gains[fillers] = np.minimum(gains[fillers], -_FILLER_COST)
        return gains

    def _fillers(self, pair: MarkNode) -> NDArray[np.bool_]:
        """The articles, prepositions and commas that the model added of its own accord.

        They attend to the word that they introduce, but are in a pair only between its other words.
        """
        weights = self._words.weights[:, pair.source.start : pair.source.stop]
        is_short = self._source_lengths[pair.source.start : pair.source.stop] <= _SHORT_WORD
        fillers: NDArray[np.bool_] = self._target_lengths <= _SHORT_WORD
        likely = weights * np.where(fillers[:, None] & ~is_short, _SHORT_FOR_LONG, 1)
        fillers[likely.argmax(axis=0)] = False
        return fillers

    def _place_points(self, parent: MarkNode) -> None:
        """Place the children without words: in order, outside their siblings, at the least cost."""
        points = [child for child in parent.children if not child.target]
        if not points:
            return
        cuts = np.arange(parent.target.start, parent.target.stop + 1)
        costs = {point: self._costs(point, parent) for point in points}
        barred = np.zeros(len(cuts), bool)
        for child in parent.children:
            barred |= (cuts > child.target.start) & (cuts < child.target.stop)
        for children, is_behind in ((parent.children, True), (parent.children[::-1], False)):
            out_of_order = barred
            for child in children:
                if child in costs:
                    costs[child][out_of_order] = np.inf
                elif child.holds_point or not (child.opening and child.closing):
                    beyond = cuts < child.target.stop if is_behind else cuts > child.target.start
                    out_of_order = out_of_order | beyond
        source_cuts = [self._source_cut(point, parent) for point in points]
        for point, cut in zip(points, _cheapest([*costs.values()], source_cuts), strict=True):
            point.target = range(cuts[cut], cuts[cut])

    def _source_cut(self, point: MarkNode, parent: MarkNode) -> int:
        cut = bisect_left(self._source_starts, self._extent(point).start)
        return min(max(cut, parent.source.start), parent.source.stop)

    def _costs(self, point: MarkNode, parent: MarkNode) -> Floats:
        """For each of the parent's cuts, mainly how much of the alignment would cross it."""
        source, target, cut = parent.source, parent.target, self._source_cut(point, parent)
        steps = np.arange(len(target) + 1)
        is_first, is_last = point.opening is None, not (point.closing or point.is_point)
        if is_first or is_last or cut in (source.start, source.stop):
            at_start = is_first or (cut == source.start and not is_last)
            return 1e6 * (steps if at_start else steps[::-1])
        place, weights = self._extent(point).start, self._words.weights[target.start : target.stop]
        starts = np.array(self._starts[target.start : target.stop + 1], float)
        if place in self._joints:
            return np.asarray(abs(starts - self._joints[place]))
        lean = weights[:, cut:].sum(axis=1) - weights[:, :cut].sum(axis=1)
        costs: Floats = np.cumsum([0.0, *lean])
        costs += _UNEVEN * abs(steps - (cut - source.start) * len(target) / len(source))
        costs[[0, -1]] += _AWKWARD
        costs += 3 * _AWKWARD * np.isin(starts, [*self._joints.values()])  # within a word
        if self._source[place].isalnum() or self._source[place].isspace():
            costs += _AWKWARD * ~self._breaks[target.start : target.stop + 1]
        return costs

    def _may_break(self, end: int, start: int) -> bool:
        """Whether a line could break in this gap: French sets a space before ! but breaks none."""
        before, after = self._target[end - 1 : end], self._target[start : start + 1]
        if start > end:
            return after not in "!?:;%"
        return bool(LETTER.match(after)) and not is_spaced(after) and not is_spaced(before)


def _seed(gains: Floats, free: NDArray[np.bool_]) -> int:
    """The best free word of the stretch that gains most."""
    totals = np.cumsum([0, *gains])
    stop = int(np.argmax(totals[1:] - np.minimum.accumulate(totals[:-1]))) + 1
    scores = np.where(free, gains, -np.inf)
    scores[int(np.argmin(totals[:stop])) : stop] += 1
    return int(scores.argmax())


def _reach(gains: Floats) -> int:
    """How many of these words, from the first on, gain most."""
    return int(np.argmax(np.cumsum([0, *gains])))


def _cheapest(costs: list[Floats], source_cuts: list[int]) -> list[int]:
    """A cut for each point, never going back. Points that had words between them keep some."""
    totals, ties = [costs[0]], _AWKWARD * (np.diff(source_cuts) > 0)
    for cost, tie in zip(costs[1:], ties, strict=True):
        earlier = np.minimum.accumulate([np.inf, *totals[-1][:-1]])
        totals.append(cost + np.minimum(earlier, totals[-1] + tie))
    cuts = [int(totals[-1].argmin())]
    for total, tie in zip(totals[-2::-1], ties[::-1], strict=True):
        total[cuts[-1]] += tie
        cuts.append(int(total[: cuts[-1] + 1].argmin()))
    return cuts[::-1]
