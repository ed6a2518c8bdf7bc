import concurrent.futures
import gc
import random
import subprocess
import sys
import threading

import pytest
from tests.support import tiny

import beamlet
from beamlet import CancelledError, DeviceError, OptionError, Translator
from beamlet.inference import OnnxModel
from beamlet.inference.decoding import CompactDecoding

TEXTS = tiny.sentences(40, longest=8)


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

    monkeypatch.setattr("beamlet.engine.loaded_model.LARGE_MODEL_BYTES", 0)
    monkeypatch.setattr(OnnxModel, "__init__", remember)
    monkeypatch.setattr(OnnxModel, "encode", counted)
    with Translator(threads=2) as translator, concurrent.futures.ThreadPoolExecutor(8) as pool:
        translator.translate(TEXTS[0])
        list(pool.map(translator.translate, TEXTS))
    assert max(peaks) == 2


@pytest.mark.parametrize(("large_from", "copies"), [(0, [1, 2]), (10**9, [1])])
def test_only_a_large_model_is_opened_again_for_lone_sentences(monkeypatch, large_from, copies):
    seen, opened = [], OnnxModel.__init__

    def remember(model, bundle, device, threads):
        seen.append(threads)
        opened(model, bundle, device, threads)

    monkeypatch.setattr("beamlet.engine.loaded_model.LARGE_MODEL_BYTES", large_from)
    monkeypatch.setattr(OnnxModel, "__init__", remember)
    with Translator(threads=2, cache=False) as translator:
        assert len({translator.translate("I am hungry.") for _ in range(3)}) == 1
    assert seen == copies


def test_closing_frees_the_workers_and_refuses_more_work():
    before = set(threading.enumerate())
    translator = Translator(threads=2)
    translator.submit("Hello.").result()
    translator.close()
    translator.close()
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()
    for call in (translator.translate, translator.submit):
        with pytest.raises(CancelledError):
            call("Hello.")


@pytest.fixture
def batches(monkeypatch):
    """The size of each batch that the model has read."""
    sizes, encode = [], OnnxModel.encode

    def counted(model, sources, *bounds):
        sizes.append(len(sources))
        return encode(model, sources, *bounds)

    monkeypatch.setattr(OnnxModel, "encode", counted)
    return sizes


@pytest.fixture
def busy(on_step):
    """A translator whose one worker is held in a decoder step, and the event that lets it go."""
    started, release = threading.Event(), threading.Event()
    on_step.append(lambda: (started.set(), release.wait(30)))
    with Translator(threads=1) as translator:
        translator.submit("Wait.", raw=True, beam_size=7)
        assert started.wait(30)
        yield translator, release
        release.set()


def test_callers_with_the_same_options_share_a_batch(batches, busy):
    translator, release = busy
    texts = sorted(set(TEXTS))[:20]
    futures = [translator.submit(t, raw=True, beam_size=2 + n % 2) for n, t in enumerate(texts)]
    release.set()
    found = [future.result() for future in futures]
    assert batches == [1, 10, 10]
    assert found[::2] == translator.translate_batch(texts[::2], raw=True, beam_size=2)
    assert found[1::2] == translator.translate_batch(texts[1::2], raw=True, beam_size=3)


def test_cancelling_one_caller_spares_the_others_in_its_batch(on_step, batches, busy):
    translator, release = busy
    leaving, staying = (translator.submit("I am hungry.", raw=True) for _ in range(2))
    on_step.append(lambda: len(batches) == 2 and leaving.cancel())
    release.set()
    assert staying.result().text == "J'ai faim."
    assert (leaving.cancelled(), batches) == (True, [1, 1])


def test_a_caller_that_waits_behind_another_can_cancel(on_step):
    cancel, returned = threading.Event(), threading.Event()
    steps = []

    def step():
        steps.append(1)
        if len(steps) == 2:
            assert returned.wait(30)

    with Translator(threads=1) as translator:
        on_step.extend([step, lambda: cancel.wait(30)])
        other = translator.submit("I am hungry.", min_length=9)
        threading.Timer(0.05, cancel.set).start()
        with pytest.raises(CancelledError):
            translator.translate_batch(TEXTS, cancel=cancel)
        assert not other.done()
        returned.set()
        assert other.result().text


def test_a_repeated_sentence_is_searched_once(batches):
    with Translator(threads=1) as translator:
        found = translator.translate_batch(["I am hungry.", "Go away."] * 200)
    assert (batches, {result.text for result in found[::2]}) == ([2], {"J'ai faim."})


def test_a_batch_that_does_not_fit_in_memory_is_halved(translator, monkeypatch):
    expected, encode = translator.translate_batch(TEXTS[:8]), OnnxModel.encode

    def cramped(model, sources, *bounds):
        if len(sources) > 2 or len(sources[0]) > 40:
            raise RuntimeError("BFCArena: Failed to allocate memory for requested buffer of size 9")
        return encode(model, sources, *bounds)

    monkeypatch.setattr(OnnxModel, "encode", cramped)
    too_large = translator.submit("cat " * 50, raw=True)
    assert translator.translate_batch(TEXTS[:8]) == expected
    with pytest.raises(DeviceError, match=r"out of memory.*beam size"):
        too_large.result()


