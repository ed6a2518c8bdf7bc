"""Text that was laid out by hand, in wrapped lines, lists and columns <-> its whole sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, count, groupby, pairwise
from typing import NamedTuple

import regex

from beamlet.documents.editing.wrapping import (
    balanced,
    ends_sentence,
    filled,
    joint,
    runs_on,
    width_of,
)
from beamlet.text.segment import PLACEHOLDER, Segment

_TERMINAL_WIDTH = 79
_LIST_INDENT = 5
_MAX_CELLS = 20
# From this width on, a line with no room for the next word was broken for that reason.
_FULL_PROSE, _FULL_MESSAGE = 30, 60
_RAGGED = 0.9  # people wrap by eye, and a little short of the margin

_OPTION = r"--?[\w?#\[<]\S*+"
_ARGUMENT = r"(?:[A-Z][A-Z_.]++|[<\[]\S++),?+(?!\S)"
_GAP = r"(?: {2}| ?\t)\s*+"
_QUOTED = regex.compile(r"\s*+(?:>++\s*+)*+")
# What stays before a line's words: an option, the name of a command, or a list's marker.
_HEAD = regex.compile(
    rf"{_OPTION}(?: \S++){{0,5}}?{_GAP}"
    rf"|{_OPTION}(?: (?:{_OPTION}|{_ARGUMENT}))*+$"
    rf"|(?<=\s){_OPTION}(?: (?:{_OPTION}|{_ARGUMENT}))*+\s++"
    rf"|(?<=\s)(?!\p{{Lu}}\p{{Ll}})\S++(?<![.,:;!?]){_GAP}"
    r"|(?:\S|(?<=\s)[\w-]++) ++- ++"
    r"|(?:[-*+•–]|\(?(?:\d{1,3}|[a-z])\)|\d{1,3}\.)\s++"
)
_COLUMN_GAP = regex.compile(r"(?<=\S)((?: {3}|[ ]{0,2}\t)[ \t]*+)")
_FIELD = regex.compile(r"[\w-]++(?: [\w-]++)?:(?:\s|$)")  # as in "size: 3 MB"
_ENDS_IN_VALUE = regex.compile(rf": (?:%\S+|\{{\S*\}}|{PLACEHOLDER}\S*)$")
_SYNOPSIS = regex.compile(r"(?:[a-z][\w-]*+ ){0,3}\[[-<]")  # as in "tool run [--fast] <file>"
_LETTER = regex.compile(r"\p{L}")


class _Line(NamedTuple):
    number: int
    start: int
    text: str


@dataclass
class _Cell:
    """Words that are translated as one text, and what stands before them on their first line."""

    number: int  # of that line
    starts: list[int]  # where the words of each of its lines begin in the text
    before: str
    column: int  # where the words begin
    lines: list[str]
    starts_line: bool
    indent: str | None = None  # of its further lines
    width: int = 0  # to wrap at, if at all

    @property
    def end(self) -> int:
        return self.starts[-1] + len(self.lines[-1])

    @property
    def has_words(self) -> bool:
        return bool(_LETTER.search(self.lines[0])) and not _SYNOPSIS.match(self.lines[0])


class Layout:
    """A document of plain text.

    `is_prose` says that the text is known to be wrapped. Otherwise, as in a program's message, a
    line break stays unless it is clearly inside a sentence.
    """

    def __init__(self, whole: Segment, is_prose: bool, first_line: int = 1) -> None:
        self._is_prose = is_prose
        self._cells: list[_Cell] = []
        self._extra_widths = {
            c.place: len(c.spelling) - 1 for c in whole.codes if c.kind == "placeholder"
        }
        lines = whole.text.split("\n")
        starts = accumulate((len(line) + 1 for line in lines), initial=0)
        numbered = map(_Line, count(first_line), starts, lines)
        for _, paragraph in groupby(numbered, key=lambda line: bool(line.text.strip())):
            self._add_paragraph(list(paragraph))
        # What stands before each cell, and the cell itself, by turns.
        self._pieces = whole.split(edge for c in self._cells for edge in (c.starts[0], c.end))
        worded = [
            pair for pair in zip(self._cells, self._pieces[1::2], strict=True) if pair[0].has_words
        ]
        self.segments = [_unwrapped(*pair) for pair in worded]
        self.lines = [cell.number for cell, _ in worded]

    def render(self, translations: Sequence[Segment]) -> Segment:
        pairs, pieces, column = zip(self.segments, translations, strict=True), [], 0
        for cell, before, words in zip(
            self._cells, self._pieces[::2], self._pieces[1::2], strict=False
        ):
            if not (cell.starts_line or "\t" in cell.before):
                gap = " " * max(cell.column - column, 2)
                before = before.edited([(0, len(before.text), gap)])
            lead = cell.before if cell.starts_line else " " * column + before.text
            original, translation = next(pairs) if cell.has_words else (words, words)
            translation = translation.stripped()
            if translation.text and (translation.text, translation.codes) != (
                original.text,
                original.codes,
            ):
                words = self._wrapped(cell, translation, width_of(lead))
            column = width_of(lead + words.text)
            pieces += [before, words]
        return Segment.joined([*pieces, self._pieces[-1]])

    def _wrapped(self, cell: _Cell, translation: Segment, column: int) -> Segment:
        indent = cell.indent
        if indent is None:
            indent = " " * cell.column if _has_head(cell) else cell.before
        indent = indent.replace(PLACEHOLDER, " ")
        if cell.width >= (1 if self._is_prose else _FULL_MESSAGE):
            return filled(translation, cell.width, column, indent)
        if cell.width:  # a narrow message was made to fit a place that has so many lines
            return balanced(translation, len(cell.lines), 1, indent)
        return translation

    def _width_of(self, line: _Line) -> int:
        """A placeholder is taken to be as wide as its spelling."""
        places = (line.start + found.start() for found in regex.finditer(PLACEHOLDER, line.text))
        extra = sum(self._extra_widths.get(p, 0) for p in places) if self._extra_widths else 0
        return width_of(line.text.rstrip()) + extra

    def _add_paragraph(self, lines: list[_Line]) -> None:
        widths = list(map(self._width_of, lines))
        width, last = max(widths), None
        for line, previous in zip(lines, [0, *widths], strict=False):
            cells = list(_cells(line))
            if last and len(cells) == 1 and self._continues(last, previous, cells[0], width):
                last.lines += cells[0].lines
                last.starts += cells[0].starts
                last.indent, last.width = cells[0].before, width
            else:
                self._cells += cells
                last = cells[-1]
                # In a message, only an option's description is known to be meant for a terminal.
                is_help = (
                    _has_head(last) and last.column > _LIST_INDENT and width <= _TERMINAL_WIDTH + 1
                )
                if len(cells) == 1 and (self._is_prose or is_help):
                    last.width = max(width, _TERMINAL_WIDTH)

    def _continues(self, cell: _Cell, previous: int, following: _Cell, width: int) -> bool:
        """`previous` is the width of the cell's last line."""
        if not (cell.has_words and following.has_words) or _has_head(following):
            return False
        words, next_words = cell.lines[-1], following.lines[0]
        needed = previous + 1 + width_of(next_words.split()[0])
        is_full = needed > width * _RAGGED and width >= (
            _FULL_PROSE if self._is_prose else _FULL_MESSAGE
        )
        if _FIELD.match(next_words) and (_FIELD.match(words) or not is_full):
            return False
        stops_early = width >= _FULL_MESSAGE and needed < width / 2 and not self._is_prose
        if stops_early or _ENDS_IN_VALUE.search(words) or not _is_in_line(cell, following):
            return False
        if runs_on(words, next_words):
            return True
        return is_full and (self._is_prose or not (ends_sentence(words) or words.endswith(":")))


