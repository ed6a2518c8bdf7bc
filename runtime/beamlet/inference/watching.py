"""A search's batch, with what the decoder computes on the way to its candidates."""

from collections.abc import Mapping, Sequence

import numpy as np

from beamlet.bundle import FEATURES
from beamlet.inference.decoding import CompactDecoding, FixedDecoding
from beamlet.search.protocol import Candidates, Floats, Ints


class WatchedDecoding:
    def __init__(
        self,
        decoding: CompactDecoding | FixedDecoding,
        sentences: int,
        heads: Mapping[str, Ints | slice],
        with_features: bool,
    ) -> None:
        """`heads` are those to trust of each attention output."""
        decoding.stepper.watch([*heads, *[FEATURES] * with_features])
        self._decoding, self._heads = decoding, heads
        self._live = np.arange(sentences)
        self._parents: Ints | None = None
        # For each step: the sentence in each row, and each hypothesis's parent, token and
        # attention.
        self._steps: list[tuple[Ints, Ints | None, Ints, Floats]] = []
        self.features: Floats = np.empty(0)
        self.attention: Floats | None = None

    def step(self, tokens: Ints, count: int, named: Ints) -> Candidates:
        candidates, beam = self._decoding.step(tokens, count, named), tokens.shape[1]
        if FEATURES in self._decoding.stepper.watched:
            self.features = self._decoding.watched(FEATURES)[:, :beam]
        if self._heads:
            heads = [self._decoding.watched(name)[:, kept] for name, kept in self._heads.items()]
            every = np.concatenate(heads, axis=1) if heads[1:] else heads[0]
            self.attention = attention = (every.sum(axis=1) / every.shape[1])[:, :beam]
            self._steps.append((self._live, self._parents, tokens.copy(), attention))
        self._parents = None
        return candidates

    def select(self, sentences: Ints, parents: Ints) -> None:
        self._decoding.select(sentences, parents)
        self._live, self._parents = self._live[sentences], parents

    def attention_of(self, outputs: Sequence[tuple[int, Sequence[int]]]) -> list[Floats]:
        """[output, padded source] for each of these ids that a sentence of the batch has
        written."""
        sentences = np.array([sentence for sentence, _ in outputs])
        lengths = np.array([len(ids) for _, ids in outputs])
        written = np.zeros((len(outputs), lengths.max()), np.int64)
        written[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate(
            [o for _, o in outputs]
        )
        maps = np.zeros((*written.shape, self._steps[0][3].shape[2]), np.float32)
        row_of, slots = np.zeros(len(self._steps[0][0]), np.int64), np.zeros_like(sentences)
        for step, (live, parents, tokens, attention) in enumerate(self._steps[: lengths.max()]):
            row_of[live] = np.arange(len(live))
            active = np.flatnonzero(lengths > step)
            rows = row_of[sentences[active]]
            if parents is not None and tokens.shape[1] > 1:
                is_child = parents[rows] == slots[active, None]
                is_child &= tokens[rows] == written[active, step - 1, None]
                slots[active] = is_child.argmax(axis=1)
            maps[active, step] = attention[rows, slots[active]]
        return [weights[:length] for weights, length in zip(maps, lengths, strict=True)]
