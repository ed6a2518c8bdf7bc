"""A page's tags and text, each with its place in the file."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import turbohtml
from turbohtml import TokenType

from beamlet.documents.document import MalformedError
from beamlet.documents.editing.source import Source
from beamlet.ranges import Range

MAX_TAGS = 200_000

_END = "<end-of-file>"
# The tokenizer would read <noscript> as raw text, so it gets another name of the same length.
_DISGUISED_NOSCRIPT = "n\ufdd0script"


class Token(NamedTuple):
    type: TokenType
    span: Range
    line: int
    tag: str
    attributes: dict[str, str]
    is_self_closing: bool
    text: str

    def opens(self, *tags: str) -> bool:
        return self.type is TokenType.START_TAG and self.tag in tags


def tokenize(source: Source) -> list[Token]:
    if excess := next(islice(re.finditer("<[/A-Za-z]", source.text), MAX_TAGS, None), None):
        line = source.line_at(excess.start())
        raise MalformedError(line, f"more tags than the limit of {MAX_TAGS:,}")
    disguised = re.sub(r"(?i)(?<=<)noscript|(?<=</)noscript", _DISGUISED_NOSCRIPT, source.text)
    # A last tag shows where the file's own tokens end, unless one of them swallows it.
    tokens = list(turbohtml.tokenize(disguised + _END, capture_source=True))
    if not tokens or tokens[-1].source != _END:
        raise MalformedError(_unclosed_line(tokens), "a tag, comment or script is never closed")
    spans = pairwise(source.offset_of(token.line, token.col) for token in tokens)
    return [_convert(token, Range(*span)) for token, span in zip(tokens, spans, strict=False)]


def start_tags(text: str) -> Iterator[Token]:
    """Without their places, from a text that may be cut short."""
    tokens = turbohtml.tokenize(text)
    return (_convert(token, Range(0, 0)) for token in tokens if token.type is TokenType.START_TAG)


def _convert(token: turbohtml.Token, span: Range) -> Token:
    is_cdata = token.type is TokenType.TEXT and token.source is not None
    return Token(
        TokenType.COMMENT if is_cdata else token.type,
        span,
        token.line,
        _undisguised(token.tag),
        {name: _undisguised(value) for name, value in token.attrs or ()},
        token.self_closing,
        _undisguised(token.data),
    )


def _undisguised(text: str | None) -> str:
    return (text or "").replace(_DISGUISED_NOSCRIPT, "noscript")


def _unclosed_line(tokens: list[turbohtml.Token]) -> int:
    """What is unclosed is either the last token, or was dropped right after it."""
    if not tokens:
        return 1
    text = tokens[-1].source or tokens[-1].data or ""
    return tokens[-1].line + (0 if text.endswith(_END) else text.count("\n"))
