"""The output layer under a lexical shortlist: each sentence scores only a list of its own.

The pieces that many lists hold are scored by one product for the whole batch. For the rest, a small
graph gathers each sentence's weights once, and every step multiplies by those. Reading such weights
is slow, so the fewer the better. One product with the union of a batch's lists took twice as long.
"""

import numpy as np

from beamlet.bundle import Precision
from beamlet.marian.binary import Lexicon
from beamlet_export.families.description import Linear
from beamlet_export.graph.builder import Value
from beamlet_export.graph.interface import DecoderGraph, EncoderGraph
from beamlet_export.graph.tables import BLOCK, make_table

_COMMON_SHARE = 16  # one piece in this many counts as common
_VECTOR = 16  # lists are padded to whole vectors, so that a softmax sums alike in any batch


class LexicalProjection:
    def __init__(self, layer: Linear, precision: Precision, lexicon: Lexicon) -> None:
        self._table, self._bias = make_table(layer.weight, precision), layer.bias_or_zeros
        self._lexicon = lexicon
        uses = np.bincount(lexicon.translations.ravel(), minlength=len(self._bias))
        uses[: lexicon.always] = uses.max() + 1
        count = -(-len(uses) // (_COMMON_SHARE * BLOCK)) * BLOCK
        self._common = np.sort((-uses).argsort(kind="stable")[:count])

    def encode(self, graph: EncoderGraph) -> None:
        """`graph` must be given a whole batch, since it pads every list to the longest."""
        ids, is_listed = _distinct(self._candidates(graph), len(self._bias))
        bias = is_listed.op("Where", graph.op("Gather", self._bias, ids), -np.inf)
        graph.per_sentence("list.ids", ids)
        graph.per_sentence("list.bias", bias.unsqueeze(1))
        columns, rare_ids = self._divide(ids)
        graph.per_sentence("list.places", columns.unsqueeze(1))
        for name, part in self._table.select(rare_ids).items():
            graph.per_sentence(f"list.{name}", part)

    def decode(self, graph: DecoderGraph, features: Value) -> None:
        common = graph.by_sentence(self._table.logits(features, self._common.tolist()))
        features = graph.by_sentence(features)
        parts = self._table.selected_parts.items()
        rare = {name: graph.per_sentence(f"list.{name}", dtype) for name, dtype in parts}
        scored = common.op("Concat", self._table.selected_logits(features, rare), axis=2)
        columns = graph.per_sentence("list.places", np.int32)
        columns = columns.op("Expand", graph.op("Concat", graph.beam, [1], axis=0))
        logits = scored.op("GatherElements", columns, axis=2) + graph.per_sentence("list.bias")
        log_probs = logits.op("LogSoftmax")
        best, places = graph.multi_op("TopK", 2, log_probs, graph.count.op("Min", logits.size(2)))
        ids = graph.per_sentence("list.ids", np.int64)
        ids = ids.op("GatherElements", places.op("Flatten"), axis=1).op("Reshape", places.shape())
        graph.output("ids", ids)
        graph.output("log_probs", best)

        def named_log_probs() -> Value:
            """Any id may be named, listed or not, so that prefixes and glossaries still work."""
            selection = self._table.select(graph.named, rank=3)
            named = self._table.selected_logits(features.unsqueeze(2), selection).op("Squeeze", [2])
            log_sum = logits.op("Gather", [0], axis=2) - log_probs.op("Gather", [0], axis=2)
            return (named + graph.op("Gather", self._bias, graph.named) - log_sum).op("Min", 0.0)

        graph.score_named(named_log_probs)

    def _divide(self, ids: Value) -> tuple[Value, Value]:
        """Each id's column among the common logits followed by the rare ones, and the rare ids."""
        graph, common_columns = ids.graph, np.full(len(self._bias), -1, np.int32)
        common_columns[self._common] = range(len(self._common))
        columns = graph.op("Gather", common_columns, ids)
        is_rare = columns.op("Less", np.int32(0))
        # Slot 0 takes all the common ids, and its logit is never read.
        slots = is_rare.cast(np.int64).op("CumSum", 1) * is_rare.cast(np.int64)
        width = _whole_vectors(slots.op("ReduceMax", [0, 1], keepdims=0).unsqueeze(0) + 1)
        rare_ids = graph.filled(np.int64(0), ids.size(0), width)
        first_rare = len(self._common) + -len(self._common) % BLOCK
        columns = is_rare.op("Where", (slots + first_rare).cast(np.int32), columns)
        return columns, rare_ids.op("ScatterElements", slots, ids, axis=1)

    def _candidates(self, graph: EncoderGraph) -> Value:
        """[sentences, n]: every id that a sentence may use, many of them more than once."""
        source = graph.is_real.op("Where", graph.source, graph.source.op("Gather", [0], axis=1))
        translations = graph.op("Gather", self._lexicon.translations, source).op("Flatten")
        shape = graph.op("Concat", graph.sentences, [1], axis=0)
        always = graph.op("Expand", np.arange(self._lexicon.always), shape)
        return always.op("Concat", translations.cast(np.int64), axis=1)


def _distinct(ids: Value, vocabulary_size: int) -> tuple[Value, Value]:
    """Each row's ids without repeats, in order of appearance, and which places are not padding."""
    graph, rows = ids.graph, ids.size(0)
    places = ids.indices(1).cast(np.int32).op("Expand", ids.shape())
    unseen = graph.filled(np.int32(np.iinfo(np.int32).max), rows, vocabulary_size)
    first_places = unseen.op("ScatterElements", ids, places, axis=1, reduction="min")
    first_places = first_places.op("GatherElements", ids, axis=1)
    seen = first_places.op("Equal", places).cast(np.int64).op("CumSum", 1)
    slots = seen.op("GatherElements", first_places, axis=1) - 1  # repeats share their first's slot

    counts = seen.op("Gather", [-1], axis=1)
    longest = counts.op("ReduceMax", [0], keepdims=0)
    lists = graph.filled(np.int64(0), rows, _whole_vectors(longest))
    lists = lists.op("ScatterElements", slots, ids, axis=1)
    return lists, lists.indices(1).op("Less", counts)


def _whole_vectors(length: Value) -> Value:
    return (length + (_VECTOR - 1)).op("Div", _VECTOR) * _VECTOR
