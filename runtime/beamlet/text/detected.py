"""A text whose language is not given: each stretch goes by the route from its own language."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from beamlet.engine.calls import Job
from beamlet.errors import BundleError
from beamlet.languages.detection import (
    SURE_ENOUGH,
    Detection,
    detect_language,
    foreign_language,
    is_telling,
)
from beamlet.languages.writing_systems import WORD, is_in_script_of
from beamlet.ranges import Range
from beamlet.results import Alignment
from beamlet.text.routes import Route, warned, with_markup_found
from beamlet.text.segment import Segment, SegmentTranslation
from beamlet.text.sentences import Splitter

_SENTENCES_PER_TURN = 64


def translate_detected(
    text: str | Segment, candidates: Sequence[str], route_from: Callable[[str], Route]
) -> Job[SegmentTranslation]:
    """`candidates` are the languages for which models are installed."""
    segment = with_markup_found(text)
    changes: dict[int, Detection] = {}
    for count, change in enumerate(language_changes(segment.text, candidates), 1):
        changes.update([change] if change else [])
        if count % _SENTENCES_PER_TURN == 0:
            yield None
    if len(changes) < 2:
        found = detect_language(segment.text, prefer=candidates)
        return (yield from _translate(text, found, route_from, is_whole=True))
    pieces, results = segment.split(list(changes)[1:]), []
    for piece, found in zip(pieces, changes.values(), strict=True):
        results.append((yield from _translate(piece, found, route_from, is_whole=False)))
    return _joined([piece.without_found_markup() for piece in pieces], results)


def language_changes(
    text: str, candidates: Sequence[str]
) -> Iterator[tuple[int, Detection] | None]:
    """For each sentence, where a new language begins, if one does and the sentence shows it."""
    last: str | None = None
    opening: tuple[str, Detection] | None = None  # a first sentence too short to tell by itself
    end = 0
    for sentence in Splitter(text, []).sentences("en"):
        words, gap = text[slice(*sentence)], text[end : sentence.start]
        found = detect_language(words, prefer=candidates)
        if found and found.language != last and _begins_language(words, found, last):
            if last is None and opening and _is_in_other_script(*opening, found.language):
                yield 0, opening[1]
            yield end + max(map(gap.rfind, " \n\t")) + 1, found
            last = found.language
        elif found and not end:
            opening = words, found
        end = sentence.end
        yield None


def _begins_language(words: str, found: Detection, last: str | None) -> bool:
    if last and _is_in_other_script(words, found, last):
        return True
    # Among short sentences, close relatives are often mistaken for each other.
    return is_telling(words, found) and (last is None or bool(foreign_language(words, last)))


def _is_in_other_script(words: str, found: Detection, language: str) -> bool:
    """A word or two in another script may be a name."""
    is_sentence = found.confidence >= SURE_ENOUGH and len(WORD.findall(words)) > 2
    return is_sentence and not any(is_in_script_of(c, language) for c in words if c.isalpha())


def _translate(
    text: str | Segment,
    found: Detection | None,
    route_from: Callable[[str], Route],
    is_whole: bool,
) -> Job[SegmentTranslation]:
    if found is None:
        return (yield from Route([]).follow(text))
    is_sure = found.confidence >= SURE_ENOUGH
    try:
        route = route_from(found.language)
    except BundleError:
        if is_sure and is_whole:
            raise
        why = (
            f"no model is installed for {found.language}" if is_sure else "its language is unclear"
        )
        return warned((yield from Route([]).follow(text)), f"{why}, so it was left as it is")
    result = replace((yield from route.follow(text)), detected_language=found.language)
    doubt = f"its language is unclear, and was taken to be {found.language}"
    return result if is_sure else warned(result, doubt)


def _joined(sources: list[Segment], results: list[SegmentTranslation]) -> SegmentTranslation:
    """It names the language of the longest stretch that was translated."""
    sentences: list[Alignment] = []
    links: list[Alignment] = []
    starts = (0, 0)
    for source, result in zip(sources, results, strict=True):
        sentences += (_shifted(pair, *starts) for pair in result.sentences)
        links += (_shifted(pair, *starts) for pair in result.alignments)
        starts = starts[0] + len(source.text), starts[1] + len(result.text)
    whole = Segment.joined(result.segment for result in results)
    return replace(
        max(results, key=lambda result: len(result.tokens)),
        text=whole.text,
        codes=whole.codes,
        tokens=tuple(chain.from_iterable(result.tokens for result in results)),
        warnings=tuple(dict.fromkeys(chain.from_iterable(r.warnings for r in results))),
        alternatives=(),
        sentence_warnings=(),
        sentences=tuple(sentences),
        alignments=tuple(links),
    )


def _shifted(pair: Alignment, source: int, target: int) -> Alignment:
    return Alignment(
        Range(pair.source.start + source, pair.source.end + source),
        Range(pair.target.start + target, pair.target.end + target),
    )
