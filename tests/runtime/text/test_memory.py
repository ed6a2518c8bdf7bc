import random

import pytest
from tests.support import tiny
from tests.support.store import relabelled_model

from beamlet import InputError, Memory, OptionError, Translator, translate_document
from beamlet.engine.operations import Search
from beamlet.text.memory import entries

PAIRS = [
    ("Restart the kernel", "Relancer le moteur"),
    ("Stop the kernel", "Stopper le moteur"),
    ("Restart the server", "Relancer le serveur"),
    ("Set the maximum width", "Régler la largeur maximale"),
    ("Show the maximum size", "Montrer la taille maximale"),
    ("Keep 12 copies of the file", "Garder 12 exemplaires du fichier"),
]


@pytest.fixture
def no_model(monkeypatch):
    monkeypatch.setattr(Search, "run", lambda *arguments: pytest.fail("the model ran"))


@pytest.mark.parametrize(
    ("entry", "text", "expected"),
    [
        (("Open it", "ouvrez ça !"), "  Open it\n", "  ouvrez ça !\n"),
        (("Copy {a} to {b}", "{b} reçoit {a}"), "Copy {x} to {a}", "{a} reçoit {x}"),
        (("Copy %s to %s", "%2$s reçoit %1$s"), "Copy %s to %s", "%2$s reçoit %1$s"),
        (
            ("a <b>red</b> car", "une auto <b>rouge</b>"),
            "a <i>red</i> car",
            "une auto <i>rouge</i>",
        ),
        (("Open Paris", "Ouvrir Paris"), "Open <b>Paris</b>", "Ouvrir <b>Paris</b>"),
        (("Open <b>it</b>", "Ouvrez <b>ça</b>"), "Open it", "Ouvrez ça"),
    ],
)
def test_an_exact_match_is_the_persons_text_with_the_new_markup(
    translator, no_model, entry, text, expected
):
    result = translator.translate(text, memory=Memory([entry]))
    assert (result.text, result.match, result.warnings) == (expected, (*entry, 1), ())


def test_the_same_context_wins_and_then_the_latest(translator, no_model, tmp_path):
    entry = 'msgctxt "{}"\nmsgid "Book"\nmsgstr "{}"\n\n'
    (path := tmp_path / "fr.po").write_text(
        entry.format("verb", "Réserver") + entry.format("noun", "Livre"), "utf-8"
    )
    memory = Memory.from_file(path)
    assert translator.translate("Book", memory=memory).text == "Livre"
    catalog = translate_document(translator, entry.format("verb", ""), "po", memory=memory).text
    assert 'msgstr "Réserver"' in catalog
    assert "# Memory, 100%" in catalog
    memory.add("Book", "Bouquin")
    assert translator.translate("Book", memory=memory).text == "Bouquin"


@pytest.mark.parametrize("beam_size", [1, 4])
def test_similar_entries_lend_their_words(translator, beam_size):
    text = "Restart the kernel now"
    result = translator.translate(text, memory=Memory(PAIRS), beam_size=beam_size)
    assert "Relancer" not in translator.translate(text, beam_size=beam_size).text
    assert "Relancer" in result.text
    assert result.match[:2] == PAIRS[0]
    assert 0.5 < result.match.similarity < 1


@pytest.mark.parametrize(
    ("text", "wrong"), [("Set the minimum width", "maxim"), ("Keep 30 copies of the file", "12")]
)
def test_a_word_that_differs_is_the_models_to_translate(translator, text, wrong):
    assert wrong not in translator.translate(text, memory=Memory(PAIRS)).text


@pytest.mark.parametrize(
    ("entry", "text", "wrong"),
    [
        (("Count from 1 to 9", "Comptez de 1 à 9"), "Count from 9 to 1", "1 à 9"),
        (("It costs $5 today", "Ça coûte 5 $ aujourd'hui"), "It costs €5 today", "$"),
        (("Move %s to %s", "Vers %2$s, bouger %1$s"), "Move %s to %s now", "Vers"),
    ],
)
def test_order_and_signs_are_not_taken_from_an_entry_unflagged(translator, entry, text, wrong):
    result = translator.translate(text, memory=Memory([entry]))
    assert wrong not in result.text or "memory" in dict(result.warnings)


def test_an_exact_match_does_not_override_what_is_protected(translator):
    memory = Memory([("Open Drive", "Ouvrir Lecteur")])
    assert "Drive" in translator.translate("Open Drive", memory=memory, protect=["Drive"]).text


def test_a_glossary_and_markup_work_beside_it(translator):
    options = {"memory": Memory(PAIRS), "glossary": {"kernel": "cœur"}}
    text = translator.translate("Restart the <b>kernel</b> at {time}", **options).text
    assert all(part in text for part in ("Relancer", "<b>cœur</b>", "{time}"))


@pytest.mark.parametrize("beam_size", [1, 3])
@pytest.mark.parametrize("is_transformer", [False, True])
def test_a_result_depends_on_neither_the_batch_nor_earlier_calls(
    tiny_bundle, beam_size, is_transformer
):
    rng, path = random.Random(0), tiny_bundle if is_transformer else None
    sources = tiny.sentences(30)
    memory = Memory((source, " ".join(reversed(source.split()))) for source in sources)
    memory.is_projects = True  # its translations are in no language
    texts = [
        " ".join(rng.sample(s.split(), len(s.split()))[1:] or ["So"]) for s in sources[:10]
    ] + ["Zzz"]
    options = {"memory": memory, "beam_size": beam_size, "max_length": 16}
    with Translator(path, cache=False) as together, Translator(path, cache=False) as apart:
        alone = [apart.translate(text, **options) for text in reversed(texts)][::-1]
        assert together.translate_batch(texts, **options) == alone
        assert together.translate_batch(texts, **options | {"memory": None}) != alone
        assert alone[-1] == apart.translate("Zzz", **options | {"memory": None})


def test_a_pivot_is_steered_through_the_english_of_the_sources(store):
    relabelled_model(store / "de-en", "de", "en")
    with Translator(source="de", target="fr") as translator:
        text, memory = (
            "Stop the red kernel",
            Memory([("Stop the big kernel", "Stopper le gros moteur")]),
        )
        steered = translator.translate(text, memory=memory)
        assert steered.match.source == "Stop the big kernel"
        assert steered.tokens != translator.translate(text).tokens


def test_what_cannot_serve_as_a_memory_is_refused(translator, tmp_path, monkeypatch):
    (empty := tmp_path / "fr.po").write_text('msgid "a"\nmsgstr ""\n')
    with pytest.raises(InputError, match="no finished translation"):
        Memory.from_file(empty)
    german = [
        (
            f"The file {n} could not be saved",
            f"Die Datei {n} konnte leider nicht gespeichert werden",
        )
        for n in range(5)
    ]
    with pytest.raises(OptionError, match="are in de, not in fr"):
        translator.translate("Hello", memory=Memory(german))
    for pairs in (5, [None], [("a\ud800", "b")]):
        with pytest.raises(InputError):
            Memory(pairs)
    monkeypatch.setattr(entries, "MAX_ENTRIES", 3)
    with pytest.raises(InputError, match="at most 3 entries"):
        Memory(PAIRS)
