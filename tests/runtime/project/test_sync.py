import json
import os
import random
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

import polib
import pytest
from tests.support.tools import draws

from beamlet import BundleError, InputError, sync
from beamlet.driver.record import Record

RELEASED = Path(__file__).parents[2] / "released"


def read(name):
    return Path(name).read_text(encoding="utf-8")


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def test_only_what_changed_is_translated_and_a_persons_text_is_kept(project):
    strings = {"a": "your files are kept", "b": "open", "c": "close"}
    model = project("en.json", "{lang}.json", {"en.json": json.dumps(strings)})
    assert not sync(check=True).ok
    assert sync().changes["fr"]["new"] == 3
    Path("fr.json").write_text(json.dumps({"a": "conservés", "b": "ouvrir", "c": "CLOSE"}))
    Path("en.json").write_text(
        json.dumps({"a": "your files are deleted", "b": "open", "d": "quit"})
    )
    before = everything()
    assert not sync(check=True).ok
    assert everything() == before
    model.read.clear()
    report = sync()
    assert dict(report.changes["fr"]) == {"new": 1, "changed": 1, "kept": 1, "obsolete": 1}
    assert model.read == ["your files are deleted", "quit"]
    assert json.loads(read("fr.json")) == {
        "a": "YOUR FILES ARE DELETED",
        "b": "ouvrir",
        "d": "QUIT",
    }
    assert "conservés" in read("beamlet.lock")
    assert "conservés" in str(report.files[0].format_warnings)
    before = everything()
    assert sync().ok
    assert sync(check=True).ok
    assert everything() == before


def test_existing_entries_are_adopted_unless_their_arguments_differ(project):
    files = {
        "en.json": '{"a": "hi {name}", "b": "bye {name}"}',
        "fr.json": '{"a": "salut {name}", "b": "adieu {nom}"}',
    }
    project("en.json", "{lang}.json", files)
    sync()
    assert json.loads(read("fr.json")) == {"a": "salut {name}", "b": "BYE {name}"}
    assert "adieu {nom}" in read("beamlet.lock")


def test_only_what_people_wrote_is_the_projects_memory(project):
    files = {"en.json": '{"a": "open", "b": "close"}', "fr.json": '{"a": "ouvrir"}'}
    model = project("en.json", "{lang}.json", files)
    sync()
    Path("en.json").write_text('{"a": "open", "b": "close", "c": "open", "d": "close"}')
    model.read.clear()
    sync()
    assert (json.loads(read("fr.json"))["c"], model.read) == ("ouvrir", ["close"])
    Path("en.json").write_text('{"a": "open", "e": "open"}')
    Path("fr.json").write_text('{"a": "ouvrir"}')
    sync(project_memory=False)
    assert json.loads(read("fr.json"))["e"] == "OPEN"


class Killed(BaseException):
    pass


class Json:
    source, output = "en.json", "{lang}.json"

    def write(self, texts):
        Path("en.json").write_text(json.dumps(texts))

    def translations(self):
        return list(json.loads(read("fr.json")).values())


class Po:
    source, output = "en.pot", "{lang}.po"

    def write(self, texts):
        Path("en.pot").write_text("".join(f'msgid "{t}"\nmsgstr ""\n\n' for t in texts.values()))

    def translations(self):
        return [entry.msgstr for entry in polib.pofile("fr.po") if not entry.obsolete]


class Markdown:
    source, output = "en.md", "{lang}.md"

    def write(self, texts):
        Path("en.md").write_text("\n\n".join(texts.values()) + "\n")

    def translations(self):
        return read("fr.md").strip().split("\n\n")


