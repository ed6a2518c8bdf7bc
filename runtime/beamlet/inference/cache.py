"""Self-attention history that is written in place and almost never copied.

Hypothesis `b` of a sentence writes each step's keys and values into that sentence's slot `b`.
When the beam is reordered, nothing moves: `ancestry[sentence, b, step]` says which slot holds
what that hypothesis's ancestor wrote at that step.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from beamlet.bundle import StateSpec
from beamlet.model import Ints

_FIRST_STEPS = 32
_GROWTH = 1.5


def extend_ancestry(
    ancestry: NDArray[np.int32], sentences: Ints, parents: Ints, written: int
) -> NDArray[np.int32]:
    """The ancestry [sentences, beam, steps] of the children of `parents` [sentences, beam]."""
    extended = ancestry[sentences[:, None], parents]
    extended[:, :, written - 1] = parents
    return extended


class Cache:
    def __init__(self, states: Sequence[StateSpec], sentences: int) -> None:
        self.ancestry = np.zeros((sentences, 1, 1), np.int32)
        self._slots = {  # [sentences, beam, heads, steps, size]
            state.name: np.empty((sentences, 1, state.heads, 1, state.size), np.float32)
            for state in states
        }

    @property
    def tensors(self) -> dict[str, NDArray[np.float32]]:
        """[hypotheses, heads, steps, size], as the graph takes them."""
        return {name: slots.reshape(-1, *slots.shape[2:]) for name, slots in self._slots.items()}

    def select(self, sentences: Ints, parents: Ints, written: int) -> bool:
        """Follow the search. Returns whether `tensors` are now other arrays than before."""
        count, beam, steps = self.ancestry.shape
        self.ancestry = extend_ancestry(self.ancestry, sentences, parents, written)
        if written == steps or parents.shape[1] != beam:
            self._reallocate(sentences, written)
            return True
        moved = np.flatnonzero(sentences != np.arange(len(sentences)))
        if len(sentences) == count and not len(moved):
            return False
        for name, slots in self._slots.items():
            slots[moved, :, :, :written] = slots[sentences[moved], :, :, :written]
            self._slots[name] = slots[: len(sentences)]
        return True

    def _reallocate(self, sentences: Ints, written: int) -> None:
        """Make room for more steps or a wider beam. A beam never narrows."""
        steps = max(_FIRST_STEPS, int(written * _GROWTH))
        count, beam, _ = self.ancestry.shape
        self.ancestry = np.pad(
            self.ancestry[:, :, :written], [(0, 0), (0, 0), (0, steps - written)]
        )
        for name, old in self._slots.items():
            _, old_beam, heads, _, size = old.shape
            self._slots[name] = np.empty((count, beam, heads, steps, size), np.float32)
            self._slots[name][:, :old_beam, :, :written] = old[sentences, :, :, :written]
