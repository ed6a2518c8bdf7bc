"""The source's keys and values, which cross-attention reads in full at every step."""

import numpy as np
from onnx import TensorProto

from beamlet_export.graph import Value
from beamlet_export.interface import DecoderGraph, EncoderGraph
from beamlet_export.matrices import int8_product, round_rows

_STORED_LEVELS = 64  # so that two products fit in 16 bits; see `matrices.quantise`


class FloatMemory:
    def __init__(self, name: str) -> None:
        self._name = name

    def store(self, graph: EncoderGraph, keys: Value, values: Value) -> None:
        """Both are [sentences, heads, source, size]."""
        graph.per_sentence(f"{self._name}.keys", keys.transpose(0, 1, 3, 2))
        graph.per_sentence(f"{self._name}.values", values)

    def score(self, graph: DecoderGraph, queries: Value) -> Value:
        """[sentences, heads, beam, size] -> [sentences, heads, beam, source]"""
        return queries @ graph.per_sentence(f"{self._name}.keys")

    def weigh(self, graph: DecoderGraph, weights: Value) -> Value:
        """[sentences, heads, beam, source] -> [sentences, heads, beam, size]"""
        return weights @ graph.per_sentence(f"{self._name}.values")


class Int8Memory:
    """Reading these takes longer than multiplying them, so a quarter of the bytes is faster.

    Each head of each piece has its own scale.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def store(self, graph: EncoderGraph, keys: Value, values: Value) -> None:
        for part, vectors in (("keys", keys), ("values", values)):
            scales = vectors.op("Abs").op("ReduceMax", [-1]) * (1 / _STORED_LEVELS)
            stored = round_rows(vectors, scales, output_dtype=TensorProto.INT8)
            stored = stored.transpose(0, 1, 3, 2) if part == "keys" else stored
            graph.per_sentence(f"{self._name}.{part}", stored)
            graph.per_sentence(f"{self._name}.{part}.scales", scales.reshape(0, 0, 1, -1))

    def score(self, graph: DecoderGraph, queries: Value) -> Value:
        keys, scales = self._read(graph, "keys")
        return int8_product(queries, keys, scales)

    def weigh(self, graph: DecoderGraph, weights: Value) -> Value:
        values, scales = self._read(graph, "values")
        return int8_product(weights * scales, values, 1.0, rectify=True)

    def _read(self, graph: DecoderGraph, part: str) -> tuple[Value, Value]:
        name = f"{self._name}.{part}"
        return graph.per_sentence(name, np.int8), graph.per_sentence(f"{name}.scales")
