"""The entries of a gettext catalog, each with its place in the file, and its quoted strings."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from beamlet.documents.document import MalformedError
from beamlet.documents.editing.source import Source
from beamlet.ranges import Range

_ESCAPES = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True))
_QUOTING = str.maketrans({char: f"\\{letter}" for letter, char in _ESCAPES.items()})
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9A-Fa-f]{1,2})|(.))")
_STRING = re.compile(r'"((?:[^"\\\n]|\\.)*+)"')
_COMMENTS = re.compile(r"(?:\s++|#.*)*+")
_OBSOLETE = re.compile(r'^#~(?=[ \t]*(?:msg(?:ctxt|id|str)|"))', re.MULTILINE)
_FIELD = re.compile(rf"(msg\w++(?:\[\d+\])?)((?:\s*+{_STRING.pattern})++)")


class Field(NamedTuple):
    span: Range
    line: int
    text: str


class PoEntry(NamedTuple):
    comments: Range
    msgctxt: Field | None
    msgid: Field
    msgid_plural: Field | None
    msgstrs: list[Field]
    is_obsolete: bool  # commented out with "#~"

    @property
    def span(self) -> Range:
        return Range(self.comments.start, self.msgstrs[-1].span.end)

    @property
    def ids(self) -> Range:
        """All between the comments and the first msgstr."""
        return Range(self.comments.end, self.msgstrs[0].span.start)

    @property
    def key(self) -> tuple[str | None, str]:
        return self.msgctxt.text if self.msgctxt else None, self.msgid.text

    @property
    def plural(self) -> str | None:
        return self.msgid_plural.text if self.msgid_plural else None

    @property
    def is_header(self) -> bool:
        return self.key == (None, "") and not self.is_obsolete

    @property
    def is_translated(self) -> bool:
        return any(msgstr.text for msgstr in self.msgstrs)


def read_entries(source: Source) -> Iterator[PoEntry]:
    reader = _Reader(source)
    first_lines: dict[tuple[str | None, str], int] = {}
    while entry := reader.entry():
        if not entry.is_obsolete:
            if first := first_lines.get(entry.key):
                raise MalformedError(entry.msgid.line, f"repeats the msgid of line {first}")
            first_lines[entry.key] = entry.msgid.line
        yield entry


def write_field(keyword: str, text: str) -> str:
    """As gettext writes it: a text of several lines starts with an empty string."""
    lines = re.findall(r".*\n|.+", text)
    strings = lines if len(lines) == 1 else ["", *lines]
    return f"{keyword} " + "\n".join(f'"{string.translate(_QUOTING)}"' for string in strings)


class _Reader:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._text = _OBSOLETE.sub("  ", source.text)  # so that they read as other entries do
        self._end_of_field = 0
        self._position = self._after_comments()

    def entry(self) -> PoEntry | None:
        if self._position == len(self._text):
            return None
        before = self._source[Range(self._end_of_field, self._position)]
        comments = Range(self._position - len(before.lstrip()), self._position)
        is_obsolete = before.rstrip(" \t").rpartition("\n")[2] == "#~"
        msgctxt = self._accept("msgctxt")
        msgid = self._expect("msgid")
        msgid_plural = self._accept("msgid_plural")
        msgstrs = [self._expect("msgstr[0]" if msgid_plural else "msgstr")]
        while msgid_plural and (msgstr := self._accept(f"msgstr[{len(msgstrs)}]")):
            msgstrs.append(msgstr)
        return PoEntry(comments, msgctxt, msgid, msgid_plural, msgstrs, is_obsolete)

    def _expect(self, keyword: str) -> Field:
        if field := self._accept(keyword):
            return field
        line = self._source.line_at(min(self._position, len(self._text) - 1))
        raise MalformedError(line, f'expected {keyword} and a string in quotes: {keyword} "..."')

    def _accept(self, keyword: str) -> Field | None:
        match = _FIELD.match(self._text, self._position)
        if not match or match[1] != keyword:
            return None
        line = self._source.line_at(match.start())
        self._end_of_field = match.end()
        self._position = self._after_comments()
        return Field(Range(*match.span()), line, _unquote(match[2], line))

    def _after_comments(self) -> int:
        comments = _COMMENTS.match(self._text, self._end_of_field)
        return comments.end() if comments else self._end_of_field


def _unquote(strings: str, line: int) -> str:
    try:  # numeric escapes are bytes, and one character may take several
        parts = (_ESCAPE.sub(_unescape, string.encode()) for string in _STRING.findall(strings))
        return b"".join(parts).decode()
    except (KeyError, ValueError) as error:
        raise MalformedError(line, "a backslash escape is unknown, or is not UTF-8") from error


def _unescape(escape: re.Match[bytes]) -> bytes:
    octal, hexadecimal, letter = escape.groups()
    if letter:
        return _ESCAPES[letter.decode()].encode()
    return bytes([int(octal, 8) if octal else int(hexadecimal, 16)])
