"""Progress through the files of a run, by their sizes."""

from collections.abc import Collection, Sequence

from beamlet.driver.task import FileTask
from beamlet.translator import ProgressCallback


class Meter:
    """Turns progress through one batch into progress through all the files."""

    def __init__(self, tasks: Sequence[FileTask], progress: ProgressCallback | None) -> None:
        self._progress = progress
        self._total = sum(task.size or 0 for task in tasks if not task.report.skipped)
        self._counted: dict[FileTask, int] = {}
        self._done = self._size = 0

    def start(self, tasks: Collection[FileTask]) -> None:
        """The next batch has all that these have read since the last."""
        self._done += self._size
        self._size = sum(task.bytes_read - self._counted.get(task, 0) for task in tasks)
        self._counted |= {task: task.bytes_read for task in tasks}

    def between(self, first: float, last: float) -> ProgressCallback | None:
        if not (self._progress and self._total):
            return None
        report, done, size = self._progress, self._done, self._size
        return lambda share: report(
            min(1, (done + size * (first + share * (last - first))) / self._total)
        )

    def finish(self) -> None:
        if self._progress and self._total:
            self._progress(1.0)
