"""Text that was laid out by hand, in wrapped lines, lists and columns <-> its whole sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import regex

from beamlet.documents.document import Unit
from beamlet.documents.editing.wrapping import (
    balance,
    ends_sentence,
    fill,
    runs_on,
    unwrap,
    width_of,
)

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
_ENDS_IN_VALUE = regex.compile(r": (?:%\S+|\{\S*\})$")
_SYNOPSIS = regex.compile(r"(?:[a-z][\w-]*+ ){0,3}\[[-<]")  # as in "tool run [--fast] <file>"
_LETTER = regex.compile(r"\p{L}")


@dataclass
class _Cell:
    """Words that are translated as one text, and what stands before them on their first line."""

    number: int  # of that line
    before: str
    column: int  # where the words begin
    lines: list[str]
    starts_line: bool
    indent: str | None = None  # of its further lines
    width: int = 0  # to wrap at, if at all
    raw: list[str] = field(default_factory=list)  # what follows the first line's words, as written

    @property
    def has_words(self) -> bool:
        return bool(_LETTER.search(self.lines[0])) and not _SYNOPSIS.match(self.lines[0])


class Layout:
    """A document of plain text.

    `is_prose` says that the text is known to be wrapped. Otherwise, as in a program's message, a
    line break stays unless it is clearly inside a sentence.
    """

    def __init__(self, text: str, is_prose: bool, first_line: int = 1) -> None:
        self._is_prose = is_prose
        self._cells: list[_Cell] = []
        numbered = enumerate(text.split("\n"), first_line)
        for _, paragraph in groupby(numbered, key=lambda line: bool(line[1].strip())):
            self._add_paragraph(list(paragraph))
        worded = (cell for cell in self._cells if cell.has_words)
        self.units = [Unit(cell.number, unwrap(cell.lines)) for cell in worded]

    def render(self, translations: Sequence[str]) -> str:
        pairs = zip(self.units, translations, strict=True)
        parts, column = [], 0
        for cell in self._cells:
            if cell.starts_line:
                before, column = "\n" + cell.before, width_of(cell.before)
            else:
                before = cell.before if "\t" in cell.before else " " * max(cell.column - column, 2)
                column = width_of(" " * column + before)
            unit, translation = next(pairs) if cell.has_words else (None, "")
            words = self._written(cell, translation.strip(), unit, column)
            column += width_of(words)
            parts += [before, words]
        return "".join(parts).removeprefix("\n")

    def _written(self, cell: _Cell, translation: str, unit: Unit | None, column: int) -> str:
        after = "".join(cell.raw)
        if unit is None or translation in (unit.text, ""):
            return cell.lines[0] + after
        indent = cell.indent
        if indent is None:
            indent = " " * cell.column if _has_head(cell) else cell.before
        if cell.width >= (1 if self._is_prose else _FULL_MESSAGE):
            translation = fill(translation, cell.width, column, indent)
        elif cell.width:  # a narrow message was made to fit a place that has so many lines
            translation = balance(translation, len(cell.lines), 1).replace("\n", f"\n{indent}")
        return translation + after[len(after.rstrip()) :]

    def _add_paragraph(self, lines: list[tuple[int, str]]) -> None:
        width = max(width_of(line.rstrip()) for _, line in lines)
        last: _Cell | None = None
        previous = ""
        for number, line in lines:
            cells = list(_cells(number, line))
            if last and len(cells) == 1 and self._continues(last, previous, cells[0], width):
                last.lines += cells[0].lines
                last.raw += ["\n", line]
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
            previous = line

    def _continues(self, cell: _Cell, line: str, following: _Cell, width: int) -> bool:
        if not (cell.has_words and following.has_words) or _has_head(following):
            return False
        words, next_words = cell.lines[-1], following.lines[0]
        needed = width_of(line.rstrip()) + 1 + width_of(next_words.split()[0])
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


def _cells(number: int, line: str) -> Iterator[_Cell]:
    margin = _margin(line)
    head = _HEAD.match(line, len(margin))
    start = head.end() if head else len(margin)
    end = max(len(line.rstrip()), start)
    parts = [line[:start], *_COLUMN_GAP.split(line[start:end], _MAX_CELLS)]
    for place in range(0, len(parts), 2):
        column = width_of("".join(parts[: place + 1]))
        after = [line[end:]] if place == len(parts) - 2 else []
        yield _Cell(number, parts[place], column, [parts[place + 1]], place == 0, raw=after)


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
