"""A file's text, addressed by offsets."""

import re
from bisect import bisect_right
from typing import NamedTuple

from beamlet.ranges import Range


class Line(NamedTuple):
    number: int
    span: Range
    text: str


class Source:
    """Text whose lines end in LF. Lines count from 1."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._line_starts = [0, *(end.end() for end in re.finditer("\n", text))]

    def __getitem__(self, span: Range) -> str:
        return self.text[span.start : span.end]

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def offset_of(self, line: int, column: int) -> int:
        return self._line_starts[line - 1] + column

    def filled_lines(self) -> list[Line]:
        """Every line that is not blank, without the spaces around it."""
        return [
            Line(self.line_at(match.start()), Range(*match.span()), match[0])
            for match in re.finditer(r"\S(?:.*\S)?", self.text)
        ]
