"""Mask tokens: what a model reads in place of a span, and finding them in what it wrote."""

import re
from collections.abc import Sequence
from functools import lru_cache

from beamlet.languages.writing_systems import with_ascii_digits
from beamlet.ranges import Range
from beamlet.text.masking.grouping import Group

# Too large to be spelt out, and plural even in languages where 21 or 22 takes another form.
_NUMBERS = ("27", "35", "46", "58", "69", "76", "85", "97")
_LOOK_ALIKES = str.maketrans("ХΧＸ", "XXX")


def choose_tokens(
    groups: Sequence[Group], words: str, for_words: Sequence[str]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """One for each group, while they last, and the spare ones that can never be text.

    A stray ⟦5⟧ is never text, but a stray X5 may be a car.
    """
    if not groups:
        return (), tuple(spare for spare in for_words if not spare.isalnum())
    words = _as_ascii(words)
    numbers = [number for number in _NUMBERS if number not in words]
    unused = [token for token in for_words if token.lower() not in words.lower()]
    chosen: list[str] = []
    for group in groups:
        if group.example and group.example not in chosen and group.example not in words:
            chosen.append(group.example)
            numbers = [number for number in numbers if number != group.example]
        elif pool := (numbers if group.is_number and numbers else unused):
            chosen.append(pool.pop(0))
        else:
            break
    return tuple(chosen), tuple(spare for spare in unused if not spare.isalnum())


def find_tokens(text: str, tokens: tuple[str, ...]) -> list[tuple[Range, str]]:
    """A model may write them in its language's own digits and letters."""
    found = _finder(tokens).finditer(_as_ascii(text)) if tokens else ()
    return [(Range(*match.span()), match[0]) for match in found]


def _as_ascii(text: str) -> str:
    return text if text.isascii() else with_ascii_digits(text).translate(_LOOK_ALIKES)


@lru_cache
def _finder(tokens: tuple[str, ...]) -> re.Pattern[str]:
    """X1 is a token in "X1er", but not in "X12", and 27 is none in "127"."""
    patterns = (
        r"(?<![\dX⟦])" * token[0].isdigit() + re.escape(token) + r"(?!\d)" * token[-1].isdigit()
        for token in sorted(tokens, key=len, reverse=True)
    )
    return re.compile("|".join(patterns))
