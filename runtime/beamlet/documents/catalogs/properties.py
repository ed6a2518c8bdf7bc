"""Java's `.properties`: `key = value`, with backslash escapes and continued lines."""

import re
from functools import cached_property

from beamlet.documents.catalogs.entry import Catalog
from beamlet.documents.catalogs.tree import Member, TreeCatalog
from beamlet.documents.document import Context, MalformedError
from beamlet.documents.editing.source import Source
from beamlet.documents.messages.syntaxes import SYNTAXES
from beamlet.ranges import Range
from beamlet.text.segment import Segment

_PROPERTY = re.compile(
    r"^[ \t\f]*+(?:[#!].*|(?P<key>(?:[^\s=:\\]|\\\n[ \t\f]*+|\\.)++)"
    r"[ \t\f]*+[=:]?(?:[ \t\f]|\\\n)*+(?P<value>(?:[^\n\\]|\\\n?.?)*+))",
    re.MULTILINE,
)
_ESCAPE = re.compile(r"((?:\\u[\da-fA-F]{4})+)|\\\n[ \t\f]*|\\(.?)")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
_ESCAPING = str.maketrans({"\\": "\\\\"} | {c: f"\\{letter}" for letter, c in _CONTROLS.items()})


def read(source: Source, context: Context) -> Catalog:
    return _Properties(source, context)


class _Properties(TreeCatalog):
    syntaxes = SYNTAXES["java"]

    def __init__(self, source: Source, context: Context) -> None:
        members = []
        for found in _PROPERTY.finditer(source.text):
            if found["key"]:
                line = source.line_at(found.start())
                key, value = (_unescaped(found[name], line) for name in ("key", "value"))
                span, text = (
                    Range(found.start("key"), found.end()),
                    Segment(value) if value else None,
                )
                members.append(
                    Member(key, span, text, is_blank=not value, handle=found.start("value"))
                )
        end = len(source.text.rstrip("\n"))
        root = Member("", Range(0, len(source.text)), members=members, inside=end, is_blank=not end)
        super().__init__(source, root, context)

    def written(self, member: Member, text: Segment) -> str:
        value = re.sub(r"^[ =:]", r"\\\g<0>", text.text.translate(_ESCAPING))
        if self._is_all_escaped:
            value = re.sub("[^\0-\x7f]", _as_escapes, value)
        return self.source[Range(member.span.start, member.handle)] + value

    def separator(self, parent: Member) -> str:
        return "\n"

    @cached_property
    def _is_all_escaped(self) -> bool:
        """Java 8 reads these files as Latin-1, so ASCII is safest, unless the project has
        left it."""
        existing = self.context.existing
        return self.source.text.isascii() and (existing is None or existing.text.isascii())


def _unescaped(written: str, line: int) -> str:
    def character(escape: re.Match[str]) -> str:
        if escape[2] == "u":
            raise MalformedError(line, "\\u needs four hexadecimal digits")
        if escape[1]:
            return bytes.fromhex(escape[1].replace("\\u", "")).decode("utf-16-be", "replace")
        return _CONTROLS.get(escape[2], escape[2] or "")

    return _ESCAPE.sub(character, written)


def _as_escapes(character: re.Match[str]) -> str:
    return "".join(f"\\u{unit}" for unit in character[0].encode("utf-16-be").hex(" ", 2).split())
