"""Markup never changes a word, and comes back whole, well nested and on the right words."""

import random
import re

import numpy as np
import pytest
from tests.runtime.text.test_guarantee import hostile
from tests.support.tools import draws

from beamlet.engine.alignment import AttentionMap, piece_ranges
from beamlet.ranges import Range
from beamlet.text.segment import PLACEHOLDER, Code, Segment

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
OTHER_SCRIPTS = {
    "zh en": ["商店今天不开门。", "我们没有钱，孩子们在外面玩！", "他说：“明天见。”"],
    "th en": ["วันนี้ร้านปิด", "เด็กกำลังเล่นอยู่ข้างนอก และเราไม่มีเงิน"],
    "ar en": ["المتجر مغلق اليوم.", "ليس لدينا مال، والأطفال يلعبون في الخارج!"],
}


def marked_up(chooser, plain):
    """A segment with pairs and points at any place, within words and spans too."""
    codes, unclosed = [], []
    for number in range(chooser.randint(1, 9)):
        while unclosed and chooser.random() < 0.6:
            codes.append(Code("closing", unclosed.pop()))
        is_point = chooser.random() < 0.3
        codes.append(Code("standalone" if is_point else "opening", number))
        unclosed += [] if is_point else [number]
    codes += [Code("closing", number) for number in reversed(unclosed)]
    places = sorted(chooser.choices(range(len(plain) + 1), k=len(codes)))
    return Segment(plain, tuple(c._replace(place=p) for c, p in zip(codes, places, strict=True)))


def structure(codes):
    """Each pair or point with its parent, and the points in their order."""
    parents, unclosed = {}, [None]
    for code in codes:
        if code.kind == "closing":
            assert unclosed.pop() == code.payload
        else:
            parents[code.payload] = unclosed[-1]
            unclosed += [code.payload] * (code.kind == "opening")
    assert unclosed == [None]
    return parents, [code.payload for code in codes if code.kind == "standalone"]


def check_markup(segment, result, plain_result):
    assert result.text == plain_result.text
    assert structure(result.codes) == structure(segment.codes)
    places = [code.place for code in result.codes]
    assert places == sorted(places)
    assert places[-1] <= len(result.text)


@pytest.mark.parametrize("has_attention", [True, False])
@pytest.mark.parametrize("languages", ["en fr", *OTHER_SCRIPTS])
def test_random_markup_changes_no_word_under_a_hostile_model(through, languages, has_attention):
    options = {"attend": through.random_attention if has_attention else None}
    options["languages"] = languages
    for seed in range(draws(60)):
        chooser = random.Random(seed)
        plain = " ".join(chooser.choices(OTHER_SCRIPTS.get(languages, SENTENCES), k=seed % 3 + 1))
        segment = marked_up(chooser, plain)
        result, bare = (through(hostile(seed), t, **options) for t in (segment, Segment(plain)))
        check_markup(segment, result, bare)
        assert through(str, segment, **options).segment == segment


@pytest.mark.parametrize("written", ["Anmelden", "登录", "เข้าสู่ระบบ", "تسجيل", "请立即登录。"])
def test_random_markup_fits_around_a_translation_of_one_word(through, written):
    for seed in range(draws(60)):
        segment = marked_up(random.Random(seed), "Sign in right now.")
        result = through(lambda _: written, segment, attend=through.random_attention)
        check_markup(segment, result, Segment(written))


def test_random_markup_changes_no_word_of_a_real_model(translator):
    chooser = random.Random(0)
    segments = [marked_up(chooser, plain) for plain in SENTENCES * 4]
    results = translator.translate_segments([*segments, *map(Segment, SENTENCES)])
    for segment, result, bare in zip(segments, results, results[len(segments) :] * 4, strict=False):
        check_markup(segment, result, bare)


def test_placeholders_are_told_apart_when_the_model_moves_them(through):
    first, second = Code("placeholder", "first"), Code("placeholder", "second")
    segment = Segment.of([first, f" saw {PLACEHOLDER} and ", second])
    result = through(lambda _: "⟦2⟧ et ⟦1⟧ vus par ⟦0⟧", segment)
    parts = [part if isinstance(part, str) else part.payload for part in result.segment.parts()]
    assert parts == ["second", f" et {PLACEHOLDER} vus par ", "first"]


def test_nothing_in_a_segments_text_is_markup(through):
    assert through.seen(Segment("Put a <div> or <b>x</b> here")) == ["Put a ⟦0⟧ or ⟦1⟧ x ⟦2⟧ here"]


def test_a_segment_that_is_split_and_joined_is_the_same():
    for seed in range(draws(100)):
        chooser = random.Random(seed)
        segment = marked_up(chooser, SENTENCES[1])
        pieces = segment.split(chooser.sample(range(1, len(segment.text)), 3))
        assert len(pieces) == 4
        for piece in pieces:
            kinds = [code.kind for code in piece.codes]
            assert kinds.count("opening") == kinds.count("closing")
        assert Segment.joined(pieces) == segment


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        *((sign, sign) for sign in ["*", "**", "***", "_", "__", "~~", '\\"']),
        *[
            ("[", "](a_b.md)"),
            ("![", '](http://a.org/x "Title")'),
            ("[", "][ref]"),
            ("[b]", "[/b]"),
        ],
        *[("**_", "_**"), ("\u2068", "\u2069")],
        *[('<a href="x">', "</a>"), ("<0>", "</0>"), ("\x1b[1m", "\x1b[0m")],
    ],
)
def test_each_kind_of_pair_follows_its_words(through, opening, closing):
    text = f"I see the {opening}important{closing} question."
    assert through.seen(text) == ["I see the important question."]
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
        ("He e<u>x</u>its the red car.", "Il <u>quitte</u> la voiture rouge."),
        ("He exits <wbr>the red car.", "Il quitte <wbr>la voiture rouge."),
        ("He exits<wbr> the red car.", "Il quitte<wbr> la voiture rouge."),
        ("He <wbr> exits <wbr> the red car.", "Il <wbr> quitte <wbr> la voiture rouge."),
        ("He exits<sup>1</sup> the red car.", "Il quitte<sup>1</sup> la voiture rouge."),
        ("He ex\u00adits the red car.", "Il quitte la voiture rouge."),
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
        ("No money.", "*Pas* \"d'argent.", "Pas d'argent."),
    ],
)
def test_marks_stand_between_words_unless_the_word_was_copied(through, text, written, expected):
    assert through(lambda _: written, text).text == expected


def test_marks_leave_no_line_empty(through):
    text = "One <wbr>two three <wbr>four <wbr>five six"
    result = through(lambda _: "Aa bb cc dd !", text, attend=through.random_attention)
    assert result.text == "Aa <wbr>bb <wbr>cc <wbr>dd !"


def test_a_pair_that_gets_no_word_is_flagged(through):
    result = through(lambda _: "Bonjour", "<b>Good</b> <i>morning</i>")
    assert [warning.kind for warning in result.warnings] == ["fallback"]


def test_tags_may_nest_to_any_depth(through):
    text = f"See {'<b>' * 3000}the{'</b>' * 3000} cat"
    assert through(str.upper, text).text == text.upper().replace("B>", "b>")


def test_only_sentences_with_markup_inside_are_aligned(through):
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
