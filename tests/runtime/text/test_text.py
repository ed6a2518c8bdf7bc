from dataclasses import replace
from itertools import pairwise
from unicodedata import normalize

import pytest

from beamlet import Glossary, InputError, OptionError
from beamlet.engine.tokenizers import load_tokenizer
from beamlet.models.store import open_bundle


def kinds(result):
    return [warning.kind for warning in result.warnings]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Dr. Lee is here. He paid 3.5 dollars.", ["Dr. Lee is here.", "He paid 3.5 dollars."]),
        ("  One.\tTwo.\n\nThree ", ["One.", "Two.", "Three"]),
        ("See https://a.org/x.y. It works.", ["See ⟦0⟧.", "It works."]),
        ("- <b>Save</b> it 🎉", ["Save it"]),
        ("<p><b>One. Two.</b></p>", ["One.", "Two."]),
        ("Hi {first} {last}, bye", ["Hi ⟦0⟧, bye"]),
        ("WHERE AM I?", ["Where am I?"]),
        ("I don’t un\u00adder\u00adstand.", ["I don't understand."]),
        ("(Optional. Leave it empty.)", ["Optional.", "Leave it empty."]),
        ('"Stop. Put it down." "Why?" he asked.', ["Stop.", "Put it down.", '"Why?" he asked.']),
        ("It weighs approx. five tons. ok", ["It weighs approx. five tons. ok"]),
        ("im here. where are you", ["im here.", "where are you"]),
        ("<No items found>", ["⟦0⟧ No items found ⟦1⟧"]),
        ("See example.com/help/contact-us or Example.org.", ["See ⟦0⟧ or ⟦1⟧."]),
        ("Open C:\\Users\\My Documents\\notes.txt or docs\\readme.txt", ["Open ⟦0⟧ or ⟦1⟧"]),
        ("Line one\\nLine two", ["Line one", "Line two"]),
        ("It is 5 ℃", ["It is 5 ⟦0⟧"]),
        ("Error: no file", ["Error: no file"]),
        ("Error | no file", ["Error", "no file"]),
        *((text, []) for text in ["", " \t", "---", "42", "🙂", "www.a.org", "{n} <b>%s</b>"]),
    ],
)
def test_what_the_model_is_given(through, text, sentences):
    assert through.seen(text) == sentences


@pytest.mark.parametrize(
    "text",
    [
        "  One.  Two!\u2028Three\r\n",
        'Press <a href="x">here</a>, then (quickly) pay $5 at 10:30 and/or 50% later.',
        "NO, NO, NO! I SAID {name}.",
        "no, no, no, no",
        "The 王芳 file… is `a b` 🎉 at C:\\tmp\\x.",
        "Use {w}x{h}px, file{n}.txt, H<sub>2</sub>O and Acme® at 50%-off, etc",
        "He said: “你好。再见。” (See it. Now!) Don`t go, it`s a BMW X5.",
        "word " * 600,
    ],
    ids=lambda text: text[:20],
)
@pytest.mark.parametrize("marks", [("⟦0⟧", "⟦1⟧", "⟦2⟧"), ("X1", "X2", "X3")])
def test_a_model_that_copies_changes_nothing(through, text, marks):
    spec = replace(through.manifest.tokenizer, placeholders=marks)
    result = through(str, text, replace(through.manifest, tokenizer=spec))
    assert result.text == text
    assert set(kinds(result)) <= {"untranslated"}


def test_long_text_is_cut_at_clauses_then_words_and_nothing_is_lost(through):
    clause = "the small dog ran to the big house"
    assert set(through.seen(", ".join([clause] * 8))) <= {
        ", ".join([clause] * count) + end for count in (1, 2) for end in ("", ",")
    }
    words = [f"{a}{b}{c}" for a in "bcdfghjklm" for b in "aeiouy" for c in "bdgklmnprt"]
    assert " ".join(through.seen(" ".join(words))).split() == words
    assert "".join(through.seen("qz" * 500)) == "qz" * 500


def test_capitals_are_restored_around_spans(through):
    assert through(lambda _: "Où est ⟦0⟧ ?", "WHERE IS {name}?").text == "OÙ EST {name} ?"


