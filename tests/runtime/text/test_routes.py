"""Routes, with the bundled weights under other labels: the words are odd, but predictable."""

import pickle

import pytest
from tests.support.store import relabelled_model

from beamlet import Alignment, BundleError, OptionError, Translator
from beamlet.ranges import Range
from beamlet.text.detected import language_changes
from beamlet.text.routes import _chained, _merged

GERMAN = "Ich habe heute leider keine Zeit für einen langen Spaziergang."


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    relabelled_model(folder / "de-en", "de", "en")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BEAMLET_MODELS", str(folder))
        yield folder


@pytest.fixture(scope="module")
def pivot(filled):
    with Translator(source="deu", target="FR", threads=1) as opened:
        yield opened


def test_a_pivot_is_one_model_after_the_other(pivot, translator):
    texts = ["I am hungry.", "", "Good luck. The children eat bread at home."]
    english = [result.text for result in translator.translate_batch(texts)]
    expected = [result.text for result in translator.translate_batch(english)]
    assert [result.text for result in pivot.translate_batch(texts)] == expected != english
    assert (pivot.source_language, pivot.target_language) == ("de", "fr")
    assert pickle.loads(pickle.dumps(pivot)).translate(texts[0]).text == expected[0]


def test_spans_and_terms_cross_both_steps(pivot):
    text = "Tom has {count} <b>red</b> cars at https://example.org/a."
    found = pivot.translate(text, glossary={"cars": "Zorglubs", "dog": "chien"}).text
    for kept in ("{count}", "<b>", "</b>", "https://example.org/a", "Zorglubs"):
        assert found.count(kept) == 1


def test_options_for_the_output_shape_the_second_step_alone(pivot, translator):
    english = translator.translate("I am hungry.").text
    options = {"prefix": "Le", "n_best": 3, "min_length": 6}
    found, expected = (
        pivot.translate("I am hungry.", **options),
        translator.translate(english, **options),
    )
    assert [r.text for r in (found, *found.alternatives)] == [
        r.text for r in (expected, *expected.alternatives)
    ]


def test_ranges_run_from_the_first_source_to_the_last_translation(pivot):
    text = "  Good night.   I am hungry."
    found = pivot.translate(text, alignments=True)
    assert [text[slice(*pair.source)] for pair in found.sentences] == [
        "Good night.",
        "I am hungry.",
    ]
    assert found.sentences[-1].target.end == len(found.text)
    assert {text[slice(*pair.source)] for pair in found.alignments} & {"night", "hungry"}


def test_sentences_that_the_steps_split_differently_are_merged():
    def pairs(*edges):
        return [Alignment(Range(a, b), Range(c, d)) for a, b, c, d in edges]

    first = pairs((0, 5, 0, 9), (6, 9, 10, 14), (10, 20, 15, 19))
    second = pairs((0, 4, 0, 3), (5, 9, 4, 8), (10, 19, 9, 30))
    assert _merged(_chained(first, second)) == tuple(pairs((0, 5, 0, 8), (6, 20, 9, 30)))


def test_a_text_in_another_language_is_flagged_through_either_step(pivot, translator):
    def kinds(opened, text):
        return [warning.kind for warning in opened.translate(text).warnings]

    assert "language" in kinds(translator, GERMAN)
    assert "language" in kinds(pivot, "I am sorry that I have no time for a long walk today.")
    assert "language" not in kinds(pivot, GERMAN)


def test_auto_routes_each_text_by_itself(pivot, translator):
    french = "Je n'ai malheureusement pas le temps de me promener aujourd'hui."
    with Translator(source="auto", target="fr", threads=1) as detecting:
        found = detecting.translate_batch([GERMAN, "Where is the station?", french, "42"])
        assert [result.detected_language for result in found] == ["de", "en", "fr", None]
        assert found[0].text == pivot.translate(GERMAN).text
        assert found[1].text == translator.translate("Where is the station?").text
        assert [result.text for result in found[2:]] == [french, "42"]
        assert detecting.detect(GERMAN) == "de"
        with pytest.raises(BundleError, match="beamlet models add es-fr"):
            detecting.translate("Lamentablemente hoy no tengo tiempo para dar un paseo largo.")


def test_what_cannot_be_served_is_refused_at_once(pivot, filled):
    with pytest.raises(BundleError, match="beamlet models add fi-en"):
        Translator(source="fi", target="en")
    with pytest.raises(OptionError, match="only from de"):
        Translator(filled / "de-en", source="es")
    with pytest.raises(OptionError, match="one model"):
        pivot.score([("Ja.", "Oui.")])


def test_a_term_is_kept_through_a_pivot_though_markup_divides_it(pivot):
    found = pivot.translate("Tom has <b>red</b> cars.", glossary={"red cars": "green house"})
    assert "green house" in found.text.replace("<b>", "").replace("</b>", "")


def test_a_pivot_takes_a_term_whose_translation_is_a_symbol(pivot):
    assert "%" in pivot.translate("Tom has ten percent.", glossary={"percent": "%"}).text


@pytest.mark.parametrize("step", [1, -1])
def test_a_short_sentence_in_another_script_has_its_own_language(step):
    sentences = ["I saw a black cat.", "Это было написано по-русски."][::step]
    changes = filter(None, language_changes(" ".join(sentences), ["en"]))
    assert [found.language for _, found in changes] == ["en", "ru"][::step]
