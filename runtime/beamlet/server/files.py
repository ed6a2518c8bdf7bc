"""The work behind /translate_file, and the translated files that wait to be downloaded."""

import asyncio
import secrets
from collections.abc import Mapping
from contextlib import nullcontext
from io import BytesIO
from pathlib import Path
from threading import Event
from typing import Any

from beamlet.documents.registry import FORMATS
from beamlet.driver.files import run_one
from beamlet.driver.recognition import output_suffix
from beamlet.driver.report import FileReport
from beamlet.driver.running import Run
from beamlet.driver.settings import Settings
from beamlet.driver.source_language import detect_each
from beamlet.driver.task import FileTask
from beamlet.io.decoding import CHUNK_BYTES
from beamlet.server.detection import pairs_for
from beamlet.server.fields import Upload
from beamlet.server.offered_languages import LanguagePair, Languages
from beamlet.server.refusals import RefusalError, invalid
from beamlet.translator import ProgressCallback, Translator

EXTENSIONS = [".xml", ".ts", *(suffix for kind in FORMATS.values() for suffix in kind.extensions)]
KEEP_SECONDS = 30 * 60
MAX_KEPT_BYTES = 200_000_000
MAX_KEPT_FILES = 1000


def check_extension(file: Upload) -> None:
    if Path(file.name).suffix.lower() not in EXTENSIONS:
        raise invalid("file format not supported")


def detect_pairs(
    file: Upload, keywords: Mapping[str, Any], target: str, languages: Languages
) -> list[LanguagePair]:
    settings = Settings(
        target_language=target, encoding=file.encoding, fields=keywords.get("fields", ())
    )
    task = _task(file, settings, BytesIO())
    task.open()
    texts = [unit.text for document in task.documents for unit in document.units]
    return pairs_for(texts, detect_each(texts, languages.codes), target, languages)


def translate_upload(
    translator: Translator,
    file: Upload,
    keywords: Mapping[str, Any],
    progress: ProgressCallback | None,
    cancel: Event,
) -> tuple[Upload, FileReport]:
    sink, source = BytesIO(), Path(file.name)
    task = _task(file, Settings.of(translator, {**keywords, "encoding": file.encoding}), sink)
    report = run_one(Run(translator, progress, cancel), task)
    name = f"{source.stem}_{translator.target_language}{output_suffix(source)}"
    return Upload(name, sink.getvalue()), report


def _task(file: Upload, settings: Settings, sink: BytesIO) -> FileTask:
    """The upload's name is only a name: no file of the server's is looked at."""
    size, report = len(file.data), FileReport(Path(file.name), None)
    chunks = (file.data[start : start + CHUNK_BYTES] for start in range(0, size, CHUNK_BYTES))
    return FileTask(report, settings, chunks=chunks, size=size, sink=lambda: nullcontext(sink))


class Downloads:
    """In memory, so that no text outlives the process. When it is full, the oldest files go."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[Upload, asyncio.TimerHandle]] = {}

    def add(self, file: Upload) -> str:
        """Returns the name to ask for, which cannot be guessed, since downloads take no key."""
        while self._files and not self._has_room(len(file.data)):
            self._remove(next(iter(self._files)))
        token = secrets.token_hex(16) + Path(file.name).suffix
        expiry = asyncio.get_running_loop().call_later(KEEP_SECONDS, self._remove, token)
        self._files[token] = file, expiry
        return token

    def get(self, token: str) -> Upload:
        if token not in self._files:
            raise RefusalError(404, "There is no such file, or it has expired")
        return self._files[token][0]

    def _has_room(self, size: int) -> bool:
        kept = sum(len(file.data) for file, _ in self._files.values())
        return len(self._files) < MAX_KEPT_FILES and kept + size <= MAX_KEPT_BYTES

    def _remove(self, token: str) -> None:
        _, expiry = self._files.pop(token)
        expiry.cancel()
