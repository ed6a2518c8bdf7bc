"""Each syntax through the real text layer. A pattern of the test's own finds the arguments."""

import json
import random
import re
import string

import pytest
from tests.support.played import PlayedTranslator
from tests.support.tools import draws

from beamlet import OptionError, translate_document
from beamlet.documents.messages.syntax import Scope, tokens_of
from beamlet.documents.messages.syntaxes import SYNTAXES, settled

ARGUMENTS = {
    "printf": (
        ["%1$s", "%2$d", "%3$#@cats@", "%4$.2f", "%5$@"],
        r"%%|%(?:\d\$)?[#.\d]*(?:@\w+@|.?)",
    ),
    "qt": (["%1", "%2", "%L3"], r"%L?\d+|%n\b"),
    "python": (["{name}", "{0}", "{size:.1f}", "{user.name!r}"], r"\{\{|\}\}|\{[^{}]*\}|[{}]"),
    "dotnet": (["{0}", "{1:N2}", "{2,-8}"], r"\{\{|\}\}|\{[^{}]*\}|[{}]"),
    "java": (["{0}", "{1,number}"], r"''|'[^']*'?|\{[^{}]*\}|[{}]"),
    "icu": (["{name}", "{n, number}", "<b>word</b>"], r"''|'[{}<][^']*'?|\{[^{}]*\}|</?\w+>|[{}]"),
    "i18next": (["{{name}}", "$t(brand)", "{{- raw}}"], r"\{\{.*?\}\}|\$t\(.*?\)"),
    "vue": (["{name}", "@:menu.file", "@.lower:place"], r"\{'.'\}|\{.*?\}|@[.\w]*:[\w.]*\w|[@|{}]"),
    "rails": (["%{name}", "%<size>d"], r"%%|%\{\w+\}|%<\w+>\w"),
    "laravel": ([":attribute", ":Name", ":max"], r":(?:attribute|Name|max)\w*|\|"),
    "symfony": (["%name%", "{{ limit }}"], r"%(?:name)%|\{\{.*?\}\}|\|"),
    "webextension": (["$SITE$", "$COUNT$"], r"\$\$|\$[A-Z]+\$|\$"),
    "mediawiki": (["$1", "$2", "{{SITENAME}}"], r"\$\d+|\{\{.*?\}\}"),
    "rst": (["``make``", ":func:`open`", "|product|"], r"``.*?``|:\w+:`.*?`|\|\w+\|"),
}
ESCAPES = {"%%", "{{", "}}", "''", "$$"}
WORDS = ["open", "the", "old", "door", "it's", "with", "care", "and", "then", "go"]
JUNK = ["l'", "'", "%", "50 %", "{", "}", "$", "$1", "|", "@", ":name", "<b>", "`", "\\", "#", "é"]


def hostile(rng):
    def write(text):
        words = [word for word in text.split() if rng.random() > 0.15]
        words += rng.choices([*JUNK, *text.split()], k=rng.randrange(4))
        rng.shuffle(words)
        return "mot " + "".join(word + rng.choice([" ", " ", ""]) for word in words)

    return write


def translated(messages, write=str.upper, target="fr", **options):
    document = translate_document(
        PlayedTranslator(write, target=target), json.dumps(messages), "json", **options
    )
    return json.loads(document.text), document.warnings


def test_every_syntax_is_tested():
    assert ARGUMENTS.keys() == SYNTAXES.keys()


