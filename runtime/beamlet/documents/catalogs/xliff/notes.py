"""What an XLIFF file holds besides its targets: notes, alternatives and obsolete translations."""

from collections.abc import Iterator, Sequence

from beamlet.documents.catalogs.entry import Outcome
from beamlet.documents.catalogs.xliff.units import Pair
from beamlet.documents.editing import xml
from beamlet.documents.editing.edits import Edit, fixed_edit
from beamlet.documents.editing.inline import Opaque
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.xml import Element
from beamlet.ranges import Range

_OBSOLETE = "<!-- Obsolete translation: "
_OURS = "beamlet"  # who a note is from
_PARTS = ("source", "seg-source", "target", "segment", "ignorable", "originalData", "notes")


def note_edits(
    source: Source, pair: Pair, outcomes: Sequence[Outcome], existing: Source
) -> Iterator[Edit]:
    """Adds what only the old unit has, such as a translator's note, and our own for the
    reviewer."""
    unit, is_version_2 = pair.unit, pair.unit.name == "unit"
    if is_version_2 and pair.element is not unit.find("segment"):
        return
    old = next((outcome.old.handle.pair.unit for outcome in outcomes if outcome.old), None)
    is_fresh, prefix = any(outcome.targets for outcome in outcomes), xml.prefix_of(source, unit)
    known = {_content(source, extra) for extra in _extras(unit)}
    lead = xml.indentation(source, pair.source.span.start)
    added = [
        (
            extra.name,
            xml.indentation(existing, extra.span.start) + _copy(existing, extra, bool(known)),
        )
        for extra in (_extras(old) if old else ())
        if _content(existing, extra) not in known and not (is_fresh and _is_ours(extra))
    ]
    author = "category" if is_version_2 else "from"
    added += (
        ("note", f'{lead}<{prefix}note {author}="{_OURS}">{xml.escape(o.note)}</{prefix}note>')
        for o in outcomes
        if o.note
    )
    if not is_version_2:
        place = unit.elements()[-1].span.end
        yield fixed_edit(Range(place, place), "".join(text for _, text in added))
        return
    # Version 2 keeps modules first, then <notes>, and then the unit's own parts.
    notes = "".join(text for name, text in added if name == "note")
    yield fixed_edit(
        Range(*[unit.opening.end] * 2), "".join(t for name, t in added if name != "note")
    )
    if holder := unit.find("notes"):
        place = holder.elements()[-1].span.end if holder.elements() else holder.opening.end
    else:
        place = unit.elements("originalData", "segment", "ignorable")[0].span.start
        notes = notes and f"<{prefix}notes>{notes}</{prefix}notes>{xml.indentation(source, place)}"
    yield fixed_edit(Range(place, place), notes)


def _extras(unit: Element) -> list[Element]:
    """Notes, <alt-trans> and matches. A tool's own elements describe the file that has them."""
    notes = unit.find("notes")
    own = (e for e in unit.elements() if e.namespace == unit.namespace or e.name == "matches")
    return [*(e for e in own if e.name not in _PARTS), *(notes.elements() if notes else ())]


def _content(source: Source, extra: Element) -> str:
    return " ".join(source[extra.content].split())


def _is_ours(note: Element) -> bool:
    return _OURS in (note.attributes.get("from"), note.attributes.get("category"))


def _copy(source: Source, extra: Element, without_id: bool) -> str:
    opening = xml.with_attributes(source[extra.opening], {"id": None} if without_id else {})
    return opening + source[Range(extra.opening.end, extra.span.end)]


def obsolete_edit(
    source: Source,
    root: Element,
    existing: Source,
    old_root: Element,
    lost: Sequence[tuple[Source, Pair]],
) -> Edit:
    """Translations and notes that have no place now are kept as comments, as gettext does."""
    own, comments = _obsolete_comments(source, root), _obsolete_comments(existing, old_root)
    for file, pair in lost:
        if any(entry.targets for entry in pair.entries) or _extras(pair.unit):
            comments[f"{_OBSOLETE}{file[pair.unit.span].replace('--', '-&#45;')} -->"] = None
    end = root.closing.start
    return fixed_edit(Range(end, end), "".join(f"{text}\n" for text in comments if text not in own))


def _obsolete_comments(source: Source, root: Element) -> dict[str, None]:
    comments = (source[node.span] for node in root.children if isinstance(node, Opaque))
    return dict.fromkeys(comment for comment in comments if comment.startswith(_OBSOLETE))
