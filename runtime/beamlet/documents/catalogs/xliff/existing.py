"""Carrying the translations of an existing output over to a new release of the same file."""

from collections.abc import Iterator

from beamlet.documents.catalogs.xliff.segments import Segment, Xliff, signature
from beamlet.documents.document import MalformedError
from beamlet.documents.editing import xml
from beamlet.documents.editing.edits import Edit, fixed_edit
from beamlet.documents.editing.inline import Opaque
from beamlet.ranges import Range

_OBSOLETE = "<!-- Obsolete translation: "


class Existing:
    """An existing output. A translation is only carried over to the source that it was made for."""

    def __init__(self, old: Xliff, new: Xliff) -> None:
        if old.is_version_2 != new.is_version_2:
            raise MalformedError(None, "the existing output is in another version of XLIFF")
        self.source, self._old, self._new = old.source, old, new
        self._translated = [s for s in old.segments if s.is_translated or s.is_finished]
        self._by_place = {(s.place, signature(s.source)): s for s in self._translated}
        self._by_id = {(s.place[1:], signature(s.source)): s for s in self._translated}
        self._by_source = {signature(s.source): s for s in self._translated}
        self._taken: set[Range] = set()

    def take(self, segment: Segment) -> Segment | None:
        """The old segment whose translation is to take the place of this one's, if any."""
        source = signature(segment.source)
        old = self._by_place.get((segment.place, source))
        if not segment.is_translated:  # its file may have been renamed, or its units renumbered
            old = old or self._by_id.get((segment.place[1:], source)) or self._by_source.get(source)
        if not (old and old.target) or (segment.is_translated and old.is_unreviewed):
            return None
        self._taken.add(old.element.span)
        return old

    def note_edits(self, segment: Segment, old: Segment) -> Iterator[Edit]:
        """Notes that were added to the old unit, such as a translator's."""
        if segment.place[-1]:  # only once for a unit of several segments
            return
        holder, old_holder = (unit.find("notes") or unit for unit in (segment.unit, old.unit))
        known = {note.text for note in holder.elements("note")}
        added = [note for note in old_holder.elements("note") if note.text not in known]
        if not added:
            return
        text = "".join(
            xml.indentation(self.source, note.span.start)
            + xml.with_attributes(self.source[note.opening], {"id": None} if known else {})
            + self.source[Range(note.opening.end, note.span.end)]
            for note in added
        )
        place = holder.elements()[-1].span.end if holder.elements() else holder.opening.end
        if holder.name == "unit":  # version 2 keeps them in <notes>, before the unit's own parts
            place = holder.elements("originalData", "segment", "ignorable")[0].span.start
            text = self.source[old_holder.span] + xml.indentation(self._new.source, place)
        yield fixed_edit(Range(place, place), text)

    def namespaces(self) -> dict[str, str]:
        new, old = (file.source[file.root.opening] for file in (self._new, self._old))
        return xml.missing_namespaces(new, old)

    def obsolete_edits(self) -> Iterator[Edit]:
        """Translations that have no place now are kept as comments, as gettext does.

        A machine's are too, unless their source is still there: people edit one and leave its mark.
        """
        new, old = (_obsolete_comments(file) for file in (self._new, self._old))
        comments = [comment for comment in old if comment not in new]
        present = {(s.place, s.target and signature(s.target)) for s in self._new.segments}
        sources = {signature(segment.source) for segment in self._new.segments}
        for segment in self._translated:
            is_kept = segment.element.span in self._taken or not segment.target
            is_kept |= (segment.place, segment.target and signature(segment.target)) in present
            if not (is_kept or (segment.is_unreviewed and signature(segment.source) in sources)):
                text = self.source[segment.element.span].replace("--", "-&#45;")
                comments.append(f"{_OBSOLETE}{text} -->")
        end = self._new.root.closing.start
        yield fixed_edit(Range(end, end), "".join(comment + "\n" for comment in comments))


def _obsolete_comments(file: Xliff) -> dict[str, None]:
    comments = (file.source[node.span] for node in file.root.children if isinstance(node, Opaque))
    return dict.fromkeys(comment for comment in comments if comment.startswith(_OBSOLETE))
