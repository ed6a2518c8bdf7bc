"""Marian's items under the names of the PyTorch twin, each checked against the network's shape."""

from collections.abc import Mapping

import numpy as np

from beamlet.marian.binary import Array
from beamlet.marian.shape import Shape

_LEVELS = 127  # Marian rounds a product's input to this many steps on each side of zero
_OUTPUT_MULTIPLIERS = ("none_QuantMultA", "Wemb_QuantMultA", "decoder_Wemb_QuantMultA")


class Weights:
    """Raises a ValueError for an item that is missing, misshapen or not finite.

    `arrays` is the twin's state dict. `input_ranges` gives, for each linear layer, the largest
    input that Mozilla expects; a file in float32 has none.
    """

    def __init__(self, items: Mapping[str, Array | bytes], shape: Shape) -> None:
        self._items, self._shape = items, shape
        self.arrays: dict[str, Array] = {}
        self.input_ranges: dict[str, float] = {}
        self._embeddings()
        for index in range(shape.encoder_layers):
            ours, theirs = f"encoder.{index}", f"encoder_l{index + 1}"
            self._attention(f"{ours}.attention", f"{theirs}_self")
            self._feed_forward(f"{ours}.feed_forward", f"{theirs}_ffn")
        for index in range(shape.decoder_layers):
            ours, theirs = f"decoder.{index}", f"decoder_l{index + 1}"
            self._cell(f"{ours}.cell", f"{theirs}_rnn")
            self._attention(f"{ours}.attention", f"{theirs}_context")
            self._feed_forward(f"{ours}.feed_forward", f"{theirs}_ffn")

    def _embeddings(self) -> None:
        shape = self._shape
        for ours, theirs, pieces in [
            ("source_embedding", "encoder_Wemb", shape.source_pieces),
            ("target_embedding", "decoder_Wemb", shape.target_pieces),
        ]:
            name = "Wemb" if shape.shares_embeddings else theirs
            self.arrays[f"{ours}.weight"] = self._take(name, pieces, shape.width)
        self.arrays["projection.weight"] = self.arrays["target_embedding.weight"]
        self.arrays["projection.bias"] = self._take("decoder_ff_logit_out_b", shape.target_pieces)
        self._input_range("projection", *_OUTPUT_MULTIPLIERS)

    def _attention(self, ours: str, theirs: str) -> None:
        for part in ("query", "key", "value", "output"):
            self._linear(f"{ours}.{part}", theirs, part[0])
        self._norm(ours, f"{theirs}_Wo")

    def _cell(self, ours: str, theirs: str) -> None:
        self._linear(f"{ours}.candidate", theirs, "", has_bias=False)
        self._linear(f"{ours}.forget", theirs, "f")
        self._norm(ours, f"{theirs}_ffn")

    def _feed_forward(self, ours: str, theirs: str) -> None:
        self._linear(f"{ours}.expand", theirs, "1", outputs=self._shape.feed_forward)
        self._linear(f"{ours}.contract", theirs, "2", inputs=self._shape.feed_forward)
        self._norm(ours, f"{theirs}_ffn")

    def _linear(
        self,
        ours: str,
        theirs: str,
        letter: str,
        outputs: int | None = None,
        inputs: int | None = None,
        has_bias: bool = True,
    ) -> None:
        outputs, inputs = outputs or self._shape.width, inputs or self._shape.width
        self.arrays[f"{ours}.weight"] = self._take(f"{theirs}_W{letter}", outputs, inputs)
        if has_bias:
            self.arrays[f"{ours}.bias"] = self._take(f"{theirs}_b{letter}", outputs)
        self._input_range(ours, f"{theirs}_W{letter}_QuantMultA")

    def _norm(self, ours: str, theirs: str) -> None:
        self.arrays[f"{ours}.norm.weight"] = self._take(f"{theirs}_ln_scale", self._shape.width)
        self.arrays[f"{ours}.norm.bias"] = self._take(f"{theirs}_ln_bias", self._shape.width)

    def _input_range(self, ours: str, *names: str) -> None:
        if name := next((name for name in names if name in self._items), None):
            (multiplier,) = self._take(name, 1)
            if multiplier <= 0:
                raise ValueError(f"{name} is not positive")
            self.input_ranges[ours] = _LEVELS / float(multiplier)

    def _take(self, name: str, *shape: int) -> Array:
        found = self._items.get(name)
        if not isinstance(found, np.ndarray):
            raise ValueError(f"{name} is missing")
        if len(shape) == 1:
            found = found.ravel()  # Marian keeps a vector as a matrix of one row
        if found.shape != shape:
            raise ValueError(f"{name} has the shape {found.shape}, and should have {shape}")
        if not np.isfinite(found).all():
            raise ValueError(f"{name} is not finite")
        return found
