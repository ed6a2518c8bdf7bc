"""The work behind /translate: plain texts or HTML, in one language or several."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from beamlet.documents.document import Context
from beamlet.documents.parsing import parse_document
from beamlet.driver.source_language import detect_each
from beamlet.driver.strings import PreparedDocument
from beamlet.languages.codes import AUTO
from beamlet.languages.detection import SURE_ENOUGH, Detection
from beamlet.results import Translation
from beamlet.server.detection import pairs_for
from beamlet.server.model_pool import ModelPool
from beamlet.server.offered_languages import LanguagePair, Languages
from beamlet.server.per_pair import Resources
from beamlet.translator import Translator

HTML = "html"


class Answer(NamedTuple):
    text: str
    alternatives: Sequence[str] = ()
    warnings: Sequence[str] = ()  # their kinds
    detected: Detection | None = None
    result: Translation | None = None  # of a plain text


class TextJob(NamedTuple):
    """The settings that the texts of one request share."""

    pool: ModelPool
    resources: Resources
    format: str
    options: Mapping[str, Any]

    async def translate(
        self, texts: Sequence[str], source: str, target: str, pairs: Sequence[LanguagePair]
    ) -> list[Answer]:
        options = self.resources.options_for(source, target) | dict(self.options)
        async with self.pool.translator(source, target, pairs) as translator:
            if self.format == HTML:
                return await _translate_html(translator, texts, options | {"n_best": None})
            results = await asyncio.wrap_future(translator.submit_batch(texts, **options))
            return list(map(_answer, results))

    async def detect_and_translate(
        self, texts: Sequence[str], target: str, languages: Languages
    ) -> list[Answer]:
        """One language after another, so that a list may have more of them than the pool
        has room."""
        prose = await asyncio.to_thread(self._prose, texts)
        detected = await asyncio.to_thread(detect_each, prose, languages.codes)
        await asyncio.to_thread(pairs_for, prose, detected, target, languages)
        places: defaultdict[str, list[int]] = defaultdict(list)
        answers = [
            Answer(text, detected=found) for text, found in zip(texts, detected, strict=True)
        ]
        for place, found in enumerate(detected):
            if found and (found.language == AUTO or languages.reaches(found.language, target)):
                places[found.language].append(place)
            elif found:
                answers[place] = answers[place]._replace(warnings=["language"])
        for source, group in places.items():
            own = [prose[place] for place in group], [detected[place] for place in group]
            pairs = await asyncio.to_thread(pairs_for, *own, target, languages)
            translated = await self.translate(
                [texts[place] for place in group], source, target, pairs
            )
            for place, answer in zip(group, translated, strict=True):
                found = (
                    Detection(pairs[0].source, SURE_ENOUGH) if source == AUTO else detected[place]
                )
                doubt = ["language"] if found and found.confidence < SURE_ENOUGH else []
                answers[place] = answer._replace(
                    detected=found, warnings=[*answer.warnings, *doubt]
                )
        return answers

    def _prose(self, texts: Sequence[str]) -> Sequence[str]:
        if self.format != HTML:
            return texts
        pages = (parse_document(text, HTML, "the document", Context()) for text in texts)
        return ["\n".join(unit.text for unit in page.units) for page in pages]


async def _translate_html(
    translator: Translator, texts: Sequence[str], options: Mapping[str, Any]
) -> list[Answer]:
    """A page may take long to parse and to render, so the event loop does neither."""
    pages = await asyncio.to_thread(
        lambda: [PreparedDocument(translator, t, HTML, options) for t in texts]
    )
    segments = [segment for page in pages for segment in page.segments]
    languages = [language for page in pages for language in page.languages]
    results = iter(
        await asyncio.wrap_future(translator.submit_segments(segments, languages, **options))
    )

    def finish(page: PreparedDocument) -> Answer:
        found = page.finish(list(islice(results, len(page.segments))))
        return Answer(found.text, warnings=[warning.kind for warning in found.warnings])

    return await asyncio.to_thread(lambda: list(map(finish, pages)))


def _answer(result: Translation) -> Answer:
    others = dict.fromkeys(other.text for other in result.alternatives)
    alternatives = [text for text in others if text not in (result.text, "")]
    return Answer(result.text, alternatives, [w.kind for w in result.warnings], result=result)
