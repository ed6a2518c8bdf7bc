"""What a search is asked to do: settings for a batch, and a request for each sentence."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np

from beamlet.errors import OptionError
from beamlet.search.protocol import Ints, TargetIds

StopRule = Literal["beam-settled", "beam-full", "best-settled"]

MAX_BEAM_SIZE = 256
MAX_LENGTH = 4096
MAX_LENGTH_PENALTY = 10
MAX_EXHAUSTIVE_SEQUENCES = 100_000
_LENGTH_ALLOWANCE = 10  # a very short source may need many times its own length


class Example(NamedTuple):
    """A person's translation of a similar sentence."""

    source: tuple[int, ...]
    target: tuple[int, ...]
    lacking: tuple[int, ...] = ()  # places in `source` of words that the new sentence lacks
    new: tuple[int, ...] = ()  # places in the new sentence of words that `source` lacks
    barred: tuple[int, ...] = ()  # places in `target` that translate the lacking words


@dataclass(frozen=True)
class Request:
    source: tuple[int, ...]
    prefix: tuple[int, ...] = ()  # the output starts with these ids
    terms: tuple[tuple[tuple[int, ...], ...], ...] = ()  # it holds one spelling of each term
    fuses: Callable[[int, int], bool] | None = None  # a term fused with its neighbour is not one
    examples: tuple[Example, ...] = ()
    wants_attention: bool = False


@dataclass(frozen=True)
class SearchOptions:
    """Lengths count target pieces; `max_length` includes the end mark and `min_length` does not."""

    beam_size: int = 4
    length_penalty: float = 1.0
    n_best: int = 1
    min_length: int = 0
    max_length: int = 256
    max_length_ratio: float | None = None
    no_repeat_ngram: int = 0
    stop: StopRule = "beam-settled"
    exhaustive: bool = False
    suppressed_ids: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        check_range("beam_size", self.beam_size, 1, MAX_BEAM_SIZE)
        check_range("max_length", self.max_length, 1, MAX_LENGTH)
        check_range("min_length", self.min_length, 0, self.max_length)
        check_range("no_repeat_ngram", self.no_repeat_ngram, 0, MAX_LENGTH)
        check_range("length_penalty", self.length_penalty, 0, MAX_LENGTH_PENALTY, whole=False)
        if self.max_length_ratio is not None:
            check_range("max_length_ratio", self.max_length_ratio, 0, MAX_LENGTH, whole=False)
        if self.exhaustive:
            check_range("n_best", self.n_best, 1, MAX_EXHAUSTIVE_SEQUENCES)
        else:
            check_range("n_best (at most the beam size)", self.n_best, 1, self.beam_size)
        if self.stop not in get_args(StopRule):
            raise OptionError(f"stop must be one of {', '.join(get_args(StopRule))}")

    def limits(self, requests: Sequence[Request], target: TargetIds) -> Ints:
        most = target.max_length or MAX_LENGTH
        return np.array([min(self.limit(request), most) for request in requests])

    def limit(self, request: Request) -> int:
        """The most steps for one sentence. It never depends on the rest of the batch."""
        if self.max_length_ratio is None:
            return self.max_length
        imposed = len(request.prefix) + sum(max(map(len, term)) for term in request.terms)
        scaled = math.ceil(self.max_length_ratio * len(request.source)) + _LENGTH_ALLOWANCE
        return min(self.max_length, max(scaled + imposed, self.min_length + 1))

    def width(self, vocabulary_size: int, limit: int) -> int:
        """The beam to search with. One that can hold every sequence makes the search exhaustive."""
        if not self.exhaustive:
            return self.beam_size
        words = vocabulary_size - 1
        ended = limit if words == 1 else (words**limit - 1) // (words - 1)
        count: int = ended + words**limit
        if count > MAX_EXHAUSTIVE_SEQUENCES:
            shown = f"{count:,}" if count < 10**15 else f"about 10^{round(math.log10(count))}"
            raise OptionError(
                f"exhaustive search would score {shown} sequences, and the limit is "
                f"{MAX_EXHAUSTIVE_SEQUENCES:,}: lower max_length or use a beam"
            )
        return count


def check_range(name: str, value: object, low: int, high: int, whole: bool = True) -> None:
    is_number = isinstance(value, int if whole else int | float) and not isinstance(value, bool)
    if not (is_number and low <= value <= high):  # type: ignore[operator]
        kind = "a whole number" if whole else "a number"
        raise OptionError(f"{name} must be {kind} from {low} to {high}, not {value!r}")
