"""Finding the spans of a plain text that are words, and must come back unchanged."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping
from operator import add, attrgetter
from typing import TYPE_CHECKING, Literal, NamedTuple

from beamlet.languages.patterns import lazy
from beamlet.languages.writing_systems import SPACED, is_in_script_of
from beamlet.text.casing import is_ordinary
from beamlet.text.glossary import Term, Termbase
from beamlet.text.masking.rules import MaskingRules
from beamlet.text.segment import Code
from beamlet.text.spelling import respelt, with_straight_apostrophes
from beamlet.text.syntax import NAME, NUMERIC_PLACEHOLDER, find_notations, is_prose, notations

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
_CLAUSE_MARK = lazy(r"[:;]\s|(?<=\s)\|\s")
_SENTENCE_START = lazy(r"(?r)(?:^|[\p{STerm}\n])[\s\p{P}]{0,8}")
_MARKUP_SIGN = re.compile(r'["«»“”„「」『』*_~\[\]]')
_NUMBER = lazy(r"\d[\d.,]*")
_COUNT = lazy("#")


class Span(NamedTuple):
    start: int
    end: int
    kind: Kind
    text: str  # what the translation gets: mostly the span itself
    is_number: bool = False
    example: str | None = None  # the number that the model reads for it, where not any will do


class Count(NamedTuple):
    """Within an ICU plural, `#` stands for one."""

    example: str | None


def find_spans(
    text: str,
    rules: MaskingRules,
    placeholders: Mapping[int, Code] | None = None,
    glossary: Termbase | None = None,
    protect_terms: bool = False,
    count: Count | None = None,
) -> tuple[list[Span], list[Term]]:
    """The spans, and the glossary's terms that are left for the model to write."""
    spans: list[Span] = []
    terms: list[Term] = []
    if not is_prose(text):
        found = find_notations(text, rules.source_language)
        spans = [_span(match, placeholders or {}) for match in found]
        spans = _with(spans, text, lambda *at: (_span(m, {}) for m in NAME.finditer(text, *at)))
        if count:
            spans = _with(spans, text, lambda start, end: _counts(text, start, end, count))
    if glossary:
        spans, terms = _with_terms(spans, text, rules, glossary, protect_terms)
    return _with(spans, text, lambda start, end: _unreadable(text, start, end, rules)), terms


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


def _span(match: "regex.Match[str]", placeholders: Mapping[int, Code]) -> Span:
    group = match.lastgroup
    if code := placeholders.get(match.start()):
        kind: Kind = "break" if code.ends_sentence else "positional" if code.keeps_order else "word"
        return Span(*match.span(), kind, match[0], code.is_number, code.example)
    is_number = group in ("version", "telephone", "amount") or (
        group in ("named", "positional", "template")
        and bool(NUMERIC_PLACEHOLDER.fullmatch(match[0]))
    )
    return Span(*match.span(), _KINDS.get(group, "word"), match[0], is_number)


def _counts(text: str, start: int, end: int, count: Count) -> Iterator[Span]:
    for match in _COUNT.finditer(text, start, end):
        yield Span(*match.span(), "word", match[0], True, count.example)


def _with_terms(
    spans: list[Span], text: str, rules: MaskingRules, glossary: Termbase, protect_terms: bool
) -> tuple[list[Span], list[Term]]:
    """A term may take the place of whole names, but "settings" is no term in settings.json."""
    fixed = [span for span in spans if notations(span.text, rules.source_language)]
    kept = dict(enumerate(spans))
    added, terms = [], []
    for stretch in between(fixed, 0, len(text)):
        for term in glossary.find(text, *stretch):
            first = bisect_right(spans, term.start, key=attrgetter("end"))
            names = range(first, bisect_left(spans, term.end, key=_START))
            if any(spans[i].start < term.start or spans[i].end > term.end for i in names):
                continue
            if protect_terms or names or not _is_for_model(term, text, rules):
                added.append(Span(term.start, term.end, "term", term.target))
            else:
                terms.append(term)
            for index in names:
                del kept[index]
    return sorted([*kept.values(), *added], key=_START), terms


def _is_for_model(term: Term, text: str, rules: MaskingRules) -> bool:
    is_readable = _can_copy(text[term.start : term.end], rules)
    has_markup = notations(term.target, rules.target_language) or _MARKUP_SIGN.search(term.target)
    return is_readable and not has_markup and rules.tokenizer.writes(term.target)


def _is_fragile(part: str) -> bool:
    return bool((_LONG_NUMBER if part.isascii() else _FRAGILE).search(part))


def _can_copy(part: str, rules: MaskingRules) -> bool:
    return not _is_fragile(part) and rules.tokenizer.reads(with_straight_apostrophes(part))


def _can_translate(token: "regex.Match[str]", rules: MaskingRules) -> bool:
    """In spite of a character that the vocabulary lacks. A name is better copied than guessed."""
    word = with_straight_apostrophes(token[0])
    if _is_fragile(word):
        return False
    nearest = respelt(word, rules.tokenizer)
    if not is_in_script_of(word, rules.source_language):
        return not any(map(str.isalnum, word)) and rules.tokenizer.reads(nearest)
    if not word[0].isupper() or not is_in_script_of(word, rules.target_language or "en"):
        return True
    if rules.source_language == "en":  # whose own words have no such letters
        return False
    is_first = _SENTENCE_START.match(token.string, 0, token.start()) is not None
    return (is_first or word.isupper()) and is_ordinary(nearest, rules.tokenizer)


def _unreadable(text: str, start: int, end: int, rules: MaskingRules) -> Iterator[Span]:
    """What the model would garble between `start` and `end`: whole words, and lone symbols."""
    if _can_copy(text[start:end], rules):
        return
    verdicts: dict[str, bool] = {}  # a long text has the same few tokens many times over
    for token in _TOKEN.finditer(text, start, end):
        word = token[0]
        if word not in verdicts or word[0].isupper():
            verdicts[word] = _can_copy(word, rules) or _can_translate(token, rules)
        if token.start() < start or verdicts[word]:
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
