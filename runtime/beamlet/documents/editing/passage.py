"""Text with markup <-> one string with numbered tags, which the text layer knows by their shape.

<x1>...</x1>  dresses words, and is put back on their translation
<x2/>         is a word, such as inline code or an image, and moves as a word does
<xm3/>        marks a point, such as a line break, and keeps its order among the other marks
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from beamlet.documents.document import Unit
from beamlet.documents.editing.edits import Edit, Replacement
from beamlet.documents.editing.inline import Node, Opaque, TagPair, Text
from beamlet.documents.editing.source import Source
from beamlet.documents.messages.accelerators import Label
from beamlet.ranges import Range

NUMBERED_TAG = re.compile(r"(</?xm?\d+/?>)")
_MARK = "<xm"
_SPACES = re.compile(r"[\0- \x85\u2028\u2029]+")  # a no-break space is not layout, and stays

Rewrite = Callable[[str], str]


def single_spaced(text: str) -> str:
    return _SPACES.sub(" ", text).strip(" ")


class Tag(NamedTuple):
    """Markup in a translation: an opaque node, or one end of a pair."""

    node: Opaque | TagPair
    span: Range


class Passage:
    """Nodes that are translated as one text.

    `escape` makes plain text safe in the file. `tidy` settles the spacing, in both directions.
    `accelerators` are the characters that may mark one, where the text is a program's label.
    """

    def __init__(
        self,
        source: Source,
        nodes: Sequence[Node],
        escape: Rewrite = str,
        tidy: Rewrite = single_spaced,
        accelerators: str = "",
    ) -> None:
        self._escape, self._tidy = escape, tidy
        self._numbers = count(1)
        self._markup: dict[str, str | Tag] = {}
        self.span = _without_outer_spaces(source, Range(nodes[0].span.start, nodes[-1].span.end))
        self._label = Label(tidy("".join(self._flatten(nodes))).strip(" \t\n"), accelerators)
        self.unit = Unit(source.line_at(self.span.start), self._label.text)

    def edit(self, lay_out: Rewrite = str) -> Edit:
        return Edit(self.span, [self.unit], lambda translation: self.write(translation, lay_out))

    def write(self, translation: str, lay_out: Rewrite = str) -> Replacement | None:
        """What takes the place of `span`, or None if the translation changes nothing."""
        if self._tidy(translation) == self.unit.text or not translation.strip():
            return None
        parts = self.read(translation, lay_out)
        return [self._escape(part) if isinstance(part, str) else part.span for part in parts]

    def read(self, translation: str, lay_out: Rewrite = str) -> list[str | Tag]:
        """A translation as plain text and markup: each tag once, well nested, marks in order.

        `lay_out` may add line breaks to it, while its tags are still numbered.
        """
        translation = self._label.restore(self._tidy(translation))
        if not self._has_sound_tags(translation):  # only a bare model's output can lack them
            translation = self._tidy(NUMBERED_TAG.sub(" ", translation) + "".join(self._markup))
        marks = (tag for tag in self._markup if tag.startswith(_MARK))
        return [
            self._markup[next(marks) if part.startswith(_MARK) else part] if index % 2 else part
            for index, part in enumerate(NUMBERED_TAG.split(lay_out(translation)))
            if part
        ]

    def _flatten(self, nodes: Sequence[Node]) -> Iterator[str]:
        for node in nodes:
            match node:
                case Text(text=text):
                    # The user's own "<x1>" hides behind a tag, and so is never mistaken for one.
                    yield NUMBERED_TAG.sub(lambda own: self._hide("<x", own[0]), text)
                case Opaque(span, is_word, is_space):
                    yield " " * is_space + self._hide("<x" if is_word else _MARK, Tag(node, span))
                case TagPair(_, opening, children, closing):
                    number = next(self._numbers)
                    self._markup[f"<x{number}>"] = Tag(node, opening)
                    yield f"<x{number}>"
                    yield from self._flatten(children)
                    self._markup[f"</x{number}>"] = Tag(node, closing)
                    yield f"</x{number}>"

    def _hide(self, kind: str, markup: str | Tag) -> str:
        tag = f"{kind}{next(self._numbers)}/>"
        self._markup[tag] = markup
        return tag

    def _has_sound_tags(self, translation: str) -> bool:
        """Whether each tag is there once, and well nested."""
        tags = NUMBERED_TAG.findall(translation)
        unclosed: list[str] = []
        for tag in tags:
            if tag.startswith("</"):
                if not unclosed or unclosed.pop() != tag.replace("/", ""):
                    return False
            elif not tag.endswith("/>"):
                unclosed.append(tag)
        return sorted(tags) == sorted(self._markup)


def _without_outer_spaces(source: Source, span: Range) -> Range:
    text = source[span]
    start = span.end - len(text.lstrip(" \t\n"))
    return Range(start, start + len(text.strip(" \t\n")))
