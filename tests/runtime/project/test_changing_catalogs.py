"""Catalogs whose shape differs from their translation's, or changes between releases."""

import json
from pathlib import Path

import pytest
import yaml

from beamlet import sync


def read(name):
    return Path(name).read_text(encoding="utf-8")


def set_aside():
    return [json.loads(line)[-1] for line in read("beamlet.lock").splitlines() if "aside" in line]


def settled(output):
    """The output after a sync, which a second one must leave as it is."""
    assert sync().ok
    before = read(output), read("beamlet.lock")
    assert sync(check=True).ok
    assert sync().ok
    assert (read(output), read("beamlet.lock")) == before
    return before[0]


@pytest.mark.parametrize(
    ("first", "french", "second", "expected", "aside"),
    [
        ({"a.b": "one"}, {"a.b": "un"}, {"a": {"b": "one"}}, {"a": {"b": "un"}}, []),
        ({"a": {"b": "one"}}, {"a": {"b": "un"}}, {"a": "two"}, {"a": "TWO"}, ["un"]),
        (["cat", "dog"], ["chat", "chien"], ["dog"], ["chien"], ["chat"]),
        (["cat"], ["chat", "minou"], ["cat"], ["chat", "minou"], []),
        (
            {"a_one": "cat", "a_other": "cats"},
            {"a_zero": "aucun chat"},
            {"a_one": "dog", "a_other": "dogs"},
            {"a_one": "DOG", "a_other": "DOGS"},
            ["aucun chat"],
        ),
    ],
    ids=["nested", "joined", "shorter list", "their own item", "their own plural form"],
)
def test_a_new_shape_loses_no_text_and_shows_no_stale_one(
    project, first, french, second, expected, aside
):
    project("en.json", "{lang}.json", {"en.json": json.dumps(first), "fr.json": json.dumps(french)})
    settled("fr.json")
    assert set_aside() == []
    Path("en.json").write_text(json.dumps(second))
    assert (json.loads(settled("fr.json")), set_aside()) == (expected, aside)


def test_a_repeated_key_keeps_the_translation_that_programs_read(project):
    files = {"en.properties": "a=one\na=two\n", "fr.properties": "a=deux\n"}
    project("en.properties", "{lang}.properties", files)
    assert settled("fr.properties") == "a=deux\n"


def test_skipping_a_key_leaves_a_persons_translation_of_it(project):
    files = {"en.json": '{"a": "one", "b": "two"}', "fr.json": '{"a": "un"}'}
    project("en.json", "{lang}.json", files)
    sync()
    project("en.json", "{lang}.json", more='skip_keys = ["a", "b"]')
    assert json.loads(settled("fr.json")) == {"a": "un", "b": "two"}


@pytest.mark.parametrize("old", ["fr:\n", "fr: {}\n", "---\n", "# to do\n", "en:\n  a:\n"])
def test_an_empty_yaml_file_gets_the_targets_root(project, old):
    project("en.yml", "{lang}.yml", {"en.yml": "en:\n  a: one\n", "fr.yml": old})
    assert yaml.safe_load(settled("fr.yml")) == {"fr": {"a": "ONE"}}


def test_an_output_with_other_roots_is_left(project):
    old = "fr:\n  a: un\nde:\n  a: eins\n"
    project("en.yml", "{lang}.yml", {"en.yml": "en:\n  a: one\n", "fr.yml": old})
    assert "not under one language" in str(sync().files[0].error)
    assert read("fr.yml") == old


@pytest.mark.parametrize(
    ("new", "old", "expected"),
    [
        ("a: [cat, dog]\n", "a:\n- chat\n", {"a": ["chat", "DOG"]}),
        ("a:\n- cat\n- big, dog\n", "a: [chat]\n", {"a": ["chat", "BIG, DOG"]}),
        ("a: &x cat\nb: *x\n", "a: chat\n", {"a": "chat", "b": "chat"}),
        ("a: &x cat\nb: *x\n", "a: chat\nb: minou\n", {"a": "chat", "b": "minou"}),
        (
            "a: &x\n  k: cat\nb:\n  <<: *x\n",
            "a:\n  k: chat\n",
            {"a": {"k": "chat"}, "b": {"k": "chat"}},
        ),
    ],
    ids=["block", "flow", "alias", "spelt out", "merge key"],
)
def test_new_yaml_fits_the_style_and_anchors_of_the_output(project, new, old, expected):
    project("en.yml", "{lang}.yml", {"en.yml": new, "fr.yml": old})
    assert yaml.safe_load(settled("fr.yml")) == expected


