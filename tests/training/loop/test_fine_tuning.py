"""Firefox's network in the trainer: from Mozilla's files, from a bundle, and from nothing."""

import shutil
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
import pytest
import torch
from tests.support import marian
from tests.training.loop.test_train import assert_same_weights, change_loss, press_ctrl_c
from torch.testing import assert_close

from beamlet import Translator
from beamlet.bundle import Bundle
from beamlet.errors import BeamletError
from beamlet.io.corpora import read_pairs
from beamlet_export import convert
from beamlet_training.checkpoint import LAST, load_checkpoint
from beamlet_training.cli import train
from beamlet_training.data.dataset import Dataset
from beamlet_training.loop.starting_model import load_starting_model
from beamlet_training.tasks.firefox import AlignmentGuide, largest_inputs
from beamlet_training.tasks.protocol import Validation
from beamlet_training.tasks.translation import TranslationTask

NOUNS = {"cat": "chat", "dog": "chien", "child": "enfant", "river": "fleuve", "garden": "fenêtre"}
VERBS = {"sees": "voit", "finds": "trouve", "opens": "ouvre"}
PAIRS = [
    (f"the {a} {verb} our {b}", f"le {NOUNS[a]} {VERBS[verb]} notre {NOUNS[b]}")
    for a in NOUNS
    for verb in VERBS
    for b in NOUNS
]
QUICK = ("--epochs", 2, "--validations", 1, "--batch-tokens", 300)


def run(folder, name, *flags):
    corpus = ("--train", folder / "app.po", "-o", folder / name)
    arguments = (*corpus, "--device", "cpu", "--no-mixed-precision", *flags)
    train.main([str(argument) for argument in arguments], standalone_mode=False)
    return load_checkpoint(folder / name / LAST)


