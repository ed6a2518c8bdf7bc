"""Where a text's sentences are. What lies between them never reaches the model."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import pairwise

from beamlet.languages.patterns import lazy
from beamlet.ranges import Range
from beamlet.text.boundaries import BRACKETS, sentence_ends
from beamlet.text.masking.spans import Span, spliced
from beamlet.text.quotations import DOUBLE_MARKS, Quotation, Quotations, find_quotations

_LINE = re.compile("[^\x00-\x1f\x7f-\x9f\u2028\u2029]+")
_ORNAMENT = r"[-–—*•·#>=_|~+♪♫]"
_LABEL = r"(?:\d{1,3}(?:\.\d{1,2})*|[A-Za-z]|(?i:x{0,3}(?:ix|iv|v?i{1,3}|v)|x{1,3}))"
_LIST_MARKER = rf"\(?{_LABEL}\)|(?![A-Z]\. [A-Z]\.|\d|[GHJ-UWYZ]){_LABEL}\.|\[[ xX\d]\]"
_LEAD = lazy(rf"(?:\s|(?:{_ORNAMENT}++|{_LIST_MARKER})(?=\s)|…|\.{{3,}}+)*+")
# Hindi is often typed with | for its full stop.
_TRAIL = lazy(rf"(?r)(?:\s|(?<=\s)(?<!\p{{Lo}}\p{{M}}*\s){_ORNAMENT}++|…|\.{{3,}}+)*+")
_BARE = re.compile(r"[^\W\d_](?:\w{4}|\w* )[^()\[\]（）]*\w[.?!]?")  # it has nothing to trim
_DOUBLE_MARK = re.compile(f"[{DOUBLE_MARKS}]")
_LAST_DOUBLE_MARK = lazy(f"(?r)[{DOUBLE_MARKS}]")
_SINGLY_OPENED, _SINGLY_CLOSED = lazy(r"['‘]\p{Lu}"), lazy(r"(?r)\p{STerm}['’]")
_LONGEST_QUOTED = 5000  # characters. A longer sentence will be cut first.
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
        self.outline = spliced(text, 0, len(text), spans, _blank)
        self._last_character = len(text.rstrip())
        self._first_mark = _DOUBLE_MARK.search(self.outline)
        self._last_mark = self._first_mark and _LAST_DOUBLE_MARK.search(self.outline)
        self.edge_marks: dict[Range, bool] = {}  # the quotation marks left out, and which open
        self.enclosures: dict[Range, Quotation] = {}  # by the sentence that stands in each

    def sentences(self, language: str) -> Iterator[Range]:
        for line in _LINE.finditer(self.outline):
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

    def quotations(self, sentence: Range) -> Quotations:
        """Counted from its start."""
        return find_quotations(self.outline[slice(*sentence)])

    def has_marks_outside(self, sentence: Range) -> bool:
        """Whether an unpaired quotation mark in it may have its partner in another sentence."""
        first, last = self._first_mark, self._last_mark
        return bool(
            first and last and (first.start() < sentence.start or last.end() > sentence.end)
        )

    def _middle(self, start: int, end: int) -> int | None:
        margin = max(1, (end - start) // 5)
        for pattern in _CUTS:
            matches = pattern.finditer(self.outline, start + margin - 1, end - margin)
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
        enclosure = None
        if not _BARE.fullmatch(self.outline, start, end):
            start, end = self._stripped(*self._without_brackets(*self._stripped(start, end)))
            if 0 < end - start <= _LONGEST_QUOTED:
                (start, end), enclosure = self._without_quotation_marks(start, end)
                start, end = self._stripped(start, max(start, end))
        if start < end:
            if enclosure:
                self.enclosures[Range(start, end)] = enclosure
            yield Range(start, end)

    def _without_quotation_marks(self, start: int, end: int) -> tuple[Range, Quotation | None]:
        """Those around the whole sentence, or at its edge with a partner in another."""
        found = find_quotations(self.outline, start, end)
        pair = found.pairs[-1] if found.pairs and found.are_sound else None
        if pair and (pair.opening.start, pair.closing.end) == (start, end):
            self.edge_marks |= {pair.opening: True, pair.closing: False}
            return pair.inside, pair
        if self.has_marks_outside(Range(start, end)):
            for mark in found.strays:
                if mark.start == start or mark.end == end:
                    self.edge_marks[mark] = mark in found.unclosed
                    start, end = (mark.end, end) if mark.start == start else (start, mark.start)
        if start == 0 and end >= self._last_character:
            return Range(start, end), None
        marks = found.marks
        if _SINGLY_OPENED.match(self.outline, start, end) and Range(start, start + 1) not in marks:
            start += 1
        if _SINGLY_CLOSED.match(self.outline, start, end) and Range(end - 1, end) not in marks:
            end -= 1
        return Range(start, end), None

    def _stripped(self, start: int, end: int) -> Range:
        lead = _LEAD.match(self.outline, start, end)
        assert lead
        trail = _TRAIL.match(self.outline, lead.end(), end)
        assert trail
        return Range(lead.end(), trail.start())

    def _without_brackets(self, start: int, end: int) -> Range:
        """Those around the whole sentence, or with a partner in another: models drop them."""
        text = self.outline[start:end]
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
