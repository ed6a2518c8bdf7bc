"""Bytes to text. A byte-order mark wins, then the named encoding; nothing is guessed."""

import codecs
from collections.abc import Iterable, Iterator
from pathlib import Path

import webencodings

from beamlet.errors import InputError, OptionError

MAX_LINE_CHARACTERS = 1_000_000
CHUNK_BYTES = 1 << 16
_BOM_BYTES = 3


def read_text(path: Path, encoding: str, max_bytes: int) -> str:
    """A whole file, with its line ends as they are."""
    try:
        with path.open("rb") as file:
            data = file.read(max_bytes + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > max_bytes:
        raise InputError(f"{path} is larger than the limit of {max_bytes / 1e6:g} MB")
    return "".join(decode([data], str(path), encoding))


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """A file's lines, in bounded memory."""
    for lines in split_lines(decode(read_chunks(path), str(path), encoding), str(path)):
        yield from lines


def read_chunks(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb", buffering=0) as file:
            while chunk := file.read(CHUNK_BYTES):
                yield chunk
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def decode(chunks: Iterable[bytes], name: str, encoding: str) -> Iterator[str]:
    """Decode a stream, giving out each chunk's text as soon as the chunk arrives."""
    decoder = webencodings.IncrementalDecoder(_look_up(encoding), errors="strict")
    line, size = 1, 0
    try:
        for chunk in chunks:
            size += len(chunk)
            # The decoder waits for a whole BOM's worth of bytes, and a typed line may be shorter.
            text = decoder.decode(chunk, final=size < _BOM_BYTES and chunk.endswith(b"\n"))
            line += text.count("\n")
            yield text
        yield decoder.decode(b"", final=True)
    except UnicodeDecodeError as error:
        line += error.object[: error.start].count(b"\n")
        raise InputError(
            f"{name}, line {line}: byte 0x{error.object[error.start]:02X} is not valid "
            f"{error.encoding}; name the file's encoding with --encoding, such as cp1252"
        ) from error


def split_lines(texts: Iterable[str], name: str) -> Iterator[list[str]]:
    """The lines that each piece of text completes. Only LF or CRLF ends one."""
    unfinished, count = "", 0
    for text in texts:
        lines = (unfinished + text).split("\n")
        for number, line in enumerate(lines, count + 1):
            if len(line) > MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{name}, line {number}: longer than the limit of "
                    f"{MAX_LINE_CHARACTERS:,} characters"
                )
        unfinished = lines.pop()
        count += len(lines)
        if lines:
            yield [line.removesuffix("\r") for line in lines]
    if unfinished:
        yield [unfinished.removesuffix("\r")]


def _look_up(encoding: str) -> webencodings.Encoding:
    try:
        "a".encode(encoding)  # also refuses the codecs that are not for text, such as base64
    except (LookupError, ValueError) as error:
        raise OptionError(f"unknown encoding {encoding!r}") from error
    return webencodings.Encoding(encoding, codecs.lookup(encoding))
