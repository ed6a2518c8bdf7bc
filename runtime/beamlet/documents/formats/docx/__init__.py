"""Word documents: the body, with its tables and text boxes, and headers, footers and notes."""

from collections.abc import Iterator, Sequence
from itertools import count, islice

from beamlet.documents.document import Context, Document, MalformedError
from beamlet.documents.editing import xml
from beamlet.documents.editing.edits import Edit, EditedDocument
from beamlet.documents.editing.source import Source
from beamlet.documents.formats.docx.package import Package, naming_part
from beamlet.documents.formats.docx.paragraphs import Paragraph
from beamlet.documents.formats.docx.runs import RunWriter, is_code

_NAMESPACES = (
    "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "http://purl.oclc.org/ooxml/wordprocessingml/main",
)


def parse(data: bytes, context: Context) -> Document[bytes]:
    return _WordDocument(data, context.target_language)


class _WordDocument:
    """A unit's `line` is the number of its paragraph, counted from the start of the body."""

    def __init__(self, data: bytes, language: str | None) -> None:
        self._data, self._package = data, Package(data)
        self._sources = self._package.text_parts()
        self._parts: dict[str, EditedDocument] = {}
        numbers = count(1)
        for name, source in self._sources.items():
            with naming_part(name):
                self._parts[name] = EditedDocument(source, _edits(source, language, numbers))
        self.units = [unit for part in self._parts.values() for unit in part.units]

    def render(self, translations: Sequence[str]) -> bytes:
        remaining, changed = iter(translations), {}
        for name, part in self._parts.items():
            text = part.render(list(islice(remaining, len(part.units))))
            if text != self._sources[name].text:
                changed[name] = text
        return self._package.with_parts(changed) if changed else self._data


def _edits(source: Source, language: str | None, numbers: Iterator[int]) -> Iterator[Edit]:
    root = xml.parse_xml(source)
    if root.namespace not in _NAMESPACES:
        raise MalformedError(None, f"<{root.name}> is not a part of a Word document")
    yield from xml.charset_edits(source)
    writer = RunWriter(source, root, language)
    for element in root.descendants():
        if element.name == "p" and element.namespace == root.namespace:
            number = next(numbers)
            if not is_code(element.find("pPr")):
                edit = Paragraph(source, element, writer).edit()
                if edit.units:
                    yield edit._replace(units=[unit._replace(line=number) for unit in edit.units])
