"""Translating a test set against the clock, once or for each of several search settings."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

from beamlet.bundle import Bundle, write_bundle
from beamlet.errors import InputError, TooLongError
from beamlet.evaluation.metrics import Scorer
from beamlet.languages.writing_systems import WORD
from beamlet.translator import Translator


class TimedOutput(NamedTuple):
    translations: list[str]
    words_per_second: float | None = None  # of the source


def run(translator: Translator, sources: Sequence[str], **options: Any) -> TimedOutput:
    translator.translate_batch(["Yes.", "No."], **options)  # loading is not translating
    began = time.perf_counter()
    try:
        translations = [result.text for result in translator.translate_batch(sources, **options)]
    except TooLongError as error:
        raise InputError(f"source {error.index + 1}: {error}") from error
    seconds = time.perf_counter() - began
    return TimedOutput(translations, sum(len(WORD.findall(source)) for source in sources) / seconds)


def sweep(
    translator: Translator,
    sources: Sequence[str],
    scorer: Scorer,
    grid: tuple[Sequence[int], Sequence[float]],
    **options: Any,
) -> Iterator[dict[str, Any]]:
    """One row for each beam size and length penalty of `grid`."""
    _, penalties = grid
    # The penalty only chooses among a beam's hypotheses, so greedy search needs one run.
    settings = [(k, alpha) for k, alpha in product(*grid) if k != 1 or alpha == penalties[0]]
    for beam_size, penalty in settings:
        # Refuse a bad setting before minutes go into the others.
        translator.translate_batch([], **options, beam_size=beam_size, length_penalty=penalty)
    for beam_size, penalty in settings:
        found = run(translator, sources, **options, beam_size=beam_size, length_penalty=penalty)
        bleu = scorer.bleu(found.translations)
        yield {
            "beam_size": beam_size,
            "length_penalty": penalty,
            "bleu": bleu.score,
            "length_ratio": bleu.ratio,
            "words_per_second": found.words_per_second,
        }


def best_of(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The highest BLEU and, among equals, the smallest beam."""
    return max(rows, key=lambda row: (row["bleu"], -row["beam_size"]))


def store_defaults(bundle: Bundle, beam_size: int, length_penalty: float) -> None:
    search = replace(bundle.manifest.search, beam_size=beam_size, length_penalty=length_penalty)
    files = {name: bundle.read(name) for name in bundle.manifest.files}
    write_bundle(bundle.path, replace(bundle.manifest, search=search), files, lambda written: None)
