import re
from pathlib import Path
from random import Random

import pytest
from markdown_it import MarkdownIt
from tests.runtime.documents.formats.helpers import PROTECTED, hostile, shout, translate, units
from tests.support.tools import draws

from beamlet.errors import InputError

SPECIFICATION = Path(__file__).parents[5] / "shared" / "data" / "commonmark" / "spec.txt"
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
GUIDE = """\
---
title: The guide
---
# Getting *started*

Read [the rules](rules.md "A title") and **never** skip a step. Then
run `make all`, or see <https://example.org> and ![a red door](door.png).

> - Quoted _and
>   wrapped_ text, with ~~old~~ words\\
>   and a [second line].

| Name | What it does |
| ---- | ------------ |
| `a\\|b` | Press <kbd>Enter</kbd> to <b>go on</b> |

```js
const door = await open("the door")
```

    indented code

<details><summary>More</summary>

Last words
----------
</details>

[second line]: /two
"""
JUNK = [
    *"*_`[]()<>&\\#|~!-+=:$\"'\n",
    *("**", "1.", "---", "===", "[second line]", "]:", "](x)", "<div>", "&amp;", "{{", "```"),
]


def markdown(text, model=shout, **settings):
    return translate(text, "markdown", model, **settings)


def says(translation):
    return lambda _: translation


def structure(text):
    """All that an independent parser finds, apart from prose."""
    tokens = [part for token in PARSER.parse(text) for part in [token, *(token.children or [])]]
    found = []
    for token in tokens:
        if re.fullmatch(r"</?(em|strong|del)>", token.content) and token.type == "html_inline":
            found.append(token.content.replace("del", "s"))
        elif token.type.startswith(("em_", "strong_", "s_")):
            found.append(f"<{'/' * (token.nesting < 0)}{token.tag}>")
        elif token.type not in ("text", "softbreak"):
            is_literal = token.type in ("code_inline", "code_block", "fence", "html_inline")
            found.append((token.type, token.attrs, is_literal and token.content))
    return found


def test_only_prose_is_offered_and_in_whole_sentences():
    assert units(GUIDE, "markdown") == [
        "The guide",
        "Getting <x1>started</x1>",
        "Read <x1>the rules</x1> and <x2>never</x2> skip a step. Then <xm3/>run <x4/>, or see "
        "<x5/> and <x6/>.",
        "a red door",
        "Quoted <x1>and <xm2/>wrapped</x1> text, with <x3>old</x3> words <xm4/>and a "
        "<x5>second line</x5>.",
        *("Name", "What it does", "Press <x1/> to <x2>go on</x2>", "More", "Last words"),
    ]


def test_everything_but_prose_keeps_its_bytes():
    assert markdown(GUIDE, str) == GUIDE
    translated = markdown(GUIDE)
    assert translated.replace("[SECOND LINE]", "[second line]").lower() == GUIDE.lower()
    for kept in ['(rules.md "A title")', "title: THE GUIDE", "`make all`", '"the door"']:
        assert kept in translated
    assert "![A RED DOOR](door.png)" in translated


@pytest.mark.skipif(not SPECIFICATION.exists(), reason="needs CommonMark's spec.txt")
def test_the_specification_keeps_its_html_when_every_word_changes():
    def change(text):
        parts = PROTECTED.split(text)
        parts[::2] = [re.sub(r"[^\W\d_]+", r"\g<0>ж", part) for part in parts[::2]]
        return "".join(parts)

    def rendered(text):
        html = re.sub(r'ж|<a id="[^"]*"></a>', "", PARSER.render(text))
        return re.sub(r"\s+", " ", re.sub(r"(?<=>)\s+|\s+(?=<)", "", html))

    specification = SPECIFICATION.read_text(encoding="utf-8")
    examples = re.findall(r"(?ms)^`{32} example\n(.*?)^\.\n", specification)
    warnings, changed = [], 0
    for text in [specification, *(example.replace("→", "\t") for example in examples)]:
        assert markdown(text, str) == text
        translated = markdown(text, change, warn=lambda *warning: warnings.append(warning))
        assert rendered(translated) == rendered(text)
        changed += translated != text
    assert changed > 500
    # Four examples end inside a tag or a style.
    assert ["never closed" in message for _, message in warnings] == [True] * 4


