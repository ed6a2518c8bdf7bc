"""Exported Transformers against `generate()` and their own tokenizers."""

from functools import partial

import numpy as np
import pytest
import torch
import transformers
from tests.support import tiny
from torch.nn.utils.rnn import pad_sequence
from transformers.models.t5.modeling_t5 import T5Attention

from beamlet import OptionError, Translator
from beamlet.bundle import Bundle
from beamlet.engine.tokenizers import load_tokenizer
from beamlet.inference import OnnxModel
from beamlet.search import Request, SearchOptions, search
from beamlet_export.exporter import export_bundle
from beamlet_export.families import bart, t5
from beamlet_export.loading import load_model
from beamlet_export.reference import NumpyReference

FAMILIES = {
    "t5": (tiny.t5_folder, "translation_en_to_de"),
    "flan-t5": (partial(tiny.t5_folder, gated=True), "translation_en_to_de"),
    "marian": (tiny.marian_folder, None),
    "marian-separate": (partial(tiny.marian_folder, separate=True, activation="relu"), None),
    "bart": (tiny.bart_folder, None),
}
NEWS = [
    "The council said on Tuesday that the bridge would stay closed until spring.",
    "Prices rose by 2.4 percent, less than economists had expected.",
    "Nobody was hurt.",
    "According to the report, most of the money went to schools in the north of the country.",
]


class Pair:
    """An original model beside its float32 export."""

    def __init__(self, source, task, folder):
        self.model = load_model(str(source), task)
        export_bundle(self.model, folder / "bundle", "float32")
        self.bundle = Bundle(folder / "bundle")
        self.ours = OnnxModel(self.bundle)
        self.original = transformers.AutoModelForSeq2SeqLM.from_pretrained(source).eval()
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(source)

    def requests(self, texts):
        spec, encode = self.bundle.manifest.tokenizer, load_tokenizer(self.bundle).encode_source
        inner = (encode(spec.source_prefix + text) for text in texts)
        return [Request((*spec.source_start, *ids, *spec.source_end)) for ids in inner]

    def generate(self, requests, options):
        """For each request, its `n_best` outputs. One batch is several times quicker."""
        sources = [torch.tensor(request.source) for request in requests]
        beams = {
            "length_penalty": options.length_penalty,
            "early_stopping": options.stop == "beam-full",
        }
        rows = self.original.generate(
            pad_sequence(sources, batch_first=True),
            attention_mask=pad_sequence(list(map(torch.ones_like, sources)), batch_first=True),
            num_beams=options.beam_size,
            num_return_sequences=options.n_best,
            min_length=options.min_length + 1,
            max_length=options.max_length + 1,
            no_repeat_ngram_size=options.no_repeat_ngram,
            **(beams if options.beam_size > 1 else {}),
        )[:, 1:].tolist()
        end = self.ours.target_ids.end
        rows = [tuple(row[: row.index(end) + 1] if end in row else row) for row in rows]
        return [rows[i : i + options.n_best] for i in range(0, len(rows), options.n_best)]

    @torch.no_grad()
    def log_probs(self, request, ids):
        previous = torch.tensor([[self.ours.target_ids.start, *ids[:-1]]])
        logits = self.original(torch.tensor([request.source]), decoder_input_ids=previous).logits
        return logits[0].log_softmax(-1)[range(len(ids)), ids].tolist()

    def assert_same(self, texts, options):
        requests = self.requests(texts)
        found = search(self.ours, requests, options)
        assert [[each.ids for each in ranked] for ranked in found] == self.generate(
            requests, options
        )
        for request, ranked in zip(requests, found, strict=True):
            best = ranked[0]
            pairs = zip(best.log_probs, self.log_probs(request, best.ids), strict=True)
            assert max(abs(ours - theirs) for ours, theirs in pairs if ours != 0) < 1e-4
        assert len({ranked[0].ids for ranked in found}) > 1, "the output must depend on the input"


