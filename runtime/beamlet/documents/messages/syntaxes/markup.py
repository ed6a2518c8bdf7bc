"""HTML in a message, the tags of React's components, and WordPress's shortcodes."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

from beamlet.documents import html_rules
from beamlet.documents.messages.syntax import Branch, Scope, Syntax, Token, TokenKind, around
from beamlet.ranges import Range

_VALUE = r"""(?:"[^"]*+"|'[^']*+'|[^\s<>"']++)"""
# An attribute needs a value, or "<No items found>" would be a tag.
_ATTRIBUTE = rf"\s++(?:[\w:@.-]++\s*+=\s*+{_VALUE}|%\S*?s|\w++-[\w-]++|download|hidden|disabled)"
_HTML = re.compile(
    rf"(?P<tag></?(?:[A-Za-z][\w:.-]*+|\d++)(?:{_ATTRIBUTE})*\s*+/?>)|<!--[^<]*?-->"
    r"|(?P<entity>&(?:[A-Za-z][A-Za-z\d]{1,30}|#\d{1,7}|#[xX][\da-fA-F]{1,6});)"
)
_SHORTCODE_ATTRIBUTE = r"""\s++[\w-]++=(?:"[^"]*+"|'[^']*+'|[^\s\]]++)"""
_SHORTCODE = re.compile(rf"\[(/?)([a-z][\w-]*+)((?:{_SHORTCODE_ATTRIBUTE})*+\s*+/?)\](?![(\[])")
_IN_ATTRIBUTE = {'"': "&quot;", "'": "&#39;"}


@dataclass(frozen=True)
class Html(Syntax):
    def tokens(self, text: str, scope: Scope) -> Iterator[Token]:
        unclosed: set[str] = set()  # so that no end tag is looked for twice
        done = 0
        for match in _HTML.finditer(text):
            span = Range(*match.span())
            if span.start < done:
                continue
            if match["entity"]:
                character = html.unescape(match[0])
                yield (
                    Token(span, "word") if len(character) > 1 else Token(span, "escape", character)
                )
            elif not match["tag"]:
                yield Token(span, "point")
            else:
                token = _tag(text, span, scope, unclosed)
                done = token.range.end
                yield token


def _tag(text: str, span: Range, scope: Scope, unclosed: set[str]) -> Token:
    tag, language = html_rules.read_tag(text, span), scope.source_language
    is_start = not (tag.is_closing or tag.is_self_closing)
    if is_start and tag.name not in unclosed and html_rules.keeps_content(tag, language):
        if end := re.compile(rf"(?i)</{re.escape(tag.name)}\s*>").search(text, span.end):
            is_word = html_rules.is_word(tag.name, tag.attributes)
            return Token(Range(span.start, end.end()), "word" if is_word else "break")
        unclosed.add(tag.name)
    kind: TokenKind = "closing" if tag.is_closing else "opening" if is_start else "word"
    # To React, <link> and <title> are components like any other.
    if tag.name == "br" or (tag.name in html_rules.BLOCKS and tag.name not in ("link", "title")):
        kind = "break"
    names = html_rules.translatable_attributes(tag.name, tag.attributes)
    values = sorted(tag.places[name].value for name in names)
    quoted = (value for value in values if text[value.end] in _IN_ATTRIBUTE)
    branches = [Branch(v, escapes={text[v.end]: _IN_ATTRIBUTE[text[v.end]]}) for v in quoted]
    is_kept = not branches or html_rules.is_off_limits(tag, language)
    return Token(span, kind, tag.name, template=() if is_kept else around(span, branches))


@dataclass(frozen=True)
class Shortcodes(Syntax):
    """`[sic]` is prose. A shortcode has attributes, an end tag or an underscore."""

    def tokens(self, text: str, scope: Scope) -> Iterator[Token]:
        found = list(_SHORTCODE.finditer(text))
        closed = {match[2] for match in found if match[1]}
        for match in found:
            span, name = Range(*match.span()), f"[{match[2]}"
            if match[2] in closed:
                yield Token(span, "closing" if match[1] else "opening", name)
            elif match[3].strip() or "_" in name or match[2] in _WORDPRESS:
                yield Token(span, "word")


_WORDPRESS = ("audio", "caption", "embed", "gallery", "playlist", "video")

HTML = Html()
SHORTCODES = Shortcodes()