@pytest.mark.parametrize(
    ("text", "translation", "expected"),
    [
        ("An _old_ door", "Une <x1>vieil</x1>le porte", "Une *vieil*le porte"),
        ("Say **yes** now", "请说<x1>“是”</x1>吧", "请说<strong>“是”</strong>吧"),
        ("Say *yes* now", "Dites<x1> oui </x1>vite", "Dites *oui* vite"),
        ("Say *yes* now", "Dites <x1></x1>oui", "Dites oui"),
        ("See [it](a)", "Voir!<x1>cela</x1>", "Voir\\![cela](a)"),
        ("Visit https://a.org/_b_/c now", "访问<x1/>吧", "访问https://a.org/_b_/c 吧"),
        ("> Wait a\n> year", "Attendez <xm1/>1. an", "> Attendez\n> 1\\. an"),
        ("Drink the\nwater now", "Buvez l'<xm1/>eau vite", "Buvez l'eau\nvite"),
        ("Note this\nnow: go", "Notez <xm1/>: allez", "Notez : allez"),
        ("# Sharp", "Dièse #", "# Dièse \\#"),
        ("# First", "1. Premier", "# 1. Premier"),
        ("A&nbsp;cost of \\$5", "Un\xa0coût de $5", "Un&nbsp;coût de \\$5"),
        ("Plain", "snake_case, 2 * 3 [1] & a < b", "snake_case, 2 * 3 [1] & a < b"),
        ("[a]: /b\nHello", '"Salut"', '[a]: /b\n\\"Salut"'),
        ("[Home]\n\n[home]: /", "Accueil", "[Accueil][Home]\n\n[home]: /"),
        ("![Home][]\n\n[home]: /", "Accueil", "![Accueil][Home]\n\n[home]: /"),
    ],
)
def test_markup_is_written_to_suit_its_new_neighbours(text, translation, expected):
    assert markdown(text, says(translation)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "See [home]({{ site.url }}/a) or {{ a | b }}",
            "SEE [HOME]({{ site.url }}/a) OR {{ a | b }}",
        ),
        ("{% if a %}\nYes\n{% endif %}", "{% if a %}\nYES\n{% endif %}"),
        ('!!! note "Title"\n    Body', '!!! note "TITLE"\n    BODY'),
        (":::tip\nBody\n:::", ":::tip\nBODY\n:::"),
        ("> [!note]\n> Body", "> [!note]\n> BODY"),
        ("# Title {#an-id}", "# TITLE {#an-id}"),
        ("- [x] Done[^a]\n\n[^a]: A note", "- [x] DONE[^a]\n\n[^a]: A NOTE"),
        ("If $a_b$ or [[a page]]", "IF $a_b$ OR [[a page]]"),
        ("A file.name in braces}", "A FILE.NAME IN BRACES}"),
        ("Pay US$5 or US$6", "PAY US$5 OR US$6"),
        ("+++\na = 'b'\n+++\nText", "+++\na = 'b'\n+++\nTEXT"),
        ("---\n\nText\n\n---\nMore\n---", "---\n\nTEXT\n\n---\nMORE\n---"),
        ('A <i translate="no">name</i>', 'A <i translate="no">name</i>'),
    ],
)
def test_the_syntax_of_other_dialects_survives(text, expected):
    assert markdown(text) == expected


def test_a_hard_break_ends_what_is_no_sentence():
    assert units("Anne Smith  \nMain Street<br>London", "markdown") == [
        "Anne Smith",
        "Main Street",
        "London",
    ]


def test_a_row_of_links_is_translated_link_by_link():
    assert units("[Home](a) | [Docs](b)\n[![Build](c)](d)", "markdown") == ["Home", "Docs", "Build"]


