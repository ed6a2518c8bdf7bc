"""Beam search over a batch. A beam that is wide enough makes it exhaustive.

Each step ranks a sentence's candidates by total log-probability. Of the best `k`, those that
write the end mark finish; the best `k` that do not, go on. These are the default rules of
`generate()` in `transformers`, which is what lets us test against it.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from beamlet.search.filters import NO_ID, Bans, Forced
from beamlet.search.finished import Finished, Hypothesis, fill_gaps
from beamlet.search.greedy import greedy_search
from beamlet.search.options import Request, SearchOptions
from beamlet.search.protocol import Flags, Floats, Ints, Model
from beamlet.search.terms import Terms, merge_wanted


class Step(NamedTuple):
    """The ranked candidates of one step. All but `sentences` are [sentences, candidates]."""

    sentences: Ints  # which request each row belongs to
    parents: Ints  # the hypothesis extended: its place among the last step's `continues`
    ids: Ints
    log_probs: Floats
    totals: Floats  # -inf where a row has fewer candidates than the others
    finishes: Flags
    continues: Flags


def needs_beam(requests: Sequence[Request], options: SearchOptions) -> bool:
    return options.beam_size > 1 or options.exhaustive or any(r.terms for r in requests)


def search(
    model: Model,
    requests: Sequence[Request],
    options: SearchOptions,
    on_step: Callable[[Step], None] | None = None,
    checkpoint: Callable[[], None] | None = None,
) -> list[list[Hypothesis]]:
    """The `n_best` hypotheses of each request, best first.

    `on_step` sees each step's candidates. `checkpoint` runs at each step, and may raise to cancel.
    """
    if not requests:
        return []
    if not needs_beam(requests, options) and not on_step:
        return greedy_search(model, requests, options, checkpoint)
    beams = _Beams(model, requests, options)
    while len(beams.sentences):
        step = beams.rank(*beams.propose())
        if checkpoint:
            checkpoint()
        if on_step:
            on_step(step)
        beams.finish(step)
        beams.advance(step)
    return [ranked[: options.n_best] for ranked in beams.finished.ranked]


class _Beams:
    """The live hypotheses of the sentences that are still being searched."""

    def __init__(self, model: Model, requests: Sequence[Request], options: SearchOptions) -> None:
        count = len(requests)
        self.options = options
        self.target = model.target_ids
        self.limits = options.limits(requests, self.target)
        max_steps = int(self.limits.max())
        self.size = options.width(self.target.count, max_steps)
        self.bans = Bans(self.target, options)
        self.forced = Forced(requests, self.limits, self.target)
        self.terms = Terms(requests) if any(request.terms for request in requests) else None
        self.finished = Finished(count, self.size, options)
        self.decoding = model.encode([request.source for request in requests], self.size, max_steps)

        self.sentences = np.arange(count)
        self.history = np.full((count, 1, 1), self.target.start)  # [sentences, beam, 1 + written]
        self.log_probs = np.zeros((count, 1, 0))  # [sentences, beam, written]
        self.totals: Floats = np.zeros((count, 1))  # [sentences, beam]

    @property
    def written(self) -> int:
        return int(self.log_probs.shape[2])

    def propose(self) -> tuple[Ints, Floats]:
        """Each hypothesis's next ids and their log-probabilities: [sentences, beam, count]."""
        bans = self.bans
        bans.update(self.history)
        is_forced = self.written in self.forced.steps
        wanted = named = self.terms.wanted() if self.terms else self.history[:, :, :0]
        if is_forced:
            forced_ids = self.forced.named(self.sentences, self.written, self.totals.shape[1])
            named = np.concatenate([wanted, forced_ids], axis=2)
        # One parent may fill the whole beam, even after losing its end mark and its banned ids.
        spare = len(bans) + (self.size > 1 or self.terms is not None)
        count = min(self.size + spare, self.target.count)
        ids, log_probs, rated = self.decoding.step(self.history[:, :, -1], count, named.clip(0))

        if self.terms:
            # Other sentences' bans may have raised `count`. That must not change this one's result.
            ids = np.where((~bans.cover(ids)).cumsum(axis=2) > self.size + 1, NO_ID, ids)
            ids, log_probs = merge_wanted(ids, log_probs, wanted, rated[:, :, : wanted.shape[2]])
            log_probs[(ids == self.target.end) & ~self.terms.complete()[:, :, None]] = -np.inf
        if bans:
            log_probs[bans.cover(ids)] = -np.inf
        if is_forced:
            self.forced.impose(self.sentences, self.written, rated[:, :, -1], ids, log_probs)
        return ids, log_probs

    def rank(self, ids: Ints, log_probs: Floats) -> Step:
        sentences, beam, count = ids.shape
        totals = (self.totals[:, :, None] + log_probs).reshape(sentences, -1)
        ids, log_probs = ids.reshape(sentences, -1), log_probs.reshape(sentences, -1)
        if self.terms:
            order = self.terms.rank(np.arange(beam).repeat(count)[None], ids, totals)
        else:
            order = (-totals).argsort(axis=1, kind="stable")
        order = order[:, : 2 * self.size]  # at most half can end, so enough go on
        chosen = np.arange(sentences)[:, None], order
        ids, totals = ids[chosen], totals[chosen]

        possible = totals > -np.inf
        ends = (ids == self.target.end) | (self.limits[self.sentences, None] == self.written + 1)
        finishes = possible & ends
        finishes[:, self.size :] = False
        continues = possible & ~ends
        continues &= continues.cumsum(axis=1) <= self.size
        parents = order // count
        return Step(self.sentences, parents, ids, log_probs[chosen], totals, finishes, continues)

    def finish(self, step: Step) -> None:
        for row, place in zip(*step.finishes.nonzero(), strict=True):
            sentence, parent = self.sentences[row], step.parents[row, place]
            lacks_terms = self.terms is not None and not self.terms.complete()[row, parent]
            if lacks_terms and self.finished.ranked[sentence]:
                continue  # cut off by the limit, it would outscore those that wrote every term
            last = step.ids[row, place]
            self.finished.add(
                sentence,
                np.append(self.history[row, parent, 1:], last),
                np.append(self.log_probs[row, parent], step.log_probs[row, place]),
                bool(last != self.target.end) or self.forced.is_model_rule(sentence, self.written),
            )

    def advance(self, step: Step) -> None:
        """Extend the hypotheses that go on, and drop the sentences that are settled."""
        places = (~step.continues).argsort(axis=1, kind="stable")[:, : self.size]
        chosen = np.arange(len(places))[:, None], places
        parents, ids, log_probs = step.parents[chosen], step.ids[chosen], step.log_probs[chosen]
        totals = np.where(step.continues[chosen], step.totals[chosen], -np.inf)
        hopeful = self.finished.could_improve(self.sentences, totals.max(axis=1), self.written + 1)
        rows = fill_gaps(hopeful)

        if self.terms:
            self.terms.follow(parents, ids)
            self.terms.keep(rows)
        lineage = rows[:, None], parents[rows]
        self.history = np.concatenate([self.history[lineage], ids[rows, :, None]], axis=2)
        self.log_probs = np.concatenate([self.log_probs[lineage], log_probs[rows, :, None]], axis=2)
        self.sentences, self.totals = self.sentences[rows], totals[rows]
        if len(rows):
            self.decoding.select(rows, parents[rows])
