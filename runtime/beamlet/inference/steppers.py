"""Two ways to run a decoder graph once, with its states carried over from the step before."""

from collections.abc import Sequence

import numpy as np
from onnxruntime import InferenceSession, OrtValue

from beamlet.bundle import NEXT, StateSpec
from beamlet.search.protocol import Candidates


class Stepper:
    """Holds the states as NumPy arrays, which costs the least Python for each step."""

    def __init__(self, session: InferenceSession, states: Sequence[StateSpec]) -> None:
        self._session = session
        self._inputs = {declared.name for declared in session.get_inputs()}
        self._renewed = [state.name for state in states if state.role == "hypothesis"]
        self._feeds: dict[str, np.ndarray] = {}
        self.watch([])

    def watch(self, names: Sequence[str]) -> None:
        """From now on, `watched` holds these outputs of the last step."""
        self.watched = {name: np.empty(0) for name in names}
        self._outputs = [*Candidates._fields, *(name + NEXT for name in self._renewed), *names]

    def skip_normaliser(self) -> None:
        """From now on, scores may be logits. They rank as log-probabilities do."""
        self.feed("normalises", np.array([False]))

    def feed(self, name: str, value: np.ndarray) -> None:
        """Set an input until it is set again, if this graph takes it."""
        if name in self._inputs:
            self._feeds[name] = value

    def run(self) -> Candidates:
        ids, log_probs, named_log_probs, *rest = self._session.run(self._outputs, self._feeds)
        self._feeds.update(zip(self._renewed, rest, strict=False))
        if self.watched:
            self.watched.update(zip(self.watched, rest[len(self._renewed) :], strict=True))
        return Candidates(ids, log_probs, named_log_probs)


class BoundStepper(Stepper):
    """Holds them in an I/O binding, for caches that are written in place, and for a GPU."""

    def __init__(self, session: InferenceSession, states: Sequence[StateSpec], device: str) -> None:
        super().__init__(session, states)
        self._binding, self._device = session.io_binding(), device
        self._cache_names = {state.name for state in states if state.role == "cache"}
        self._caches: dict[str, OrtValue] = {}

    def feed(self, name: str, value: np.ndarray | OrtValue) -> None:
        if name not in self._inputs:
            return
        if name in self._cache_names:
            value = value if isinstance(value, OrtValue) else OrtValue.ortvalue_from_numpy(value)
            self._caches[name] = value
        if isinstance(value, OrtValue):
            self._binding.bind_ortvalue_input(name, value)
        else:
            self._binding.bind_cpu_input(name, np.ascontiguousarray(value))

    def run(self) -> Candidates:
        binding = self._binding
        binding.clear_binding_outputs()
        for name in self._outputs:
            binding.bind_output(name, self._device if name.endswith(NEXT) else "cpu")
        for name, value in self._caches.items():
            binding.bind_ortvalue_output(name + NEXT, value)
        self._session.run_with_iobinding(binding)
        found = dict(zip(self._outputs, binding.get_outputs(), strict=False))
        for name in self._renewed:
            self.feed(name, found[name + NEXT])
        self.watched = {name: found[name].numpy() for name in self.watched}
        return Candidates._make(found[name].numpy() for name in Candidates._fields)
