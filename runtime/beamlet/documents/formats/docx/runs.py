"""A run's formatting, and the XML of a new run that has it."""

import re
from typing import NamedTuple

from beamlet.documents.editing import xml
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.xml import Element
from beamlet.languages.codes import script
from beamlet.ranges import Range

# Characters that Word stores as elements.
CHARACTERS = {"noBreakHyphen": "\u2011", "softHyphen": "\xad"}

_EMPHASES = {
    *("b", "i", "u", "strike", "dstrike", "caps", "smallCaps"),
    *("color", "highlight", "shd", "vertAlign", "rStyle"),
}
_OFF = ("0", "false", "off", "none", "auto", "000000", "baseline")
_CODE_STYLE = re.compile(
    r"Code|HTML(Code|Keyboard|Preformatted|Sample|Typewriter)|MacroText|PreformattedText"
    r"|Source(Code|Text)|VerbatimChar"
)
_AFTER_LANGUAGE = ("eastAsianLayout", "specVanish", "oMath", "rPrChange")  # in the schema's order
_LANGUAGE_ATTRIBUTES = {
    **dict.fromkeys(["Hans", "Hant", "Jpan", "Kore"], "eastAsia"),
    **dict.fromkeys(["Arab", "Hebr"], "bidi"),
}


class Style(NamedTuple):
    """A run's direct formatting. Runs with the same `look` are one stretch of text to a reader."""

    properties: Element | None
    look: frozenset[tuple[str, str, str]]

    @property
    def emphasis(self) -> int:
        values = {name: value for name, key, value in sorted(self.look) if key in ("", "val")}
        return sum(name in _EMPHASES and value not in _OFF for name, value in values.items())

    @property
    def is_hidden(self) -> bool:
        hidden = self.properties and self.properties.find("vanish")
        return hidden is not None and hidden.attributes.get("val") not in _OFF


def style_of(run: Element) -> Style:
    properties = run.find("rPr")
    # Word splits runs by the keyboard and the proofing language that they were typed with.
    look = (
        (setting.name, key, value)
        for setting in (properties.descendants() if properties else ())
        if setting.name not in ("lang", "noProof")
        for key, value in [*setting.attributes.items(), *[("", "")] * (setting.name != "rFonts")]
        if key != "hint"
    )
    return Style(properties, frozenset(look))


def is_code(properties: Element | None) -> bool:
    """Whether a run's or a paragraph's style is a standard one for program text."""
    styles = properties.elements("rStyle", "pStyle") if properties else []
    return any(_CODE_STYLE.fullmatch(style.attributes.get("val", "")) for style in styles)


class RunWriter:
    """New text is labelled with its language, or Word would underline all of it as misspelt."""

    def __init__(self, source: Source, root: Element, language: str | None) -> None:
        self._source, self._prefix = source, xml.prefix_of(source, root)
        self._language = ""
        if language and (w := self._prefix):
            attribute = _LANGUAGE_ATTRIBUTES.get(script(language) or "", "val")
            self._language = f'<{w}lang {w}{attribute}="{xml.escape(language)}"/>'

    def write(self, text: str, style: Style, is_translated: bool) -> str:
        w = self._prefix
        start, end = f'<{w}t xml:space="preserve">', f"</{w}t>"
        content = start + xml.escape(text) + end
        for name, character in CHARACTERS.items():
            content = content.replace(character, f"{end}<{w}{name}/>{start}")
        return f"<{w}r>{self._properties(style.properties, is_translated)}{content}</{w}r>"

    def _properties(self, properties: Element | None, is_translated: bool) -> str:
        if not (is_translated and self._language):
            return self._source[properties.span] if properties else ""
        opening, closing = f"<{self._prefix}rPr>", f"</{self._prefix}rPr>"
        before, after = list[Range](), list[Range]()
        if properties:
            opening, closing = xml.tags_of(self._source, properties)
            for setting in properties.elements():
                is_later = (
                    setting.name in _AFTER_LANGUAGE or setting.namespace != properties.namespace
                )
                if setting.name != "lang":
                    (after if is_later else before).append(setting.span)
        first, last = ("".join(self._source[span] for span in spans) for spans in (before, after))
        return opening + first + self._language + last + closing
