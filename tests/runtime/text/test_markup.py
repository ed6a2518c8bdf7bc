"""Dress never changes a word, and comes back whole, well nested and on the right words."""

import random
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from tests.runtime.text.test_guarantee import hostile
from tests.support.tools import draws

from beamlet.engine.alignment import AttentionMap, piece_ranges
from beamlet.ranges import Range

SENTENCES = [
    "The shop is closed today.",
    "We have no money, and the children are playing outside!",
    "Send %d files to {name} at help@example.org",
    "Why Cats Sleep All Day",
    "Do NOT open the well-known door...",
    "a) It isn't H2O (or is it?)",
    "Go.",
    'He calls it "the best", and "{name}" too.',
]
NUMBERED = re.compile(r"</?x\d+>|<xm\d+/>")


def dressed(chooser, plain):
    """With tags and marks at any place, within words and spans too."""
    tags, unclosed = [], []
    for number in range(chooser.randint(1, 9)):
        while unclosed and chooser.random() < 0.6:
            tags.append(f"</x{unclosed.pop()}>")
        is_mark = chooser.random() < 0.3
        tags.append(f"<xm{number}/>" if is_mark else f"<x{number}>")
        unclosed += [] if is_mark else [number]
    tags += [f"</x{number}>" for number in reversed(unclosed)]
    spans = [range(m.start() + 1, m.end()) for m in re.finditer(r"%d|{name}|help@\S+|\d", plain)]
    places = [p for p in range(len(plain) + 1) if not any(p in span for span in spans)]
    for place, tag in zip(
        sorted(chooser.choices(places, k=len(tags)))[::-1], tags[::-1], strict=True
    ):
        plain = plain[:place] + tag + plain[place:]
    return plain


def parents(text):
    root = ElementTree.fromstring(f"<r>{''.join(NUMBERED.findall(text))}</r>")
    return sorted((child.tag, parent.tag) for parent in root.iter() for child in parent)


def check_dress(text, result, plain_result):
    assert NUMBERED.sub("", result.text).replace('"', "") == plain_result.text.replace('"', "")
    assert result.text.count('"') == text.count('"')
    assert parents(result.text) == parents(text)
    assert re.findall(r"<xm\d+/>", result.text) == re.findall(r"<xm\d+/>", text)


@pytest.mark.parametrize("has_attention", [True, False])
def test_random_dress_changes_no_word_under_a_hostile_model(through, has_attention):
    attend = through.random_attention if has_attention else None
    for seed in range(draws(100)):
        chooser = random.Random(seed)
        plain = " ".join(chooser.sample(SENTENCES, chooser.randint(1, 3)))
        text = dressed(chooser, plain)
        result, bare = (through(hostile(seed), t, attend=attend) for t in (text, plain))
        check_dress(text, result, bare)
        assert through(str, text, attend=attend).text == text


def test_random_dress_changes_no_word_of_a_real_model(translator):
    chooser = random.Random(0)
    texts = [dressed(chooser, plain) for plain in SENTENCES * 4]
    results = translator.translate_batch([*texts, *SENTENCES])
    for text, result, bare in zip(texts, results, results[len(texts) :] * 4, strict=False):
        check_dress(text, result, bare)


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        *((sign, sign) for sign in ["*", "**", "***", "_", "__", "~~", '"', "'", '\\"']),
        *[
            ("[", "](a_b.md)"),
            ("![", '](http://a.org/x "Title")'),
            ("[", "][ref]"),
            ("[b]", "[/b]"),
        ],
        *[("“", "”"), ("‘", "’"), ("« ", " »"), ("„", "“"), ("**_", "_**"), ("\u2068", "\u2069")],
        *[('<a href="x">', "</a>"), ("<0>", "</0>"), ("\x1b[1m", "\x1b[0m"), ('"<b>', '</b>"')],
    ],
)
def test_each_kind_of_pair_follows_its_words(through, opening, closing):
    text = f"I see the {opening}important{closing} question."
    assert [s.replace('"', "") for s in through.seen(text)] == ["I see the important question."]
    result = through(lambda _: "Je vois la question importante.", text)
    assert result.text == f"Je vois la question {opening}importante{closing}."


@pytest.mark.parametrize(
    "text",
    ["It is 2*3*4 or 2 * 3", "Take a [short] rest", "It's the dogs' food", "We loved the '90s"],
)
def test_signs_without_a_partner_are_text(through, text):
    manifest = through.with_placeholders("X1", "X2", "X3")
    assert re.sub(r"[^a-z']", "", *through.seen(text, manifest=manifest)) == re.sub(
        r"[^a-z']", "", text
    )


def word_for_word(links):
    """Attention that follows `links`, from each output word to a source word."""

    def attend(read, written):
        source, target = (
            [Range(*m.span()) for m in re.finditer(r"\w+|\S", t)] for t in (read, written)
        )
        words = [read[slice(*word)] for word in source]
        rows = [[word == links.get(written[slice(*t)]) for word in words] for t in target]
        return AttentionMap(np.array(rows, float), source, target)

    return attend


