"""`beamlet models`, and `--from` and `--to` in the other commands, with real conversions."""

import gzip
import json
import shutil

import pytest
from tests.support import marian, tiny
from tests.support.mirror import add_entry, serving

from beamlet import add_model
from beamlet.bundle import Bundle
from beamlet.models.routing import find_route

ROLES = {"lex": "lexicalShortlist", "srcvocab": "srcVocab", "trgvocab": "trgVocab"}
TEXT = "The cat sees a dog."


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    root = tmp_path_factory.mktemp("mirror")
    for pair in ("de-en", "en-fr"):
        folder = root / pair.replace("-", "")
        marian.write_folder(folder, pair=folder.name, two_vocabularies=pair == "de-en", end_bias=-2)
        kinds = {file.name.partition(".")[0]: file.read_bytes() for file in folder.iterdir()}
        add_entry(root, pair, {ROLES.get(k, k): gzip.decompress(v) for k, v in kinds.items()})
    return root


@pytest.fixture(scope="module")
def filled(mirror, tmp_path_factory):
    folder = tmp_path_factory.mktemp("filled")
    with serving(mirror) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("BEAMLET_MODELS", str(folder))
        patch.setenv("BEAMLET_CATALOG", server.url)
        patch.setenv("no_proxy", "127.0.0.1")
        add_model("de-fr")
    return folder


@pytest.fixture
def pairs(filled, store, tmp_path):
    """A copy of a store with de-en and en-fr, and a corpus."""
    shutil.copytree(filled, store, dirs_exist_ok=True)
    (tmp_path / "dev.tsv").write_text(f"{TEXT}\tLe chat voit un chien.\n")
    return tmp_path / "dev.tsv"


def words(result):
    assert result.exit_code == 0, result.stderr
    return " ".join(result.stdout.split())


def test_add_list_and_remove(cli, mirror, store, monkeypatch):
    monkeypatch.setenv("BEAMLET_CATALOG", str(mirror))
    assert "Commands: add" in words(cli("models"))
    assert "Release 0.876 61.2 -" in words(cli("models", "list", "--available"))
    added = cli("models", "add", "--from", "eng", "--to", "fr-ca")
    assert words(added).endswith("Use it with --from en --to fr.")
    assert "en-fr: Downloading model.enfr" in added.stderr
    assert words(cli("models", "add", "en-fr")) == "en-fr is installed already."
    assert words(cli("models", "add", mirror / "deen")).startswith("Added de-en ")
    assert "MPL-2.0 Firefox en-fr tiny bundled en fr" in words(cli("models", "list"))
    assert cli("models", "remove", "de-en", "en-sv").exit_code == 1
    assert words(cli("models", "remove", "de-en", "en-fr")) == "Removed de-en. Removed en-fr."
    assert [row["name"] for row in json.loads(cli("models", "list", "--json").stdout)] == [
        "bundled"
    ]


def test_a_checkpoint_is_installed_as_it_is_exported(cli, store, tiny_t5, tiny_bundle):
    words(cli("models", "add", tiny_t5, "--task", "translation_en_to_de"))
    (added,) = find_route("en", "de")
    assert Bundle(added).manifest.files == Bundle(tiny_bundle).manifest.files


def test_a_model_that_another_one_shadows_says_so(cli, pairs, store):
    added = cli("models", "add", store / "en-fr", "--name", "second")
    assert words(added).endswith("-m second: --from en --to fr takes en-fr.")


def test_a_pivot_is_its_two_models_in_turn(cli, pairs):
    english = cli("translate", "--raw", "-m", "de-en", stdin=TEXT.encode()).stdout
    french = words(cli("translate", "--raw", "-m", "en-fr", stdin=english.encode()))
    pivot = cli("translate", "--raw", "--from", "de", "--to", "fr", stdin=TEXT.encode())
    assert words(pivot) == french != ""


def test_languages_choose_the_model_in_every_command(cli, pairs, tmp_path):
    assert (
        words(cli("info", "--from", "de", "--to", "fr")).count("each sentence's own") == 1
    )  # the other has two vocabularies
    assert "de-en + en-fr" in words(cli("evaluate", pairs, "--from", "de", "--to", "fr"))
    by_name = words(cli("score", pairs, "-m", "de-en"))
    assert words(cli("score", pairs, "--from", "de")) == by_name != words(cli("score", pairs))
    page = tmp_path / "page.html"
    words(cli("explain", "Die Katze sieht einen Hund.", "--from", "auto", "-o", page))
    assert "Firefox de-en" in page.read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("info --from sv --to fr", "run: beamlet models add sv-fr"),
        ("info de-en --to fr", "cannot translate to 'fr'"),
        ("explain Hi -o page -m de-en --from sv", "only from de"),
        ("explain Hi -o page --from de --to fr", "two models"),
        ("evaluate dev.tsv --from de --to fr --sweep --store", "one bundle"),
        ("evaluate dev.tsv -m bundled --sweep --store", "one bundle"),
        ("models add de-en --task summarization", "--task does not apply"),
        ("models add lost.beamlet", "no bundle at lost.beamlet"),
        pytest.param("models add " + "x" * 300, "x" * 300 + ": ", id="long path"),
        ("models remove bundled", "cannot be removed"),
    ],
)
def test_a_mistake_is_named(cli, pairs, monkeypatch, arguments, message):
    monkeypatch.chdir(pairs.parent)
    result = cli(*arguments.split())
    assert result.exit_code == 1
    assert message in result.stderr


def test_a_sweep_keeps_the_target_language(cli, tmp_path):
    folder = tiny.marian_folder(tmp_path / "marian", tags=("fra", "spa"))
    bundle = tiny.export(folder, tmp_path / "bundle")
    (tmp_path / "dev.tsv").write_text(f"{TEXT}\tLe chat voit un chien.\n")
    sweep = ("--sweep", "--beam-sizes", "2", "--length-penalties", "1", "--store")
    words(cli("evaluate", tmp_path / "dev.tsv", "-m", bundle, "--to", "spa", *sweep))
    assert Bundle(bundle).manifest.search.beam_size == 2
