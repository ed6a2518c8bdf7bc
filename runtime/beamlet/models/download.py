"""Fetching one file from a server or a folder: bounded, unpacked, checked, and tried again."""

import gzip
import hashlib
import re
import time
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from beamlet.errors import BundleError, OptionError

ATTEMPTS = 3
DEFAULT_TIMEOUT = 20.0  # seconds of silence

_MAX_TIMEOUT = 3600
_FIRST_PAUSE = 0.5  # seconds before the second attempt; doubled for each later one
_CHUNK_BYTES = 1 << 16
_TRICKLE_BYTES = 1024  # the least that must arrive within each timeout
_GZIP_MAGIC = b"\x1f\x8b"
_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}

ByteProgress = Callable[[int, int | None], None]  # bytes so far, and in all if that is known


class _Part(NamedTuple):
    data: bytes
    done: int
    total: int | None


class _FetchError(Exception):
    def __init__(self, reason: str, *, may_pass: bool = True) -> None:
        super().__init__(reason)
        self.may_pass = may_pass


def is_url(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def download(
    location: str,
    destination: Path,
    *,
    max_bytes: int,
    sha256: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    progress: ByteProgress = lambda done, total: None,
) -> None:
    """Write the file, gunzipped if it is gzipped. `max_bytes` and `sha256` are of that result."""
    if not 0 < timeout <= _MAX_TIMEOUT:
        raise OptionError(f"timeout must be above 0 and at most {_MAX_TIMEOUT}, not {timeout:g}")
    packed = destination.with_name(f"{destination.name}.part")
    for attempt in range(1, ATTEMPTS + 1):
        try:
            with closing(_get(location, timeout) if is_url(location) else _read(location)) as parts:
                overhead = max_bytes // 100 + 1024  # what gzip can add
                _write(_watch(parts, timeout, progress), packed, max_bytes + overhead)
            with closing(_unpack(packed)) as chunks:
                digest = _write(chunks, destination, max_bytes)
            if sha256 not in (None, digest):
                raise _FetchError("it does not match the catalogue's checksum")
            return
        except _FetchError as error:
            if attempt == ATTEMPTS or not (error.may_pass and is_url(location)):
                tries = f" (tried {attempt} times)" if attempt > 1 else ""
                raise BundleError(f"cannot fetch {printable(location)}: {error}{tries}") from error
            time.sleep(_FIRST_PAUSE * 2 ** (attempt - 1))
        finally:
            packed.unlink(missing_ok=True)


def printable(location: str) -> str:
    """Without a password."""
    return re.sub(r"(?<=://)[^/]*@", "", location)


def _watch(parts: Iterable[_Part], timeout: float, progress: ByteProgress) -> Iterator[bytes]:
    """Report progress, and give up on a trickle, which would never run into the timeout."""
    since, done_then = 0.0, -_TRICKLE_BYTES
    for part in parts:
        if part.done - done_then >= _TRICKLE_BYTES:
            since, done_then = time.monotonic(), part.done
        elif time.monotonic() - since > timeout:
            raise _FetchError("the network failed: the download has all but stopped")
        yield part.data
        paused = time.monotonic()
        progress(part.done, part.total)
        since += time.monotonic() - paused  # a slow callback is not the server's fault


def _get(url: str, timeout: float) -> Generator[_Part, None, None]:
    import requests  # which takes proxies and certificates from the environment
    import urllib3

    try:
        with requests.get(url, stream=True, timeout=timeout) as response:
            if response.status_code != requests.codes.ok:
                raise _FetchError(
                    _describe_status(response.status_code),
                    may_pass=response.status_code in _PASSING_STATUSES,
                )
            length = response.headers.get("Content-Length", "")
            done, total = 0, int(length) if length.isdecimal() else None
            while chunk := response.raw.read1(_CHUNK_BYTES, decode_content=True):
                done += len(chunk)
                yield _Part(chunk, done, total and max(done, total))  # it may come unpacked
    except requests.exceptions.ProxyError as error:
        raise _FetchError(f"the proxy failed: {_root_cause(error, timeout)}") from error
    except urllib3.exceptions.ProtocolError as error:
        raise _FetchError("the connection was cut before the end") from error
    except ValueError as error:  # a malformed address, which may have come in a redirection
        raise _FetchError("the address, or the proxy's, is not valid", may_pass=False) from error
    except (OSError, urllib3.exceptions.HTTPError) as error:  # those of requests are OSErrors
        raise _FetchError(f"the network failed: {_root_cause(error, timeout)}") from error


def _describe_status(status: int) -> str:
    if status in (401, 403, 407):
        return f"access was refused (HTTP {status})"
    if status in (404, 410):
        return f"the server has no such file (HTTP {status})"
    return f"the server answered HTTP {status}"


def _root_cause(error: BaseException, timeout: float) -> str:
    """The system's own words, from beneath the wrappers of requests and urllib3."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    if isinstance(error, TimeoutError):
        return f"no answer for {timeout:g} seconds"
    return getattr(error, "strerror", None) or printable(str(error)).partition("\n")[0]


def _read(path: str) -> Generator[_Part, None, None]:
    try:
        total = Path(path).stat().st_size
        with Path(path).open("rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield _Part(chunk, file.tell(), total)
    except OSError as error:
        raise _FetchError(str(error.strerror)) from error


def _unpack(path: Path) -> Generator[bytes, None, None]:
    """By its content, not its name: some servers unpack a `.gz` on the way."""
    with path.open("rb") as file:
        is_packed = file.peek(2).startswith(_GZIP_MAGIC)
        stream = gzip.GzipFile(fileobj=file) if is_packed else file
        try:
            yield from iter(partial(stream.read, _CHUNK_BYTES), b"")
        except (gzip.BadGzipFile, zlib.error, EOFError) as error:
            raise _FetchError("it is truncated or corrupt") from error


def _write(chunks: Iterable[bytes], path: Path, max_bytes: int) -> str:
    """Returns the SHA-256."""
    digest = hashlib.sha256()
    with path.open("wb") as file:
        for chunk in chunks:
            if file.tell() + len(chunk) > max_bytes:
                raise _FetchError("it is larger than it should be", may_pass=False)
            file.write(chunk)
            digest.update(chunk)
    return digest.hexdigest()
