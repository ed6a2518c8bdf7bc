import gzip
import random
import shutil

import numpy as np
import pytest
from tests.support import marian

from beamlet.errors import BundleError
from beamlet.marian import binary
from beamlet.marian.folder import holds_firefox_model, languages_in, read_folder

MODEL, LEXICON = "model.enfr.intgemm.alphas.bin", "lex.50.50.enfr.s2t.bin"
VOCABULARY = "vocab.enfr.spm"


@pytest.fixture
def folder(tmp_path):
    return marian.write_folder(tmp_path / "enfr", packed=False)


def edit(path, change):
    path.write_bytes(change(path.read_bytes()))


def rewrite(folder, **changed):
    items = marian.seeded_items(marian.SMALL, (320, 320), False) | changed
    kept = {name: item for name, item in items.items() if item}
    (folder / MODEL).write_bytes(marian.model_bytes(kept))


@pytest.mark.parametrize("two", [False, True])
def test_weights_ranges_and_lists_are_those_that_were_written(tmp_path, two):
    model = read_folder(marian.write_folder(tmp_path, two_vocabularies=two))
    pieces = model.shape.source_pieces, model.shape.target_pieces
    items = {
        name: values for name, (_, values) in marian.seeded_items(marian.SMALL, pieces, two).items()
    }
    for ours, theirs in [
        ("decoder.1.feed_forward.expand.weight", items["decoder_l2_ffn_W1"].T),
        ("encoder.0.attention.key.weight", items["encoder_l1_self_Wk"].T),
        ("source_embedding.weight", items["encoder_Wemb" if two else "Wemb"]),
    ]:
        assert np.abs(model.weights[ours] - theirs).max() <= np.abs(theirs).max() / 253
    multiplier = items["decoder_Wemb_QuantMultA" if two else "none_QuantMultA"].item()
    assert model.input_ranges["projection"] == pytest.approx(127 / multiplier)
    assert [
        row[row > 0].tolist() for row in model.lexicon.translations[:, : marian.BEST]
    ] == marian.seeded_lexicon(*pieces)
    assert (model.source_vocabulary != model.target_vocabulary) == two


def test_packed_and_unpacked_files_may_lie_side_by_side(folder):
    plain = read_folder(folder)
    marian.write_folder(folder)
    (folder / VOCABULARY).unlink()
    assert read_folder(folder).source_vocabulary == plain.source_vocabulary


def test_float32_matrices_are_not_stored_transposed(folder):
    weight = np.arange(32 * 48, dtype=np.float32).reshape(32, 48)
    rewrite(folder, encoder_l1_ffn_W1=(marian.FLOAT32, weight))
    assert (read_folder(folder).weights["encoder.0.feed_forward.expand.weight"] == weight.T).all()


@pytest.mark.parametrize(
    ("pair", "languages"),
    [
        ("enfr", ("en", "fr")),
        ("deen", ("de", "en")),
        ("de-fr", ("de", "fr")),
        ("hbsen", ("sh", "en")),
        ("enzh_hant", ("en", "zh-Hant")),
        ("zh_hanten", ("zh-Hant", "en")),
        ("intgemm", (None, None)),
    ],
)
def test_languages_come_from_the_file_name(pair, languages):
    assert languages_in(f"model.{pair}.intgemm.alphas.bin.gz") == languages


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("type", "s2s"),
        ("dec-cell", "gru"),
        ("transformer-decoder-autoreg", "self-attention"),
        ("transformer-ffn-activation", "swish"),
        ("transformer-preprocess", "n"),
        ("transformer-rnn-projection", True),
        ("right-left", True),
        ("dim-vocabs", [320, 320, 320]),
        ("dim-emb", 30),
        ("enc-depth", 10**9),
        ("transformer-heads", 0),
        ("transformer-guided-alignment-layer", 3),
    ],
)
def test_another_network_is_refused_by_the_name_of_its_setting(tmp_path, name, value):
    with pytest.raises(BundleError, match=f"its {name} is .*, and Beamlet implements only"):
        read_folder(marian.write_folder(tmp_path, config={name: value}))


NOT_FINITE = marian.FLOAT32, np.full((1, 32), np.nan, np.float32)
DAMAGE = {
    "lacks a file named model": lambda f: (f / MODEL).unlink(),
    "lacks a file named vocab": lambda f: (f / VOCABULARY).unlink(),
    "lacks a file named trgvocab": lambda f: (f / VOCABULARY).rename(f / f"src{VOCABULARY}"),
    "more than one model": lambda f: shutil.copy(f / MODEL, f / "model.ende.bin"),
    "alphas.bin is damaged .it ends too early": lambda f: edit(f / MODEL, lambda d: d[:-300]),
    "s2t.bin is damaged .it ends too early": lambda f: edit(f / LEXICON, lambda d: d[:-1]),
    "damaged .Compressed file ended": lambda f: edit(f / MODEL, lambda d: gzip.compress(d)[:-99]),
    "damaged .CRC": lambda f: edit(f / MODEL, lambda d: gzip.compress(d)[:-8] + bytes(8)),
    "not a model in Marian's": lambda f: (f / MODEL).write_text("<html>404: not found</html>"),
    "not a shortlist in Marian's": lambda f: (f / LEXICON).write_text("le the 0.5\n" * 9),
    "Git LFS": lambda f: (f / MODEL).write_text("version https://git-lfs.github.com/spec/v1"),
    "SentencePiece cannot read": lambda f: edit(f / VOCABULARY, lambda d: d[:-9]),
    "has 304 pieces": lambda f: (f / VOCABULARY).write_bytes(marian.vocabulary(marian.FRENCH, 304)),
    "shortlist of another": lambda f: (f / LEXICON).write_bytes(
        marian.lexicon_bytes([[999]] * 320)
    ),
    "decoder_l2_rnn_bf is missing": lambda f: rewrite(f, decoder_l2_rnn_bf=None),
    "decoder_l2_rnn_bf is not finite": lambda f: rewrite(f, decoder_l2_rnn_bf=NOT_FINITE),
    "encoder_l1_ffn_b1 has the shape": lambda f: rewrite(f, encoder_l1_ffn_b1=NOT_FINITE),
    "type 0x4102": lambda f: rewrite(f, Wemb=(0x4102, np.zeros((2, 2), np.int16))),
    "configuration is missing": lambda f: rewrite(f, **{"special:model.yml": None}),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_damage_is_named(folder, message):
    DAMAGE[message](folder)
    assert holds_firefox_model(folder)
    with pytest.raises(BundleError, match=message):
        read_folder(folder)


def test_a_file_that_unpacks_past_the_limit_is_refused(folder, monkeypatch):
    monkeypatch.setattr(binary, "MAX_BYTES", 2**20)
    (folder / MODEL).write_bytes(gzip.compress(bytes(2**21), 1))
    with pytest.raises(BundleError, match="larger than 1 MB"):
        read_folder(folder)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "header"), [(MODEL, 7000), (LEXICON, 200)])
def test_a_changed_byte_in_a_header_never_gives_a_traceback(folder, name, header):
    chooser, sound, refused = random.Random(0), (folder / name).read_bytes(), 0
    for _ in range(60):
        data = bytearray(sound)
        data[chooser.randrange(header)] = chooser.randrange(256)
        (folder / name).write_bytes(data)
        try:
            read_folder(folder)
        except BundleError:
            refused += 1
    assert refused > 30
