"""reStructuredText, as Sphinx puts it into catalogs."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from beamlet.documents.messages.syntax import Scope, Syntax, Token
from beamlet.ranges import Range
from beamlet.text.segment import Code, CodeKind, Part

_ROLE = r":[\w.+-]++(?::[\w.+-]++){0,3}+:"
_PROSE_ROLE = re.compile(":(?:dfn|emphasis|strong|guilabel|title-reference):")
# The ASCII signs that may touch markup. So may other scripts' punctuation.
_MAY_PRECEDE, _MAY_FOLLOW = "-:/'\"<([{", "-.,:;!?\\/'\")]}>"
_INLINE = re.compile(
    rf"""
    \A>>>\ .* | ``.+?``(?!`)
    | (?<![\w*\\]) (?P<variable>\*(?:[^\Wa]|(?=[a-z]*+[A-Z\d_])[a-z_]\w++)\*) (?![\w*])
    | (?<![\w*\\]) (?P<stars>\*\*?) [^\s*`][^*`]*+ (?<![\s\\]) (?P=stars) (?![\w*])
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
            elif match["variable"]:
                yield Token(span, "word")
            elif stars := match["stars"]:
                yield Token(Range(*match.span("stars")), "opening", stars)
                yield Token(Range(span.end - len(stars), span.end), "closing", stars)
            elif match["joint"]:
                yield Token(span, "point")
            elif match["text"] and (match["target"] or _PROSE_ROLE.match(lead)):
                yield Token(Range(*match.span("lead")), "opening", "`")
                yield Token(Range(*match.span("tail")), "closing", "`")
            else:
                yield Token(span, "argument", match[0], is_optional=True)

    def adjusted(self, parts: list[Part], escapes: Mapping[str, str]) -> list[Part]:
        """Markup that touches a letter or more markup needs an escaped space between the two."""
        adjusted: list[Part] = []
        for before, part in zip([None, *parts], parts, strict=False):
            starts, ends = _is_inline(part, "opening"), _is_inline(before, "closing")
            if (
                (starts and ends)
                or (starts and isinstance(before, str) and _joins(before[-1:], _MAY_PRECEDE))
                or (ends and isinstance(part, str) and _joins(part[:1], _MAY_FOLLOW))
            ):
                adjusted.append("\\ ")
            adjusted.append(part)
        return adjusted


def _is_inline(part: Part | None, kind: CodeKind) -> bool:
    if not isinstance(part, Code) or part.kind not in (kind, "placeholder"):
        return False
    return not part.ends_sentence and any(sign in part.spelling for sign in "`|*")


def _joins(sign: str, allowed: str) -> bool:
    return sign.isalnum() or (sign.isascii() and sign.strip() not in allowed)


RST = RestructuredText(evidence=rf"{_ROLE}`|\w::$|>`_")
