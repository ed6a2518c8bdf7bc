"""The sizes of a Firefox network, read from the configuration that Marian stores with it."""

import reprlib
from dataclasses import dataclass
from typing import Any

import yaml

END, UNKNOWN = 0, 1  # Marian's ids for </s> and <unk>
NORM_EPSILON = 1e-6

_MAX_LAYERS = 64
_MAX_BYTES = 2**16

# The one network that we implement. Marian's defaults for these differ, so they must be stated.
_REQUIRED = {
    "type": "transformer",
    "transformer-decoder-autoreg": "rnn",
    "dec-cell": "ssru",
    "transformer-ffn-activation": "relu",
}
# Settings that change what the network computes, and that older versions of Marian leave out.
_DEFAULTS = {
    "transformer-preprocess": "",
    "transformer-postprocess": "dan",
    "transformer-postprocess-emb": "d",
    "transformer-postprocess-top": "",
    "transformer-ffn-depth": 2,
    "transformer-decoder-dim-ffn": 0,
    "transformer-decoder-ffn-depth": 0,
    "transformer-tied-layers": [],
    "transformer-no-projection": False,
    "transformer-rnn-projection": False,
    "transformer-no-affine": False,
    "transformer-no-bias": False,
    "transformer-pool": False,
    "transformer-train-position-embeddings": False,
    "transformer-disable-position-embeddings": False,
    "output-omit-bias": False,
    "layer-normalization": False,
    "right-left": False,
    "ulr": False,
    "lemma-dim-emb": 0,
    "factors-dim-emb": 0,
}


@dataclass(frozen=True)
class Shape:
    source_pieces: int
    target_pieces: int
    width: int
    feed_forward: int
    heads: int
    encoder_layers: int
    decoder_layers: int
    shares_embeddings: bool  # between source and target; the output layer always has the target's
    alignment_layer: int  # the decoder layer, from 0, whose first head learnt word alignments


def read_shape(text: bytes) -> Shape:
    """From `special:model.yml`. A ValueError names the setting that we cannot follow."""
    try:
        config = yaml.safe_load(text[:_MAX_BYTES].rstrip(b"\0"))
    except (yaml.YAMLError, RecursionError):
        config = None
    if not isinstance(config, dict):
        raise ValueError("its configuration is missing or unreadable")
    config = _DEFAULTS | config
    for name, implemented in (_REQUIRED | _DEFAULTS).items():
        if config.get(name) != implemented:
            raise _refusal(config, name, f"only {implemented!r}")
    if not (config.get("tied-embeddings-all") or config.get("tied-embeddings")):
        raise _refusal(config, "tied-embeddings", "only an output layer tied to the embeddings")

    pieces = config.get("dim-vocabs")
    if not (isinstance(pieces, list) and len(pieces) == 2 and all(map(_is_size, pieces))):
        raise _refusal(config, "dim-vocabs", "only one source and one target vocabulary")
    width, heads = _size(config, "dim-emb"), _size(config, "transformer-heads")
    if width % heads or width % 2 or width < 4:
        raise _refusal(config, "dim-emb", "only even widths that the heads divide")
    decoder_layers = _size(config, "dec-depth", _MAX_LAYERS)
    return Shape(
        source_pieces=pieces[0],
        target_pieces=pieces[1],
        width=width,
        feed_forward=_size(config, "transformer-dim-ffn"),
        heads=heads,
        encoder_layers=_size(config, "enc-depth", _MAX_LAYERS),
        decoder_layers=decoder_layers,
        shares_embeddings=bool(
            config.get("tied-embeddings-all") or config.get("tied-embeddings-src")
        ),
        alignment_layer=_alignment_layer(config, decoder_layers),
    )


def _alignment_layer(config: dict[str, Any], layers: int) -> int:
    name = "transformer-guided-alignment-layer"
    choices = {"last": layers - 1} | {str(index + 1): index for index in range(layers)}
    if (layer := choices.get(str(config.get(name, "last")))) is None:
        raise _refusal(config, name, "only 'last' or the number of a decoder layer")
    return layer


def _size(config: dict[str, Any], name: str, largest: int = 2**16) -> int:
    if not _is_size(config.get(name)) or config[name] > largest:
        raise _refusal(config, name, f"only whole numbers from 1 to {largest}")
    return int(config[name])


def _is_size(value: object) -> bool:
    return type(value) is int and value > 0


def _refusal(config: dict[str, Any], name: str, implemented: str) -> ValueError:
    found = reprlib.repr(config[name]) if name in config else "not set"
    return ValueError(f"its {name} is {found}, and Beamlet implements {implemented}")
