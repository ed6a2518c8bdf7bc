"""The work behind /translate: plain texts or HTML, in one language or several."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from beamlet.documents import parsing
from beamlet.documents.strings import PreparedDocument
from beamlet.languages.detection import SURE_ENOUGH, Detection
from beamlet.results import Translation
from beamlet.server.detection import detect_each
from beamlet.server.model_pool import ModelPool
from beamlet.server.offered_languages import LanguagePair, Languages
from beamlet.translator import Translator

HTML = "html"


class Answer(NamedTuple):
    text: str
    alternatives: Sequence[str] = ()
    warnings: Sequence[str] = ()  # their kinds
    detected: Detection | None = None


class TextJob(NamedTuple):
    """The settings that the texts of one request share."""

    pool: ModelPool
    format: str
    alternatives: int

    async def translate(self, texts: Sequence[str], pair: LanguagePair) -> list[Answer]:
        async with self.pool.translator(pair) as translator:
            if self.format == HTML:
                return await _translate_html(translator, texts)
            n_best = self.alternatives + 1 if self.alternatives else None
            results = await asyncio.wrap_future(translator.submit_batch(texts, n_best=n_best))
            return list(map(_answer, results))

    async def detect_and_translate(
        self, texts: Sequence[str], target: str, languages: Languages
    ) -> list[Answer]:
        """As in the library, a text stays as it is if a mere guess at its language has no model."""
        detected = await asyncio.to_thread(lambda: detect_each(self._prose(texts), languages))
        places: defaultdict[str, list[int]] = defaultdict(list)
        for place, found in enumerate(detected):
            if found and (_is_sure(found) or languages.reaches(found.language, target)):
                places[found.language].append(place)
        answers = list(map(Answer, texts))
        for pair in [languages.pair(source, target) for source in places]:
            group = places[pair.source]
            translated = await self.translate([texts[place] for place in group], pair)
            for place, answer in zip(group, translated, strict=True):
                answers[place] = answer
        return list(map(_with_detection, answers, detected))

    def _prose(self, texts: Sequence[str]) -> Sequence[str]:
        if self.format != HTML:
            return texts
        context = parsing.Context(None, None)
        pages = (parsing.parse_document(text, HTML, "the document", context) for text in texts)
        return [" ".join(unit.text for unit in page.units) for page in pages]


async def _translate_html(translator: Translator, texts: Sequence[str]) -> list[Answer]:
    """A page may take long to parse and to render, so the event loop does neither."""
    pages = await asyncio.to_thread(lambda: [PreparedDocument(translator, t, HTML) for t in texts])
    units = [text for page in pages for text in page.texts]
    results = iter(await asyncio.wrap_future(translator.submit_batch(units)))

    def finish(page: PreparedDocument) -> Answer:
        found = page.finish(list(islice(results, len(page.texts))))
        return Answer(found.text, warnings=[warning.kind for warning in found.warnings])

    return await asyncio.to_thread(lambda: list(map(finish, pages)))


def _answer(result: Translation) -> Answer:
    others = dict.fromkeys(other.text for other in result.alternatives)
    alternatives = [text for text in others if text not in (result.text, "")]
    return Answer(result.text, alternatives, [warning.kind for warning in result.warnings])


def _with_detection(answer: Answer, found: Detection | None) -> Answer:
    doubt = ["language"] if found and not _is_sure(found) else []
    return answer._replace(detected=found, warnings=[*answer.warnings, *doubt])


def _is_sure(found: Detection) -> bool:
    return found.confidence >= SURE_ENOUGH