def test_a_callback_may_translate_and_close():
    translator, inner = Translator(threads=1), concurrent.futures.Future()

    def again(future):
        found = translator.translate("I am hungry.")
        translator.close()
        inner.set_result(found)

    translator.submit("Go away.", min_length=30).add_done_callback(again)
    assert inner.result(30).text == "J'ai faim."


def test_translators_share_workers_until_the_last_one_closes():
    before, workers = set(threading.enumerate()), beamlet.Workers(2)
    first, second = (Translator(workers=workers) for _ in range(2))
    assert first.translate(TEXTS[0]) == second.translate(TEXTS[0])
    threads = set(threading.enumerate()) - before
    assert len(threads) == 2
    pending = second.submit(TEXTS[1], min_length=30)
    first.close()
    assert pending.result().text
    with pytest.raises(CancelledError):
        first.translate(TEXTS[0])
    with pytest.raises(OptionError, match="either"):
        Translator(threads=1, workers=workers)
    second.close()
    for thread in threads:
        thread.join(30)
        assert not thread.is_alive()


def test_a_dropped_translator_finishes_its_work_and_ends_its_threads():
    before = set(threading.enumerate())
    future = Translator(threads=2).submit("I am hungry.")
    threads = set(threading.enumerate()) - before
    assert future.result().text == "J'ai faim."
    gc.collect()
    for thread in threads:
        thread.join(30)
        assert not thread.is_alive()


FORKING = """
import os, signal, sys, warnings
from concurrent.futures import ThreadPoolExecutor
import beamlet, beamlet.engine.loaded_model

beamlet.engine.loaded_model.LARGE_MODEL_BYTES = 0
warnings.simplefilter("ignore", DeprecationWarning)  # for forking with threads
translator, closed = beamlet.Translator(threads=2), beamlet.Translator(threads=1)
closed.close()
texts = ["Hello.", "I am hungry.", "Good night."]
expected = [translator.translate(text) for text in texts]  # lone sentences: a second copy opens

def close_unused():
    translator.close()

def exit_unused():
    pass

def start_from_two_threads():
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(translator.translate, texts)) == expected
    assert [translator.submit(text).result() for text in texts] == expected

def stay_closed():
    try:
        closed.translate("Hello.")
    except beamlet.CancelledError:
        return
    sys.exit(1)

for child in (close_unused, exit_unused, start_from_two_threads, stay_closed):
    if not (process := os.fork()):
        signal.alarm(20)
        child()
        sys.exit()
    if os.waitpid(process, 0)[1]:
        print(child.__name__, flush=True)
translator.submit("Left running at exit.", min_length=200)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_forked_child_can_use_close_or_ignore_its_parents_translator():
    run = subprocess.run(
        [sys.executable, "-c", FORKING], capture_output=True, text=True, timeout=99
    )
    assert (run.stdout, run.stderr, run.returncode) == ("", "", 0)


def test_a_callback_that_waits_holds_up_no_translation(busy):
    translator, release = busy
    entered, translated, waited = (threading.Event() for _ in range(3))
    future = translator.submit("Go away.")
    future.add_done_callback(lambda _: (entered.set(), translated.wait(5) and waited.set()))
    release.set()
    assert entered.wait(30)
    assert translator.translate("I am hungry.").text == "J'ai faim."
    translated.set()
    assert waited.wait(5)


def test_a_callback_that_exits_after_an_error_costs_no_worker(busy):
    translator, release = busy
    failing = translator.submit(None)
    failing.add_done_callback(lambda _: sys.exit())
    release.set()
    assert isinstance(failing.exception(30), beamlet.InputError)
    assert translator.submit("I am hungry.").result(5).text == "J'ai faim."


def test_closing_the_last_translator_stops_waiting_once_another_joins(on_step):
    started, release = threading.Event(), threading.Event()
    on_step.append(lambda: (started.set(), release.wait(30)))
    workers = beamlet.Workers(1)
    first = Translator(workers=workers)
    future = first.submit("Wait.")
    assert started.wait(30)
    closing = threading.Thread(target=first.close, daemon=True)
    closing.start()
    assert isinstance(future.exception(30), CancelledError)
    with Translator(workers=workers) as second:
        release.set()
        closing.join(5)
        assert not closing.is_alive()
        assert second.submit("I am hungry.").result(30).text == "J'ai faim."


def test_cancelling_from_progress_raises_however_far_ahead_the_workers_are():
    cancel = threading.Event()
    with Translator(threads=1) as translator:

        def progress(share):
            translator.translate_batch(TEXTS[:4], raw=True, batch_size=1)  # outlasts the other
            cancel.set()

        with pytest.raises(CancelledError):
            translator.translate_batch(
                ["Yes.", "Go away."], progress=progress, cancel=cancel, batch_size=1
            )
