"""Build a model's graphs, check them against its reference, and write the bundle."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from beamlet.bundle import (
    DECODER,
    ENCODER,
    FEATURES,
    READER,
    SHORTLIST,
    WEIGHTS,
    Bundle,
    Manifest,
    Precision,
    StateSpec,
    write_bundle,
)
from beamlet.marian.bundle import NETWORK
from beamlet_export.families.description import RnnClassifier, RnnTranslator, Transformer
from beamlet_export.families.model import SourceModel
from beamlet_export.graph.builder import Graph, WeightFile
from beamlet_export.graph.interface import DecoderGraph, EncoderGraph
from beamlet_export.graph.own_pieces import ListedTranslations
from beamlet_export.graph.projection import project_all, project_listed, project_nothing
from beamlet_export.graph.recurrent import RnnGraphs, classify
from beamlet_export.graph.shortlist import Shortlist, from_lexicon
from beamlet_export.graph.transformer import TransformerGraphs
from beamlet_export.reference import NumpyReference
from beamlet_export.selfcheck import Differences, compare
from beamlet_export.trainable import describe_weights


def export_bundle(
    model: SourceModel, path: Path, precision: Precision, shortlist: Shortlist | None = None
) -> Differences:
    """A `shortlist` takes the place of the model's own."""
    network, weights, chosen = model.network, WeightFile(), shortlist or _own_shortlist(model)
    manifest = replace(model.manifest, precision=precision)
    if precision == "int8" and _has_fixed_scales(network):
        # In a sharply peaked model, rounding to fixed scales can cost more than a wiring fault.
        # So the wiring is checked without it, where any fault stands out.
        with TemporaryDirectory() as folder:
            export_bundle(
                replace(model, trainable=None), Path(folder, "exact"), "float32", shortlist
            )
    if isinstance(network, RnnClassifier):
        encoder = EncoderGraph(weights)
        classify(encoder, network, precision)
        graphs = {ENCODER: encoder.serialise("classifier")}
    else:
        graphs, states = _translator_graphs(network, manifest, chosen, weights)
        manifest = replace(manifest, shortlist=chosen.always if chosen else 0, states=states)

    def approve(bundle: Bundle) -> Differences:
        reference = model.reference
        if isinstance(reference, NumpyReference) and precision == "int8":
            reference = reference.clipping()
        differences = compare(bundle, reference, chosen)
        differences.require_small(precision, _has_fixed_scales(network))
        return differences

    files: dict[str, bytes | bytearray] = {**graphs, WEIGHTS: weights.data, **model.tokenizer_files}
    if model.trainable:
        trainable = replace(model.trainable, lexicon=None if shortlist else model.lexicon)
        files[NETWORK] = describe_weights(trainable, precision, weights)
    return write_bundle(path, manifest, files, approve)


def _own_shortlist(model: SourceModel) -> Shortlist | None:
    """With a vocabulary for each language, every piece is a likely one."""
    is_shared = model.manifest.tokenizer.kind == "sentencepiece"
    if model.lexicon and is_shared and model.manifest.target:
        return from_lexicon(model.lexicon, model.manifest.target.count)
    return None


def _translator_graphs(
    network: Transformer | RnnTranslator,
    manifest: Manifest,
    shortlist: Shortlist | None,
    weights: WeightFile,
) -> tuple[dict[str, bytes], tuple[StateSpec, ...]]:
    """The graphs by file name, and the states that pass between them."""
    precision = manifest.precision
    encoder, decoder, reader = EncoderGraph(weights), DecoderGraph(weights), DecoderGraph(weights)
    source_graphs = {ENCODER: encoder}
    layers = (
        TransformerGraphs(network, precision, _has_int8_attention(network, manifest))
        if isinstance(network, Transformer)
        else RnnGraphs(network, precision)
    )
    layers.encode(encoder)

    features = layers.decode(decoder)
    decoder.output(FEATURES, decoder.by_sentence(features))
    if shortlist:
        own = ListedTranslations(network.projection, precision, shortlist)
        source_graphs[SHORTLIST] = EncoderGraph(weights)
        own.encode(source_graphs[SHORTLIST])
        project_listed(decoder, features, network.projection, precision, shortlist.ids, own)
    else:
        project_all(decoder, features, network.projection, precision)
    reader.output(FEATURES, reader.by_sentence(layers.decode(reader)))
    project_nothing(reader)

    graphs: dict[str, Graph] = {**source_graphs, DECODER: decoder, READER: reader}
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
