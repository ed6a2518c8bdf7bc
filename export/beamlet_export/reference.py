"""A Transformer's forward pass in plain NumPy, to check graphs against without PyTorch.

It reads one whole sentence at a time, in float32, with no padding, KV cache or beam, and so shares
none of the graphs' machinery. The tests compare it with PyTorch.
"""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from beamlet_export.families.description import (
    Activation,
    Array,
    FeedForward,
    InputEmbedding,
    LayerNorm,
    Linear,
    MultiHeadAttention,
    Norm,
    Ssru,
    Stack,
    Sublayer,
    Transformer,
)
from beamlet_export.graph.matrices import smoothing_factors

_Product = Callable[[Linear, np.ndarray], Array]


class NumpyReference:
    name = "NumPy"

    def __init__(self, network: Transformer, clips: bool = False) -> None:
        """With `clips`, a layer's input is cut to its range, as int8 products with fixed
        scales do."""
        self._network, self._linear = network, _clipped_linear if clips else _linear
        self._encode = lru_cache(1)(
            lambda source: _run(network.encoder, source, None, self._linear)
        )

    def clipping(self) -> "NumpyReference":
        return NumpyReference(self._network, clips=True)

    def logits(self, source: Sequence[int], previous: Sequence[int]) -> Array:
        decoded = _run(self._network.decoder, previous, self._encode(tuple(source)), self._linear)
        layer = self._network.projection
        if self._linear is _clipped_linear and layer.input_range:
            deviations = smoothing_factors(layer.weight)  # the table shares one range among these
            limits = layer.input_range * deviations.max() / deviations
            decoded = decoded.clip(-limits, limits)
        return _linear(self._network.projection, decoded)


def _run(
    stack: Stack, ids: Sequence[int], encoded: np.ndarray | None, linear: _Product
) -> np.ndarray:
    """[len(ids), width]. A decoder is given the encoder's output."""
    bias = _self_attention_bias(stack, len(ids), is_causal=encoded is not None)

    def apply(sublayer: Sublayer, x: np.ndarray, is_cross: bool) -> np.ndarray:
        if isinstance(sublayer, FeedForward):
            return _feed_forward(sublayer, x, linear)
        if isinstance(sublayer, Ssru):
            return _ssru(sublayer, x, linear)
        if is_cross:
            assert encoded is not None
            return _attention(sublayer, x, encoded, 0.0, linear)
        return _attention(sublayer, x, x, bias, linear)

    x = _embed(stack.embedding, ids)
    for layer in stack.layers:
        for sublayer in filter(None, (layer.mixer, layer.cross_attention, layer.feed_forward)):
            is_cross = sublayer is layer.cross_attention
            if stack.norm_first:
                x = x + apply(sublayer, _norm(sublayer.norm, x), is_cross)
            else:
                x = _norm(sublayer.norm, x + apply(sublayer, x, is_cross))
    return _norm(stack.final_norm, x)


def _embed(embedding: InputEmbedding, ids: Sequence[int]) -> np.ndarray:
    x = embedding.table[list(ids)] * embedding.scale
    if embedding.starts_with_zeros:
        x[0] = 0
    if embedding.positions is not None:
        x += embedding.positions[: len(ids)]
    return _norm(embedding.norm, x)


def _self_attention_bias(stack: Stack, length: int, is_causal: bool) -> np.ndarray:
    offsets = np.arange(length) - np.arange(length)[:, None]  # [queries, keys]
    bias = np.where(is_causal & (offsets > 0), -np.inf, 0).astype(np.float32)
    if stack.relative_bias is not None:
        reach = stack.relative_bias.shape[1] // 2
        bias = bias + stack.relative_bias[:, offsets.clip(-reach, reach) + reach]
    return bias


def _attention(
    block: MultiHeadAttention,
    x: np.ndarray,
    attended: np.ndarray,
    bias: np.ndarray | float,
    linear: _Product,
) -> np.ndarray:
    queries, keys, values = (  # [heads, positions, head size]
        linear(layer, rows).reshape(len(rows), block.heads, -1).swapaxes(0, 1)
        for layer, rows in ((block.query, x), (block.key, attended), (block.value, attended))
    )
    scores = queries @ keys.swapaxes(1, 2) * block.scale + bias
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    context = weights / weights.sum(-1, keepdims=True) @ values
    return linear(block.output, context.swapaxes(0, 1).reshape(len(x), -1))


def _ssru(block: Ssru, x: np.ndarray, linear: _Product) -> np.ndarray:
    gates, candidates = _sigmoid(linear(block.forget, x)), linear(block.candidate, x)
    cells = [np.zeros_like(candidates[0])]
    for gate, candidate in zip(gates, candidates, strict=True):
        cells.append(gate * cells[-1] + (1 - gate) * candidate)
    return np.maximum(cells[1:], 0)


def _feed_forward(block: FeedForward, x: np.ndarray, linear: _Product) -> np.ndarray:
    hidden = _ACTIVATIONS[block.activation](linear(block.expand, x))
    return linear(block.contract, hidden * linear(block.gated, x) if block.gated else hidden)


def _linear(layer: Linear, x: np.ndarray) -> Array:
    return np.asarray(x @ layer.weight.T + layer.bias_or_zeros, np.float32)


def _clipped_linear(layer: Linear, x: np.ndarray) -> Array:
    return _linear(layer, x.clip(-layer.input_range, layer.input_range) if layer.input_range else x)


def _norm(norm: Norm | None, x: np.ndarray) -> np.ndarray:
    if norm is None:
        return x
    if isinstance(norm, LayerNorm):
        x = x - x.mean(-1, keepdims=True)
    x = x / np.sqrt(np.square(x).mean(-1, keepdims=True) + norm.epsilon) * norm.weight
    return np.asarray(x + norm.bias if isinstance(norm, LayerNorm) else x)


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return np.asarray((1 + np.tanh(x / 2)) / 2)  # unlike exp, tanh cannot overflow


_erf = np.vectorize(math.erf, otypes=[np.float32])
_ACTIVATIONS: dict[Activation, Callable[[np.ndarray], np.ndarray]] = {
    "relu": lambda x: np.maximum(x, 0),
    "gelu": lambda x: x * (1 + _erf(x / math.sqrt(2))) / 2,
    "gelu_tanh": lambda x: x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2,
    "silu": lambda x: x * _sigmoid(x),
}
