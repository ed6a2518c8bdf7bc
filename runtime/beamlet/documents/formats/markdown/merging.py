"""Which paragraphs of an existing output translate which of the source, and who wrote them.

A page has no keys. Its record lists, in order, the fingerprints of each piece's source and of its
translation. Comparing that list with the output as it is now shows what a person has done.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from beamlet.documents.editing.edits import Edit
from beamlet.documents.formats.markdown.page import Page
from beamlet.documents.provenance import Origin, fingerprint
from beamlet.ranges import Range

_WRAPPING = re.compile(r"\s*\n[ \t>]*|\s+")
_ANCHORS = re.compile(r'^(?:<a id="[^"]*"></a>)+')
_HAS_WORDS = re.compile(r"[^\W\d_]{2}")


class Piece(NamedTuple):
    """A block of prose, or the code and settings between two. Markers belong to neither."""

    span: Range
    kind: str
    fingerprint: str
    edit: Edit | None = None


class Group(NamedTuple):
    """Mostly one piece for one source. A person may also split, join, add or delete paragraphs."""

    sources: tuple[str, ...]
    pieces: range  # of the existing output
    is_ours: bool


def pieces_of(page: Page) -> list[Piece]:
    source, pieces, done = page.source, list[Piece](), 0
    for edit in [*(edit for edit in page.edits() if edit.units), None]:
        end = edit.span.start if edit else len(source.text)
        pieces += _between(source.text, done, end, has_next=edit is not None)
        if edit:
            text = _WRAPPING.sub(" ", _ANCHORS.sub("", source[edit.span]))
            kind = "Heading" if page.kinds.get(edit.span) == "Heading" else "Prose"
            pieces.append(Piece(edit.span, kind, fingerprint(text), edit))
            done = edit.span.end
    return pieces


def _between(text: str, start: int, end: int, has_next: bool) -> Iterator[Piece]:
    """The whole lines between two blocks, if they have anything that a person could write."""
    start = text.find("\n", start, end) + 1 or end if start else 0
    end = max(start, text.rfind("\n", start, end)) if has_next else end
    lines = text[start:end]
    if _HAS_WORDS.search(lines) or any(map(str.isdigit, lines)):
        start, lines = end - len(lines.lstrip("\n")), lines.strip("\n")
        yield Piece(Range(start, start + len(lines)), "Other", fingerprint(lines))


def closest_version(
    versions: Sequence[Sequence[Origin]], existing: Sequence[Piece]
) -> Sequence[Origin]:
    """After a killed run, the record also has a version that may never have been written."""
    present, chosen = [piece.fingerprint for piece in existing], versions[0]

    def marks(origins: Iterable[Origin]) -> list[str]:
        return [mark for origin in origins for mark in origin.translation.split()]

    def closeness(origins: Sequence[Origin]) -> float:
        return SequenceMatcher(None, marks(origins), present, autojunk=False).ratio()

    for later in versions[1:]:
        fresh = set(marks(origin for origin in later if origin.is_ours)).difference(marks(chosen))
        if fresh.intersection(present) if fresh else closeness(later) > closeness(chosen):
            chosen = later
    return chosen


def moved_version(
    versions: Sequence[Sequence[Origin]], existing: Sequence[Piece]
) -> list[Sequence[Origin]]:
    """That of a missing output, if most of its paragraphs are most of these."""
    present = {piece.fingerprint for piece in existing}
    for origins in versions:
        written = {mark for origin in origins for mark in origin.translation.split()}
        if len(written & present) > max(len(written), len(present)) / 2:
            return [origins]
    return []


def recorded_groups(origins: Sequence[Origin], existing: Sequence[Piece]) -> list[Group]:
    written = [(mark, n) for n, origin in enumerate(origins) for mark in origin.translation.split()]
    runs = _runs([mark for mark, _ in written], [piece.fingerprint for piece in existing])
    groups: list[Group] = []
    last = -1
    for old, new, is_same in runs:
        owners = list(dict.fromkeys(written[index][1] for index in old))
        is_ours = is_same and all(origins[owner].is_ours for owner in owners)
        sources = (s for owner in owners if owner != last for s in origins[owner].source.split())
        group = Group(tuple(sources), new, is_ours)
        if owners and owners[0] == last:  # more of a translation that has several pieces
            before = groups.pop()
            pieces = range(before.pieces.start, max(before.pieces.stop, new.stop))
            group = Group(before.sources + group.sources, pieces, before.is_ours and is_ours)
        groups.append(group)
        last = owners[-1] if owners else -1
    deleted = (origin.source.split() for origin in origins if not origin.translation)
    return groups + [Group(tuple(sources), range(0), False) for sources in deleted]


def _runs(old: list[str], new: list[str]) -> Iterator[tuple[Sequence[int], range, bool]]:
    """Which of `old` each part of `new` came from, and whether unchanged."""
    changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    gone: defaultdict[str, list[int]] = defaultdict(list)
    for change, start, end, _, _ in changes:
        for index in range(start, end) if change != "equal" else ():
            gone[old[index]].append(index)
    moved = {
        place: gone[new[place]].pop(0)
        for change, _, _, start, end in changes
        for place in range(start, end)
        if change != "equal" and gone[new[place]]
    }
    taken = set(moved.values())
    for change, old_start, old_end, start, end in changes:
        olds = [index for index in range(old_start, old_end) if index not in taken]
        edited = [place for place in range(start, end) if place not in moved]
        paired = dict(zip(edited, olds, strict=True)) if len(olds) == len(edited) else {}
        if olds and not edited:
            yield from (([index], range(start, start), False) for index in olds)
        place = start
        while place < end:
            stop = place + 1
            if place in moved or paired:
                origin = moved[place] if place in moved else paired[place]
                yield [origin], range(place, stop), change == "equal" or place in moved
            else:
                while stop < end and stop not in moved:
                    stop += 1
                yield olds, range(place, stop), False
                olds = []
            place = stop


def adopted_groups(sources: Sequence[Piece], existing: Sequence[Piece]) -> list[Group]:
    """With no record, all is a person's. Sections of the same shape pair up piece by piece."""
    sections = [_sections(sources), _sections(existing)]
    if len(sections[0]) != len(sections[1]):
        sections = [[range(len(sources))], [range(len(existing))]]
    groups: list[Group] = []
    for own, other in zip(*sections, strict=True):
        marks = [sources[index].fingerprint for index in own]
        if [sources[i].kind for i in own] == [existing[i].kind for i in other]:
            groups += (
                Group((m,), range(i, i + 1), False) for m, i in zip(marks, other, strict=True)
            )
        else:
            groups.append(Group(tuple(marks), other, False))
    return groups


def _sections(pieces: Sequence[Piece]) -> list[range]:
    """Each heading, and what lies between two."""
    headings = [index for index, piece in enumerate(pieces) if piece.kind == "Heading"]
    edges = [0, *(edge for index in headings for edge in (index, index + 1)), len(pieces)]
    return [range(start, end) for start, end in pairwise(edges)]
