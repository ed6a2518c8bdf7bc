"""A file's text <-> its translatable strings."""

from importlib import import_module
from os import PathLike
from pathlib import PurePath

from beamlet.errors import InputError, OptionError
from beamlet.formats.document import Document, MalformedError, Unit

__all__ = ["FORMATS", "MAX_FILE_BYTES", "Document", "Unit", "format_of", "parse_document"]

# Each name is also a module here, imported on first use so that its library costs no start-up time.
FORMATS = ("srt", "vtt", "po", "html")
MAX_FILE_BYTES = 20_000_000

_EXTENSIONS = {
    ".srt": "srt",
    ".vtt": "vtt",
    ".po": "po",
    ".pot": "po",
    ".html": "html",
    ".htm": "html",
}


def format_of(path: str | PathLike[str]) -> str | None:
    """The format that a file's extension names, if any."""
    return _EXTENSIONS.get(PurePath(path).suffix.lower())


def parse_document(text: str, format: str, name: str, target_language: str | None) -> Document:
    """Read decoded text. `name` is what an error calls the file."""
    if format not in FORMATS:
        raise OptionError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    try:
        document: Document = import_module(f"{__name__}.{format}").parse(text, target_language)
    except MalformedError as error:
        raise InputError(f"{name}, {error}") from error
    return document
