"""The pieces that a shortlist allows one sentence alone. Their weights are gathered once for it."""

import numpy as np

from beamlet.bundle import Precision
from beamlet_export.families.description import MASKED, Linear
from beamlet_export.graph.builder import Value
from beamlet_export.graph.interface import DecoderGraph, EncoderGraph
from beamlet_export.graph.shortlist import Shortlist
from beamlet_export.graph.tables import make_table

_VECTOR = 16  # lists are padded to whole vectors, so that a product sums alike in any batch


class ListedTranslations:
    """For each source piece, those of its translations that are not common.

    One list for a whole batch would be simpler, but a sentence would depend on its neighbours.
    """

    def __init__(self, layer: Linear, precision: Precision, shortlist: Shortlist) -> None:
        self._table, self._bias = make_table(layer.weight, precision), layer.bias_or_zeros
        self._filler = shortlist.ids[0]  # a common id, which pads a list and is masked there
        self._rare = shortlist.rare_translations(self._filler)

    def encode(self, graph: EncoderGraph) -> None:
        """`graph` must be given a whole batch, since it pads every list to the longest."""
        source = graph.is_real.op("Where", graph.source, graph.source.op("Gather", [0], axis=1))
        candidates = graph.op("Gather", self._rare, source).op("Flatten").cast(np.int64)
        ids = _distinct(candidates, len(self._bias), self._filler)
        bias = ids.op("Equal", self._filler).op(
            "Where", MASKED, graph.op("Gather", self._bias, ids)
        )
        graph.per_sentence("own.ids", ids.unsqueeze(1))
        graph.per_sentence("own.bias", bias.unsqueeze(1))
        for name, part in self._table.select(ids).items():
            graph.per_sentence(f"own.{name}", part)

    def logits(self, graph: DecoderGraph, features: Value) -> Value:
        """[sentences, beam, width] -> [sentences, beam, own]. The ids are the state `own.ids`."""
        parts = self._table.selected_parts.items()
        selection = {name: graph.per_sentence(f"own.{name}", dtype) for name, dtype in parts}
        return self._table.selected_logits(features, selection) + graph.per_sentence("own.bias")


def _distinct(ids: Value, vocabulary_size: int, filler: int) -> Value:
    """Each row's ids without repeats, in order of appearance, padded with `filler`."""
    graph, rows = ids.graph, ids.size(0)
    places = ids.indices(1).cast(np.int32).op("Expand", ids.shape())
    unseen = graph.filled(np.int32(np.iinfo(np.int32).max), rows, vocabulary_size)
    first_places = unseen.op("ScatterElements", ids, places, axis=1, reduction="min")
    first_places = first_places.op("GatherElements", ids, axis=1)
    seen = first_places.op("Equal", places).cast(np.int64).op("CumSum", 1)
    slots = seen.op("GatherElements", first_places, axis=1) - 1  # repeats share their first's slot
    longest = seen.op("Gather", [-1], axis=1).op("ReduceMax", [0], keepdims=0)
    width = (longest + (_VECTOR - 1)).op("Div", _VECTOR) * _VECTOR
    return graph.filled(np.int64(filler), rows, width).op("ScatterElements", slots, ids, axis=1)
