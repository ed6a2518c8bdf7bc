"""Finding the spans of a plain text that are words, and must come back unchanged."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from operator import add, attrgetter
from typing import TYPE_CHECKING, Literal, NamedTuple

from beamlet.engine.tokenizers import Tokenizer
from beamlet.languages.patterns import lazy
from beamlet.languages.writing_systems import SPACED
from beamlet.text.glossary import Glossary, Term
from beamlet.text.markup.extraction import BLOCK_TAGS, DRESS_SIGN
from beamlet.text.syntax import NAME, NOTATION, NUMERIC_PLACEHOLDER, is_prose, notations

if TYPE_CHECKING:
    import regex

Kind = Literal["word", "term", "choice", "foreign", "positional", "symbol", "emoji", "break"]
"""How a span behaves in a sentence.

word        stands where a noun could, and may move
term        the same, for a glossary's term that the model could not read or write
choice      the same, for an ICU plural or select, whose branches are translated apart
foreign     the same, for a word with letters that the model cannot read
positional  the same, but keeps its order among its like
symbol      keeps its order, and stays joined to what it was joined to
emoji       is left outside the sentence when it is at an edge
break       ends the sentence
"""

_KINDS: dict[str | None, Kind] = {
    "positional": "positional",
    "choice": "choice",
    "bracket": "symbol",
    "escape": "break",
    "emoji": "emoji",
    "shortcode": "emoji",
    "script": "emoji",
}
_START = attrgetter("start")

_TOKEN = lazy(rf"(?V1){SPACED}+(?:’{SPACED}+)*|[^\s\p{{Cc}}]\p{{M}}*")
# Models misspell long numbers, and tokenizers flatten m², ½ and ℃ into other text.
_FRAGILE = lazy(r"\d{5}|[\p{No}\u2100-\u214f\p{dt=font}\p{dt=super}\p{dt=sub}\p{dt=square}]")
_LONG_NUMBER = re.compile("[0-9]{5}")
_DIGITS_BEFORE = lazy(r"(?r)(?:\d[\d.,]{0,20})?")
_DIGITS_AFTER = lazy(r"(?:[\d.,]{0,20}\d)?")
_CLAUSE_MARK = lazy(r"[:;]\s|(?<=\s)[—–|]\s")
_CURLY_APOSTROPHE = lazy(r"(?<=\p{L})’(?=\p{L})")
_NUMBER = lazy(r"\d[\d.,]*")
_COUNT = lazy("#")


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind
    text: str  # what the translation gets: mostly the span itself
    is_number: bool = False


def find_spans(
    text: str, tokenizer: Tokenizer, glossary: Glossary | None, protect_terms: bool, in_plural: bool
) -> tuple[list[Span], list[Term]]:
    """The spans, and the glossary's terms that are left for the model to write."""
    spans: list[Span] = []
    terms: list[Term] = []
    if not is_prose(text):
        spans = _matches(NOTATION, text, 0, len(text))
        spans = _with(spans, text, lambda *stretch: _matches(NAME, text, *stretch))
        if in_plural:
            spans = _with(spans, text, lambda *stretch: _matches(_COUNT, text, *stretch))
    if glossary:
        spans, terms = _with_terms(spans, text, tokenizer, glossary, protect_terms)
    return _with(spans, text, lambda start, end: _unreadable(text, start, end, tokenizer)), terms


def plain_spelling(text: str) -> str:
    """With straight apostrophes: curly ones are typography, and only confuse a model."""
    return _CURLY_APOSTROPHE.sub("'", text) if "’" in text else text


def between(spans: list[Span], start: int, end: int) -> Iterator[tuple[int, int]]:
    """The stretches around sorted `spans`, empty ones too: one more than there are spans."""
    for span in spans:
        yield start, span.start
        start = span.end
    yield start, end


def spliced(
    text: str,
    start: int,
    end: int,
    spans: list[Span],
    fill: Callable[[Span], str] = attrgetter("text"),
) -> str:
    """The text from `start` to `end`, with each of its `spans` replaced."""
    if not spans:
        return text[start:end]
    stretches = (text[first:last] for first, last in between(spans, start, end))
    return "".join(map(add, stretches, [*map(fill, spans), ""]))


def _with(spans: list[Span], text: str, find: Callable[[int, int], Iterable[Span]]) -> list[Span]:
    """The spans, and those that `find` sees between them."""
    found = [span for stretch in between(spans, 0, len(text)) for span in find(*stretch)]
    return sorted(spans + found, key=_START)


def _matches(pattern: "regex.Pattern[str]", text: str, start: int, end: int) -> list[Span]:
    spans = []
    for match in pattern.finditer(text, start, end):
        group = match.lastgroup
        is_block = group == "tag" and match["name"].lower() in BLOCK_TAGS
        is_number = group in ("version", "telephone", "amount", None) or (
            group in ("named", "positional", "template")
            and bool(NUMERIC_PLACEHOLDER.fullmatch(match[0]))
        )
        kind = "break" if is_block else _KINDS.get(group, "word")
        spans.append(Span(*match.span(), kind, match[0], is_number))
    return spans


def _with_terms(
    spans: list[Span], text: str, tokenizer: Tokenizer, glossary: Glossary, protect_terms: bool
) -> tuple[list[Span], list[Term]]:
    """A term may take the place of whole names, but "settings" is no term in settings.json."""
    fixed = [span for span in spans if notations(span.text)]
    kept = dict(enumerate(spans))
    added, terms = [], []
    for stretch in between(fixed, 0, len(text)):
        for term in glossary.find(text, *stretch):
            first = bisect_right(spans, term.start, key=attrgetter("end"))
            names = range(first, bisect_left(spans, term.end, key=_START))
            if any(spans[i].start < term.start or spans[i].end > term.end for i in names):
                continue
            if protect_terms or names or not _is_for_model(term, text, tokenizer):
                added.append(Span(term.start, term.end, "term", term.target))
            else:
                terms.append(term)
            for index in names:
                del kept[index]
    return sorted([*kept.values(), *added], key=_START), terms


def _is_for_model(term: Term, text: str, tokenizer: Tokenizer) -> bool:
    is_readable = not any(_unreadable(text, term.start, term.end, tokenizer))
    is_allowed = not notations(term.target) and not DRESS_SIGN.search(term.target)
    return is_readable and is_allowed and tokenizer.writes(term.target)


def _unreadable(text: str, start: int, end: int, tokenizer: Tokenizer) -> Iterator[Span]:
    """What the model could not copy between `start` and `end`: whole words, and lone symbols."""

    def can_copy(part: str) -> bool:
        is_sturdy = (part.isascii() and not _LONG_NUMBER.search(part)) or not _FRAGILE.search(part)
        return is_sturdy and tokenizer.reads(plain_spelling(part))

    if can_copy(text[start:end]):
        return
    for token in _TOKEN.finditer(text, start, end):
        if token.start() < start or can_copy(token[0]):
            continue
        if _CLAUSE_MARK.match(text, token.start()):
            span = Span(*token.span(), "break", token[0])
        else:  # "$5" and "10:30" are kept whole
            before = _DIGITS_BEFORE.match(text, start, token.start())
            after = _DIGITS_AFTER.match(text, token.end(), end)
            assert before and after  # noqa: PT018
            kept = text[before.start() : after.end()]
            kind: Kind = "word" if any(map(str.isalnum, kept)) else "symbol"
            kind = "foreign" if kept[0].isalpha() and not _FRAGILE.search(kept) else kind
            span = Span(before.start(), after.end(), kind, kept, bool(_NUMBER.fullmatch(kept)))
        yield span
        start = span.end
