"""Similar entries as a model reads them, and which of their words the new sentence must
not take."""

from collections.abc import Sequence
from typing import NamedTuple

from beamlet.engine.engine import Engine
from beamlet.errors import TooLongError
from beamlet.ranges import Range
from beamlet.search.options import Example
from beamlet.text.masking.masking import MaskedSentence
from beamlet.text.masking.rules import MaskingRules
from beamlet.text.masking.spans import find_spans
from beamlet.text.memory.entries import Similar
from beamlet.text.memory.pieces import Pieces, differing_words, source_pieces, target_pieces
from beamlet.text.memory.words import STEM, bare, stems_of, words_of
from beamlet.text.syntax import notations

_LEAST_ASSOCIATION = 0.2
_CLOSE = 0.5  # a less similar entry is not mistaken for the sentence


class Guidance(NamedTuple):
    examples: tuple[Example, ...] = ()
    suspects: frozenset[str] = frozenset()  # stems that would bring in another sentence's meaning
    others: frozenset[tuple[int, ...]] = frozenset()  # whole translations of other words


def guidance(
    similar: Sequence[Similar], sentence: str, for_model: str, engine: Engine, rules: MaskingRules
) -> Guidance:
    """`sentence` is spelt as the entries are, and `for_model` is the same with its mask tokens."""
    pieces, words = source_pieces(for_model, engine), set(words_of(sentence))
    examples, suspects = [], set[str]()
    others: set[tuple[int, ...]] = set()
    supports: dict[int, list[dict[str, float]]] = {}
    for similarity, entry, memory in similar:
        source, target = bare(entry.source), bare(entry.target)
        if not (read := _read(source, target, engine, rules)):
            continue
        old, written = read
        if id(memory) not in supports:
            supports[id(memory)] = [*map(memory.translations_of, words)]
        differing = differing_words(old, pieces)
        lacking = [memory.translations_of(word) for word in set(words_of(source)) - words]
        barred = {word[:STEM] for word in differing & old.known & written.known}  # names, numbers
        stems = stems_of(target)
        for translations in lacking:
            for stem in stems.intersection(translations) - barred:
                if (against := translations[stem]) >= _LEAST_ASSOCIATION and not any(
                    each.get(stem, 0) >= against for each in supports[id(memory)]
                ):
                    barred.add(stem)
        suspects |= barred if similarity >= _CLOSE else set()
        places = tuple([place for place, word in written.places if word[:STEM] in barred])
        examples.append(
            Example(
                old.ids, written.ids, old.places_of(differing), pieces.places_of(differing), places
            )
        )
        if any(map(str.isalnum, differing)):
            others.add(written.ids)
    return Guidance(tuple(examples), frozenset(suspects), frozenset(others))


def _read(
    source: str, target: str, engine: Engine, rules: MaskingRules
) -> tuple[Pieces, Pieces] | None:
    key = source, target, engine.language_tag
    if (known := engine.read_entries.get(key)) is None:
        known = _masked(source, target, engine, rules)
        engine.read_entries.put(key, known)
    return known or None


def _masked(
    source: str, target: str, engine: Engine, rules: MaskingRules
) -> tuple[Pieces, Pieces] | tuple[()]:
    masked = MaskedSentence(source, Range(0, len(source)), find_spans(source, rules)[0], rules)
    written = masked.with_tokens(target)
    if not masked.has_room or notations(written, rules.target_language):
        return ()  # it would teach the model to spell a placeholder out
    try:
        read = source_pieces(masked.for_model, engine), target_pieces(written, engine)
    except TooLongError:
        return ()
    return read if len(read[1].ids) <= 2 * engine.manifest.sentence_length else ()
