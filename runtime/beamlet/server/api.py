"""LibreTranslate's routes, with the shapes of its answers."""

import asyncio
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import Any
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from beamlet.documents.registry import TEXT
from beamlet.driver.source_language import detect_together
from beamlet.io.jsonl import as_json
from beamlet.languages.codes import AUTO, ENGLISH
from beamlet.results import Translation
from beamlet.server import files
from beamlet.server.detection import detection_json
from beamlet.server.fields import Fields
from beamlet.server.model_pool import ModelPool
from beamlet.server.offered_languages import StoreWatcher, addable_languages, api_code
from beamlet.server.per_pair import Resources
from beamlet.server.refusals import RefusalError
from beamlet.server.settings import Settings
from beamlet.server.texts import HTML, Answer, TextJob

WARNINGS_HEADER = "Beamlet-Warnings"  # a header, because strict clients refuse unknown fields

_FILES_AT_ONCE = 4  # each holds a thread, and a parsed document


class Api:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._store = StoreWatcher(settings.model)
        self._resources = Resources(settings.glossary, settings.memory, self._store.only_pair)
        self._pool = ModelPool(settings.max_models, settings.threads, settings.device)
        self._file_threads = ThreadPoolExecutor(_FILES_AT_ONCE, thread_name_prefix="beamlet-file")
        self._downloads = files.Downloads()
        self._progress: dict[str, float] = {}

    def close(self) -> None:
        self._pool.close()
        self._file_threads.shutdown()

    async def translate(self, request: Request, fields: Fields) -> Response:
        format, alternatives = fields.word("format", TEXT), fields.alternatives()
        if format not in (TEXT, HTML):
            raise RefusalError(400, f"{format} format is not supported")
        answers = await self._answers(
            fields, format, {"n_best": alternatives + 1 if alternatives else None}
        )
        columns: dict[str, list[Any]] = {"translatedText": [answer.text for answer in answers]}
        if fields.word("source").lower() == AUTO:
            columns["detectedLanguage"] = [detection_json(answer.detected) for answer in answers]
        if alternatives:
            columns["alternatives"] = [answer.alternatives for answer in answers]
        if self._settings.memory:
            matches = (answer.result and answer.result.match for answer in answers)
            columns["match"] = [match._asdict() if match else None for match in matches]
        body = columns if fields.is_batch else {name: only for name, (only,) in columns.items()}
        return _with_warnings(body, (kind for answer in answers for kind in answer.warnings))

    async def translate_for_page(self, request: Request, fields: Fields) -> Response:
        """Our own page also shows which words match, and each sentence's warnings."""
        answer, *_ = await self._answers(fields, TEXT, {"alignments": True})
        result = answer.result or Translation(answer.text)
        placed = enumerate(result.sentence_warnings)
        warnings = [{"sentence": index, "kind": kind} for index, kinds in placed for kind in kinds]
        body = as_json(result) | {"warnings": warnings}
        detected = answer.detected and api_code(answer.detected.language)
        return JSONResponse(
            body | {"tokens": [], "detected_language": detected, "kinds": answer.warnings}
        )

    async def _answers(self, fields: Fields, format: str, options: dict[str, Any]) -> list[Answer]:
        texts, source, target = fields.texts(), fields.word("source"), fields.word("target")
        job = TextJob(self._pool, self._resources, format, options | fields.glossary())
        languages = await self._store.languages()
        source, target = languages.source(source), languages.target(target)
        if source == AUTO:
            return await job.detect_and_translate(texts, target, languages)
        return await job.translate(texts, source, target, [languages.pair(source, target)])

    async def translate_file(self, request: Request, fields: Fields) -> Response:
        file, source, target = fields.file(), fields.word("source"), fields.word("target")
        files.check_extension(file)
        languages, keywords = await self._store.languages(), fields.of_file()
        source, target = languages.source(source), languages.target(target)
        run, threads = asyncio.get_running_loop().run_in_executor, self._file_threads
        if source == AUTO:
            pairs = await run(threads, files.detect_pairs, file, keywords, target, languages)
        else:
            pairs = [languages.pair(source, target)]
        keywords = (
            self._resources.options_for(pairs[0].source if len(pairs) == 1 else None, target)
            | keywords
        )
        ticket, cancel = fields.word("ticket", "-"), Event()
        self._progress[ticket] = 0.0

        def note(share: float) -> None:
            if ticket in self._progress:
                self._progress[ticket] = share

        try:
            async with self._pool.translator(source, target, pairs) as translator:
                work = partial(files.translate_upload, translator, file, keywords, note, cancel)
                translated, report = await run(threads, work)
        finally:
            cancel.set()
            self._progress.pop(ticket, None)
        url = request.url_for("download_file", token=self._downloads.add(translated))
        return _with_warnings({"translatedFileUrl": str(url)}, report.warnings)

    async def file_progress(self, request: Request) -> Response:
        """The share that is done of an upload, by the `ticket` that its client has made up."""
        return JSONResponse({"done": self._progress.get(request.path_params["ticket"])})

    async def download_file(self, request: Request) -> Response:
        """As an attachment: a page that was shown from here could run its scripts as ours."""
        file = self._downloads.get(request.path_params["token"])
        name = quote(file.name)
        headers = {
            "Content-Disposition": f"attachment; filename=\"{name}\"; filename*=UTF-8''{name}",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        return Response(file.data, headers=headers, media_type="application/octet-stream")

    async def detect(self, request: Request, fields: Fields) -> Response:
        texts, languages = fields.texts(), await self._store.languages()
        found = await asyncio.to_thread(detect_together, texts, languages.codes)
        return JSONResponse([detection_json(found)])

    async def languages(self, request: Request) -> Response:
        languages = await self._store.languages()
        return JSONResponse(await asyncio.to_thread(lambda: languages.listing))

    async def health(self, request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def language_names(self, request: Request) -> Response:
        """For our own page, which also offers those that have no model yet."""
        return JSONResponse(await asyncio.to_thread(addable_languages))

    async def frontend_settings(self, request: Request) -> Response:
        """Apps ask for these to learn whether they need a key, and which files they may send."""
        has_key = self._settings.api_key is not None
        source, target = {"code": AUTO, "name": "Auto Detect"}, {"code": ENGLISH, "name": "English"}
        return JSONResponse(
            {
                "apiKeys": has_key,
                "keyRequired": has_key,
                "charLimit": -1,
                "frontendTimeout": 500,
                "suggestions": False,
                "filesTranslation": True,
                "supportedFilesFormat": files.EXTENSIONS,
                "language": {"source": source, "target": target},
            }
        )


def _with_warnings(body: dict[str, Any], kinds: Iterable[str]) -> Response:
    listed = ", ".join(sorted(set(kinds)))
    return JSONResponse(body, headers={WARNINGS_HEADER: listed} if listed else None)
