"""A batch being decoded, with each of the graph's states kept as its role demands."""

from collections.abc import Sequence

import numpy as np
from onnxruntime import InferenceSession, OrtValue

from beamlet.bundle import StateSpec
from beamlet.inference.kv_cache import Cache, extend_ancestry
from beamlet.inference.steppers import BoundStepper, Stepper
from beamlet.search.protocol import Candidates, Ints


class CompactDecoding:
    """For the CPU, where every row costs time: finished sentences leave the batch."""

    def __init__(
        self,
        session: InferenceSession,
        states: Sequence[StateSpec],
        encoded: dict[str, np.ndarray],
        sentences: int,
        cache: Cache | None,
    ) -> None:
        self.stepper = BoundStepper(session, states, "cpu") if cache else Stepper(session, states)
        for name, array in (encoded | (cache.tensors if cache else {})).items():
            self.stepper.feed(name, array)
        self.stepper.feed("normalises", np.array([True]))
        self._per_sentence = {
            state.name: encoded[state.name] for state in states if state.role == "sentence"
        }
        self._cache = cache
        self._shape = (sentences, 1)
        self._parents: Ints | None = None  # for the next step, if `select` has changed them
        self._own_rows = np.arange(sentences)
        self._position = 0

    def step(self, tokens: Ints, count: int, named: Ints) -> Candidates:
        if self._cache and self._position and self._parents is None:
            self.select(*_all_go_on(*self._shape))
        feed = self.stepper.feed
        feed("tokens", tokens)
        feed("count", np.array([count]))
        feed("named", named)
        feed("parents", self._own_rows if self._parents is None else self._parents)
        feed("position", np.array([self._position], np.int32))
        if self._cache:
            feed("ancestry", self._cache.ancestry)
        self._position, self._parents = self._position + 1, None
        return self.stepper.run()

    def select(self, sentences: Ints, parents: Ints) -> None:
        count, beam = self._shape
        moved = np.flatnonzero(sentences != np.arange(len(sentences)))
        if len(moved) or len(sentences) != count:
            for name, array in self._per_sentence.items():
                array[moved] = array[sentences[moved]]
                self.stepper.feed(name, array[: len(sentences)])
        self._parents = (sentences[:, None] * beam + parents).ravel()
        self._shape, self._own_rows = parents.shape, np.arange(parents.size)
        if self._cache and self._cache.select(sentences, parents, self._position):
            for name, array in self._cache.tensors.items():
                self.stepper.feed(name, array)

    def watched(self, name: str) -> np.ndarray:
        """An output of the last step that the stepper watches, with a row a live sentence."""
        return self.stepper.watched[name]


class FixedDecoding:
    """For a GPU, whose memory NumPy cannot rearrange: every row keeps its place to the end."""

    def __init__(
        self,
        session: InferenceSession,
        states: Sequence[StateSpec],
        encoded: dict[str, OrtValue],
        shape: tuple[int, int, int],
        device: str,
    ) -> None:
        """`shape` is the most sentences, hypotheses a sentence, and steps."""
        sentences, beam, steps = shape
        self.stepper = BoundStepper(session, states, device)
        self.stepper.feed("normalises", np.array([True]))
        for state in states:
            if state.role == "cache":
                size = (sentences * beam, state.heads, steps, state.size)
                value = OrtValue.ortvalue_from_shape_and_type(size, np.float32, device)
                self.stepper.feed(state.name, value)
            else:
                self.stepper.feed(state.name, encoded[state.name])
        self._live = np.arange(sentences)
        self._parents: Ints | None = self._live.repeat(beam)
        self._ancestry = np.zeros(shape, np.int32)
        self._position = 0

    def step(self, tokens: Ints, count: int, named: Ints) -> Candidates:
        if self._parents is None:
            self.select(*_all_go_on(*tokens.shape))
        feed = self.stepper.feed
        feed("tokens", self._scatter(tokens))
        feed("count", np.array([count]))
        feed("named", self._scatter(named))
        feed("parents", self._parents)
        feed("position", np.array([self._position], np.int32))
        feed("ancestry", self._ancestry)
        self._position, self._parents = self._position + 1, None
        return Candidates._make(
            array[self._live, : tokens.shape[1]] for array in self.stepper.run()
        )

    def select(self, sentences: Ints, parents: Ints) -> None:
        self._live = self._live[sentences]
        parents = self._scatter(parents)
        rows = np.arange(len(parents))
        self._parents = (rows[:, None] * parents.shape[1] + parents).ravel()
        self._ancestry = extend_ancestry(self._ancestry, rows, parents, self._position)

    def watched(self, name: str) -> np.ndarray:
        return self.stepper.watched[name][self._live]

    def _scatter(self, array: Ints) -> Ints:
        """Place the live hypotheses' values [sentences, beam, ...] among zeros for the others."""
        scattered = np.zeros((*self._ancestry.shape[:2], *array.shape[2:]), np.int64)
        scattered[self._live, : array.shape[1]] = array
        return scattered


def _all_go_on(sentences: int, beam: int) -> tuple[Ints, Ints]:
    return np.arange(sentences), np.tile(np.arange(beam), (sentences, 1))
