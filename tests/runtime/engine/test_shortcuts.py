"""What saves time must change no result."""

import numpy as np
import pytest
from tests.support import tiny

from beamlet import Translator
from beamlet.engine.loaded_model import LoadedModel
from beamlet.engine.operations import Align, Search
from beamlet.models.store import bundled_model
from beamlet.search import Request, SearchOptions


@pytest.mark.parametrize("beam_size", [1, 4])
@pytest.mark.parametrize("is_transformer", [False, True])
def test_a_searchs_own_attention_is_that_of_a_second_pass(tiny_bundle, beam_size, is_transformer):
    model = LoadedModel(tiny_bundle if is_transformer else bundled_model(), "cpu", 1)
    sources = [
        (*model.tokenizer.encode_source(text), model.manifest.target.end)
        for text in tiny.sentences(6)
    ]
    options = SearchOptions(beam_size, n_best=beam_size, max_length=20, max_length_ratio=1)
    found = Search(model, options, 8).run(
        [Request(s, wants_attention=True) for s in sources], 1, lambda: None
    )
    for source, ranked in zip(sources, found, strict=True):
        again = Align(model, 8).run([Request(source, each.ids) for each in ranked], 1, lambda: None)
        for hypothesis, weights in zip(ranked, again, strict=True):
            np.testing.assert_allclose(hypothesis.attention, weights, atol=0.02)


def test_markup_takes_no_second_pass(translator, monkeypatch):
    monkeypatch.setattr(Align, "run", lambda *arguments: pytest.fail("a second pass"))
    assert translator.translate("I saw a <b>black</b> cat.").text == "J'ai vu un chat <b>noir</b>."


def test_a_search_without_scores_writes_the_same(translator):
    texts = tiny.sentences(20)
    scored, plain = (
        translator.translate_batch(texts, beam_size=1, scores=s) for s in (True, False)
    )
    assert [result.text for result in scored] == [result.text for result in plain]
    assert all(one.score < 0 == other.score for one, other in zip(scored, plain, strict=True))


def test_only_the_sentence_that_changed_is_translated_again(monkeypatch):
    searched, run = [], Search.run
    monkeypatch.setattr(
        Search, "run", lambda self, r, *rest: searched.extend(r) or run(self, r, *rest)
    )
    with Translator() as translator:
        first = translator.translate("I am hungry. It is late.")
        assert translator.translate("I am hungry. It is late.") == first
        translator.translate("I am hungry. It is very late.")
        assert len(searched) == 3
        assert translator.translate("I am hungry.", max_length=2).text != "J'ai faim."
