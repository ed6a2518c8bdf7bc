"""Running text and its markup, as a small tree that the formats share."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from beamlet.documents.document import MalformedError
from beamlet.ranges import Range

MAX_NESTING = 256


class Text(NamedTuple):
    span: Range
    text: str  # with its character references decoded


class Opaque(NamedTuple):
    """Something to keep whole: a word (code, an image), or else a mark between or inside words."""

    span: Range
    is_word: bool = False
    is_space: bool = False  # a mark that sets words apart, as a line break does


class TagPair(NamedTuple):
    """Text between a start tag and its end tag."""

    name: str
    opening: Range
    children: "list[Node]"
    closing: Range

    @property
    def span(self) -> Range:
        return Range(self.opening.start, self.closing.end)


Node = Text | Opaque | TagPair


def check_nesting(depth: int, line: int) -> None:
    if depth > MAX_NESTING:
        raise MalformedError(line, f"tags are nested deeper than the limit of {MAX_NESTING}")


def has_letters(nodes: Iterable[Node]) -> bool:
    return any(
        has_letters(node.children)
        if isinstance(node, TagPair)
        else isinstance(node, Text) and any(map(str.isalpha, node.text))
        for node in nodes
    )


def plain_text(nodes: Iterable[Node]) -> str:
    """Without markup, and with U+FFFC for each opaque word."""
    return "".join(map(_plain_text, nodes))


def _plain_text(node: Node) -> str:
    if isinstance(node, Opaque):
        return "\ufffc" * node.is_word + " " * node.is_space
    return node.text if isinstance(node, Text) else "".join(map(_plain_text, node.children))


def trim(nodes: Sequence[Node]) -> Sequence[Node]:
    """Without the markup around the words, which the model then has no chance to misplace."""
    inner = [index for index, node in enumerate(nodes) if not _is_padding(node)]
    nodes = nodes[inner[0] : inner[-1] + 1] if inner else []
    match nodes:
        case [TagPair(children=children)]:
            return trim(children)
        case _:
            return nodes


def _is_padding(node: Node) -> bool:
    if isinstance(node, TagPair):
        return all(map(_is_padding, node.children))
    return not node.text.strip() if isinstance(node, Text) else not node.is_word
