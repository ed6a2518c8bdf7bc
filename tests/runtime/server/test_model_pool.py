"""The bound on loaded models, with models that only record their lives."""

import asyncio
import random
import threading
from contextlib import AsyncExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from beamlet.server import model_pool
from beamlet.server.offered_languages import BundleVersion, LanguagePair


@pytest.fixture
def memory(monkeypatch):
    memory = SimpleNamespace(open=set(), loads=[], peak=0, slow=threading.Event())

    class Model:
        device = "cpu"

        def __init__(self, path, device, threads):
            self.name = path.name
            assert self.name != "slow" or memory.slow.wait(60)
            memory.loads.append(self.name)
            memory.open.add(self.name)
            memory.peak = max(memory.peak, len(memory.open))

        def close(self):
            memory.open.remove(self.name)

    monkeypatch.setattr(model_pool, "LoadedModel", Model)
    return memory


def borrow(pool, *names):
    return pool.translator(
        "de", "fr", [LanguagePair("de", "fr", [BundleVersion(Path(name), 0) for name in names])]
    )


async def use(pool, *names):
    async with borrow(pool, *names):
        pass


def run(scenario, limit=2):
    with closing(model_pool.ModelPool(limit, 1, "cpu")) as pool:
        asyncio.run(asyncio.wait_for(scenario(pool), 60))


def test_the_least_recently_used_model_goes(memory):
    async def scenario(pool):
        for name in "abacab":
            await use(pool, name)

    run(scenario)
    assert (memory.loads, memory.peak, memory.open) == (list("abcb"), 2, set())


def test_a_slow_load_holds_up_no_request_for_a_loaded_model(memory):
    async def scenario(pool):
        await use(pool, "a")
        leaving, staying = (asyncio.create_task(use(pool, "slow")) for _ in range(2))
        await asyncio.sleep(0)
        await use(pool, "a")
        leaving.cancel()
        await asyncio.sleep(0)
        memory.slow.set()
        await staying

    run(scenario)
    assert memory.loads == ["a", "slow"]


def test_steady_traffic_cannot_keep_a_new_model_out(memory):
    async def scenario(pool):
        async with borrow(pool, "a"), AsyncExitStack() as running:
            await running.enter_async_context(borrow(pool, "b"))
            await use(pool, "a")
            new, late = (asyncio.create_task(use(pool, name)) for name in "cb")
            await asyncio.sleep(0)
            await use(pool, "a")
            assert (new.done(), late.done(), memory.open) == (False, False, {"a", "b"})
            await running.aclose()
            await asyncio.gather(new, late)

    run(scenario)
    assert memory.loads == list("abcb")


@pytest.mark.parametrize("limit", [2, 3])
def test_the_bound_holds_and_all_finish_whatever_comes_and_leaves(memory, limit):
    chooser, finished = random.Random(limit), []

    async def request(pool):
        names = chooser.sample("abcde", chooser.randint(0, 2))
        async with borrow(pool, *names):
            for _ in range(chooser.randint(1, 20)):
                assert memory.open >= set(names)
                await asyncio.sleep(0)
        finished.append(names)

    async def scenario(pool):
        tasks = []
        for _ in range(400):
            tasks.append(asyncio.create_task(request(pool)))
            if chooser.random() < 0.3:
                chooser.choice(tasks[-20:]).cancel()
            await asyncio.sleep(0)
        await asyncio.wait(tasks)
        assert [task for task in tasks if not task.cancelled() and task.exception()] == []

    run(scenario, limit)
    assert (memory.peak, memory.open) == (limit, set())
    assert len(finished) > 250
