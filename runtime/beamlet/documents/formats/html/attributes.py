"""The attributes that are translated, and those that must stay true of the translated page."""

import html
import re
from collections.abc import Iterator

import webencodings

from beamlet.documents.document import Document, Unit
from beamlet.documents.editing.edits import Edit, Replacement, fixed_edit
from beamlet.documents.editing.passage import single_spaced
from beamlet.documents.editing.source import Source
from beamlet.documents.formats.html.tokens import Token, attribute_span, start_tags
from beamlet.languages.codes import primary
from beamlet.ranges import Range

_ON_ANY_ELEMENT = (
    *("alt", "title", "placeholder"),
    *("aria-label", "aria-description", "aria-placeholder"),
    *("aria-roledescription", "aria-valuetext"),
)
_BY_ELEMENT = {"th": "abbr", "a": "download", "area": "download"}
_BY_ELEMENT |= dict.fromkeys(("optgroup", "option", "track"), "label")
_METADATA = re.compile(
    r"description|keywords|(?:og|twitter|dc|dcterms)[:.](?:title|description|image:alt)", re.I
)
_RIGHT_TO_LEFT = ("ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi")
_HEAD_BYTES = 1 << 16
_CHARSET_PARAMETER = re.compile(r"""charset\s*=\s*["']?([^\s"';]+)""", re.IGNORECASE)
_XML_ENCODING = re.compile(r"""\s*<\?xml\s[^>]*?encoding=["']([^"'>]*)""")


def attribute_edits(source: Source, tag: Token) -> Iterator[Edit]:
    for name in _translatable(tag):
        if any(map(str.isalpha, tag.attributes.get(name, ""))):
            yield _translation_edit(source, tag, name)


def _translatable(tag: Token) -> Iterator[str]:
    """Those of the HTML standard and of ARIA."""
    if tag.opens("link", "style"):  # their title is the name of a set of style sheets
        return
    yield from _ON_ANY_ELEMENT
    get = tag.attributes.get
    if tag.tag in _BY_ELEMENT:
        yield _BY_ELEMENT[tag.tag]
    elif tag.opens("meta") and _METADATA.fullmatch(get("name") or get("property", "")):
        yield "content"
    elif tag.opens("input"):
        kind = get("type", "").lower()
        # A submit button that has a name sends its value to the server.
        if kind in ("button", "reset") or (kind == "submit" and not get("name")):
            yield "value"


def language_edits(source: Source, tag: Token, language: str) -> Iterator[Edit]:
    """For an element whose text is translated. The root must state what others inherit."""
    language = language.replace("_", "-")
    values = {name: language for name in ("lang", "xml:lang") if tag.attributes.get(name)}
    direction = "rtl" if primary(language) in _RIGHT_TO_LEFT else "ltr"
    if tag.opens("html"):
        values["lang"] = language
    stated = tag.attributes.get("dir", "ltr" if tag.opens("html") else "auto").lower()
    if (values or tag.opens("body")) and stated not in (direction, "auto"):
        values["dir"] = direction
    after_name = tag.span.start + len(f"<{tag.tag}")
    for name, value in values.items():
        if name in tag.attributes:
            yield fixed_edit(attribute_span(source, tag, name), _assigning(value))
        else:
            yield fixed_edit(Range(after_name, after_name), f" {name}{_assigning(value)}")


def frame_edit(source: Source, tag: Token, page: Document[str]) -> Edit:
    """For an `iframe`, whose `srcdoc` holds a page of its own."""
    span = attribute_span(source, tag, "srcdoc")

    def write(*translations: str) -> Replacement | None:
        translated = page.render(translations)
        return None if translated == tag.attributes["srcdoc"] else [_assigning(translated)]

    return Edit(span, [Unit(source.line_at(span.start), unit.text) for unit in page.units], write)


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
            yield fixed_edit(attribute_span(source, tag, name), _assigning(value))


def _translation_edit(source: Source, tag: Token, name: str) -> Edit:
    span = attribute_span(source, tag, name)
    unit = Unit(source.line_at(span.start), single_spaced(tag.attributes[name]))

    def write(translation: str) -> Replacement | None:
        translation = single_spaced(translation)
        return None if translation in (unit.text, "") else [_assigning(translation)]

    return Edit(span, [unit], write)


def _assigning(value: str) -> str:
    escaped = html.escape(value, quote=False).replace('"', "&quot;")
    return f'="{escaped}"'
