"""Texts as a memory compares them."""

import re
from functools import lru_cache

from beamlet.languages.writing_systems import WORD
from beamlet.text.markup.extraction import find_markup
from beamlet.text.segment import Segment

STEM = 5  # letters that the forms of one word mostly share

_MAY_HAVE_MARKUP = re.compile(r"[<\[*~\x1b]|\b_")
_LATIN_WORD = re.compile(r"[^\W_]+")  # several times faster, and the same without combining marks
_NOT_LATIN = re.compile("[\u0300-\u1fff\u2070-\ufffb]")


def spelt(text: str | Segment) -> str:
    return text if isinstance(text, str) else text.spelt_out() if text.codes else text.text


def bare(text: str | Segment) -> str:
    """With its placeholders as a person would know them, and without other markup."""
    if isinstance(text, str) and not _MAY_HAVE_MARKUP.search(text):
        return text
    segment = find_markup(Segment(text)) if isinstance(text, str) else text
    parts = (
        p if isinstance(p, str) else p.spelling * (p.kind == "placeholder") for p in segment.parts()
    )
    return "".join(parts)


@lru_cache(maxsize=16_384)
def words_of(text: str) -> tuple[str, ...]:
    return tuple((WORD if _NOT_LATIN.search(text) else _LATIN_WORD).findall(text.lower()))


@lru_cache(maxsize=16_384)
def stems_of(text: str) -> frozenset[str]:
    return frozenset([word[:STEM] for word in words_of(text)])
