"""Inline nodes -> the same tree with its text translated, for formats that write it out anew."""

from collections.abc import Container, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from beamlet.documents.document import Unit
from beamlet.documents.editing.inline import Node, Opaque, TagPair, Text, check_nesting, has_letters
from beamlet.documents.editing.passage import Markup, Passage
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.wrapping import runs_on
from beamlet.ranges import Range
from beamlet.text.segment import SegmentTranslation

_NOWHERE = Range(0, 0)
_SPACE = " \t\n"


def is_new(text: Text) -> bool:
    """Whether the text is a translation, which has no place in the source."""
    return text.span == _NOWHERE


def walk(nodes: Sequence[Node]) -> Iterator[Node]:
    """Every node, each pair before its children."""
    pending = list(reversed(nodes))
    while pending:
        yield (node := pending.pop())
        if isinstance(node, TagPair):
            pending += reversed(node.children)


def check_depth(source: Source, nodes: Sequence[Node]) -> None:
    """Pairs of different kinds may each be within the limit, and too deep together."""
    ends: list[int] = []
    for span in sorted(node.span for node in walk(nodes) if isinstance(node, TagPair)):
        while ends and ends[-1] <= span.start:
            ends.pop()
        ends.append(span.end)
        check_nesting(len(ends), source.line_at(span.start))


class _Stretch:
    """Nodes that are translated together."""

    def __init__(self, source: Source, nodes: Sequence[Node]) -> None:
        self._nodes, self.passage = nodes, Passage(source, nodes)

    def translated(self, translation: SegmentTranslation) -> Sequence[Node]:
        before, after = _outer_spaces(self._nodes)
        parts = self.passage.read(translation)
        return _as_tree([before, *parts, after]) if parts else self._nodes


class _Around(NamedTuple):
    """A pair that stays in place, around what is translated."""

    pair: TagPair
    parts: "list[Node | _Stretch | _Around]"


_Part = Node | _Stretch | _Around


class Prose:
    """A paragraph. Text on either side of one of its `breaks` is translated apart.

    A line break (one that `is_space`) is only a mark, though, where the sentence clearly runs on.
    Markup around the words stays where it is, so the model has no chance to misplace it.
    """

    def __init__(
        self,
        source: Source,
        nodes: Sequence[Node],
        breaks: Container[Range] = (),
    ) -> None:
        self._source = source
        self._breaks = {node.span for node in walk(nodes) if node.span in breaks}
        self._breaks -= set(_breaks_inside_sentences(nodes))
        self.nodes = list(nodes)
        self.units: list[Unit] = []
        self._parts = self._divide(nodes)

    def translated(self, translations: Iterator[SegmentTranslation]) -> list[Node]:
        """Takes one translation for each unit. If none changes anything, this equals `nodes`."""
        return _fill(self._parts, translations)

    def _divide(self, nodes: Sequence[Node]) -> list[_Part]:
        parts: list[_Part] = []
        for has_break, group in groupby(nodes, self._has_break):
            run = list(group)
            worded = [node for node in run if has_letters([node])]
            start, end = _without_padding(run)
            is_menu = all(isinstance(node, TagPair) and node.name == "link" for node in worded)
            is_enclosed = end - start == 1 and isinstance(run[start], TagPair)
            if has_break or not worded or is_enclosed or (is_menu and len(worded) > 1):
                for node in run:
                    if isinstance(node, TagPair):
                        parts.append(_Around(node, self._divide(node.children)))
                    else:
                        parts.append(node)
            else:
                stretch = _Stretch(self._source, run[start:end])
                self.units.append(stretch.passage.unit)
                parts += [*run[:start], stretch, *run[end:]]
        return parts

    def _has_break(self, node: Node) -> bool:
        return any(isinstance(part, Opaque) and part.span in self._breaks for part in walk([node]))


def _fill(parts: list[_Part], translations: Iterator[SegmentTranslation]) -> list[Node]:
    nodes: list[Node] = []
    for part in parts:
        if isinstance(part, _Around):
            nodes.append(part.pair._replace(children=_fill(part.parts, translations)))
        elif isinstance(part, _Stretch):
            nodes += part.translated(next(translations))
        else:
            nodes.append(part)
    return nodes


def _breaks_inside_sentences(nodes: Sequence[Node]) -> Iterator[Range]:
    shown = [n for n in walk(nodes) if _shows(n) or (isinstance(n, Opaque) and n.is_space)]
    for before, node, after in zip(shown, shown[1:], shown[2:], strict=False):
        match before, node, after:
            case Text(text=line), Opaque(is_space=True), Text(text=next_line):
                if runs_on(line.strip(), next_line.strip()):
                    yield node.span


def _without_padding(nodes: Sequence[Node]) -> tuple[int, int]:
    """From the first node that shows something to the last."""
    shown = [index for index, node in enumerate(nodes) if any(map(_shows, walk([node])))]
    return (shown[0], shown[-1] + 1) if shown else (0, 0)


def _shows(node: Node) -> bool:
    if isinstance(node, Text):
        return bool(node.text.strip())
    return isinstance(node, Opaque) and node.is_word


def _outer_spaces(nodes: Sequence[Node]) -> tuple[str, str]:
    first, last = (node.text if isinstance(node, Text) else "" for node in (nodes[0], nodes[-1]))
    return first.removesuffix(first.lstrip(_SPACE)), last.removeprefix(last.rstrip(_SPACE))


def _as_tree(parts: list[str | Markup]) -> list[Node]:
    levels: list[list[Node]] = [[]]
    for part in filter(None, parts):
        if isinstance(part, str):
            levels[-1].append(Text(_NOWHERE, part))
        elif isinstance(part.node, Opaque):
            levels[-1].append(part.node)
        elif part.span == part.node.opening:
            levels.append([])
        else:
            children = levels.pop()
            levels[-1].append(part.node._replace(children=children))
    return levels[0]
