"""What Word's and PowerPoint's files share: parts that name each other, and runs of text."""

import posixpath
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from typing import Generic, NamedTuple, Protocol, TypeVar

from beamlet.documents.document import MalformedError
from beamlet.documents.editing import xml
from beamlet.documents.editing.edits import Edit
from beamlet.documents.editing.inline import Node, TagPair, Text
from beamlet.documents.editing.package import Package, naming_part
from beamlet.documents.editing.passage import text_edit
from beamlet.documents.editing.source import Source
from beamlet.documents.html_rules import read_tag
from beamlet.ranges import Range

_COMPOUND_FILE = bytes.fromhex("d0cf11e0")


def open_package(data: bytes, kind: str, extension: str) -> tuple[Package, str]:
    """Also gives the name of its main part."""
    if data.startswith(_COMPOUND_FILE):
        problem = (
            f"has a password, or is an old {extension[:-1]} file: save it as a plain {extension}"
        )
        raise MalformedError(None, problem)
    package = Package(data, kind)
    if not (main := related(package, "", ("officeDocument",))):
        raise MalformedError(None, f"not {kind}: it has no main part")
    return package, next(iter(main.values()))


def related(package: Package, name: str, kinds: Sequence[str]) -> dict[str, str]:
    """The parts of these kinds that a part refers to, by the ids of the references."""
    folder, file = posixpath.split(name)
    listing = posixpath.join(folder, "_rels", f"{file}.rels")
    if listing not in package:
        return {}
    source = package.read(listing)
    with naming_part(listing):
        relations = [relation.attributes for relation in xml.parse_xml(source).elements()]
    return {
        relation.get("Id", ""): package.resolve(name, relation.get("Target", ""))
        for relation in relations
        if posixpath.basename(relation.get("Type", "")) in kinds
        and relation.get("TargetMode") != "External"
    }


def description_edits(source: Source, element: xml.Element, number: int) -> Iterator[Edit]:
    """For the properties of a picture or a shape: what a screen reader says of it."""
    places = read_tag(source.text, element.opening).places
    for name in ("descr", "title"):
        if name in places and any(map(str.isalpha, element.attributes.get(name, ""))):
            yield text_edit(number, places[name].assignment, element.attributes[name], _assigning)


def _assigning(text: str) -> str:
    return '="' + xml.escape(text).replace('"', "&quot;") + '"'


class _Style(Protocol):
    @property
    def look(self) -> Hashable:
        """Runs with the same one are one stretch of text to a reader."""

    @property
    def emphasis(self) -> int: ...


Style = TypeVar("Style", bound=_Style)


class Styled(NamedTuple, Generic[Style]):
    text: Text
    style: Style


def as_nodes(
    items: Sequence[Node | Styled[Style]], parent: Range, styles: dict[Range, Style], default: Style
) -> list[Node]:
    """There is no nested formatting, only runs, split wherever an edit or a spelling check began.

    Here the plainest formatting is the parent's own, and each stretch of another is a pair.
    `styles`
    gains that of the text directly inside the parent, and inside each pair.
    """
    sizes: Counter[Hashable] = Counter()
    by_look: dict[Hashable, Style] = {}
    for item in items:
        if isinstance(item, Styled):
            sizes[item.style.look] += sum(map(str.isalpha, item.text.text))
            by_look.setdefault(item.style.look, item.style)
    plain = styles[parent] = min(
        by_look.values(),
        key=lambda style: (not sizes[style.look], style.emphasis, -sizes[style.look]),
        default=default,
    )
    nodes: list[Node] = []
    for look, group in groupby(items, lambda i: i.style.look if isinstance(i, Styled) else None):
        run = list(group)
        nodes += (item for item in run if not isinstance(item, Styled))
        if texts := [item.text for item in run if isinstance(item, Styled)]:
            start, end = span = Range(texts[0].span.start, texts[-1].span.end)
            text = Text(span, "".join(text.text for text in texts))
            styles[span] = by_look[look]
            pair = TagPair("style", Range(start, start), [text], Range(end, end))
            nodes.append(text if look == plain.look else pair)
    return nodes
