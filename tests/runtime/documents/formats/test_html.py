import random

import html5lib
import pytest
from tests.runtime.documents.formats.helpers import (
    hostile,
    numbered_units,
    played,
    sample,
    shout,
    tagged,
    translate,
    units,
)
from tests.support.tools import draws

from beamlet.documents.parsing import Context, parse_document
from beamlet.errors import InputError


def skeleton(text):
    """What html5lib finds apart from prose: each element, and all text that has to stay."""
    return sorted(
        (
            str(element.tag),
            sorted((k, "" if k in ("alt", "title") else v) for k, v in element.items()),
            element.text or "" if is_kept(element) else "",
        )
        for element in html5lib.parse(text, namespaceHTMLElements=False).iter()
    )


def is_kept(element):
    is_comment = not isinstance(element.tag, str)
    is_code = element.tag in ("script", "style", "code", "pre")
    return is_comment or is_code or element.get("translate") == "no"


def test_units():
    assert numbered_units(sample("page.html"), "html") == [
        (5, "Ferries & boats"),
        (11, "Home"),
        (11, "Get help"),
        (11, "Help"),
        (12, "Run <x1/> to see <x2>every <x3>crossing</x3></x2>, <xm4/>or ask <x5/> at the café."),
        (12, "All of them"),
        (14, "but not this"),
        (15, "Boat"),
        (17, "Dawn"),
    ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Plain &amp; simple\n", "PLAIN &amp; SIMPLE\n"),
        ("<td translate=no>a<td>b", "<td translate=no>a<td>B"),
        ("<ul><li translate=NO>a<li>b</ul>", "<ul><li translate=NO>a<li>B</ul>"),
        ("<p translate=no>a<div>b</div>", "<p translate=no>a<div>B</div>"),
        ("<p><b translate=no>a<p>b</b>c", "<p><b translate=no>a<p>b</b>C"),
        ("<div class='x notranslate'><img alt=a>b", "<div class='x notranslate'><img alt=a>b"),
        (
            "a <i translate=no>b <b translate>c</b></i>",
            "A <i translate=no>b <b translate>C</b></i>",
        ),
        ("<pre translate=yes>a\n  b</pre>", "<pre translate=yes>A\n  B</pre>"),
        ("<script translate=yes>a</script>", "<script translate=yes>a</script>"),
        ("<textarea title=a>b</textarea>", '<textarea title="A">b</textarea>'),
        ("a <b>b <i>c</b> d</i> e</u>", "A <b>B <i>C</b> D</i> E</u>"),
        ("a <img :Src=x alt = 'b'> <!--c--> d", 'A <img :Src=x alt="B"> <!--c--> D'),
        ("<noscript><p>a</p></noscript>", "<noscript><p>A</p></noscript>"),
        ("<template><p>a</p></template>", "<template><p>A</p></template>"),
        ("a <svg><path/><title>b</title></svg> c", "A <svg><path/><title>B</title></svg> C"),
        ("<svg><text><![CDATA[a]]></text></svg>", "<svg><text><![CDATA[a]]></text></svg>"),
        ("a &lt;b&gt; <b>b</b> &lt;/b&gt;", "A &lt;B&gt; <b>B</b> &lt;/B&gt;"),
        ("😀 1 < 2 a&nbsp;b", "😀 1 &lt; 2 A\xa0B"),
    ],
)
def test_what_is_translated(source, expected):
    assert translate(source, "html", shout) == expected


def test_markup_moves_with_its_words_and_its_translated_attributes():
    answers = {"a <x1>red</x1> <x2/>": "une <x2/> <x1>rouge</x1>", "car": 'auto "X"'}
    translated = translate("<p>a <b>red</b> <img alt=car>", "html", answers.get)
    assert translated == '<p>une <img alt="auto &quot;X&quot;"> <b>rouge</b>'


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<HTML>", '<HTML lang="pt-BR">'),
        ("<html lang=en xml:lang='en'>", '<html lang="pt-BR" xml:lang="pt-BR">'),
        ("<html lang=en translate=no>", "<html lang=en translate=no>"),
        ("<meta charset=latin1>", '<meta charset="utf-8">'),
        (
            "<meta http-equiv=Content-Type content='text/html;charset=gbk'>",
            '<meta http-equiv=Content-Type content="text/html; charset=utf-8">',
        ),
        ("<?xml version='1.0' encoding='latin1'?>", "<?xml version='1.0' encoding='utf-8'?>"),
        ("<!doctype html><b>a</b> b", '<!doctype html><meta charset="utf-8"><b>é</b> b'),
        ("<head></head><p>b", "<head></head><p>b"),
        ("<p>a", "<p>é"),
    ],
)
def test_language_and_encoding_stay_true(source, expected):
    assert translate(source, "html", lambda text: text.replace("a", "é"), "pt_BR") == expected


