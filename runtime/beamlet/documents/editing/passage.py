"""Inline nodes <-> one segment, whose codes point back at the file's markup."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from beamlet.documents.document import Unit
from beamlet.documents.editing.edits import Edit, Replacement
from beamlet.documents.editing.inline import Node, Opaque, TagPair, Text
from beamlet.documents.editing.source import Source
from beamlet.ranges import Range
from beamlet.text.segment import Code, CodeKind, Part, Segment, SegmentTranslation

# A no-break space is not layout, and neither is the ESC of a terminal's colours.
_SPACES = re.compile(r"[\0-\x1a\x1c- \x85\u2028\u2029]+")
_LONGEST_SPELLING = 200

Rewrite = Callable[[str], str]
LayOut = Callable[[Segment], Segment]


def single_spaced(text: str) -> str:
    return _SPACES.sub(" ", text).strip(" ")


class Markup(NamedTuple):
    """A code's payload: an opaque node, or one end of a pair."""

    node: Opaque | TagPair
    span: Range


class Passage:
    """Nodes that are translated as one segment. `escape` makes plain text safe in the file."""

    def __init__(
        self,
        source: Source,
        nodes: Sequence[Node],
        escape: Rewrite = str,
        is_preformatted: bool = False,
    ) -> None:
        self._source, self._escape, self._is_preformatted = source, escape, is_preformatted
        self.span = _without_outer_spaces(source, Range(nodes[0].span.start, nodes[-1].span.end))
        self.segment = self._tidy(Segment.of(self._flatten(nodes)))
        self.unit = Unit(source.line_at(self.span.start), self.segment)

    def edit(self, lay_out: LayOut | None = None) -> Edit:
        return Edit(self.span, [self.unit], lambda translation: self.write(translation, lay_out))

    def write(
        self, translation: SegmentTranslation, lay_out: LayOut | None = None
    ) -> Replacement | None:
        """What takes the place of `span`, or None if the translation changes nothing."""
        parts = self.read(translation, lay_out)
        if parts is None:
            return None
        return [self._escape(p) if isinstance(p, str) else p.span for p in parts]

    def read(
        self, translation: SegmentTranslation, lay_out: LayOut | None = None
    ) -> list[str | Markup] | None:
        """As plain text and markup. `lay_out` may add line breaks to it."""
        segment = self._tidy(translation.segment)
        if segment == self.segment or not segment.text.strip():
            return None
        parts = (lay_out(segment) if lay_out else segment).parts()
        return [part if isinstance(part, str) else part.payload for part in parts]

    def _tidy(self, segment: Segment) -> Segment:
        if not self._is_preformatted:
            parts = segment.parts()
            segment = Segment.of(_SPACES.sub(" ", p) if isinstance(p, str) else p for p in parts)
        return segment.stripped(" \t\n")

    def _flatten(self, nodes: Sequence[Node]) -> Iterator[Part]:
        for node in nodes:
            match node:
                case Text(text=text):
                    yield text
                case Opaque(span, is_word, is_space):
                    yield " " * is_space
                    yield self._code("placeholder" if is_word else "standalone", node, span)
                case TagPair(_, opening, children, closing):
                    yield self._code("opening", node, opening)
                    yield from self._flatten(children)
                    yield self._code("closing", node, closing)

    def _code(self, kind: CodeKind, node: Opaque | TagPair, span: Range) -> Code:
        spelling = self._source[Range(span.start, min(span.end, span.start + _LONGEST_SPELLING))]
        return Code(kind, Markup(node, span), spelling)


def text_edit(line: int, span: Range, text: str, write: Callable[[str], str]) -> Edit:
    """For words with no markup in them, such as an attribute's value."""
    text = single_spaced(text)

    def replacement(translation: SegmentTranslation) -> Replacement | None:
        translated = single_spaced(translation.text)
        return None if translated in (text, "") else [write(translated)]

    return Edit(span, [Unit(line, Segment(text))], replacement)


def _without_outer_spaces(source: Source, span: Range) -> Range:
    text = source[span]
    start = span.end - len(text.lstrip(" \t\n"))
    return Range(start, start + len(text.strip(" \t\n")))
