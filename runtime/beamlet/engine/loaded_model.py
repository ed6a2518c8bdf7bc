"""A translator's bundle in memory: its manifest, its tokenizer and its graphs."""

import logging
from functools import cache, partial
from pathlib import Path
from typing import Any

from beamlet.bundle import Bundle
from beamlet.bundle.loading import loading_bundle, require_translator
from beamlet.engine.cache import SharedCache
from beamlet.engine.keys import KeyMaker
from beamlet.engine.tokenizers import load_tokenizer
from beamlet.errors import DeviceError
from beamlet.inference import Device, ForkSafe, OnnxModel, choose_device
from beamlet.search import Hypothesis

CACHE_BYTES = 8_000_000  # a few thousand sentences
_BYTES_PER_PIECE = 100
_READ_ENTRIES = 20_000
_MAX_CORES = 4  # for a lone sentence, whose products are too small to divide further
LARGE_MODEL_BYTES = 50_000_000  # below this, dividing them at all costs more than it saves


class LoadedModel:
    def __init__(self, path: Path, device: str, threads: int, caches: bool = True) -> None:
        with loading_bundle(path, has_spare_core=threads > 1) as bundle:
            require_translator(bundle)
            self.path, self.manifest = bundle.path, bundle.manifest
            self.tokenizer = load_tokenizer(bundle)
            self.device, self._on_one_core = _open_on_device(bundle, device)
            is_large = len(bundle.weights.data) >= LARGE_MODEL_BYTES
        self.max_cores = _MAX_CORES if is_large and self.device == "cpu" else 1
        # onnxruntime fixes a session's thread count, so several cores take a second set of graphs.
        self._on_several_cores = ForkSafe(partial(OnnxModel, bundle, "cpu"))
        self._lone_sentences = 0
        self.recent = SharedCache[list[Hypothesis]](CACHE_BYTES * caches, _size_of)
        self.keys = KeyMaker(self.manifest, self.tokenizer)
        self.read_entries = SharedCache[Any](_READ_ENTRIES, lambda _: 1)  # of memories, as pieces
        if self.manifest.has_narrow_shortlist:
            _say_once_to_upgrade(self.path.name)

    def graphs(self, cores: int) -> OnnxModel:
        """They use at most `cores`. One stray sentence does not repay opening the second set."""
        self._lone_sentences = self._lone_sentences + 1 if cores > 1 else 0
        is_repaid = self._lone_sentences > 1 or self._on_several_cores.is_open
        if cores > 1 and is_repaid:
            return self._on_several_cores.get(cores)
        return self._on_one_core.get(1)

    def close(self) -> None:
        self._on_one_core.close()
        self._on_several_cores.close()


def _size_of(ranked: list[Hypothesis]) -> int:
    sizes = (
        _BYTES_PER_PIECE * (len(each.ids) + 8)
        + (0 if each.attention is None else each.attention.nbytes)
        for each in ranked
    )
    return sum(sizes)


@cache
def _say_once_to_upgrade(name: str) -> None:
    logging.getLogger("beamlet").warning(
        "The model %s can use too few words. `beamlet models add` will improve it.", name
    )


def _open_on_device(bundle: Bundle, wanted: str) -> tuple[Device, ForkSafe[OnnxModel]]:
    device = choose_device(wanted, bundle)
    graphs = ForkSafe(partial(OnnxModel, bundle, device))
    try:
        graphs.get(1)
    except DeviceError:  # only opening the model shows whether the GPU really works
        if wanted != "auto":
            raise
        return _open_on_device(bundle, "cpu")
    return device, graphs
