"""A Word paragraph <-> inline nodes."""

from collections.abc import Iterator, Sequence

from beamlet.documents.editing.edits import Edit, Replacement
from beamlet.documents.editing.inline import Node, Opaque, TagPair, Text
from beamlet.documents.editing.office import Styled, as_nodes
from beamlet.documents.editing.prose import Prose, is_new
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.xml import Element
from beamlet.documents.formats.docx.fields import WordField, gather_fields
from beamlet.documents.formats.docx.runs import CHARACTERS, RunWriter, Style, is_code, style_of
from beamlet.ranges import Range
from beamlet.text.segment import SegmentTranslation

_WRAPPERS = {"hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo"}
_PROPERTIES = {"pPr", "rPr", "smartTagPr", "customXmlPr"}
_STALE = {"proofErr", "lastRenderedPageBreak"}  # notes on the old text, which Word makes again
_BREAKS = {"tab", "ptab", "br", "cr", "fldChar", "instrText"}
_WORDS = {"t", "sym", "ruby", "object", "oMath", "oMathPara", "fldSimple", "sdt", "pgNum"}
_FIXED_CONTROLS = {"dataBinding", "dropDownList", "comboBox", "date", "checkbox", "citation"}


class Paragraph:
    def __init__(self, source: Source, element: Element, writer: RunWriter) -> None:
        self._writer = writer
        self._in_link_field = False
        self._breaks: set[Range] = set()
        self._pieces: dict[Range, list[Range]] = {}  # markup that is not one span of the source
        self._styles: dict[Range, Style] = {}  # of the text directly inside each pair
        self._element = element
        self._prose = Prose(source, self._read(element.elements(), element.span), self._breaks)

    def edit(self) -> Edit:
        return Edit(self._element.content, self._prose.units, self._write)

    def _read(self, elements: Sequence[Element], parent: Range) -> list[Node]:
        items: list[Node | Styled[Style]] = []
        for part in gather_fields(elements):
            items += self._read_part(part)
        return as_nodes(items, parent, self._styles, Style(None, frozenset()))

    def _read_part(self, part: Element | WordField) -> Iterator[Node | Styled[Style]]:
        if isinstance(part, WordField):
            yield self._read_field(part)
        elif part.name == "r" and part.namespace.endswith("main"):
            yield from self._read_run(part)
        elif part.name in _WRAPPERS and part.elements():
            yield self._read_wrapper(part, _inside(part), part.elements())
        elif part.name == "sdt" and (content := _editable_content(part)):
            yield self._read_wrapper(part, content.content, content.elements())
        elif part.name not in _PROPERTIES | _STALE:
            yield Opaque(part.span, is_word=part.name in _WORDS)

    def _read_wrapper(self, wrapper: Element, inside: Range, elements: list[Element]) -> TagPair:
        start, end = wrapper.span
        name = "link" if wrapper.name == "hyperlink" else wrapper.name
        children = self._read(elements, wrapper.span)
        return TagPair(name, Range(start, inside.start), children, Range(inside.end, end))

    def _read_field(self, field: WordField) -> Node:
        """Word writes the text of most fields anew, but that of a link is the author's."""
        span = Range(field.opening.start, field.closing.end)
        if not field.is_link or self._in_link_field:
            return Opaque(span, is_word=bool(field.result))
        self._in_link_field = True
        children = self._read(field.result, span)
        self._in_link_field = False
        return TagPair("link", field.opening, children, field.closing)

    def _read_run(self, run: Element) -> Iterator[Node | Styled[Style]]:
        style = style_of(run)
        contents = [child for child in run.elements() if child.name not in _PROPERTIES | _STALE]
        for child in contents:
            is_text = child.name == "t" or child.name in CHARACTERS
            if is_text and not (style.is_hidden or is_code(style.properties)):
                if text := CHARACTERS.get(child.name) or _text_of(child):
                    yield Styled(Text(child.span, text), style)
                continue
            self._pieces[child.span] = [
                Range(run.span.start, _inside(run).start),
                child.span,
                run.closing,
            ]
            if child.name in _BREAKS:
                self._breaks.add(child.span)
            is_word = is_text or child.name in _WORDS or child.name == "pict" or _is_inline(child)
            is_line_break = child.name in ("br", "cr") and not child.attributes
            yield Opaque(child.span, is_word and not style.is_hidden, is_space=is_line_break)

    def _write(self, *translations: SegmentTranslation) -> Replacement | None:
        nodes = self._prose.translated(iter(translations))
        if nodes == self._prose.nodes:
            return None
        properties = self._writer.paragraph_properties(self._element.find("pPr"))
        return [properties, *self._write_nodes(nodes, self._styles[self._element.span])]

    def _write_nodes(self, nodes: Sequence[Node], style: Style) -> Iterator[str | Range]:
        for node in nodes:
            if isinstance(node, Text):
                yield self._writer.write(node.text, style, is_new(node))
            elif isinstance(node, Opaque):
                yield from self._pieces.get(node.span, [node.span])
            else:
                yield node.opening
                yield from self._write_nodes(node.children, self._styles[node.span])
                yield node.closing


def _inside(element: Element) -> Range:
    """An element's content, after its properties."""
    first = next(iter(element.elements()), None)
    start = first.span.end if first and first.name in _PROPERTIES else element.opening.end
    return Range(start, element.closing.start)


def _editable_content(control: Element) -> Element | None:
    """Word fills some content controls itself, and would put their old text back."""
    properties, content = control.find("sdtPr"), control.find("sdtContent")
    is_fixed = properties and any(part.name in _FIXED_CONTROLS for part in properties.elements())
    return content if content and content.elements() and not is_fixed else None


def _text_of(element: Element) -> str:
    is_preserved = element.attributes.get("space") == "preserve"
    return element.text if is_preserved else element.text.strip(" \t\r\n")


def _is_inline(drawing: Element) -> bool:
    """A picture in the line is a word. One that floats is only anchored here."""
    return any(child.name == "inline" for child in drawing.elements())
