"""The translations in a TMX translation memory. These can be huge, so they are streamed."""

from collections.abc import Iterator
from itertools import chain, permutations
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.parsers import expat

from beamlet.documents.catalogs.pairs.directions import Direction
from beamlet.documents.catalogs.xliff.content import read_content
from beamlet.documents.document import MalformedError
from beamlet.documents.editing.inline import MAX_NESTING
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.xml import declared_charset, parse_xml
from beamlet.io.decoding import choose_encoding, decode
from beamlet.io.tables import read_unpacked
from beamlet.languages.codes import serves
from beamlet.text.segment import Segment

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"


class Translation(NamedTuple):
    direction: Direction
    source: Segment
    target: Segment
    is_own_direction: bool  # a memory can also be read in its other directions


def read(path: Path, encoding: str | None) -> Iterator[Translation]:
    source_language = ""
    for element in _finished_elements(path, encoding):
        if _name(element) == "header":
            source_language = element.get("srclang", "")
        elif _name(element) == "tu":
            yield from _entries(element, element.get("srclang", source_language))


def _entries(unit: ElementTree.Element, source_language: str) -> Iterator[Translation]:
    variants = [(v, seg) for v in unit.findall("{*}tuv") for seg in v.findall("{*}seg")]
    languages = [variant.get(_XML_LANG) or variant.get("lang") for variant, _ in variants]
    if not all(languages):
        raise MalformedError(None, "a <tuv> does not state its language")
    texts = [_segment(segment) for _, segment in variants]
    original = next((i for i, code in enumerate(languages) if serves(code, source_language)), 0)
    for source, target in permutations(range(len(texts)), 2):
        direction = Direction(languages[source], languages[target])
        yield Translation(direction, texts[source], texts[target], source == original)


def _finished_elements(path: Path, encoding: str | None) -> Iterator[ElementTree.Element]:
    """Each element as it ends. Expat loads no external entity, and limits expanding the others."""
    chunks = read_unpacked(path)
    head = next(chunks, b"")
    encoding = encoding or choose_encoding(head, declared_charset(head))
    texts = decode(chain([head], chunks), str(path), encoding)
    parser: ElementTree.XMLPullParser[ElementTree.Element] = ElementTree.XMLPullParser(
        ("start", "end")
    )
    unclosed: list[ElementTree.Element] = []
    try:
        for text in chain(texts, [None]):
            parser.close() if text is None else parser.feed(text)
            for event, element in parser.read_events():  # type: ignore[misc]
                assert isinstance(element, ElementTree.Element)
                if event == "end":
                    yield unclosed.pop()
                    if _name(element) == "tu":
                        unclosed[-1].clear()  # or the whole file would stay in memory
                elif not unclosed and _name(element) != "tmx":
                    raise MalformedError(None, f"expected <tmx>, and found <{_name(element)}>")
                elif len(unclosed) > MAX_NESTING:
                    raise MalformedError(None, f"tags are nested deeper than {MAX_NESTING}")
                else:
                    unclosed.append(element)
    except ElementTree.ParseError as error:
        problem = f"not valid XML: {expat.ErrorString(error.code)}"
        raise MalformedError(error.position[0], problem) from error


def _segment(element: ElementTree.Element) -> Segment:
    """Its inline codes are those of XLIFF."""
    if not len(element):
        return Segment(element.text or "")
    element.tail = None
    source = Source(ElementTree.tostring(element, encoding="unicode"))
    return read_content(source, parse_xml(source))


def _name(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]