@pytest.mark.parametrize("kind", [Json(), Po(), Markdown()], ids=lambda kind: kind.source)
@pytest.mark.parametrize("seed", range(draws(12)))
def test_no_edit_or_kill_loses_a_persons_text_or_leaves_a_stale_one(
    project, monkeypatch, kind, seed
):
    """Each text has a name of its own, which a translation of it shares."""
    rng, output = random.Random(seed), Path(kind.output.format(lang="fr"))
    names = ("".join(rng.choices("bcdfghjklm", k=7)) for _ in count())
    texts = {next(names): f"text {next(names)}" for _ in range(4)}
    project(kind.source, kind.output)
    kind.write(texts)
    sync()
    by_people = {}  # each text that a person wrote, with the source that it translates
    synced = set(texts.values())
    for _ in range(12):
        for written in rng.sample(kind.translations(), rng.randrange(3)):
            if (source := written.lower()) in synced and written.isupper():
                by_people[own := f"{source} par {next(names)}"] = source
                output.write_text(output.read_text().replace(written, own))
        for key in rng.sample(sorted(texts), rng.randrange(3)):
            action = rng.choice(["change", "remove", "add", "move"])
            if action == "move":
                texts[key] = texts.pop(key)
            elif action == "remove" and len(texts) > 3:
                del texts[key]
            else:
                texts[key if action == "change" else next(names)] = f"text {next(names)}"
        kind.write(texts)
        if rng.random() < 0.5:
            with monkeypatch.context() as patch, suppress(Killed):
                kill_at(patch, rng.randrange(4))
                sync(project_memory=False)
            continue
        assert sync(project_memory=False).ok
        synced, found = set(texts.values()), kind.translations()
        stored = output.read_text() + read("beamlet.lock")
        assert all(own in stored for own in by_people)
        current = {source: own for own, source in by_people.items()}
        for source in texts.values():
            own = [text for text in found if text.lower().startswith(source)]
            assert len(own) == 1, (source, found)
            assert own[0] == current.get(source, source.upper()) or current[source] in read(
                "beamlet.lock"
            )
        assert sync(check=True).ok


def kill_at(patch, step):
    """From that step on, nothing reaches the disk."""
    steps = count()

    def dying(function):
        def call(*arguments, **keywords):
            if next(steps) >= step:
                raise Killed
            return function(*arguments, **keywords)

        return call

    patch.setattr(os, "replace", dying(os.replace))
    patch.setattr(Path, "replace", dying(Path.replace))
    patch.setattr(Record, "_append", dying(Record._append))


def test_a_corrected_paragraph_stays_when_paragraphs_move(project):
    project("en", "{lang}", {"en/a.md": "first one\n\nsecond one\n"})
    sync()
    Path("fr/a.md").write_text("le premier\n\nSECOND ONE\n")
    Path("en/a.md").write_text("second one\n\nnew one\n\nfirst one\n")
    sync()
    assert read("fr/a.md") == "SECOND ONE\n\nNEW ONE\n\nle premier\n"


@pytest.mark.parametrize(("suffix", "form"), [("md", "{}\n\nsame\n"), ("json", '["{}", "same"]')])
def test_an_output_that_moves_as_its_source_changes_is_not_left_stale(project, suffix, form):
    project("en", "{lang}", {f"en/a.{suffix}": form.format("kept")})
    sync()
    Path(f"en/a.{suffix}").unlink()
    Path(f"en/b.{suffix}").write_text(form.format("deleted"))
    Path(f"fr/a.{suffix}").rename(f"fr/b.{suffix}")
    sync()
    assert read(f"fr/b.{suffix}") == form.format("deleted").upper()


def test_a_site_keeps_its_links_and_pictures_and_leaves_what_is_not_prose(project):
    files = {
        "en/a.md": "[see](b.md#set-up) ![cat](cat.png)\n",
        "en/b.md": "---\ntitle: hello\n---\n# set up\n",
    }
    files |= {
        "en/cat.png": "picture",
        "en/package.json": '{"name": "site"}',
        "en/requirements.txt": "mkdocs",
    }
    project("en", "{lang}", files)
    sync()
    assert sorted(path.name for path in Path("fr").iterdir()) == ["a.md", "b.md", "cat.png"]
    assert "title: HELLO" in read("fr/b.md")
    assert "(b.md#set-up)" in read("fr/a.md")


