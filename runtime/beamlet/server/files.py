"""The work behind /translate_file, and the translated files that wait to be downloaded."""

import asyncio
import secrets
from io import BytesIO
from pathlib import Path

from beamlet.documents.jobs import FileJob, FileReport
from beamlet.documents.parsing import FORMATS, Context
from beamlet.documents.reading import read_document
from beamlet.documents.recognition import TEXT, choose_format
from beamlet.io.decoding import decode
from beamlet.languages.detection import SURE_ENOUGH
from beamlet.server.detection import detect_together
from beamlet.server.fields import Upload
from beamlet.server.offered_languages import Languages
from beamlet.server.refusals import RefusalError, invalid
from beamlet.translator import Translator

EXTENSIONS = [".txt", ".xml", *(suffix for kind in FORMATS.values() for suffix in kind.extensions)]
KEEP_SECONDS = 30 * 60
MAX_KEPT_BYTES = 200_000_000
MAX_KEPT_FILES = 1000


def check_extension(file: Upload) -> None:
    if Path(file.name).suffix.lower() not in EXTENSIONS:
        raise invalid("file format not supported")


def detect_file_language(file: Upload, target: str, languages: Languages) -> str:
    format = choose_format(Path(file.name), file.data, None, file.encoding)
    if format == TEXT:
        texts = "".join(decode([file.data], file.name, file.encoding or "utf-8")).splitlines()
    else:
        document = read_document(file.data, format, file.name, file.encoding, Context(None, target))
        texts = [unit.text for unit in document.units]
    found = detect_together(texts, languages)
    if found and found.confidence < SURE_ENOUGH:
        raise invalid("the file's language is unclear: name it as the source")
    return found.language if found else target


def translate_upload(translator: Translator, file: Upload) -> tuple[Upload, list[str]]:
    """The translated file, and the kinds of its warnings."""
    source, sink = Path(file.name), BytesIO()
    report = FileReport(source, None)
    job = FileJob(translator=translator, options={}, encoding=file.encoding)
    job.run(iter([file.data]), sink, report)
    name = f"{source.stem}_{translator.target_language}{source.suffix}"
    return Upload(name, sink.getvalue()), list(report.warnings)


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
