"""Translating a file in place: whatever no edit covers is copied, so nothing else can change."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from beamlet.documents.document import Unit
from beamlet.documents.editing.source import Source
from beamlet.ranges import Range
from beamlet.text.segment import SegmentTranslation

# New text, and spans of the source. Edits inside such a span go wherever the span goes.
Replacement = Sequence[str | Range]
_Change = tuple[Range, Replacement]


class Edit(NamedTuple):
    """`write` takes a translation for each unit. It returns None to leave the span as it is."""

    span: Range
    units: Sequence[Unit]
    write: Callable[..., Replacement | None]


def fixed_edit(span: Range, text: str) -> Edit:
    """An edit that needs no translation."""
    return Edit(span, (), lambda: [text])


class EditedDocument:
    """A source, or one `span` of it, with edits, which may nest but not overlap."""

    def __init__(self, source: Source, edits: Iterable[Edit], span: Range | None = None) -> None:
        self._source, self._span = source, span
        self._edits = sorted(edits, key=lambda edit: edit.span.start)
        self.units = [unit for edit in self._edits for unit in edit.units]

    def render(self, translations: Sequence[SegmentTranslation]) -> str:
        if len(translations) != len(self.units):
            raise ValueError(f"{len(translations)} translations for {len(self.units)} units")
        remaining = iter(translations)
        changes = [
            (edit.span, replacement)
            for edit in self._edits
            if (replacement := edit.write(*islice(remaining, len(edit.units)))) is not None
        ]
        whole = Range(0, len(self._source.text) + 1)  # with what is added at the very end
        return "".join(self._copy(self._span or whole, changes, first=0))

    def _copy(self, span: Range, changes: list[_Change], first: int) -> Iterator[str]:
        """A span of the source, with those of `changes[first:]` that lie inside it."""
        position = span.start
        first, last = (bisect_left(changes, end, first, key=_start) for end in span)
        for index in range(first, last):
            changed, replacement = changes[index]
            if changed.start < position or changed.end > span.end:
                continue
            yield self._source.text[position : changed.start]
            for part in replacement:
                yield from [part] if isinstance(part, str) else self._copy(part, changes, index + 1)
            position = changed.end
        yield self._source.text[position : span.end]


def _start(change: _Change) -> int:
    return change[0].start
