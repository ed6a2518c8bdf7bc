"""Finished hypotheses: how they rank, and when a sentence needs no more of them."""

from bisect import insort
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from beamlet.search.options import SearchOptions
from beamlet.search.protocol import Flags, Floats, Ints


@dataclass(frozen=True)
class Hypothesis:
    ids: tuple[int, ...]  # without the start mark, with the end mark
    log_probs: tuple[float, ...]  # one for each id
    score: float  # sum(log_probs) / len(ids) ** length_penalty
    hit_limit: bool
    attention: Floats | None = field(default=None, compare=False)  # [ids, source], if wanted

    @classmethod
    def of(cls, ids: Ints, log_probs: Floats, options: SearchOptions, hit_limit: bool) -> Self:
        score = float(log_probs.sum() / len(ids) ** options.length_penalty)
        return cls(tuple(ids.tolist()), tuple(log_probs.tolist()), score, hit_limit)


class Finished:
    """The best finished hypotheses of each sentence, best first."""

    def __init__(self, sentences: int, beam_size: int, options: SearchOptions) -> None:
        self.ranked: list[list[Hypothesis]] = [[] for _ in range(sentences)]
        self._options = options
        self._capacity = options.n_best if options.stop == "best-settled" else beam_size
        self._worst = np.full(sentences, -np.inf)  # finite once a sentence's list is full

    def add(self, sentence: int, ids: Ints, log_probs: Floats, hit_limit: bool) -> None:
        hypothesis = Hypothesis.of(ids, log_probs, self._options, hit_limit)
        ranked = self.ranked[sentence]
        insort(ranked, hypothesis, key=lambda kept: -kept.score)
        del ranked[self._capacity :]
        if len(ranked) == self._capacity:
            self._worst[sentence] = ranked[-1].score

    def could_improve(self, sentences: Ints, best_live: Floats, length: int) -> Flags:
        """Whether each sentence's best live total, scored at its present length, would be kept."""
        worst = self._worst[sentences]
        hopeful: Flags = best_live / length**self._options.length_penalty > worst
        return hopeful & np.isinf(worst) if self._options.stop == "beam-full" else hopeful


def fill_gaps(kept: Flags) -> Ints:
    """The kept rows, with the last ones moved into the gaps: the model then copies the fewest."""
    count = int(kept.sum())
    rows = np.arange(count)
    rows[~kept[:count]] = count + np.flatnonzero(kept[count:])
    return rows
