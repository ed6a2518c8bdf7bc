import re

import pytest
import srt
import webvtt
from tests.runtime.documents.formats.helpers import (
    hostile,
    numbered_units,
    sample,
    shout,
    translate,
    units,
)
from tests.support.tools import draws

from beamlet.errors import InputError

TIMING = "00:00:01,000 --> 00:00:02,000\n"
HEADS = {"srt": f"1\n{TIMING}", "vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\n"}
FERRY = "The ferry leaves at dawn, whether or not we are on it."


def translate_cue(text, model, format="srt"):
    return translate(HEADS[format] + text, format, model).removeprefix(HEADS[format])


def test_srt_units():
    assert numbered_units(sample("film.srt"), "srt") == [
        (3, FERRY),
        (8, "Are you <x1>sure</x1>?"),
        (9, "Quite sure."),
        (17, "Fish & chips at the café."),
    ]


def test_vtt_units():
    assert numbered_units(sample("talk.vtt"), "vtt") == [
        (15, FERRY),
        (19, "Are you <x1>sure</x1>?"),
        (20, "Quite sure."),
        (23, "Fish & <xm1/>chips at <xm2/>the café."),
    ]


@pytest.mark.parametrize("name", ["film.srt", "talk.vtt"])
def test_only_the_words_change(name):
    translated = translate(sample(name), name[-3:], shout)
    assert "THE FERRY LEAVES AT DAWN,\nWHETHER" in translated
    assert translated.lower() == sample(name).lower()


@pytest.mark.parametrize(
    ("cue", "expected"),
    [
        ("Ready?\n-Yes.", "X\n-X"),
        ("- Ready? - Yes.", "- X - X"),
        ("Wait. - no, go", "X"),
        ("<i>– Ready?\n– Yes.</i>", "<i>– X\n– X</i>"),
        (">> Ready?\n>> Yes.", ">> X\n>> X"),
        ("<v A>Ready? <v B>Yes.", "<v A>X <v B>X"),
        ("It was\n\nlate", "X"),
        ("\n1984", "\n1984"),
        ("{\\i1}<b>Go{\\i0}", "{\\i1}<b>X{\\i0}"),
    ],
)
def test_speakers_and_their_marks(cue, expected):
    assert translate_cue(cue, lambda _: "X") == expected


@pytest.mark.parametrize(
    ("cue", "translation", "expected"),
    [
        ("a\nb", "Short enough.", "Short enough."),
        ("a", FERRY, "The ferry leaves at dawn,\nwhether or not we are on it."),
        ("- a\n- b", FERRY, f"- {FERRY}\n- {FERRY}"),
        ("a", "x" * 24 + " - " + "y" * 26, "x" * 24 + " -\n" + "y" * 26),
        ("a", "渡" * 12 + "，" + "船" * 11, "渡" * 12 + "，\n" + "船" * 11),
        ("a", " \n", "a"),
    ],
)
def test_wrapping(cue, translation, expected):
    assert translate_cue(cue, lambda _: translation) == expected


def test_styling_moves_with_its_words_while_timestamps_keep_their_order():
    cue = "a <00:01.200><i>red</i> <00:01.500><b>car</b>"
    translation = "une <xm1/><x4>auto</x4> <xm3/><x2>rouge</x2>"
    expected = "une <00:01.200><b>auto</b> <00:01.500><i>rouge</i>"
    assert translate_cue(cue, lambda _: translation, "vtt") == expected


def test_text_that_looks_like_a_tag_stays_text():
    assert translate_cue("a &lt;u&gt; <i>b</i>", shout, "vtt") == "A &lt;U&gt; <i>B</i>"


def test_srt_has_look_alikes_for_what_it_cannot_escape():
    assert translate_cue("a", lambda _: "1 < 2 --> <b {\\i1") == "1 < 2 → ‹b ｛\\i1"


def test_cues_need_neither_numbers_nor_blank_lines():
    assert units(f"{TIMING}One\n2\n{TIMING}{TIMING}Three --> four", "srt") == [
        "One",
        "Three --> four",
    ]
    timing = "00:01.000 --> 00:02.000\n"
    assert units(f"WEBVTT\n{timing} \nOne\n{timing}{timing}Two", "vtt") == ["One", "Two"]


@pytest.mark.parametrize(
    ("name", "read"),
    [
        (
            "film.srt",
            lambda text: [(c.index, c.start, c.end, c.proprietary) for c in srt.parse(text)],
        ),
        (
            "talk.vtt",
            lambda text: [(c.identifier, c.start, c.end) for c in webvtt.from_string(text)],
        ),
    ],
)
def test_no_translation_changes_the_structure(name, read):
    def skeleton(text):
        markup = sorted(re.findall(r"</?\w[^<>]*>|\{\\an8\}", text))
        return read(text), markup, text.count("-->"), text.count("\n\n")

    for seed in range(draws(100)):
        translated = translate(sample(name), name[-3:], hostile(seed))
        assert skeleton(translated) == skeleton(sample(name))


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("srt", "Just prose.", "line 1: expected a timing"),
        ("srt", f"1\n{TIMING}a\n\n2\nb", "line 6: expected a timing"),
        ("srt", f"1\n{TIMING}a\n00:00:03,000 -> 00:00:04,000\nb", "line 4: expected a timing"),
        ("srt", HEADS["srt"] + "a" * 4001, "line 3: a cue is longer than the limit"),
        ("srt", HEADS["srt"] + "<i>" * 257, "line 3: tags are nested deeper"),
        ("vtt", HEADS["srt"], "line 1: expected WEBVTT"),
        ("vtt", f"WEBVTT\n\n1\n{TIMING}a", "line 4: expected a timing"),
        ("vtt", HEADS["vtt"] + "a\n\nlost", "line 6: expected a timing"),
        ("vtt", HEADS["vtt"] + "a\n\n00:03.000 -> 00:04.000\nb", "line 6: expected a timing"),
    ],
)
def test_malformed(format, text, message):
    with pytest.raises(InputError, match=f"file, {message}"):
        units(text, format)


