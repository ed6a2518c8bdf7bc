"""A text's ids, and the word or sign that each belongs to."""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from beamlet.engine.alignment import piece_ranges, source_ranges
from beamlet.engine.engine import Engine
from beamlet.languages.patterns import lazy
from beamlet.languages.writing_systems import SPACED
from beamlet.ranges import Range

_WORD_OR_SIGN = lazy(rf"(?V1){SPACED}+|[^\s'’\-]")
_NEARLY_SAME = 2  # words that only one of two texts has


class Pieces(NamedTuple):
    ids: tuple[int, ...]
    places: tuple[tuple[int, str], ...]  # of the ids that are part of a word, with that word
    words: tuple[str, ...]
    known: frozenset[str]

    def places_of(self, words: Collection[str]) -> tuple[int, ...]:
        return tuple([place for place, word in self.places if word in words])


def differing_words(old: Pieces, new: Pieces) -> frozenset[str]:
    """Those that one lacks. In texts that are nearly the same, also those that changed places."""
    differing = old.known ^ new.known
    if len(differing) > _NEARLY_SAME:
        return differing
    changes = SequenceMatcher(None, old.words, new.words, autojunk=False).get_opcodes()
    changed = (old.words[a:b] + new.words[c:d] for kind, a, b, c, d in changes if kind != "equal")
    return differing.union(*changed)


def source_pieces(text: str, engine: Engine) -> Pieces:
    ids = engine.source_ids(text)
    return _pieces(text, ids, source_ranges(text, len(ids), engine.manifest, engine.tokenizer))


def target_pieces(text: str, engine: Engine) -> Pieces:
    target, tokenizer = engine.manifest.target, engine.tokenizer
    assert target
    ids = tokenizer.encode_target(text)
    first = [] if target.forced_first is None else [target.forced_first]
    ranges = [*[None] * len(first), *piece_ranges([*map(tokenizer.piece, ids)], text)]
    return _pieces(text, (*first, *ids, target.end), ranges)


def _pieces(text: str, ids: tuple[int, ...], ranges: Sequence[Range | None]) -> Pieces:
    matches = list(_WORD_OR_SIGN.finditer(text))
    words, ends = tuple(match[0].lower() for match in matches), [match.end() for match in matches]
    places = []
    for place, found in enumerate(ranges):
        index = bisect_right(ends, found.start) if found else len(words)
        if found and index < len(words) and matches[index].start() < found.end:
            places.append((place, words[index]))
    return Pieces(ids, tuple(places), words, frozenset(words))
