"""The formats that Beamlet reads, and which of them a file is in."""

import re
from os import PathLike
from pathlib import PurePath
from typing import NamedTuple

MAX_FILE_BYTES = 10_000_000
TEXT = "text"


class Format(NamedTuple):
    extensions: tuple[str, ...]
    is_catalog: bool = False  # its module is in catalogs/, and the others are in formats/
    is_binary: bool = False
    is_streamed: bool = False  # it is read and written a part at a time, and may have any size
    merges_paragraphs: bool = False  # as every catalog merges entries with an existing output
    is_bilingual: bool = False  # it keeps each source beside its translation
    is_multilingual: bool = False  # one file holds every language
    has_fields: bool = False  # it follows `Context.fields` and `skip_fields`
    can_show_source: bool = False  # it follows `Context.bilingual`
    converts_to: tuple[str, ...] = ()  # the extensions of its output, if that is in another format
    max_bytes: int = MAX_FILE_BYTES
    xml_root: str | None = None  # tells a file that is only named .xml from other XML

    @property
    def keeps_translations(self) -> bool:
        """Those of an existing output."""
        return self.is_catalog or self.merges_paragraphs


# Each name is also a module, imported on first use so that its library costs no start-up time.
FORMATS = {
    "srt": Format((".srt",)),
    "vtt": Format((".vtt",)),
    "html": Format((".html", ".htm", ".xhtml")),
    "markdown": Format((".md", ".markdown")),
    "docx": Format((".docx",), is_binary=True, max_bytes=100_000_000),
    "po": Format((".po", ".pot"), is_catalog=True, is_bilingual=True),
    "json": Format((".json", ".arb"), is_catalog=True, has_fields=True),
    "xliff": Format((".xlf", ".xliff"), is_catalog=True, is_bilingual=True, xml_root="xliff"),
    "android": Format((), is_catalog=True, xml_root="resources"),
}

_XML_ROOT = re.compile(rb"(?:[^<]++|<!--.*?-->|<[?!][^<>]*+>?)*+<([\w.-]+)", re.DOTALL)


def format_of(path: str | PathLike[str], head: bytes = b"") -> str | None:
    """The format that a file's extension names, if any. XML is told by `head`, its first bytes."""
    extension = PurePath(path).suffix.lower()
    if extension == ".xml" and (root := _XML_ROOT.match(head.replace(b"\0", b""))):  # or UTF-16
        return next((n for n, f in FORMATS.items() if f.xml_root == root[1].decode()), None)
    return next((name for name, format in FORMATS.items() if extension in format.extensions), None)
