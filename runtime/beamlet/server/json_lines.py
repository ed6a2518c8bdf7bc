"""A long-lived process's side of a pipe: a request on each line of JSON, and an answer for each."""

import json
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing
from functools import partial
from queue import SimpleQueue
from typing import Any, BinaryIO, NamedTuple

from beamlet.driver.strings import PreparedDocument, PreparedTexts
from beamlet.errors import BeamletError, CancelledError, InputError, OptionError
from beamlet.io.jsonl import as_json, json_line
from beamlet.options import given_options
from beamlet.server.per_pair import Resources
from beamlet.text.segment import SegmentTranslation
from beamlet.translator import Translator

MAX_REQUEST_BYTES = 16_000_000
MAX_UNANSWERED = 1024  # past this many lines, reading pauses
_FIELDS = {"id", "text", "texts", "from", "to", "format", "options", "cancel"}
_FAREWELL_SECONDS = 1  # for the last answers, after a signal


def answer_lines(
    translator: Translator, requests: BinaryIO, sink: BinaryIO, resources: Resources | None = None
) -> None:
    """Until `requests` ends and all are answered. This closes the translator."""
    with closing(_Server(translator, sink, resources or Resources())) as server:
        for line in _lines(requests):
            server.receive(line)
        server.answer_the_rest()


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    """The lines that are not blank. Of one that is too long, only the start is kept."""
    while line := stream.readline(MAX_REQUEST_BYTES + 1):
        rest = line
        while len(rest) > MAX_REQUEST_BYTES and not rest.endswith(b"\n"):
            rest = stream.readline(MAX_REQUEST_BYTES + 1)
        if line.strip():
            yield line


class _Pending(NamedTuple):
    """A request whose answer has not been written yet."""

    id: object
    future: Future[list[SegmentTranslation]]
    render: Callable[[list[SegmentTranslation]], dict[str, Any]]


class _Server:
    """The main thread reads and submits. A thread of its own writes, and so may stall freely."""

    def __init__(self, translator: Translator, sink: BinaryIO, resources: Resources) -> None:
        self._translator, self._resources = translator, resources
        self._sink: BinaryIO = getattr(sink, "raw", sink)  # a stalled buffer would block the exit
        self._room = threading.Semaphore(MAX_UNANSWERED)
        self._unanswered: dict[Future[list[SegmentTranslation]], _Pending] = {}
        self._done: SimpleQueue[Future[list[SegmentTranslation]] | None] = SimpleQueue()
        self._write_error: OSError | None = None
        self._writer = threading.Thread(target=self._write_answers, daemon=True)
        self._writer.start()

    def receive(self, line: bytes) -> None:
        request: dict[str, Any] = {}
        try:
            request = _parse(line)
            if "cancel" in request and not {"text", "texts"} & set(request):
                self._cancel(request["cancel"])
                return
            pending = self._submit(request)
        except Exception as error:  # whatever went wrong, the client is waiting for this id
            pending = _Pending(request.get("id"), Future(), _render_all)
            pending.future.set_exception(error)
        self._unanswered[pending.future] = pending
        pending.future.add_done_callback(self._done.put)
        self._take_room()

    def answer_the_rest(self) -> None:
        for _ in range(MAX_UNANSWERED):
            self._take_room()

    def close(self) -> None:
        self._translator.close()
        self._done.put(None)
        self._writer.join(_FAREWELL_SECONDS)

    def _take_room(self) -> None:
        self._room.acquire()
        if self._write_error:
            raise self._write_error

    def _cancel(self, request_id: object) -> None:
        for pending in self._unanswered.copy().values():
            if pending.id == request_id:
                pending.future.cancel()

    def _submit(self, request: dict[str, Any]) -> _Pending:
        if unknown := sorted(set(request) - _FIELDS):
            raise InputError(f'unknown field {unknown[0]!r}; settings go inside "options"')
        options = request.get("options", {})
        if not isinstance(options, dict):
            raise OptionError('"options" must be an object')
        texts = [request["text"]] if "text" in request else request.get("texts")
        if not isinstance(texts, list) or ("text" in request and "texts" in request):
            raise InputError('a request has either "text", a string, or "texts", a list')
        languages = {"source_language": request.get("from"), "to": request.get("to")}
        options = options | given_options(languages)
        options = self._resources.options_for(*self._translator.languages_of(options)) | options
        if "format" in request:
            return self._submit_document(request, options)
        document = PreparedTexts(self._translator, texts, {"scores": True} | given_options(options))
        future = self._start(document)
        render = _render_one if "text" in request else _render_all
        return _Pending(request.get("id"), future, lambda results: render(document.finish(results)))

    def _submit_document(self, request: dict[str, Any], options: dict[str, Any]) -> _Pending:
        if "text" not in request:
            raise InputError('a request with a "format" has one "text"')
        document = PreparedDocument(self._translator, request["text"], request["format"], options)
        future = self._start(document)
        return _Pending(request.get("id"), future, partial(_render_document, document))

    def _start(
        self, document: PreparedTexts | PreparedDocument
    ) -> Future[list[SegmentTranslation]]:
        """A detected language has its own memory and glossary."""
        _, target = self._translator.languages_of(document.options)
        defaults_for = partial(self._resources.options_for, target=target)
        return self._translator.submit_segments(
            document.segments, document.languages, defaults_for, **document.options
        )

    def _write_answers(self) -> None:
        while future := self._done.get():
            pending = self._unanswered.pop(future)
            line = json_line({"id": pending.id, **_answer(pending)}) + "\n"
            unwritten = memoryview(line.encode(errors="backslashreplace"))
            try:
                while unwritten and not self._write_error:
                    unwritten = unwritten[self._sink.write(unwritten) :]
            except OSError as error:
                self._write_error = error
            self._room.release()


def _answer(pending: _Pending) -> dict[str, Any]:
    if pending.future.cancelled():
        return _failure(CancelledError("the translation was cancelled"))
    try:
        return pending.render(pending.future.result())
    except Exception as error:
        return _failure(error)


def _render_one(results: list[SegmentTranslation]) -> dict[str, Any]:
    return {"result": as_json(results[0])}


def _render_all(results: list[SegmentTranslation]) -> dict[str, Any]:
    return {"results": list(map(as_json, results))}


def _render_document(
    document: PreparedDocument, results: list[SegmentTranslation]
) -> dict[str, Any]:
    found = document.finish(results)
    return {"result": {"text": found.text, "warnings": [w._asdict() for w in found.warnings]}}


def _parse(line: bytes) -> dict[str, Any]:
    if len(line) > MAX_REQUEST_BYTES:
        raise InputError(f"a request may have at most {MAX_REQUEST_BYTES:,} bytes")
    try:
        request = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON: {error}") from error
    if not isinstance(request, dict) or not isinstance(request.get("id"), str | int | None):
        raise InputError('a request is a JSON object, and its "id" is a string or a whole number')
    return {name: value for name, value in request.items() if value is not None}


def _failure(error: Exception) -> dict[str, Any]:
    public = (kind for kind in type(error).__mro__ if BeamletError in kind.__bases__)
    return {"error": {"type": next(public, type(error)).__name__, "message": str(error)}}
