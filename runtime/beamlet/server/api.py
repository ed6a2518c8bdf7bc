"""LibreTranslate's routes, with the shapes of its answers."""

import asyncio
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from beamlet.documents.recognition import TEXT
from beamlet.languages.codes import AUTO, ENGLISH
from beamlet.server import files
from beamlet.server.detection import detect_together, detection_json
from beamlet.server.fields import Fields
from beamlet.server.model_pool import ModelPool
from beamlet.server.offered_languages import StoreWatcher
from beamlet.server.refusals import RefusalError
from beamlet.server.settings import Settings
from beamlet.server.texts import HTML, TextJob

WARNINGS_HEADER = "Beamlet-Warnings"  # a header, because strict clients refuse unknown fields

_FILES_AT_ONCE = 4  # each holds a thread, and a parsed document


class Api:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._store = StoreWatcher(settings.model)
        self._pool = ModelPool(settings.max_models, settings.threads, settings.device)
        self._file_threads = ThreadPoolExecutor(_FILES_AT_ONCE, thread_name_prefix="beamlet-file")
        self._downloads = files.Downloads()

    def close(self) -> None:
        self._pool.close()
        self._file_threads.shutdown()

    async def translate(self, request: Request, fields: Fields) -> Response:
        texts, source, target = fields.texts(), fields.word("source"), fields.word("target")
        job = TextJob(self._pool, fields.word("format", TEXT), fields.alternatives())
        languages = await self._store.languages()
        source, target = languages.source(source), languages.target(target)
        if job.format not in (TEXT, HTML):
            raise RefusalError(400, f"{job.format} format is not supported")
        if source == AUTO:
            answers = await job.detect_and_translate(texts, target, languages)
        else:
            answers = await job.translate(texts, languages.pair(source, target))

        columns: dict[str, list[Any]] = {"translatedText": [answer.text for answer in answers]}
        if source == AUTO:
            columns["detectedLanguage"] = [detection_json(answer.detected) for answer in answers]
        if job.alternatives:
            columns["alternatives"] = [answer.alternatives for answer in answers]
        body = columns if fields.is_batch else {name: only for name, (only,) in columns.items()}
        return _with_warnings(body, (kind for answer in answers for kind in answer.warnings))

    async def translate_file(self, request: Request, fields: Fields) -> Response:
        file, source, target = fields.file(), fields.word("source"), fields.word("target")
        files.check_extension(file)
        languages = await self._store.languages()
        source, target = languages.source(source), languages.target(target)
        run, threads = asyncio.get_running_loop().run_in_executor, self._file_threads
        if source == AUTO:
            source = await run(threads, files.detect_file_language, file, target, languages)
        async with self._pool.translator(languages.pair(source, target)) as translator:
            translated, warnings = await run(threads, files.translate_upload, translator, file)
        url = request.url_for("download_file", token=self._downloads.add(translated))
        return _with_warnings({"translatedFileUrl": str(url)}, warnings)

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
        found = await asyncio.to_thread(detect_together, texts, languages)
        return JSONResponse([detection_json(found)])

    async def languages(self, request: Request) -> Response:
        languages = await self._store.languages()
        return JSONResponse(await asyncio.to_thread(lambda: languages.listing))

    async def health(self, request: Request) -> Response:
        return JSONResponse({"status": "ok"})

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
