"""Sharing a translated sentence out over the cues that its source had."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from beamlet.documents.editing.wrapping import balanced, best_break, split_words, width_of
from beamlet.text.segment import Code, Part, Segment

# A cue is on screen for as long as its source took to say, so its share may stray only so far.
_MOST_GROWTH, _SLACK_COLUMNS = 1.6, 8


class Slot(NamedTuple):
    """The room that one cue has."""

    width: int  # of its source
    max_lines: int
    trails_off: bool  # dots follow it


def share_out(translation: Segment, slots: Sequence[Slot]) -> Segment:
    """With its cue breaks where the model aligned them or, if that is lopsided, in proportion.

    Where there are several slots, the only standalone codes are the breaks between them.
    """
    if len(slots) == 1:
        return balanced(translation, slots[0].max_lines)
    breaks = [code for code in translation.codes if code.kind == "standalone"]
    whole = Segment(translation.text, tuple(c for c in translation.codes if c.kind != "standalone"))
    cuts = [code.place for code in breaks]
    if not _is_fair(whole, cuts, slots):
        cuts = _in_proportion(whole, slots)
    parts: list[Part] = []
    share = Segment()
    for index, piece in enumerate(whole.split(cuts)):
        # With more cues than words, the last words stay on screen.
        share = piece.stripped(" ") if piece.text else Segment.of([share.text, *piece.codes])
        kept = len(share.text.rstrip(", " * slots[index].trails_off)) or len(share.text)
        share = share.edited([(kept, len(share.text), "")])
        parts += [*balanced(share, slots[index].max_lines).parts(), *breaks[index : index + 1]]
    return Segment.of(parts)


def _is_fair(whole: Segment, cuts: Sequence[int], slots: Sequence[Slot]) -> bool:
    scale = width_of(whole.text) / sum(slot.width for slot in slots)
    shares = [whole.text[start:end] for start, end in pairwise([0, *cuts, len(whole.text)])]
    return not any(_is_within_pair(whole.codes, cut) for cut in cuts) and all(
        _has_words(share) and width_of(share) <= slot.width * scale * _MOST_GROWTH + _SLACK_COLUMNS
        for share, slot in zip(shares, slots, strict=True)
    )


def _in_proportion(whole: Segment, slots: Sequence[Slot]) -> list[int]:
    words = _unbreakable(whole)
    ends, places = (list(accumulate(map(size, words))) for size in (width_of, len))
    *goals, total = accumulate(slot.width for slot in slots)
    cuts, start = [], 0
    for later, goal in zip(range(len(goals), 0, -1), goals, strict=True):
        best = best_break(words, ends, ends[-1] * goal / total) + 1 if words[1:] else 1
        start = min(len(words), max(start + 1, min(best, len(words) - later)))
        cuts.append(places[start - 1])
    return cuts


def _unbreakable(whole: Segment) -> list[str]:
    """Words, with those in one pair of tags as one: a cue's styling ends with the cue."""
    words, place = [""], 0
    for word in split_words(whole.text):
        if _has_words(word) and _has_words(words[-1]) and not _is_within_pair(whole.codes, place):
            words.append("")
        words[-1] += word
        place += len(word)
    return words


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def _is_within_pair(codes: Sequence[Code], place: int) -> bool:
    opened = sum(code.kind == "opening" and code.place < place for code in codes)
    return opened > sum(code.kind == "closing" and code.place <= place for code in codes)
