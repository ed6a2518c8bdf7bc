import os
import subprocess

import html5lib
import pytest
from tests.support.tools import require_program

from beamlet import InputError, OptionError, translate_file, translate_files

SRT = "1\n00:00:01,000 --> 00:00:02,000\n<i>I am\nhungry.</i>\n"
POT = """msgid ""
msgstr ""
"Content-Type: text/plain; charset=UTF-8\\n"

#, c-format
msgid "%s has %d%% of the votes, 5 percent more than %s.\\n"
msgstr ""

#, python-brace-format
msgid "One file"
msgid_plural "{count} files"
msgstr[0] ""
msgstr[1] ""
"""
HTML = (
    '<p title="I am hungry.">My <a href="/x?a&amp;b">dog</a> eats <code>rm -r</code> &lt;a&gt;.</p>'
)


@pytest.fixture
def site(tmp_path):
    files = {"a.txt": "I am hungry.\n", "deep/b.SRT": SRT, "c.pot": POT, "d.html": HTML}
    files |= {"bad.srt": "1\nsoon\nHello\n", "notes.odt": "?", ".git/e.txt": "Hidden."}
    for name, text in files.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_text(text)
    return tmp_path / "in"


def test_subtitles_keep_their_timing_and_styling(translator, site, tmp_path):
    translate_file(translator, site / "deep/b.SRT", tmp_path / "out.srt")
    number, timing, *text = (tmp_path / "out.srt").read_text().splitlines()
    assert [number, timing, " ".join(text)] == [*SRT.splitlines()[:2], "<i>J'ai faim.</i>"]


def test_gettext_accepts_a_translated_template(translator, site, tmp_path):
    require_program("msgfmt")
    translate_file(translator, site / "c.pot", tmp_path / "fr.po")
    command = ["msgfmt", "--check-format", "--use-fuzzy", "--statistics", "fr.po"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "2 fuzzy" in run.stderr


def test_a_page_keeps_its_structure(translator, site, tmp_path):
    translate_file(translator, site / "d.html", tmp_path / "out.html")
    (paragraph,) = html5lib.parseFragment(
        (tmp_path / "out.html").read_text(), namespaceHTMLElements=False
    )
    assert paragraph.get("title") == "J'ai faim."
    children = {child.tag: (child.attrib, child.text) for child in paragraph}
    assert children == {"a": ({"href": "/x?a&b"}, "chien"), "code": ({}, "rm -r")}
    assert "<a>" in "".join(paragraph.itertext())


def test_one_bad_file_stops_no_other_and_a_rerun_skips_the_finished(cli, site):
    output = site / "fr"
    first = cli("translate", site, "-o", output)
    assert first.exit_code == 1
    assert "bad.srt, line 2" in first.stderr
    assert "Left out 1 file of no known format" in first.stderr
    written = sorted(p.relative_to(output).as_posix() for p in output.rglob("*") if p.is_file())
    assert written == [".beamlet-outputs", "a.txt", "c.po", "d.html", "deep/b.SRT"]

    (site / "bad.srt").write_text(SRT)
    (output / "d.html").write_text("edited by hand")
    (site / "a.txt").write_text("---\n")
    os.utime(output / "a.txt", (0, 0))
    assert cli("translate", site, "-o", output, "--skip-finished").exit_code == 0
    assert (output / "d.html").read_text() == "edited by hand"
    assert (output / "a.txt").read_text() == "---\n"
    assert (output / "bad.srt").exists()
    assert not (output / "fr").exists()


def test_a_trailing_slash_makes_a_folder(cli, site, tmp_path):
    assert cli("translate", site / "a.txt", "-o", f"{tmp_path}/new/").exit_code == 0
    assert (tmp_path / "new" / "a.txt").read_text() == "J'ai faim.\n"


def test_the_api_reports_each_file(translator, site, tmp_path):
    sources = [site / "a.txt", site / "bad.srt", site / "absent.txt"]
    good, *bad = translate_files(translator, sources, tmp_path / "out", max_length=2)
    assert (good.error, good.warnings["length-limit"]) == (None, [1])
    assert [type(report.error) for report in bad] == [InputError, InputError]


def test_clashing_outputs_are_refused_before_any_is_written(translator, site, tmp_path):
    (site / "deep/a.txt").write_text("Hello.")
    with pytest.raises(OptionError, match="would both become"):
        translate_files(translator, [site / "a.txt", site / "deep/a.txt"], tmp_path / "out")
    with pytest.raises(OptionError, match="would be overwritten"):
        translate_files(translator, [site], site)
    assert not (tmp_path / "out").exists()
