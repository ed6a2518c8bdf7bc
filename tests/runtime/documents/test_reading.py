import io
import random
import zipfile
from functools import partial
from pathlib import Path

import pytest

from beamlet import InputError, OptionError, OutputError, translate_document, translate_file
from beamlet.io import decoding

PO = 'msgid ""\nmsgstr "Content-Type: text/plain; charset={}\\n"\n\nmsgid "café"\nmsgstr "{}"\n'


def archive():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("a.txt", "Hello.")
    return data.getvalue()


def output():
    return Path("out").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "content", "advises_encoding"),
    [
        *((f"a.{kind}", "a: b", False) for kind in ("ASS", "odt", "strings")),
        ("a.xml", "<project><resources/></project>", False),
        ("a.zip", archive(), False),
        ("a.srt", archive(), False),
        ("a", random.Random(0).randbytes(500), False),
        ("a.txt", "Hello.\n".encode("utf-16-le"), True),
        ("a.txt", "Привет, мир.".encode("utf-16-be"), True),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_would_be_ruined_is_refused(files, shouter, name, content, advises_encoding):
    files({name: content})
    with pytest.raises(InputError, match=r"The formats are text, srt, .*docx") as refusal:
        translate_file(shouter(), name, "out")
    assert ("`encoding=" in str(refusal.value)) == advises_encoding
    assert not Path("out").exists()


def test_a_refusal_can_be_overruled(files, shouter):
    files({"a.ini": "a,b", "a.txt": "a b".encode("utf-16-le"), "a.zip": archive()})
    translate_file(shouter(), "a.ini", "out", format="text")
    assert output() == "A,B\n"
    translate_file(shouter(), "a.txt", "out", encoding="utf-16-le")
    assert output() == "A B\n"
    with pytest.raises(InputError, match=r"a zip archive, not text$"):
        translate_file(shouter(), "a.zip", "out", format="text")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.po", PO.format("ISO-8859-1", "").encode("latin-1")),
        ("a.po", PO.format("CHARSET", "")),
        ("a.html", "<meta charset=latin1>“café”".encode("cp1252")),
        ("a.html", "<meta http-equiv=content-type content='a; charset=gbk'>café".encode("gbk")),
        ("a.html", "<!-- <meta charset=gbk> -->café"),
        ("a.html", "<meta charset=gbk>café".encode("utf-8-sig")),
        ("a.html", "<meta charset=utf-16>café"),
    ],
    ids=lambda value: "",
)
def test_a_declared_charset_is_used(files, shouter, name, content):
    files({name: content})
    translate_file(shouter(), name, "out")
    assert "CAFÉ" in output()


def test_utf8_under_a_false_declaration_is_read_with_a_warning(files, shouter):
    files({"a.html": "<meta charset=latin1>café", "a.po": PO.format("klingon", "")})
    for name in ("a.html", "a.po"):
        Path("out").unlink(missing_ok=True)
        (message,) = translate_file(shouter(), name, "out").format_warnings
        assert "`encoding`" in message
        assert "CAFÉ" in output()
    assert not translate_file(shouter(), "a.html", "new", encoding="latin1").warnings
    assert Path("new").read_text(encoding="utf-8") == '<meta charset="utf-8">CAFÃ©'
    files({"a.po": PO.format("klingon", "").encode("latin-1")})
    with pytest.raises(InputError, match="0xE9 is not valid utf-8"):
        translate_file(shouter(), "a.po", "newer")


def test_an_outputs_translations_are_kept_unless_it_is_overwritten(files, shouter):
    files({"a.pot": PO.format("UTF-8", ""), "out": PO.format("latin1", "thé").encode("latin-1")})
    translate_file(shouter(), "a.pot", "out")
    assert 'msgstr "thé"' in output()
    translate_file(shouter(), "a.pot", "out", overwrite=True)
    assert 'msgstr "CAFÉ"' in output()


def test_an_output_that_cannot_be_read_is_not_replaced(files, shouter):
    files({"a.pot": PO.format("UTF-8", ""), "out": "<<<<<<< HEAD"})
    with pytest.raises(InputError, match=r"out, line 1: .* `overwrite`"):
        translate_file(shouter(), "a.pot", "out")
    assert output() == "<<<<<<< HEAD"


