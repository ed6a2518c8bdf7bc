"""From the decoder's features to its best candidates. Only those leave the graph."""

import numpy as np

from beamlet.bundle import Precision
from beamlet_export.families.description import MASKED, Linear
from beamlet_export.graph.builder import Value
from beamlet_export.graph.interface import DecoderGraph
from beamlet_export.graph.own_pieces import ListedTranslations
from beamlet_export.graph.tables import BLOCK, make_table


def project_nothing(graph: DecoderGraph) -> None:
    """For a graph that is only run for its features and its attention."""
    graph.output("ids", graph.named)
    for name in ("log_probs", "named_log_probs"):
        graph.output(name, graph.named.cast(np.float32))


def project_all(graph: DecoderGraph, features: Value, layer: Linear, precision: Precision) -> None:
    logits = make_table(layer.weight, precision).logits(features, layer)
    best, ids = _top(logits, graph.count)
    log_sum = graph.normaliser(lambda: graph.by_sentence(_log_sum_exp(logits, best, ids)))
    named = graph.by_sentence(logits).op("GatherElements", graph.named, axis=2)
    graph.output("ids", graph.by_sentence(ids))
    graph.output("log_probs", graph.by_sentence(best) - log_sum)
    graph.output("named_log_probs", named - log_sum)


def project_listed(
    graph: DecoderGraph,
    features: Value,
    layer: Linear,
    precision: Precision,
    listed: list[int],
    own: ListedTranslations,
) -> None:
    """One product scores the `listed` pieces for the whole batch, and a small one the rest."""
    table, by_sentence = make_table(layer.weight, precision), graph.by_sentence(features)
    logits, own_logits = table.logits(features, layer, listed), own.logits(graph, by_sentence)
    best, columns = _top(logits, graph.count.op("Min", logits.size(1)))

    def log_sum_exp() -> Value:
        """Of the list's own log-sum-exp and the rest, so that the list's logits are not copied."""
        of_list = graph.by_sentence(_log_sum_exp(logits, best, columns))
        shares = _to_whole_blocks(of_list.op("Concat", own_logits, axis=2)).op("LogSoftmax")
        return of_list - shares.op("Gather", [0], axis=2)

    def named_log_probs() -> Value:
        """Any id may be named, listed or not, so that prefixes and glossaries still work."""
        selection = table.select(graph.named, rank=3)
        products = table.selected_logits(by_sentence.unsqueeze(2), selection).op("Squeeze", [2])
        biases = graph.op("Gather", layer.bias_or_zeros, graph.named)
        return (products + biases - log_sum).op("Min", 0.0)

    log_sum = graph.normaliser(log_sum_exp)
    padded = np.pad(listed, (0, -len(listed) % BLOCK), mode="edge")
    own_ids = graph.per_sentence("own.ids", np.int64)
    own_ids = own_ids.op("Expand", graph.op("Concat", graph.beam, [1], axis=0))
    ids = graph.op("Gather", padded, graph.by_sentence(columns)).op("Concat", own_ids, axis=2)
    scores = graph.by_sentence(best).op("Concat", own_logits, axis=2)
    scores, places = graph.multi_op("TopK", 2, scores, graph.count.op("Min", scores.size(2)))
    graph.output("ids", ids.op("GatherElements", places, axis=2))
    is_allowed = scores.op("Greater", MASKED / 2)
    graph.output("log_probs", is_allowed.op("Where", scores - log_sum, -np.inf))
    graph.score_named(named_log_probs)


def _top(scores: Value, count: Value) -> tuple[Value, Value]:
    """The `count` best of each row, and their columns.

    They all lie in the `count` blocks with the largest maxima, and taking a maximum is several
    times faster than TopK.
    """
    graph = scores.graph
    blocked = scores.reshape(0, -1, BLOCK)
    maxima = blocked.op("ReduceMax", [2], keepdims=0)
    _, best_blocks = graph.multi_op("TopK", 2, maxima, count.op("Min", maxima.size(1)))
    contenders = blocked.op("GatherND", best_blocks.unsqueeze(2), batch_dims=1)
    best, places = graph.multi_op("TopK", 2, contenders.reshape(0, -1), count)
    block = best_blocks.op("GatherElements", places.op("Div", BLOCK), axis=1)
    return best, block * BLOCK + places.op("Mod", BLOCK)


def _log_sum_exp(logits: Value, best: Value, columns: Value) -> Value:
    """[rows, 1]. onnxruntime's LogSoftmax is far faster than its ReduceLogSumExp."""
    log_probs = logits.op("LogSoftmax").op("GatherElements", columns, axis=1)
    return (best - log_probs).op("Gather", [0], axis=1)


def _to_whole_blocks(logits: Value) -> Value:
    """Pads the last axis, so that a softmax sums alike in any batch."""
    missing = logits.op("Shape", start=-1).op("Neg").op("Mod", BLOCK)
    return logits.op("Pad", missing * [0, 1], MASKED, [-1])
