import os
from pathlib import Path

import pytest

from beamlet import OptionError, translate_files

FRENCH = "Nous ne partirons pas ce soir, car le bateau est encore au port."
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")


def written(reports):
    return [report.output.as_posix() for report in reports if not (report.skipped or report.error)]


@pytest.mark.parametrize("settings", [{}, {"overwrite": True}])
def test_an_input_in_the_output_folder_is_never_overwritten(files, shouter, settings):
    files({"k/a.txt": "one", "k/b.txt": "two", "k/docs/b.txt": "mine"})
    with pytest.raises(OptionError, match=r"b\.txt would be overwritten"):
        translate_files(shouter(), ["k"], "k/docs", **settings)
    assert [path.read_text() for path in Path("k/docs").iterdir()] == ["mine"]


def test_earlier_outputs_in_the_input_folder_are_not_inputs(files, shouter):
    files({"k/a.txt": "one", "k/deep/b.txt": "two", "k/fr/notes.txt": "mine"})
    for _ in range(2):
        reports = translate_files(shouter(), ["k"], "k/fr")
        assert written(reports) == ["k/fr/a.txt", "k/fr/deep/b.txt"]
        assert [report.source.name for report in reports if report.reason] == ["notes.txt"]


@posix_only
def test_an_input_is_not_overwritten_through_a_link(files, shouter):
    files({"k/a.txt": "one", "k/b.txt": "two", "out/c": ""})
    Path("out/a.txt").symlink_to("../k/b.txt")
    with pytest.raises(OptionError, match="would be overwritten"):
        translate_files(shouter(), ["k"], "out")


@posix_only
def test_folders_that_are_not_read_are_reported(files, cli, monkeypatch):
    files(
        {"k/a.txt": "-", "k/locked/b.txt": "-", "k/pom.xml": "<project/>", "elsewhere/c.txt": "-"}
    )
    Path("k/link").symlink_to("../elsewhere")
    list_folder = os.listdir

    def refuse(path):  # permissions would not stop root
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied")
        return list_folder(path)

    monkeypatch.setattr(os, "listdir", refuse)
    run = cli("translate", "k", "-o", "out")
    assert run.exit_code == 1
    assert all(word in run.stderr for word in ("folder k/locked: Perm", "k/link", "k/pom.xml"))
    assert Path("out/a.txt").exists()


def test_an_output_in_another_language_is_not_finished(files, shouter):
    files({"k/a.txt": "yes"})
    for language, expected in (("fr", 1), ("fr", 0), ("de", 1), ("de", 0), ("fr", 1)):
        reports = translate_files(shouter(target=language), ["k"], "out", skip_finished=True)
        assert len(written(reports)) == expected


def test_an_unlisted_output_is_judged_by_its_text(files, shouter):
    catalog = 'msgid ""\nmsgstr "Language: {}\\n"\n\nmsgid "yes"\nmsgstr "{}"\n'
    files({"k/a.txt": "yes", "k/b.html": "yes", "k/c.pot": catalog.format("", "")})
    files({"out/a.txt": FRENCH, "out/b.html": FRENCH, "out/c.po": catalog.format("fr", "oui")})
    refused = translate_files(shouter(target="de"), ["k"], "out", skip_finished=True)
    assert all("a person's work" in str(report.error) for report in refused[:2])
    assert "is fr" in str(refused[2].error)
    kept = translate_files(shouter(), ["k"], "out", skip_finished=True)
    assert [report.skipped for report in kept[:2]] == [True, True]
    assert Path("out/a.txt").read_text(encoding="utf-8") == FRENCH


def test_a_catalog_does_not_keep_another_languages_translations(files, shouter):
    files({"k/a.pot": 'msgid "yes"\nmsgstr ""\n'})
    translate_files(shouter(), ["k"], "out")
    (report,) = translate_files(shouter(target="de"), ["k"], "out")
    assert "holds translations into fr, not de" in str(report.error)
    assert written(translate_files(shouter(target="de"), ["k"], "out", overwrite=True))


@posix_only
@pytest.mark.parametrize(
    "output", ["loop", "loop/", "loop/a.txt", "n" * 300, "n" * 300 + "/"], ids=len
)
def test_a_bad_output_gets_one_line(files, cli, output):
    files({"a.txt": "-"})
    Path("loop").symlink_to("loop")
    run = cli("translate", "a.txt", "-o", output)
    assert (run.exit_code, run.stderr.count("\n")) == (1, 1)
    assert Path("loop").is_symlink()


def test_the_glossary_is_an_input_too(files, cli):
    files({"a.txt": "-", "terms.txt": "a\tb"})
    run = cli("translate", "a.txt", "--glossary", "terms.txt", "-o", "terms.txt")
    assert (run.exit_code, Path("terms.txt").read_text()) == (1, "a\tb")
