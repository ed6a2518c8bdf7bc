import json
from pathlib import Path

import pytest
from tests.support.mirror import add_entry

from beamlet import BundleError, OptionError, list_models
from beamlet.models.model_index import MOZILLA, choose_models
from beamlet.models.names import parse_pair

REAL = Path(__file__).parents[4] / "shared" / "data" / "firefox" / "models.json"
FILES = {"model": b"weights", "vocab": b"pieces"}


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    monkeypatch.setenv("BEAMLET_CATALOG", str(tmp_path))
    add_entry(tmp_path, "de-en", FILES, "base", None)
    add_entry(tmp_path, "de-en", FILES, "tiny")
    add_entry(tmp_path, "en-zh_hant", FILES, "base-memory", "Release Android")
    add_entry(tmp_path, "en-zh_hant", FILES, "base", "Release Desktop")
    add_entry(tmp_path, "hr-en", FILES, "tiny", None)
    add_entry(tmp_path, "hbs-en", FILES, "base-memory")
    return tmp_path


def chosen(pair, size=None):
    models = choose_models(list_models(available=True), *parse_pair(pair), size)
    return [f"{model.name} {model.architecture}" for model in models]


def edit_index(mirror, change):
    index = mirror / "db" / "models.json"
    catalogue = json.loads(index.read_bytes())
    change(catalogue)
    index.write_text(json.dumps(catalogue))


def test_released_models_are_preferred_unless_a_size_is_chosen(mirror):
    assert chosen("de-zh-TW") == ["de-en tiny", "en-zh-Hant base"]
    assert chosen("de-en", "base") == ["de-en base"]
    assert chosen("hr-en") == ["sh-en base-memory"]
    assert chosen("hr-en", "tiny") == ["hr-en tiny"]


def test_what_is_missing_is_named(mirror):
    with pytest.raises(BundleError, match="no model from en to zh:"):
        chosen("de-zh")
    with pytest.raises(OptionError, match="only in base, tiny"):
        chosen("de-en", "huge")


@pytest.mark.parametrize(
    ("text", "pair"),
    [
        ("DE-fra", ("de", "fr")),
        ("zh_hant-en", ("zh-Hant", "en")),
        ("zh-Hant-pt-BR", ("zh-Hant", "pt-BR")),
        ("de-fr-CA", ("de", "fr-CA")),
        ("fr-CA-de", ("fr-CA", "de")),
        ("t5-small", None),
        ("de/model-en", None),
    ],
)
def test_pairs(text, pair):
    assert parse_pair(text) == pair


@pytest.mark.parametrize("text", ["de", "de_fr", "de-english", "en-pt-br"])
def test_an_unclear_pair_is_refused(text):
    with pytest.raises(OptionError, match="as in de-fr"):
        parse_pair(text)


@pytest.mark.parametrize("form", ["{path}/", "{path}/db/models.json", "{uri}"])
def test_a_copied_index_leads_to_the_mirrors_own_files(mirror, monkeypatch, form):
    edit_index(mirror, lambda catalogue: catalogue.update(baseUrl=MOZILLA))
    monkeypatch.setenv("BEAMLET_CATALOG", form.format(path=mirror, uri=mirror.as_uri()))
    files = [file for model in list_models(available=True) for file in model.files.values()]
    assert len(files) == 12
    assert all(Path(file).is_file() for file in files)


@pytest.mark.parametrize(
    "change",
    [
        *({"files": {"vocab": {"path": path}}} for path in ["../x", "/x", "a\\..\\x", "C:x"]),
        {"sourceLanguage": "../x"},
        {"architecture": "\x1b[2J"},
        {"metrics": 3},
    ],
)
def test_an_unsound_entry_is_left_out(mirror, change):
    def spoil(catalogue):
        (entry,) = catalogue["models"]["hr-en"]
        entry |= change | {"files": entry["files"] | change.get("files", {})}

    edit_index(mirror, spoil)
    assert {model.source for model in list_models(available=True)} == {"de", "en", "sh"}


@pytest.mark.parametrize("text", ["<html>Sign in</html>", "[]", '{"models": {"a": 1}}', ""])
def test_something_else_is_no_catalogue(mirror, text):
    (mirror / "db" / "models.json").write_text(text)
    with pytest.raises(BundleError, match="not a catalogue"):
        list_models(available=True)


@pytest.mark.skipif(not REAL.exists(), reason="needs a copy of Mozilla's catalogue")
def test_every_released_direction_of_the_real_catalogue_resolves(monkeypatch):
    monkeypatch.setenv("BEAMLET_CATALOG", str(REAL))
    catalogue, listed = list_models(available=True), json.loads(REAL.read_bytes())["models"]
    assert len(catalogue) == sum(map(len, listed.values()))
    resolved = 0
    for pair, entries in listed.items():
        released = [e for e in entries if (e.get("releaseStatus") or "").startswith("Release")]
        if released:
            (model,) = choose_models(catalogue, *parse_pair(pair))
            assert model.sha256 in [e["files"]["model"]["uncompressedHash"] for e in released]
            assert len(model.files) == len(released[0]["files"])
            resolved += 1
    assert resolved == 95