def test_the_model_may_move_spans_but_not_positional_ones(through):
    def swap(source):
        return "⟦1⟧ vu par ⟦0⟧"

    moved, kept = through(swap, "{a} saw {b}"), through(swap, "%s saw %c")
    assert (moved.text, kinds(moved)) == ("{b} vu par {a}", [])
    assert (kept.text, kinds(kept)) == ("%s vu par %c", ["fallback"])


def test_a_dropped_span_is_retried_and_then_placed_by_rule(through):
    text = "Hello {name}, come in."
    retried = through(lambda _: "Salut, entre.", text, retry=lambda _: "Salut ⟦0⟧, entre.")
    assert (retried.text, kinds(retried)) == ("Salut {name}, entre.", [])
    placed = through(lambda _: "Salut ami, entre donc.", text)
    assert (placed.text, kinds(placed)) == ("Salut {name} ami, entre donc.", ["fallback"])


@pytest.mark.parametrize(
    ("source", "written", "text", "flags"),
    [
        ("dog", "chien chien chien", "chien", ["loop"]),
        ("dog", "chien, chien.", "chien", ["loop"]),
        ("Children", "Anak-anak", "Anak-anak", []),
        ("Go home.", "Rentre à la à la à la à la maison.", "Rentre à la maison.", ["loop"]),
        ("Fine.", "Bieeeeeeeeeeeen.", "Bien.", ["loop"]),
        ("No, no, no!", "Non, non, non !", "Non, non, non !", []),
        ("We remember.", "Nous nous souvenons.", "Nous nous souvenons.", []),
        ("It is 3.5 or 1,200.", "C'est 3,5 ou 1 200.", "C'est 3,5 ou 1 200.", []),
        ("It is 3.5 metres.", "C'est 35 mètres.", "C'est 35 mètres.", ["digits"]),
        ("This rather long sentence has many words.", "Oui.", "Oui.", ["short"]),
        ("It is summer.", "C'est l'\ufffdté.", "C'est l'\ufffdté.", ["character"]),
        ("Hello there.", "...", "Hello there.", ["untranslated"]),
        ("It is so very late.", "It is so very late.", "It is so very late.", ["untranslated"]),
        ("Hahaha.", "Ha ha ha.", "Ha ha ha.", []),
        ("The USA", "Les É.-U.", "Les É.-U.", []),
        ("It is -5 or 0.125.", "C'est 5 ou 0,125.", "C'est 5 ou 0,125.", ["digits"]),
    ],
)
def test_faults_are_mended_or_flagged(through, source, written, text, flags):
    result = through(lambda _: written, source)
    assert (result.text, kinds(result)) == (text, flags)


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("The Car and the carpet", ["auto"]),
        ("a race\u00a0 car", ["bolide"]),
        ("The Driver’s seat", ["siège"]),
        ("Tell us about the US.", ["États-Unis"]),
        ("I like C++ and .NET!", ["C++", ".NET"]),
        ("我的汽车很好", ["car"]),
    ],
)
def test_glossary_terms_match_whole_words_longest_first(text, targets):
    terms = {"car": "auto", "race car": "bolide", "US": "États-Unis", "C++": "C++", ".NET": ".NET"}
    found = Glossary(terms | {"汽车": "car", "driver's seat": "siège"}).find(text, 0, len(text))
    assert [term.target for term in found] == targets


def test_an_unmet_term_is_flagged(through):
    result = through(lambda _: "Mon automobile.", "My car.", glossary=Glossary({"car": "auto"}))
    assert kinds(result) == ["term"]


def test_a_term_that_the_model_cannot_write_is_still_used(through):
    glossary = Glossary({"car": "Škoda", "Łódź": "Lodz"})
    assert through(str, "My car is in Łódź.", glossary=glossary).text == "My Škoda is in Lodz."


def test_a_sentence_is_built_around_its_terms(translator):
    result = translator.translate(
        "I sold my car to Beamlet.", glossary={"car": "bagnole", "Beamlet": "Beamlet"}
    )
    assert {"bagnole", "Beamlet"} <= set(result.text.rstrip(".").split())
    assert "voiture" not in result.text
    assert "term" not in kinds(result)