def test_links_to_headings_keep_working():
    text = "[Go](#set-up-1)\n\n# Set up\n\n# Set `up`!\n"
    assert markdown(text) == '[GO](#set-up-1)\n\n# SET UP\n\n# <a id="set-up-1"></a>SET `up`!\n'


def test_a_block_that_cannot_be_written_safely_stays_with_a_warning():
    text, warnings = "# Title\n\nOne <!-- a --> two\n", []
    model = {"Title": "Titre", "One <xm1/> two": "<xm1/>Un deux"}.get
    translated = markdown(text, model, warn=lambda line, _: warnings.append(line))
    assert (translated, warnings) == (text.replace("Title", "Titre"), [3])


def test_model_output_stays_text():
    body = GUIDE.split("---\n", 2)[2]

    def junk(rng):
        return "".join(rng.choice(JUNK) + rng.choice(["", " "]) for _ in range(rng.randrange(3)))

    for seed in range(draws(30)):
        rng = Random(seed)

        def model(text, rng=rng):
            parts = PROTECTED.split(text)
            parts[::2] = [junk(rng) + "new" + junk(rng) for _ in parts[::2]]
            return "".join(parts)

        translated = markdown(body, model, warn=lambda *warning: pytest.fail(str(warning)))
        assert structure(translated) == structure(body)
        moved = structure(markdown(body, hostile(seed)))
        assert all(part in structure(body) for part in moved)


def test_limits():
    with pytest.raises(InputError, match="line 1: tags are nested deeper than the limit of 256"):
        units("> " * 300 + "deep", "markdown")
    with pytest.raises(InputError, match="markup characters than the limit of 1,000,000"):
        units("[" * 1_000_001, "markdown")
    with pytest.raises(InputError, match="nested deeper than the limit of 256"):
        units(
            "<b>" * 200 + "![" + "<i>" * 200 + "a" + "</i>" * 200 + "](b)" + "</b>" * 200,
            "markdown",
        )
    deep = "<b>a " * 250 + "b" + "</b>" * 250
    assert markdown(deep).lower() == deep


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("> <div\n> id=a>\n> One\n> two\n> </div>\n", "> <div\n> id=a>\n> ONE TWO\n> </div>\n"),
        ("- > > <p>\n  > >  One\n  > > </p>\n  > b", "- > > <p>\n  > >  ONE\n  > > </p>\n  > B"),
        ("> - <p>\n>   One</p>\n>\n> b\n", "> - <p>\n>   ONE</p>\n>\n> B\n"),
        ("> <pre>\n> a\n>\n> </pre> b\n", "> <pre>\n> a\n> \n> </pre> B\n"),
        ("<!-- a --> One\n", "<!-- a --> ONE\n"),
    ],
)
def test_html_is_translated_wherever_it_stands(text, expected):
    assert markdown(text, warn=pytest.fail) == expected
    assert structure(expected) == structure(text)


def test_html_that_cannot_be_read_stays_with_a_warning():
    text, lines = "# 1\n\n<div>One <a\n\n", []
    assert (markdown(text, warn=lambda line, _: lines.append(line)), lines) == (text, [3])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (":class: a list\n:param x: a name\n", ":class: A LIST\n:param x: A NAME\n"),
        ("so \\(x + \\alpha\\) is \\(not this\\)\n", "SO \\(x + \\alpha\\) IS \\(NOT THIS\\)\n"),
        ("see\n\n\\[\ne = mc^2\n\\]\n", "SEE\n\n\\[\ne = mc^2\n\\]\n"),
    ],
)
def test_fields_and_mathjax_formulas_are_not_prose(text, expected):
    assert markdown(text) == expected


def test_a_page_that_imports_components_is_mdx_under_any_name():
    module, body = 'import Tabs from "@theme/Tabs";\n', "\n<Tabs of={[{a: 1}]} />\n\nsee {user}\n"
    assert markdown(module + body) == module + body.replace("see", "SEE")
    assert markdown(f"```js\n{module}```\n\n{{a b}}\n").endswith("{A B}\n")
