"""The inputs and outputs that the runtime expects of every encoder and decoder graph."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from beamlet.bundle import ATTENTION, NEXT, StateSpec
from beamlet_export.families.description import MASKED
from beamlet_export.graph.builder import Graph, Value, WeightFile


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

    def zeros(self, dtype: type, *sizes: int) -> Value:
        """[sentences, *sizes]"""
        return self.filled(dtype(0), self.sentences, *sizes)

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

    @cached_property
    def parents(self) -> Value:
        """[hypotheses]: the row that each had in the step before."""
        return self.input("parents", np.int64, ["rows"])

    @cached_property
    def ancestry(self) -> Value:
        """Which of a sentence's cache slots holds each step of each hypothesis."""
        return self.input("ancestry", np.int32, ["sentences", "beam", "steps"])

    def by_sentence(self, rows: Value) -> Value:
        """[hypotheses, n] -> [sentences, beam, n]"""
        return rows.reshape(self.sentences, self.beam, -1)

    def per_sentence(self, name: str, dtype: type = np.float32) -> Value:
        return self.input(name, dtype, None)

    def per_hypothesis(self, name: str) -> Value:
        """The state that each hypothesis's parent left."""
        return self.input(name, np.float32, ["parents", "width"]).op("Gather", self.parents)

    def cache(self, name: str, heads: int, size: int) -> Value:
        self.caches.append(StateSpec(name, "cache", heads, size))
        return self.input(name, np.float32, ["rows", heads, "steps", size])

    def renew(self, name: str, value: Value) -> None:
        self.output(name + NEXT, value)

    def renewal(self, name: str) -> str:
        """The name under which a node's output is a state's next value, with no copy."""
        self.expose(name + NEXT)
        return name + NEXT

    def extend(self, name: str, old: Value, new: Value, axis: int) -> Value:
        """Renew a state as `old` followed by `new`."""
        return self.multi_op("Concat", [self.renewal(name)], old, new, axis=axis)[0]

    def normaliser(self, log_sum_exp: Callable[[], Value]) -> Value:
        """What turns logits into log-probabilities. It is zero if the caller reads no scores."""
        is_wanted = self.input("normalises", np.bool_, [1])
        return self.choose(is_wanted, log_sum_exp, lambda: is_wanted.cast(np.float32))

    def score_named(self, log_probs: Callable[[], Value]) -> None:
        """Output the named ids' `log_probs`. Most steps name none, and skip those nodes."""
        has_any = self.named.size(2).cast(np.bool_)
        found = self.choose(has_any, log_probs, lambda: self.named.cast(np.float32))
        self.output("named_log_probs", found)

    def attention_weights(self, scores: Value) -> Value:
        """Softmax of [sentences, heads, beam, source], as an output that `explain` can ask for."""
        (weights,) = self.multi_op("Softmax", [f"{ATTENTION}{self._attention_maps}"], scores)
        self._attention_maps += 1
        self.expose(weights.name)
        return weights
