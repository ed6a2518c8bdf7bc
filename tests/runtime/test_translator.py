import asyncio
import concurrent.futures
import itertools
import pickle
import random
import subprocess
import sys
import threading

import pytest
from tests.support import tiny

import beamlet
from beamlet import CancelledError, DeviceError, InputError, OptionError, Translator
from beamlet.inference import OnnxModel
from beamlet.inference.decoding import CompactDecoding

TEXTS = tiny.sentences(40, longest=8)


def test_the_bundled_model_speaks_french(translator):
    result = translator.translate("I am hungry.")
    assert (result.text, result.warnings, result.alternatives) == ("J'ai faim.", (), ())
    assert (translator.source_language, translator.target_language) == ("en", "fr")


def test_results_do_not_depend_on_batch_size_or_order(translator):
    expected = translator.translate_batch(TEXTS, batch_size=32)
    assert translator.translate_batch(TEXTS, batch_size=1) == expected
    assert translator.translate_batch(TEXTS[::-1], batch_size=7) == expected[::-1]


def test_alternatives_are_distinct_and_ranked(translator):
    best = translator.translate("They are watching.", n_best=7)
    ranked = [best, *best.alternatives]
    assert len({result.tokens for result in ranked}) == 7
    assert [result.score for result in ranked] == sorted((r.score for r in ranked), reverse=True)


def test_scoring_a_translation_gives_the_score_of_finding_it(translator):
    found = translator.translate("I am hungry.", length_penalty=1)
    pairs = [("I am hungry.", found.text), ("I am hungry.", "Le train est en retard.")]
    right, wrong = translator.score(pairs, length_penalty=1)
    assert right.score == pytest.approx(found.score, abs=0.02)
    assert right.score == pytest.approx(sum(p for _, p in right.tokens) / len(right.tokens))
    assert wrong.score < right.score - 1


def test_controls_change_the_output(translator):
    text = "You are right."
    assert translator.translate(text, prefix="Vous").text == "Vous avez raison."
    assert translator.translate(text, prefix="Tu").text == "Tu as raison."
    assert (
        "raison" not in translator.translate(text, suppress=["raison"]).text.split(".")[0].split()
    )
    assert len(translator.translate(text, min_length=9, raw=True).tokens) > 9
    cut = translator.translate(text, max_length=2)
    assert "length-limit" in [warning.kind for warning in cut.warnings]
    assert (
        len(translator.translate(text, max_length=1, exhaustive=True, n_best=50).alternatives) == 49
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"beamsize": 2}, "try 'beam_size'"),
        ({"beam_size": "2"}, "whole number"),
        ({"batch_size": 0}, "batch_size"),
        ({"raw": "no"}, "raw must be true or false"),
        ({"suppress": ["anticonstitutionnellement"]}, "not one piece"),
        ({"to": "de"}, "only to fr"),
        ({"raw": True, "glossary": {"a": "b"}}, "glossary"),
        ({"exhaustive": True}, "sequences"),
    ],
)
def test_bad_options_are_named(translator, options, message):
    with pytest.raises(OptionError, match=message):
        translator.translate("Hello.", **options)


def test_scoring_refuses_one_pair_in_place_of_a_list(translator):
    with pytest.raises(InputError, match="pairs"):
        translator.score(("Hi", "Yo"))


@pytest.mark.parametrize("texts", ["one string", [b"bytes"], [None], ["\ud83d"], ["x" * 1_000_001]])
def test_bad_texts_are_refused(translator, texts):
    with pytest.raises(InputError):
        translator.translate_batch(texts)


def test_raw_input_past_the_models_limit_is_refused_not_cut(translator):
    with pytest.raises(InputError, match="the model takes 1,024") as refusal:
        translator.translate_batch(["", "Hi.", "cat " * 2000], raw=True)
    assert refusal.value.index == 2


def test_the_iterator_reads_a_bounded_way_ahead(translator):
    endless = itertools.cycle(TEXTS)
    first = list(itertools.islice(translator.translate_iter(endless), 20))
    assert first == translator.translate_batch(TEXTS[:20])


def test_progress_rises_to_one_on_the_callers_thread(translator):
    seen = []

    def note(share):
        seen.append((share, threading.current_thread()))

    translator.translate_batch(TEXTS, progress=note, batch_size=8)
    shares, threads = zip(*seen, strict=True)
    assert len(shares) >= 5
    assert (list(shares), shares[-1]) == (sorted(shares), 1)
    assert set(threads) == {threading.current_thread()}


@pytest.fixture
def on_step(monkeypatch):
    """Gives a list of functions to call before each decoder step."""
    hooks, step = [], CompactDecoding.step

    def hooked(*arguments):
        for hook in hooks:
            hook()
        return step(*arguments)

    monkeypatch.setattr(CompactDecoding, "step", hooked)
    return hooks


def test_cancelling_takes_effect_within_one_step(on_step):
    cancel, steps = threading.Event(), []
    on_step.append(lambda: steps.append(1) or (len(steps) == 3 and cancel.set()))
    with Translator(threads=1) as translator:
        with pytest.raises(CancelledError):
            translator.translate_batch(TEXTS, cancel=cancel, batch_size=4, min_length=20)
        assert len(steps) == 3
        assert translator.translate("I am hungry.").text == "J'ai faim."


def test_a_running_future_can_be_cancelled(on_step):
    started, cancelled, steps = threading.Event(), threading.Event(), []
    on_step.append(lambda: (steps.append(1), started.set(), cancelled.wait(30)))
    with Translator(threads=1) as translator:
        future = translator.submit("I am hungry.")
        assert started.wait(30)
        assert future.cancel()
        cancelled.set()
        assert concurrent.futures.wait([future], 30).done == {future}
    assert len(steps) == 1


