"""A Firefox model back out of its bundle, so that an installed one can be fine-tuned.

The bundle's `network.npz` holds the network's small arrays, and says where in `weights.bin` each
large one lies and how to undo its rounding. The runtime has no use for it.
"""

import io
import json
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass

import numpy as np

from beamlet.bundle import WEIGHTS, Bundle
from beamlet.engine import tokenizers
from beamlet.errors import BundleError
from beamlet.marian.binary import Lexicon
from beamlet.marian.folder import FirefoxModel
from beamlet.marian.shape import Shape

NETWORK = "network.npz"
LEXICON = "lexicon"  # beside the weights' names, that of the lexicon's translations

_INDEX = "index"
_TIED = {"projection.weight": "target_embedding.weight"}


@dataclass(frozen=True)
class Stored:
    """An array as the graphs hold it. The original is `values * row_scales * scales + offsets`."""

    values: np.ndarray  # may have rows of padding at its end
    is_transposed: bool = False  # in the file
    row_scales: np.ndarray | float = 1.0
    scales: np.ndarray | float = 1.0
    offsets: np.ndarray | float = 0.0


def write_network(
    model: FirefoxModel, stored: Mapping[str, Stored], find: Callable[[np.ndarray], int | None]
) -> bytes:
    """`find` gives an array's offset in the weights file. What is not there is written out here."""
    arrays: dict[str, np.ndarray] = {}
    places = {}
    originals: dict[str, np.ndarray] = {n: w for n, w in model.weights.items() if n not in _TIED}
    originals |= {LEXICON: model.lexicon.translations} if model.lexicon else {}
    for name, original in originals.items():
        form = stored.get(name, Stored(original))
        offset = find(form.values.T if form.is_transposed else form.values)
        if offset is None or original.ndim == 1:
            arrays[name] = original
            continue
        places[name] = [offset, form.values.dtype.str, original.shape, form.is_transposed]
        for part in ("row_scales", "scales", "offsets"):
            arrays[f"{name}/{part}"] = np.asarray(getattr(form, part), np.float32)
    index = {
        "shape": asdict(model.shape),
        "input_ranges": model.input_ranges,
        "always": model.lexicon and model.lexicon.always,
        "places": places,
    }
    arrays[_INDEX] = np.frombuffer(json.dumps(index).encode(), np.uint8)
    file = io.BytesIO()
    np.savez(file, **arrays)  # type: ignore[arg-type]
    return file.getvalue()


def read_bundle(bundle: Bundle) -> FirefoxModel:
    manifest = bundle.manifest
    if NETWORK not in manifest.files:
        raise BundleError(f"{bundle.path} is not one of Firefox's models, so it cannot be trained")
    with np.load(io.BytesIO(bundle.read(NETWORK))) as file:
        arrays = dict(file)
    index, data = json.loads(arrays.pop(_INDEX).tobytes()), bundle.read(WEIGHTS)
    for name, (offset, dtype, shape, is_transposed) in index["places"].items():
        values = np.frombuffer(data, dtype, math.prod(shape), offset)
        values = values.reshape(shape, order="F" if is_transposed else "C")
        rows, scales, offsets = (
            arrays.pop(f"{name}/{part}") for part in ("row_scales", "scales", "offsets")
        )
        if name != LEXICON:
            values = values * rows.reshape(-1, 1)[: len(values)] * scales + offsets
        arrays[name] = np.ascontiguousarray(values)
    lexicon = Lexicon(index["always"], arrays.pop(LEXICON)) if LEXICON in arrays else None
    names = [tokenizers.SOURCE_PIECES, tokenizers.TARGET_PIECES]
    if tokenizers.SENTENCEPIECE in manifest.files:
        names = [tokenizers.SENTENCEPIECE] * 2
    return FirefoxModel(
        Shape(**index["shape"]),
        arrays | {name: arrays[tied] for name, tied in _TIED.items()},
        index["input_ranges"],
        bundle.read(names[0]),
        bundle.read(names[1]),
        lexicon,
        manifest.source_language,
        manifest.target_language,
    )
