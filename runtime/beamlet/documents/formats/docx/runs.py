"""A run's formatting, and the XML of a new run that has it."""

import re
from typing import NamedTuple

from beamlet.documents.editing import xml
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.xml import Element
from beamlet.languages.codes import script
from beamlet.languages.writing_systems import is_right_to_left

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
# The schema fixes the order of properties. These come after each of those that we set.
_AFTER_LANGUAGE = ("eastAsianLayout", "specVanish", "oMath", "rPrChange")
_AFTER = {
    "lang": _AFTER_LANGUAGE,
    "rtl": ("cs", "em", "lang", *_AFTER_LANGUAGE),
    "bidi": (
        *("adjustRightInd", "snapToGrid", "spacing", "ind", "contextualSpacing", "mirrorIndents"),
        *("suppressOverlap", "jc", "textDirection", "textAlignment", "textboxTightWrap"),
        *("outlineLvl", "divId", "cnfStyle", "rPr", "sectPr", "pPrChange"),
    ),
}
_FOR_COMPLEX_SCRIPTS = ("b", "i", "sz")  # right-to-left text follows their twins: bCs, iCs, szCs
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
    """New text gets its language and direction, or Word would underline all of it as misspelt."""

    def __init__(self, source: Source, root: Element, language: str | None) -> None:
        self._source, self._prefix = source, xml.prefix_of(source, root)
        self._language, self._is_right_to_left = "", bool(language and is_right_to_left(language))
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

    def paragraph_properties(self, properties: Element | None) -> str:
        own = properties.find("bidi") if properties else None
        was_right_to_left = own is not None and own.attributes.get("val") not in _OFF
        if not self._language or self._is_right_to_left == was_right_to_left:
            return self._source[properties.span] if properties else ""
        w = self._prefix
        setting = f"<{w}bidi/>" if self._is_right_to_left else f'<{w}bidi {w}val="0"/>'
        return self._with(properties, "pPr", {"bidi": setting})

    def _properties(self, properties: Element | None, is_translated: bool) -> str:
        if not (is_translated and self._language):
            return self._source[properties.span] if properties else ""
        direction = f"<{self._prefix}rtl/>" * self._is_right_to_left
        return self._with(properties, "rPr", {"rtl": direction, "lang": self._language})

    def _with(self, properties: Element | None, name: str, settings: dict[str, str]) -> str:
        """With these settings in place of its own."""
        w, pending, written = self._prefix, dict(settings), []
        opening, closing = f"<{w}{name}>", f"</{w}{name}>"
        if properties:
            opening, closing = xml.tags_of(self._source, properties)
        for setting in properties.elements() if properties else ():
            assert properties
            is_extension = setting.namespace != properties.namespace
            written += [
                pending.pop(n) for n in [*pending] if is_extension or setting.name in _AFTER[n]
            ]
            text, twin = self._source[setting.span], f"{setting.name}Cs"
            written += [text] * (setting.name not in settings)
            if (
                settings.get("rtl")
                and setting.name in _FOR_COMPLEX_SCRIPTS
                and not properties.find(twin)
            ):
                written.append(text.replace(f"{w}{setting.name}", f"{w}{twin}"))
        return opening + "".join([*written, *pending.values()]) + closing