def film(*cues, pause=0.1):
    def time(seconds):
        return f"00:00:{seconds:06.3f}".replace(".", ",")

    starts = [number * (1 + pause) for number in range(len(cues))]
    return "".join(
        f"{number}\n{time(start)} --> {time(start + 1)}\n{cue}\n\n"
        for number, (start, cue) in enumerate(zip(starts, cues, strict=True), 1)
    )


@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        (["We will not", "sail", "today."], ["We will not <xm1/>sail <xm2/>today."]),
        (["<i>We will not</i>", "<i>sail.</i>"], ["We will not <xm1/>sail."]),
        (["I once met", "Ann there."], ["I once met <xm1/>Ann there."]),
        (["WE WILL NOT", "SAIL."], ["WE WILL NOT <xm1/>SAIL."]),
        (["Ask Mr.", "Lee."], ["Ask Mr. <xm1/>Lee."]),
        (["I hoped...", "...to stay."], ["I hoped <xm1/>to stay."]),
        (["- Go.\n- I will not", "go."], ["Go.", "I will not <xm1/>go."]),
        (["I hoped...", "Go home."], ["I hoped...", "Go home."]),
        (["I was about to--", "stop it."], ["I was about to--", "stop it."]),
        (["We will not", "- stop it."], ["We will not", "stop it."]),
        (["Chapter One", "It was late."], ["Chapter One", "It was late."]),
        (["We will not", "♪", "sail."], ["We will not", "sail."]),
        (["♪ We sail\nall night ♪", "♪ and day"], ["We sail", "all night", "and day"]),
        (
            ["[wind]\nwho is it?", "(SIGHS) Me. [door]"],
            ["wind", "who is it?", "SIGHS", "Me.", "door"],
        ),
        (["ROSE: Hi\n<i>DR. BELL:</i> hello"], ["Hi", "hello"]),
        (["MAN (on radio): Over."], ["on radio", "Over."]),
        (["Bill: Hi.", "Bill: Go.", "Note: Run."], ["Hi.", "Go.", "Note: Run."]),
        (["It is (I think) late."], ["It is (I think) late."]),
    ],
)
def test_sentences_across_cues_and_what_keeps_its_line(cues, expected):
    assert units(film(*cues), "srt") == expected
    assert translate(film(*cues), "srt", shout).lower() == film(*cues).lower()


def test_a_pause_an_option_and_a_limit_keep_cues_apart():
    cues = ["We will not", "sail."]
    assert units(film(*cues, pause=5), "srt") == cues
    assert translate(film(*cues), "srt", lambda _: "X", cue_by_cue=True) == film("X", "X")
    assert len(units(film(*["and so on", "and on"] * 10), "srt")) == 3


@pytest.mark.parametrize(
    ("translation", "expected"),
    [
        ("Nous ne <xm1/>partirons pas ce soir.", ["Nous ne", "partirons pas ce soir."]),
        ("<xm1/>Nous ne partirons pas ce soir.", ["Nous ne partirons", "pas ce soir."]),
        ("Nous ne partirons pas ce soir<xm1/>.", ["Nous ne partirons", "pas ce soir."]),
        ("Non.<xm1/>", ["Non.", "Non."]),
    ],
)
def test_a_sentence_is_shared_out_and_no_cue_is_left_empty(translation, expected):
    source = film("We will not be", "sailing tonight.")
    assert translate(source, "srt", lambda _: translation) == film(*expected)


def test_no_translation_of_joined_cues_changes_their_structure():
    source = film("We <b>will</b> not...", "...sail <i>so very</i> far", "<u>today.</u>")
    for seed in range(draws(100)):
        cues = list(srt.parse(translate(source, "srt", hostile(seed))))
        assert [cue.start for cue in cues] == [cue.start for cue in srt.parse(source)]
        for cue in cues:
            assert re.search(r"\w", cue.content)
            assert all(cue.content.count(f"<{t}>") == cue.content.count(f"</{t}>") for t in "biu")


def test_a_cue_number_with_a_dot_is_not_text():
    assert units(f"1\n{TIMING}One\n\n2.\n{TIMING}Two", "srt") == ["One", "Two"]


def test_webvtt_spaces_ruby_and_language():
    text = "WEBVTT\nlang: en\n\n00:01.000 --> 00:02.000\nOne.\n \n<ruby>Two<rt>x</rt></ruby> up."
    assert units(text, "vtt") == ["One. <x1>Two<xm2/></x1> up."]
    translated = translate(text, "vtt", shout, "fr")
    assert translated.startswith("WEBVTT\nlang: fr\n")
    assert translated.endswith("ONE. <ruby>TWO<rt>x</rt></ruby> UP.")
