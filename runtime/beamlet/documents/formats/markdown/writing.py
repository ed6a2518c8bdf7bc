"""Translated nodes -> Markdown, checked by parsing it again.

Whether `*` or `[` is markup depends on its neighbours, and those have changed. So a block is
written in the most readable way that the parser reads as just the markup that was meant.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from beamlet.documents.document import MalformedError
from beamlet.documents.editing.inline import Node, Opaque, TagPair, Text
from beamlet.documents.editing.prose import walk
from beamlet.documents.editing.source import Source
from beamlet.documents.formats.markdown.escaping import Escaper, escape_line_starts
from beamlet.documents.formats.markdown.reading import (
    EMPHASES,
    Block,
    Dialect,
    Reader,
    normal_label,
)
from beamlet.documents.formats.markdown.spacing import Markup, Piece, settle_spaces
from beamlet.ranges import Range


class _Style(NamedTuple):
    uses_stars: bool = False  # `_` makes no emphasis inside a word
    uses_html: bool = False  # nor does `*` between a letter and punctuation
    escapes_everything: bool = False
    is_last_resort: bool = False  # one line, with a space after code and addresses


_STYLES = (
    _Style(),
    _Style(uses_stars=True),
    _Style(uses_stars=True, escapes_everything=True),
    _Style(uses_html=True),
    _Style(uses_html=True, escapes_everything=True),
    _Style(uses_html=True, escapes_everything=True, is_last_resort=True),
)


# Tables are found before escapes are read: `\\|` ends no cell, and `a\|b` over `---` may be one.
_SPELLINGS = {"TableCell": {"|": "\\|", "\\": "&#92;"}, "Heading": {"|": "&#124;"}}

# Our parser lets these begin a strikethrough, but GitHub's does not.
_WEAK_TILDES = re.compile(r"(?<=[^\W_])~++[\W_]")


class Writer:
    """Writes one block. `tags` are its HTML tags whose attributes have been translated."""

    def __init__(
        self, source: Source, block: Block, dialect: Dialect, tags: Mapping[Range, str]
    ) -> None:
        self._source, self._block, self._dialect, self._tags = source, block, dialect, tags
        nodes = walk([*block.nodes, *block.images.values()])
        texts = [node for node in nodes if isinstance(node, Text)]
        self._quote_marks = re.compile(rf"\n(?:[ \t]*>){{0,{block.quote_depth}}}")
        line_start = source.offset_of(source.line_at(block.span.start), 0)
        lead = source[Range(max(line_start, block.span.start - 999), block.span.start)].rstrip()
        self._frame = "{}"  # the least that makes a text this kind of block
        if block.kind == "TableCell":
            self._frame = "|{} |\n|-|" if lead.endswith("|") else "{} |\n|-|"
        elif block.kind == "Heading" and lead.endswith("#"):
            self._frame = "# {}"
        self._escaper = Escaper(source, texts, _SPELLINGS.get(block.kind, {}))

    def write(self, nodes: Sequence[Node], images: Mapping[Range, list[Node]]) -> str | None:
        """`images` has the description of each. None if no way of writing the block is safe."""
        for style in _STYLES:
            pieces = self._escape(settle_spaces(self._flatten(nodes, images, style)), style)
            if self._reads_back(pieces):
                return self._join(pieces)
        return None

    def _join(self, pieces: list[Piece]) -> str:
        breaks = (self._source[span] for span in sorted(self._block.soft_breaks))
        return "".join(
            re.sub("\n", lambda _: next(breaks), piece) if isinstance(piece, str) else piece.text
            for piece in pieces
        )

    def _flatten(
        self, nodes: Sequence[Node], images: Mapping[Range, list[Node]], style: _Style
    ) -> Iterator[Piece]:
        for node in nodes:
            if isinstance(node, Opaque) and node.span in images:
                node = self._block.images[node.span]._replace(children=images[node.span])
            if isinstance(node, Text):
                yield re.sub(r"[\0-\x1a\x1c-\x1f]", " ", node.text)
            elif isinstance(node, TagPair):
                inner = list(self._flatten(node.children, images, style))
                if node.name in EMPHASES.values() and all(map(_is_blank, inner)):
                    yield from inner
                    continue
                opening, closing = self._ends(node, inner, style)
                yield from [Markup(opening, "opening"), *inner, Markup(closing, "closing")]
            elif node.span in self._block.soft_breaks:
                yield " " if style.is_last_resort else "\n"
            else:
                text = self._tags.get(node.span) or self._source[node.span]
                is_break = "\n" in text and not text.strip(" \t\n>\\")
                yield Markup(text, "line break" if is_break else "opaque")
                yield " " * (style.is_last_resort and not is_break)

    def _ends(self, pair: TagPair, inner: list[Piece], style: _Style) -> tuple[str, str]:
        opening = self._tags.get(pair.opening) or self._source[pair.opening]
        closing = self._source[pair.closing]
        if pair.name in EMPHASES.values() and style.uses_html:
            return f"<{pair.name}>", f"</{pair.name}>"
        if pair.name in EMPHASES.values() and style.uses_stars:
            return opening.replace("_", "*"), closing.replace("_", "*")
        if pair.span in self._block.self_labelled:
            label = self._source[Range(pair.opening.end, pair.closing.start)]
            text = "".join(piece if isinstance(piece, str) else piece.text for piece in inner)
            if style.escapes_everything or normal_label(text) != normal_label(label):
                return opening, f"][{label}]"
        return opening, closing

    def _escape(self, pieces: list[Piece], style: _Style) -> list[Piece]:
        escaped: list[Piece] = []
        starts_line = self._frame.startswith("{}")
        for piece in pieces:
            if isinstance(piece, str):
                piece = self._escaper.escape(piece, style.escapes_everything)
                piece = escape_line_starts(piece, starts_line)
            starts_line = isinstance(piece, Markup) and piece.role == "line break"
            escaped.append(piece)
        if self._frame == "# {}" and escaped and isinstance(escaped[-1], str):
            escaped[-1] = re.sub(r"(?<![^ ])#+$", r"\\\g<0>", escaped[-1])
        return escaped

    def _reads_back(self, pieces: list[Piece]) -> bool:
        """Whether the parser finds one block, with markup where it was put and nowhere else."""
        start = end = self._frame.index("{}")
        texts, meant = [], set()
        for piece in pieces:
            text = piece if isinstance(piece, str) else self._quote_marks.sub("\n", piece.text)
            texts.append(text)
            if isinstance(piece, Markup) and piece.role != "line break":
                meant.add((piece.role, Range(end, end + len(text))))
            end += len(text)
        written = Source(self._frame.format("".join(texts)))
        if any(
            role == "opening" and _WEAK_TILDES.match(written.text, s.start) for role, s in meant
        ):
            return False
        try:
            blocks = list(Reader(written, dialect=self._dialect).blocks())
        except MalformedError:
            return False
        kind = {"{}": "Paragraph", "# {}": "Heading"}.get(self._frame, "TableCell")
        if [(block.kind, block.span) for block in blocks] != [(kind, (start, end))]:
            return False
        return set(_markup_of(written, blocks[0])) == meant


def _is_blank(piece: Piece) -> bool:
    return isinstance(piece, str) and not piece.strip()


def _markup_of(source: Source, block: Block) -> Iterator[tuple[str, Range]]:
    for node in walk([*block.nodes, *block.images.values()]):
        if isinstance(node, TagPair):
            yield from [("opening", node.opening), ("closing", node.closing)]
        elif isinstance(node, Text) or node.span in block.images:
            continue
        elif source[node.span].strip(" \t\n\\"):
            yield "opaque", node.span
