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
