"""Android's strings.xml: strings, string arrays and plurals, by the rules that aapt applies."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Self

from beamlet.documents.catalogs.entry import Catalog, Entry, Outcome
from beamlet.documents.catalogs.tree import Member, TreeCatalog, with_plural_forms
from beamlet.documents.document import Context, MalformedError
from beamlet.documents.editing import xml
from beamlet.documents.editing.edits import EditedDocument, fixed_edit
from beamlet.documents.editing.inline import Opaque, Text
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.xml import Element, declared_charset
from beamlet.documents.messages.arguments import arguments_of
from beamlet.documents.messages.syntaxes import SYNTAXES
from beamlet.text.segment import Code, Part, Segment

__all__ = ["declared_charset", "read"]

_TOKEN = re.compile(r'(?s)(?:\\u[\da-fA-F]{4})+|\\.?|"|[ \t\n\r]+|[^\\" \t\n\r]+')
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "'": r"\'", "\n": r"\n", "\t": r"\t", "\r": ""})
_REFERENCE = re.compile(r"@(?:null|empty)|@[*+]?[\w.:]+/[\w.]+|\?[\w.:/]+")


def read(source: Source, context: Context) -> Catalog:
    return _Resources(source, context)


class _Resources(TreeCatalog):
    syntaxes = SYNTAXES["printf"]

    def __init__(self, source: Source, context: Context) -> None:
        root = xml.parse_xml(source)
        if root.name != "resources":
            line = source.line_at(root.span.start)
            raise MalformedError(line, f"expected Android's <resources>, and found <{root.name}>")
        members = [_resource(source, element, context) for element in root.elements()]
        super().__init__(source, _parent("", root, members), context)

    def written(self, member: Member, text: Segment) -> str:
        element: Element = member.handle
        opening, closing = xml.tags_of(self.source, element)
        if member.model:
            opening = xml.with_attributes(opening, {"quantity": member.key})
        is_format = arguments_of(text, self.syntaxes)
        if (
            element.name == "string"
            and not is_format
            and text.text.replace("%%", "").count("%") > 1
        ):
            opening = xml.with_attributes(opening, {"formatted": "false"})  # or aapt refuses it
        if self.source[element.content].strip().startswith("<![CDATA[") and not text.codes:
            data = _escape(xml.without_forbidden(text.text), is_first=True, is_last=True)
            return f"{opening}<![CDATA[{data.replace(']]>', ']]]]><![CDATA[>')}]]>{closing}"
        parts = list(text.parts())
        first = next((n for n, part in enumerate(parts) if isinstance(part, str)), 0)
        content = (
            xml.escape(_escape(xml.without_forbidden(part), n == first, n == len(parts) - 1))
            if isinstance(part, str)
            else part.payload
            for n, part in enumerate(parts)
        )
        return opening + "".join(content) + closing

    def separator(self, parent: Member) -> str:
        start = parent.members[-1].span.start if parent.members else 0
        return xml.indentation(self.source, start) if parent.members else "\n    "

    def moved(self, text: str, member: Member, separator: str) -> str:
        return text  # a quoted string keeps its line breaks and spaces

    def write(
        self, outcomes: Mapping[Entry, Outcome], existing: Self | None, obsolete: Sequence[Entry]
    ) -> str:
        output = Source(super().write(outcomes, existing, obsolete))
        edits = xml.charset_edits(output)
        if existing and not existing.root.is_blank:
            span, own = existing.root.handle.opening, self.source[self.root.handle.opening]
            namespaces = xml.missing_namespaces(output[span], own)
            edits.append(fixed_edit(span, xml.with_attributes(output[span], namespaces)))
        return EditedDocument(output, edits).render([])


def _resource(source: Source, element: Element, context: Context) -> Member:
    get = element.attributes.get
    kind = get("type", "") if element.name == "item" else element.name
    key = get("name", "") + f" ({get('product')})" * (get("product", "default") != "default")
    key = key if kind == "string" else f"{key} ({kind})"
    items = element.elements("item")
    if get("translatable", "").lower() == "false" or kind not in (
        "string",
        "string-array",
        "plurals",
    ):
        return Member(key, element.span, is_optional=True)
    if kind == "string":
        return _string(source, key, element)
    if kind == "string-array":
        members = [_string(source, str(index), item) for index, item in enumerate(items)]
        return _parent(key, element, members, is_list=True)
    members = [_string(source, item.attributes.get("quantity", ""), item) for item in items]
    forms = {member.key: member for member in members if member.text is not None}
    return _parent(key, element, with_plural_forms(members, {"": forms}, context))


def _parent(key: str, element: Element, members: list[Member], is_list: bool = False) -> Member:
    is_blank = not members and not any(isinstance(child, Opaque) for child in element.children)
    inside = element.opening.end
    return Member(key, element.span, None, members, inside, is_list, is_blank, handle=element)


def _string(source: Source, key: str, element: Element) -> Member:
    is_blank = not element.elements() and not element.text.strip()
    is_text = not (is_blank or _REFERENCE.fullmatch(element.text.strip()))
    text = Segment.of(_Reader(source, element).parts(element)) if is_text else None
    return Member(key, element.span, text, is_blank=is_blank, handle=element)


class _Reader:
    """A code's payload is its XML."""

    def __init__(self, source: Source, string: Element) -> None:
        self._source, self._content = source, string.content
        self._is_quoted = False
        self._is_styled = not all(child.namespace for child in string.elements())

    def parts(self, element: Element) -> Iterator[Part]:
        source = self._source
        for child in element.children:
            if isinstance(child, Text):
                yield self._unescaped(child)
            elif isinstance(child, Opaque):
                yield Code("standalone", source[child.span])
            elif child.name == "g" and child.namespace:  # <xliff:g> is not to be translated
                spelling = Segment.of(self.parts(child)).spelt_out()
                yield Code("placeholder", source[child.span], spelling)
            elif not child.children:
                kind, written = child.name == "br", source[child.span]
                yield Code(
                    "placeholder" if kind else "standalone", written, written, ends_sentence=kind
                )
            else:
                # A quotation does not run into a styled span, or out of it.
                self._is_quoted = False
                yield Code("opening", source[child.opening], source[child.opening])
                yield from self.parts(child)
                yield Code("closing", source[child.closing], source[child.closing])
                self._is_quoted = False

    def _unescaped(self, node: Text) -> str:
        text, parts = node.text, []
        if not self._is_styled:
            text = text.lstrip(" \t\n") if node.span.start == self._content.start else text
            text = text.rstrip(" \t\n") if node.span.end == self._content.end else text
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


def _escape(text: str, is_first: bool, is_last: bool) -> str:
    """aapt drops outer and repeated spaces, and reads a leading @ or ? as a reference."""
    dropped = "|".join(["(?<= ) ", *["^ "] * is_first, *[r" \Z"] * is_last])
    text = re.sub(dropped, r"\\u0020", text.translate(_ESCAPES))
    return "\\" + text if is_first and text.startswith(("@", "?")) else text