@pytest.fixture(scope="module", params=FAMILIES)
def pair(request, tmp_path_factory):
    build, task = FAMILIES[request.param]
    folder = tmp_path_factory.mktemp(request.param)
    return Pair(build(folder / "model"), task, folder)


@pytest.mark.parametrize(
    "options",
    [
        SearchOptions(beam_size=1, min_length=3, max_length=20),
        SearchOptions(beam_size=4, n_best=4, length_penalty=0.6, min_length=2, max_length=20),
        SearchOptions(3, 2.0, min_length=5, max_length=24, no_repeat_ngram=2, stop="beam-full"),
        SearchOptions(beam_size=2, min_length=70, max_length=80),
    ],
    ids=["greedy", "n-best", "summary", "late-positions"],
)
def test_beams_equal_those_of_generate(pair, options):
    pair.assert_same(tiny.sentences(4), options)


def test_sources_are_tokenised_as_the_original_does(pair):
    texts, prefix = tiny.sentences(30), pair.bundle.manifest.tokenizer.source_prefix
    expected = pair.tokenizer([prefix + text for text in texts]).input_ids
    assert [list(request.source) for request in pair.requests(texts)] == expected


def test_the_numpy_reference_equals_pytorch(pair):
    """The sentences are longer than the reach of T5's relative positions."""
    source, previous = np.random.default_rng(0).integers(3, 60, (2, 40)).tolist()
    with torch.no_grad():
        expected = pair.original(torch.tensor([source]), decoder_input_ids=torch.tensor([previous]))
    found = NumpyReference(pair.model.network).logits(source, previous)
    np.testing.assert_allclose(found, expected.logits[0], atol=1e-4)


@pytest.mark.parametrize(
    ("defaults", "config"),
    [
        (t5.DEFAULTS, transformers.T5Config),
        (bart.BART_DEFAULTS, transformers.BartConfig),
        (bart.MARIAN_DEFAULTS, transformers.MarianConfig),
    ],
)
def test_config_defaults_are_those_of_transformers(defaults, config):
    stated = {name: value for name, value in defaults.items() if value is not None}
    assert stated == {name: getattr(config(), name) for name in stated}


@pytest.mark.parametrize("is_decoder", [False, True])
@pytest.mark.parametrize(("count", "reach"), [(32, 128), (8, 12), (16, 64), (64, 256), (32, 1000)])
def test_relative_buckets_are_those_of_transformers(count, reach, is_decoder):
    config = transformers.T5Config(
        d_model=1,
        num_heads=1,
        is_decoder=is_decoder,
        relative_attention_num_buckets=count,
        relative_attention_max_distance=reach,
    )
    attention = T5Attention(config, has_relative_attention_bias=True, layer_idx=0)
    attention.relative_attention_bias.weight.data[:, 0] = torch.arange(count)
    expected = attention.compute_bias(reach + 1, 2 * reach + 1)[0, 0, reach]
    assert t5.relative_buckets(count, reach, not is_decoder).tolist() == expected.tolist()


@pytest.fixture(scope="module")
def int8_bundle(pair):
    export_bundle(pair.model, path := pair.bundle.path.parent / "int8", "int8")
    return Bundle(path)


@pytest.mark.parametrize("beam_size", [1, 2, 7])
def test_each_int8_hypothesis_attends_to_its_own_ancestors(pair, int8_bundle, beam_size):
    requests = pair.requests(tiny.sentences(5))
    options = SearchOptions(beam_size, n_best=beam_size, min_length=4, max_length_ratio=0.5)
    differences = [
        abs(ours - theirs)
        for request, ranked in zip(
            requests, search(OnnxModel(int8_bundle), requests, options), strict=True
        )
        for found in ranked
        for ours, theirs in zip(found.log_probs, pair.log_probs(request, found.ids), strict=True)
        if ours != 0
    ]
    assert sum(differences) / len(differences) < 0.15  # with no lineage mask, up to 0.8


