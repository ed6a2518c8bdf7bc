"""reStructuredText, as Sphinx puts it into catalogs."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from beamlet.documents.messages.syntax import Scope, Syntax, Token
from beamlet.ranges import Range
from beamlet.text.segment import Code, Part

_ROLE = r":[\w.+-]++(?::[\w.+-]++)*+:"
_PROSE_ROLE = re.compile(":(?:dfn|emphasis|strong|guilabel|title-reference):")
_INLINE = re.compile(
    rf"""
    ``.+?``(?!`)
    | (?P<lead>(?:{_ROLE})?`) (?P<text>(?:[^`<\\]|\\.)*?) (?P<tail>(?P<target>\s<[^`]*>)?`_{{0,2}})
    | (?<![\w|]) \|[^\s|](?:[^|\n]*[^\s|])?\|_{{0,2}} (?!\w)
    | \[[\w\#*.-]++\]_ | (?<![\w`]) [^\W_]++(?:[-_.][^\W_]++)*+_{{1,2}} (?!\w)
    | (?:{_ROLE})?`[^`]++`
    | (?P<literal_block>\ ?::$) | (?P<joint>\\\ )
    """,
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True)
class RestructuredText(Syntax):
    def tokens(self, text: str, scope: Scope) -> Iterator[Token]:
        for match in _INLINE.finditer(text):
            span, lead = Range(*match.span()), match["lead"] or ""
            if match["literal_block"]:
                yield Token(span, "break")
            elif match["joint"]:
                yield Token(span, "point")
            elif match["text"] and (match["target"] or _PROSE_ROLE.match(lead)):
                yield Token(Range(*match.span("lead")), "opening", "`")
                yield Token(Range(*match.span("tail")), "closing", "`")
            else:
                yield Token(span, "argument", match[0])

    def adjusted(self, parts: list[Part], escapes: Mapping[str, str]) -> list[Part]:
        """Markup that touches a letter is no markup, unless an escaped space parts the two."""
        adjusted: list[Part] = []
        for before, part in zip([None, *parts], parts, strict=False):
            starts = isinstance(part, Code) and part.kind in ("opening", "placeholder")
            ends = isinstance(before, Code) and before.kind in ("closing", "placeholder")
            if isinstance(part, Code) and starts and isinstance(before, str):
                adjusted += ["\\ "] * (before[-1:].isalnum() and _is_inline(part))
            elif isinstance(before, Code) and ends and isinstance(part, str):
                adjusted += ["\\ "] * (part[:1].isalnum() and _is_inline(before))
            adjusted.append(part)
        return adjusted


def _is_inline(code: Code) -> bool:
    return not code.ends_sentence and any(sign in code.spelling for sign in "`|")


RST = RestructuredText(evidence=rf"{_ROLE}`|\w::$|>`_")
