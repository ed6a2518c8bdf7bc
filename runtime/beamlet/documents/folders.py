"""Translating several files, or whole folders, into an output folder."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from threading import Event
from typing import Unpack

from beamlet.documents.existing_output import is_finished, refuse_mixing_languages
from beamlet.documents.jobs import FileJob, FileReport, StrPath
from beamlet.documents.output_record import Ledger
from beamlet.documents.sources import plan, refuse_overwriting
from beamlet.errors import InputError, OutputError
from beamlet.options import Options, given_options
from beamlet.translator import Translator


def translate_files(
    translator: Translator,
    sources: Iterable[StrPath],
    folder: StrPath,
    *,
    skip_finished: bool = False,
    format: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
    cue_by_cue: bool = False,
    reflow: bool = False,
    cancel: Event | None = None,
    **options: Unpack[Options],
) -> list[FileReport]:
    """Translate files and folders into `folder`. A bad file's error goes into its report."""
    job = FileJob(
        translator=translator,
        options=given_options(options),
        format=format,
        encoding=encoding,
        overwrite=overwrite,
        cue_by_cue=cue_by_cue,
        reflow=reflow,
        cancel=cancel,
    )
    paths = [sources] if isinstance(sources, str | os.PathLike) else sources
    return list(run_many(job, [Path(path) for path in paths], Path(folder), skip_finished))


def run_many(
    job: FileJob,
    sources: Sequence[Path],
    folder: Path,
    skip_finished: bool,
    other_inputs: Sequence[Path] = (),
) -> Iterator[FileReport]:
    """Clashes are refused before anything is written."""
    ledger = Ledger(folder)
    reports = plan(sources, folder, ledger, take_all=job.format is not None)
    for report in reports:
        if skip_finished and report.output:
            report.skipped = is_finished(job, report.source, report.output, ledger)
    refuse_overwriting(reports, other_inputs)
    visited: set[Path] = set()
    for report in reports:
        source, output = report.source, report.output
        if output and not report.skipped:
            try:
                refuse_mixing_languages(job, output, ledger)
                _make_folder(output.parent)
                report = job.to_file(source, output, clear_stale=output.parent not in visited)
                visited.add(output.parent)
                ledger.add(output, job.target_language)
            except (InputError, OutputError) as error:
                report.error = error
        yield report


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"cannot make the folder {folder}: {error.strerror}") from error
