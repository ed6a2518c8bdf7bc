"""The Transformer that T5, Marian and BART share. Each describes its layers; this wires them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from beamlet.bundle import Manifest, Precision
from beamlet.errors import BundleError
from beamlet_export.families.pretrained import target_ids
from beamlet_export.graph import Value
from beamlet_export.interface import DecoderGraph, EncoderGraph
from beamlet_export.layers import MASKED, Linear, evened_linear, join_heads, split_heads
from beamlet_export.matrices import Array, to_array
from beamlet_export.memory import FloatMemory, Int8Memory
from beamlet_export.tables import make_table

Transform = Callable[[Value], Value]

_ACTIVATIONS: dict[str, Transform] = {
    "relu": lambda x: x.op("Relu"),
    "gelu": lambda x: x.op("Gelu"),
    "gelu_new": lambda x: x.op("Gelu", approximate="tanh"),
    "silu": lambda x: x * x.op("Sigmoid"),
    "swish": lambda x: x * x.op("Sigmoid"),
}


@dataclass(frozen=True)
class Attention:
    norm: Transform
    query: nn.Linear
    key: nn.Linear
    value: nn.Linear
    output: nn.Linear
    heads: int
    is_scaled: bool

    @property
    def width(self) -> int:
        return self.query.out_features

    @property
    def size(self) -> int:
        return self.width // self.heads

    @property
    def scale(self) -> float:
        return 1 / math.sqrt(self.size) if self.is_scaled else 1.0

    def split(self, rows: Value, sentences: Value) -> Value:
        return split_heads(rows, sentences, self.heads, self.size)

    def scaled(self, keys: Value) -> Value:
        """With the scale of the scores already in them."""
        return keys * self.scale if self.is_scaled else keys


@dataclass(frozen=True)
class FeedForward:
    norm: Transform
    expand: nn.Linear
    contract: nn.Linear
    activation: str
    gated: nn.Linear | None = None  # multiplies the activation
    reads_outliers: bool = False  # as where the stream itself is normalised, and not a copy

    def __post_init__(self) -> None:
        if self.activation not in _ACTIVATIONS:
            known = ", ".join(_ACTIVATIONS)
            raise BundleError(f"the activation {self.activation} is not one of {known}")

    def __call__(self, rows: Value, precision: Precision) -> Value:
        activate, contract = _ACTIVATIONS[self.activation], Linear.of(precision, self.contract)
        if self.gated is not None:
            gate, hidden = Linear.of(precision, self.expand, self.gated)(rows).split(2)
            # This product has outliers thousands of times its median, which 8 bits cannot span.
            return contract.add_bias(contract.matrix.multiply_precisely(activate(gate) * hidden))
        if self.reads_outliers and precision == "int8":
            hidden = evened_linear(rows, self.expand, precision)
        else:
            hidden = Linear.of(precision, self.expand)(rows)
        if self.activation == "relu":
            return contract.add_bias(contract.matrix.multiply_rectified(hidden))
        return contract(activate(hidden))


@dataclass(frozen=True)
class Layer:
    self_attention: Attention
    feed_forward: FeedForward
    cross_attention: Attention | None = None


@dataclass(frozen=True)
class Stack:
    """An encoder or a decoder."""

    embedding: nn.Embedding
    layers: Sequence[Layer]
    norm_first: bool  # whether a sublayer normalises its input, or its sum with the stream
    enter: Callable[[Value, Value], Value] = lambda embedded, positions: embedded
    leave: Transform = lambda stream: stream
    # From key position - query position, [queries, keys], to scores [1, heads, queries, keys].
    relative_bias: Callable[[Value], Value] | None = None

    def embed(self, ids: Value, positions: Value, precision: Precision) -> Value:
        table = make_table(to_array(self.embedding.weight), precision)
        return self.enter(table.embed(ids), positions)

    def before(self, sublayer: Attention | FeedForward, stream: Value) -> Value:
        return sublayer.norm(stream) if self.norm_first else stream

    def after(self, sublayer: Attention | FeedForward, stream: Value) -> Value:
        return stream if self.norm_first else sublayer.norm(stream)

    def feed_forward(self, layer: Layer, stream: Value, precision: Precision) -> Value:
        block = layer.feed_forward
        return self.after(block, stream + block(self.before(block, stream), precision))

    def absorb(
        self, block: Attention, stream: Value, context: Value, precision: Precision
    ) -> Value:
        return self.after(block, stream + Linear.of(precision, block.output)(context))


class _Packing:
    """Moves between the real pieces, [pieces, width], and [sentences, heads, source, size].

    Only attention needs the padded form, so no product is spent on padding. Each way is one copy.
    """

    def __init__(self, graph: EncoderGraph) -> None:
        is_real, self._source = graph.is_real.reshape(-1), graph.source.size(1)
        real = is_real.op("NonZero").reshape(-1)
        self.ids = graph.source.reshape(-1).op("Gather", real)
        self.positions = real.op("Mod", self._source)
        self._starts = real - self.positions
        self._pieces = (is_real.cast(np.int64).op("CumSum", 0) - 1).reshape(graph.sentences, 1, -1)

    def split_heads(self, packed: Value, block: Attention) -> Value:
        places = self._pieces * block.heads + np.arange(block.heads)[:, None]
        return packed.reshape(-1, block.size).op("Gather", places)

    def join_heads(self, heads: Value, block: Attention) -> Value:
        first_head = (self._starts * block.heads + self.positions).unsqueeze(1)
        places = first_head + self._source * np.arange(block.heads)
        return heads.reshape(-1, block.size).op("Gather", places).reshape(-1, block.width)


class Transformer(ABC):
    manifest: Manifest

    def __init__(self, model: Any) -> None:
        self.model = model

    @abstractmethod
    def encoder(self) -> Stack: ...

    @abstractmethod
    def decoder(self) -> Stack: ...

    def encode(self, graph: EncoderGraph, precision: Precision) -> None:
        stack, packing = self.encoder(), _Packing(graph)

        def project(rows: Value, block: Attention, *modules: nn.Linear) -> list[Value]:
            """onnxruntime merges equal nodes, so these products round `rows` only once."""
            return [packing.split_heads(Linear.of(precision, m)(rows), block) for m in modules]

        bias = graph.padding_bias
        if stack.relative_bias:
            places = graph.source.indices(1)
            bias = bias + stack.relative_bias(places - places.unsqueeze(1))
        stream = stack.embed(packing.ids, packing.positions, precision)
        for layer in stack.layers:
            block = layer.self_attention
            rows = stack.before(block, stream)
            queries, keys, values = project(rows, block, block.query, block.key, block.value)
            weights = (queries @ block.scaled(keys).transpose(0, 1, 3, 2) + bias).op("Softmax")
            context = packing.join_heads(weights @ values, block)
            stream = stack.absorb(block, stream, context, precision)
            stream = stack.feed_forward(layer, stream, precision)
        encoded = stack.leave(stream)

        graph.per_sentence("padding_bias", graph.padding_bias)
        for index, layer in enumerate(self.decoder().layers):
            assert layer.cross_attention
            block = layer.cross_attention
            keys, values = project(encoded, block, block.key, block.value)
            self._memory(index, precision).store(graph, block.scaled(keys), values)

    def decode(self, graph: DecoderGraph, precision: Precision) -> Value:
        stack, position = self.decoder(), graph.position.cast(np.int64)
        bias = None
        if stack.relative_bias:
            offsets = graph.op("Range", position.op("Squeeze").op("Neg"), 1, 1)
            bias = stack.relative_bias(offsets.unsqueeze(0))
        padding_bias = graph.per_sentence("padding_bias")
        stream = stack.embed(graph.tokens, position, precision)
        for index, layer in enumerate(stack.layers):
            block = layer.self_attention
            qkv = Linear.of(precision, block.query, block.key, block.value)
            context = graph.attend_to_history(
                f"self{index}",
                qkv(stack.before(block, stream)),
                bias,
                block.heads,
                block.size,
                block.scale,
            )
            stream = stack.absorb(block, stream, context, precision)

            assert layer.cross_attention
            block = layer.cross_attention
            # A sentence's hypotheses are the queries of one product, so its keys are never tiled.
            queries = Linear.of(precision, block.query)(stack.before(block, stream))
            memory = self._memory(index, precision)
            scores = memory.score(graph, block.split(queries, graph.sentences)) + padding_bias
            context = join_heads(memory.weigh(graph, graph.attention_weights(scores)), block.width)
            stream = stack.absorb(block, stream, context, precision)
            stream = stack.feed_forward(layer, stream, precision)
        return stack.leave(stream)

    def projection(self) -> tuple[Array, Array]:
        weight = to_array(self.model.lm_head.weight)
        bias = getattr(self.model, "final_logits_bias", torch.zeros(len(weight)))
        return weight, to_array(bias.ravel() + self._exclusions())

    def reference_logits(self, source: Sequence[int], previous: Sequence[int]) -> Tensor:
        ids = {"input_ids": torch.tensor([source]), "decoder_input_ids": torch.tensor([previous])}
        logits: Tensor = self.model(**ids).logits[0] + self._exclusions()
        return logits

    def _memory(self, layer: int, precision: Precision) -> FloatMemory | Int8Memory:
        # A summary's attention is spread so thinly over its source that 8 bits would lose much.
        is_rounded = precision == "int8" and self.manifest.task == "translation"
        return (Int8Memory if is_rounded else FloatMemory)(f"cross{layer}")

    def _exclusions(self) -> Tensor:
        """[vocabulary]: some models share their banned ids' probability out among the rest."""
        exclusions = torch.zeros(self.model.lm_head.out_features)
        if self.model.generation_config.renormalize_logits:
            exclusions[list(target_ids(self.model).banned)] = MASKED
        return exclusions
