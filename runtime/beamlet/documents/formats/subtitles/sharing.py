"""Sharing a translated sentence out over the cues that its source had."""

import re
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

from beamlet.documents.editing.passage import NUMBERED_TAG
from beamlet.documents.editing.wrapping import balance, best_break, split_words, width_of

_CUE_BREAK = re.compile(r"(<xm\d+/>)")
# A cue is on screen for as long as its source took to say, so its share may stray only so far.
_MOST_GROWTH, _SLACK_COLUMNS = 1.6, 8


class Slot(NamedTuple):
    """The room that one cue has."""

    width: int  # of its source
    max_lines: int
    trails_off: bool  # dots follow it


def share_out(translation: str, slots: Sequence[Slot]) -> str:
    """With its cue breaks where the model aligned them or, if that is lopsided, in proportion."""
    if len(slots) == 1:
        return balance(translation, slots[0].max_lines)
    parts = _CUE_BREAK.split(translation)
    shares, breaks = parts[::2], [*parts[1::2], ""]
    if not _is_fair(shares, slots):
        shares = _in_proportion(re.sub(" +", " ", "".join(shares)).strip(" "), slots)
    lines = (
        balance(share.strip(" ").rstrip(", " * slot.trails_off) or share, slot.max_lines)
        for share, slot in zip(shares, slots, strict=True)
    )
    return "".join(chain.from_iterable(zip(lines, breaks, strict=True)))


def _is_fair(shares: Sequence[str], slots: Sequence[Slot]) -> bool:
    scale = sum(map(width_of, shares)) / sum(slot.width for slot in slots)
    return all(
        _has_words(share)
        and _depth(share) == 0
        and width_of(share) <= slot.width * scale * _MOST_GROWTH + _SLACK_COLUMNS
        for share, slot in zip(shares, slots, strict=True)
    )


def _in_proportion(text: str, slots: Sequence[Slot]) -> list[str]:
    words = _unbreakable(text)
    ends = list(accumulate(map(width_of, words)))
    goals = list(accumulate(slot.width for slot in slots))
    shares: list[str] = []
    start = 0
    for later, goal in zip(reversed(range(len(slots))), goals, strict=True):
        end = len(words)
        if later and len(words) > 1:
            best = best_break(words, ends, ends[-1] * goal / goals[-1]) + 1
            end = max(start + 1, min(best, len(words) - later))
        # With more cues than words, the last words stay on screen.
        shares.append("".join(words[start:end]) or NUMBERED_TAG.sub("", shares[-1]))
        start = end
    return shares


def _unbreakable(text: str) -> list[str]:
    """Words, with those in one pair of tags as one: a cue's styling ends with the cue."""
    words, depth = [""], 0
    for word in split_words(text):
        if depth == 0 and _has_words(word) and _has_words(words[-1]):
            words.append("")
        words[-1] += word
        depth += _depth(word)
    return words


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, NUMBERED_TAG.sub("", text)))


def _depth(text: str) -> int:
    tags = (tag for tag in NUMBERED_TAG.findall(text) if not tag.endswith("/>"))
    return sum(-1 if tag.startswith("</") else 1 for tag in tags)