def test_an_edited_file_that_cannot_be_merged_is_not_overwritten(project):
    project("en", "{lang}", {"en/a.html": "<p>one"})
    sync()
    Path("fr/a.html").write_text("<p>un")
    assert sync().ok
    Path("en/a.html").write_text("<p>two")
    assert not sync().ok
    assert read("fr/a.html") == "<p>un"
    assert sync(overwrite=["fr/a.html"]).ok
    assert read("fr/a.html") == "<p>TWO"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text.replace("\n", "\n<<<<<<< HEAD\n", 1), "a merge conflict"),
        (lambda text: text[: len(text) // 2], "damaged"),
        (
            lambda text: text.replace('"version": 2', '"version": 9').replace(
                '"version":2', '"version":9'
            ),
            "newer",
        ),
    ],
    ids=["conflict", "cut", "newer"],
)
def test_a_bad_lock_file_stops_the_run(project, damage, message):
    project("en.json", "{lang}.json", {"en.json": '{"a": "one", "b": "two"}'})
    sync()
    Path("beamlet.lock").write_text(damage(read("beamlet.lock")))
    Path("en.json").write_text('{"a": "three"}')
    before = everything()
    with pytest.raises(InputError, match=message):
        sync()
    assert everything() == before


def test_a_misspelt_setting_is_an_error(project):
    project("en.json", "{lang}.json", {"en.json": "{}"}, 'exlude = ["a"]\n')
    with pytest.raises(InputError, match=r"'exlude'.*try 'exclude'"):
        sync()


def test_every_missing_model_is_named_before_anything_is_written(tmp_path):
    (tmp_path / "en.json").write_text('{"a": "one"}')
    config = 'source = "en"\ntargets = ["fr", "de", "ja"]\n'
    config += '[[files]]\ninput = "en.json"\noutput = "{lang}.json"'
    (tmp_path / "beamlet.toml").write_text(config)
    with pytest.raises(BundleError, match=r"en-de.*en-ja"):
        sync(tmp_path)
    assert not (tmp_path / "fr.json").exists()


def test_init_proposes_what_sync_then_does(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("locales").mkdir()
    Path("locales/en.json").write_text('{"a": "I am hungry.", "b": "Good morning."}')
    Path("locales/fr.json").write_text('{"b": "Bien le bonjour."}')
    assert cli("init").exit_code == 0
    assert cli("sync", "--check").exit_code == 1
    assert cli("sync").exit_code == 0
    assert json.loads(read("locales/fr.json")) == {"a": "J'ai faim.", "b": "Bien le bonjour."}
    assert cli("sync", "--check").exit_code == 0


def test_a_catalog_on_the_standard_input_keeps_the_outputs_translations(cli, tmp_path):
    (output := tmp_path / "fr.json").write_text('{"b": "Bien le bonjour."}')
    cli("translate", "-o", output, stdin=b'{"a": "I am hungry.", "b": "Good morning."}')
    assert "Bien le bonjour." in output.read_text()


def test_a_lock_file_of_version_2_still_tells_whose_each_entry_is(project):
    model = project("en.json", "{lang}.json")
    shutil.copytree(RELEASED / "record-2", ".", dirs_exist_ok=True)
    assert sync(check=True).ok
    Path("en.json").write_text('{"ours": "three", "theirs": "four"}')
    sync()
    assert model.read == ["three", "four"]
    aside = [
        json.loads(line)[-1] for line in read("beamlet.lock").splitlines() if "set aside" in line
    ]
    assert aside == ["cinq", "deux"]


def test_a_record_of_version_1_is_migrated(cli, tmp_path, monkeypatch):
    shutil.copytree(RELEASED / "record-1", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    Path("in/b.txt").write_text("I am hungry.\n")
    assert cli("translate", "in", "-o", "in/fr").exit_code == 0
    assert sorted(path.name for path in Path("in/fr").iterdir()) == [
        ".beamlet-outputs",
        "a.txt",
        "b.txt",
    ]
    assert '["a.txt", "fr"]' in read("in/fr/.beamlet-outputs").replace('","', '", "')
    assert '"version"' in read("in/fr/.beamlet-outputs")