LINKS = {"Il": "He", "quitte": "exits", "la": "the", "voiture": "car", "rouge": "red", ".": "."}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He exits the <b>red</b> <i>car</i>.", "Il quitte la <i>voiture</i> <b>rouge</b>."),
        ("He exits <a>the <b>red</b> car.</a>", "Il quitte <a>la voiture <b>rouge</b>.</a>"),
        ("He e<x1>x</x1>its the red car.", "Il <x1>quitte</x1> la voiture rouge."),
        ("He exits <xm1/>the red car.", "Il quitte <xm1/>la voiture rouge."),
        ("He exits<xm1/> the red car.", "Il quitte<xm1/> la voiture rouge."),
        ("He <xm1/> exits <xm2/> the red car.", "Il <xm1/> quitte <xm2/> la voiture rouge."),
        ("He exits<sup>1</sup> the red car.", "Il quitte<sup>1</sup> la voiture rouge."),
        ("He ex\u00adits the red car.", "Il quitte la voiture rouge."),
        ('He exits "the red car."', 'Il quitte "la voiture rouge."'),
    ],
)
def test_marks_follow_the_attention(through, text, expected):
    result = through(lambda _: "Il quitte la voiture rouge.", text, attend=word_for_word(LINKS))
    assert (result.text, result.warnings) == (expected, ())


@pytest.mark.parametrize(
    ("text", "written", "expected"),
    [
        ("Drink H<sub>2</sub>O now", "Bois du H2O", "Bois du H<sub>2</sub>O"),
        ("See www.exam<wbr>ple.org now", "Vois donc ⟦0⟧", "Vois donc www.exam<wbr>ple.org"),
        ("Not <b>today</b>", "Pas aujourd'hui", "Pas <b>aujourd'hui</b>"),
        ("The <b>image</b>", "L'image", "L'<b>image</b>"),
        ('"No money."', "« Pas d'argent.", '"Pas d\'argent."'),
        ("No money.", "*Pas* \"d'argent.", "Pas d'argent."),
    ],
)
def test_marks_stand_between_words_unless_the_word_was_copied(through, text, written, expected):
    assert through(lambda _: written, text).text == expected


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Il lit « Le Jardin », pour ⟦0⟧.", "Il lit “Le Jardin”, pour {x}."),
        ('Il lit "Le Garden, pour ⟦0⟧.', "Il lit Le “Garden,” pour {x}."),
    ],
)
def test_a_quotation_within_a_sentence_is_shown_and_comes_back_whole(through, written, expected):
    text = "He reads “Garden,” for {x}."
    assert through.seen(text) == ['He reads "Garden," for ⟦0⟧.']
    assert through(lambda _: written, text).text == expected


def test_marks_leave_no_line_empty(through):
    text = "One <xm1/>two three <xm2/>four <xm3/>five six"
    result = through(lambda _: "Aa bb cc dd !", text, attend=through.random_attention)
    assert result.text == "Aa <xm1/>bb <xm2/>cc <xm3/>dd !"


def test_a_pair_that_gets_no_word_is_flagged(through):
    result = through(lambda _: "Bonjour", "<b>Good</b> <i>morning</i>")
    assert [warning.kind for warning in result.warnings] == ["fallback"]


def test_quotation_marks_become_english_in_english(through):
    manifest = replace(through.manifest, source_language="fr", target_language="en")
    assert through(lambda _: "Come in.", "« Entrez. »", manifest).text == "“Come in.”"


def test_tags_may_nest_to_any_depth(through):
    text = f"See {'<b>' * 3000}the{'</b>' * 3000} cat"
    assert through(str.upper, text).text == text.upper().replace("B>", "b>")


def test_only_sentences_with_dress_inside_are_aligned(through):
    asked = []
    text = '<b>One here.</b> "Two there." Three <i>too</i>. Four.'
    through(str.upper, text, attend=lambda read, _: asked.append(read))
    assert asked == ["Three too."]


@pytest.mark.parametrize("raw", [False, True])
def test_results_pair_up_sentences_and_words(translator, raw):
    text = "I bought a red car." if raw else "- <b>Hello!</b> I bought a **red** car for {name}."
    result = translator.translate(text, alignments=True, raw=raw)

    def read(pairs):
        return [(text[slice(*source)], result.text[slice(*target)]) for source, target in pairs]

    assert {("red", "rouge"), ("car", "voiture")} <= set(read(result.alignments))
    sources, targets = zip(*read(result.sentences), strict=True)
    assert " ".join(sources) == text.removeprefix("- ")
    assert " ".join(targets) == result.text.removeprefix("- ")
    assert translator.translate(text, raw=raw).alignments == ()


@pytest.mark.parametrize(
    ("pieces", "text", "spelt"),
    [
        (["▁A", "▁", "ca", "t", "</s>"], "A  cat", ["A", "ca", "ca", "t", None]),
        (["▁a", "<0xC3>", "<0xB8>", "b"], "aøb", ["a", "ø", "ø", "b"]),
        (["Ġcaf", "Ã©", "Ġnoir"], "café noir", ["caf", "é", "noir"]),
        (["▁", "fi", "ve", "▁", "<unk>"], "ﬁve 王", ["ﬁ", "ﬁ", "ve", "王", "王"]),
    ],
)
def test_pieces_are_found_in_their_text(pieces, text, spelt):
    assert [r and text[slice(*r)].strip() for r in piece_ranges(pieces, text)] == spelt
