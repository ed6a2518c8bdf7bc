"""A text's ids, and the word that each belongs to."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from beamlet.engine.alignment import piece_ranges, source_ranges
from beamlet.engine.engine import Engine
from beamlet.languages.writing_systems import WORD
from beamlet.ranges import Range


class Pieces(NamedTuple):
    ids: tuple[int, ...]
    places: tuple[tuple[int, str], ...]  # of the ids that are part of a word, with that word
    words: frozenset[str]

    def outside(self, other: "Pieces") -> tuple[int, ...]:
        """The places of the words that `other` lacks."""
        return tuple([place for place, word in self.places if word not in other.words])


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
    words = list(WORD.finditer(text))
    ends, places = [word.end() for word in words], []
    for place, found in enumerate(ranges):
        if (
            found
            and (index := bisect_right(ends, found.start)) < len(words)
            and words[index].start() < found.end
        ):
            places.append((place, words[index][0].lower()))
    return Pieces(ids, tuple(places), frozenset(word for _, word in places))
