"""What HTML's elements and attributes mean to a translator: in pages, Markdown and messages."""

import html
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from beamlet.languages.codes import primary
from beamlet.languages.writing_systems import is_right_to_left
from beamlet.ranges import Range


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


# These end a sentence.
BLOCKS = _names("""
    address article aside base blockquote body caption center col colgroup dd details dialog dir
    div dl dt fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 head header
    hgroup hr html legend li link listing main menu meta nav noscript ol optgroup option p pre
    search section summary table tbody td template tfoot th thead title tr ul xmp
""")
# Their text is part of the sentence around them. Any other element is a word in that sentence.
PHRASES = _names("""
    a abbr acronym b bdi bdo big cite data del dfn em font i ins label mark nobr q ruby s small
    span strike strong sub sup time u
""")
VOID = _names("area br embed img input param source track wbr")
# They take a place in a sentence, but no part in it.
WORDLESS = _names("br rp rt script style wbr")
# Kept, unless translate="yes" says otherwise.
CODE = _names("code kbd listing math pre samp textarea tt var")
PREFORMATTED = _names("listing pre textarea")
# Nothing in them can be escaped, so nothing in them is ever translated.
RAW_TEXT = _names("iframe noembed noframes plaintext script style xmp")

_ICON_ELEMENT = re.compile(r"[a-z]+-icon")
_ICON_CLASS = re.compile(r"(?<![\w-])(?:material|google)-(?:icons|symbols)")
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
_TAG_NAME = re.compile(r"<(/?)([^\s/>]+)")
_ATTRIBUTE = re.compile(r"""([^\s/>][^\s/>=]*+)(\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]*+)))?""")


class Attribute(NamedTuple):
    assignment: Range  # from its name's end: the equals sign, the value and its quotes
    value: Range


class Tag(NamedTuple):
    name: str  # in lower case, as its attributes' are
    is_closing: bool
    is_self_closing: bool
    attributes: dict[str, str]
    places: dict[str, Attribute]


def read_tag(text: str, span: Range) -> Tag:
    """`span` is known to hold one tag."""
    head = _TAG_NAME.match(text, *span)
    assert head
    tag = Tag(head[2].lower(), bool(head[1]), text.endswith("/>", *span), {}, {})
    for found in _ATTRIBUTE.finditer(text, head.end(), span.end - 1):
        name, end = found[1].lower(), found.end(1)
        value = next((Range(*found.span(n)) for n in (3, 4, 5) if found[n]), Range(end, end))
        tag.attributes.setdefault(name, html.unescape(text[slice(*value)]))
        tag.places.setdefault(name, Attribute(Range(end, found.end()), value))
    return tag


def assigning(value: str) -> str:
    """What follows an attribute's name."""
    escaped = html.escape(value, quote=False).replace('"', "&quot;")
    return f'="{escaped}"'


def translatable_attributes(name: str, attributes: Mapping[str, str]) -> Iterator[str]:
    """Those of the HTML standard and of ARIA, where they have words."""
    if name in ("link", "style"):  # their title is the name of a set of style sheets
        return
    get, names = attributes.get, list(_ON_ANY_ELEMENT)
    if name in _BY_ELEMENT:
        names.append(_BY_ELEMENT[name])
    elif name == "meta" and _METADATA.fullmatch(get("name") or get("property", "")):
        names.append("content")
    elif name == "input":
        kind = get("type", "").lower()
        # A submit button that has a name sends its value to the server.
        if kind in ("button", "reset") or (kind == "submit" and not get("name")):
            names.append("value")
    yield from (each for each in names if any(map(str.isalpha, get(each, ""))))


def is_icon(name: str, attributes: Mapping[str, str]) -> bool:
    """Its text is a keyword, which a font draws as a picture."""
    return bool(_ICON_ELEMENT.fullmatch(name) or _ICON_CLASS.search(attributes.get("class", "")))


def translate_setting(attributes: Mapping[str, str]) -> bool | None:
    """None where it is inherited."""
    value = attributes.get("translate", "inherit").lower()
    if value in ("yes", ""):
        return True
    return False if value == "no" or "notranslate" in attributes.get("class", "").split() else None


def stated_language(attributes: Mapping[str, str]) -> str:
    return (attributes.get("lang") or attributes.get("xml:lang", "")).strip()


def direction_of(language: str) -> str:
    return "rtl" if is_right_to_left(language) else "ltr"


def is_off_limits(tag: Tag, language: str | None) -> bool:
    """Whether the element says that neither its text nor its attributes are to be translated."""
    stated = stated_language(tag.attributes)
    is_foreign = bool(stated and language and primary(stated) != primary(language))
    return is_foreign or translate_setting(tag.attributes) is False


def keeps_content(tag: Tag, language: str | None) -> bool:
    """For a tag that is read on its own, outside a page's tree."""
    is_code = tag.name in CODE and not translate_setting(tag.attributes)
    is_literal = is_code or tag.name in RAW_TEXT or tag.name == "svg"
    return is_literal or is_icon(tag.name, tag.attributes) or is_off_limits(tag, language)


def is_word(name: str, attributes: Mapping[str, str]) -> bool:
    """Whether an element that is kept whole takes part in its sentence."""
    return name not in WORDLESS and not is_icon(name, attributes)
