import random
from collections import Counter
from importlib import import_module
from pathlib import Path

import pytest
import torch

from beamlet_training.checkpoint import load_checkpoint
from beamlet_training.data.vocabulary import load_vocabulary

MODEL = Path(__file__).parents[2] / "models" / "en-fr"


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(MODEL / "wider")
    return import_module


def test_europarl_is_joined_up_and_aligned_past_an_untranslated_sentence(script):
    english = "The Commission ' s report is excellent .\nWho knows why ?\nI accept the amendment ."
    french = "Le rapport de la Commission est excellent .\nJ' accepte l' amendement ."

    assert list(script("europarl").aligned_pairs(english, french, {})) == [
        ("The Commission's report is excellent.", "Le rapport de la Commission est excellent."),
        ("I accept the amendment.", "J'accepte l'amendement."),
    ]


def test_a_message_gets_mask_tokens_that_follow_its_placeholders(script):
    read = script("corpus")._as_the_model_reads

    assert read(("<b>{user}</b> in %(room)s", "%(room)s a <b>{user}</b>")) == (
        "⟦0⟧ in ⟦1⟧",
        "⟦1⟧ a ⟦0⟧",
    )
    assert read(("Delete %(name)s", "Supprimer")) is None


def test_an_extended_vocabulary_keeps_the_old_pieces_and_learns_a_new_word(script, tmp_path):
    extend, old = script("extend_vocabulary"), load_checkpoint(MODEL / "checkpoint.safetensors")
    size = old.model.vocabulary_size

    vocabulary = extend.extended_vocabulary(old.vocabulary, Counter(subsidiarity=9), size + 20)
    extend.with_vocabulary(old, vocabulary).save(tmp_path / "new.safetensors")

    new = load_checkpoint(tmp_path / "new.safetensors")
    before, after = load_vocabulary(old.vocabulary), load_vocabulary(new.vocabulary)
    assert len(after.encode("subsidiarity")) == 1 < len(before.encode("subsidiarity"))
    assert after.encode("I am hungry.") == before.encode("I am hungry.")
    assert torch.equal(new.weights["embedding.weight"][:size], old.weights["embedding.weight"])


def test_lost_letters_come_back_unless_the_damaged_form_is_a_word_too(script):
    speller = script("typography").Speller(["un cœur", "ma sœur", "sur le toit"])

    assert speller.mended(("a heart on it", "un cur sur lui"))[1] == "un cœur sur lui"
    assert speller.mended(("the word cur", "le mot cur"))[1] == "le mot cur"


def test_french_gets_one_typography_and_no_quotation_marks_of_its_own(script):
    tidied = script("typography").tidied

    assert tidied(('Say "yes"!', "Dis “oui”!")) == ('Say "yes"!', "Dis « oui » !")
    assert tidied(("Yes, he said.", "« Oui », a-t-il dit."))[1] == "Oui, a-t-il dit."


def test_a_name_is_replaced_on_both_sides_with_its_elision(script):
    names = script("names").Names(["Ingrid"], ["Olsen"], ["a train"] * 3, random.Random(0))

    pairs = {names.renamed(("Tom's Train", "Le Train de Tom")) for _ in range(50)}

    new = {(f"{n}'s Train", f"Le Train d'{n}") for n in ("Ingrid", "Olsen", "Ingrid Olsen")}
    assert pairs == {*new, ("Tom's Train", "Le Train de Tom")}


def test_a_lone_word_is_taken_from_people_or_borne_out_by_sentences(script):
    answers = [("Horse", "Cheval"), ("Sudden", "Sud"), ("Save", "Sauver")]
    human = [("Save", "Enregistrer"), ("Save the horses!", "Sauvez les chevaux !")]
    distilled = [("A sudden noise.", "Un bruit soudain."), ("My horse.", "Mon cheval.")]

    words = script("lone_words").lone_words(answers, human, distilled)

    assert dict(words) == {"Horse": "Cheval", "Save": "Enregistrer"}
