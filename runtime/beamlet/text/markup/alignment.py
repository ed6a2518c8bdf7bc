"""Which words of a translation come from which words of its source."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from beamlet.engine.alignment import AttentionMap
from beamlet.languages.patterns import lazy
from beamlet.languages.writing_systems import SPACED
from beamlet.ranges import Range
from beamlet.results import Alignment
from beamlet.search.protocol import Floats

_ELISION = r"(?i:[cdjlmnst]|(?:jus|lors|puis)?qu|un|(?:a|da|de|ne|su)ll)['’](?=\w|$)"  # l'eau
_WITHIN_NUMBER = r"(?<=\d)[.,:](?=\d)"
(
    _SOURCE_WORD,
    _TARGET_WORD,
) = (  # a tag may cover half of "drop-down", but not of "peut-être"
    lazy(rf"(?V1){_ELISION}|{SPACED}++(?:(?:{joint}|{_WITHIN_NUMBER}){SPACED}++)*+|\S\p{{M}}*+")
    for joint in ("['’]", "['’-]")
)

_DIAGONAL_SHARPNESS = 8.0
_DIAGONAL_WEIGHT = 0.02  # beside attention, word order only breaks ties
_STEM = 4  # letters that two words must share to count as related: "importance", "importante"

MaskTokens = Sequence[tuple[Range, str]]


class Wording(NamedTuple):
    """A source or its translation, as the user has it and as the model has it.

    The two differ in case, in mask tokens, and wherever the output was mended.
    """

    text: str
    spans: MaskTokens  # where they are in `text`, and what stood for each
    model_text: str
    tokens: MaskTokens  # where they are in `model_text`


class SoftAlignment(NamedTuple):
    """A sentence's words and punctuation marks, on both sides, and what each owes to each."""

    source: list[Range]
    target: list[Range]
    weights: Floats  # [target word, source word]; each row sums to 1

    def links(self, source_start: int = 0, target_start: int = 0) -> tuple[Alignment, ...]:
        """Each target word, with the source word that it owes most to, from these starts on."""
        sources = (self.source[index] for index in self.weights.argmax(axis=1))
        return tuple(
            Alignment(_shifted(source, source_start), _shifted(target, target_start))
            for source, target in zip(sources, self.target, strict=True)
        )

    def counterpart(self, source_word: Range) -> Range:
        """The word that it became. Of "n'" and "pas", which both come from "not", the longer."""
        lengths = np.minimum([end - start for start, end in self.target], 3) ** 2
        scores = self.weights[:, self.source.index(source_word)] * lengths
        return self.target[int(scores.argmax())]


class _Words(NamedTuple):
    ranges: list[Range]
    keys: list[str]  # equal for two words that are the same to the model


def align(source: Wording, target: Wording, attention: AttentionMap | None) -> SoftAlignment:
    """Without attention, word order and spelling must do."""
    columns, rows = (
        _split(source.text, source.spans, True),
        _split(target.text, target.spans, False),
    )
    across, down = ((np.arange(len(w.keys)) + 0.5) / len(w.keys) for w in (columns, rows))
    weights = _normalised(np.exp(-_DIAGONAL_SHARPNESS * abs(down[:, None] - across)))
    if attention is not None:
        read, written = _as_model_has(source, columns, True), _as_model_has(target, rows, False)
        by_word = (
            _pieces_in_words(attention.output, written, rows).T
            @ attention.weights
            @ _pieces_in_words(attention.source, read, columns)
        )
        weights = _normalised(by_word) + _DIAGONAL_WEIGHT * weights
    # Attention rests on punctuation when it has nothing to look up.
    weights[_are_words(rows)[:, None] & ~_are_words(columns)] *= 1e-3
    # A word that was copied, or nearly so, is better evidence than attention.
    evidence = (
        np.array(rows.keys, kind)[:, None] == np.array(columns.keys, kind)
        for kind in ("U", f"U{_STEM}")
    )
    weights = _normalised(weights) + sum(_normalised(weights * same) for same in evidence)
    return SoftAlignment(columns.ranges, rows.ranges, _normalised(weights))


def align_plain(source: str, target: str, attention: AttentionMap | None = None) -> SoftAlignment:
    """For texts with no mask tokens, which a model has just as the user does."""
    return align(Wording(source, (), source, ()), Wording(target, (), target, ()), attention)


def _as_model_has(wording: Wording, words: _Words, is_source: bool) -> _Words:
    is_same = wording.model_text == wording.text and not (wording.tokens or wording.spans)
    return words if is_same else _split(wording.model_text, wording.tokens, is_source)


def _split(text: str, tokens: MaskTokens, is_source: bool) -> _Words:
    """A range that has a mask token is one word, whatever it holds."""
    words, place = _Words([], []), 0
    for whole, token in [*tokens, (Range(len(text), len(text)), "")]:
        for match in (_SOURCE_WORD if is_source else _TARGET_WORD).finditer(text, place, whole[0]):
            words.ranges.append(Range(*match.span()))
            words.keys.append(match[0].lower().replace("’", "'"))
        if whole.end > whole.start:
            words.ranges.append(whole)
            words.keys.append(token)
        place = whole.end
    return words


def _pieces_in_words(pieces: Sequence[Range | None], model_words: _Words, words: _Words) -> Floats:
    """[piece, word]: 1 where the piece is part of the model's word for that word."""
    edges, seen = _as_array([piece or (-1, -1) for piece in pieces]), _as_array(model_words.ranges)
    overlaps = (edges[:, :1] < seen[:, 1]) & (edges[:, 1:] > seen[:, 0])
    if model_words.keys == words.keys:
        return overlaps.astype(np.float32)
    same = np.zeros((len(seen), len(words.keys)), np.float32)
    matcher = SequenceMatcher(None, model_words.keys, words.keys, autojunk=False)
    for change, row, row_end, column, column_end in matcher.get_opcodes():
        block = same[row:row_end, column:column_end]
        block[:] = np.eye(len(block)) if change == "equal" else 1
    return np.minimum(overlaps @ same, 1)


def _as_array(ranges: Sequence[tuple[int, int]]) -> NDArray[np.int64]:
    return np.fromiter(chain.from_iterable(ranges), np.int64).reshape(-1, 2)


def _are_words(words: _Words) -> NDArray[np.bool_]:
    return np.array([len(key) > 1 or key.isalnum() for key in words.keys], bool)


def _normalised(weights: Floats) -> Floats:
    return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-12))


def _shifted(word: Range, by: int) -> Range:
    return Range(word.start + by, word.end + by)
