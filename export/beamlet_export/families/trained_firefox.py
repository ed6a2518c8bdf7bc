"""A Firefox network that `beamlet train` has fine-tuned, or trained from nothing."""

from dataclasses import replace

from beamlet.marian.folder import FirefoxModel
from beamlet_export.families.firefox import load_firefox
from beamlet_export.families.model import SourceModel
from beamlet_export.sources.training import Trained
from beamlet_training.tasks.translation import GREEDY


def load_trained_firefox(trained: Trained) -> SourceModel:
    checkpoint, extras = trained.checkpoint, trained.checkpoint.firefox
    vocabularies = checkpoint.vocabularies()
    model = load_firefox(
        FirefoxModel(
            checkpoint.shape(),
            trained.arrays,
            extras.input_ranges,
            checkpoint.vocabulary,
            extras.target_vocabulary or checkpoint.vocabulary,
            extras.lexicon,
            checkpoint.training.source_language,
            checkpoint.training.target_language,
        ),
        trained.name,
    )
    usual = model.manifest
    manifest = replace(
        usual,
        name=trained.name,
        tokenizer=replace(
            usual.tokenizer,
            source_end=(vocabularies.source.eos_id(),),
            placeholders=vocabularies.placeholders,
        ),
        sentence_length=min(checkpoint.progress.sentence_length, usual.max_source_length // 2),
        target=replace(vocabularies.target_ids, max_length=usual.search.max_length),
        search=replace(usual.search, max_length_ratio=GREEDY.max_length_ratio),  # as in validation
        licence=extras.licence,
        alignment_heads=() if extras.alignment_layer is None else usual.alignment_heads,
    )
    return replace(model, manifest=manifest, reference=trained.reference)
