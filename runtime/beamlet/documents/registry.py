"""The formats that Beamlet reads, and which of them a file is in."""

import re
from os import PathLike
from pathlib import PurePath
from typing import NamedTuple

MAX_FILE_BYTES = 10_000_000
MAX_PACKAGE_BYTES = 100_000_000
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
    counts: str = "line"  # what the numbers in its warnings count
    xml_root: str | None = None  # tells a file that is only named .xml or .ts from others

    @property
    def keeps_translations(self) -> bool:
        """Those of an existing output."""
        return self.is_catalog or self.merges_paragraphs


# Each name is also a module, imported on first use so that its library costs no start-up time.
FORMATS = {
    TEXT: Format((".txt",), is_streamed=True, can_show_source=True),
    "srt": Format((".srt",), can_show_source=True),
    "vtt": Format((".vtt",), can_show_source=True),
    "html": Format((".html", ".htm", ".xhtml", ".xht")),
    "markdown": Format((".md", ".markdown", ".mdx"), merges_paragraphs=True),
    "docx": Format((".docx",), is_binary=True, max_bytes=MAX_PACKAGE_BYTES, counts="paragraph"),
    "pptx": Format((".pptx",), is_binary=True, max_bytes=MAX_PACKAGE_BYTES, counts="slide"),
    "epub": Format(
        (".epub",), is_binary=True, can_show_source=True, max_bytes=MAX_PACKAGE_BYTES, counts="part"
    ),
    "pdf": Format(
        (".pdf",),
        is_binary=True,
        can_show_source=True,
        converts_to=(".md", ".txt"),
        max_bytes=MAX_PACKAGE_BYTES,
        counts="page",
    ),
    "csv": Format((".csv",), is_streamed=True, has_fields=True, can_show_source=True),
    "tsv": Format((".tsv",), is_streamed=True, has_fields=True, can_show_source=True),
    "jsonl": Format((".jsonl", ".ndjson"), is_streamed=True, has_fields=True, can_show_source=True),
    "po": Format((".po", ".pot"), is_catalog=True, is_bilingual=True),
    "json": Format((".json", ".arb"), is_catalog=True, has_fields=True),
    "yaml": Format((".yml", ".yaml"), is_catalog=True, has_fields=True),
    "properties": Format((".properties",), is_catalog=True, has_fields=True),
    "xliff": Format(
        (".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff"),
        is_catalog=True,
        is_bilingual=True,
        xml_root="xliff",
    ),
    "android": Format((), is_catalog=True, has_fields=True, xml_root="resources"),
    "qt": Format((), is_catalog=True, is_bilingual=True, xml_root="TS"),
    "xcstrings": Format((".xcstrings",), is_catalog=True, is_bilingual=True, is_multilingual=True),
}

_XML_ROOT = re.compile(rb"(?:[^<]++|<!--.*?-->|<[?!][^<>]*+>?)*+<([\w.-]+)", re.DOTALL)


def format_of(path: str | PathLike[str], head: bytes = b"") -> str | None:
    """The format that a file's extension names, if any. XML is told by `head`, its first bytes."""
    extension = PurePath(path).suffix.lower()
    if extension in (".xml", ".ts") and (
        root := _XML_ROOT.match(head.replace(b"\0", b""))
    ):  # or UTF-16
        return next((n for n, f in FORMATS.items() if f.xml_root == root[1].decode()), None)
    return next((name for name, format in FORMATS.items() if extension in format.extensions), None)
