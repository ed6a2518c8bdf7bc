"""All that the search knows of a model. ONNX bundles and PyTorch networks both implement it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.floating]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class TargetIds:
    """The size of the target vocabulary, and the ids in it that the search treats specially."""

    count: int
    start: int
    end: int
    banned: tuple[int, ...] = ()
    forced_first: int | None = None  # opens every output, at no cost to its score
    end_at_limit: bool = False  # the last step that the length limit allows writes `end`
    max_length: int | None = None  # where the model's table of positions ends


class Candidates(NamedTuple):
    ids: Ints  # [sentences, beam, count], best first
    log_probs: Floats  # [sentences, beam, count]
    named_log_probs: Floats  # [sentences, beam, named]


class Decoding(Protocol):
    """A batch being decoded. It starts with one hypothesis a sentence."""

    def step(self, tokens: Ints, count: int, named: Ints) -> Candidates:
        """Feed `tokens` [sentences, beam] and rate what may follow.

        Gives the `count` best ids, and the log-probabilities of `named` [sentences, beam, named].
        """
        ...

    def select(self, sentences: Ints, parents: Ints) -> None:
        """Go on with these rows of the batch, and in each with `parents` [sentences, beam].

        The beam may widen, but never narrows. Without this call, every hypothesis goes on.
        """
        ...


class Watched(Decoding, Protocol):
    """It also shows the last step's workings."""

    features: Floats  # [sentences, beam, width], as the output layer reads them
    attention: Floats | None  # [sentences, beam, source]


class Model(Protocol):
    @property
    def target_ids(self) -> TargetIds: ...

    def encode(self, sources: Sequence[Sequence[int]], max_beam: int, max_steps: int) -> Decoding:
        """Read a batch of source ids. The two bounds let a model size its buffers."""
        ...
