"""Mozilla's models for Firefox: a Transformer encoder, and a shallow decoder with SSRU cells."""

import numpy as np

from beamlet.bundle import Manifest, TokenizerSpec
from beamlet.engine import tokenizers
from beamlet.marian.folder import LICENCE, FirefoxModel
from beamlet.marian.shape import END, NORM_EPSILON, UNKNOWN
from beamlet.search import SearchOptions
from beamlet.search.protocol import TargetIds
from beamlet_export.families.description import (
    Array,
    FeedForward,
    InputEmbedding,
    Layer,
    LayerNorm,
    Linear,
    MultiHeadAttention,
    Ssru,
    Stack,
    Transformer,
)
from beamlet_export.families.model import SourceModel
from beamlet_export.families.pretrained import PLACEHOLDERS
from beamlet_export.reference import NumpyReference

_POSITIONS = 512
# As in Firefox: sources of up to 128 pieces, greedy search, and at most twice the source's length.
_SENTENCE_LENGTH = 128
_SEARCH = SearchOptions(beam_size=1, max_length=_POSITIONS, max_length_ratio=2)


def load_firefox(model: FirefoxModel, fallback_name: str) -> SourceModel:
    shape, languages = model.shape, (model.source_language, model.target_language)
    if model.source_vocabulary == model.target_vocabulary:
        spec = TokenizerSpec("sentencepiece", source_end=(END,), placeholders=PLACEHOLDERS)
        files = {tokenizers.SENTENCEPIECE: model.source_vocabulary}
    else:
        spec = TokenizerSpec("sentencepiece-pair", source_end=(END,), placeholders=PLACEHOLDERS)
        files = {
            tokenizers.SOURCE_PIECES: model.source_vocabulary,
            tokenizers.TARGET_PIECES: model.target_vocabulary,
        }
    manifest = Manifest(
        name="firefox-{}-{}".format(*languages) if all(languages) else fallback_name,
        family="firefox",
        task="translation",
        tokenizer=spec,
        max_source_length=_POSITIONS,
        sentence_length=_SENTENCE_LENGTH,
        # The first step reads a zero vector, so any id would do as the start.
        target=TargetIds(shape.target_pieces, END, END, (UNKNOWN,), max_length=_POSITIONS),
        search=_SEARCH,
        source_language=model.source_language,
        target_language=model.target_language,
        licence=LICENCE,
        alignment_heads=((shape.alignment_layer, 0),),
    )
    network = _Layers(model).transformer()
    return SourceModel(manifest, files, network, NumpyReference(network), model.lexicon, model)


class _Layers:
    def __init__(self, model: FirefoxModel) -> None:
        self._shape, self._weights, self._ranges = model.shape, model.weights, model.input_ranges

    def transformer(self) -> Transformer:
        encoder = [
            Layer(self._attention(name), self._feed_forward(name))
            for name in (f"encoder.{index}" for index in range(self._shape.encoder_layers))
        ]
        decoder = [
            Layer(self._cell(name), self._feed_forward(name), self._attention(name))
            for name in (f"decoder.{index}" for index in range(self._shape.decoder_layers))
        ]
        return Transformer(
            Stack(self._embedding("source"), encoder, norm_first=False),
            Stack(self._embedding("target"), decoder, norm_first=False),
            self._linear("projection"),
        )

    def _embedding(self, side: str) -> InputEmbedding:
        table, width = self._weights[f"{side}_embedding.weight"], self._shape.width
        positions = _sinusoids(_POSITIONS, width)
        return InputEmbedding(table, width**0.5, positions, starts_with_zeros=side == "target")

    def _attention(self, layer: str) -> MultiHeadAttention:
        name = f"{layer}.attention"
        query, key, value, output = (
            self._linear(f"{name}.{part}") for part in ("query", "key", "value", "output")
        )
        return MultiHeadAttention(self._norm(name), query, key, value, output, self._shape.heads)

    def _cell(self, layer: str) -> Ssru:
        name = f"{layer}.cell"
        candidate, forget = self._linear(f"{name}.candidate"), self._linear(f"{name}.forget")
        return Ssru(self._norm(name), candidate, forget)

    def _feed_forward(self, layer: str) -> FeedForward:
        name = f"{layer}.feed_forward"
        expand, contract = self._linear(f"{name}.expand"), self._linear(f"{name}.contract")
        return FeedForward(self._norm(name), expand, contract)

    def _linear(self, name: str) -> Linear:
        weights = self._weights
        return Linear(
            weights[f"{name}.weight"], weights.get(f"{name}.bias"), self._ranges.get(name)
        )

    def _norm(self, sublayer: str) -> LayerNorm:
        weight, bias = (self._weights[f"{sublayer}.norm.{part}"] for part in ("weight", "bias"))
        return LayerNorm(weight, bias, NORM_EPSILON)


def _sinusoids(length: int, width: int) -> Array:
    """[length, width]: sines, then cosines, at frequencies from 1 to exactly 1 / 10,000."""
    angles = np.arange(length)[:, None] * np.geomspace(1, 1e-4, width // 2)
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)
