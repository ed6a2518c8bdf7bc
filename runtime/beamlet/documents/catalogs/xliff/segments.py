"""The source and target pairs of an XLIFF file, in one shape for versions 1.2 and 2."""

from collections.abc import Iterator
from typing import NamedTuple

from beamlet.documents.document import MalformedError
from beamlet.documents.editing.inline import Text
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.xml import Element, parse_xml

# What marks a target as a machine's. Version 2 has no state between "initial" and "reviewed".
REVIEW_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
REVIEW_2 = {"state": "translated", "subState": "beamlet:needs-review"}

_UNSTARTED = ("new", "needs-translation", "initial")
_FINISHED = ("signed-off", "reviewed", "final")
_NATIVE_CODE = ("bpt", "ept", "it", "ph")


class Segment(NamedTuple):
    unit: Element
    element: Element  # the <trans-unit> itself, or a <segment> of the <unit>
    source: Element
    target: Element | None
    place: tuple[str, str, int]  # its file, its unit's id, and its index in that unit
    source_language: str | None
    target_language: str | None
    is_translatable: bool
    keeps_spaces: bool

    @property
    def state(self) -> dict[str, str]:
        holder = self.element if self.element.name == "segment" else self.target
        return holder.attributes if holder else {}

    @property
    def is_finished(self) -> bool:
        return self.state.get("state") in _FINISHED or self.unit.attributes.get("approved") == "yes"

    @property
    def is_translated(self) -> bool:
        """Some tools fill a new target with a copy of its source."""
        if not (self.target and has_content(self.target)):
            return False
        is_copy = signature(self.target) == signature(self.source)
        return not (is_copy and self.state.get("state") in _UNSTARTED)

    @property
    def is_unreviewed(self) -> bool:
        """Whether its target is a machine's, which nobody has confirmed."""
        return any(marks.items() <= self.state.items() for marks in (REVIEW_1, REVIEW_2))


class Xliff:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.root = root = parse_xml(source)
        line, version = source.line_at(root.span.start), root.attributes.get("version", "")
        if root.name != "xliff":
            raise MalformedError(line, f"expected <xliff>, and found <{root.name}>")
        if not version.startswith(("1.", "2.")):
            raise MalformedError(line, f"the XLIFF version is {version!r}, and not 1.2 or 2.0")
        self.is_version_2 = version.startswith("2.")
        self.segments = list(self._read(root, {}))

    def _read(self, element: Element, inherited: dict[str, str]) -> Iterator[Segment]:
        settings = inherited | element.attributes
        if element.name == "file":
            settings["file"] = settings.get("original") or settings.get("id", "")
        if element.name not in ("trans-unit", "unit"):
            for child in element.elements("file", "body", "group", "trans-unit", "unit"):
                yield from self._read(child, settings)
            return
        for index, segment in enumerate(element.elements("segment") or [element]):
            if source := segment.find("source"):
                yield Segment(
                    element,
                    segment,
                    source,
                    segment.find("target"),
                    (settings.get("file", ""), element.attributes.get("id", ""), index),
                    settings.get("srcLang") or settings.get("source-language"),
                    settings.get("trgLang") or settings.get("target-language"),
                    is_translatable=settings.get("translate") != "no",
                    keeps_spaces=(settings | source.attributes).get("space") == "preserve",
                )
            elif not element.elements("ignorable"):
                line = self.source.line_at(segment.span.start)
                raise MalformedError(line, f"a <{segment.name}> without a <source>")


def has_content(element: Element) -> bool:
    """Empty segment markers, which some tools put in a new target, are no content."""
    return bool(element.text.strip()) or any(
        has_content(child) if child.name in ("mrk", "g") else True for child in element.elements()
    )


def without_codes(element: Element) -> str:
    """A source or a target without its inline codes."""
    return "".join(
        child.text if isinstance(child, Text) else without_codes(child)
        for child in element.children
        if isinstance(child, Text)
        or (isinstance(child, Element) and child.name not in _NATIVE_CODE)
    )


def signature(element: Element) -> tuple[str, ...]:
    """Equal for two sources that can share a target: the same words and the same codes."""
    codes = (
        f"{code.name} {key}={value}"
        for code in element.descendants()
        for key, value in sorted(code.attributes.items())
        if key == "id" or key.startswith("dataRef")
    )
    return " ".join(without_codes(element).split()), *codes
