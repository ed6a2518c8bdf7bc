"""One text through the models of its route: one, or two that meet in English."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from beamlet.engine.calls import Job
from beamlet.engine.engine import Engine
from beamlet.errors import BundleError
from beamlet.languages.detection import detect_language, foreign_language
from beamlet.languages.writing_systems import WORD
from beamlet.ranges import Range
from beamlet.results import Alignment, Translation, TranslationWarning
from beamlet.text.glossary import Glossary
from beamlet.text.markup.extraction import undress
from beamlet.text.pipeline import translate_text, translate_whole

SURE_ENOUGH = 0.5  # the detector's confidence, below which it is often wrong


@dataclass(frozen=True)
class Route:
    """The engines of one call, in order, and its settings for the text layer."""

    engines: Sequence[Engine]
    prefix: str = ""
    glossary: Glossary | None = None
    raw: bool = False
    alignments: bool = False

    def translate(self, text: str) -> Job[Translation]:
        """Also warns of a text that is not in the language that the route starts from."""
        result = yield from self.follow(text)
        expected = self.engines[0].manifest.source_language if self.engines else None
        if not self.raw and (found := foreign_language(text, expected)):
            return _warned(result, f"the text seems to be in {found}, not in {expected}")
        return result

    def follow(self, text: str) -> Job[Translation]:
        match self.engines:
            case [only]:
                return (yield from self._step(only, text, self.prefix, self.glossary))
            case [first, second]:
                return (yield from self._pivot(first, second, text))
        return Translation(text)

    def _step(
        self,
        engine: Engine,
        text: str,
        prefix: str,
        glossary: Glossary | None,
        protect_terms: bool = False,
    ) -> Job[Translation]:
        if self.raw:
            return translate_whole(engine, text, prefix, self.alignments)
        return translate_text(engine, text, prefix, glossary, self.alignments, protect_terms)

    def _pivot(self, first: Engine, second: Engine, text: str) -> Job[Translation]:
        """A glossary has no English, so its terms cross both steps as protected spans."""
        english = yield from self._step(first, text, "", self.glossary, protect_terms=True)
        glossary = _kept_terms(self.glossary, undress(text)[0]) if self.glossary else None
        result = yield from self._step(
            second, english.text, self.prefix, glossary, protect_terms=True
        )
        return _compose(english, result)


def translate_detected(
    text: str, candidates: Sequence[str], route_from: Callable[[str], Route]
) -> Job[Translation]:
    """`candidates` are the languages for which models are installed."""
    found = detect_language(text, prefer=candidates)
    if found is None:
        return Translation(text)
    is_sure = found.confidence >= SURE_ENOUGH
    try:
        route = route_from(found.language)
    except BundleError:
        if is_sure:
            raise
        return _warned(Translation(text), "its language is unclear, so the text was left as it is")
    result = replace((yield from route.follow(text)), detected_language=found.language)
    doubt = f"its language is unclear, and was taken to be {found.language}"
    return result if is_sure else _warned(result, doubt)


def _kept_terms(glossary: Glossary, source: str) -> Glossary | None:
    """The translations of the source's terms, each mapped to itself. A bare symbol is no term."""
    plain, _ = undress(source)
    targets = (term.target for term in glossary.find(plain, 0, len(plain)))
    kept = {target: target for target in targets if WORD.search(target)}
    return Glossary(kept) if kept else None


def _warned(result: Translation, message: str) -> Translation:
    return replace(result, warnings=(*result.warnings, TranslationWarning("language", message)))


def _compose(first: Translation, second: Translation) -> Translation:
    """The second step's result, with the warnings of both, and ranges in the first's source."""
    return replace(
        second,
        warnings=tuple(dict.fromkeys(first.warnings + second.warnings)),
        alternatives=tuple(_compose(first, other) for other in second.alternatives),
        sentences=_merged(_chained(first.sentences, second.sentences)),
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
