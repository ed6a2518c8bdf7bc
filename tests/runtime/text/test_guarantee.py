"""Protected spans come back exactly as often as they went in, whatever the model does."""

import random
import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.support.tools import draws

SPANS = [
    *("{name}", "{{user}}", "${total}", "{% if a %}", "{0:>5}", "$HOME", "%1$s", "%(path)s"),
    *("https://example.org/a_b?x=1&y=(2)", "www.example.com/p", "help@example.org", "&nbsp;"),
    *("`make -j4`", "<br/>", '<img src="a.png">', "C:\\Users\\me", "4817263", "m²"),
    *("🎉", "👩‍👩‍👧", "🇫🇷", "王芳", "Dvořák", "~", "≥"),
]
WORDS = ["the", "Cat", "sees", "no", "dog,", "here.", "Why?", "END", "X1", "3", "-", "\n", "(a)"]
JUNK = ["<i>", "</b>", "%s", "%", "{", "}", "<", "`", "http://evil.example", "a@b.cc", "$", "\\n"]
MASK_TOKENS = ["⟦0⟧", "⟦1⟧", "⟦7⟧", "X1", "X2", "X9", "X12"]
SEEDS = st.integers(0, 10**9)


def hostile(seed):
    """Drops, repeats and reorders tokens, fuses them, and invents spans and mask tokens."""
    chooser = random.Random(seed)

    def write(source):
        tokens = re.findall(r"⟦\d⟧|\w+|\S", source)
        tokens = [token for token in tokens for _ in range(chooser.choice([0, 1, 1, 1, 2]))]
        tokens += chooser.sample([*JUNK, *MASK_TOKENS, "mot", "été"], chooser.randint(0, 3))
        if chooser.random() < 0.7:
            chooser.shuffle(tokens)
        return "".join(token + chooser.choice(["", " ", " "]) for token in tokens)

    return write


@pytest.fixture(scope="module", params=["pieces", "codes", "none"])
def attack(request, through):
    marks = {"pieces": through.manifest.tokenizer.placeholders, "codes": ("X1", "X2"), "none": ()}
    spec = replace(through.manifest.tokenizer, placeholders=marks[request.param])
    manifest = replace(through.manifest, tokenizer=spec)
    return lambda seed, text: through(hostile(seed), text, manifest).text


@given(SEEDS, st.lists(st.sampled_from(SPANS + WORDS * 2), max_size=30).map(" ".join))
@settings(max_examples=draws(200))
def test_every_span_comes_back_as_often_and_none_is_invented(attack, seed, text):
    output = attack(seed, text)
    for span in [*SPANS, "<i>", "</b>", "%s", "http://", "a@b.cc", "\n"]:
        assert output.count(span) == text.count(span), span


def element(children):
    pairs = st.tuples(st.sampled_from("abi"), st.lists(children, min_size=1, max_size=3))
    return pairs.map(lambda pair: f"<{pair[0]}>{' '.join(pair[1])}</{pair[0]}>")


MARKUP = st.recursive(st.sampled_from(["cat", "Go home.", "<x/>", "{n}"]), element, max_leaves=8)


def shape(node):
    return node.tag, sorted(map(shape, node))


@given(SEEDS, st.lists(MARKUP, max_size=4).map(" and ".join))
@settings(max_examples=draws(150))
def test_tags_stay_well_nested(attack, seed, text):
    before, after = (ElementTree.fromstring(f"<r>{t}</r>") for t in (text, attack(seed, text)))
    for root in (before, after):
        assert len(root.findall(".//x")) == text.count("<x/>")
        for parent in root.findall(".//x/.."):  # a lone tag stands for a word, and moves like one
            for lone in parent.findall("x"):
                parent.remove(lone)
    assert shape(after) == shape(before)


@given(SEEDS, st.lists(st.sampled_from(["%s", "%d", "%5.2f", "has", "files."]), max_size=12))
@settings(max_examples=draws(100))
def test_positional_placeholders_keep_their_order(attack, seed, parts):
    output = attack(seed, " ".join(parts))
    assert re.findall(r"%(?:s|d|5\.2f)", output) == [part for part in parts if "%" in part]


@given(SEEDS, st.text(st.sampled_from("ab .<>{}%s`/:@$\\é王🎉\u200b\u00ad\u0301’\t1"), max_size=40))
@settings(max_examples=draws(200))
def test_any_text_keeps_what_the_model_cannot_write(attack, seed, text):
    output = attack(seed, text)
    assert [output.count(c) for c in "<>{}`\\王🎉\t"] == [text.count(c) for c in "<>{}`\\王🎉\t"]
