"""What a worker can do with a batch. Equal operations share batches, whoever ordered them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from beamlet.bundle import Manifest
from beamlet.engine.loaded_model import LoadedModel
from beamlet.inference import OnnxModel, reporting_memory
from beamlet.inference.watching import WatchedDecoding
from beamlet.search import Hypothesis, Request, SearchOptions, search
from beamlet.search.beam import needs_beam
from beamlet.search.protocol import Decoding, Floats
from beamlet.search.steering import SteeredDecoding

_DEFAULT_ROWS = 256  # hypotheses in a batch: enough to keep the int8 products near their peak
_DEFAULT_SENTENCES = 128  # each has keys and values of its own, which are most of the memory
_FIREFOX_SENTENCES = 64  # in so small a network, more only push the logits out of the caches
_MAX_ROWS = 4096  # whatever `batch_size` says: more is no faster, and takes gigabytes


def batch_size_for(manifest: Manifest, options: SearchOptions, wanted: int | None) -> int:
    if options.exhaustive:
        return wanted or 1
    if wanted:
        return min(wanted, _MAX_ROWS // options.beam_size)
    sentences = _FIREFOX_SENTENCES if manifest.family == "firefox" else _DEFAULT_SENTENCES
    return min(sentences, _DEFAULT_ROWS // options.beam_size)


@dataclass(frozen=True)
class Search:
    model: LoadedModel
    options: SearchOptions
    batch_size: int
    is_scored: bool = True  # if not, a greedy search may give logits for log-probabilities

    @property
    def max_cores(self) -> int:
        return self.model.max_cores

    def run(
        self, requests: Sequence[Request], cores: int, checkpoint: Callable[[], None]
    ) -> list[list[Hypothesis]]:
        with reporting_memory():
            model = _ModelForBatch(self, self.model.graphs(cores), requests, checkpoint)
            return model.with_attention(search(model, requests, self.options, None, checkpoint))


class _ModelForBatch:
    """Does no more than these requests need: scores, attention, and steering by examples."""

    def __init__(
        self,
        operation: Search,
        graphs: OnnxModel,
        requests: Sequence[Request],
        checkpoint: Callable[[], None],
    ) -> None:
        self.target_ids = graphs.target_ids
        self._operation, self._graphs, self._requests = operation, graphs, requests
        self._checkpoint = checkpoint
        self._watched: WatchedDecoding | None = None

    def encode(self, sources: Sequence[Sequence[int]], max_beam: int, max_steps: int) -> Decoding:
        operation, graphs, requests = self._operation, self._graphs, self._requests
        is_steered = any(request.examples for request in requests)
        stores = (
            operation.model.keys.stores(graphs, requests, self._checkpoint) if is_steered else []
        )
        decoding = graphs.encode(sources, max_beam, max_steps)
        if not (operation.is_scored or is_steered or needs_beam(requests, operation.options)):
            decoding.stepper.skip_normaliser()
        if not (is_steered or any(request.wants_attention for request in requests)):
            return decoding
        self._watched = graphs.watched(decoding, len(sources), is_steered)
        if not is_steered:
            return self._watched
        return SteeredDecoding(self._watched, stores, operation.model.keys.whitening(graphs))

    def with_attention(self, found: list[list[Hypothesis]]) -> list[list[Hypothesis]]:
        wanted = [
            (row, rank)
            for row, request in enumerate(self._requests)
            if request.wants_attention
            for rank in range(len(found[row]))
        ]
        if wanted and self._watched and self._watched.attention is not None:
            maps = self._watched.attention_of([(row, found[row][rank].ids) for row, rank in wanted])
            for (row, rank), weights in zip(wanted, maps, strict=True):
                own = weights[:, : len(self._requests[row].source)].copy()
                found[row][rank] = replace(found[row][rank], attention=own)
        return found


@dataclass(frozen=True)
class Align:
    """Where the decoder looks as it writes each request's `prefix`."""

    model: LoadedModel
    batch_size: int
    max_cores: int = 1

    def run(
        self, requests: Sequence[Request], cores: int, checkpoint: Callable[[], None]
    ) -> Sequence[Floats | None]:
        sources, outputs = zip(*((each.source, each.prefix) for each in requests), strict=True)
        with reporting_memory():
            return self.model.graphs(cores).attention(sources, outputs, checkpoint)
