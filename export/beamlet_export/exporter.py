"""Build a model's graphs, check them against its reference, and write the bundle."""

from dataclasses import replace
from pathlib import Path

from beamlet.bundle import (
    DECODER,
    ENCODER,
    SHORTLIST,
    WEIGHTS,
    Bundle,
    Manifest,
    Precision,
    StateSpec,
    write_bundle,
)
from beamlet.marian.binary import Lexicon
from beamlet.marian.bundle import NETWORK
from beamlet_export.families.description import RnnClassifier, RnnTranslator, Transformer
from beamlet_export.families.model import SourceModel
from beamlet_export.graph.builder import Graph, WeightFile
from beamlet_export.graph.interface import DecoderGraph, EncoderGraph
from beamlet_export.graph.lexical_projection import LexicalProjection
from beamlet_export.graph.projection import FullProjection, ShortlistProjection
from beamlet_export.graph.recurrent import RnnGraphs, classify
from beamlet_export.graph.shortlist import Shortlist
from beamlet_export.graph.transformer import TransformerGraphs
from beamlet_export.selfcheck import Differences, compare
from beamlet_export.trainable import describe_weights


def export_bundle(
    model: SourceModel, path: Path, precision: Precision, shortlist: Shortlist | None = None
) -> Differences:
    """A `shortlist` takes the place of the model's own."""
    network, weights, chosen = model.network, WeightFile(), shortlist or model.lexicon
    manifest = replace(model.manifest, precision=precision)
    if isinstance(network, RnnClassifier):
        encoder = EncoderGraph(weights)
        classify(encoder, network, precision)
        graphs = {ENCODER: encoder.serialise("classifier")}
    else:
        graphs, states = _translator_graphs(network, manifest, chosen, weights)
        manifest = replace(manifest, shortlist=chosen.always if chosen else 0, states=states)

    def approve(bundle: Bundle) -> Differences:
        differences = compare(bundle, model.reference, chosen)
        differences.require_small(precision, _has_fixed_scales(network))
        return differences

    files: dict[str, bytes | bytearray] = {**graphs, WEIGHTS: weights.data, **model.tokenizer_files}
    if model.trainable:
        trainable = replace(model.trainable, lexicon=None if shortlist else model.lexicon)
        files[NETWORK] = describe_weights(trainable, precision, weights)
    return write_bundle(path, manifest, files, approve)


def _translator_graphs(
    network: Transformer | RnnTranslator,
    manifest: Manifest,
    shortlist: Shortlist | Lexicon | None,
    weights: WeightFile,
) -> tuple[dict[str, bytes], tuple[StateSpec, ...]]:
    """The graphs by file name, and the states that pass between them."""
    precision = manifest.precision
    encoder, decoder = EncoderGraph(weights), DecoderGraph(weights)
    source_graphs = {ENCODER: encoder}
    layers = (
        TransformerGraphs(network, precision, _has_int8_attention(network, manifest))
        if isinstance(network, Transformer)
        else RnnGraphs(network, precision)
    )
    layers.encode(encoder)

    projection: FullProjection | ShortlistProjection | LexicalProjection
    if isinstance(shortlist, Lexicon):
        projection = LexicalProjection(network.projection, precision, shortlist)
        source_graphs[SHORTLIST] = EncoderGraph(weights)
        projection.encode(source_graphs[SHORTLIST])
    elif shortlist:
        projection = ShortlistProjection(network.projection, precision, shortlist)
        projection.encode(encoder)
    else:
        projection = FullProjection(network.projection, precision)
    projection.decode(decoder, layers.decode(decoder))

    graphs: dict[str, Graph] = {**source_graphs, DECODER: decoder}
    states = [state for graph in source_graphs.values() for state in graph.states]
    files = {name: graph.serialise(Path(name).stem) for name, graph in graphs.items()}
    return files, (*states, *decoder.caches)


def _has_int8_attention(network: Transformer, manifest: Manifest) -> bool:
    # A summariser attends to so many pieces at once that 8-bit attention weights would lose much.
    if manifest.precision != "int8" or manifest.task != "translation":
        return False

    # Beside products with fixed scales, rounding the attention costs as much as it saves.
    return not _has_fixed_scales(network)


def _has_fixed_scales(network: Transformer | RnnTranslator | RnnClassifier) -> bool:
    return network.projection.input_range is not None
