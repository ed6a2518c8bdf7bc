"""XML as a tree whose every node knows its place in the file, read with expat."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from html.entities import html5
from sys import intern
from typing import NoReturn
from xml.parsers import expat

from beamlet.documents.document import MalformedError
from beamlet.documents.editing.edits import Edit, fixed_edit
from beamlet.documents.editing.inline import MAX_NESTING, Opaque, Text, check_nesting
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.utf8 import character_offsets
from beamlet.ranges import Range

MAX_TAGS = 2_000_000

_TAG = re.compile(r"""<(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
_ATTRIBUTE = re.compile(r"""\s+([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""")
_ENCODING = r"""<\?xml\s[^>]*?\bencoding\s*=\s*["']([\w.-]+)"""
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})


@dataclass(slots=True, eq=False)
class Element:
    """Names are without their prefixes. An element such as `<a/>` has an empty `closing`."""

    namespace: str
    name: str
    attributes: dict[str, str]
    opening: Range
    children: "list[Element | Text | Opaque]"  # comments and instructions are opaque
    closing: Range

    @property
    def span(self) -> Range:
        return Range(self.opening.start, self.closing.end)

    @property
    def content(self) -> Range:
        return Range(self.opening.end, self.closing.start)

    @property
    def text(self) -> str:
        """Its own text, without that of the elements in it."""
        return "".join(child.text for child in self.children if isinstance(child, Text))

    def elements(self, *names: str) -> "list[Element]":
        """Its children, or those with one of the names in its own namespace."""
        return [
            child
            for child in self.children
            if isinstance(child, Element)
            and (not names or (child.name in names and child.namespace == self.namespace))
        ]

    def find(self, name: str) -> "Element | None":
        return next(iter(self.elements(name)), None)

    def descendants(self) -> "Iterator[Element]":
        pending = self.elements()[::-1]
        while pending:
            yield (element := pending.pop())
            pending += reversed(element.elements())


def parse_xml(source: Source, has_html_entities: bool = False) -> Element:
    """The root element. A file that declares entities is refused, and no DTD is ever read."""
    if source.text.count("<") > MAX_TAGS:
        raise MalformedError(None, f"more tags than the limit of {MAX_TAGS:,}")
    return _TreeBuilder(source, has_html_entities).build()


def declared_charset(data: bytes) -> str | None:
    match = re.match(_ENCODING, data[:200].decode("latin-1"))
    # If the declaration can be read as ASCII, the file is not in UTF-16, whatever it says.
    return match[1] if match and not match[1].lower().startswith("utf-16") else None


def charset_edits(source: Source) -> list[Edit]:
    match = re.match(_ENCODING, source.text)
    is_other = match and match[1].lower() != "utf-8"
    return [fixed_edit(Range(*match.span(1)), "UTF-8")] if match and is_other else []


def escape(text: str) -> str:
    return without_forbidden(text).translate(_ESCAPES)


def without_forbidden(text: str) -> str:
    """XML has no way to write most control characters."""
    return _NOT_XML.sub("", text)


def prefix_of(source: Source, element: Element) -> str:
    """Such as `w:`, or nothing."""
    name = re.split(r"[\s/>]", source[element.opening], maxsplit=1)[0]
    return name[1:].removesuffix(element.name)


def written_attributes(tag: str) -> dict[str, str]:
    """The attributes of a start tag, with their prefixes, and with their values still escaped."""
    return {name: value[1:-1].replace('"', "&quot;") for name, value in _ATTRIBUTE.findall(tag)}


def with_attributes(tag: str, values: Mapping[str, str | None]) -> str:
    """A start tag with attributes set to escaped values, or removed by None."""
    pending = dict(values)

    def written(name: str, value: str | None) -> str:
        return "" if value is None else f' {name}="{value}"'

    tag = _ATTRIBUTE.sub(
        lambda m: written(m[1], pending.pop(m[1])) if m[1] in pending else m[0], tag
    )
    end = len(tag[:-1].removesuffix("/").rstrip())
    return tag[:end] + "".join(written(*item) for item in pending.items()) + tag[end:]


