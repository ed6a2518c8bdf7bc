"""Large jobs on many cores. The interpreter's lock lets one process keep only about eight busy."""

import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor
from functools import partial
from pathlib import Path
from typing import Any

from beamlet.engine.workers import thread_count
from beamlet.errors import BeamletError
from beamlet.text.segment import Segment, SegmentTranslation
from beamlet.translator import Translator

CORES_PER_PROCESS = 6
LEAST_TEXTS = 2000  # fewer do not repay starting the processes

_in_this_process: list[Translator] = []


class ProcessTranslator(Translator):
    """For the command line: starting a process imports the main module, which an app may not bear.

    It shares out bare strings, as text and tables have. Codes and a memory cannot be sent.
    """

    def __init__(self, path: Path | None, *, threads: int | None, **settings: Any) -> None:
        super().__init__(path, threads=threads, **settings)
        cores = thread_count(threads)
        self._count = 1 if self._router.uses_gpu else -(-cores // CORES_PER_PROCESS)
        self._open = partial(Translator, path, threads=-(-cores // self._count), **settings)
        self._pool: Executor | None = None

    def translate_segments(
        self, texts: Sequence[Segment | str], languages: Sequence[str | None] = (), **options: Any
    ) -> list[SegmentTranslation]:
        is_large = self._count > 1 and len(texts) >= LEAST_TEXTS
        if is_large and not options.get("memory") and all(type(text) is str for text in texts):
            try:
                return self._shared_out(texts, languages, options)
            except (BeamletError, BrokenExecutor):
                self._count = 1  # this process will do the rest, or say which text is at fault
        return super().translate_segments(texts, languages, **options)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        super().close()

    def _shared_out(
        self,
        texts: Sequence[Segment | str],
        languages: Sequence[str | None],
        options: dict[str, Any],
    ) -> list[SegmentTranslation]:
        import multiprocessing  # these would slow the start of every small job
        from concurrent.futures import ProcessPoolExecutor

        context, count = multiprocessing.get_context("spawn"), self._count
        self._pool = self._pool or ProcessPoolExecutor(count, context, _start, (self._open,))
        sent = {
            name: value for name, value in options.items() if name not in ("progress", "cancel")
        }
        futures = [
            self._pool.submit(_translate, texts[first::count], languages[first::count], sent)
            for first in range(count)
        ]
        shares = [future.result() for future in futures]
        if progress := options.get("progress"):
            progress(1.0)
        return [shares[index % count][index // count] for index in range(len(texts))]


def _start(open_translator: Callable[[], Translator]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers it
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _in_this_process.append(open_translator())


def _end_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _translate(
    texts: Sequence[Segment | str], languages: Sequence[str | None], options: dict[str, Any]
) -> list[SegmentTranslation]:
    return _in_this_process[0].translate_segments(texts, languages, **options)
