"""Signs that a model's output has gone wrong, judged against its source."""

import re
from collections.abc import Callable
from itertools import pairwise, starmap, zip_longest
from operator import eq
from typing import NamedTuple

from beamlet.languages.patterns import lazy
from beamlet.languages.writing_systems import WORD, weight

_LETTERS = re.compile(r"[^\W\d]+")
_STUTTER = lazy(r"(\p{L}\D{0,9}?)\1{5,}")
_HAS_SPACED_LETTERS_ONLY = re.compile("[\0-\u058f\u1e00-\u206f]*")  # Latin, Greek and Cyrillic
_SHORT_STUTTER = re.compile(r"(..)\1\1")
_ECHO = lazy(r"\b(\p{L}{2,4}?)\1+\b")  # "hahaha" may become "ha ha ha"

_LONGEST_UNIT = 30  # words, or characters of a script without spaces
_LONG_WORD = 18  # letters: room for six repeats of three
_SHORTEST_LOOP = 10  # letters: "ha ha" and 哈哈哈 are words
# The least share of a source's letters, from each length on. Short texts vary more.
_LEAST_SHARES = ((60, 0.5), (20, 0.4))


def is_short(source: str, translation: str) -> bool:
    if source.isascii() and len(translation) > 0.8 * len(source):
        return False
    size = weight(source)
    share = next((share for least, share in _LEAST_SHARES if size >= least), 0)
    return weight(translation) < share * size


def is_copy(source: str, translation: str, is_ordinary: Callable[[str], bool]) -> bool:
    """A name or a lone word may well be the same in both languages, but not two ordinary words."""
    if not has_same_words(source, translation):
        return False
    return sum(word.islower() or is_ordinary(word) for word in WORD.findall(source)) >= 2


def has_same_words(source: str, translation: str) -> bool:
    words = (map(re.Match.group, _LETTERS.finditer(text.lower())) for text in (source, translation))
    return all(starmap(eq, zip_longest(*words)))


class _Run(NamedTuple):
    """Some words, said `times` times in a row."""

    times: int
    start: int
    unit: int


def without_loops(source: str, translation: str) -> str:
    """Cut back whatever repeats more than the source does, so that "no, no, no" survives."""
    if not _may_loop(source, translation):
        return translation
    if not _STUTTER.search(source):
        translation = _STUTTER.sub(r"\1", translation)
    source_words = [word.lower() for word in WORD.findall(source)]
    echoes = (len(echo[0]) // len(echo[1]) for echo in _ECHO.finditer(source.lower()))
    allowed = max(_longest_run(source_words).times, *echoes, 1)
    while True:
        words = list(WORD.finditer(translation))
        run = _longest_run([word[0].lower() for word in words])
        if run.times <= allowed:
            return translation
        kept, last = (words[run.start + n * run.unit - 1] for n in (allowed, run.times))
        # Languages double words ("nous nous", "anak-anak"), but make no list of a lone word.
        is_listed = len(source_words) == 1 and translation.startswith(",", kept.end())
        is_few = weight(translation[words[run.start].start() : last.end()]) < _SHORTEST_LOOP
        if is_few or (run.times == allowed + 1 and not is_listed):
            return translation
        translation = translation[: kept.end()] + translation[last.end() :]


def _may_loop(source: str, translation: str) -> bool:
    """A cheap test. Three repeats of a phrase make three pairs of neighbouring words recur."""
    words = _LETTERS.findall(translation.lower())
    recurring = len(words) - 1 - len(set(pairwise(words)))
    return (
        recurring >= 3
        or (recurring > 0 and any(map(eq, words, words[1:])))
        or max(map(len, words), default=0) >= _LONG_WORD
        or " " not in source
        or not _HAS_SPACED_LETTERS_ONLY.fullmatch(translation)
        or bool(_SHORT_STUTTER.search(translation))
    )


def _longest_run(words: list[str]) -> _Run:
    best = _Run(1, 0, 1)
    if len(set(words)) == len(words):
        return best
    for unit in range(1, min(_LONGEST_UNIT, len(words) // 2) + 1):
        streak = 0
        for index in range(unit, len(words)):
            streak = streak + 1 if words[index] == words[index - unit] else 0
            if streak // unit + 1 > best.times:
                best = _Run(streak // unit + 1, index - streak - unit + 1, unit)
    return best
