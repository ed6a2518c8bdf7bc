"""What `--init` names, as a checkpoint: one of ours, Mozilla's files, or an installed model."""

from pathlib import Path

import torch

from beamlet.bundle import Bundle
from beamlet.errors import BundleError
from beamlet.marian.bundle import read_bundle
from beamlet.marian.folder import LICENCE, FirefoxModel, holds_firefox_model, read_folder
from beamlet.models.store import BUNDLED, bundled_model, find_installed, is_bundle
from beamlet_training.checkpoint import (
    BEST,
    PUBLISHED,
    Checkpoint,
    TrainingState,
    load_checkpoint,
)
from beamlet_training.firefox_extras import FirefoxExtras
from beamlet_training.settings import ModelSettings, TrainingSettings

_SENTENCE_LENGTH = 128  # where Firefox cuts its sources


def load_starting_model(name: str) -> Checkpoint:
    """A path that holds a model wins over an installed model of the same name."""
    path = Path(name)
    if not _holds_model(path) and len(path.parts) == 1:
        path = bundled_model() if name == BUNDLED else find_installed(name) or path
        if not path.exists():
            raise BundleError(
                f"there is no checkpoint at {name}, and no installed model of that name: "
                "see `beamlet models list` and `beamlet models add`"
            )
    if is_bundle(path):
        return _from_bundle(Bundle(path), name)
    if holds_firefox_model(path):
        return _from_firefox(read_folder(path), LICENCE, _SENTENCE_LENGTH, has_alignments=True)
    if holds_firefox_model(path.parent) and path.suffix in (".bin", ".gz", ".spm"):
        raise BundleError(f"{name} is one file of a Firefox model: give --init its folder")
    return load_checkpoint(path)


def _holds_model(path: Path) -> bool:
    has_checkpoint = any(file.is_file() for file in (path, path / BEST, path / PUBLISHED))
    return has_checkpoint or is_bundle(path) or holds_firefox_model(path)


def _from_bundle(bundle: Bundle, name: str) -> Checkpoint:
    manifest = bundle.manifest
    if manifest.family == "firefox":
        has_alignments = bool(manifest.alignment_heads)
        model = read_bundle(bundle)
        return _from_firefox(model, manifest.licence, manifest.sentence_length, has_alignments)
    beside = bundle.path.parent / PUBLISHED
    if bundle.path.name == "bundle" and beside.exists():
        return load_checkpoint(beside)
    raise BundleError(
        f"{name} is an exported {manifest.family} model, which cannot be fine-tuned: "
        "give --init a Firefox model, a run, or the folder models/en-fr of Beamlet's source"
    )


def _from_firefox(
    model: FirefoxModel, licence: str | None, sentence_length: int, has_alignments: bool
) -> Checkpoint:
    shape, source, target = model.shape, model.source_vocabulary, model.target_vocabulary
    tied = ["projection.weight", *["source_embedding.weight"] * shape.shares_embeddings]
    return Checkpoint(
        ModelSettings(
            architecture="firefox",
            heads=shape.heads,
            width=shape.width,
            encoder_layers=shape.encoder_layers,
            decoder_layers=shape.decoder_layers,
            feed_forward=shape.feed_forward,
            vocabulary_size=shape.source_pieces,
        ),
        TrainingSettings(
            source_language=model.source_language, target_language=model.target_language
        ),
        source,
        {n: torch.tensor(w).contiguous() for n, w in model.weights.items() if n not in tied},
        TrainingState(sentence_length=sentence_length),
        firefox=FirefoxExtras(
            target_vocabulary=None if target == source else target,
            shares_embeddings=shape.shares_embeddings,
            alignment_layer=shape.alignment_layer if has_alignments else None,
            input_ranges=model.input_ranges,
            lexicon=model.lexicon,
            licence=licence,
        ),
    )
