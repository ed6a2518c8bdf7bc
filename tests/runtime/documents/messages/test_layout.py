import random

import pytest
from tests.runtime.documents.formats.helpers import played, tagged
from tests.support.tools import draws

from beamlet.documents.messages.dates import is_date_pattern
from beamlet.documents.messages.layout import Layout
from beamlet.documents.messages.message import Message, Reading
from beamlet.text.segment import Segment

FULL = "The ferry to the islands leaves at dawn, when Captain"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Please do\nnot go.", ["Please do not go."]),
        (f"{FULL}\nLee is ready.", [f"{FULL} Lee is ready."]),
        (f"{FULL}\nLee is.\nAnn\nHull", [f"{FULL} Lee is.", "Ann", "Hull"]),
        ("Title\n=====\n\n  It is\nlate.", ["Title", "It is late."]),
        ("- one and\n  two\n- three\n1. four", ["one and two", "three", "four"]),
        ("> it is\n> late\nit is", ["it is late", "it is"]),
        ("a well-\nknown ship", ["a well-known ship"]),
        ("渡" * 20 + "\n船。", ["渡" * 20 + "船。"]),
    ],
)
def test_the_paragraphs_of_prose(text, expected):
    assert [each.text for each in Layout(Segment(text), is_prose=True).segments] == expected


def test_prose_is_wrapped_again_at_its_width_and_indentation():
    layout = Layout(Segment("> * it is very\n>   late\n\nso"), is_prose=True)
    translated = layout.render([Segment("il est vraiment tard ? oui"), Segment("donc")]).text
    assert translated == "> * il est\n>   vraiment\n>   tard ? oui\n\ndonc"


@pytest.mark.parametrize(
    ("original", "texts", "translations", "expected"),
    [
        (
            "You will\nlose it.\n",
            ["You will lose it."],
            ["Tu vas le perdre."],
            "Tu vas\nle perdre.\n",
        ),
        ("\nIt is.\nIt was. ", ["It is.", "It was."], ["A.", "B."], "\nA.\nB. "),
        ("name: %s\nsize: %d", ["name: %s", "size: %d"], ["a", "b"], "a\nb"),
        (
            "  -q, --quiet   say\n                less",
            ["say less"],
            ["chut"],
            "  -q, --quiet   chut",
        ),
        ("  -o FILE write it\n  -v", ["write it"], ["écrire"], "  -o FILE écrire\n  -v"),
        ("  add\tAdd a file", ["Add a file"], ["Ajouter"], "  add\tAjouter"),
        ("Size     Name", ["Size", "Name"], ["Taille", "Nom"], "Taille   Nom"),
        ("y - do it\nn - skip it", ["do it", "skip it"], ["a", "b"], "y - a\nn - b"),
        ("Use:\nship sail [--fast]", ["Use:"], ["a"], "a\nship sail [--fast]"),
        ("  --to=DIR  go to DIR", ["go to <x1/>"], ["vers <x1/>"], "  --to=DIR  vers DIR"),
        ("-f needs a name", ["-f needs a name"], ["x"], "x"),
        ("&Open <file>", ["<x1>Open</x1> <x2/>"], ["<x2/> <x1>ouvrir</x1>"], "<file> &ouvrir"),
    ],
)
def test_a_message_keeps_its_layout(original, texts, translations, expected):
    assert list(map(tagged, Message(Segment(original), Reading()).segments)) == texts
    assert joined(original, *translations) == expected


def joined(original, *translations):
    message = Message(Segment(original), Reading())
    pairs = zip(translations, message.segments, strict=True)
    return message.join([played(lambda _, t=text: t, s).segment for text, s in pairs]).text


def test_a_long_description_is_wrapped_under_its_column():
    first, second = joined("  -q    hush", "mot " * 25).split("\n")
    assert len(first) <= 79
    assert second.startswith(" " * 8 + "mot")


def test_a_list_item_gains_no_line_break():
    assert "\n" not in joined("- Try again", "mot " * 25)


def test_date_patterns():
    patterns = ["%Y-%m-%d %H:%M", "%a %-d %b", "MMM d, yyyy", "yyyyMMdd", "h:mm a", "N j, Y"]
    prose = ["%d of %s", "%s: %s", "%B days", "Add", "a", "My day", "{d} {h}", "Hmm", "A4x3", "A_t"]
    assert list(filter(is_date_pattern, patterns + prose)) == patterns


def test_no_word_is_lost_and_a_copy_changes_nothing():
    pieces = ["word", "Word", "end.", "-q", "-", "1.", ">", "a:", " ", " ", "   ", "\t", "\n", "\n"]
    for seed in range(draws(500)):
        text = "".join(random.Random(seed).choices(pieces, k=20))
        layout = Layout(Segment(text), is_prose=bool(seed % 2))
        assert layout.render(layout.segments).text == text
        shouted = layout.render([Segment(each.text.upper()) for each in layout.segments]).text
        assert "".join(shouted.lower().split()).replace(">", "") == (
            "".join(text.lower().split()).replace(">", "")
        )
