"""One text through the models of its route: one, or two that meet in English."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from beamlet.engine.calls import Job
from beamlet.engine.engine import Engine
from beamlet.languages.detection import foreign_language
from beamlet.languages.writing_systems import WORD
from beamlet.ranges import Range
from beamlet.results import Alignment, MemoryMatch, TranslationWarning
from beamlet.text.glossary import Termbase
from beamlet.text.markup.extraction import check_count, find_invisibles, find_markup, find_protected
from beamlet.text.markup.marks import widened, with_points_unspaced
from beamlet.text.memory.entries import TranslationMemory, best_match
from beamlet.text.memory.exact import exact_match
from beamlet.text.memory.words import bare
from beamlet.text.pipeline import Settings, translate_segment, translate_whole
from beamlet.text.segment import Segment, SegmentTranslation

_LONG_TEXT = 50_000  # characters: scanning them takes long enough to pause between scans


@dataclass(frozen=True)
class Route:
    """The engines of one call, in order, and its settings for the text layer."""

    engines: Sequence[Engine]
    prefix: str = ""
    glossary: Termbase | None = None
    raw: bool = False
    alignments: bool = False
    protect: Sequence[re.Pattern[str]] = ()
    memory: TranslationMemory | None = None

    def translate(self, text: str | Segment) -> Job[SegmentTranslation]:
        """Also warns of a text that is not in the language that the route starts from."""
        result = yield from self.follow(text)
        expected = self.engines[0].manifest.source_language if self.engines else None
        words = text if isinstance(text, str) else text.text
        if not self.raw and (found := foreign_language(words, expected)):
            return warned(result, f"the text seems to be in {found}, not in {expected}")
        return result

    def follow(self, text: str | Segment) -> Job[SegmentTranslation]:
        """Only a bare string is searched for markup. A bare model could not place any code."""
        if self.raw:
            bare = Segment(text) if isinstance(text, str) else text.without_found_markup()
            if not bare.codes:
                return (yield from self._steps(bare, raw=True))
        if recalled := self._recalled(text):
            return recalled
        segment = with_markup_found(text, self.protect)
        if len(segment.text) > _LONG_TEXT:
            yield None
        return as_found(segment, (yield from self._steps(segment, raw=False)))

    def _recalled(self, text: str | Segment) -> SegmentTranslation | None:
        if not (self.memory and self.engines) or self.prefix:
            return None
        found = exact_match(text, self.memory, self.alignments)
        words = text if isinstance(text, str) else text.text
        protected = (match[0] for pattern in self.protect for match in pattern.finditer(words))
        return found if found and all(each in found.text for each in protected) else None

    def _steps(self, segment: Segment, raw: bool) -> Job[SegmentTranslation]:
        match self.engines:
            case [only]:
                settings = Settings(
                    only, self.prefix, self.glossary, self.alignments, memory=self.memory
                )
                return (yield from _step(segment, settings, raw))
            case [first, second]:
                # A glossary has no English, so its terms cross both steps as protected spans.
                settings = Settings(first, "", self.glossary, self.alignments, protect_terms=True)
                english = yield from _step(segment, settings, raw)
                terms = _kept_terms(self.glossary, segment.text) if self.glossary else None
                memory, match = yield from self._in_english(segment, english.sentences)
                settings = settings._replace(
                    engine=second, prefix=self.prefix, glossary=terms, memory=memory
                )
                result = _compose(english, (yield from _step(english.segment, settings, raw)))
                return replace(result, match=match)
        return SegmentTranslation(segment.text, codes=segment.codes)

    def _in_english(
        self, segment: Segment, sentences: Sequence[Alignment]
    ) -> Job[tuple[TranslationMemory | None, MemoryMatch | None]]:
        """The entries that are like its sentences, with their sources through the first model."""
        if not (self.memory and self.engines[1].can_be_steered):
            return None, None
        texts = (bare(segment.slice(*sentence.source)) for sentence in sentences)
        similar = [found for text in texts for found in self.memory.similar(text)]
        pairs = []
        for source, target in dict.fromkeys(
            (bare(each.entry[0]), bare(each.entry[1])) for each in similar
        ):
            english = yield from translate_segment(Segment(source), Settings(self.engines[0]))
            pairs.append((english.text, target))
        return TranslationMemory(reversed(pairs)), best_match(similar)


def with_markup_found(text: str | Segment, protect: Sequence[re.Pattern[str]] = ()) -> Segment:
    segment = find_protected(Segment(text) if isinstance(text, str) else text, protect)
    segment = find_markup(segment) if isinstance(text, str) else find_invisibles(segment)
    check_count(len(segment.codes))
    return with_points_unspaced(segment) if segment.codes else segment


def as_found(source: Segment, result: SegmentTranslation) -> SegmentTranslation:
    """With the markup that was found in the source's text as text again, and ranges to match."""
    target = result.segment
    if not source.codes or (plain := target.without_found_markup()) is target:
        return result

    def moved(pairs: Sequence[Alignment], outer: bool) -> tuple[Alignment, ...]:
        sources = widened([pair.source for pair in pairs], source, outer) if pairs else []
        targets = widened([pair.target for pair in pairs], target, outer) if pairs else []
        return tuple(map(Alignment, sources, targets))

    return replace(
        result,
        text=plain.text,
        codes=plain.codes,
        alternatives=tuple(as_found(source, other) for other in result.alternatives),
        sentences=moved(result.sentences, outer=True),
        alignments=moved(result.alignments, outer=False),
    )