@pytest.mark.parametrize("syntax", ARGUMENTS)
def test_no_model_changes_a_messages_arguments(syntax):
    (arguments, pattern), rng = ARGUMENTS[syntax], random.Random(syntax)
    words = [word.replace("'", "''") if syntax == "java" else word for word in WORDS]
    messages = {}
    for number in range(draws(150)):
        parts = [*rng.choices(words, k=4), *rng.sample(arguments, rng.randint(1, 2))]
        messages[str(number)] = (
            "Now " + " ".join(rng.sample(parts, len(parts))) + rng.choice(["", "."])
        )
    results, _ = translated(messages, hostile(rng), syntax=syntax)

    def live(text):
        found = (each for each in re.findall(pattern, text) if each not in ESCAPES)
        return {each for each in found if not re.fullmatch(r"'.*'|\{'.'\}", each)}

    for key, source in messages.items():
        assert live(results[key]) == live(source), (source, results[key])
        if syntax == "python":
            assert list(string.Formatter().parse(results[key]))
    assert sum("mot" in text.lower() for text in results.values()) > 0.8 * len(messages)


@pytest.mark.parametrize(
    ("message", "kept"),
    [
        ("Ask :owner about it", ":owner"),
        ("See $t(shop) today", "$t(shop)"),
        ("Go to @:menu.tools first", "@:menu.tools"),
        ("Dear %first%, hello", "%first%"),
        ("$1 wrote to $2", "$1"),
        ("Use <code>make all</code> here", "<code>make all</code>"),
        ('See [slider speed="fast"] below', '[slider speed="fast"]'),
        ("Set it to _self", "_self"),
    ],
)
def test_a_files_strings_settle_its_syntax(message, kept):
    (result,), _ = translated(
        [message], lambda text: text.replace("e", "é").replace("i", "î") + " x"
    )
    assert kept in result
    assert result != message


def test_a_users_own_placeholders_stay():
    (result,), _ = translated(["Say ~who~ is here"], protect=[r"~\w+~"])
    assert result == "SAY ~who~ IS HERE"
    with pytest.raises(OptionError, match="choose from printf"):
        translated(["a"], syntax="cobol")


@pytest.mark.parametrize(
    ("target", "cases"), [("ru", "one few many other"), ("cy", "zero one two few many other")]
)
def test_an_icu_plural_gains_the_targets_categories(target, cases):
    (result,), _ = translated(["{n, plural, one {# cat} other {# cats}}"], target=target)
    assert sorted(re.findall(r"(\w+) \{#", result)) == sorted(cases.split())


def test_the_model_reads_a_singular_with_a_one():
    translator = PlayedTranslator(lambda text: text.replace("file", "fichier"))
    catalog = 'msgid "%d file"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    assert 'msgstr[0] "%d fichier"' in translate_document(translator, catalog, "po").text
    assert translator.read[0] == "1 file"


def test_each_form_between_pipes_is_translated_alone():
    translator = PlayedTranslator()
    assert (
        translate_document(translator, '["no cats|one cat|cats"]', "json").text
        == '["NO CATS|ONE CAT|CATS"]'
    )
    assert translator.read == ["no cats", "one cat", "cats"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Pass *max_len* or *x* here", "PASS *max_len* OR *x* HERE"),
        (">>> print(value)\nnothing here", ">>> print(value)\nnothing here"),
    ],
)
def test_code_in_restructured_text_stays(source, expected):
    assert translated([source], syntax="rst")[0] == [expected]


def test_restructured_text_is_parted_from_what_a_model_puts_against_it():
    (result,), _ = translated(["Use ``a`` ``b`` now"], lambda t: t.replace(" ", "."), syntax="rst")
    assert not re.search(r"\.``[ab]|````", result)


def test_emphasis_in_restructured_text_is_markup_too():
    (result,), _ = translated(["It is *very* old"], syntax="rst")
    assert result == "IT IS *VERY* OLD"


def test_a_letter_after_an_argument_of_qts_is_no_conversion():
    found = tokens_of("%1x%2", settled(["Size: %1x%2"], SYNTAXES["qt"]), Scope())
    assert [token.name for token in found] == ["%1", "%2"]


def test_a_catalogs_own_locale_and_direction_stay():
    assert translated(["en-US", "ltr", "sign-in"], lambda _: "mot")[0] == ["en-US", "ltr", "mot"]
