"""One input on its way to one output. Opening it needs no model."""

import codecs
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from beamlet.documents import parsing
from beamlet.documents.document import Context, Document, Pairs
from beamlet.documents.provenance import Provenance
from beamlet.documents.registry import FORMATS
from beamlet.driver.outputs import Output, as_ours, fingerprint_of
from beamlet.driver.recognition import check_output_name, choose_format
from beamlet.driver.record import Record
from beamlet.driver.report import FileReport
from beamlet.driver.settings import Settings
from beamlet.errors import InputError, OutputError
from beamlet.io.atomic import make_folder
from beamlet.io.decoding import decode, read_chunks, read_whole
from beamlet.io.paths import identity, is_file, size_of

COPY = "copy"  # in place of a format, for the pictures and the like of a site

_SHOWN_CHARACTERS = 60


@dataclass(eq=False)
class FileTask:
    """`chunks` and `sink` stand in for files, as the standard streams do."""

    report: FileReport
    settings: Settings
    find_record: Callable[[Path, bool], Record | None] = lambda output, is_catalog: None
    chunks: Iterator[bytes] | None = None
    size: int | None = None  # of those chunks, where that is known
    sink: Callable[[], AbstractContextManager[BinaryIO]] | None = None
    makes_folders: bool = False
    linked_anchors: Collection[str] = ()
    approved_pairs: list[Pairs] = field(default_factory=list)
    bytes_read: int = 0

    def __post_init__(self) -> None:
        if self.chunks is None and not (self.report.skipped or self.report.error):
            self.size = size_of(self.report.source)

    def open(self, is_dry_run: bool = False) -> None:
        """Reads as much as shows what is to be done. If nothing is, the report says `skipped`."""
        report, settings = self.report, self.settings
        self.name, self._is_dry_run = str(report.source), is_dry_run
        chunks = self.chunks or read_chunks(report.source)
        head = next(chunks, b"")
        self._data: Iterable[bytes] = self._counted(chain([head], chunks))
        self._has_bom = head.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        report.language = settings.target_language
        report.format = report.format or choose_format(report.source, head, settings)
        self._format = FORMATS.get(report.format)
        self._output = self._open_output(report.output) if report.output else None
        self._provenance, self._source_fingerprint, self._must_be_same = Provenance(), "", False
        self.documents: Iterable[Document[Any]] = ()
        self.is_streamed = not self._format or self._format.is_streamed
        if self._format:
            self._context = self._make_context(report.format)
        if self._output and self._output.record and not self._is_merged:
            self._judge_whole_file(self._output)
        if self._format and not (report.skipped or (is_dry_run and not self._is_merged)):
            self._parse()

    def in_language(self, language: str) -> None:
        """Reads it again, since a page keeps what is marked as being in another language."""
        self._provenance = Provenance(self._provenance.versions, self._provenance.is_recorded)
        self._context = replace(
            self._context, source_language=language, provenance=self._provenance
        )
        self.report.format_warnings.clear()
        self._parse()

    def close(self) -> None:
        """Frees what was read, which a large project could not hold for every language."""
        self.documents, self._data, self.approved_pairs = (), (), []
        self._context, self._provenance = Context(), Provenance()

    def write(self, contents: Iterable[str | bytes]) -> None:
        """The rendered `documents`, as they come."""
        encoded = (part.encode() if isinstance(part, str) else part for part in contents)
        parts: Iterator[bytes] = encoded if self._format else iter(self._data)
        output, origins = self._output, self._provenance.origins
        if output is None:
            assert self.sink
            with self.sink() as sink:
                _write_all(parts, sink)
            return
        is_multilingual = bool(self._format and self._format.is_multilingual)
        if self._is_merged:
            parts = iter([whole := b"".join(parts)])
            self._report_set_aside(output)
            if fingerprint_of([whole]) == output.fingerprint and not self._provenance.set_aside:
                output.note(origins, is_multilingual)
                self.report.skipped = self.settings.skip_finished
                return
        if self.makes_folders:
            make_folder(output.path.parent)
        with output.replaced(origins, self._provenance.set_aside, is_multilingual) as sink:
            written = _write_all(parts, sink)
            if self._must_be_same and written != output.fingerprint:
                raise output.refusal(self._source_fingerprint, self._is_dry_run)
            origins += [] if self._is_merged else [as_ours(self._source_fingerprint, written)]

    @property
    def _is_merged(self) -> bool:
        if not (self._format and self._format.keeps_translations and self._output):
            return False
        return self._format.is_catalog or self._output.record is not None

    def _open_output(self, path: Path) -> Output:
        is_catalog = bool(self._format and self._format.is_catalog)
        self._is_in_place = identity(path) is not None and identity(path) == identity(
            self.report.source
        )
        if self._format and not self._is_in_place:
            check_output_name(path, self.report.format or "", self.settings)
        is_source_kept = not self._is_in_place or bool(self._format and self._format.is_bilingual)
        return Output(
            path, self.find_record(path, is_catalog) if is_source_kept else None, self.settings
        )

    def _make_context(self, format: str) -> Context:
        output = self._output
        context = replace(
            self.settings.context(format, self.name, self.report.warn_of_format),
            output_name=output.path.name if output else "",
            linked_anchors=self.linked_anchors,
            wants_bom=self._has_bom
            or codecs.lookup(self.settings.encoding or "utf-8").name != "utf-8",
            learn=self.approved_pairs.append,
        )
        if not (output and self._is_merged):
            return context
        if not FORMATS[format].is_multilingual:
            output.refuse_other_language()
        versions = output.listing.versions if output.listing and output.is_kept else []
        self._provenance = Provenance(versions, is_recorded=output.record is not None)
        self._provenance.is_in_place = self._is_in_place
        if output.record and output.is_kept and not versions:
            self._provenance.moved = output.record.versions_of_missing(output.language)
        context = replace(context, provenance=self._provenance)
        if self._is_in_place or not output.is_kept:
            return context
        name = str(output.path)
        try:
            data = read_whole(read_chunks(output.path), name, FORMATS[format].max_bytes)
            return parsing.with_existing(context, parsing.decoded(data, format, name), format, name)
        except InputError as error:
            problem = str(error).partition("; name the")[0]  # `encoding` is for the input alone
            raise InputError(
                f"{problem}. Its translations cannot be kept: mend it, choose another output, "
                "or replace it with `overwrite`"
            ) from error

    def _judge_whole_file(self, output: Output) -> None:
        report, settings = self.report, self.settings
        how = [
            report.format,
            settings.bilingual,
            settings.reflow,
            settings.fields,
            settings.skip_fields,
        ]
        data = read_chunks(report.source) if is_file(report.source) else ()
        source = self._source_fingerprint = fingerprint_of(chain([repr(how).encode()], data))
        is_ours, current = output.standing(source)
        if not (is_ours or current) and output.may_be_adopted():
            current = output.as_persons(source)
            report.warn_of_format(1, f"{output.path} was there already, and is kept as a person's")
        report.is_outdated = not current
        report.changes[
            "kept" if current else "new" if output.fingerprint is None else "changed"
        ] += 1
        if current and (settings.skip_finished or not is_ours or not self._format):
            report.skipped = True
            if not self._is_dry_run:
                output.note(current)
        elif not is_ours and output.was_recorded:
            raise output.refusal(source, self._is_dry_run)
        else:  # with no record of it, it is ours only if we would write just that
            self._must_be_same = not is_ours

    def _parse(self) -> None:
        report, format, encoding = self.report, self.report.format, self.settings.encoding
        assert format and self._format  # noqa: PT018
        if self._format.is_streamed:
            texts = decode(self._data, self.name, encoding or "utf-8")
            self.documents = parsing.parse_stream(texts, format, self.name, self._context)
            return
        self._data = [data := read_whole(self._data, self.name, self._format.max_bytes)]
        content: str | bytes = data
        if not self._format.is_binary:
            content = parsing.decoded(data, format, self.name, encoding, self._warn_of_file)
        self.documents = [parsing.parse_document(content, format, self.name, self._context)]
        if self._is_merged:
            changes = report.changes = self._provenance.changes
            report.wrong_arguments = self._provenance.wrong_arguments
            is_current = self._provenance.is_current or self._format.is_catalog
            is_missing = self._output is not None and self._output.fingerprint is None
            report.is_outdated = bool(
                changes["new"] or changes["changed"] or is_missing or not is_current
            )

    def _counted(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.bytes_read += len(chunk)
            yield chunk

    def _warn_of_file(self, message: str) -> None:
        self.report.warn_of_format(1, message)

    def _report_set_aside(self, output: Output) -> None:
        if self._provenance.set_aside and not output.record:
            raise OutputError(f"{output.path} has translations by people that would be lost")
        for _, text, line in self._provenance.set_aside:
            assert output.record
            shown = " ".join(text.split())
            shown = shown[:_SHOWN_CHARACTERS] + "…" * (len(shown) > _SHOWN_CHARACTERS)
            message = f"a person's translation no longer fits, and is kept in {output.record.path}"
            self.report.warn_of_format(line, f'{message}: "{shown}"')


def _write_all(parts: Iterable[bytes], sink: BinaryIO) -> str:
    """Gives the fingerprint of what it wrote."""

    def written() -> Iterator[bytes]:
        for part in parts:
            sink.write(part)
            sink.flush()
            yield part

    return fingerprint_of(written())
