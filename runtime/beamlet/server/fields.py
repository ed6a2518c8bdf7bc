"""A request's body -> its fields, whether they come as JSON, as a form or in the query."""

import asyncio
import json
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from python_multipart.multipart import parse_options_header
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from beamlet.io.decoding import check_encoding, check_texts
from beamlet.options import given_options
from beamlet.server.refusals import RefusalError, invalid

MAX_TEXTS = 10_000
MAX_ALTERNATIVES = 15
UPLOAD_SECONDS = 60  # a stalled upload holds a place in the queue

_MAX_FIELDS = 100
_MAX_WORD_LENGTH = 64  # of a language code or a format, which errors quote and caches keep


class Upload(NamedTuple):
    name: str
    data: bytes
    encoding: str | None = None


@dataclass(frozen=True)
class Fields:
    values: dict[str, Any]

    @property
    def is_batch(self) -> bool:
        return isinstance(self.values.get("q"), list)

    def texts(self) -> list[str]:
        q = self._required("q")
        if self.is_batch and len(q) > MAX_TEXTS:
            raise invalid(f"request ({len(q)}) exceeds text limit ({MAX_TEXTS})", 413)
        return check_texts(q if self.is_batch else [q])

    def word(self, name: str, default: str | None = None) -> str:
        value = self.values.get(name) or default or self._required(name)
        if not isinstance(value, str) or len(value) > _MAX_WORD_LENGTH:
            raise invalid(f"{name} parameter is not a short string")
        return value

    def alternatives(self) -> int:
        try:
            count = int(self.values.get("alternatives") or 0)
        except (ValueError, TypeError, OverflowError):
            raise invalid("alternatives parameter is not a number") from None
        if count > MAX_ALTERNATIVES:
            raise invalid(f"alternatives parameter must be <= {MAX_ALTERNATIVES}")
        return max(count, 0)

    def file(self) -> Upload:
        if not isinstance(file := self.values.get("file"), Upload):
            raise invalid("missing file parameter")
        if not file.name:
            raise invalid("empty file")
        if self.values.get("encoding"):
            check_encoding(encoding := self.word("encoding"))
            return file._replace(encoding=encoding)
        return file

    def glossary(self) -> dict[str, Any]:
        """As an option. A request's own takes the place of the server's."""
        if "memory" in self.values:
            raise invalid("a memory is given when the server starts, with --memory")
        terms = self.values.get("glossary")
        if terms and isinstance(terms, str):
            terms = _json_object(terms.encode())
        return given_options({"glossary": terms or None})

    def of_file(self) -> dict[str, Any]:
        """The keywords for translating an upload."""
        names = self.values.get("fields") or ""
        if not isinstance(names, str):
            raise invalid("fields parameter is not a string")
        is_bilingual = str(self.values.get("bilingual")).lower() in ("true", "on", "1")
        patterns = [name for name in names.split(",") if name.strip()]
        return {"fields": patterns, "bilingual": is_bilingual, **self.glossary()}

    def _required(self, name: str) -> Any:
        if not self.values.get(name):
            raise invalid(f"missing {name} parameter")
        return self.values[name]


async def read_fields(request: Request, max_bytes: int) -> Fields:
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise _too_large(max_bytes)
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            return Fields(await _parse(request, max_bytes))
    except TimeoutError:
        raise invalid(f"it did not arrive within {UPLOAD_SECONDS} seconds", 408) from None


async def _parse(request: Request, max_bytes: int) -> dict[str, Any]:
    media_type = parse_options_header(request.headers.get("content-type"))[0].lower()
    pairs = _url_encoded(request.scope["query_string"])
    if media_type == b"multipart/form-data":
        return _by_name(pairs + await _multipart(request, max_bytes))
    body = b"".join([chunk async for chunk in _chunks(request, max_bytes)])
    if media_type.endswith((b"/json", b"+json")):
        return _by_name(pairs) | _json_object(body)
    if media_type == b"application/x-www-form-urlencoded":
        pairs += _url_encoded(body)
    return _by_name(pairs)


async def _chunks(request: Request, max_bytes: int) -> AsyncGenerator[bytes, None]:
    """A chunked body states no length beforehand."""
    size = 0
    async for chunk in request.stream():
        if (size := size + len(chunk)) > max_bytes:
            raise _too_large(max_bytes)
        yield chunk


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise RefusalError(400, "Invalid JSON format")
    return found


def _url_encoded(data: bytes) -> list[tuple[str, Any]]:
    """Starlette would garble UTF-8 that is not percent-encoded, which is how `curl -d` sends it."""
    try:
        return parse_qsl(data.decode(), True, errors="strict", max_num_fields=_MAX_FIELDS)
    except ValueError:
        raise invalid(f"a form must be UTF-8, with at most {_MAX_FIELDS} fields") from None


async def _multipart(request: Request, max_bytes: int) -> list[tuple[str, Any]]:
    parser = MultiPartParser(
        request.headers,
        _chunks(request, max_bytes),
        max_files=1,
        max_fields=_MAX_FIELDS,
        max_part_size=max_bytes,
    )
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise invalid(error.message) from None
    try:
        return [
            (name, value if isinstance(value, str) else await _upload(value))
            for name, value in form.multi_items()
        ]
    finally:
        await form.close()


async def _upload(file: UploadFile) -> Upload:
    name = PureWindowsPath(file.filename or "").name  # which reads both kinds of separator
    return Upload("".join(filter(str.isprintable, name))[-200:], await file.read())


def _by_name(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A form that repeats `q` means a list."""
    texts = [value for name, value in pairs if name == "q"]
    return dict(pairs) | ({"q": texts} if len(texts) > 1 else {})


def _too_large(max_bytes: int) -> RefusalError:
    return invalid(f"it exceeds the limit of {max_bytes:,} bytes", 413)
