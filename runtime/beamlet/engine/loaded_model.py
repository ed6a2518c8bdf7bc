"""A translator's bundle in memory: its manifest, its tokenizer and its graphs."""

from functools import partial
from pathlib import Path

from beamlet.bundle import Bundle
from beamlet.bundle.loading import loading_bundle, require_translator
from beamlet.engine.tokenizers import load_tokenizer
from beamlet.errors import DeviceError
from beamlet.inference import Device, ForkSafe, OnnxModel, choose_device

_MAX_CORES = 4  # for a lone sentence, whose products are too small to divide further
LARGE_MODEL_BYTES = 50_000_000  # below this, dividing them at all costs more than it saves


class LoadedModel:
    def __init__(self, path: Path, device: str, threads: int) -> None:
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
