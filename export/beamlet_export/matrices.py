"""Weight matrices in float32 or int8, and their products with a graph's activations."""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from onnx import numpy_helper
from torch import Tensor

from beamlet.bundle import Precision
from beamlet_export.graph import CONTRIB, Value

Array = NDArray[np.float32]

_TINY = 1e-20  # the scale of an all-zero row or column


def to_array(tensor: Tensor) -> Array:
    return tensor.detach().float().numpy()


class Matrix(Protocol):
    """Built from [outputs, inputs], as PyTorch holds both linear layers and embeddings."""

    def multiply(self, rows: Value) -> Value:
        """[rows, inputs] -> [rows, outputs]"""
        ...

    def multiply_rectified(self, rows: Value) -> Value:
        """The product with relu(rows)."""
        ...

    def multiply_precisely(self, rows: Value) -> Value:
        """The product without rounding `rows`, for activations with large outliers."""
        ...

    def look_up(self, ids: Value) -> Value:
        """[ids] -> [ids, inputs]"""
        ...


def make_matrix(weight: Array, precision: Precision) -> Matrix:
    return Int8Matrix(weight) if precision == "int8" else FloatMatrix(weight)


class FloatMatrix:
    def __init__(self, weight: Array) -> None:
        self._columns = weight.T

    def multiply(self, rows: Value) -> Value:
        return rows @ self._columns

    def multiply_rectified(self, rows: Value) -> Value:
        return self.multiply(rows.op("Relu"))

    def multiply_precisely(self, rows: Value) -> Value:
        return self.multiply(rows)

    def look_up(self, ids: Value) -> Value:
        return ids.graph.op("Gather", self._columns, ids, axis=1).transpose(1, 0)


class Int8Matrix:
    """Weights have a scale for each output, and activations a scale for each row.

    One scale for a whole batch would make a sentence's translation depend on its neighbours.
    """

    def __init__(self, weight: Array) -> None:
        quantised, self._scales = quantise(weight)
        self._columns = quantised.T

    def multiply(self, rows: Value) -> Value:
        return self._product(rows, rows.op("Abs"), zero=128)

    def multiply_rectified(self, rows: Value) -> Value:
        # With zero at the bottom of the range, rounding clips the negatives: that is the ReLU.
        return self._product(rows, rows, zero=0)

    def multiply_precisely(self, rows: Value) -> Value:
        return rows @ (rows.graph.constant(self._columns).cast(np.float32) * self._scales)

    def look_up(self, ids: Value) -> Value:
        columns = ids.graph.op("Gather", self._columns, ids, axis=1).cast(np.float32)
        return (columns * ids.graph.op("Gather", self._scales, ids)).transpose(1, 0)

    def _product(self, rows: Value, magnitudes: Value, zero: int) -> Value:
        largest = magnitudes.op("ReduceMax", [1], keepdims=0).op("Max", _TINY)
        scales = largest * (1 / (255 - zero))
        fill = numpy_helper.from_array(np.array([zero], np.uint8))
        zeros = scales.op("Shape").op("ConstantOfShape", value=fill)
        product = rows.op("QuantizeLinear", scales, zeros, axis=0).op(
            "MatMulIntegerToFloat", self._columns, 1.0, self._scales, np.uint8(zero), domain=CONTRIB
        )
        return product * scales.unsqueeze(1)


def quantise(weight: Array) -> tuple[NDArray[np.int8], Array]:
    """Round [outputs, inputs] to int8, so that no processor's product can overflow.

    Without VNNI, x86 adds the uint8 x int8 products of inputs 2i and 2i + 1 in 16 bits, and
    saturates. They fit if the two weights sum to at most 128 in size: 255 * 128 < 2^15. That
    bound keeps about half a bit more than the usual cure, which is 7-bit weights.
    """
    pairs = np.add.reduceat(weight, np.arange(0, weight.shape[1], 2), axis=1)
    largest = np.maximum(np.abs(weight).max(axis=1), np.abs(pairs).max(axis=1))
    scales = np.maximum(largest / 127, _TINY)  # 127, since rounding two weights can add 1
    return np.rint(weight / scales[:, None]).astype(np.int8), scales
