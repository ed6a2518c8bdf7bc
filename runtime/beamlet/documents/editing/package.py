"""A document that is a zip archive: one set of limits for all, and replacing only some parts."""

import io
import posixpath
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from itertools import islice
from urllib.parse import unquote

from beamlet.documents.document import Document, MalformedError
from beamlet.documents.editing import xml
from beamlet.documents.editing.source import Source
from beamlet.errors import BeamletError
from beamlet.io.decoding import decode
from beamlet.text.segment import SegmentTranslation

MAX_PARTS = 10_000
MAX_UNPACKED_BYTES = 300_000_000
MAX_XML_BYTES = 40_000_000

_ENCRYPTED = 0b1000001


class Package:
    """Sizes are checked before anything is unpacked, and zipfile reads no more than is declared."""

    def __init__(self, data: bytes, kind: str) -> None:
        """`kind` is what it should be, in words for an error."""
        self.data, self._sources = data, dict[str, Source]()
        if data.count(b"PK\1\2") > 2 * MAX_PARTS:  # listing the parts would already take long
            raise MalformedError(None, f"more parts than the limit of {MAX_PARTS:,}")
        with _reading_zip(kind):
            self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._parts = {part.filename.lower(): part for part in self._archive.infolist()}
        self._check_parts()
        self._xml_bytes = self._tags = 0
        with _reading_zip(kind):
            if damaged := self._archive.testzip():
                raise MalformedError(None, f"{damaged!r} is damaged")

    def __contains__(self, name: str) -> bool:
        return name in self._parts

    def resolve(self, base: str, reference: str) -> str:
        """The name of the part that another refers to. Names are in lower case."""
        path = posixpath.normpath(posixpath.join("/", posixpath.dirname(base), reference)).lstrip(
            "/"
        )
        return path.lower() if path.lower() in self._parts else unquote(path).lower()

    def read(self, name: str) -> Source:
        if name not in self._sources:
            self._sources[name] = self._read(name)
        return self._sources[name]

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
                problem = "is encrypted, or compressed in a way that such files never are"
                raise MalformedError(None, f"{part.filename!r} {problem}")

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


class EditedPackage:
    """With a document for each part that has text. All other parts are copied."""

    def __init__(self, package: Package, parts: Mapping[str, Document[str]]) -> None:
        self._package, self._parts = package, parts
        self.units = [unit for part in parts.values() for unit in part.units]

    def render(self, translations: Sequence[SegmentTranslation]) -> bytes:
        remaining, changed = iter(translations), {}
        for name, part in self._parts.items():
            text = part.render(list(islice(remaining, len(part.units))))
            if text != self._package.read(name).text:
                changed[name] = text
        return self._package.with_parts(changed) if changed else self._package.data


@contextmanager
def naming_part(name: str) -> Iterator[None]:
    try:
        yield
    except MalformedError as error:
        raise MalformedError(None, f"in {name!r}, {error}") from error


@contextmanager
def _reading_zip(kind: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise MalformedError(None, f"not {kind}, or a damaged one") from error
