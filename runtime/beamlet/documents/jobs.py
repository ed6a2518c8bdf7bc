"""Translating one file: plain text as a stream, and other formats as documents."""

import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from threading import Event
from typing import Any, BinaryIO, Unpack

from beamlet.documents import parsing
from beamlet.documents.progress import Meter
from beamlet.documents.reading import read_document, with_existing
from beamlet.documents.recognition import TEXT, check_output_name, choose_format
from beamlet.documents.source_language import detect_source, languages_of
from beamlet.documents.strings import check_format
from beamlet.errors import InputError, OptionError, OutputError, TooLongError
from beamlet.io.atomic import replacing
from beamlet.io.decoding import (
    check_encoding,
    decode,
    read_chunks,
    read_whole,
    split_lines,
    whole_paragraphs,
)
from beamlet.io.jsonl import as_json_line
from beamlet.io.paths import is_file
from beamlet.options import Options, given_options
from beamlet.results import Translation, WarningKind
from beamlet.translator import WINDOW, ProgressCallback, Translator

StrPath = str | os.PathLike[str]


@dataclass
class FileReport:
    """What happened to one file. `warnings` gives, for each kind, the source lines concerned.

    `format_warnings` gives those of the kind "format" again, by what each says.
    A file is `skipped` if it was finished before or, with no `output`, left out for a `reason`.
    """

    source: Path
    output: Path | None
    warnings: dict[WarningKind, list[int]] = field(default_factory=dict)
    error: InputError | OutputError | None = None
    skipped: bool = False
    reason: str | None = None
    format: str | None = None
    format_warnings: dict[str, list[int]] = field(default_factory=dict)

    def warn(self, kind: WarningKind, line: int) -> None:
        _insert_once(self.warnings.setdefault(kind, []), line)

    def warn_of_format(self, line: int, message: str) -> None:
        self.warn("format", line)
        _insert_once(self.format_warnings.setdefault(message, []), line)


def _insert_once(lines: list[int], line: int) -> None:
    place = bisect_left(lines, line)
    if lines[place : place + 1] != [line]:
        lines.insert(place, line)


