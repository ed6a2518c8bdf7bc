"""The models in memory: loaded on first use, lent to requests, and never more than a limit.

Only the event loop's thread comes here, so there are no locks.
"""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

from beamlet.engine.loaded_model import LoadedModel
from beamlet.engine.workers import Workers
from beamlet.server.offered_languages import BundleVersion, LanguagePair
from beamlet.translator import BorrowingTranslator, Translator


@dataclass
class _Slot:
    loading: Future[LoadedModel]
    borrowers: int = 0

    @property
    def has_failed(self) -> bool:
        return self.loading.done() and self.loading.exception() is not None

    async def model(self) -> LoadedModel:
        if self.loading.done():
            return self.loading.result()
        loaded = asyncio.wrap_future(self.loading)
        return await asyncio.shield(loaded)  # other requests may wait for it too

    def close(self) -> None:
        if not self.has_failed:
            self.loading.result().close()


class ModelPool:
    def __init__(self, limit: int, threads: int | None, device: str) -> None:
        self._limit = limit
        self._cpu_workers, self._gpu_workers = Workers(threads), Workers(1)
        for workers in (self._cpu_workers, self._gpu_workers):
            workers.admit(self)  # or their threads would end whenever no request is running
        self._load = partial(LoadedModel, device=device, threads=self._cpu_workers.threads)
        # With one thread, a model is gone before the one that takes its place starts to load.
        self._loader = ThreadPoolExecutor(1, thread_name_prefix="beamlet-loader")
        self._slots: OrderedDict[BundleVersion, _Slot] = OrderedDict()  # least recently used first
        self._waiting: list[object] = []  # the requests that need room, in order of arrival
        self._draining: set[BundleVersion] = set()  # lent no more, as the first of those needs room
        self._changed = asyncio.Event()

    @asynccontextmanager
    async def translator(
        self, source: str, target: str, pairs: Sequence[LanguagePair]
    ) -> AsyncIterator[Translator]:
        """Its models stay loaded within the block. Leaving it cancels whatever still runs.

        `source` may be `auto`. It then has as many of `pairs` as the limit has room for.
        """
        routes: list[LanguagePair] = []
        for pair in pairs:
            if len({bundle for each in (*routes, pair) for bundle in each.bundles}) <= self._limit:
                routes.append(pair)
        bundles = list(dict.fromkeys(bundle for pair in routes for bundle in pair.bundles))
        slots = await self._borrow(bundles)
        try:
            loaded = dict(zip(bundles, [await slot.model() for slot in slots], strict=True))
            models = {pair.source: [loaded[bundle] for bundle in pair.bundles] for pair in routes}
            uses_gpu = any(model.device == "cuda" for model in loaded.values())
            workers = self._gpu_workers if uses_gpu else self._cpu_workers
            with BorrowingTranslator(source, target, models, workers) as translator:
                yield translator
        finally:
            for slot in slots:
                slot.borrowers -= 1
            self._notify()

    def close(self) -> None:
        for workers in (self._cpu_workers, self._gpu_workers):
            workers.close(self)
        self._loader.shutdown()
        while self._slots:
            self._slots.popitem()[1].close()

    async def _borrow(self, bundles: Sequence[BundleVersion]) -> list[_Slot]:
        """All at once: two pivots that each held one model could wait for each other for ever."""
        if not self._can_lend(bundles):
            await self._wait_for_room(bundles)
        for bundle in bundles:
            if not self._holds(bundle):
                self._slots[bundle] = _Slot(self._loader.submit(self._load, bundle.path))
            self._slots[bundle].borrowers += 1
            self._slots.move_to_end(bundle)
        return [self._slots[bundle] for bundle in bundles]

    async def _wait_for_room(self, bundles: Sequence[BundleVersion]) -> None:
        """Or until an earlier request has brought the same models in."""
        self._waiting.append(ticket := object())
        try:
            while not self._can_lend(bundles):
                if self._waiting[0] is ticket and self._make_room(bundles):
                    return
                await self._changed.wait()
        finally:
            if self._waiting[0] is ticket:
                self._draining = set()
            self._waiting.remove(ticket)
            self._notify()

    def _make_room(self, bundles: Sequence[BundleVersion]) -> bool:
        """Unload idle models. Busy ones are drained, or steady traffic would keep them for ever."""
        excess = max(len({*self._slots, *bundles}) - self._limit, 0)
        others = [bundle for bundle in self._slots if bundle not in bundles]
        others.sort(key=lambda bundle: (self._slots[bundle].borrowers > 0, self._holds(bundle)))
        self._draining = set(others[:excess])
        if any(self._slots[bundle].borrowers for bundle in self._draining):
            return False
        for bundle in self._draining:
            slot = self._slots.pop(bundle)
            if not slot.loading.cancel():  # its clients may have left before its turn to load
                self._loader.submit(slot.close)
        return True

    def _holds(self, bundle: BundleVersion) -> bool:
        return bundle in self._slots and not self._slots[bundle].has_failed

    def _can_lend(self, bundles: Sequence[BundleVersion]) -> bool:
        return all(map(self._holds, bundles)) and self._draining.isdisjoint(bundles)

    def _notify(self) -> None:
        self._changed.set()
        self._changed.clear()
