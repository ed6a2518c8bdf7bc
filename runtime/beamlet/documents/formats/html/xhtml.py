"""An XHTML page's tokens. It is read as XML, where any element may be empty: `<title/>`."""

from collections.abc import Iterator

from turbohtml import TokenType

from beamlet.documents.document import MalformedError
from beamlet.documents.editing import xml
from beamlet.documents.editing.inline import Opaque, Text
from beamlet.documents.editing.source import Source
from beamlet.documents.formats.html.tokens import MAX_TAGS, Token
from beamlet.documents.html_rules import VOID, read_tag
from beamlet.ranges import Range

_EXTENSIONS = (".xhtml", ".xht")


def tokenize_as_xml(source: Source, name: str) -> list[Token] | None:
    """None for HTML. A page with another extension is XHTML if it says so, and is well-formed."""
    is_named_so = name.lower().endswith(_EXTENSIONS)
    if not (is_named_so or source.text.startswith("<?xml")):
        return None
    if source.text.count("<") > MAX_TAGS:
        raise MalformedError(None, f"more tags than the limit of {MAX_TAGS:,}")
    try:
        return list(_tokens(source, xml.parse_xml(source, has_html_entities=True)))
    except MalformedError:
        if is_named_so:
            raise
        return None


def _tokens(source: Source, node: xml.Element | Text | Opaque) -> Iterator[Token]:
    def token(kind: TokenType, span: Range, tag: str = "", text: str = "") -> Token:
        return Token(kind, span, source.line_at(span.start), tag, {}, False, text)

    if isinstance(node, Text):
        yield token(TokenType.TEXT, node.span, text=node.text)
    elif isinstance(node, Opaque):
        yield token(TokenType.COMMENT, node.span)
    else:
        name, attributes = node.name.lower(), read_tag(source.text, node.opening).attributes
        start = token(TokenType.START_TAG, node.opening, name)._replace(attributes=attributes)
        if name in VOID:
            yield start._replace(span=node.span)
            return
        yield start
        for child in node.children:
            yield from _tokens(source, child)
        yield token(TokenType.END_TAG, node.closing, name)
