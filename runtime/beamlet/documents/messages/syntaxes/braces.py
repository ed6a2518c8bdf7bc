"""Arguments in braces: Python's `str.format`, .NET's, Rust's, and Java's MessageFormat."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from beamlet.documents.messages.syntax import (
    Branch,
    Count,
    Scope,
    Syntax,
    Token,
    around,
    closing_brackets,
    divided,
)
from beamlet.ranges import Range
from beamlet.text.segment import Part

_FIELD = r"\{(?:[^{}]|\{[^{}]*+\})*+\}"
_BRACES = re.compile(r"(?P<opens>\{)|(?P<closes>\})")
_CHOICE = re.compile(r"\{\s*(\d+)\s*,\s*choice\s*,")
_LIMIT = re.compile(r"\s*([-\d.∞]+)([#<≤])")
_BEFORE_SYNTAX = re.compile(r"'(?=[{}<>#|']|$)")

FORMAT_STRING = Syntax(_FIELD, {"{": "{{", "}": "}}"}, r"\{[:!}]", is_strict=True)


@dataclass(frozen=True)
class Braces(Syntax):
    """`{name}`, in a file that does not show whose it is.

    What we write is right for all of them.
    """

    def adjusted(self, parts: list[Part], escapes: Mapping[str, str]) -> list[Part]:
        """To ICU and Java, the ' of "l'{name}" would begin a quotation. A curly one does not."""
        if "'" in escapes:
            return parts
        adjusted = list(parts)
        for index, part in enumerate(parts):
            if isinstance(part, str) and "'" in part:
                is_last = index == len(parts) - 1 and not self.is_strict
                adjusted[index] = _BEFORE_SYNTAX.sub("’", part + " " * is_last)[: len(part)]
        return adjusted


@dataclass(frozen=True)
class JavaMessageFormat(Syntax):
    def tokens(self, text: str, scope: Scope) -> Iterator[Token]:
        ends = closing_brackets(text, _BRACES) if "choice" in text else {}
        for token in super().tokens(text, scope):
            if head := _CHOICE.match(text, *token.range):
                inside = Range(head.end(), token.range.end - 1)
                cases = (_case(text, case) for case in divided(text, inside, "|", ends))
                template = around(token.range, list(cases))
                token = token._replace(name=f"{{{head[1]}}}", template=template)
            elif typed := re.match(r"\{\s*(\d+)\s*,", token.name):
                token = token._replace(name=f"{{{typed[1]}}}")
            yield token


def _case(text: str, case: Range) -> Branch:
    """A case is parsed once more if it has an argument, so no escape of a ' is right for both."""
    limit = _LIMIT.match(text, *case)
    is_singular = limit is not None and limit[0].strip() == "1#"
    start = limit.end() if limit else case.end
    escapes = {"'": "’", "|": "｜", "#": "＃", "<": "＜", "{": "｛", "}": "｝"}
    return Branch(Range(start, case.end), Count("1" if is_singular else None), escapes)


BRACES = Braces(r"[$#]?\{(?:[\w.\[\]$-]*+|\s[\w.$-]++\s)(?:[:!,][^{}\n]*+)?\}", {}, r"\{[:!}]")
_JAVA_ESCAPES = {"'": "''", "{": "'{'", "}": "'}'"}
JAVA = JavaMessageFormat(rf"(?=\{{\s*\d){_FIELD}", _JAVA_ESCAPES)
JAVA_ALWAYS = JavaMessageFormat(_FIELD, _JAVA_ESCAPES, is_strict=True)
