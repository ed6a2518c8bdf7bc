"""Where a text's sentences are. What lies between them never reaches the model."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import pairwise

from beamlet.languages.patterns import lazy
from beamlet.ranges import Range
from beamlet.text.boundaries import BRACKETS, sentence_ends
from beamlet.text.masking.spans import Span, spliced

_LINE = re.compile("[^\x00-\x1f\x7f-\x9f\u2028\u2029]+")
_ORNAMENT = r"[-–—*•·#>=_|~+♪♫]"
_LABEL = r"(?:\d{1,3}(?:\.\d{1,2})*|[A-Za-z]|(?i:x{0,3}(?:ix|iv|v?i{1,3}|v)|x{1,3}))"
_LIST_MARKER = rf"\(?{_LABEL}\)|(?![A-Z]\. [A-Z]\.|\d){_LABEL}\.|\[[ xX\d]\]"
_LEAD = lazy(rf"(?:\s|(?:{_ORNAMENT}++|{_LIST_MARKER})(?=\s)|…|\.{{3,}}+)*+")
_TRAIL = lazy(rf"(?r)(?:\s|(?<=\s){_ORNAMENT}++|…|\.{{3,}}+)*+")
_BARE = re.compile(r"[^\W\d_](?:\w{4}|\w* )[^()\[\]（）]*\w[.?!]?")  # it has nothing to trim
_CUTS = [  # best first
    lazy(r"[.!?]['’)]*+\s++|[。！？]"),
    lazy(r"[,;:]\s++|[，；：、]|\s[-–—]\s"),
    lazy(r"\s++"),
    lazy(r"\X"),
]


class Splitter:
    def __init__(self, text: str, spans: list[Span]) -> None:
        self._text, self._spans = text, spans
        self._starts = [span.start for span in spans]
        self._outline = spliced(text, 0, len(text), spans, _blank)

    def sentences(self, language: str) -> Iterator[Range]:
        for line in _LINE.finditer(self._outline):
            for start, end in pairwise([0, *sentence_ends(line[0], language)]):
                yield from self._trimmed(line.start() + start, line.start() + end)

    def cut(self, sentence: Range, fits: Callable[[Range], bool]) -> Iterator[Range]:
        """Halve a sentence, at the strongest boundary near its middle, until every part fits."""
        place = None if fits(sentence) else self._middle(*sentence)
        if place is None:
            yield sentence
            return
        for part in (*self._trimmed(sentence.start, place), *self._trimmed(place, sentence.end)):
            yield from self.cut(part, fits)

    def spans_in(self, start: int, end: int) -> list[Span]:
        return self._spans[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def _middle(self, start: int, end: int) -> int | None:
        margin = max(1, (end - start) // 5)
        for pattern in _CUTS:
            matches = pattern.finditer(self._outline, start + margin - 1, end - margin)
            places = (match.end() for match in matches if not self._within_span(match.end()))
            if place := min(places, key=lambda place: abs(start + end - 2 * place), default=None):
                return place
        edges = [edge for span in self.spans_in(start, end) for edge in (span.start, span.end)]
        return next((edge for edge in edges if start < edge < end), None)

    def _within_span(self, place: int) -> bool:
        index = bisect_left(self._starts, place) - 1
        return index >= 0 and self._spans[index].end > place

    def _trimmed(self, start: int, end: int) -> Iterator[Range]:
        """The range without the spaces and ornaments at its edges, if anything is left."""
        if not _BARE.fullmatch(self._outline, start, end):
            start, end = self._stripped(*self._without_brackets(*self._stripped(start, end)))
        if start < end:
            yield Range(start, end)

    def _stripped(self, start: int, end: int) -> Range:
        lead = _LEAD.match(self._outline, start, end)
        assert lead
        trail = _TRAIL.match(self._outline, lead.end(), end)
        assert trail
        return Range(lead.end(), trail.start())

    def _without_brackets(self, start: int, end: int) -> Range:
        """Those around the whole sentence, or with a partner in another: models drop them."""
        text = self._outline[start:end]
        for opening, closing in BRACKETS.items():
            opens, closes = text.startswith(opening), text.endswith(closing)
            if text.count(opening) + text.count(closing) == opens + closes:
                start, end = start + opens, end - closes
        return Range(start, max(start, end))


def _blank(span: Span) -> str:
    """A span's outline: as long as the span, with no full stop that could end a sentence."""
    length = span.end - span.start
    if span.kind in ("break", "emoji"):
        return ("\n" if span.kind == "break" else " ") * length
    if span.kind == "symbol":
        return span.text if length == 1 else "x" * length
    return "Xz" + "z" * (length - 2) if length > 1 else "0"  # "X." would read as an initial
