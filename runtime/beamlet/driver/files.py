"""Translating one file, or several files and whole folders."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from threading import Event
from typing import Unpack

from beamlet.driver.record import HIDDEN_NAME, Records
from beamlet.driver.report import FileReport
from beamlet.driver.running import Run
from beamlet.driver.settings import DocumentOptions, Settings
from beamlet.driver.sources import plan, refuse_clashes
from beamlet.driver.task import FileTask
from beamlet.io.paths import StrPath
from beamlet.translator import ProgressCallback, Translator


def translate_file(
    translator: Translator,
    source: StrPath,
    output: StrPath,
    *,
    format: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
    progress: ProgressCallback | None = None,
    cancel: Event | None = None,
    **options: Unpack[DocumentOptions],
) -> FileReport:
    """Translate one file, whose extension gives its format unless `format` does.

    `output` is replaced only by a complete translation, and may be `source` itself. If it is a
    catalog of messages, what people have translated in it is kept, unless `overwrite` is set.
    """
    keywords = {"format": format, "encoding": encoding, "overwrite": overwrite}
    task = FileTask(
        FileReport(Path(source), Path(output)), Settings.of(translator, options | keywords)
    )
    return run_one(Run(translator, progress, cancel), task)


def translate_files(
    translator: Translator,
    sources: Iterable[StrPath],
    folder: StrPath,
    *,
    skip_finished: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
    progress: ProgressCallback | None = None,
    cancel: Event | None = None,
    **options: Unpack[DocumentOptions],
) -> list[FileReport]:
    """Translate files and folders into `folder`. A bad file's error goes into its report."""
    keywords = {"format": format, "encoding": encoding, "overwrite": overwrite}
    settings = Settings.of(translator, options | keywords | {"skip_finished": skip_finished})
    paths = [Path(p) for p in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
    tasks = plan(paths, Path(folder), settings)
    return list(run_into_folder(Run(translator, progress, cancel), tasks, Path(folder)))


def run_one(run: Run, task: FileTask) -> FileReport:
    """Only a catalog gets a record. Any other file has one only if an earlier run left it."""
    records = Records(None)
    task.find_record = records.for_output
    try:
        (report,) = run.reports([task])
    finally:
        records.save()
    if report.error:
        raise report.error
    return report


def run_into_folder(
    run: Run, tasks: Sequence[FileTask], folder: Path, other_inputs: Sequence[Path] = ()
) -> Iterator[FileReport]:
    refuse_clashes([task.report for task in tasks], other_inputs)
    records = Records(folder / HIDDEN_NAME)
    for task in tasks:
        task.find_record, task.makes_folders = records.for_output, True
    try:
        yield from run.reports(tasks)
    finally:
        records.save()
