"""The content of a <source> -> inline nodes -> the content of its <target>."""

import re
from collections.abc import Iterator, Sequence

from beamlet.documents.catalogs.xliff.segments import Segment, has_content
from beamlet.documents.editing import xml
from beamlet.documents.editing.inline import Node, Opaque, TagPair, Text
from beamlet.documents.editing.prose import Prose, check_depth, walk
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.xml import Element
from beamlet.ranges import Range

_STARTS = {"bx": "ex", "bpt": "ept", "sc": "ec", "sm": "em"}
_ANGULAR_TAG = re.compile(r"(START|CLOSE)_(\w+?)(?:_\d+)?")
_LINE_BREAKS = {"lb", "xlf:lb", "LINE_BREAK"}
_INDENTED_LINE_BREAK = re.compile(r"(?<![ \t\n])[ \t]*+\n[ \t\n]*+(?<=[ \t])")


class Content:
    """What one target is made from. Version 1.2 may divide it into marked segments."""

    def __init__(self, source: Source, segment: Segment) -> None:
        self._source, self._keeps_spaces = source, segment.keeps_spaces
        self._breaks: set[Range] = set()
        self._fixed: set[Range] = set()  # codes that must keep their order
        self._done = {mid: mark for mid, mark in _marked(segment.target) if has_content(mark)}
        self.has_gaps = any(mid not in self._done for mid, _ in _marked(segment.target))
        self._original = segment.element.find("seg-source") or segment.source
        nodes = self._read(self._original)
        check_depth(source, nodes)
        self._prose = Prose(source, nodes, self._breaks, is_message=True)
        self.units = self._prose.units

    def write(self, translations: Sequence[str]) -> str | None:
        """None if the translation moves codes that must not be moved."""
        nodes = self._prose.translated(iter(translations))
        if nodes == self._prose.nodes and not self._done:
            return self._source[self._original.content]
        if self._fixed_order(nodes) != self._fixed_order(self._prose.nodes):
            return None
        return "".join(self._write(nodes))

    def _read(self, parent: Element) -> list[Node]:
        nodes: list[Node] = []
        unclosed: list[tuple[str, int, Element]] = []
        for child in parent.children:
            if isinstance(child, Text) and not self._keeps_spaces:
                nodes.append(child._replace(text=_INDENTED_LINE_BREAK.sub(" ", child.text)))
            elif not isinstance(child, Element):
                nodes.append(child)
            elif unclosed and unclosed[-1][0] == _ends(child):
                _, index, start = unclosed.pop()
                nodes[index:] = [_span(start, start.span, nodes[index + 1 :], child.span)]
            else:
                if key := _starts(child):
                    unclosed.append((key, len(nodes), child))
                nodes.append(self._read_code(child))
        return nodes

    def _read_code(self, code: Element) -> Node:
        attributes = code.attributes
        if attributes.get("canReorder", "yes") != "yes":
            self._fixed.add(code.opening)
        if attributes.get("mtype") == "seg":
            done = self._done.get(attributes.get("mid", ""))
            boundary = Opaque(done.span if done else Range(code.opening.end, code.opening.end))
            self._breaks.add(boundary.span)
            children = [boundary, *self._read(code)]
            return boundary if done else TagPair("", code.opening, children, code.closing)
        if code.name in ("g", "pc", "mrk") and code.children:
            return _span(code, code.opening, self._read(code), code.closing)
        if not _LINE_BREAKS.isdisjoint(map(attributes.get, ("ctype", "subType", "id", "equiv"))):
            self._breaks.add(code.span)
            return Opaque(code.span, is_space=True)
        is_word = code.name in ("x", "ph") and not (_starts(code) or _ends(code))
        return Opaque(code.span, is_word)

    def _fixed_order(self, nodes: Sequence[Node]) -> list[Range]:
        codes = (node for node in walk(nodes) if not isinstance(node, Text))
        starts = (code.opening if isinstance(code, TagPair) else code.span for code in codes)
        return [start for start in starts if start in self._fixed]

    def _write(self, nodes: Sequence[Node]) -> Iterator[str]:
        for node in nodes:
            if isinstance(node, TagPair):
                yield self._source[node.opening]
                yield from self._write(node.children)
                yield self._source[node.closing]
            else:
                yield xml.escape(node.text) if isinstance(node, Text) else self._source[node.span]


def _span(code: Element, opening: Range, children: list[Node], closing: Range) -> Node:
    if code.attributes.get("translate") == "no" or code.attributes.get("mtype") == "protected":
        return Opaque(Range(opening.start, closing.end), is_word=True)
    return TagPair(code.name, opening, children, closing)


def _marked(target: Element | None) -> Iterator[tuple[str, Element]]:
    for mark in target.descendants() if target else ():
        if mark.attributes.get("mtype") == "seg":
            yield mark.attributes.get("mid", ""), mark


def _starts(code: Element) -> str | None:
    """If the code begins a span: what `_ends` gives for the code that closes it."""
    if code.name in _STARTS:
        return f"{_STARTS[code.name]} {code.attributes.get('rid') or code.attributes.get('id')}"
    return _angular_tag(code, "START")


def _ends(code: Element) -> str | None:
    if code.name in _STARTS.values():
        references = map(code.attributes.get, ("startRef", "rid", "id"))
        return f"{code.name} {next(filter(None, references), None)}"
    return _angular_tag(code, "CLOSE")


def _angular_tag(code: Element, edge: str) -> str | None:
    """Angular writes `<b>` and `</b>` as two placeholders, START_BOLD_TEXT and CLOSE_BOLD_TEXT."""
    match = _ANGULAR_TAG.fullmatch(code.attributes.get("id", ""))
    return match[2] if match and match[1] == edge else None
