"""The attributes that are translated, and those that must stay true of the translated page."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

import webencodings
from turbohtml import TokenType

from beamlet.documents.document import Document
from beamlet.documents.editing.edits import Edit, Replacement, fixed_edit
from beamlet.documents.editing.passage import text_edit
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.xml import without_forbidden
from beamlet.documents.formats.html.tokens import Token, start_tags
from beamlet.documents.html_rules import assigning, direction_of, read_tag, translatable_attributes
from beamlet.ranges import Range
from beamlet.text.segment import SegmentTranslation

_ENDS_OPTION = ("option", "optgroup", "select", "datalist", "hr")
_HEAD_BYTES = 1 << 16
_CHARSET_PARAMETER = re.compile(r"""charset\s*=\s*["']?([^\s"';]+)""", re.IGNORECASE)
_XML_ENCODING = re.compile(r"""\s*<\?xml\s[^>]*?encoding=["']([^"'>]*)""")


def attribute_edits(source: Source, tag: Token) -> Iterator[Edit]:
    for name in translatable_attributes(tag.tag, tag.attributes):
        span = _attribute_span(source, tag, name)
        yield text_edit(source.line_at(span.start), span, tag.attributes[name], _assigning)


def option_edit(source: Source, tokens: Sequence[Token], index: int) -> Edit:
    """An `<option>` with no value submits its text, so its old text becomes its value."""
    following = (tokens[later] for later in range(index + 1, len(tokens)))
    content = takewhile(lambda token: token.tag not in _ENDS_OPTION, following)
    text = "".join(token.text for token in content if token.type is TokenType.TEXT)
    value, place = re.sub(r"[ \t\n\f]+", " ", text).strip(" "), _after_name(source, tokens[index])
    return text_edit(tokens[index].line, place, value, lambda _: f" value{_assigning(value)}")


def language_edits(source: Source, tag: Token, language: str, is_xml: bool) -> Iterator[Edit]:
    """For an element whose text is translated. The root must state what others inherit."""
    language = language.replace("_", "-")
    values = {name: language for name in ("lang", "xml:lang") if tag.attributes.get(name)}
    direction = direction_of(language)
    if tag.opens("html") and not (is_xml and values):  # XHTML 1.1 has no `lang`
        values["xml:lang" if is_xml else "lang"] = language
    stated = tag.attributes.get("dir", "ltr" if tag.opens("html") else "auto").lower()
    if (values or tag.opens("body")) and stated not in (direction, "auto"):
        values["dir"] = direction
    for name, value in values.items():
        if name in tag.attributes:
            yield fixed_edit(_attribute_span(source, tag, name), _assigning(value))
        else:
            yield fixed_edit(_after_name(source, tag), f" {name}{_assigning(value)}")


def frame_edit(source: Source, tag: Token, page: Document[str]) -> Edit:
    """For an `iframe`, whose `srcdoc` holds a page of its own."""
    span = _attribute_span(source, tag, "srcdoc")

    def write(*translations: SegmentTranslation) -> Replacement | None:
        translated = page.render(translations)
        return None if translated == tag.attributes["srcdoc"] else [_assigning(translated)]

    return Edit(span, [unit._replace(line=tag.line) for unit in page.units], write)


def declared_charset(data: bytes) -> str | None:
    """By the labels of the web, where "latin1" means windows-1252."""
    head = data[:_HEAD_BYTES].decode("latin-1")
    labels = [xml[1]] if (xml := _XML_ENCODING.match(head)) else []
    for tag in start_tags(head):
        if name := charset_attribute(tag):
            value = tag.attributes[name]
            labels += [value] if name == "charset" else _CHARSET_PARAMETER.findall(value)
    encoding = next(filter(None, map(webencodings.lookup, labels)), None)
    # A page whose declaration could be read as ASCII is not in UTF-16, whatever it says.
    return encoding.codec_info.name if encoding and "utf-16" not in encoding.name else None


def charset_attribute(tag: Token) -> str | None:
    """The attribute in which this tag declares the page's encoding, if it does."""
    if not tag.opens("meta"):
        return None
    if "charset" in tag.attributes:
        return "charset"
    is_content_type = tag.attributes.get("http-equiv", "").lower() == "content-type"
    return "content" if is_content_type and "content" in tag.attributes else None


def charset_edits(source: Source, tokens: list[Token]) -> Iterator[Edit]:
    if (xml := _XML_ENCODING.match(source.text)) and xml[1].lower() != "utf-8":
        yield fixed_edit(Range(*xml.span(1)), "utf-8")
    for tag in tokens:
        if (name := charset_attribute(tag)) and "utf-8" not in tag.attributes[name].lower():
            value = "utf-8" if name == "charset" else "text/html; charset=utf-8"
            yield fixed_edit(_attribute_span(source, tag, name), _assigning(value))


def _attribute_span(source: Source, tag: Token, name: str) -> Range:
    return read_tag(source.text, tag.span).places[name].assignment


def _after_name(source: Source, tag: Token) -> Range:
    place = tag.span.start + len(re.split(r"[\s/>]", source[tag.span], maxsplit=1)[0])
    return Range(place, place)


def _assigning(value: str) -> str:
    return assigning(without_forbidden(value))
