"""Seeded models in Mozilla's files, against the PyTorch twin."""

import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import sacrebleu
import torch
from tests.support import marian

from beamlet import Translator
from beamlet.bundle import SHORTLIST, Bundle
from beamlet.errors import BundleError
from beamlet.inference import OnnxModel
from beamlet.marian.bundle import NETWORK, read_bundle
from beamlet.marian.folder import read_folder
from beamlet.search import Request, SearchOptions, search
from beamlet_export.exporter import export_bundle
from beamlet_export.graph import transformer
from beamlet_export.graph.transformer import TransformerGraphs
from beamlet_export.loading import load_model
from beamlet_training.networks.firefox import FirefoxNetwork

SHARED = Path(__file__).parents[4] / "shared" / "data"
COMMON = 192  # of the 320 pieces
BEAM = SearchOptions(3, n_best=3, max_length_ratio=0.5)


def requests(lengths=(9, 1, 20, 4)):
    generator = np.random.default_rng(0)
    return [Request((*generator.integers(258, 296, n).tolist(), 0)) for n in lengths]


def export(folder, precision, has_shortlist=True):
    model, path = load_model(str(folder)), folder.with_name(f"{precision}-{has_shortlist}")
    export_bundle(model if has_shortlist else replace(model, lexicon=None), path, precision)
    return path


def allowed(source, pieces, two_vocabularies):
    """Worked out from the lists that were written, not from what was read."""
    lists = marian.seeded_lexicon(*pieces)
    if two_vocabularies:
        return list(range(pieces[1]))
    uses = Counter(i for translations in lists for i in translations)
    ranked = sorted(range(pieces[1]), key=lambda i: (i >= marian.ALWAYS, -uses[i], i))
    return sorted({*ranked[:COMMON], *source, *(i for piece in source for i in lists[piece])})


@torch.inference_mode()
def differences_from_twin(folder, bundle, asked):
    twin, differences = FirefoxNetwork.of(read_folder(folder)), []
    shape, has_shortlist = twin.shape, SHORTLIST in bundle.manifest.files
    pieces = shape.source_pieces, shape.target_pieces
    for request, found in zip(asked, search(OnnxModel(bundle), asked, BEAM), strict=True):
        source, length = torch.tensor([request.source]), torch.tensor([len(request.source)])
        listed = list(range(shape.target_pieces))
        if has_shortlist:
            listed = allowed(request.source, pieces, not shape.shares_embeddings)
        for hypothesis in found:
            ids = list(hypothesis.ids)
            assert set(ids[len(request.prefix) :]) <= set(listed)
            previous = torch.tensor([[0, *ids[:-1]]])
            logits = twin(source, length, previous, previous >= 0)
            expected = logits[range(len(ids)), ids] - logits[:, listed].logsumexp(1)
            differences += (expected.clamp(max=0).numpy() - hypothesis.log_probs).tolist()
    return np.abs(differences)


