"""Markdown and MDX: only prose changes, and what a person wrote in an existing output stays."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from beamlet.documents.document import Context, Document
from beamlet.documents.editing.source import Source
from beamlet.documents.formats.markdown.merging import (
    Group,
    Piece,
    adopted_groups,
    closest_version,
    moved_version,
    pieces_of,
    recorded_groups,
)
from beamlet.documents.formats.markdown.page import Page
from beamlet.documents.provenance import Origin, SetAside, fingerprint
from beamlet.ranges import Range
from beamlet.text.segment import SegmentTranslation

_WHOLE_PAGE = "*"  # the key of the record's line for the source as a whole


def parse(source: Source, context: Context) -> Document[str]:
    return _MergedPage(Page(source, context), context)


class _Slot(NamedTuple):
    """A stretch of the new output: pieces of the source, and the group that is kept for them."""

    pieces: Sequence[Piece]
    kept: Group | None = None


class _MergedPage:
    def __init__(self, page: Page, context: Context) -> None:
        self._page, self._context, self._pieces = page, context, pieces_of(page)
        self._old = self._read_again(context.existing) if context.existing else []
        self._fingerprint = fingerprint(page.source.text, *page.anchors.values())
        self._groups, self._is_current = self._existing_groups()
        self._slots, self._displaced = self._match(self._groups)
        new = [slot.pieces[0].edit for slot in self._slots if not (slot.kept or self._is_current)]
        self.units = [unit for edit in new if edit for unit in edit.units]
        self._count(new=sum(edit is not None for edit in new))
        context.provenance.is_current = self._is_current

    def _existing_groups(self) -> tuple[list[Group], bool]:
        """Also says whether they were made for just this source.

        The output then needs no change.
        """
        if not self._old:
            return [], False
        provenance = self._context.provenance
        versions = provenance.versions or moved_version(provenance.moved, self._old)
        if not versions:
            return adopted_groups(self._pieces, self._old), True
        origins = closest_version(versions, self._old)
        is_current = any(o.key == _WHOLE_PAGE and o.source == self._fingerprint for o in origins)
        return recorded_groups([o for o in origins if not o.key], self._old), is_current

    def _read_again(self, source: Source) -> list[Piece]:
        return pieces_of(
            Page(source, Context(self._context.source_language, name=self._context.name))
        )

    def _match(self, groups: list[Group]) -> tuple[list[_Slot], list[Group]]:
        """Also gives the groups whose source is gone."""
        marks = [piece.fingerprint for piece in self._pieces]
        by_first: defaultdict[str, list[int]] = defaultdict(list)
        for number, group in enumerate(groups):
            if group.sources:
                by_first[group.sources[0]].append(number)
        slots: dict[int | Range, _Slot] = {}
        index = 0
        while index < len(marks):
            waiting = by_first[marks[index]]
            fitting = (n for n in waiting if _are_at(groups[n].sources, marks, index))
            if (found := next(fitting, None)) is None:
                slots[self._pieces[index].span] = _Slot(self._pieces[index : index + 1])
                index += 1
            else:
                waiting.remove(found)
                start, index = index, index + len(groups[found].sources)
                slots[found] = _Slot(self._pieces[start:index], groups[found])
        # What a person added stays behind whatever it followed, or the last of that which is left.
        additions: defaultdict[int | Range, list[_Slot]] = defaultdict(list)
        anchor = -1
        for number, group in enumerate(groups):
            anchor = number if number in slots else anchor
            if group.pieces and not group.sources:
                additions[anchor].append(_Slot([], group))
        ordered = [
            *additions[-1],
            *(s for key, slot in slots.items() for s in (slot, *additions[key])),
        ]
        return ordered, [g for n, g in enumerate(groups) if g.sources and n not in slots]

    def _count(self, new: int) -> None:
        old = self._old
        gone = sum(any(old[i].edit for i in group.pieces) for group in self._displaced)
        kept = sum(bool(piece.edit) for slot in self._slots if slot.kept for piece in slot.pieces)
        changed = min(new, gone)
        self._context.provenance.changes.update(
            new=new - changed, changed=changed, obsolete=gone - changed, kept=kept
        )

    def render(self, translations: Sequence[SegmentTranslation]) -> str:
        if self._is_current and self._context.existing:
            for group in self._groups:
                self._record(group.sources, [self._old[i] for i in group.pieces], group.is_ours)
            text = self._context.existing.text
        else:
            text, spans = self._written(translations)
            self._record_slots(text, spans)
        self._context.provenance.origins.append(Origin(_WHOLE_PAGE, self._fingerprint, "", True))
        return text

    def _record_slots(self, text: str, spans: Sequence[Range]) -> None:
        for group in self._displaced:
            if group.pieces and not group.is_ours:
                self._context.provenance.set_aside.append(SetAside("", self._text_of(group)))
        if not self._context.provenance.is_recorded:
            return
        pieces = self._read_again(Source(text))
        starts = [piece.span.start for piece in pieces]
        for slot, (start, end) in zip(self._slots, spans, strict=True):
            written = pieces[bisect_left(starts, start) : bisect_left(starts, end)]
            sources = [piece.fingerprint for piece in slot.pieces]
            self._record(sources, written, is_ours=not slot.kept or slot.kept.is_ours)

    def _record(self, sources: Sequence[str], written: Sequence[Piece], is_ours: bool) -> None:
        translation = " ".join(piece.fingerprint for piece in written)
        self._context.provenance.origins.append(Origin("", " ".join(sources), translation, is_ours))

    def _written(self, translations: Sequence[SegmentTranslation]) -> tuple[str, list[Range]]:
        """Also gives where each slot has come to lie."""
        source, remaining = self._page.source, iter(translations)
        parts, spans, done, size = [], [], 0, 0
        for slot in self._slots:
            if slot.pieces:
                lead, done = (
                    source[Range(done, slot.pieces[0].span.start)],
                    slot.pieces[-1].span.end,
                )
            else:
                lead = self._lead_of(slot.kept)
            if slot.kept:
                text = self._text_of(slot.kept)
                lead = lead if text else ""
            else:
                edit = slot.pieces[0].edit
                new = edit and edit.write(*islice(remaining, len(edit.units)))
                text = "".join(map(str, new)) if new else source[slot.pieces[0].span]
            if slot.pieces and text and text != source[slot.pieces[0].span]:
                anchors = self._page.anchors.get(slot.pieces[0].span, "")
                text = text if anchors in text else anchors + text
            parts += [lead, text]
            spans.append(Range(size + len(lead), size := size + len(lead) + len(text)))
            if not slot.pieces and not done:  # an addition above the page's first block
                parts.append("\n\n")
                size += 2
        return "".join(parts) + source.text[done:], spans

    def _text_of(self, group: Group) -> str:
        if not (group.pieces and self._context.existing):
            return ""
        first, last = self._old[group.pieces[0]], self._old[group.pieces[-1]]
        return self._context.existing[Range(first.span.start, last.span.end)]

    def _lead_of(self, addition: Group | None) -> str:
        assert addition and self._context.existing  # noqa: PT018
        first = addition.pieces[0]
        start = self._old[first - 1].span.end if first else 0
        return self._context.existing[Range(start, self._old[first].span.start)]


def _are_at(sources: tuple[str, ...], marks: list[str], index: int) -> bool:
    return sources == tuple(marks[index : index + len(sources)])