def test_no_translation_changes_the_structure():
    page = sample("page.html")
    for seed in range(draws(50)):
        assert skeleton(translate(page, "html", hostile(seed))) == skeleton(page)


def test_tag_soup_keeps_its_structure():
    tags = ["p", "b", "a", "div", "li", "span", "code", "pre", "table", "td", "svg", "button"]
    pieces = [f"<{slash}{tag}>" for tag in tags for slash in ("", "/")]
    pieces += ["<span translate=no>", "<br>", "<img alt=a>", "<!--c-->", *["some words "] * 12]
    for seed in range(draws(300)):
        soup = "<body>" + "".join(random.Random(seed).choices(pieces, k=25))
        translated = translate(soup, "html", shout)
        assert translated.lower().replace('"', "") == soup
        assert skeleton(translated) == skeleton(soup)


def test_an_ordinals_raised_ending_is_read_as_part_of_its_word():
    page = "She came 1<sup>st</sup>."
    assert translate(page, "html", {"She came 1st.": "Première."}.get) == "Première."
    assert translate(page, "html", str) == page


def test_the_deepest_nesting_allowed():
    page = "a <b>" * 256 + "a" + "</b>" * 256
    assert translate(page, "html", shout) == page.replace("a", "A")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<p>\na\n<a href="b>\nc', "line 3: a tag, comment or script is never closed"),
        ("<p>\n<!-- a\nb", "line 2: a tag, comment or script is never closed"),
        ("<p>\n<script>a\nb", "line 2: a tag, comment or script is never closed"),
        ("<div>\n" * 300, "line 257: tags are nested deeper than the limit of 256"),
        pytest.param("<br>\n" * 200_001, "line 200001: more tags than the limit", id="many tags"),
    ],
)
def test_malformed(text, message):
    with pytest.raises(InputError, match=f"file, {message}"):
        units(text, "html")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<meta name=Description content=a><meta name=robots content=b>", ["a"]),
        ("<meta property=og:title content=a><meta property=og:type content=b>", ["a"]),
        ("<input type=submit value=a><input type=submit name=do value=b><input value=c>", ["a"]),
        ("<table><tr><th abbr=a>b</table><track label=c><p label=d>", ["a", "b", "c"]),
        ("<p lang=de title=a>b <i lang=EN-gb>c</i><p>d <i lang=fr>e</i> f", ["c", "d <x1/> f"]),
        ("<html lang=de><p>a<p lang=de>b", ["a"]),
        ('<iframe srcdoc="<p>a &amp;amp; b"></iframe>', ["a & b"]),
        ("We went <br>to sea.<br>Ann Lee<br>Hull", ["We went <xm1/>to sea.", "Ann Lee", "Hull"]),
        ("<span>Home</span><span>News</span>", ["Home", "News"]),
        ("<b>T</b>he win<wbr>dow", ["<x1>T</x1>he win<xm2/>dow"]),
        (
            "Cold.<sup><a href=#>[1]</a></sup> A cat<sup>2</sup> sat",
            ["Cold.<xm1/> A cat<xm2/> sat"],
        ),
        ("Use C<sub>2</sub>H<sub>5</sub>OH on 3 m<sup>2</sup>.", ["Use <x1/> on 3 <x2/>."]),
    ],
)
def test_what_an_english_model_sees(source, expected):
    document = parse_document(source, "html", "file", Context("en"))
    assert [tagged(unit.segment) for unit in document.units] == expected
    assert document.render([played(shout, unit.segment) for unit in document.units]).replace(
        '"', ""
    ).lower() == (source.replace('"', "").lower().replace("<p>a &amp;amp;", "&lt;p&gt;a &amp;amp;"))


@pytest.mark.parametrize(
    ("language", "source", "expected"),
    [
        ("fr", "<p lang=en>a<p lang=de>b", '<p lang="fr">A<p lang=de>b'),
        ("ar", "<html>", '<html lang="ar" dir="rtl">'),
        ("fr", "<html dir=rtl>", '<html lang="fr" dir="ltr">'),
    ],
)
def test_language_and_direction_follow_the_text(language, source, expected):
    assert translate(source, "html", shout, language, source_language="en") == expected
