"""A run's corpora: surveyed in one pass, then encoded in another, and never held whole as text."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from beamlet.documents.catalogs.pairs import is_catalog, read_catalog_pairs
from beamlet.errors import InputError
from beamlet.io.corpora import Pair, read_pairs
from beamlet_training.data.held_out import choose_held_out, source_key

SAMPLE_PAIRS = 200_000
MAX_LABELS = 10_000
_FEW_LABELS = 20
_MAX_CHARACTERS = 2000  # on a side, for the vocabulary's sample and a held-out part


@dataclass(frozen=True)
class Corpus:
    path: Path
    target_path: Path | None = None  # given for two aligned files
    reverse: bool = False
    encoding: str | None = None
    columns: str | None = None
    languages: tuple[str | None, str | None] = (None, None)  # choose among files and columns
    is_presented: bool = False  # whether its pairs go through the runtime's text layer
    held_out: frozenset[str] = frozenset()  # the keys of the sources to leave out

    @property
    def is_catalog(self) -> bool:
        return self.target_path is None and is_catalog(self.path)

    def __iter__(self) -> Iterator[Pair]:
        reverse, encoding = self.reverse, self.encoding
        if self.is_catalog:
            pairs = read_catalog_pairs(self.path, *self.languages, reverse, encoding)
        else:
            pairs = read_pairs(
                self.path,
                self.target_path,
                reverse=reverse,
                encoding=encoding or "utf-8",
                languages=self.languages,
                columns=self.columns,
            )
        if not self.held_out:
            return pairs
        return (pair for pair in pairs if source_key(pair[0]) not in self.held_out)

    def check_rereadable(self) -> None:
        for path in filter(None, (self.path, self.target_path)):
            if path.is_fifo() or path.is_char_device():
                raise InputError(
                    f"{path} is a pipe, but training reads its corpus twice: give a file"
                )


@dataclass
class Survey:
    """What a pass over the training corpus found."""

    usable: int = 0
    sample: list[Pair] = field(default_factory=list)  # all usable pairs, in order, if they fit
    dev_sources: set[str] = field(default_factory=set)  # those that training has too


def hold_out(corpus: Corpus, seed: int) -> tuple[Corpus, list[Pair]]:
    """The rest of the corpus, and a dev set that shares no source with it."""
    dev = choose_held_out(filter(_is_usable, corpus), seed)
    if not dev:
        survey_corpus(corpus, [], seed)  # raises the better message, if no pair is usable
        raise InputError(f"{corpus.path} has too few sources to hold any out: add pairs, or --dev")
    return replace(corpus, held_out=frozenset(source_key(source) for source, _ in dev)), dev


def survey_corpus(corpus: Corpus, dev: Sequence[Pair], seed: int) -> Survey:
    survey, generator = Survey(), random.Random(seed)
    dev_sources = {source.casefold() for source, _ in dev}
    empty = too_long = 0
    for pair in corpus:
        if pair[0].casefold() in dev_sources:
            survey.dev_sources.add(pair[0].casefold())
        if _is_usable(pair):
            _sample(survey, pair, generator)
        elif all(pair):
            too_long += 1
        else:
            empty += 1
    if survey.usable:
        return survey
    if too_long:
        raise InputError(
            f"every pair in {corpus.path} is too long: {too_long:,} have a side of over "
            f"{_MAX_CHARACTERS:,} characters; split them into sentences"
        )
    untranslated = f": {empty:,} are empty on one side, fuzzy or unfinished" if empty else ""
    raise InputError(f"{corpus.path} holds no sentence pairs{untranslated}")


def _is_usable(pair: Pair) -> bool:
    return all(pair) and max(map(len, pair)) <= _MAX_CHARACTERS


def _sample(survey: Survey, pair: Pair, generator: random.Random) -> None:
    """Reservoir sampling: every pair so far is equally likely to be held."""
    survey.usable += 1
    if len(survey.sample) < SAMPLE_PAIRS:
        survey.sample.append(pair)
    elif (index := generator.randrange(survey.usable)) < SAMPLE_PAIRS:
        survey.sample[index] = pair


def find_labels(corpus: Corpus, known: tuple[str, ...] = ()) -> tuple[str, ...]:
    """A corpus's labels, sorted; or the `known` ones, if the corpus has no others."""
    labels, rows = set(known), 0
    for text, label in corpus:
        rows += 1
        if text and label and label not in labels:
            if known:
                raise InputError(f"{corpus.path} has the label {label!r}, which the model lacks")
            labels.add(label)
        if len(labels) > MAX_LABELS:
            raise InputError(f"{corpus.path} has over {MAX_LABELS:,} labels: is the text first?")
    if not known and len(labels) > max(_FEW_LABELS, rows / 2):
        raise InputError(
            f"{corpus.path} has {len(labels):,} labels in {rows:,} rows: is the text first?"
        )
    if len(labels) < 2:
        raise InputError(f"{corpus.path} needs at least two labels")
    return tuple(sorted(labels))
