"""The sources and targets of an XLIFF file, in one shape for versions 1.2 and 2."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from beamlet.documents.catalogs.entry import Entry, State
from beamlet.documents.catalogs.xliff.content import read_content
from beamlet.documents.document import MalformedError
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.xml import Element

# What marks a target as a machine's. Version 2 has no state between "initial" and "reviewed".
REVIEW_1 = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
REVIEW_2 = {"state": "translated", "subState": "beamlet:needs-review"}
REUSED_1 = REVIEW_1 | {"state-qualifier": "leveraged-tm"}
REUSED_2 = REVIEW_2 | {"subState": "beamlet:reused"}

_UNSTARTED = ("new", "needs-translation", "initial")
_UNFINISHED = ("new", "initial", "needs-", "rejected", "beamlet:")  # how such states begin
_FINISHED = ("signed-off", "reviewed", "final")
_GETTEXT_HEADER = "x-gettext-domain-header"


@dataclass(eq=False)
class Pair:
    """A source and its target.

    It is one entry, or one for each segment that 1.2 has marked in it.
    """

    unit: Element
    element: Element  # the <trans-unit> itself, or a <segment> of the <unit>
    source: Element  # or its <seg-source>
    target: Element | None
    settings: dict[str, str]  # its own attributes and those that it inherits
    entries: list[Entry] = field(default_factory=list)

    @property
    def state(self) -> dict[str, str]:
        holder = self.element if self.element.name == "segment" else self.target
        return holder.attributes if holder else {}

    @property
    def languages(self) -> tuple[str | None, str | None]:
        get, own = self.settings.get, self.target.attributes.get("lang") if self.target else None
        return get("srcLang") or get("source-language"), get("trgLang") or get(
            "target-language"
        ) or own


@dataclass
class Place:
    """An entry's handle."""

    pair: Pair
    source: Element
    target: Element | None


def read_pairs(source: Source, root: Element) -> Iterator[Pair]:
    has_several_files = len(root.elements("file")) > 1
    for pair, index in _pairs(source, root, {}):
        key = pair.unit.attributes.get("id", "") + f" {index + 1}" * bool(index)
        key = f"{pair.settings.get('file')} {key}" if has_several_files else key
        marks, done = dict(_marked(pair.source)), dict(_marked(pair.target))
        places = {f"{key} {mid}": Place(pair, mark, done.get(mid)) for mid, mark in marks.items()}
        if pair.target and pair.target.text.strip() and not done:  # translated as a whole
            places = {}
        for name, place in (places or {key: Place(pair, pair.source, pair.target)}).items():
            pair.entries.append(_entry(source, name, place))
        yield pair


def _pairs(
    source: Source, element: Element, inherited: dict[str, str]
) -> Iterator[tuple[Pair, int]]:
    settings = inherited | element.attributes
    if element.name == "file":
        settings["file"] = settings.get("original") or settings.get("id", "")
    if element.name not in ("trans-unit", "unit"):
        for child in element.elements("file", "body", "group", "trans-unit", "unit"):
            yield from _pairs(source, child, settings)
        return
    for index, segment in enumerate(element.elements("segment") or [element]):
        if own := segment.find("source"):
            divided = segment.find("seg-source") or own
            yield (
                Pair(element, segment, divided, segment.find("target"), settings | own.attributes),
                index,
            )
        elif not element.elements("ignorable"):
            line = source.line_at(segment.span.start)
            raise MalformedError(line, f"a <{segment.name}> without a <source>")


def _entry(source: Source, key: str, place: Place) -> Entry:
    pair, keeps_spaces = place.pair, place.pair.settings.get("space") == "preserve"
    text = read_content(source, place.source, keeps_spaces)
    entry = Entry(key, source.line_at(place.source.span.start), [text], handle=place)
    if place.target:
        target = read_content(source, place.target, keeps_spaces)
        # Some tools fill a new target with a copy of its source.
        is_copy = target.spelt_out() == text.spelt_out() and pair.state.get("state") in _UNSTARTED
        entry.targets = [target] if target.text.strip() and not is_copy else ()
    entry.state = _state(place, has_target=bool(entry.targets)) if text.text.strip() else "locked"
    return entry


def _state(place: Place, has_target: bool) -> State:
    """Many tools write no state at all, so a target counts unless something speaks against it."""
    pair, attributes = place.pair, place.pair.unit.attributes
    locks = (e.attributes for e in pair.unit.descendants() if e.name == "seg")  # Trados's
    mid = place.source.attributes.get("mid", "").replace("_x0020_", " ")
    if (
        pair.settings.get("translate") == "no"
        or attributes.get("restype") == _GETTEXT_HEADER
        or attributes.get("locked") in ("locked", "true")  # memoQ's and Phrase's
        or any(lock.get("id") == mid and lock.get("locked") == "true" for lock in locks)
    ):
        return "locked"
    if pair.state.get("state") in _FINISHED or attributes.get("approved") == "yes":
        return "translated" if has_target else "locked"
    states = (pair.state.get(name, "") for name in ("state", "state-qualifier", "subState"))
    is_pending = attributes.get("approved") == "no" or any(
        s.startswith(_UNFINISHED) for s in states
    )
    return "draft" if is_pending else "translated"


def _marked(element: Element | None) -> Iterator[tuple[str, Element]]:
    for mark in element.descendants() if element else ():
        if mark.attributes.get("mtype") == "seg":
            yield mark.attributes.get("mid", ""), mark