def warned(result: SegmentTranslation, message: str) -> SegmentTranslation:
    return replace(result, warnings=(*result.warnings, TranslationWarning("language", message)))


def _step(segment: Segment, settings: Settings, raw: bool) -> Job[SegmentTranslation]:
    if raw:
        return translate_whole(settings.engine, segment.text, settings.prefix, settings.alignments)
    return translate_segment(segment, settings)


def _kept_terms(glossary: Termbase, source: str) -> Termbase | None:
    """The translations of the source's terms, each mapped to itself. A bare symbol is no term."""
    targets = (term.target for term in glossary.find(source, 0, len(source)))
    kept = {target: target for target in targets if WORD.search(target)}
    return Termbase(kept) if kept else None


def _compose(first: SegmentTranslation, second: SegmentTranslation) -> SegmentTranslation:
    """The second step's result, with the warnings of both, and ranges in the first's source."""
    sentences, both = _merged(_chained(first.sentences, second.sentences)), (first, second)
    kinds = zip_longest(*(result.sentence_warnings for result in both), fillvalue=())
    are_in_step = all(len(result.sentences) == len(sentences) for result in both)
    return replace(
        second,
        sentence_warnings=tuple(own + more for own, more in kinds) if are_in_step else (),
        warnings=tuple(dict.fromkeys(first.warnings + second.warnings)),
        alternatives=tuple(_compose(first, other) for other in second.alternatives),
        sentences=sentences,
        alignments=tuple(dict.fromkeys(_chained(first.alignments, second.alignments))),
    )


def _chained(first: Sequence[Alignment], second: Sequence[Alignment]) -> Iterator[Alignment]:
    """From source to target, wherever the two steps share some English. In `second`'s order."""
    sources_at: defaultdict[int, list[Range]] = defaultdict(list)
    for source, english in first:
        for offset in range(*english):
            sources_at[offset].append(source)
    for english, target in second:
        sources = (source for offset in range(*english) for source in sources_at.get(offset, ()))
        yield from (Alignment(source, target) for source in dict.fromkeys(sources))


def _merged(pairs: Iterator[Alignment]) -> tuple[Alignment, ...]:
    """The steps may split sentences differently. Pairs that overlap on either side become one."""
    merged: list[Alignment] = []
    for source, target in pairs:
        if merged and (
            source.start < merged[-1].source.end or target.start < merged[-1].target.end
        ):
            last = merged.pop()
            source, target = (
                Range(last.source.start, source.end),
                Range(last.target.start, target.end),
            )
        merged.append(Alignment(source, target))
    return tuple(merged)
