"""The long-lived threads that empty the queue, for any number of callers and models."""

import atexit
import os
import threading
import weakref
from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from queue import SimpleQueue
from typing import Any

from beamlet.engine.batch import Recipients, answer_batch
from beamlet.engine.calls import CANCELLED, Call, Job, JobState, Operation, ProgressCallback, T
from beamlet.engine.queue import SentenceQueue
from beamlet.errors import CancelledError
from beamlet.search.options import check_range

MAX_THREADS = 1024


def thread_count(threads: int | None) -> int:
    """By default, every core that this process may use."""
    if threads is not None:
        check_range("threads", threads, 1, MAX_THREADS)
        return threads
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """Threads that keep to `threads` cores. Give one `Workers` to several translators to share it.

    The threads start with the first call, and end once all of those translators are closed. Only
    the constructor is public: the methods are for `Translator`.
    """

    _callback_threads: ThreadPoolExecutor

    def __init__(self, threads: int | None = None) -> None:
        self.threads = thread_count(threads)
        self._owners: set[object] = set()
        self._reset()
        _all_workers.add(self)

    def admit(self, owner: object) -> None:
        with self._changed:
            self._owners.add(owner)
            self._changed.notify_all()  # a `close` may be waiting for threads that now stay

    def release(self, owner: object) -> None:
        """Take no more calls from `owner`, but finish those that it has made."""
        with self._changed:
            self._owners.discard(owner)
            self._changed.notify_all()

    def close(self, owner: object) -> None:
        """Release `owner` and cancel its calls. If it was the last, wait for the threads to end."""
        with self._changed:
            self.release(owner)
            calls = [call for call in self._calls.values() if call.owner is owner]
        for call in calls:
            self._end(call, CancelledError("the translator is closed"))
        with self._changed:
            is_worker = threading.current_thread() in self._threads
            while self._threads and not (is_worker or self._owners or self._calls):
                self._changed.wait()

    def submit(self, call: Call, jobs: Iterable[Job[Any]]) -> Future[Any]:
        call.start(jobs)
        call.future.add_done_callback(self._on_done)
        self._start_threads(call.owner)
        with self._changed:
            if call.owner not in self._owners:
                raise CancelledError("the translator is closed")
            if call.cancel and call.cancel.is_set():
                raise CancelledError(CANCELLED)
            self._calls[call.future] = call
            if call.cancel:
                self._cancellable.add(call)
            self._queue.add(call)
            self._changed.notify()
        if not call.results:
            self._end(call, None)
        return call.future

    def run(self, call: Call, jobs: Iterable[Job[T]], progress: ProgressCallback | None) -> list[T]:
        """Submit, and wait. `progress` is called on this thread."""
        call.updates = SimpleQueue()
        try:
            self.submit(call, jobs)
            call.follow(progress)
        finally:
            call.future.cancel()  # after Ctrl-C, or an error in `progress`
        results: list[T] = call.future.result()
        return results

    def _work(self) -> None:
        while self._take_turn():
            self._notice_cancellations()

    def _take_turn(self) -> bool:
        """Wait for a call's turn, and run its jobs or a batch. Returns whether to go on."""
        with self._changed:
            while not (self._queue and self._free_cores):
                if not self._owners and not self._calls:
                    self._retire()
                    return False
                self._changed.wait()
            call = self._queue.next_turn()
            if not (states := self._queue.take_jobs(call)):
                operation, batch = self._queue.take_batch(call, self._free_cores)
                cores = self._take_cores(len(batch), operation.max_cores)
            self._wake_another()
        self._resume(states or self._run_batch(operation, batch, cores))
        return True

    def _take_cores(self, sentences: int, max_cores: int) -> int:
        """A batch for each core is fastest. Only a sentence that is all alone gets several."""
        is_alone = sentences == 1 and not self._queue and self._free_cores == self.threads
        cores = min(self.threads, max_cores) if is_alone else 1
        self._free_cores -= cores
        return cores

    def _run_batch(self, operation: Operation, batch: Recipients, cores: int) -> list[JobState]:
        """Returns the jobs that now have all that they asked for."""
        answers = answer_batch(operation, batch, cores, self._notice_cancellations)
        for waiting, answer in answers:  # first, or another worker could resume a job with an error
            if isinstance(answer, Exception):
                self._end(waiting.state.call, answer)
        with self._changed:
            self._free_cores += cores
            self._wake_another()
            return self._queue.answer(answers)

    def _resume(self, states: Sequence[JobState]) -> None:
        """Run jobs, which is to prepare or finish their texts, until each needs the model again."""
        for state in states:
            call = state.call
            if call.is_over:
                continue
            try:
                outcome = state.resume()
            except Exception as error:
                self._end(call, error)
                continue
            with self._changed:
                if isinstance(outcome, StopIteration):
                    call.finish(state, outcome.value)
                elif not call.is_over:
                    self._queue.put_back(state, outcome)
            if not call.unfinished:
                self._end(call, None)

    def _end(self, call: Call, error: Exception | None) -> None:
        with self._changed:
            if self._calls.pop(call.future, None) is None:
                return
            call.is_over = True
            self._cancellable.discard(call)
            self._queue.remove(call)
            if not self._owners:
                self._changed.notify_all()
        if call.updates or threading.current_thread() not in self._threads:
            call.settle(error)
            return
        try:  # the caller holds this future, and its callbacks may block or wait for the workers
            self._callback_threads.submit(call.settle, error)
        except RuntimeError:  # the interpreter is exiting
            call.settle(error)

    def _on_done(self, future: Future[Any]) -> None:
        if call := self._calls.get(future):
            self._end(call, CancelledError(CANCELLED))

    def _notice_cancellations(self) -> None:
        """An Event cannot call back, so workers look at them before each step and each turn."""
        for call in self._cancellable.copy():
            if call.cancel and call.cancel.is_set():
                self._end(call, CancelledError(CANCELLED))

    def _wake_another(self) -> None:
        if self._queue:
            self._changed.notify()

    def _start_threads(self, owner: object) -> None:
        """Without the lock: a starting thread may collect a translator, whose release takes it."""
        while True:
            with self._changed:
                if len(self._threads) >= self.threads or owner not in self._owners:
                    return
                thread = threading.Thread(target=self._work, name="beamlet-worker", daemon=True)
                self._threads.add(thread)
            try:
                thread.start()
            except RuntimeError:
                with self._changed:
                    self._threads.discard(thread)
                raise

    def _retire(self) -> None:
        self._threads.discard(threading.current_thread())
        if not self._threads:
            self._callback_threads.shutdown(wait=False)
            self._callback_threads = _callback_pool(self.threads)
        self._changed.notify_all()

    def _reset(self) -> None:
        self._changed = threading.Condition()  # guards all that follows, and every Call
        self._queue = SentenceQueue()
        self._calls: dict[Future[Any], Call] = {}
        self._cancellable: set[Call] = set()
        self._threads: set[threading.Thread] = set()
        self._callback_threads = _callback_pool(self.threads)
        self._free_cores = self.threads


def _callback_pool(threads: int) -> ThreadPoolExecutor:
    """It has no threads until it is used."""
    return ThreadPoolExecutor(threads, thread_name_prefix="beamlet-callback")


_all_workers: weakref.WeakSet[Workers] = weakref.WeakSet()


@cache
def shared_workers(threads: int) -> Workers:
    """For the translators that name no thread count."""
    return Workers(threads)


@atexit.register
def _close_all() -> None:
    """A thread that is still inside onnxruntime as the interpreter ends would crash it."""
    for workers in list(_all_workers):
        for owner in {*workers._owners, *(call.owner for call in list(workers._calls.values()))}:
            workers.close(owner)


def _forget_threads() -> None:
    """A forked child has none of its parent's threads, which may have held the lock."""
    for workers in _all_workers:
        workers._reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)
