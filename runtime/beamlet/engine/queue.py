"""The one queue that every caller's sentences wait in. It has no threads or locks of its own.

Calls take turns, so a short one never waits for all of a long one. On its turn, a call runs some
of its jobs or, once none can run, sends its longest sentences off as a batch. Room that is left
in the batch goes to other calls with the same options.
"""

from collections import OrderedDict
from collections.abc import Iterable
from heapq import heappop, heappush
from itertools import count, islice
from typing import Any

from beamlet.engine.batch import Batch, Recipients
from beamlet.engine.calls import Call, JobState, ModelCall, Operation, Waiting

_JOBS_PER_TURN = 64
_LOOK_AHEAD = 512  # calls that are asked to fill a batch


class SentenceQueue:
    def __init__(self) -> None:
        self._turns: OrderedDict[Call, None] = OrderedDict()  # the calls that have work to hand out
        self._serials = count()

    def __bool__(self) -> bool:
        return bool(self._turns)

    def add(self, call: Call) -> None:
        if call.runnable:
            self._turns[call] = None

    def remove(self, call: Call) -> None:
        self._turns.pop(call, None)
        call.runnable.clear()
        call.waiting.clear()

    def next_turn(self) -> Call:
        call = next(iter(self._turns))
        self._turns.move_to_end(call)
        return call

    def take_jobs(self, call: Call) -> list[JobState]:
        jobs = [call.runnable.popleft() for _ in range(min(_JOBS_PER_TURN, len(call.runnable)))]
        self._drop_if_idle(call)
        return jobs

    def take_batch(self, call: Call, free_workers: int) -> tuple[Operation, Recipients]:
        operation, own = next(iter(call.waiting.items()))
        ahead = islice(self._turns, _LOOK_AHEAD)
        others = [other for other in ahead if other is not call and operation in other.waiting]
        # Nearest in length first, since every sentence is padded to the longest.
        length = own[0].negated_length
        others.sort(key=lambda other: abs(other.waiting[operation][0].negated_length - length))
        total = sum(len(sharer.waiting[operation]) for sharer in (call, *others))
        batch = Batch[Waiting](operation.batch_size, share=-(-total // free_workers))
        for sharer in (call, *others):
            heap = sharer.waiting[operation]
            while heap and batch.add(heap[0].request, heap[0]):
                heappop(heap)
            if heap:
                break
            del sharer.waiting[operation]
            self._drop_if_idle(sharer)
        return operation, batch.recipients

    def put_back(self, state: JobState, wanted: ModelCall | None) -> None:
        """A job has paused, or called the model."""
        call = state.call
        if wanted is None:
            call.runnable.append(state)
        else:
            state.answers, state.unanswered = [None] * len(wanted.requests), len(wanted.requests)
            call.requested += state.unanswered
            heap = call.waiting.setdefault(wanted.operation, [])
            for place, request in enumerate(wanted.requests):
                source, serial = request.source, next(self._serials)
                heappush(heap, Waiting(-len(source), source, serial, request, state, place))
        self._turns[call] = None

    def answer(self, answers: Iterable[tuple[Waiting, Any]]) -> list[JobState]:
        """Returns the jobs that now have all that they asked for."""
        complete, calls = [], set()
        for waiting, answer in answers:
            state = waiting.state
            assert state.answers
            state.answers[waiting.place] = answer
            state.unanswered -= 1
            state.call.answered += 1
            if not state.unanswered:
                complete.append(state)
            calls.add(state.call)
        for call in calls:
            if call.updates:
                call.updates.put(call.answered / call.requested)
        return complete

    def _drop_if_idle(self, call: Call) -> None:
        if not call.runnable and not call.waiting:
            del self._turns[call]
