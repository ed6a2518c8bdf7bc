"""The inputs and outputs that the runtime expects of every encoder and decoder graph."""

from functools import cached_property

import numpy as np

from beamlet.bundle import ATTENTION, NEXT, StateSpec
from beamlet_export.graph import CONTRIB, Graph, Value, WeightFile
from beamlet_export.layers import MASKED


class EncoderGraph(Graph):
    def __init__(self, weights: WeightFile) -> None:
        super().__init__(weights)
        self.source = self.input("source", np.int64, ["sentences", "source"])
        self.lengths = self.input("lengths", np.int64, ["sentences"])
        self.sentences = self.source.size(0)
        self.states: list[StateSpec] = []

    @cached_property
    def is_real(self) -> Value:
        """[sentences, source]: false at padding."""
        return self.source.indices(1).op("Less", self.lengths.unsqueeze(1))

    @cached_property
    def padding_bias(self) -> Value:
        """[sentences, 1, 1, source]: added to attention scores, it hides the padding."""
        return self.is_real.op("Where", 0.0, MASKED).unsqueeze(1, 2)

    def per_sentence(self, name: str, value: Value) -> None:
        self.output(name, value)
        self.states.append(StateSpec(name, "sentence"))

    def per_hypothesis(self, name: str, first: Value) -> None:
        self.output(name, first)
        self.states.append(StateSpec(name, "hypothesis"))


class DecoderGraph(Graph):
    """One step. Its rows are the hypotheses, sentence by sentence."""

    def __init__(self, weights: WeightFile) -> None:
        super().__init__(weights)
        tokens = self.input("tokens", np.int64, ["sentences", "beam"])
        self.count = self.input("count", np.int64, [1])
        self.named = self.input("named", np.int64, ["sentences", "beam", "named"])
        self.tokens = tokens.reshape(-1)
        self.sentences, self.beam = tokens.size(0), tokens.size(1)
        self.caches: list[StateSpec] = []
        self._attention_maps = 0

    @cached_property
    def position(self) -> Value:
        """[1]: how many steps came before this one."""
        return self.input("position", np.int32, [1])

    def by_sentence(self, rows: Value) -> Value:
        """[hypotheses, n] -> [sentences, beam, n]"""
        return rows.reshape(self.sentences, self.beam, -1)

    def per_sentence(self, name: str, dtype: type = np.float32) -> Value:
        return self.input(name, dtype, None)

    def per_hypothesis(self, name: str) -> Value:
        """The state that each hypothesis's parent left."""
        return self.input(name, np.float32, ["parents", "width"]).op("Gather", self._parents)

    def renew(self, name: str, value: Value) -> None:
        self.output(name + NEXT, value)

    def attention_weights(self, scores: Value) -> Value:
        """Softmax of [sentences, heads, beam, source], as an output that `explain` can ask for."""
        (weights,) = self.multi_op("Softmax", [f"{ATTENTION}{self._attention_maps}"], scores)
        self._attention_maps += 1
        self.expose(weights.name)
        return weights

    def attend_to_history(
        self, name: str, qkv: Value, bias: Value | None, heads: int, size: int, scale: float
    ) -> Value:
        """Self-attention of fused queries, keys and values, through a cache written in place.

        `bias` is [1, heads, 1, position + 1].
        """
        names = [f"{name}.keys", f"{name}.values"]
        self.caches += [StateSpec(cache, "cache", heads, size) for cache in names]
        past = [self.input(cache, np.float32, ["rows", heads, "steps", size]) for cache in names]
        context, *present = self.multi_op(
            "DecoderMaskedMultiHeadAttention",
            [self.new_name(), *(cache + NEXT for cache in names)],
            *qkv.unsqueeze(1).split(3),
            None,
            bias,
            *past,
            self.position,
            self.beam.cast(np.int32),
            self._ancestry,
            domain=CONTRIB,
            num_heads=heads,
            scale=scale,
            past_present_share_buffer=1,
        )
        for cache in present:
            self.expose(cache.name)
        return context.reshape(-1, heads * size)

    @cached_property
    def _parents(self) -> Value:
        return self.input("parents", np.int64, ["rows"])

    @cached_property
    def _ancestry(self) -> Value:
        return self.input("ancestry", np.int32, ["sentences", "beam", "steps"])
