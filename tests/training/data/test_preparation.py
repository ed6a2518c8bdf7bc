import random

import numpy as np
import pytest

from beamlet.errors import InputError
from beamlet.marian.binary import Lexicon
from beamlet_training.data import held_out, shortlist
from beamlet_training.data.corpora import Corpus, hold_out, survey_corpus
from beamlet_training.data.dataset import Dataset
from beamlet_training.data.pieces import Vocabularies
from beamlet_training.data.presentation import Presenter
from beamlet_training.data.vocabulary import train_vocabulary

TEXT = "open the file of files save it now ouvrir le fichier de erreur error Open Save Error 27.,%"


@pytest.fixture(scope="module")
def vocabularies():
    return Vocabularies.load(train_vocabulary([TEXT] * 10, 450))


def corpus_of(tmp_path, pairs):
    (tmp_path / "a.tsv").write_text("".join(f"{source}\t{target}\n" for source, target in pairs))
    return Corpus(tmp_path / "a.tsv")


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        (
            ("Open <b>the file</b>", "Ouvrir <b>le fichier</b>"),
            [("Open the file", "Ouvrir le fichier")],
        ),
        (("Open {a} of {b}", "De {b}, ouvrir {a}"), [("Open ⟦0⟧ of ⟦1⟧", "De ⟦1⟧, ouvrir ⟦0⟧")]),
        (("Open %d files", "Ouvrir %d fichiers"), [("Open 27 files", "Ouvrir 27 fichiers")]),
        (("Open it. Save it.", "Ouvre. Sauve."), [("Open it.", "Ouvre."), ("Save it.", "Sauve.")]),
        (("Open it. Save it.", "Ouvre et sauve."), [("Open it. Save it.", "Ouvre et sauve.")]),
        (("OPEN THE FILE", "OUVRIR LE FICHIER"), [("Open the file", "Ouvrir le fichier")]),
        (("Open", ""), [("", "")]),
    ],
)
def test_pairs_are_presented_as_the_runtime_will(vocabularies, pair, expected):
    assert list(Presenter(vocabularies, "en", "fr").present([pair])) == expected


@pytest.mark.parametrize("target", ["Ouvrir le fichier", "Ouvrir {b}", "Ouvrir {a} de {a}"])
def test_a_target_with_other_placeholders_is_skipped(vocabularies, target):
    presenter = Presenter(vocabularies, "en", "fr")

    assert (list(presenter.present([("Open {a} now", target)])), presenter.unfit) == ([], 1)


def test_the_held_out_part_is_seeded_and_shares_no_source(tmp_path):
    pairs = [(form.format(n), "x") for n in range(200) for form in ("open {}", "Open {}...")]
    rest, dev = hold_out(corpus_of(tmp_path, pairs), seed=1)

    numbers = [{source.strip("Oopen .") for source, _ in part} for part in (rest, dev)]
    assert (len(dev), len(list(rest))) == (10, 380)
    assert numbers[0].isdisjoint(numbers[1])
    assert hold_out(corpus_of(tmp_path, pairs[::-1]), seed=1)[0].held_out == rest.held_out
    assert hold_out(corpus_of(tmp_path, pairs), seed=2)[0].held_out != rest.held_out


@pytest.mark.parametrize(("sources", "size"), [(1, 0), (2, 1), (100, 5), (1000, 10)])
def test_the_held_out_part_has_limits(monkeypatch, sources, size):
    monkeypatch.setattr(held_out, "MAX_PAIRS", 10)

    assert len(held_out.choose_held_out([(f"a {n}", "b") for n in range(sources)] * 2, 1)) == size


@pytest.mark.parametrize("read", [lambda c: survey_corpus(c, [], 1), lambda c: hold_out(c, 1)])
def test_a_corpus_of_long_pairs_says_so(tmp_path, read):
    with pytest.raises(InputError, match=r"every pair in .* is too long"):
        read(corpus_of(tmp_path, [("word " * 500, "mot")] * 3))


def test_a_widened_shortlist_allows_the_old_pieces_and_every_target(vocabularies, monkeypatch):
    monkeypatch.setattr(shortlist, "_NEW_TRANSLATIONS", 1)
    chooser, size = random.Random(0), len(vocabularies.source)
    pairs = [[" ".join(chooser.choices(TEXT.split(), k=3)) for _ in "st"] for _ in range(50)]
    data = Dataset(pairs, vocabularies, 100)
    old = Lexicon(4, np.random.default_rng(0).integers(size, size=(size, 3), dtype=np.uint16))

    new = shortlist.widen_shortlist(old, data)

    assert all(set(old.allowed([piece])) <= set(new.allowed([piece])) for piece in range(size))
    assert all(set(data.targets[row]) <= set(new.allowed(data.sources[row])) for row in range(50))
    monkeypatch.setattr(shortlist, "MAX_TRANSLATIONS", 3)
    assert shortlist.widen_shortlist(old, data) is None
