import re
import subprocess
from xml.etree import ElementTree

import pytest
from tests.runtime.documents.formats.helpers import hostile, shout, translate, units
from tests.support.tools import require_program

STRINGS = r"""<?xml version="1.0" encoding="utf-8"?>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
    <!-- A comment -->
    <string name="app" translatable="false">Notes</string>
    <string name="alias">@string/app</string>
    <string name="escapes">Don\'t say \"no\" &amp; caf\u00e9</string>
    <string name="quoted">"It's here: "</string>
    <string name="wrapped">Two
        lines</string>
    <string name="styled">Send <b>now</b> to <xliff:g id="who">%1$s</xliff:g></string>
    <string name="html"><![CDATA[Read <a href=\"b\">this</a>]]></string>
    <string-array name="days">
        <item>Monday</item>
        <item>@string/app</item>
    </string-array>
    <plurals name="songs">
        <item quantity="one">One song</item>
        <item quantity="other">%d songs</item>
    </plurals>
    <dimen name="gap">4dp</dimen>
</resources>
"""


def resources(*lines):
    return "<resources>\n" + "".join(f"  {line}\n" for line in lines) + "</resources>\n"


def string(content, name="a"):
    return f'<string name="{name}">{content}</string>'


def compiled(text, folder):
    """What Android's own compiler makes of a file."""
    require_program("aapt2")
    path = folder / "values" / "strings.xml"
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    subprocess.run(["aapt2", "compile", "-o", folder, path], check=True)
    dump = ["aapt2", "dump", "apc", folder / "values_strings.arsc.flat"]
    return subprocess.run(dump, check=True, capture_output=True).stdout.decode()


def test_strings_arrays_and_plurals_are_read_as_aapt_reads_them():
    assert units(STRINGS, "android") == [
        *('Don\'t say "no" & café', "It's here:", "Two lines", "Send <x1>now</x1> to <x2/>"),
        *("Read <x1>this</x1>", "Monday", "One song", "%d songs"),
    ]
    assert translate(STRINGS, "android", str) == STRINGS


def test_aapt_finds_the_translations_and_nothing_else_changed(tmp_path):
    before, after = (compiled(t, tmp_path) for t in (STRINGS, translate(STRINGS, "android", shout)))
    assert re.sub(r":\d+\n", "", after).lower() == re.sub(r":\d+\n", "", before).lower()
    for text in ['"Notes"', '"DON\'T SAY "NO" & CAFÉ"', '"IT\'S HERE: "', "SEND NOW TO %1$s"]:
        assert text in after


def test_model_output_stays_text(tmp_path):
    texts = ["@string/app", "?attr", 'l\'eau "bleue"', "a\\b  c\td", "<b>&amp;]]>", "5% à 9% s"]
    text = resources(*(string("Word", f"s{number}") for number in range(len(texts))))
    remaining = iter(texts)
    dump = compiled(translate(text, "android", lambda _: next(remaining)), tmp_path)
    assert sorted(re.findall(r'\(\) "(.*)"', dump)) == sorted(texts)
    for seed in range(10):
        translated = translate(STRINGS, "android", hostile(seed))
        assert "word" in compiled(translated, tmp_path)
        tags = (
            sorted(e.tag for e in ElementTree.fromstring(t).iter()) for t in (STRINGS, translated)
        )
        assert next(tags) == next(tags)


def test_format_arguments_are_guarded():
    text, lines = resources(string("%s has %d")), []
    assert "%s a 5%% de %d" in translate(text, "android", lambda _: "%s a 5% de %d")
    swapped = translate(text, "android", lambda _: "%d à %s", warn=lambda n, _: lines.append(n))
    assert (swapped, lines) == (text, [2])


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("fr", {"one": "ONE SONG", "other": "%d SONGS"}),
        ("pl", {"one": "ONE SONG", **dict.fromkeys(["few", "many", "other"], "%d SONGS")}),
        ("ru", dict.fromkeys(["one", "few", "many", "other"], "%d SONGS")),
    ],
)
def test_plurals_get_the_quantities_of_the_target_language(language, expected):
    plurals = ElementTree.fromstring(translate(STRINGS, "android", shout, language)).find("plurals")
    assert [(item.get("quantity"), item.text) for item in plurals] == list(expected.items())


def test_an_existing_output_is_only_added_to(tmp_path):
    array = '<string-array name="d"><item>{}</item>{}</string-array>'
    new = resources(
        *(string("One"), string("Two", "b"), string("Three", "c")),
        '<string name="app" translatable="false">Notes</string>',
        array.format("Four", "<item>Five</item>"),
    )
    kept = ["<!-- By Anne -->", string('"Un"')]
    old = resources(*kept, '<string name="c"/>', string("Parti", "z"), array.format("Quatre", ""))
    lines = []
    merged = translate(new, "android", shout, existing=old, warn=lambda n, _: lines.append(n))
    assert merged == resources(
        *(*kept, string("TWO", "b"), string("THREE", "c"), string("Parti", "z")),
        array.format("Quatre", "<item>FIVE</item>"),
    )
    assert lines == [6]
    assert translate(new, "android", pytest.fail, existing=merged) == merged
    assert "SEND NOW" in compiled(translate(STRINGS, "android", shout, existing=old), tmp_path)