def test_a_second_try_reads_the_targets_of_the_missing_terms(through):
    glossary = Glossary({"cars": "autos", "dog": "toutou", "Tom": "Tom", "red": "rouge"})
    result = through(
        lambda text: "Voitures, Tom, chien rouge.",
        "Cars scare Tom and his <b>red dog</b>.",
        retry=str,
        glossary=glossary,
    )
    assert result.text == "Autos scare Tom and his <b>red toutou</b>."


def test_a_term_too_long_for_the_models_input_is_not_put_there(through):
    read = []
    glossary = Glossary({"car": "très " * 2000 + "belle voiture"})
    through(lambda text: read.append(text) or "Ma voiture.", "My car.", glossary=glossary)
    assert read == ["My car.", "My car."]


def test_a_term_after_several_stops_is_flagged(through):
    output = "J'ai vendu ma voiture. Elle est vendue, vendue. Bagnole."
    result = through(lambda text: output, "I sold my car.", glossary=Glossary({"car": "bagnole"}))
    assert "term" in kinds(result)


@pytest.mark.parametrize(
    ("text", "is_one_word"),
    [("anticonstitutionnellement", True), ("il a un chat", False), ("l'eau, oui !", False)],
)
def test_pieces_fuse_only_within_a_word(text, is_one_word):
    tokenizer = load_tokenizer(open_bundle(None))
    joints = [tokenizer.fuses(*pair) for pair in pairwise(tokenizer.encode_target(text))]
    assert set(joints) == {is_one_word}


@pytest.mark.parametrize("rows", ["car\tauto\ncar\tvoiture\n", "car\tauto\ndog\t\n"])
def test_an_ambiguous_glossary_file_is_refused(rows, tmp_path):
    (tmp_path / "terms.tsv").write_text(rows)
    with pytest.raises(InputError, match=r"terms\.tsv"):
        Glossary.from_file(tmp_path / "terms.tsv")


@pytest.mark.parametrize("term_form", ["NFC", "NFD"])
@pytest.mark.parametrize("text_form", ["NFC", "NFD"])
def test_a_glossary_reads_accents_however_they_are_stored(term_form, text_form):
    text = normalize(text_form, "An éclair or a café crème.")
    terms = {"éclair": "éclair", "café crème": "crème"}
    glossary = Glossary(
        {normalize(term_form, s): normalize(term_form, t) for s, t in terms.items()}
    )
    assert [term.target for term in glossary.find(text, 0, len(text))] == ["éclair", "crème"]


@pytest.mark.parametrize(
    ("written", "kinds"),
    [
        ("Ma voiture est rouge.bagnole.", ["term"]),
        ("Ma voiture est rouge ! La bagnole", ["term"]),
        ("Elle est rouge.'au ma bagnole est là.", ["term"]),
        ("Elle est rouge. Ma bagnole est là.", []),
        ("Ma bagnole est rouge.", []),
        ("Elle est rouge, M. Bagnole.", []),
    ],
)
def test_a_term_after_the_end_of_its_sentence_is_flagged(through, written, kinds):
    result = through(lambda _: written, "My car is red.", glossary=Glossary({"car": "bagnole"}))
    assert [warning.kind for warning in result.warnings] == kinds


def test_each_use_of_a_term_counts(through, translator):
    text, glossary = "My car hit your car.", Glossary({"car": "bagnole"})
    once = through(lambda _: "Ma voiture a heurté ta bagnole.", text, glossary=glossary)
    assert kinds(once) == ["term"]
    assert translator.translate(text, glossary=glossary).text.count("bagnole") == 2


def test_a_prefix_cannot_add_a_span(translator):
    with pytest.raises(OptionError, match="'<b>', which"):
        translator.translate("You are right.", prefix="<b>Tu")


@pytest.mark.parametrize("escape", ["\x1b", "\\033", "\\e"])
def test_terminal_colour_codes_are_kept_as_tags_are(through, escape):
    text = "^[2K^[1;32mThe ^[4mred^[0m car.^[m".replace("^", escape)
    expected = text.replace("The", "THE").replace("red", "RED").replace("car", "CAR")
    assert through(str.upper, text).text == expected
