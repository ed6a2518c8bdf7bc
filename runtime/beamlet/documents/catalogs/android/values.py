"""One Android string <-> its text, by the rules that aapt applies on top of XML's."""

import re
from collections.abc import Iterator, Sequence

from beamlet.documents.editing import xml
from beamlet.documents.editing.inline import Node, Opaque, TagPair, Text
from beamlet.documents.editing.prose import Prose, walk
from beamlet.documents.editing.source import Source
from beamlet.ranges import Range

_TOKEN = re.compile(r'(?s)(?:\\u[\da-fA-F]{4})+|\\.?|"|[ \t\n\r]+|[^\\" \t\n\r]+')
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "'": r"\'", "\n": r"\n", "\t": r"\t", "\r": ""})
_REFERENCE = re.compile(r"@(?:null|empty)|@[*+]?[\w.:]+/[\w.]+|\?[\w.:/]+")
_DIRECTIVE = r"%(?:\d+\$|<)?[-#+0,(]*+\d*+(?:\.\d+)?(?:[tT][A-Za-z]|[bBhHsScCdoxXeEfgGaA])"
_PERCENT = re.compile(rf"%%|%n|({_DIRECTIVE})|%")


class ResourceValue:
    """The content of a `<string>` or an `<item>`."""

    def __init__(self, source: Source, element: xml.Element) -> None:
        self._source, self._element = source, element
        self._protected: dict[Range, TagPair] = {}
        self._is_quoted = False
        self._is_styled = not all(child.namespace for child in element.elements())
        nodes = [] if _REFERENCE.fullmatch(element.text.strip()) else self._read(element)
        self._prose = Prose(source, nodes, is_message=True)
        self.units = self._prose.units

    def write(self, translations: Sequence[str]) -> str | None:
        """The whole element, or None if the translation takes other format arguments."""
        nodes = self._prose.translated(iter(translations))
        if nodes == self._prose.nodes:
            return self._source[self._element.span]
        opening, closing = xml.tags_of(self._source, self._element)
        original = self._plain(self._prose.nodes)
        is_format = self._element.attributes.get("formatted") != "false" or "%%" in original
        if arguments := _arguments(original):
            if is_format:
                nodes = _with_percents_doubled(nodes, {*_PERCENT.findall(original)})
            if _arguments(self._plain(nodes)) != arguments:
                return None
        elif self._element.name == "string" and self._plain(nodes).replace("%%", "").count("%") > 1:
            opening = xml.with_attributes(opening, {"formatted": "false"})  # or aapt refuses it
        return opening + self._content(nodes) + closing

    def _read(self, element: xml.Element) -> list[Node]:
        nodes: list[Node] = []
        for child in element.children:
            if isinstance(child, Text):
                nodes.append(child._replace(text=self._unescape(child)))
            elif isinstance(child, Opaque):
                nodes.append(child)
            elif child.name == "g" and child.namespace:  # <xliff:g> is not to be translated
                self._protected[child.span] = self._read_pair(child)
                nodes.append(Opaque(child.span, is_word=True))
            elif not child.children:
                nodes.append(Opaque(child.span, is_space=child.name == "br"))
            else:
                # A quotation does not run into a styled span, or out of it.
                self._is_quoted = False
                nodes.append(self._read_pair(child))
                self._is_quoted = False
        return nodes

    def _read_pair(self, element: xml.Element) -> TagPair:
        return TagPair(element.name, element.opening, self._read(element), element.closing)

    def _unescape(self, node: Text) -> str:
        text, parts = node.text, []
        if not self._is_styled:
            text = text.lstrip(" \t\n") if node.span.start == self._element.content.start else text
            text = text.rstrip(" \t\n") if node.span.end == self._element.content.end else text
        for token in _TOKEN.findall(text):
            if token == '"':
                self._is_quoted = not self._is_quoted
            elif token.startswith("\\u") and len(token) > 2:
                parts.append(bytes.fromhex(token.replace("\\u", "")).decode("utf-16-be", "replace"))
            elif token.startswith("\\"):
                parts.append({"n": "\n", "t": "\t"}.get(token[1:], token[1:]))
            else:
                parts.append(" " if token[0] in " \t\n\r" and not self._is_quoted else token)
        return "".join(parts)

    def _plain(self, nodes: Sequence[Node]) -> str:
        return "".join(
            node.text if isinstance(node, Text) else self._plain([self._protected[node.span]])
            for node in walk(nodes)
            if isinstance(node, Text) or (isinstance(node, Opaque) and node.span in self._protected)
        )

    def _content(self, nodes: Sequence[Node]) -> str:
        original = self._source[self._element.content].strip()
        if original.startswith("<![CDATA[") and all(isinstance(node, Text) for node in nodes):
            text = _escape(xml.without_forbidden(self._plain(nodes)), is_first=True, is_last=True)
            return "<![CDATA[" + text.replace("]]>", "]]]]><![CDATA[>") + "]]>"
        # Texts and markup by turns, since an escape depends on its neighbours.
        parts = [""]
        for text, markup in self._flatten(nodes):
            parts[-1] += xml.without_forbidden(text)
            parts += [markup, ""] if markup else []
        is_first = True
        for index in range(0, len(parts), 2):
            text = parts[index]
            parts[index] = xml.escape(_escape(text, is_first, index == len(parts) - 1))
            is_first = is_first and not text
        return "".join(parts)

    def _flatten(self, nodes: Sequence[Node]) -> Iterator[tuple[str, str]]:
        for node in nodes:
            node = self._protected.get(node.span, node) if isinstance(node, Opaque) else node
            if isinstance(node, TagPair):
                yield "", self._source[node.opening]
                yield from self._flatten(node.children)
                yield "", self._source[node.closing]
            else:
                yield (node.text, "") if isinstance(node, Text) else ("", self._source[node.span])


def _escape(text: str, is_first: bool, is_last: bool) -> str:
    """aapt drops outer and repeated spaces, and reads a leading @ or ? as a reference."""
    dropped = "|".join(["(?<= ) ", *["^ "] * is_first, *[r" \Z"] * is_last])
    text = re.sub(dropped, r"\\u0020", text.translate(_ESCAPES))
    return "\\" + text if is_first and text.startswith(("@", "?")) else text


def _arguments(text: str) -> list[str]:
    """In a form that is equal for two strings that take the same arguments."""
    directives = filter(None, _PERCENT.findall(text))
    return sorted(directives, key=lambda directive: directive if "$" in directive else "")


def _with_percents_doubled(nodes: Sequence[Node], directives: set[str]) -> list[Node]:
    """A stray % in a format string would crash the app."""

    def double(match: re.Match[str]) -> str:
        is_known = match[0] in ("%%", "%n") or (match[1] and match[1] in directives)
        return match[0] if is_known else "%" + match[0]

    doubled: list[Node] = []
    for node in nodes:
        if isinstance(node, Text):
            node = node._replace(text=_PERCENT.sub(double, node.text))
        elif isinstance(node, TagPair):
            node = node._replace(children=_with_percents_doubled(node.children, directives))
        doubled.append(node)
    return doubled
