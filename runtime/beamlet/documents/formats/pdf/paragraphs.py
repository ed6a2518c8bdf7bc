"""Blocks of printed lines -> paragraphs, which may run across columns and pages."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from beamlet.documents.editing.wrapping import ends_sentence, joint, runs_on

_BULLET = re.compile(r"[•◦▪■●‣–*\uf0b7\uf0a7]\s+|[•◦▪●]")
_WORD = re.compile(r"[\w-]+")
_NUMBER = re.compile(r"\d{1,6}")
_MOST_NUMBERS = 20  # in a running head
_LARGER = 1.15  # than the body's type, for a heading
_LONGEST_HEADING = 150
_MOST_BETWEEN = 6  # footnotes and captions, between the halves of a paragraph


class Line(NamedTuple):
    text: str
    left: float
    right: float
    size: float
    is_bold: bool


class Block(NamedTuple):
    lines: list[Line]
    left: float
    bottom: float
    right: float
    top: float


@dataclass
class Paragraph:
    page: int
    lines: list[Line]
    text: str = ""
    level: int = 0  # of a heading
    is_item: bool = False


def paragraphs_of(pages: Sequence[Sequence[Block]]) -> list[Paragraph]:
    lines = [line for page in pages for block in page for line in block.lines]
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    body = max(sizes, key=sizes.__getitem__, default=0)
    paragraphs: list[Paragraph] = []
    for number, page in enumerate(_without_running_heads(pages, body), 1):
        for block in page:
            for index, own in enumerate(_divided(block)):
                if begun := index == 0 and _continued(paragraphs, own[0], body):
                    begun.lines += own
                else:
                    paragraphs.append(Paragraph(number, own))
    words = {word.lower() for line in lines for word in _WORD.findall(line.text)}
    headings = sorted((size for size in sizes if size > _LARGER * body), reverse=True)
    for paragraph in paragraphs:
        text, first = _unwrapped(paragraph.lines, words), paragraph.lines[0]
        bullet = _BULLET.match(text)
        paragraph.text, paragraph.is_item = text[bullet.end() if bullet else 0 :], bool(bullet)
        if len(text) <= _LONGEST_HEADING and any(map(str.isalpha, text)) and not bullet:
            if first.size in headings:
                paragraph.level = min(headings.index(first.size) + 1, 3)
            elif (
                first.size >= body
                and all(line.is_bold for line in paragraph.lines)
                and not ends_sentence(text)
            ):
                paragraph.level = min(len(headings) + 1, 4)
    return [paragraph for paragraph in paragraphs if paragraph.text]


def _without_running_heads(pages: Sequence[Sequence[Block]], body: float) -> list[list[Block]]:
    """A page's number, and the lines at its top or bottom that many pages have.

    A heading is none, nor is a line whose numbers change other than with the page, as a total does.
    """

    def at_edges(page: Sequence[Block]) -> list[Block]:
        top, bottom = max(block.top for block in page), min(block.bottom for block in page)
        return [
            block
            for block in page
            if len(block.lines) <= 2
            and (block.top > top - 3 or block.bottom < bottom + 3)
            and (block.lines[0].size <= _LARGER * body or _text_of(block).isdecimal())
        ]

    def is_running(block: Block, number: int) -> bool:
        shapes = _shapes(block, number)
        return _text_of(block).isdecimal() or any(counts[shape] >= least for shape in shapes)

    edges = [at_edges(page) if page else [] for page in pages]
    counts = Counter(
        shape
        for number, blocks in enumerate(edges)
        for shape in {shape for block in blocks for shape in _shapes(block, number)}
    )
    least = max(2, len(pages) // 3)
    return [
        [block for block in page if not (block in own and is_running(block, number))]
        for number, (page, own) in enumerate(zip(pages, edges, strict=True))
    ]


def _shapes(block: Block, page: int) -> Iterator[tuple[str, int, str]]:
    """Its text as it is, and with each of its numbers counted from the page's."""
    text = _text_of(block)
    yield text, 0, ""
    for number in islice(_NUMBER.finditer(text), _MOST_NUMBERS):
        yield text[: number.start()], int(number[0]) - page, text[number.end() :]


def _text_of(block: Block) -> str:
    return " ".join(line.text for line in block.lines)


def _divided(block: Block) -> Iterator[list[Line]]:
    """At a change of type, a bullet, or a line that stops short and is not plainly run on."""
    lines = block.lines[:1]
    for line in block.lines[1:]:
        last = lines[-1]
        room = block.right - last.right
        stops_short = room > 0.6 * last.size * (len(line.text.split()[0]) + 2)
        is_indented = line.left > last.left + last.size / 2 and ends_sentence(last.text)
        is_other_type = abs(line.size - last.size) > 1 or (last.is_bold and not line.is_bold)
        is_new = stops_short and not runs_on(last.text, line.text) and not last.is_bold
        if is_new or is_indented or is_other_type or _BULLET.match(line.text):
            yield lines
            lines = []
        lines.append(line)
    yield lines


def _continued(paragraphs: Sequence[Paragraph], line: Line, body: float) -> Paragraph | None:
    """The paragraph that a block's first line goes on with, if any."""
    for paragraph in reversed(paragraphs[-_MOST_BETWEEN:]):
        last = paragraph.lines[-1]
        if abs(last.size - line.size) < 0.5 and last.is_bold == line.is_bold:
            is_open = not ends_sentence(last.text) and len(paragraph.lines) > 1
            goes_on = runs_on(last.text, line.text) or (
                is_open and last.text[-1].islower() and _is_full(paragraph)
            )
            return paragraph if goes_on and not _BULLET.match(line.text) else None
        if last.size >= body:
            break
    return None


def _is_full(paragraph: Paragraph) -> bool:
    before, last = paragraph.lines[-2:]
    return abs(before.right - last.right) < last.size


def _unwrapped(lines: Sequence[Line], words: set[str]) -> str:
    """A hyphen at the end of a line stays only if the text has that word with one elsewhere."""
    parts = [lines[0].text]
    for line in lines[1:]:
        head, tail = _WORD.findall(parts[-1])[-1:], _WORD.findall(line.text)[:1]
        is_broken = (
            parts[-1][-2:-1].isalpha() and parts[-1][-1] in "-\xad" and line.text[0].islower()
        )
        if is_broken and "".join(head + tail).lower() not in words:
            parts[-1] = parts[-1][:-1]
        else:
            parts.append(joint(parts[-1], line.text))
        parts.append(line.text)
    return "".join(parts)
