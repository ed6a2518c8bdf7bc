"""PowerPoint decks: slides, with their tables, groups, charts and diagrams, and their notes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from beamlet.documents.document import Context, Document, MalformedError
from beamlet.documents.editing import office, xml
from beamlet.documents.editing.edits import Edit, EditedDocument, Replacement
from beamlet.documents.editing.inline import Node, Opaque, Text
from beamlet.documents.editing.package import EditedPackage, naming_part
from beamlet.documents.editing.prose import Prose, is_new
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.xml import Element
from beamlet.languages.writing_systems import is_right_to_left
from beamlet.ranges import Range
from beamlet.text.segment import SegmentTranslation

_BESIDE_A_SLIDE = ("notesSlide", "chart", "diagramData", "diagramDrawing")
_BOOKKEEPING = ("lang", "altLang", "dirty", "err", "smtClean", "smtId", "noProof")
_EMPHASES = ("b", "i", "u", "strike", "baseline", "cap")


def parse(data: bytes, context: Context) -> Document[bytes]:
    """A unit's `line` is the number of its slide."""
    package, main = office.open_package(data, "a PowerPoint deck", ".pptx")
    slides, listing = office.related(package, main, ("slide",)), package.read(main)
    with naming_part(main):
        root = xml.parse_xml(listing)
    if root.name != "presentation":
        raise MalformedError(None, "not a PowerPoint deck")
    tags = (listing[each.opening] for each in root.descendants() if each.name == "sldId")
    ids = (
        value
        for tag in tags
        for key, value in xml.written_attributes(tag).items()
        if key.endswith(":id")
    )
    parts = {}
    for number, slide in enumerate((slides[id] for id in ids if id in slides), 1):
        for name in (slide, *office.related(package, slide, _BESIDE_A_SLIDE).values()):
            source = package.read(name)
            with naming_part(name):
                parts[name] = EditedDocument(
                    source, _edits(source, context.target_language, number)
                )
    return EditedPackage(package, parts)


def _edits(source: Source, language: str | None, number: int) -> Iterator[Edit]:
    yield from xml.charset_edits(source)
    for element in xml.parse_xml(source).descendants():
        if element.name == "cNvPr":
            yield from office.description_edits(source, element, number)
        elif element.name == "p" and "drawingml" in element.namespace and element.elements("r"):
            paragraph = _Paragraph(source, element, language)
            units = [unit._replace(line=number) for unit in paragraph.prose.units]
            yield Edit(element.content, units, paragraph.write)


class _Style(NamedTuple):
    properties: Element | None
    look: tuple[object, ...] = ()
    emphasis: int = 0


class _Paragraph:
    def __init__(self, source: Source, element: Element, language: str | None) -> None:
        self._source, self._element, self._language = source, element, language
        self._prefix = xml.prefix_of(source, element)
        self._styles: dict[Range, _Style] = {}
        items = [self._read(child) for child in element.elements() if child.name != "pPr"]
        nodes = office.as_nodes(items, element.span, self._styles, _Style(None))
        self.prose = Prose(source, nodes, {child.span for child in element.elements("br")})

    def _read(self, child: Element) -> Node | office.Styled[_Style]:
        if child.name != "r":
            is_word = child.name not in ("br", "endParaRPr")  # a field, or a formula
            return Opaque(child.span, is_word, is_space=child.name == "br")
        properties, text = child.find("rPr"), child.find("t")
        settings = {
            k: v
            for k, v in (properties.attributes if properties else {}).items()
            if k not in _BOOKKEEPING
        }
        content = self._source[properties.content] if properties else ""
        emphasis = sum(
            settings.get(name, "0") not in ("0", "none", "noStrike") for name in _EMPHASES
        )
        emphasis += "hlinkClick" in content or "highlight" in content
        style = _Style(properties, (*sorted(settings.items()), content), emphasis)
        return office.Styled(Text(child.span, text.text if text else ""), style)

    def write(self, *translations: SegmentTranslation) -> Replacement | None:
        nodes = self.prose.translated(iter(translations))
        if nodes == self.prose.nodes:
            return None
        return [self._properties(), *self._runs(nodes, self._styles[self._element.span])]

    def _properties(self) -> str:
        """The paragraph's own, with the direction of its new language."""
        own = self._element.find("pPr")
        written = self._source[own.opening] if own else f"<{self._prefix}pPr/>"
        was_right_to_left = own is not None and own.attributes.get("rtl") in ("1", "true")
        if not self._language or is_right_to_left(self._language) == was_right_to_left:
            return self._source[own.span] if own else ""
        rest = self._source[Range(own.opening.end, own.span.end)] if own else ""
        return xml.with_attributes(written, {"rtl": "0" if was_right_to_left else "1"}) + rest

    def _runs(self, nodes: Sequence[Node], style: _Style) -> Iterator[str | Range]:
        a = self._prefix
        for node in nodes:
            if isinstance(node, Opaque):
                yield node.span
            elif not isinstance(node, Text):
                yield from self._runs(node.children, self._styles[node.span])
            elif not is_new(node):
                yield node.span
            else:
                own = style.properties
                opening = self._source[own.opening] if own else f"<{a}rPr/>"
                labels = {"lang": self._language, "err": None} if self._language else {}
                rest = self._source[Range(own.opening.end, own.span.end)] if own else ""
                properties = xml.with_attributes(opening, labels) + rest
                yield f"<{a}r>{properties}<{a}t>{xml.escape(node.text)}</{a}t></{a}r>"