def test_a_short_call_does_not_wait_for_all_of_a_long_one(on_step):
    started, stop = threading.Event(), threading.Event()
    on_step.append(started.set)
    with Translator(threads=1) as translator, concurrent.futures.ThreadPoolExecutor(1) as pool:
        bulk = pool.submit(
            translator.translate_batch, tiny.sentences(2000), cancel=stop, batch_size=2
        )
        assert started.wait(30)
        assert translator.translate("I am hungry.").text == "J'ai faim."
        stop.set()
        assert isinstance(bulk.exception(), CancelledError)


FORKING = """
import multiprocessing, beamlet
translator = beamlet.Translator(threads=2)
def work(text):
    return translator.submit(text).result().text
texts = ["Hello.", "I am hungry.", "Good night."]
expected = list(map(work, texts))
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.map(work, texts) == expected
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_used_translator_works_in_a_forked_child():
    assert subprocess.run([sys.executable, "-c", FORKING], timeout=60).returncode == 0


def test_futures_work_from_asyncio_and_carry_errors(translator):
    async def translate(text):
        return await asyncio.wrap_future(translator.submit(text))

    assert asyncio.run(translate("I am hungry.")).text == "J'ai faim."
    with pytest.raises(InputError):
        asyncio.run(translate(None))


def test_many_threads_get_what_one_would(translator):
    expected = dict(zip(TEXTS, translator.translate_batch(TEXTS), strict=True))

    def work(seed):
        chooser = random.Random(seed)
        for text in chooser.sample(TEXTS, 12):
            future = translator.submit(text)
            if not (chooser.random() < 0.3 and future.cancel()):
                assert translator.translate(text) == future.result() == expected[text]

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


def test_no_more_cores_are_used_than_allowed(monkeypatch):
    lock, busy, peaks = threading.Lock(), [], []
    opened, encode = OnnxModel.__init__, OnnxModel.encode

    def remember(model, bundle, device, threads):
        model.threads = threads
        opened(model, bundle, device, threads)

    def counted(model, *arguments):
        with lock:
            busy.append(model.threads)
            peaks.append(sum(busy))
        decoding = encode(model, *arguments)
        with lock:
            busy.remove(model.threads)
        return decoding

    monkeypatch.setattr(OnnxModel, "__init__", remember)
    monkeypatch.setattr(OnnxModel, "encode", counted)
    with Translator(threads=2) as translator, concurrent.futures.ThreadPoolExecutor(8) as pool:
        translator.translate(TEXTS[0])
        list(pool.map(translator.translate, TEXTS))
    assert max(peaks) == 2


def test_closing_frees_the_workers_and_refuses_more_work():
    before = set(threading.enumerate())
    translator = Translator()
    translator.submit("Hello.").result()
    translator.close()
    translator.close()
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()
    for call in (translator.translate, translator.submit):
        with pytest.raises(CancelledError):
            call("Hello.")


def test_a_translator_pickles_as_its_settings(tiny_bundle):
    with Translator(tiny_bundle, threads=1) as original:
        expected = original.translate(TEXTS[0])
        pickled = pickle.dumps(original)
    assert len(pickled) < 1000
    assert pickle.loads(pickled).translate(TEXTS[0]) == expected


def test_cuda_never_falls_back_in_silence(tiny_t5, tmp_path, monkeypatch):
    import onnxruntime

    if "CUDAExecutionProvider" in onnxruntime.get_available_providers():
        pytest.skip("needs an onnxruntime without CUDA")
    with pytest.raises(DeviceError, match="pip install onnxruntime-gpu"):
        Translator(device="cuda")
    # A GPU build whose libraries are missing lists the provider, and then opens on the CPU.
    listed = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: listed)
    with pytest.raises(DeviceError, match="--precision float32"):
        Translator(device="cuda")
    path = tiny.export(tiny_t5, tmp_path / "float32", task="summarization")
    with pytest.warns(UserWarning, match="CUDA"), pytest.raises(DeviceError, match="nvidia-smi"):
        Translator(path, device="cuda")
    with pytest.warns(UserWarning, match="CUDA"):
        assert Translator(path, device="auto").translate(TEXTS[0]).tokens


QUIET_GUEST = """
import os, signal, sys
handlers = lambda: [signal.getsignal(number) for number in signal.valid_signals()]
before, events = handlers(), set()
sys.addaudithook(lambda event, arguments: events.add(event))
os.environ.pop("ORT_DISABLE_TELEMETRY")

class Watcher:
    def find_spec(self, name, *rest):
        assert name != "onnxruntime" or os.environ["ORT_DISABLE_TELEMETRY"] == "1"

sys.meta_path.insert(0, Watcher())
import beamlet, beamlet.cli.translate, beamlet.cli.serve, beamlet.cli.info
assert beamlet.Translator().translate("Hello <b>Tom</b>.").text
assert not {"torch", "onnx", "transformers", "beamlet_training"} & set(sys.modules)
assert not [event for event in events if event.startswith("socket.")]
assert handlers() == before
"""


def test_the_runtime_is_torch_free_offline_and_silent():
    run = subprocess.run([sys.executable, "-c", QUIET_GUEST], capture_output=True, text=True)
    assert (run.stdout, run.stderr, run.returncode) == ("", "", 0)


def test_every_public_name_exists():
    assert all(getattr(beamlet, name) for name in beamlet.__all__)
    assert not hasattr(beamlet, "Translater")
