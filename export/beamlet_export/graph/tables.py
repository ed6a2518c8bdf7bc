"""A table with a row for each piece: an embedding, an output projection, or both at once."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from beamlet.bundle import Precision
from beamlet.marian.bundle import Stored
from beamlet_export.families.description import MASKED, Array, Linear
from beamlet_export.graph.builder import CONTRIB, Value
from beamlet_export.graph.matrices import (
    ZERO,
    int8_product,
    quantise,
    round_signed_rows,
    smoothing_factors,
)

BLOCK = 64  # a table is padded with zero rows to whole blocks of this many


Selection = dict[str, Value]  # what a product with some of a table's rows needs, by name


class FloatTable:
    selected_parts: ClassVar[dict[str, type]] = {"columns": np.float32}

    def __init__(self, weight: Array) -> None:
        self._rows = _padded(weight)

    def stored(self) -> Stored:
        return Stored(self._rows)

    def embed(self, ids: Value) -> Value:
        """[ids] -> [ids, width]"""
        return ids.graph.op("Gather", self._rows, ids)

    def logits(self, features: Value, layer: Linear, ids: Sequence[int] | None = None) -> Value:
        """[rows, width] -> [rows, all pieces or `ids`], padded to whole blocks, with the bias."""
        return _plus(features @ _columns(features, self._rows, ids), _bias(layer, ids))

    def select(self, ids: Value, rank: int = 2) -> Selection:
        """Prepare a product for each list of `ids`, [..., n], which has `rank` axes."""
        return {"columns": _gather_columns(self._rows, ids, rank)}

    def selected_logits(self, features: Value, selection: Selection) -> Value:
        """[..., rows, width] -> [..., rows, n]"""
        return features @ selection["columns"]


class Int8Table:
    """Standardises each dimension before rounding, which removes most of t5-small's int8 error.

    Logits need not add the mean back: it would shift them all alike.
    """

    selected_parts: ClassVar[dict[str, type]] = {
        "columns": np.int8,
        "offsets": np.int32,
        "scales": np.float32,
    }

    def __init__(self, weight: Array) -> None:
        self._mean: Array = weight.mean(axis=0)
        self._factors = smoothing_factors(weight)
        self._rows, self._scales = quantise(_padded((weight - self._mean) / self._factors))

    def stored(self) -> Stored:
        return Stored(self._rows, False, self._scales, self._factors, self._mean)

    def embed(self, ids: Value) -> Value:
        scales = ids.graph.op("Gather", self._scales, ids).unsqueeze(1)
        rows = ids.graph.op("Gather", self._rows, ids).cast(np.float32)
        return (rows * scales).op("Mul", self._factors) + self._mean

    def logits(self, features: Value, layer: Linear, ids: Sequence[int] | None = None) -> Value:
        scales = self._scales if ids is None else _padded(self._scales[list(ids)])
        columns, bias = _columns(features, self._rows, ids), _bias(layer, ids)
        if not layer.input_range:
            return _plus(int8_product(features * self._factors, columns, scales), bias)
        # With one fixed scale, the kernel scales and adds as it writes, and saves two passes.
        step = float(layer.input_range * self._factors.max() / 127)
        rounded = (features * self._factors).op("QuantizeLinear", step, ZERO)
        operands = columns, step, scales, ZERO, None, bias
        return rounded.op("MatMulIntegerToFloat", *operands, domain=CONTRIB)

    def select(self, ids: Value, rank: int = 2) -> Selection:
        graph, across = ids.graph, ids.unsqueeze(-2)
        return {
            "columns": _gather_columns(self._rows, ids, rank),
            "offsets": graph.op("Gather", self._rows.sum(axis=1, dtype=np.int32) * ZERO, across),
            "scales": graph.op("Gather", self._scales, across),
        }

    def selected_logits(self, features: Value, selection: Selection) -> Value:
        # Told of no zero point, the kernel multiplies a lone row without first packing the columns.
        rounded, own_scales = round_signed_rows(features * self._factors)
        products = rounded.op("MatMulInteger", selection["columns"]) - selection["offsets"]
        return products.cast(np.float32) * selection["scales"] * own_scales


def make_table(weight: Array, precision: Precision) -> FloatTable | Int8Table:
    return Int8Table(weight) if precision == "int8" else FloatTable(weight)


def _bias(layer: Linear, ids: Sequence[int] | None) -> Array:
    """It also rules out the table's padding."""
    bias = layer.bias_or_zeros if ids is None else layer.bias_or_zeros[list(ids)]
    return np.pad(bias, (0, -len(bias) % BLOCK), constant_values=MASKED)


def _plus(logits: Value, bias: Array) -> Value:
    return logits + bias if bias.any() else logits


def _padded(rows: np.ndarray) -> np.ndarray:
    return np.concatenate([rows, np.zeros((-len(rows) % BLOCK, *rows.shape[1:]), rows.dtype)])


def _gather_columns(rows: np.ndarray, ids: Value, rank: int) -> Value:
    """[..., n] -> [..., width, n]"""
    return ids.graph.op("Gather", rows, ids).transpose(*range(rank - 1), rank, rank - 1)


def _columns(features: Value, rows: np.ndarray, ids: Sequence[int] | None) -> Value:
    """The file holds rows, which are quick to look up; onnxruntime transposes once, as it loads."""
    return features.graph.constant(rows if ids is None else _padded(rows[list(ids)])).transpose(
        1, 0
    )