def test_int8_ignores_the_batch_and_the_thread_count(pair, int8_bundle):
    requests, options = pair.requests(tiny.sentences(9)), SearchOptions(3, max_length_ratio=1)
    together = search(OnnxModel(int8_bundle), requests, options)
    threaded = OnnxModel(int8_bundle, threads=2)
    assert together == [search(threaded, [request], options)[0] for request in requests]


def test_the_layout_for_gpus_gives_the_same_beams(pair, monkeypatch):
    """No GPU is at hand, so this runs that layout's logic on the CPU provider."""
    requests, options = pair.requests(tiny.sentences(5)), SearchOptions(3, max_length_ratio=0.5)
    expected = search(pair.ours, requests, options)
    monkeypatch.setattr(pair.ours, "encode", pair.ours.encode_in_fixed_rows)
    for (ours,), (theirs,) in zip(search(pair.ours, requests, options), expected, strict=True):
        assert ours.ids == theirs.ids
        assert ours.log_probs == pytest.approx(theirs.log_probs, abs=1e-4)


def test_marian_language_tags_are_chosen_and_validated(tmp_path):
    folder = tiny.marian_folder(tmp_path / "model", tags=["fra", "ita"])
    pair, text = Pair(folder, None, tmp_path), "The cat sees a train."
    assert pair.bundle.manifest.licence == "cc-by-4.0"
    with Translator(pair.bundle.path) as translator:
        for tag in ("fra", "ita"):
            source = Request(tuple(pair.tokenizer(f">>{tag}<< {text}").input_ids))
            ((ids,),) = pair.generate([source], SearchOptions(max_length=12))
            found = translator.translate(text, to=tag, raw=True, max_length=12)
            assert [piece for piece, _ in found.tokens] == pair.tokenizer.convert_ids_to_tokens(ids)
        for wrong in (None, "deu"):
            with pytest.raises(OptionError, match="`to`: fra, ita"):
                translator.translate(text, to=wrong)


def test_a_model_that_renormalises_gets_the_scores_of_generate(tmp_path):
    folder = tiny.marian_folder(tmp_path / "model")
    settings = transformers.GenerationConfig.from_pretrained(folder)
    settings.update(renormalize_logits=True)
    settings.save_pretrained(folder)
    pair = Pair(folder, None, tmp_path)
    (request,) = pair.requests(["The cat sees a train."])
    theirs = pair.original.generate(
        torch.tensor([request.source]),
        num_beams=3,
        max_length=9,
        return_dict_in_generate=True,
        output_scores=True,
    )
    ((ours,),) = search(pair.ours, [request], SearchOptions(3, max_length=8))
    assert ours.score == pytest.approx(theirs.sequences_scores.item(), abs=1e-5)


def test_t5_small_matches_generate(t5_small, tmp_path):
    pair = Pair(t5_small, "translation_en_to_de", tmp_path)
    prefixed = [f"translate English to German: {text}" for text in NEWS]
    assert [list(r.source) for r in pair.requests(NEWS)] == pair.tokenizer(prefixed).input_ids
    for beam_size in (1, 4):
        pair.assert_same(NEWS, SearchOptions(beam_size, max_length=60))


def test_t5_small_in_int8_is_small_and_translates(t5_small, tmp_path, without_pytorch):
    bundle = Bundle(tiny.export(t5_small, tmp_path / "bundle", "int8", "translation_en_to_de"))
    assert bundle.size() <= 70e6
    assert bundle.manifest.alignment_heads == ((2, 3), (3, 0), (4, 3), (4, 7))
    with Translator(bundle.path) as translator:
        assert translator.translate("The house is wonderful.").text == "Das Haus ist wunderbar."
        assert translator.translate_batch(NEWS) == [translator.translate(text) for text in NEWS]
