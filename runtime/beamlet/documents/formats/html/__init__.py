"""HTML pages and fragments, read as a browser reads them, and XHTML, read as XML."""

import html
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from turbohtml import TokenType

from beamlet.documents.document import Context, Document, MalformedError
from beamlet.documents.editing import xml
from beamlet.documents.editing.edits import Edit, EditedDocument, fixed_edit
from beamlet.documents.editing.source import Source
from beamlet.documents.formats.html.attributes import (
    attribute_edits,
    charset_attribute,
    charset_edits,
    declared_charset,
    frame_edit,
    language_edits,
    option_edit,
)
from beamlet.documents.formats.html.scopes import Scope, find_scopes, is_whole_page
from beamlet.documents.formats.html.sentences import text_edits
from beamlet.documents.formats.html.tokens import Token, tokenize
from beamlet.documents.formats.html.xhtml import tokenize_as_xml
from beamlet.ranges import Range
from beamlet.text.segment import SegmentTranslation

__all__ = ["declared_charset", "parse"]


def parse(source: Source, context: Context) -> Document[str]:
    xml_tokens = tokenize_as_xml(source, context.name)
    tokens = xml_tokens or tokenize(source)
    scopes = find_scopes(tokens, context.source_language)
    escape = xml.escape if xml_tokens else partial(html.escape, quote=False)
    edits = [
        *text_edits(source, tokens, scopes, escape, context),
        *_tag_edits(source, tokens, scopes, context, is_xml=bool(xml_tokens)),
        *charset_edits(source, tokens),
    ]
    # XML that names no encoding is in UTF-8.
    if not xml_tokens and is_whole_page(tokens) and not any(map(charset_attribute, tokens)):
        return _UndeclaredPage(source, edits, tokens)
    return EditedDocument(source, edits)


def _tag_edits(
    source: Source, tokens: list[Token], scopes: dict[int, Scope], context: Context, is_xml: bool
) -> Iterator[Edit]:
    for index, scope in scopes.items():
        token = tokens[index]
        if token.attributes and scope.translates_attributes:
            yield from attribute_edits(source, token)
            if token.opens("iframe") and (page := _framed_page(token, context)):
                yield frame_edit(source, token, page)
        if token.opens("option") and scope.translates_text and "value" not in token.attributes:
            yield option_edit(source, tokens, index)
        if context.target_language and token.opens(token.tag) and scope.translates_text:
            yield from language_edits(source, token, context.target_language, is_xml)


def _framed_page(frame: Token, context: Context) -> Document[str] | None:
    page = frame.attributes.get("srcdoc", "")
    if not page or "srcdoc" in page.lower():  # one level is enough, and bounds the work
        return None
    try:
        return parse(Source(page), replace(context, name=""))
    except MalformedError as error:
        raise MalformedError(frame.line, f"in srcdoc, {error}") from error


def _start_of_head(tokens: list[Token]) -> int:
    offset = 0
    for token in tokens:
        if token.type is TokenType.DOCTYPE or token.opens("html", "head"):
            offset = token.span.end
        elif token.type is TokenType.START_TAG or (
            token.type is TokenType.TEXT and token.text.strip()
        ):
            break
    return offset


class _UndeclaredPage:
    """A page that names no encoding. It must name one as soon as a translation leaves ASCII."""

    def __init__(self, source: Source, edits: list[Edit], tokens: list[Token]) -> None:
        place = _start_of_head(tokens)
        slash = "/" * any(token.opens("html") and "xmlns" in token.attributes for token in tokens)
        declaration = fixed_edit(Range(place, place), f'<meta charset="utf-8"{slash}>')
        self._undeclared = EditedDocument(source, edits)
        self._declared = EditedDocument(source, [declaration, *edits])
        self.units = self._declared.units

    def render(self, translations: Sequence[SegmentTranslation]) -> str:
        originals = {unit.text for unit in self.units}
        changed = (result.segment for result in translations if result.text not in originals)
        texts = (part for segment in changed for part in segment.parts() if isinstance(part, str))
        is_ascii = all(map(str.isascii, texts))
        return (self._undeclared if is_ascii else self._declared).render(translations)