def tags_of(source: Source, element: Element) -> tuple[str, str]:
    """A start tag and an end tag, also for an element that was written `<a/>`."""
    opening, closing = source[element.opening], source[element.closing]
    if closing:
        return opening, closing
    return opening[:-2].rstrip() + ">", f"</{prefix_of(source, element)}{element.name}>"


def indentation(source: Source, offset: int) -> str:
    """The line break and the spaces before a place, if it begins its line."""
    match = re.search(r"\n[ \t]*\Z", source.text[max(offset - 200, 0) : offset])
    return match[0] if match else ""


def missing_namespaces(tag: str, other_tag: str) -> dict[str, str]:
    """What one root must declare before elements from under another can be copied into it."""
    own = written_attributes(tag)
    declared = written_attributes(other_tag).items()
    return {name: uri for name, uri in declared if name.startswith("xmlns:") and name not in own}


class _TreeBuilder:
    def __init__(self, source: Source, has_html_entities: bool) -> None:
        self._source = source
        self._data = source.text.encode()
        self._offset_of = character_offsets(self._data)
        self._unclosed = [Element("", "", {}, Range(0, 0), [], Range(0, 0))]
        self._texts: list[str] = []
        self._done = 0
        self._parser = parser = expat.ParserCreate("utf-8", namespace_separator=" ")
        parser.specified_attributes = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._texts.append
        parser.CommentHandler = lambda _: self._add_opaque("-->")
        parser.ProcessingInstructionHandler = lambda *_: self._add_opaque("?>")
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity
        if has_html_entities:  # XHTML's DTD declares them
            parser.UseForeignDTD(True)
            parser.SkippedEntityHandler = self._add_html_entity

    def build(self) -> Element:
        try:
            self._parser.Parse(self._data, True)
        except expat.ExpatError as error:
            problem = f"not valid XML: {expat.ErrorString(error.code)}"
            raise MalformedError(error.lineno, problem) from error
        return self._unclosed[0].elements()[0]

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        opening = self._tag()
        namespace, _, name = name.rpartition(" ")
        # An attribute without a prefix wins over a tool's own of the same name.
        local = {key.rpartition(" ")[2]: value for key, value in attributes.items()}
        local.update((key, value) for key, value in attributes.items() if " " not in key)
        element = Element(intern(namespace), intern(name), local, opening, [], opening)
        self._unclosed[-1].children.append(element)
        self._unclosed.append(element)
        if len(self._unclosed) > MAX_NESTING:
            check_nesting(len(self._unclosed) - 1, self._parser.CurrentLineNumber)

    def _end(self, _: str) -> None:
        element = self._unclosed[-1]
        is_empty = self._source.text[element.opening.end - 2] == "/"
        element.closing = Range(self._done, self._done) if is_empty else self._tag()
        self._unclosed.pop()

    def _tag(self) -> Range:
        match = _TAG.match(self._source.text, self._end_text())
        assert match is not None
        self._done = match.end()
        return Range(*match.span())

    def _add_opaque(self, ending: str) -> None:
        start = self._end_text()
        self._done = self._source.text.index(ending, start + len(ending)) + len(ending)
        self._unclosed[-1].children.append(Opaque(Range(start, self._done)))

    def _end_text(self) -> int:
        """Adds the text before the current piece of markup, and gives that markup's offset."""
        offset = self._offset_of(self._parser.CurrentByteIndex)
        if self._texts:
            text = Text(Range(self._done, offset), "".join(self._texts))
            self._unclosed[-1].children.append(text)
            self._texts.clear()
        return offset

    def _add_html_entity(self, name: str, *_: object) -> None:
        self._texts.append(html5.get(f"{name};") or self._refuse_entity(name))

    def _refuse_entity(self, name: str, *_: object) -> NoReturn:
        problem = f"the entity &{name}; is not resolved, for safety: write its text in its place"
        raise MalformedError(self._parser.CurrentLineNumber, problem)
