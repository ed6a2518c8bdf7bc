"""Word documents: the body, with its tables and text boxes, and headers, footers and notes."""

from collections.abc import Iterator
from itertools import count

from beamlet.documents.document import Context, Document, MalformedError
from beamlet.documents.editing import xml
from beamlet.documents.editing.edits import Edit, EditedDocument
from beamlet.documents.editing.office import description_edits, open_package, related
from beamlet.documents.editing.package import EditedPackage, naming_part
from beamlet.documents.editing.source import Source
from beamlet.documents.formats.docx.paragraphs import Paragraph
from beamlet.documents.formats.docx.runs import RunWriter, is_code

_NAMESPACES = (
    "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "http://purl.oclc.org/ooxml/wordprocessingml/main",
)
_TEXT_PARTS = ("header", "footer", "footnotes", "endnotes")


def parse(data: bytes, context: Context) -> Document[bytes]:
    """A unit's `line` is the number of its paragraph, counted from the start of the body."""
    package, body = open_package(data, "a Word document", ".docx")
    parts, numbers = {}, count(1)
    for name in [body, *sorted({*related(package, body, _TEXT_PARTS).values()})]:
        source = package.read(name)
        with naming_part(name):
            parts[name] = EditedDocument(source, _edits(source, context.target_language, numbers))
    return EditedPackage(package, parts)


def _edits(source: Source, language: str | None, numbers: Iterator[int]) -> Iterator[Edit]:
    root = xml.parse_xml(source)
    if root.namespace not in _NAMESPACES:
        raise MalformedError(None, f"<{root.name}> is not a part of a Word document")
    yield from xml.charset_edits(source)
    writer, number = RunWriter(source, root, language), 0
    for element in root.descendants():
        if element.name in ("docPr", "cNvPr"):
            yield from description_edits(source, element, number)
        elif element.name == "p" and element.namespace == root.namespace:
            number = next(numbers)
            if not is_code(element.find("pPr")):
                edit = Paragraph(source, element, writer).edit()
                if edit.units:
                    yield edit._replace(units=[unit._replace(line=number) for unit in edit.units])
