"""A Word file's zip archive: finding the parts that hold text, and replacing only those."""

import io
import posixpath
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from urllib.parse import unquote

from beamlet.documents.document import MalformedError
from beamlet.documents.editing import xml
from beamlet.documents.editing.source import Source
from beamlet.errors import BeamletError
from beamlet.io.decoding import decode

MAX_PARTS = 10_000
MAX_UNPACKED_BYTES = 300_000_000
MAX_XML_BYTES = 40_000_000

_TEXT_PARTS = ("header", "footer", "footnotes", "endnotes")
_COMPOUND_FILE = bytes.fromhex("d0cf11e0")
_ENCRYPTED = 0b1000001


class Package:
    """Sizes are checked before anything is unpacked, and zipfile reads no more than is declared."""

    def __init__(self, data: bytes) -> None:
        if data.startswith(_COMPOUND_FILE):
            problem = "has a password, or is an old .doc file: save it as a plain .docx"
            raise MalformedError(None, problem)
        if data.count(b"PK\1\2") > 2 * MAX_PARTS:  # listing the parts would already take long
            raise MalformedError(None, f"more parts than the limit of {MAX_PARTS:,}")
        with _reading_zip():
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._parts = {part.filename.lower(): part for part in self._archive.infolist()}
        self._check_parts()
        self._xml_bytes = self._tags = 0
        with _reading_zip():
            if damaged := self._archive.testzip():
                raise MalformedError(None, f"{damaged!r} is damaged")

    def text_parts(self) -> dict[str, Source]:
        """The body first, and then headers, footers and notes."""
        bodies = self._related("", ("officeDocument",))
        if not bodies:
            raise MalformedError(None, "not a Word document: it has no main part")
        return {
            name: self._read(name) for name in [bodies[0], *self._related(bodies[0], _TEXT_PARTS)]
        }

    def with_parts(self, texts: Mapping[str, str]) -> bytes:
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w") as archive:
            archive.comment = self._archive.comment
            for name, part in self._parts.items():
                entry = copy(part)
                entry.extra = b""  # it may hold the old sizes
                if name in texts:
                    archive.writestr(entry, texts[name].encode())
                else:
                    with self._archive.open(part) as old, archive.open(entry, "w") as new:
                        shutil.copyfileobj(old, new)
        return output.getvalue()

    def _check_parts(self) -> None:
        parts = self._archive.infolist()
        if len(parts) > MAX_PARTS:
            raise MalformedError(None, f"more parts than the limit of {MAX_PARTS:,}")
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            limit = f"{MAX_UNPACKED_BYTES / 1e6:g} MB"
            raise MalformedError(None, f"larger than the limit of {limit} when unpacked")
        if len(self._parts) < len(parts):
            raise MalformedError(None, "two of its parts have the same name")
        for part in parts:
            is_plain = part.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if part.flag_bits & _ENCRYPTED or not is_plain:
                problem = "is encrypted, or compressed in a way that Word does not read"
                raise MalformedError(None, f"{part.filename!r} {problem}")

    def _related(self, name: str, kinds: tuple[str, ...]) -> list[str]:
        folder, file = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        if listing not in self._parts:
            return []
        source = self._read(listing)
        with naming_part(listing):
            relations = [relation.attributes for relation in xml.parse_xml(source).elements()]
        paths = (
            posixpath.normpath(posixpath.join("/", folder, relation.get("Target", ""))).lstrip("/")
            for relation in relations
            if posixpath.basename(relation.get("Type", "")) in kinds
        )
        names = (n.lower() if n.lower() in self._parts else unquote(n).lower() for n in paths)
        return sorted(set(names))

    def _read(self, name: str) -> Source:
        if name not in self._parts:
            raise MalformedError(None, f"its part {name!r} is missing")
        self._xml_bytes += self._parts[name].file_size
        if self._xml_bytes > MAX_XML_BYTES:
            raise MalformedError(None, f"more XML than the limit of {MAX_XML_BYTES / 1e6:g} MB")
        with self._archive.open(self._parts[name]) as part:
            data = part.read(self._parts[name].file_size)
        self._tags += data.count(b"<")
        if self._tags > xml.MAX_TAGS:
            raise MalformedError(None, f"more tags than the limit of {xml.MAX_TAGS:,}")
        try:
            return Source("".join(decode([data], name, "utf-8")))
        except BeamletError as error:
            raise MalformedError(None, f"{name!r} is neither UTF-8 nor UTF-16") from error


@contextmanager
def naming_part(name: str) -> Iterator[None]:
    try:
        yield
    except MalformedError as error:
        raise MalformedError(None, f"in {name!r}, {error}") from error


@contextmanager
def _reading_zip() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise MalformedError(None, "not a Word document, or a damaged one") from error