def _cells(line: _Line) -> Iterator[_Cell]:
    text = line.text
    margin = _margin(text)
    head = _HEAD.match(text, len(margin))
    start = head.end() if head else len(margin)
    end = max(len(text.rstrip()), start)
    parts = [text[:start], *_COLUMN_GAP.split(text[start:end], _MAX_CELLS)]
    for place in range(0, len(parts), 2):
        lead = "".join(parts[: place + 1])
        starts, words = [line.start + len(lead)], [parts[place + 1]]
        yield _Cell(line.number, starts, parts[place], width_of(lead), words, place == 0)


def _unwrapped(cell: _Cell, piece: Segment) -> Segment:
    lines = zip((start - cell.starts[0] for start in cell.starts), cell.lines, strict=True)
    return piece.edited(
        (start + len(line), next_start, joint(line, following))
        for (start, line), (next_start, following) in pairwise(lines)
    )


def _margin(line: str) -> str:
    """A line's indentation, with the marks of a quoted mail."""
    margin = _QUOTED.match(line)
    return margin[0] if margin else ""


def _has_head(cell: _Cell) -> bool:
    return cell.starts_line and cell.before != _margin(cell.before)


def _is_in_line(cell: _Cell, following: _Cell) -> bool:
    """Whether a line is indented as one more line of `cell` would be."""
    if cell.indent is not None:
        return following.before == cell.indent
    if not cell.starts_line:
        return following.column >= cell.column
    if following.before.count(">") != _margin(cell.before).count(">"):
        return False
    if _has_head(cell):
        is_hanging = following.column > width_of(_margin(cell.before))
        return is_hanging or runs_on(cell.lines[-1], following.lines[0])
    return following.column <= cell.column or runs_on(cell.lines[-1], following.lines[0])
