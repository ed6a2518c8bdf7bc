"""One caller's work: a job for each text, and the future that gets their results.

A job is a generator. It yields a `ModelCall` whenever it needs the model, and is resumed with one
answer for each of the model call's requests. No thread waits for it in between, so the sentences of
thousands of jobs can be in the queue at once.
"""

import os
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from threading import Event
from typing import Any, NamedTuple, Protocol, TypeVar

from beamlet.errors import BundleError, CancelledError, InputError, OptionError
from beamlet.search import Request

T = TypeVar("T")
ProgressCallback = Callable[[float], None]

CANCELLED = "the translation was cancelled"

_WAKE_SECONDS = 0.2 if os.name == "nt" else None  # there, Ctrl-C cannot interrupt an endless wait


class Operation(Hashable, Protocol):
    """What a model does to a batch. Requests for equal operations may share one."""

    @property
    def batch_size(self) -> int: ...

    @property
    def max_cores(self) -> int:
        """How many a lone sentence can put to use."""
        ...

    def run(
        self, requests: Sequence[Request], cores: int, checkpoint: Callable[[], None]
    ) -> Sequence[Any]:
        """An answer for each request. It calls `checkpoint`, which may raise, at every step."""
        ...


class ModelCall(NamedTuple):
    operation: Operation
    requests: Sequence[Request]


Job = Generator[ModelCall | None, Any, T]
"""Yielding None gives other callers a turn, and lets a cancellation take effect."""


@dataclass(eq=False, slots=True)
class JobState:
    call: "Call"
    index: int  # among the texts of the call
    job: Job[Any]
    answers: list[Any] | None = None  # to its last model call
    unanswered: int = 0

    def resume(self) -> ModelCall | StopIteration | None:
        """Run the job up to its next model call or pause, or to its end, which holds its result."""
        try:
            return self.job.send(self.answers)
        except StopIteration as end:
            return end.with_traceback(None)
        except (InputError, OptionError, BundleError) as error:
            error.locate(self.index, len(self.call.results))
            raise


class Waiting(NamedTuple):
    """A request in the queue. These sort longest first, with equal sources side by side."""

    negated_length: int
    source: tuple[int, ...]
    serial: int
    request: Request
    state: JobState
    place: int  # in its model call


@dataclass(eq=False)
class Call:
    owner: object  # whose closing cancels it
    cancel: Event | None = None
    is_single: bool = False  # whether the future holds the one job's result, not a list
    updates: SimpleQueue[float | None] | None = None  # gets the share done, and None at the end

    future: Future[Any] = field(default_factory=Future)
    runnable: deque[JobState] = field(default_factory=deque)
    waiting: dict[Operation, list[Waiting]] = field(default_factory=dict)  # heaps, oldest first
    results: list[Any] = field(default_factory=list)
    unfinished: int = 0  # jobs
    requested: int = 0
    answered: int = 0
    is_over: bool = False

    def start(self, jobs: Iterable[Job[Any]]) -> None:
        self.runnable.extend(JobState(self, index, job) for index, job in enumerate(jobs))
        self.unfinished = len(self.runnable)
        self.results = [None] * self.unfinished

    def finish(self, state: JobState, result: object) -> None:
        self.results[state.index] = result
        self.unfinished -= 1

    def settle(self, error: BaseException | None) -> None:
        """This runs the future's callbacks, so no lock may be held."""
        # The future was "pending" until now, because a "running" one refuses to be cancelled.
        if self.future.set_running_or_notify_cancel():
            if error:
                self.future.set_exception(error)
            else:
                self.future.set_result(self.results[0] if self.is_single else self.results)
        if self.updates:
            self.updates.put(None)

    def follow(self, progress: ProgressCallback | None) -> None:
        """Wait for the end, and pass the progress on. Retries add work, but it never goes back."""
        assert self.updates
        done = 0.0
        while True:
            try:
                share = self.updates.get(timeout=_WAKE_SECONDS)
            except Empty:
                continue
            if share is None:
                break
            if progress and done < share < 1:
                progress(done := share)
                if self.cancel and self.cancel.is_set():  # the workers may have finished meanwhile
                    raise CancelledError(CANCELLED)
        if progress and self.results and not self.future.exception():
            progress(1.0)
