"""Limits on connections, which apply before a request reaches the application or shows a key."""

import asyncio
import json
import sys
from typing import Any

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

MAX_HEAD_BYTES = 65_536  # a request's line and headers
HEAD_SECONDS = 10  # for those to arrive, from the connection's start or from the last answer
BODY_SECONDS = 65  # for the rest of a body that the application has stopped reading
MAX_CONNECTIONS = 512

_SPARE_FILES = 64  # for models, uploads and the log


def connection_limit() -> int:
    """A process that runs out of files cannot accept anyone, and logs each try."""
    if sys.platform == "win32":
        return MAX_CONNECTIONS
    import resource

    files, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return (
        MAX_CONNECTIONS if files < 0 else max(4, min(MAX_CONNECTIONS, (files - _SPARE_FILES) // 2))
    )


class BoundedProtocol(HttpToolsProtocol):
    """uvicorn's own waits for ever for a request's head, and takes one of any size."""

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self._timer: asyncio.TimerHandle | None = None
        self._unparsed = 0  # bytes since the last that were a part of a body

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._wait(HEAD_SECONDS)
        still_open = [each for each in self.connections if not each.transport.is_closing()]
        if len(still_open) > connection_limit():  # whoever has waited longest makes room
            waiting = (
                each for each in still_open if isinstance(each, BoundedProtocol) and each._is_idle
            )
            min(waiting, key=BoundedProtocol._deadline)._refuse(
                503, "The server has too many connections"
            )

    def connection_lost(self, exc: Exception | None) -> None:
        self._wait(None)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        for start in range(0, len(data), MAX_HEAD_BYTES // 16):
            part = data[start : start + MAX_HEAD_BYTES // 16]
            self._unparsed += len(part)
            if self._unparsed > MAX_HEAD_BYTES:
                self._refuse(431, f"Invalid request: its headers exceed {MAX_HEAD_BYTES:,} bytes")
            if self.transport.is_closing():
                return
            super().data_received(part)

    def on_headers_complete(self) -> None:
        self._unparsed = 0
        self._wait(BODY_SECONDS)
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._unparsed = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._wait(HEAD_SECONDS if self._is_idle else None)
        super().on_message_complete()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self._is_idle:
            self._wait(HEAD_SECONDS)

    @property
    def _is_idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def _deadline(self) -> float:
        return self._timer.when() if self._timer else 0

    def _wait(self, seconds: float | None) -> None:
        if self._timer:
            self._timer.cancel()
        problem = "Invalid request: it did not arrive in time"
        self._timer = self.loop.call_later(seconds, self._refuse, 408, problem) if seconds else None

    def _refuse(self, status: int, problem: str) -> None:
        if self._is_idle and not self.transport.is_closing():
            body = json.dumps({"error": problem}).encode()
            head = f"content-type: application/json\r\ncontent-length: {len(body)}\r\n"
            head += "connection: close\r\n\r\n"
            self.transport.write(STATUS_LINE[status] + head.encode() + body)
        self.transport.close()
