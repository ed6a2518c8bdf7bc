"""Which files a project's entries name, and where their translations go."""

from pathlib import Path

import pytest

from beamlet import InputError, sync
from beamlet.project.discovery import propose_project


def pages():
    return sorted(path.as_posix() for path in Path().rglob("*.md"))


@pytest.mark.parametrize("source", ["docs", "docs/**/*.md"])
def test_translations_within_the_input_are_adopted_and_are_no_inputs(project, source):
    files = {"docs/a.md": "one cat\n", "docs/fr/a.md": "un chat\n", "docs/fr/b.md": "à moi\n"}
    project(source, "docs/{lang}", files)
    assert sync().ok
    assert pages() == sorted(files)
    assert Path("docs/fr/a.md").read_text() == "un chat\n"


def test_a_translation_whose_input_or_language_has_gone_is_no_input(project):
    project("**/*.md", "{dir}/{stem}.{lang}.md", {"a.md": "one cat\n", "b.md": "two cats\n"})
    sync()
    Path("a.md").unlink()
    Path("beamlet.toml").write_text(Path("beamlet.toml").read_text().replace('"fr"', '"de"'))
    sync()
    assert pages() == ["a.fr.md", "b.de.md", "b.fr.md", "b.md"]


@pytest.mark.parametrize(("source", "output"), [("en/a.md", "{language}.md"), ("en", "fr/{path}")])
def test_a_field_that_would_not_be_filled_is_an_error(project, source, output):
    project(source, output, {"en/a.md": "one cat\n"})
    with pytest.raises(InputError, match="cannot hold"):
        sync()


def test_an_output_that_ends_in_a_slash_is_a_folder(project):
    project("a.md", "{lang}/", {"a.md": "one cat\n"})
    sync()
    assert pages() == ["a.md", "fr/a.md"]


def test_init_follows_the_spelling_of_the_files_that_are_there(tmp_path):
    for name in ("en", "fr", "pt_BR", "fr-ca"):
        (tmp_path / f"{name}.json").write_text("{}")
    assert 'spelling = { fr-CA = "fr-ca", pt-BR = "pt_BR" }' in propose_project(tmp_path)
