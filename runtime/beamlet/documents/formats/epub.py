"""EPUB 2 and 3: every page, the table of contents, the title and the language."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from beamlet.documents.document import Context, Document, MalformedError, Unit
from beamlet.documents.editing import xml
from beamlet.documents.editing.edits import Edit, EditedDocument, fixed_edit
from beamlet.documents.editing.package import EditedPackage, Package, naming_part
from beamlet.documents.editing.passage import text_edit
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.xml import Element
from beamlet.documents.formats import html
from beamlet.documents.html_rules import direction_of
from beamlet.text.segment import SegmentTranslation

_PAGES = {"application/xhtml+xml": ".xhtml", "text/html": ".html"}
_CONTENTS = "application/x-dtbncx+xml"
_DRM = {
    "meta-inf/license.lcpl": "Readium LCP",
    "meta-inf/sinf.xml": "Apple FairPlay",
    "meta-inf/rights.xml": "Adobe ADEPT",
}
_FONT_OBFUSCATION = ("http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC")


def parse(data: bytes, context: Context) -> Document[bytes]:
    """A unit's `line` is the number of its page's file, in the order of the manifest."""
    package = Package(data, "an EPUB book")
    _refuse_drm(package)
    roots = (
        e for e in _root(package, "meta-inf/container.xml").descendants() if e.name == "rootfile"
    )
    parts: dict[str, Document[str]] = {}
    for listing in [package.resolve("", root.attributes.get("full-path", "")) for root in roots]:
        source, root = package.read(listing), _root(package, listing)
        parts[listing] = EditedDocument(source, _package_edits(source, root, context))
        items = (each.attributes for each in root.descendants() if each.name == "item")
        for item in (item for item in items if item.get("media-type") in (*_PAGES, _CONTENTS)):
            name = package.resolve(listing, item.get("href", ""))
            if name in package:
                source = package.read(name)
                with naming_part(name):
                    parts[name] = _Numbered(_part(source, item, context), len(parts))
    if not parts:
        raise MalformedError(None, "not an EPUB book: it names no package document")
    return EditedPackage(package, parts)


def _refuse_drm(package: Package) -> None:
    """Fonts are often obfuscated, which is no DRM, and does not touch the text."""
    if "meta-inf/encryption.xml" in package:
        methods = (
            e
            for e in _root(package, "meta-inf/encryption.xml").descendants()
            if e.name == "EncryptionMethod"
        )
        if any(method.attributes.get("Algorithm") not in _FONT_OBFUSCATION for method in methods):
            scheme = next((f" ({scheme})" for name, scheme in _DRM.items() if name in package), "")
            raise MalformedError(None, f"the book has DRM{scheme}, so its text cannot be read")


def _root(package: Package, name: str) -> Element:
    source = package.read(name)
    with naming_part(name):
        return xml.parse_xml(source)


def _part(source: Source, item: dict[str, str], context: Context) -> Document[str]:
    if item["media-type"] == _CONTENTS:
        return EditedDocument(source, _contents_edits(source, xml.parse_xml(source), context))
    is_contents = "nav" in item.get("properties", "").split()
    name, shows_source = _PAGES[item["media-type"]], context.bilingual and not is_contents
    return html.parse(source, replace(context, name=name, bilingual=shows_source))


def _package_edits(source: Source, root: Element, context: Context) -> Iterator[Edit]:
    yield from _language_edits(source, root, context)
    language, elements = context.target_language, list(root.descendants())
    for element in elements:
        if element.name in ("title", "description") and "<" not in element.text:
            yield from _words(element)
        elif element.name == "spine" and language and root.attributes.get("version", "") >= "3":
            stated = element.attributes.get("page-progression-direction", "ltr")
            if stated != direction_of(language):
                direction = {"page-progression-direction": direction_of(language)}
                yield fixed_edit(
                    element.opening, xml.with_attributes(source[element.opening], direction)
                )
    if language and (first := next((e for e in elements if e.name == "language" and e.text), None)):
        yield fixed_edit(first.content, xml.escape(language))


def _contents_edits(source: Source, root: Element, context: Context) -> Iterator[Edit]:
    """The labels of a list of pages are numbers, even where they are letters."""
    yield from _language_edits(source, root, context)
    for section in root.elements("docTitle", "navMap", "navList"):
        for element in section.descendants():
            yield from _words(element) if element.name == "text" else ()


def _language_edits(source: Source, root: Element, context: Context) -> Iterator[Edit]:
    yield from xml.charset_edits(source)
    if context.target_language and "lang" in root.attributes:
        tag = xml.with_attributes(source[root.opening], {"xml:lang": context.target_language})
        yield fixed_edit(root.opening, tag)


def _words(element: Element) -> list[Edit]:
    has_words = any(map(str.isalpha, element.text))
    return [text_edit(0, element.content, element.text, xml.escape)] * has_words


class _Numbered(NamedTuple):
    document: Document[str]
    number: int

    @property
    def units(self) -> Sequence[Unit]:
        return [unit._replace(line=self.number) for unit in self.document.units]

    def render(self, translations: Sequence[SegmentTranslation]) -> str:
        return self.document.render(translations)
