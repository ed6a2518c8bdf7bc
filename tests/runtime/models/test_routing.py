from pathlib import Path

import pytest
from tests.support.store import hollow_bundle

from beamlet import BundleError, OptionError
from beamlet.models.routing import complete_languages, find_route, source_languages
from beamlet.models.store import bundled_model, resolve_model


@pytest.fixture
def store(store):
    hollow_bundle(store / "de-en", "de", "en")
    hollow_bundle(store / "a-de-en", "de", "en")
    hollow_bundle(store / "opus-zh.beamlet", "zho", "eng")
    hollow_bundle(store / "en-zh-Hant", "en", "zh_hant")
    hollow_bundle(store / "en-romance", "en", "ROMANCE", tags=["spa", "pt_BR", "ita"])
    hollow_bundle(store / "z-en-it", "en", "it")
    hollow_bundle(store / "de-es", "de", "es")
    hollow_bundle(store / "summary", "en", "sv", task="summarization")
    return store


@pytest.mark.parametrize(
    ("source", "target", "names"),
    [
        ("de", "en", ["de-en"]),
        ("DE-ch", "eng", ["de-en"]),
        ("de", "es", ["de-es"]),
        ("de", "zh-TW", ["de-en", "en-zh-Hant"]),
        ("zh", "pt", ["opus-zh.beamlet", "en-romance"]),
        ("en", "it", ["z-en-it"]),
        ("de", "de-AT", []),
    ],
)
def test_routes(store, source, target, names):
    assert find_route(source, target) == [store / name for name in names]


def test_the_bundled_model_is_the_last_choice(store):
    assert find_route("de", "fr") == [store / "de-en", bundled_model()]
    other = hollow_bundle(store / "zz", "en", "roa", tags=["fr_CA", "es"])
    assert find_route("en", "fr") == [other]


@pytest.mark.parametrize("pair", ["en-sv", "de-zh", "fr-de"])
def test_a_missing_pair_names_the_command(store, pair):
    with pytest.raises(BundleError, match=f"run: beamlet models add {pair}$"):
        find_route(*pair.split("-"))


def test_a_damaged_model_is_reported_only_when_it_is_needed(store):
    (hollow_bundle(store / "en-fr", "en", "fr") / "manifest.json").write_text("{")
    assert find_route("de", "en")
    with pytest.raises(BundleError, match="manifest is damaged"):
        find_route("en", "fr")


def test_the_languages_that_reach_a_target(store):
    assert source_languages("es") == ["de", "en", "es", "zh"]


def test_a_bundles_path_comes_before_an_installed_name(store, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("de-en").mkdir()
    assert resolve_model("DE-en") == store / "de-en"
    assert resolve_model("opus-zh") == store / "opus-zh.beamlet"
    assert resolve_model("bundled") == resolve_model(None) == bundled_model()
    hollow_bundle(Path("de-en"), "de", "en")
    assert resolve_model("de-en") == Path("de-en")
    with pytest.raises(BundleError, match="no installed model"):
        resolve_model("de-sv")


def test_a_language_that_is_left_out():
    assert complete_languages(None, "DE") == ("en", "de")
    assert complete_languages("deu", None) == ("de", "en")
    assert complete_languages(None, "en") == complete_languages("Auto", None) == ("auto", "en")
    with pytest.raises(OptionError, match="`to`"):
        complete_languages("en", None)