def batch_of(checkpoint):
    data = Dataset(PAIRS, checkpoint.vocabularies(), 100)
    return data.batch(np.arange(len(data)), torch.device("cpu"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A catalog, a seeded model in Mozilla's files, and a run that has fine-tuned it."""
    folder = tmp_path_factory.mktemp("tuning")
    entries = (f'msgid "&{source}"\nmsgstr "&{target}"\n\n' for source, target in PAIRS)
    (folder / "app.po").write_text("".join(entries), "utf-8")
    marian.write_folder(folder / "enfr", encoder_layers=1)
    torch.set_num_threads(1)
    flags = ("--epochs", 40, "--learning-rate", 0.01, "--dropout", 0, "--validations", 1)
    run(folder, "tuned", "--init", folder / "enfr", *flags)
    return folder


def test_the_export_writes_words_that_the_old_shortlist_lacked(folder, tmp_path):
    start, tuned = load_starting_model(str(folder / "enfr")), load_checkpoint(folder / "tuned")
    held_out = list(read_pairs(folder / "tuned" / "held-out.tsv"))
    convert(folder / "tuned", tmp_path / "bundle")

    with Translator(tmp_path / "bundle", threads=1) as translator:
        found = translator.translate_batch([source for source, _ in held_out])

    source, target = start.vocabularies().source.encode(list(held_out[0]))
    assert not set(target) <= set(start.firefox.lexicon.allowed(source))
    assert [result.text for result in found] == [target for _, target in held_out]
    assert tuned.progress.best_score > tuned.progress.start_score + 50
    manifest = Bundle(tmp_path / "bundle").manifest
    assert (manifest.name, manifest.target_language, manifest.licence) == ("tuned", "fr", "MPL-2.0")
    assert (manifest.alignment_heads, manifest.shortlist) == (((1, 0),), 192)


def test_activation_ranges_cover_the_new_weights(folder):
    start, tuned = load_starting_model(str(folder / "enfr")), load_checkpoint(folder / "tuned")

    needed = largest_inputs(tuned.network(), [batch_of(tuned)])

    def shortfall(checkpoint):
        return max(needed[name] / checkpoint.firefox.input_ranges[name] for name in needed)

    assert shortfall(tuned) < 1.05 < shortfall(start)


def test_the_guide_keeps_the_alignment_head_near_the_starting_model(folder):
    def drift(weight):
        flags = (*QUICK, "--epochs", 5, "--learning-rate", 0.01, "--alignment-weight", weight)
        last = run(folder, f"guided-{weight}", "--init", folder / "enfr", *flags)
        network, batch = last.network(), batch_of(last)
        guide = AlignmentGuide(network, replace(last, weights=last.teacher).network(), layer=1)
        network(batch.source, batch.lengths, batch.previous, batch.wanted)
        return guide.divergence(batch).item()

    assert drift(1) < drift(0) / 3


def test_a_worse_result_never_replaces_the_starting_model(folder, monkeypatch, capsys):
    results = iter([Validation(2.0, 30.0, []), Validation(1.0, 29.0, [])])
    monkeypatch.setattr(TranslationTask, "validate", lambda _: next(results))

    run(folder, "worse", "--init", folder / "enfr", *QUICK)

    start, best = load_starting_model(str(folder / "enfr")), load_checkpoint(folder / "worse")
    assert_same_weights(best, start)
    assert best.firefox.input_ranges == start.firefox.input_ranges
    assert "Nothing did better" in capsys.readouterr().err


def test_two_vocabularies_resume_bit_for_bit_and_export(folder, tmp_path, monkeypatch):
    marian.write_folder(tmp_path / "two", two_vocabularies=True, encoder_layers=1)
    flags = ("--init", tmp_path / "two", *QUICK, "--augment", 0.2)
    unbroken = run(folder, "unbroken", *flags)
    with monkeypatch.context() as patch:
        change_loss(patch, 3, press_ctrl_c)
        with pytest.raises(click.Abort):
            run(folder, "broken", *flags)
    shutil.rmtree(tmp_path / "two")

    resumed = run(folder, "broken", *flags, "--resume")

    assert_same_weights(resumed, unbroken)
    assert resumed.progress.validations == 2
    assert convert(folder / "broken", tmp_path / "bundle", precision="float32").largest < 1e-3


def test_an_installed_model_is_found_by_its_name(folder, store, monkeypatch, tmp_path):
    convert(folder / "enfr", store / "en-fr")
    (tmp_path / "en-fr").mkdir()  # such as a folder of corpora
    monkeypatch.chdir(tmp_path)

    installed, files = load_starting_model("en-fr"), load_starting_model(str(folder / "enfr"))

    assert (installed.model, installed.training) == (files.model, files.training)
    assert (installed.firefox.alignment_layer, installed.firefox.licence) == (1, "MPL-2.0")
    assert_close(installed.weights, files.weights, atol=0.02, rtol=0)


def test_the_same_shape_trains_from_nothing(folder, tmp_path):
    shape = (
        "--architecture",
        "firefox",
        "--width",
        32,
        "--feed-forward",
        32,
        "--encoder-layers",
        1,
    )
    flags = ("--epochs", 40, "--batch-tokens", 200, "--learning-rate", 0.01, "--validations", 1)
    run(folder, "new", *shape, *flags, "--augment", 0, "--dropout", 0)
    convert(folder / "new", tmp_path / "bundle")

    with Translator(tmp_path / "bundle", threads=1) as translator:
        assert translator.translate(PAIRS[1][0]).text == PAIRS[1][1]
    manifest = Bundle(tmp_path / "bundle").manifest
    assert (manifest.licence, manifest.alignment_heads) == (None, ())
    assert load_starting_model(str(tmp_path / "bundle")).firefox.alignment_layer is None


def test_the_bundled_model_is_found_by_its_folder_and_name():
    folder = Path(__file__).parents[3] / "models" / "en-fr"
    expected = load_checkpoint(folder / "checkpoint.safetensors")

    for name in (str(folder), "bundled"):
        assert_same_weights(load_starting_model(name), expected)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--init de-en", "no installed model of that name"),
        ("--init {}/enfr/model.enfr.intgemm.alphas.bin.gz", "give --init its folder"),
        ("--init {}/enfr --architecture recurrent", "cannot change architecture"),
        ("--init {}/enfr --max-pieces 2", "every train pair in .* is too long"),
        ("--architecture firefox --cell gru", "cell can be chosen only for the recurrent"),
        ("--dev-target a.fr", "give both"),
    ],
)
def test_a_bad_command_is_refused(folder, flags, message):
    with pytest.raises(BeamletError, match=message):
        run(folder, "refused", *(flag.format(folder) for flag in flags.split()))

    assert not (folder / "refused").exists()


def test_a_held_out_sentence_is_left_out_of_other_entries(folder, tmp_path, capsys):
    shared = ("It is the cat.", "C'est le chat.")
    entries = (f'msgid "{s.title()}. {shared[0]}"\nmsgstr "{t}. {shared[1]}"\n\n' for s, t in PAIRS)
    (tmp_path / "app.po").write_text("".join(entries), "utf-8")

    run(tmp_path, "run", "--init", folder / "enfr", *QUICK)

    held_out = list(read_pairs(tmp_path / "run" / "held-out.tsv"))
    assert f"Train: {len(PAIRS) - len(held_out)} pairs" in capsys.readouterr().err


def test_a_run_resumed_with_another_dev_set_scores_its_best_again(folder, tmp_path, monkeypatch):
    scores = iter([90.0, 80.0, 10.0, 20.0])  # the last two are on the other dev set
    monkeypatch.setattr(TranslationTask, "validate", lambda _: Validation(1.0, next(scores), []))
    run(folder, "other-dev", "--init", folder / "enfr", *QUICK)

    last = run(folder, "other-dev", "--resume", "--epochs", 3)

    assert_same_weights(load_checkpoint(folder / "other-dev"), last)
    assert last.progress.best_score == 20
