"""The formats that Beamlet reads, and which of them a file is in."""

import re
from os import PathLike
from pathlib import PurePath
from typing import NamedTuple

MAX_FILE_BYTES = 10_000_000


class Format(NamedTuple):
    extensions: tuple[str, ...]
    is_binary: bool = False
    keeps_translations: bool = False  # those of an existing output
    is_bilingual: bool = False  # it keeps each source beside its translation
    max_bytes: int = MAX_FILE_BYTES
    xml_root: str | None = None  # tells a file that is only named .xml from other XML


# Each name is also a module here, imported on first use so that its library costs no start-up time.
FORMATS = {
    "srt": Format((".srt",)),
    "vtt": Format((".vtt",)),
    "po": Format((".po", ".pot"), keeps_translations=True, is_bilingual=True),
    "html": Format((".html", ".htm", ".xhtml")),
    "markdown": Format((".md", ".markdown")),
    "json": Format((".json", ".arb"), keeps_translations=True),
    "xliff": Format(
        (".xlf", ".xliff"), keeps_translations=True, is_bilingual=True, xml_root="xliff"
    ),
    "android": Format((), keeps_translations=True, xml_root="resources"),
    "docx": Format((".docx",), is_binary=True, max_bytes=100_000_000),
}

_XML_ROOT = re.compile(rb"(?:[^<]++|<!--.*?-->|<[?!][^<>]*+>?)*+<([\w.-]+)", re.DOTALL)


def format_of(path: str | PathLike[str], head: bytes = b"") -> str | None:
    """The format that a file's extension names, if any. XML is told by `head`, its first bytes."""
    extension = PurePath(path).suffix.lower()
    if extension == ".xml" and (root := _XML_ROOT.match(head.replace(b"\0", b""))):  # or UTF-16
        return next((n for n, f in FORMATS.items() if f.xml_root == root[1].decode()), None)
    return next((name for name, format in FORMATS.items() if extension in format.extensions), None)