@pytest.mark.parametrize("chunk_bytes", [3, 1000])
def test_wrapped_text_is_joined_only_on_request(files, shouter, monkeypatch, chunk_bytes):
    monkeypatch.setattr(decoding, "CHUNK_BYTES", chunk_bytes)
    files({"a.txt": "Please do\nnot go.\n\n\nIt is\nlate."})
    by_line, reflowing = shouter(), shouter()
    translate_file(by_line, "a.txt", "out")
    translate_file(reflowing, "a.txt", "out", reflow=True)
    assert len(by_line.calls) == 6
    assert [text for text, _ in reflowing.calls] == ["Please do not go.", "It is late."]
    assert output() == "PLEASE DO\nNOT GO.\n\n\nIT IS\nLATE.\n"


@pytest.mark.parametrize("name", ["a.txt", "a.html"])
def test_a_short_line_has_the_language_of_those_around_it(files, shouter, name):
    german = "In der Nacht haben wir das Fenster offen gelassen."
    english = "The weather was much better than we had expected."
    files({name: "".join(f"<p>{line}\n" for line in ["Menü", german, "Nein", english, "No"])})
    translator = shouter(source=None)
    translate_file(translator, name, "out")
    assert [source for _, source in translator.calls] == ["de", "de", "de", "en", "en"]


def test_a_string_in_any_text_format(shouter):
    assert str(translate_document(shouter(), "<b>a</b> &lt;", "html")) == "<b>A</b> &lt;"
    assert str(translate_document(shouter(), "a\r\nb", "text")) == "A\r\nB"
    kept = translate_document(shouter(), PO.format("UTF-8", ""), "po", existing=PO.format("", "x"))
    assert 'msgstr "x"' in kept.text


@pytest.mark.parametrize(
    ("text", "format", "settings", "error"),
    [
        ("a", "docx", {}, OptionError),
        ("a", ["html"], {}, OptionError),
        ("a", "html", {"raw": True}, OptionError),
        ("a", "html", {"existing": "b"}, OptionError),
        (b"a", "html", {}, InputError),
        ("a", "srt", {}, InputError),
    ],
)
def test_a_string_that_cannot_be_translated(shouter, text, format, settings, error):
    with pytest.raises(error):
        translate_document(shouter(), text, format, **settings)


def test_a_warning_from_reading_says_what_it_is_about(files, shouter):
    new, old = '{"a": ["one", "two"]}', '{"a": ["un"]}'
    (warning,) = translate_document(shouter(), new, "json", existing=old).warnings
    assert "another length" in warning.message
    files({"a.json": new, "out": old})
    report = translate_file(shouter(), "a.json", "out")
    assert (report.warnings, report.format_warnings) == ({"format": [1]}, {warning.message: [1]})


CATALOGS = {
    "a.json": '{{"a": "{1}"}}',
    "a.xml": '<resources><string name="a">{1}</string></resources>',
    "a.po": 'msgid "{0}"\nmsgstr "{1}"\n',
    "a.xlf": '<xliff version="1.2"><file><body><trans-unit id="a"><source>{0}</source>'
    "<target>{1}</target></trans-unit></body></file></xliff>",
}


@pytest.mark.parametrize("name", CATALOGS)
def test_an_output_that_names_no_language_is_judged_by_its_text(files, shouter, name):
    english = "Your changes could not be saved, because the disk is full."
    german = "Ihre Änderungen konnten nicht gespeichert werden, weil die Festplatte voll ist."
    french = "Vos modifications ne sont pas enregistrées, parce que le disque est plein."
    catalog = partial(CATALOGS[name].format, english)
    files(
        {
            name: catalog("" if "{0}" in CATALOGS[name] else english),
            "de": catalog(german),
            "en": catalog(english),
            "out": catalog(french),
        }
    )
    with pytest.raises(InputError, match="de: it seems to be in de, not fr"):
        translate_file(shouter(), name, "de")
    assert Path("de").read_text(encoding="utf-8") == catalog(german)
    message, *_ = translate_file(shouter(), name, "en").format_warnings
    assert "has text in en" in message
    assert not translate_file(shouter(), name, "out").warnings
    assert french in output()


def test_an_outputs_name_must_not_promise_another_format(files, shouter):
    catalog = PO.format("UTF-8", "thé")
    files({"a.srt": "1\n0:0:1,0 --> 0:0:2,0\nHi\n", "a.txt": "Hi", "fr.po": catalog})
    for source, name in (("a.srt", "a.vtt"), ("a.txt", "fr.po")):
        with pytest.raises(OutputError, match="is named like a"):
            translate_file(shouter(), source, name)
    assert Path("fr.po").read_text(encoding="utf-8") == catalog
    translate_file(shouter(), "a.txt", "a.md")
    translate_file(shouter(), "a.srt", "a.vtt", format="srt")
