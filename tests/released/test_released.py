"""What a release has written must open in every later one. Never edit these files."""

import json
import shutil
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pytest
from tests.support import tiny
from tests.support.tools import require_module

from beamlet import Classifier, Memory, OptionError, Translator, add_model, bundle
from beamlet.marian.bundle import read_bundle
from beamlet.models.store import open_bundle
from beamlet_export.exporter import export_bundle
from beamlet_export.families.firefox import load_firefox

FORMAT_1 = Path(__file__).parent / "format-1"
FORMAT_2 = Path(__file__).parent / "format-2"
FORMAT_3 = Path(__file__).parent / "format-3"
EXPECTED = json.loads((FORMAT_1 / "expected.json").read_bytes())
PAIR = ("The cat sees a dog.", "My old train.")


def log_probs(path):
    with Translator(path) as translator:
        assert translator.translate(PAIR[0], beam_size=3).tokens
        return [log_prob for _, log_prob in translator.score([PAIR])[0].tokens]


@pytest.fixture
def checkpoint():
    require_module("torch")
    return require_module("beamlet_training.checkpoint")


def test_the_current_versions_have_their_files_here(checkpoint):
    assert (bundle.FORMAT_VERSION, checkpoint.FORMAT_VERSION) == (3, 2)


@pytest.mark.parametrize("name", ["recurrent", "transformer.beamlet"])
def test_a_translator_of_format_1_gives_its_old_scores(name):
    assert log_probs(FORMAT_1 / name) == pytest.approx(EXPECTED[name], abs=0.05)


def test_a_firefox_model_of_format_2_gives_its_old_scores_and_its_weights(tmp_path):
    path, expected = (
        FORMAT_2 / "firefox.beamlet",
        json.loads((FORMAT_2 / "firefox.json").read_bytes()),
    )
    assert log_probs(path) == pytest.approx(expected, abs=0.05)
    opened = bundle.Bundle(path)
    assert opened.manifest.alignment_heads == ((0, 0),)
    export_bundle(load_firefox(read_bundle(opened), "again"), tmp_path / "again", "float32")
    # The old list was narrower, so it gave each of its pieces a larger share.
    gaps = [old - new for old, new in zip(expected, log_probs(tmp_path / "again"), strict=True)]
    assert all(0 < gap < 1 for gap in gaps)


def test_a_narrow_shortlist_is_pointed_out_once(tmp_path, caplog):
    path = shutil.copy(FORMAT_2 / "firefox.beamlet", tmp_path / "narrow.beamlet")
    for _ in range(2):
        log_probs(path)
    (message,) = caplog.messages
    assert "`beamlet models add` will improve it" in message


def test_an_older_bundle_gets_exact_matches_and_advice(tmp_path, caplog):
    path = shutil.copy(FORMAT_1 / "transformer.beamlet", tmp_path / "older.beamlet")
    with Translator(path) as translator:
        memory = Memory([("Good morning", "Guten Morgen")])
        assert translator.translate("Good morning", memory=memory).text == "Guten Morgen"
        assert translator.translate("Good day", memory=memory) == translator.translate("Good day")
    (message,) = caplog.messages
    assert "beamlet models add" in message


def test_a_firefox_model_of_format_3_gives_its_old_scores_and_follows_a_memory():
    expected = json.loads((FORMAT_3 / "firefox.json").read_bytes())
    assert log_probs(FORMAT_3 / "firefox.beamlet") == pytest.approx(expected, abs=0.05)
    with Translator(FORMAT_3 / "firefox.beamlet") as translator:
        assert translator.translate("The cat sees a cat.", memory=Memory([PAIR])).match


@pytest.mark.parametrize("is_same_model", [True, False])
def test_adding_a_model_again_replaces_its_older_bundle_and_no_other(
    store, tmp_path, is_same_model
):
    shutil.copy(FORMAT_2 / "firefox.beamlet", store / "mine.beamlet")
    model = read_bundle(bundle.Bundle(FORMAT_2 / "firefox.beamlet"))
    if not is_same_model:
        model = replace(model, weights={n: w[::-1].copy() for n, w in model.weights.items()})
    export_bundle(load_firefox(model, "again"), tmp_path / "again", "int8")
    with nullcontext() if is_same_model else pytest.raises(OptionError, match="another model"):
        add_model(tmp_path / "again", name="mine")
    assert open_bundle("mine").manifest.has_features == is_same_model


@pytest.mark.parametrize(
    "path",
    [FORMAT_1 / "recurrent", FORMAT_1 / "transformer.beamlet", FORMAT_2 / "firefox.beamlet"],
    ids=lambda path: path.stem,
)
def test_no_bit_depends_on_the_batch_or_the_threads(path):
    """The kernels differ between processors, and between versions of onnxruntime."""
    texts, options = tiny.sentences(12), {"raw": True, "beam_size": 3, "max_length": 12}
    with Translator(path, threads=1) as one, Translator(path, threads=2) as two:
        alone = [two.translate(text, **options) for text in texts]
        assert one.translate_batch(texts, **options) == alone


def test_a_classifier_of_format_1_gives_its_old_probabilities():
    found = Classifier(FORMAT_1 / "classifier.beamlet").classify(PAIR[0])
    assert found.probabilities == pytest.approx(EXPECTED["classifier.beamlet"], abs=0.01)


def test_a_checkpoint_of_format_1_opens_whole_and_exports(checkpoint, tmp_path):
    path = FORMAT_1 / "checkpoint.safetensors"
    loaded = checkpoint.load_checkpoint(path)
    assert (loaded.progress.epoch, loaded.training.target_language) == (3, "fr")
    assert len(loaded.optimizer) == 3 * len(loaded.weights)
    exported = tiny.export(path, tmp_path / "bundle")
    assert log_probs(exported) == pytest.approx(EXPECTED["recurrent"], abs=0.1)