def test_a_comment_stays_beside_a_value_that_is_translated_again(project):
    project("en.yml", "{lang}.yml", {"en.yml": "a: cat\n", "fr.yml": "a: chat  # short!\n"})
    sync()
    Path("en.yml").write_text("a: dog\n")
    assert settled("fr.yml") == "a: DOG  # short!\n"


ORIGINALS = {
    "po": 'msgid ""\nmsgstr "Language: en\\n"\n\nmsgid "app.pet"\nmsgstr "cat"\n',
    "xlf": '<xliff version="1.2"><file source-language="en" target-language="en"><body>'
    '<trans-unit id="1"><source>app.pet</source><target>cat</target></trans-unit>'
    "</body></file></xliff>",
    "ts": '<TS language="en_US"><context><name>Main</name><message><source>app.pet</source>'
    "<translation>cat</translation></message></context></TS>",
}


@pytest.mark.parametrize("kind", ORIGINALS)
def test_a_bilingual_file_in_the_source_language_gives_the_wording(project, kind):
    source, output = Path(f"en.{kind}"), Path(f"fr.{kind}")
    project(source, f"{{lang}}.{kind}", {source: ORIGINALS[kind]})
    output.write_text(settled(output).replace("CAT", "chat"))
    assert "chat" in settled(output)
    source.write_text(ORIGINALS[kind].replace("cat", "dog"))
    assert "DOG" in settled(output)
    assert "app.pet" in read(output)
    assert set_aside() == ["chat"]


@pytest.mark.parametrize("kind", ORIGINALS)
def test_such_a_file_is_not_translated_in_place(cli, tmp_path, kind):
    (path := tmp_path / f"en.{kind}").write_text(ORIGINALS[kind])
    assert cli("translate", path, "-o", path).exit_code == 1
    assert read(path) == ORIGINALS[kind]


def test_one_language_fills_a_pattern_as_several_do(cli, tmp_path):
    (path := tmp_path / "a.txt").write_text("I am hungry.\n")
    assert cli("translate", path, "-o", tmp_path / "out/{lang}").exit_code == 0
    assert read(tmp_path / "out/fr/a.txt") == "J'ai faim.\n"


def test_a_form_that_a_translator_added_to_a_string_catalog_follows_its_source(project):
    def plural(**forms):
        units = {
            name: {"stringUnit": {"state": "translated", "value": text}}
            for name, text in forms.items()
        }
        return {"variations": {"plural": units}}

    texts = {"en": plural(one="cat", other="cats"), "fr": plural(zero="aucun chat", other="chats")}
    catalog = {"sourceLanguage": "en", "strings": {"pets": {"localizations": texts}}}
    project("a.xcstrings", "a.xcstrings", {"a.xcstrings": json.dumps(catalog)})
    assert "aucun chat" in settled("a.xcstrings")
    Path("a.xcstrings").write_text(read("a.xcstrings").replace('"cat', '"dog'))
    assert "chat" not in settled("a.xcstrings")


@pytest.mark.parametrize(
    ("english", "french"),
    [
        ("An :term:`iterator` of ``x``", "Un :term:`itérateur <iterator>` de *x*"),
        ("See @:menu.home, {name}", "Voir l'accueil, {name}"),
        ("About $t(brand), {{name}}", "À propos, {{name}}"),
        ("$1 has left", "$1 est {{GENDER:$2|parti|partie}}"),
        ("{{PLURAL:$1|a cat|cats}}", "{{PLURAL:$1|$1 chat|$1 chats}}"),
        ("This :attribute is taken", ":Attribute est pris"),
        ("%B %d, %Y", "%e %B %Y"),
    ],
)
def test_what_a_translator_is_free_to_change_is_no_argument(project, english, french):
    files = {"en.json": json.dumps([english]), "fr.json": json.dumps([french])}
    project("en.json", "{lang}.json", files)
    assert json.loads(settled("fr.json")) == [french]
