"""Running tasks. Small files share the translator's batches, and a large one is streamed."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from beamlet.documents.document import Document, Unit
from beamlet.documents.registry import FORMATS, format_of
from beamlet.driver.progress import Meter
from beamlet.driver.report import FileReport
from beamlet.driver.source_language import main_language
from beamlet.driver.task import FileTask
from beamlet.driver.units import SourceLanguages, translate_units
from beamlet.errors import InputError, OptionError, OutputError
from beamlet.io.atomic import clear_stale
from beamlet.io.decoding import CHUNK_BYTES
from beamlet.languages.detection import Detection
from beamlet.resources.memory import Memory
from beamlet.text.memory.entries import TranslationMemory
from beamlet.text.segment import SegmentTranslation
from beamlet.translator import WINDOW, ProgressCallback, Translator


class _Part(NamedTuple):
    """A document, or as much of a stream as has arrived."""

    task: FileTask
    document: Document[Any]
    languages: SourceLanguages
    detected: Sequence[Detection | None]


class Run:
    """A bad file's error goes into its report, and the others go on."""

    def __init__(
        self,
        translator: Translator,
        progress: ProgressCallback | None = None,
        cancel: Event | None = None,
    ) -> None:
        self._translator, self._progress, self._cancel = translator, progress, cancel
        self._memories: dict[TranslationMemory | None, TranslationMemory | None] = {}
        self._approved: list[FileTask] = []
        self._cleared: set[Path] = set()

    def reports(self, tasks: Sequence[FileTask]) -> Iterator[FileReport]:
        """In order, each once its output is written."""
        self._meter = Meter(tasks, self._progress)
        opened = [
            task for task in tasks if _may_be_catalog(task)
        ]  # each is a memory for the others
        for task in opened:
            with _reporting(task):
                task.open()
        opened_set = set(opened)
        self._approved = [task for task in opened if task.settings.project_memory]
        waiting: list[list[_Part]] = []
        held: list[FileTask] = []
        size = 0
        for task in tasks:
            is_apart = _is_large(task) and not task.report.skipped
            if waiting and (
                size >= WINDOW or is_apart or waiting[0][0].task.settings != task.settings
            ):
                self._finish(waiting)
                yield from (each.report for each in held)
                waiting, held, size = [], [], 0
            with _reporting(task):
                parts = self._start(task, is_open=task in opened_set)
                waiting += [parts] * bool(parts)
                size += sum(len(part.document.units) for part in parts)
            held.append(task)
        self._finish(waiting)
        yield from (each.report for each in held)
        self._meter.finish()
        for task in opened:
            task.close()

    def _start(self, task: FileTask, is_open: bool) -> list[_Part]:
        """The parts that wait for a batch. A task that shares none is finished here."""
        report = task.report
        if not (is_open or report.skipped or report.error):
            task.open()
        if report.skipped or report.error:
            return []
        if report.output and report.output.parent not in self._cleared:
            self._cleared.add(report.output.parent)
            clear_stale(report.output)
        languages = SourceLanguages(self._translator, task.settings, task.name)
        if task.is_streamed and _is_large(task):
            task.write(self._streamed(task, languages))
            return []
        parts = [
            _Part(task, each, languages, languages.detect(each.units)) for each in task.documents
        ]
        if parts and not task.is_streamed and (language := main_language(parts[0].detected)):
            task.in_language(language)
            parts = [
                _Part(task, each, languages, languages.detect(each.units))
                for each in task.documents
            ]
        languages.check()
        if not parts:
            task.write([])
        return parts

    def _streamed(self, task: FileTask, languages: SourceLanguages) -> Iterator[str | bytes]:
        for document in task.documents:
            part = _Part(task, document, languages, languages.detect(document.units))
            yield self._rendered(part, iter(self._translate([part])))
        languages.check()

    def _finish(self, files: Sequence[Sequence[_Part]]) -> None:
        try:
            results = iter(self._translate([part for parts in files for part in parts]))
        except InputError as error:  # about one of the files
            for parts in files if files[1:] else ():
                self._finish([parts])
            if not files[1:]:
                files[0][0].task.report.error = error
            return
        for parts in files:
            own = iter(list(islice(results, sum(len(part.document.units) for part in parts))))
            with _reporting(parts[0].task):
                parts[0].task.write([self._rendered(part, own) for part in parts])
            parts[0].task.documents = ()

    def _translate(self, parts: Sequence[_Part]) -> list[SegmentTranslation]:
        units: list[tuple[str, Unit]] = [(p.task.name, u) for p in parts for u in p.document.units]
        if not units:
            return []
        languages = [p.languages.for_translator(found) for p in parts for found in p.detected]
        keywords = {**self._options(parts[0].task), "cancel": self._cancel}
        results: list[SegmentTranslation] = []
        self._meter.start({part.task for part in parts})
        for start in range(0, len(units), 2 * WINDOW):
            window = slice(start, start + 2 * WINDOW)
            keywords["progress"] = self._meter.between(
                start / len(units), min(1, window.stop / len(units))
            )
            results += translate_units(self._translator, units[window], languages[window], keywords)
        return results

    def _options(self, task: FileTask) -> dict[str, Any]:
        """What people have translated in the run's catalogs comes before the user's own memory."""
        options = task.settings.options
        if not (task.settings.project_memory and self._approved) or options.get("raw"):
            return options
        given = options.get("memory")
        if given not in self._memories:
            pairs = chain.from_iterable(p for each in self._approved for p in each.approved_pairs)
            self._memories[given] = Memory.of_project(pairs, given)
        return options | {"memory": self._memories[given]} if self._memories[given] else options

    @staticmethod
    def _rendered(part: _Part, results: Iterator[SegmentTranslation]) -> str | bytes:
        own = []
        for unit, found in zip(part.document.units, part.detected, strict=True):
            own.append(part.languages.annotated(next(results), found))
            for warning in own[-1].warnings:
                part.task.report.warn(warning.kind, unit.line)
        content: str | bytes = part.document.render(own)
        return content


def check_tasks(tasks: Iterable[FileTask]) -> Iterator[FileReport]:
    """What a run would do. It needs no model, and writes nothing."""
    for task in tasks:
        with _reporting(task):
            if not (task.report.skipped or task.report.error):
                task.open(is_dry_run=True)
                task.close()
        yield task.report


def _may_be_catalog(task: FileTask) -> bool:
    report = task.report
    format = task.settings.format or format_of(report.source) or ""
    is_catalog = FORMATS[format].is_catalog if format else report.source.suffix in (".xml", ".ts")
    return is_catalog and not (report.skipped or report.error or report.format)


def _is_large(task: FileTask) -> bool:
    """A pipe may be endless, and whoever writes to it may wait for each answer."""
    return task.size is None or task.size > CHUNK_BYTES


@contextmanager
def _reporting(task: FileTask) -> Iterator[None]:
    try:
        yield
    except (InputError, OutputError, OptionError) as error:
        task.report.error = error
