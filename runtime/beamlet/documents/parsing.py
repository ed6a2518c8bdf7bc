"""A file's content -> its document, by the module of its format."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from beamlet.documents.document import Context, Document, MalformedError, Unit
from beamlet.documents.editing.source import Source
from beamlet.documents.registry import FORMATS, MAX_FILE_BYTES
from beamlet.errors import InputError, OptionError
from beamlet.io.decoding import decode_declared
from beamlet.languages.codes import serves
from beamlet.languages.detection import foreign_language
from beamlet.text.segment import SegmentTranslation

if TYPE_CHECKING:
    from beamlet.documents.catalogs.entry import Catalog

_LINE_END = re.compile(r"\r{0,2}\n|\r")  # CR CR LF is CRLF that was converted a second time


def decoded(
    data: bytes,
    format: str,
    name: str,
    encoding: str | None = None,
    warn: Callable[[str], None] = lambda message: None,
) -> str:
    """In the encoding that the file names for itself, where its format has a way to."""
    find = getattr(_module(format), "declared_charset", None)
    return decode_declared(data, name, encoding, find(data) if find else None, warn)


def parse_document(content: str | bytes, format: str, name: str, context: Context) -> Document[Any]:
    """`content` is bytes for a binary format. `name` is what an error calls the file."""
    module = _module(format)
    if FORMATS[format].is_binary != isinstance(content, bytes):
        raise OptionError(f"{format} is a binary format, and can only be translated as a file")
    with naming(name):
        if isinstance(content, bytes):
            return _Named(module.parse(content, context), name)
        if FORMATS[format].is_catalog:
            document: Document[str] = _merge(content, format, context)
        elif FORMATS[format].is_streamed:
            text = as_source(content).text
            document = _Joined(
                list(module.parse_stream([text], name, context)), text.endswith("\n")
            )
        else:
            document = module.parse(as_source(content), context)
    first_end = _LINE_END.search(context.existing_line_end or content)
    return _Named(document, name, first_end[0] if first_end else "\n")


def parse_stream(
    texts: Iterable[str], format: str, name: str, context: Context
) -> Iterator[Document[str]]:
    """A document for each part of a file, as it arrives."""
    with naming(name):
        yield from _module(format).parse_stream(texts, name, context)


def read_catalog(text: str | Source, format: str, context: Context) -> "Catalog":
    source = as_source(text) if isinstance(text, str) else text
    catalog: Catalog = _module(format).read(source, context)
    return catalog


def with_existing(context: Context, text: str, format: str, name: str) -> Context:
    """With an earlier output. Its faults are reported here, under its own name."""
    if not text.strip():
        return context
    with naming(name):
        source = as_source(text)
        existing = _read_existing(source, format, context) if FORMATS[format].is_catalog else None
        if existing:
            _check_language(existing, context)
    first_end = _LINE_END.search(text)
    line_end = first_end[0] if first_end else ""
    return replace(context, existing=source, existing_catalog=existing, existing_line_end=line_end)


def _read_existing(source: Source, format: str, context: Context) -> "Catalog":
    own = Context(*context.languages, is_existing=True, name=context.name)
    catalog = read_catalog(source, format, own)
    for entry in () if FORMATS[format].is_bilingual else catalog.entries:
        entry.targets = [entry.handle.text]
    return catalog


def _check_language(existing: "Catalog", context: Context) -> None:
    """Filling the gaps of a file in another language would leave it in two."""
    stated, wanted = existing.languages[1], context.target_language
    if stated and wanted and not (serves(wanted, stated) or serves(stated, wanted)):
        if serves(context.source_language, stated):  # a template, or a copy of the input
            return
        raise MalformedError(None, f"it is in {stated}, but the model's language is {wanted}")
    if stated or context.provenance.versions:
        return
    texts = (target.text for entry in existing.entries for target in entry.targets)
    found = foreign_language(" ".join(texts), wanted)
    if found and serves(context.source_language, found):  # as in a copy of the input
        context.warn(1, f"the existing output has text in {found}, which only `overwrite` replaces")
    elif found:
        raise MalformedError(None, f"it seems to be in {found}, not {wanted}")


def _merge(text: str, format: str, context: Context) -> Document[str]:
    from beamlet.documents.catalogs.merge import Merge

    catalog = read_catalog(text, format, context)
    return Merge(catalog, context.existing_catalog, context, FORMATS[format].is_bilingual)


def _module(format: str) -> ModuleType:
    if format not in FORMATS:
        raise OptionError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    package = "catalogs" if FORMATS[format].is_catalog else "formats"
    return import_module(f"beamlet.documents.{package}.{format}")


@contextmanager
def naming(name: str) -> Iterator[None]:
    try:
        yield
    except MalformedError as error:
        raise InputError(f"{name}{':' if error.line is None else ','} {error}") from error


def as_source(text: str) -> Source:
    if len(text) > MAX_FILE_BYTES:
        raise MalformedError(None, f"larger than the limit of {MAX_FILE_BYTES / 1e6:g} MB")
    source = Source(_LINE_END.sub("\n", text))
    if "\0" in text:
        line = source.line_at(source.text.index("\0"))
        raise MalformedError(line, "a NUL character; if the file is UTF-16, name its encoding")
    return source


class _Named(NamedTuple):
    """Names the file in errors, and gives it its line ends back, so that formats need
    only know LF."""

    document: Document[Any]
    name: str
    line_end: str = "\n"

    @property
    def units(self) -> Sequence[Unit]:
        return self.document.units

    def render(self, translations: Sequence[SegmentTranslation]) -> Any:
        with naming(self.name):
            content = self.document.render(translations)
        return content.replace("\n", self.line_end) if isinstance(content, str) else content


class _Joined:
    def __init__(self, parts: Sequence[Document[str]], ends_line: bool) -> None:
        self._parts, self._ends_line = parts, ends_line
        self.units = [unit for part in parts for unit in part.units]

    def render(self, translations: Sequence[SegmentTranslation]) -> str:
        remaining = iter(translations)
        text = "".join(part.render([next(remaining) for _ in part.units]) for part in self._parts)
        return text if self._ends_line else text.removesuffix("\n")
