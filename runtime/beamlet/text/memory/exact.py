"""A person's translation of the same words, with the new text's placeholders and markup in it."""

from collections import defaultdict, deque
from collections.abc import Sequence

from beamlet.ranges import Range
from beamlet.results import Alignment
from beamlet.text.markup.alignment import align_plain
from beamlet.text.markup.marks import codes_of, marks_of
from beamlet.text.markup.reinsertion import marks_within, reinsert
from beamlet.text.memory.entries import Entry, TranslationMemory
from beamlet.text.memory.slots import with_slots
from beamlet.text.memory.words import spelt
from beamlet.text.segment import Code, Part, Segment, SegmentTranslation, Verbatim


def exact_match(
    text: str | Segment, memory: TranslationMemory, alignments: bool
) -> SegmentTranslation | None:
    for entry in memory.exact(text):
        if (target := _refilled(text, entry)) is not None:
            source = text if isinstance(text, str) else text.without_found_markup().text
            whole = Alignment(Range(0, len(source)), Range(0, len(target.text)))
            links = align_plain(source, target.text).links() if alignments else ()
            return SegmentTranslation(
                target.text,
                sentences=(whole,),
                alignments=links,
                match=entry.match(1),
                codes=target.codes,
            )
    return None


def _refilled(text: str | Segment, entry: Entry) -> Segment | None:
    """None if the translation does not show where each of the text's codes belongs."""
    if isinstance(text, str) and text.strip() == spelt(entry.source).strip():
        # Even if it numbers its arguments, or drops one.
        return Segment(spelt(entry.target).strip().join(text.split(text.strip(), 1)))
    new = with_slots(text)
    words = new.text.strip()
    lead, trail = new.text.split(words, 1) if words else (new.text, "")
    new, source, target = (
        each.stripped() for each in (new, with_slots(entry.source), with_slots(entry.target))
    )
    filled = _with_placeholders(target, _placeholders(source), _placeholders(new))
    if filled is None:
        return None
    marked = _with_marks(filled, source, new) or _with_marks_aligned(filled, new)
    return Segment.of([lead, *marked.parts(), trail]).without_found_markup()


def _placeholders(segment: Segment) -> list[Code]:
    return [code for code in segment.codes if code.kind == "placeholder"]


def _with_placeholders(target: Segment, old: Sequence[Code], new: Sequence[Code]) -> Segment | None:
    if len(old) != len(new):
        return None
    unused: defaultdict[str, deque[int]] = defaultdict(deque)
    for index, code in enumerate(old):
        unused[code.spelling].append(index)
    parts: list[Part] = []
    order, has_own = [], False
    for part in target.parts():
        if isinstance(part, Code) and part.kind == "placeholder":
            if unused[part.spelling]:
                order.append(unused[part.spelling].popleft())
                part = new[order[-1]]
            elif isinstance(part.payload, Verbatim):
                has_own = True  # such as the address of a translated page
            else:
                return None
        parts.append(part)
    left_out = [index for indices in unused.values() for index in indices]
    if any(
        not isinstance(new[i].payload, Verbatim) or new[i].spelling != old[i].spelling
        for i in left_out
    ):
        return None
    if has_own and not left_out and [c.spelling for c in old] != [c.spelling for c in new]:
        return None
    ordered = [index for index in order if new[index].keeps_order]
    return Segment.of(parts) if ordered == sorted(ordered) else None


def _with_marks(target: Segment, source: Segment, new: Segment) -> Segment | None:
    """Where the person put them, if the entry has its marks where the text does."""
    old, wanted, written = marks_of(source), marks_of(new), marks_of(target)
    if [(m.place, m.code.kind) for m in old] != [(m.place, m.code.kind) for m in wanted]:
        return None
    if not old and all(isinstance(mark.code.payload, Verbatim) for mark in written):
        return target
    unused: defaultdict[tuple[str, str], deque[int]] = defaultdict(deque)
    for index, mark in enumerate(old):
        unused[mark.code.kind, mark.code.spelling].append(index)
    origins: list[int] = []
    for mark in written:
        if mark.code.kind == "closing":
            assert mark.partner is not None
            origins.append(old[origins[mark.partner]].partner or 0)
        elif alike := unused[mark.code.kind, mark.code.spelling]:
            origins.append(alike.popleft())
        else:
            return None
    if len(origins) != len(old):
        return None
    moved = (
        mark._replace(code=wanted[origin].code)
        for mark, origin in zip(written, origins, strict=True)
    )
    return Segment(target.text, codes_of(moved, _placeholders(target)))


def _with_marks_aligned(target: Segment, new: Segment) -> Segment:
    marks = marks_of(new)
    within = marks_within(marks, 0, len(new.text), 0)
    before, inner, after = (
        marks[: within.start],
        marks[within.start : within.stop],
        marks[within.stop :],
    )
    if inner:
        words = align_plain(new.text, target.text)
        inner, _ = reinsert(inner, within.start, new.text, target.text, words)
    placed = [*before, *inner, *(m._replace(place=len(target.text) * bool(m.place)) for m in after)]
    return Segment(target.text, codes_of(placed, _placeholders(target)))
