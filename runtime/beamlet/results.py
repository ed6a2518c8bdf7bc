"""What a translation gives back."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from beamlet.ranges import Range

WarningKind = Literal[
    "digits",
    "length-limit",
    "short",
    "untranslated",
    "loop",
    "term",
    "fallback",
    "language",
    "format",
    "character",
    "memory",
]


class TranslationWarning(NamedTuple):
    """Something that could not be guaranteed, and that a person should look at."""

    kind: WarningKind
    message: str


class Alignment(NamedTuple):
    """A part of the source, and the part of the translation that says the same."""

    source: Range
    target: Range


class MemoryMatch(NamedTuple):
    """The entry of a translation memory that was most like the text."""

    source: str
    target: str
    similarity: float  # 1 for an exact match


@dataclass(frozen=True)
class Translation:
    text: str
    score: float = 0.0  # sum of log-probabilities / len(tokens) ** length_penalty
    tokens: tuple[tuple[str, float], ...] = ()  # the model's pieces, each with its log-probability
    warnings: tuple[TranslationWarning, ...] = ()
    alternatives: tuple["Translation", ...] = ()  # the next n_best - 1
    sentences: tuple[Alignment, ...] = ()
    alignments: tuple[Alignment, ...] = ()  # of words, with the option `alignments`
    detected_language: str | None = None  # where the source language is "auto"
    sentence_warnings: tuple[
        tuple[WarningKind, ...], ...
    ] = ()  # for each of `sentences`, if any has
    match: MemoryMatch | None = None  # with the option `memory`

    def __str__(self) -> str:
        return self.text
