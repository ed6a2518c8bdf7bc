"""Bytes to text. A byte-order mark wins, then the named encoding, then the declared one."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import webencodings

from beamlet.errors import InputError, OptionError, TooLongError

MAX_LINE_CHARACTERS = 1_000_000
CHUNK_BYTES = 1 << 18
_BOM_BYTES = 3
_HEAD_BYTES = 8192
_SIGNATURES = {
    b"PK\3\4": "a zip archive",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF-": "a PDF file",
    b"{\\rtf": "an RTF file",
}
_CONTROL = re.compile("[\0-\6\x0e-\x1a\x1c-\x1f]")  # without those that terminals print
_SURROGATE = re.compile("[\ud800-\udfff]")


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
        if (kind := binary_kind(error.object, encoding)) and error.encoding == "utf-8":
            raise InputError(f"{name}: this is {kind}") from error
        raise InputError(
            f"{name}, line {line}: byte 0x{error.object[error.start]:02X} is not valid "
            f"{error.encoding}; name the file's encoding with `encoding`, such as cp1252"
        ) from error


def read_whole(chunks: Iterable[bytes], name: str, max_bytes: int) -> bytes:
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > max_bytes:
            raise InputError(f"{name} is larger than the limit of {max_bytes / 1e6:g} MB")
    return bytes(data)


def decode_whole(chunks: Iterable[bytes], name: str, encoding: str, max_bytes: int) -> str:
    return "".join(decode([read_whole(chunks, name, max_bytes)], name, encoding))


def decode_declared(
    data: bytes,
    name: str,
    encoding: str | None,
    declared: str | None,
    warn: Callable[[str], None] = lambda message: None,
) -> str:
    """Decode a file that may have `declared` its own encoding, unless the user named another."""
    return "".join(decode([data], name, encoding or choose_encoding(data, declared, warn)))


def choose_encoding(
    head: bytes, declared: str | None, warn: Callable[[str], None] = lambda message: None
) -> str:
    """Editors save as UTF-8 and leave the declaration, and legacy text is seldom valid UTF-8."""
    if not declared or head.startswith(codecs.BOM_UTF8):
        return "utf-8"
    with suppress(OptionError):
        encoding: str = _look_up(declared).codec_info.name
        if encoding == "utf-8" or not _is_accented_utf8(head):
            return encoding
    warn("read as UTF-8, though it declares another charset; `encoding` overrules this")
    return "utf-8"


def binary_kind(head: bytes, encoding: str | None) -> str | None:
    """What a file that starts with `head` is, in words for a message, if it is not text."""
    for signature, kind in _SIGNATURES.items():
        if head.startswith(signature):
            return f"{kind}, not text"
    head = head[:_HEAD_BYTES]
    text, _ = webencodings.decode(head, _look_up(encoding or "utf-8"), errors="replace")
    controls = len(_CONTROL.findall(text))
    if controls < 2 or (controls < len(text) / 20 and "\ufffd" not in text[:-1]):
        return None
    for utf16 in ("utf-16-le", "utf-16-be"):
        as_utf16 = head.decode(utf16, "ignore")
        if re.search("[ \n]", as_utf16) and "".join(as_utf16.split()).isprintable():
            return f'binary data, unless it is text for `encoding="{utf16}"`'
    return "binary data, not text"


def _is_accented_utf8(head: bytes) -> bool:
    """`head` may end within a character."""
    try:
        return not codecs.getincrementaldecoder("utf-8")().decode(head).isascii()
    except UnicodeDecodeError:
        return False


def split_lines(texts: Iterable[str], name: str, keeps_cr: bool = False) -> Iterator[list[str]]:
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
            yield lines if keeps_cr else [line.removesuffix("\r") for line in lines]
    if unfinished:
        yield [unfinished.removesuffix("\r")]


def whole_paragraphs(batches: Iterable[list[str]], name: str) -> Iterator[list[str]]:
    """The same lines, in batches that end only at a blank line."""
    held: list[str] = []
    size = count = 0
    for lines in batches:
        complete = 0
        for line in lines:
            held.append(line)
            size, count = size + len(line) + 1, count + 1
            if not line.strip():
                size, complete = 0, len(held)
            elif size > MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{name}, line {count}: a paragraph is longer than the limit of "
                    f"{MAX_LINE_CHARACTERS:,} characters"
                )
        if complete:
            yield held[:complete]
            del held[:complete]
    if held:
        yield held


def check_texts(texts: Iterable[str]) -> list[str]:
    """Strings from a program, held to what a file could have given."""
    if isinstance(texts, str):
        raise InputError("expected several texts, not one string: put it in a list")
    checked = list(texts)
    for index, text in enumerate(checked):
        try:
            check_characters(text)
            if len(text) > MAX_LINE_CHARACTERS:
                raise TooLongError(f"longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
        except InputError as error:
            error.locate(index, len(checked))
            raise
    return checked


def check_characters(text: object) -> None:
    if not isinstance(text, str):
        raise InputError(f"a text must be a string, not {type(text).__name__}")
    if _SURROGATE.search(text):
        raise InputError("a text holds half of a surrogate pair, which is not a character")


def check_encoding(encoding: str) -> None:
    _look_up(encoding)


def _look_up(encoding: str) -> webencodings.Encoding:
    try:
        "a".encode(encoding)  # also refuses the codecs that are not for text, such as base64
    except (LookupError, ValueError) as error:
        raise OptionError(f"unknown encoding {encoding!r}") from error
    return webencodings.Encoding(encoding, codecs.lookup(encoding))