@dataclass(frozen=True, kw_only=True)
class FileJob:
    """The settings that the files of one call share."""

    translator: Translator
    options: dict[str, Any]
    format: str | None = None
    encoding: str | None = None
    overwrite: bool = False
    cue_by_cue: bool = False
    reflow: bool = False
    jsonl: bool = False
    progress: ProgressCallback | None = None
    cancel: Event | None = None

    def __post_init__(self) -> None:
        # A bad option must stop the job before anything is read or written.
        self.translator.translate_batch([], **self.options)
        if self.encoding is not None:
            check_encoding(self.encoding)
        if self.format is not None:
            check_format(self.format)
        if self.jsonl and self.reflow:
            raise OptionError("--jsonl has a result for each line, and --reflow joins lines")

    @property
    def target_language(self) -> str | None:
        return languages_of(self.translator, self.options)[1]

    def to_file(self, source: Path, output: Path, clear_stale: bool = True) -> FileReport:
        report = FileReport(source, output)
        with replacing(output, clear_stale) as sink:
            self.run(read_chunks(source), sink, report)
        return report

    def run(self, chunks: Iterator[bytes], sink: BinaryIO, report: FileReport) -> None:
        meter = Meter(report.source, self.progress)
        head = next(chunks, b"")
        format = report.format = choose_format(report.source, head, self.format, self.encoding)
        if report.output and not self.format:
            check_output_name(report.output, format)
        data = meter.count(chain([head], chunks))
        if format == TEXT:
            name = str(report.source)
            batches = split_lines(decode(data, name, self.encoding or "utf-8"), name)
            first, job = next(batches, []), self
            if is_file(report.source):  # a stream may change its language, and cannot wait
                job = self._in_language_of([line for line in first if line.strip()], name)
            run = job._run_paragraphs if self.reflow else job._run_lines
            for text in run(chain([first], batches), report, meter):
                sink.write(text.encode())
                sink.flush()
        elif self.jsonl:
            raise InputError(f"--jsonl is for plain text, and {report.source} is {format}")
        elif self.options.get("raw"):
            raise InputError(f"--raw would lose the markup of {report.source}, which is {format}")
        else:
            content = self._run_document(data, format, report, meter)
            sink.write(content.encode() if isinstance(content, str) else content)

    def _run_lines(
        self, batches: Iterable[list[str]], report: FileReport, meter: Meter
    ) -> Iterator[str]:
        """Whatever has arrived is translated at once, so a line that comes alone waits for none."""
        render, first = as_json_line if self.jsonl else str, 1
        for lines in batches:
            for results in self._translate(lines, range(first, first + len(lines)), report, meter):
                yield "\n".join(map(render, results)) + "\n"
            first += len(lines)

    def _run_paragraphs(
        self, batches: Iterable[list[str]], report: FileReport, meter: Meter
    ) -> Iterator[str]:
        first = 1
        for lines in whole_paragraphs(batches, str(report.source)):
            layout = parsing.parse_wrapped("\n".join(lines).replace("\r", "\n"), first)
            yield layout.render(self._translate_units(layout.units, report, meter)) + "\n"
            first += len(lines)

    def _run_document(
        self, chunks: Iterable[bytes], format: str, report: FileReport, meter: Meter
    ) -> str | bytes:
        name = str(report.source)
        data = read_whole(chunks, name, parsing.FORMATS[format].max_bytes)
        context = parsing.Context(
            *languages_of(self.translator, self.options),
            existing=None,
            cue_by_cue=self.cue_by_cue,
            warn=report.warn_of_format,
        )
        if not self.overwrite:
            context = with_existing(context, format, report.source, report.output)
        document = read_document(data, format, name, self.encoding, context)
        job = self._in_language_of([unit.text for unit in document.units], name)
        if job is not self:
            context = replace(context, source_language=job.options["source_language"])
            document = read_document(data, format, name, self.encoding, context)
        return document.render(job._translate_units(document.units, report, meter))

    def _in_language_of(self, texts: Sequence[str], name: str) -> "FileJob":
        language = detect_source(self.translator, self.options, texts, name)
        if language is None:
            return self
        return replace(self, options=self.options | {"source_language": language})

    def _translate_units(
        self, units: Sequence[parsing.Unit], report: FileReport, meter: Meter
    ) -> list[str]:
        texts, lines = [unit.text for unit in units], [unit.line for unit in units]
        windows = self._translate(texts, lines, report, meter)
        return [result.text for window in windows for result in window]

    def _translate(
        self, texts: Sequence[str], lines: Sequence[int], report: FileReport, meter: Meter
    ) -> Iterator[list[Translation]]:
        for start in range(0, len(texts), WINDOW):
            window = texts[start : start + WINDOW]
            progress = meter.between(start / len(texts), (start + len(window)) / len(texts))
            try:
                results = self.translator.translate_batch(
                    window, progress=progress, cancel=self.cancel, **self.options
                )
            except TooLongError as error:
                line = lines[start + error.index]
                raise InputError(f"{report.source}, line {line}: {error}") from error
            for index, result in enumerate(results, start):
                for warning in result.warnings:
                    report.warn(warning.kind, lines[index])
            yield results
        meter.catch_up()


def translate_file(
    translator: Translator,
    source: StrPath,
    output: StrPath,
    *,
    format: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
    cue_by_cue: bool = False,
    reflow: bool = False,
    progress: ProgressCallback | None = None,
    cancel: Event | None = None,
    **options: Unpack[Options],
) -> FileReport:
    """Translate one file, whose extension gives its format unless `format` does.

    `output` is replaced only by a complete translation, and may be `source` itself. If it is a
    catalog of messages, the translations that it has are kept, unless `overwrite` is set.
    """
    job = FileJob(
        translator=translator,
        options=given_options(options),
        format=format,
        encoding=encoding,
        overwrite=overwrite,
        cue_by_cue=cue_by_cue,
        reflow=reflow,
        progress=progress,
        cancel=cancel,
    )
    return job.to_file(Path(source), Path(output))