@pytest.fixture(scope="module", params=[False, True], ids=["one vocabulary", "two"])
def folder(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("firefox") / "files"
    return marian.write_folder(path, two_vocabularies=request.param)


@pytest.fixture(scope="module")
def int8(folder):
    return export(folder, "int8")


@pytest.mark.parametrize(
    ("shape", "two_vocabularies"), [("tiny", False), ("base-memory", True), ("base", False)]
)
def test_every_real_shape_matches_the_twin(shape, two_vocabularies, tmp_path):
    folder = marian.write_folder(tmp_path / "files", marian.SHAPES[shape], two_vocabularies)
    bundle = Bundle(export(folder, "float32"))
    assert differences_from_twin(folder, bundle, requests((9, 1, 4))).max() < 1e-4


@pytest.mark.parametrize("has_shortlist", [True, False])
def test_listed_and_forced_pieces_get_the_scores_of_the_twin(folder, has_shortlist):
    asked = [*requests(), Request((260, 270, 0), prefix=(100, 200, 300))]  # two are on no list
    exact, rounded = (
        differences_from_twin(folder, Bundle(export(folder, precision, has_shortlist)), asked)
        for precision in ("float32", "int8")
    )
    assert exact.max() < 1e-4
    assert rounded.mean() < 0.06


@pytest.mark.parametrize("options", [BEAM, SearchOptions(1, max_length_ratio=0.5)])
def test_no_bit_depends_on_the_batch_or_the_threads(int8, options):
    one, two = (OnnxModel(Bundle(int8), threads=threads) for threads in (1, 2))
    asked = requests((9, 1, 70, 4, 15, 16, 33, 7, 23))
    assert search(one, asked, options) == [search(two, [each], options)[0] for each in asked]


def test_rows_that_keep_their_place_as_on_a_gpu_give_the_same(int8):
    model = OnnxModel(Bundle(int8))
    expected = search(model, requests(), BEAM)
    model.encode = model.encode_in_fixed_rows
    found = search(model, requests(), BEAM)
    assert [[h.ids for h in each] for each in found] == [[h.ids for h in each] for each in expected]


def test_a_beam_wider_than_the_list_writes_only_listed_pieces(int8, folder):
    shape, source = read_folder(folder).shape, (260, 0)
    pieces = shape.source_pieces, shape.target_pieces
    options = SearchOptions(256, n_best=256, max_length=1)
    found, _ = search(OnnxModel(Bundle(int8)), [Request(source), *requests([40])], options)
    listed = set(allowed(source, pieces, not shape.shares_embeddings)) - {1}  # <unk> is banned
    written = {hypothesis.ids[0] for hypothesis in found}
    assert written <= listed
    assert len(written) == min(len(listed), 256)


def test_the_manifest_describes_the_model(int8):
    manifest = Bundle(int8).manifest
    assert (manifest.source_language, manifest.target_language) == ("en", "fr")
    assert (manifest.licence, manifest.alignment_heads) == ("MPL-2.0", ((1, 0),))


def test_prefixes_glossaries_and_scores_reach_past_the_shortlist(int8):
    with Translator(int8, threads=1) as translator:
        prefixed = translator.translate("The cat.", raw=True, prefix="Zèbre ü")
        assert prefixed.text.startswith("Zèbre ü")
        termed = translator.translate("The river.", glossary={"river": "fleuve"})
        assert "fleuve" in termed.text.lower()
        (scored,) = translator.score([("The cat.", "Zèbre ü")])
    assert scored.tokens[:-1] == prefixed.tokens[: len(scored.tokens) - 1]
    assert all(-50 < log_prob < 0 for _, log_prob in scored.tokens)


def test_explain_shows_the_search(int8, cli, tmp_path):
    result = cli("explain", "-m", int8, "The old dog.", "-o", tmp_path / "page.html")
    assert result.exit_code == 0, result.output
    assert "dog" in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize(("precision", "error"), [("float32", 1e-6), ("int8", 0.02)])
def test_training_reads_the_model_back_from_its_bundle(precision, error, tmp_path):
    """The layers are wide enough for every matrix to lie in the weights file."""
    folder = marian.write_folder(tmp_path / "files", (64, 96, 1), precision == "int8")
    bundle = Bundle(export(folder, precision))
    written, read = read_folder(folder), read_bundle(bundle)
    assert read.weights.keys() == written.weights.keys()
    for name, weight in written.weights.items():
        np.testing.assert_allclose(
            read.weights[name], weight, atol=error * np.abs(weight).max(), strict=True
        )
    assert read.lexicon.allowed(range(99)) == written.lexicon.allowed(range(99))
    assert replace(read, weights={}, lexicon=None) == replace(written, weights={}, lexicon=None)
    with np.load(bundle.path / NETWORK) as small:
        assert [name for name in small if small[name].ndim > 1] == ["lexicon"]


def test_a_dead_unit_with_a_bias_survives_rounding(tmp_path):
    """Its weights have no scale to speak of, and its bias is an integer at that scale."""
    folder = marian.write_folder(tmp_path / "files", packed=False)
    items = marian.seeded_items(marian.SMALL, (320, 320), False)
    items["decoder_l2_ffn_W1"][1][:, :24] = 0
    items["decoder_l2_ffn_b1"][1][:, :24] = 2
    next(folder.glob("model*")).write_bytes(marian.model_bytes(items))
    assert differences_from_twin(folder, Bundle(export(folder, "int8")), requests()).mean() < 0.06


def peaked(tmp_path, pair="enfr"):
    """As real models are: large logits, and inputs beyond the ranges that their products span."""
    folder = marian.write_folder(tmp_path / "files", packed=False, pair=pair)
    items = marian.seeded_items(marian.SMALL, (320, 320), False)
    for name, (_, values) in items.items():
        if name.endswith("QuantMultA"):
            values *= 3
        elif name.startswith("decoder_l2_ffn_ffn_ln_scale"):
            values *= 12
    items["Wemb_QuantMultA"][1][:] /= 12
    next(folder.glob("model*")).write_bytes(marian.model_bytes(items))
    return folder


@pytest.mark.parametrize("pair", ["enfr", "fren"])
def test_the_check_passes_a_sharply_peaked_model(tmp_path, pair):
    check = export_bundle(load_model(str(peaked(tmp_path, pair))), tmp_path / "bundle", "int8")
    assert check.spread > 5


@pytest.mark.parametrize("is_peaked", [False, True])
@pytest.mark.parametrize("fault", ["gates swapped", "keys unscaled", "biases lost"])
def test_the_check_fails_a_miswired_model(tmp_path, monkeypatch, fault, is_peaked):
    folder = peaked(tmp_path) if is_peaked else marian.write_folder(tmp_path / "files")
    ssru, linear = TransformerGraphs._ssru, transformer.linear

    def swapped(self, graph, index, block, rows):
        return ssru(
            self, graph, index, replace(block, candidate=block.forget, forget=block.candidate), rows
        )

    if fault == "gates swapped":
        monkeypatch.setattr(TransformerGraphs, "_ssru", swapped)
    elif fault == "keys unscaled":
        monkeypatch.setattr(transformer, "scaled_key", lambda block: block.key)
    else:
        monkeypatch.setattr(
            transformer, "linear", lambda rows, layer, p: linear(rows, replace(layer, bias=None), p)
        )
    with pytest.raises(BundleError, match="failed its check"):
        export(folder, "int8")
    assert list(tmp_path.iterdir()) == [folder]


def test_a_shortlist_may_end_before_the_vocabulary_does(tmp_path):
    folder = marian.write_folder(tmp_path / "files", packed=False)
    next(folder.glob("lex*")).write_bytes(marian.lexicon_bytes(marian.seeded_lexicon(319, 320)))
    assert read_folder(folder).lexicon.allowed([319]) == [*range(marian.ALWAYS), 319]


def test_converting_needs_no_pytorch(tmp_path):
    program = (
        "import sys; sys.modules['torch'] = sys.modules['transformers'] = None;"
        "from beamlet.cli import main; main()"
    )
    arguments = ["export", marian.write_folder(tmp_path / "files"), "-o", tmp_path / "bundle"]
    subprocess.run([sys.executable, "-c", program, *arguments], check=True, capture_output=True)
    assert Bundle(tmp_path / "bundle").manifest.family == "firefox"


@pytest.mark.skipif(not (SHARED / "firefox").exists(), reason="needs a model that Bergamot has run")
def test_greedy_output_is_mostly_that_of_bergamot(tmp_path):
    pairs = (SHARED / "tatoeba-en-fr" / "test.tsv").read_text("utf-8").splitlines()[::3]
    sources, references = zip(*(pair.split("\t") for pair in pairs), strict=True)
    theirs = (SHARED / "firefox" / "test.bergamot.fr").read_text("utf-8").splitlines()[::3]
    model = replace(load_model(str(SHARED / "firefox" / "enfr")), lexicon=None)
    export_bundle(model, tmp_path / "bundle", "int8")
    with Translator(tmp_path / "bundle", threads=1) as translator:
        ours = [result.text for result in translator.translate_batch(sources, raw=True)]
    assert np.mean(np.array(ours) == theirs) > 0.8
    bleu = [sacrebleu.corpus_bleu(lines, [references]).score for lines in (ours, theirs)]
    assert bleu[0] == pytest.approx(bleu[1], abs=1)
