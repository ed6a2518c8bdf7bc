"""YAML, Java's properties, Qt and Apple's string catalogs, each against its own parser."""

import json
import subprocess
from xml.etree import ElementTree

import javaproperties
import pytest
import yaml
from tests.runtime.documents.formats.helpers import hostile, shout, translate
from tests.support.tools import draws, require_program

YAML = """# Rails
en:
  title: Welcome home  # shown first
  quoted: "Say \\"hi\\" to %{name}"
  on: true
  long: |
    First line.
    Second line.
  cats:
    one: one cat
    other: "%{count} cats"
"""
PROPERTIES = "# A note\ngreeting = Hello {0}\nlong\\ key: first \\\n    second\ncafe=caf\\u00e9\n"
QT = """<?xml version="1.0" encoding="utf-8"?>
<!DOCTYPE TS>
<TS version="2.1" language="ru">
<context><name>Main</name>
<message><source>Open %1</source><translation type="unfinished"></translation></message>
<message><source>Quit</source><translation>Выход</translation></message>
<message numerus="yes"><source>%n file(s)</source><translation type="unfinished"/></message>
</context>
</TS>
"""


def unit(value, state="translated"):
    return {"stringUnit": {"state": state, "value": value}}


APPLE = {
    "sourceLanguage": "en",
    "version": "1.0",
    "strings": {
        "open": {},
        "quit": {"localizations": {"de": unit("Ende"), "fr": unit("Quitter")}},
        "acme": {"shouldTranslate": False},
    },
}


@pytest.mark.parametrize(
    ("text", "format"), [(YAML, "yaml"), (PROPERTIES, "properties")], ids=["yaml", "properties"]
)
def test_a_copying_model_changes_nothing(text, format):
    assert translate(text, format, str) == text


def test_rails_gets_its_language_and_plural_forms():
    result = translate(
        YAML, "yaml", lambda text: text.replace("cat", "кот"), "ru", source_language="en"
    )
    assert list(yaml.safe_load(result)["ru"]["cats"]) == ["one", "few", "many", "other"]
    assert "# shown first" in result


def test_model_output_stays_text():
    for seed in range(draws(40)):
        found = yaml.safe_load(translate(YAML, "yaml", hostile(seed)))["en"]
        assert found.keys() == yaml.safe_load(YAML)["en"].keys()
        assert "word" in found["title"]
        assert "word" in found["long"]
        found = javaproperties.loads(translate(PROPERTIES, "properties", hostile(seed)))
        assert list(found) == ["greeting", "long key", "cafe"]
        assert "word" in found["long key"]


@pytest.mark.parametrize("word", ["yes", "null", "1.5", "a: b", "#a", "- a", "*a"])
def test_a_word_that_yaml_would_read_otherwise_is_quoted(word):
    assert yaml.safe_load(translate("a: word\n", "yaml", lambda _: word)) == {"a": word}


def test_qt_compiles_what_was_filled(tmp_path):
    require_program("lrelease")
    (path := tmp_path / "ru.ts").write_text(translate(QT, "qt", shout, "ru"), encoding="utf-8")
    said = subprocess.run(
        ["lrelease", "-qt=5", path], capture_output=True, text=True, check=True
    ).stdout
    assert "1 finished and 2 unfinished" in said
    assert len(ElementTree.parse(path).findall(".//numerusform")) == 3


def test_a_string_catalog_gains_one_language_and_keeps_the_rest():
    strings = json.loads(translate(json.dumps(APPLE, indent=2), "xcstrings", shout, "fr"))[
        "strings"
    ]
    assert strings == APPLE["strings"] | {
        "open": {"localizations": {"fr": unit("OPEN", "needs_review")}}
    }
