"""A file's content <-> its translatable strings."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from beamlet.documents.document import Context, Document, MalformedError, Unit
from beamlet.documents.editing.source import Source
from beamlet.documents.registry import FORMATS, MAX_FILE_BYTES, format_of
from beamlet.errors import InputError, OptionError
from beamlet.languages.codes import serves
from beamlet.languages.detection import foreign_language

__all__ = [
    "FORMATS",
    "MAX_FILE_BYTES",
    "Context",
    "Document",
    "Unit",
    "as_source",
    "declared_charset",
    "format_of",
    "parse_binary",
    "parse_document",
    "parse_text",
    "parse_wrapped",
    "read_existing",
]

_LINE_END = re.compile(r"\r{0,2}\n|\r")  # CR CR LF is CRLF that was converted a second time


def declared_charset(data: bytes, format: str) -> str | None:
    """The encoding that a file names for itself, where its format has a way to."""
    find = getattr(_reader(format), "declared_charset", None)
    return find(data) if find else None


def parse_document(text: str, format: str, name: str, context: Context) -> Document[str]:
    """Read decoded text. `name` is what an error calls the file."""
    if format in FORMATS and FORMATS[format].is_binary:
        raise OptionError(f"{format} is a binary format, and can only be translated as a file")
    with _naming(name):
        document = _reader(format).parse(as_source(text), context)
    return _with_line_ends(document, text)


def parse_text(text: str, name: str, reflow: bool) -> Document[str]:
    """Plain text: line by line or, with `reflow`, in paragraphs that are wrapped again."""
    with _naming(name):
        plain = as_source(text).text
    return _with_line_ends(parse_wrapped(plain) if reflow else _Lines(plain), text)


def parse_wrapped(text: str, first_line: int = 1) -> Document[str]:
    """Plain text whose paragraphs were wrapped by hand."""
    from beamlet.documents.messages.layout import Layout

    return Layout(text, is_prose=True, first_line=first_line)


def parse_binary(data: bytes, format: str, name: str, context: Context) -> Document[bytes]:
    with _naming(name):
        document: Document[bytes] = _reader(format).parse(data, context)
    return document


def read_existing(text: str, format: str, name: str, context: Context) -> Source:
    """An earlier output, for `Context.existing`. Its faults are reported here, under its name."""
    reader = _reader(format)
    with _naming(name):
        source = as_source(text)
        document = reader.parse(source, Context(context.source_language, context.target_language))
        if FORMATS[format].is_bilingual:
            _check_language(reader.unlabelled_translations(source), context)
        else:
            _check_language((unit.text for unit in document.units), context)
    return source


def _check_language(translations: Iterable[str], context: Context) -> None:
    """Filling the gaps of a file in another language would leave it in two."""
    found = foreign_language(" ".join(translations), context.target_language)
    if found and serves(context.source_language, found):  # as in a copy of the input
        context.warn(1, f"the existing output has text in {found}, which only --overwrite replaces")
    elif found:
        raise MalformedError(None, f"it seems to be in {found}, not {context.target_language}")


def _reader(format: str) -> ModuleType:
    if format not in FORMATS:
        raise OptionError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    package = "catalogs" if FORMATS[format].is_catalog else "formats"
    return import_module(f"beamlet.documents.{package}.{format}")


@contextmanager
def _naming(name: str) -> Iterator[None]:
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


def _with_line_ends(document: Document[str], text: str) -> Document[str]:
    first_end = _LINE_END.search(text)
    return _WithLineEnds(document, first_end[0] if first_end else "\n")


class _Lines:
    def __init__(self, text: str) -> None:
        self.units = [Unit(*line) for line in enumerate(text.split("\n"), 1)]

    def render(self, translations: Sequence[str]) -> str:
        return "\n".join(translations)


class _WithLineEnds(NamedTuple):
    """Gives a file its own line ends back, so that readers need only know LF."""

    document: Document[str]
    line_end: str

    @property
    def units(self) -> Sequence[Unit]:
        return self.document.units

    def render(self, translations: Sequence[str]) -> str:
        return self.document.render(translations).replace("\n", self.line_end)
