"""What is kept as a word, what is translated, and what is flagged."""

import random

import pytest
from tests.runtime.text.test_guarantee import hostile

from beamlet import Glossary
from beamlet.text import pipeline
from beamlet.text.numbers import changed_numbers
from beamlet.text.syntax import NAME, NOTATION, is_prose

NAMES = [
    *("settings.json", "a.txt", ".gitignore", "*.log", "foo.tar.gz", "src/main.py", "docs/intro"),
    *("build/", "/tmp", "user_name", "__init__", "MAX_SIZE", "userName", "ParentId", "run()"),
    *("os.path.join()", "get_x(a, b)", "--dry-run", "--out=a.b", "-v", "-rf", "@garden", "#beach"),
    *(":thumbsup:", "USD", "o'neil@example.org", "<file>", "{account}"),
]
NUMBERS = [
    *("%d", "%1$d", "%.2f", "%(n)d", "{count}", "{{ total }}", "{0:d}", "4817263", "88 USD"),
    *("2.10.3", "v1.2", "1.0.0-rc1", "555-0142", "+33 1 23 45 67 89", "(020) 7946 0958"),
]


@pytest.mark.parametrize("kept", NAMES + NUMBERS)
def test_what_must_not_change_has_a_mask_token(through, kept):
    text = f"We use {kept} today."
    assert through.seen(text) == [f"We use {'27' if kept in NUMBERS else '⟦0⟧'} today."]
    assert through(str.upper, text).text == f"WE USE {kept} TODAY."


@pytest.mark.parametrize(
    "text",
    [
        "Come and/or go, e.g. at 5 p.m. or 50 km/h, as he/she/they said.",
        "A Ph.D. in the U.S. costs 3.50 or 1.000.000 in 1990-1995.",
        "I left.then the pre- and post-war file(s) ended in -ing, well--you know.",
        "My iPhone used 2 kWh at McDonald's, so TRY it at 10:30:15, d.h. jetzt.",
    ],
)
def test_prose_is_not_taken_for_a_name(text):
    assert [match[0] for match in NAME.finditer(text)] == []


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("We need approx. 20 chairs.", ["We need approx. 20 chairs."]),
        ("He said no. I agreed.", ["He said no.", "I agreed."]),
        ("She is ill. Call a doctor.", ["She is ill.", "Call a doctor."]),
        ("See No. 5 vs. Mr. Lee. Go.", ["See No. 5 vs. Mr. Lee.", "Go."]),
        *((f"{marker} Open it.", ["Open it."]) for marker in ["a)", "(b)", "iv.", "1.", "[x]"]),
        ("Please wait…", ["Please wait"]),
        ("Why Cats Sleep All Day", ["Why cats sleep all day"]),
        ("My Best Friend in Boston", ["My best friend in Boston"]),
        ("Talk to Bill", ["Talk to Bill"]),
        ("Do NOT call the US.", ["Do not call the US."]),
        ("I have 27 of %d, or %d %s", ["I have 27 of 35, or 46 ⟦0⟧"]),
    ],
)
def test_what_the_model_reads(through, text, sentences):
    assert through.seen(text) == sentences


def test_a_lone_word_in_capitals_gets_them_back(through):
    assert through(lambda _: "Il est important.", "It is IMPORTANT.").text == "Il est IMPORTANT."


def test_the_branches_of_a_choice_are_translated(through):
    text = "See {g, select, male {his {n, plural, one {# <b>cat</b>} other {# cats}}} other {it}}."
    assert through.seen(text) == ["1 cat", "27 cats", "his ⟦0⟧", "it", "See ⟦0⟧."]
    assert through(str.upper, text).text == (
        "SEE {g, select, male {HIS {n, plural, one {# <b>CAT</b>} other {# CATS}}} other {IT}}."
    )


def test_an_elision_does_not_quote_a_placeholder(through):
    assert through(lambda _: "Le chat d'⟦0⟧", "The cat of {name}").text == "Le chat d’{name}"


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("Mark As Read", ["untranslated"]),
        ("Спасибо за ваше письмо.", ["untranslated"]),
        ("Tom", []),
        ("Tom, Boston", []),
    ],
)
def test_text_that_comes_back_untouched_is_flagged_unless_it_is_a_name(through, text, flags):
    result = through(str, text)
    assert (result.text, [warning.kind for warning in result.warnings]) == (text, flags)


@pytest.mark.parametrize(
    ("source", "translation", "is_same"),
    [
        ("$1,250.50", "$1,250,50", False),
        ("$1,250.50", "1 250,50 $", True),
        ("$1,250.50", "1.250,50 $", True),
        ("1,200", "1,2", False),
        ("at 7:30 p.m.", "à 19h30", True),
        ("at 7:30 p.m.", "um 19.30 Uhr", True),
        ("at 7:30 a.m.", "à 19 h 30", False),
        ("at 10 pm", "à 22 h", True),
        ("the 1st of 11 in the 1990s", "la première de onze des années 90", True),
        ("14 thousand", "14 000", True),
        ("11 cats", "des chats", False),
        ("in 2012, 300 came", "2012 kamen 300", True),
    ],
)
def test_numbers_may_change_their_form_only(source, translation, is_same):
    assert (not changed_numbers(source, translation, ("en", "fr"))) == is_same


def test_a_term_beats_a_name_only_as_a_whole(through):
    glossary = Glossary({"settings": "réglages", "USD": "dollars"})
    result = through(str, "Put USD in settings.json", glossary=glossary)
    assert result.text == "Put dollars in settings.json"


def test_terms_that_share_a_first_word_are_told_apart():
    glossary = Glossary({f"the part{number}": str(number) for number in range(4096)})
    text = "the part7 and the part4095, the end"
    assert [term.target for term in glossary.find(text, 0, len(text))] == ["7", "4095"]


BITS = [
    *("The", "cat", "sees", "it", "is", "No", "Save", "File", "a", "été", "Ça", "l'eau", "it's"),
    *("no no no", "12", "06", "v2", "5EUR", "x-ray", "myName", "NOT", "m²", "ℹ", "iv", "王", "#"),
]


def random_sentence(chooser):
    words = chooser.choices(BITS, [9] * 13 + [1] * (len(BITS) - 13), k=chooser.randint(1, 6))
    text = "".join(
        word + chooser.choice([" "] * 20 + [", ", "; ", ". ", "-", "."]) for word in words
    )
    return text.rstrip(" ,") + chooser.choice(["", ".", "?"])


def test_the_shortcuts_never_change_a_result(through, monkeypatch):
    chooser = random.Random(0)
    cases = [(random_sentence(chooser), random_sentence(chooser)) for _ in range(600)]
    for source, _ in cases:
        assert not (is_prose(source) and (NAME.search(source) or NOTATION.search(source)))

    def results():
        return [
            through(hostile(0) if index % 5 == 0 else lambda _, text=output: text, source)
            for index, (source, output) in enumerate(cases)
        ]

    quick = results()
    monkeypatch.setattr(pipeline, "is_plain_sentence", lambda *_: False)
    assert quick == results()
