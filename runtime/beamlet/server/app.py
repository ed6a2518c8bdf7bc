"""The ASGI application: what every request goes through on its way to a route."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from beamlet.server.access import OtherSitesGuard, check_key
from beamlet.server.api import WARNINGS_HEADER, Api
from beamlet.server.fields import Fields, read_fields
from beamlet.server.page import page_files
from beamlet.server.refusals import RefusalError, error_response
from beamlet.server.settings import Settings

_Endpoint = Callable[[Request], Awaitable[Response]]
_Work = Callable[[Request, Fields], Coroutine[Any, Any, Response]]

_CLIENT_LEFT = 499  # nobody receives it


def make_app(api: Api, settings: Settings) -> Starlette:
    admission = _Admission(settings)

    def get(path: str, endpoint: _Endpoint) -> Route:
        return Route(path, _catching(endpoint), name=endpoint.__name__)

    def post(path: str, work: _Work, max_bytes: int) -> Route:
        endpoint = _catching(lambda request: admission.run(work, request, max_bytes))
        return Route(path, endpoint, methods=["POST"])

    routes = [
        post("/translate", api.translate, settings.max_request_bytes),
        post("/detect", api.detect, settings.max_request_bytes),
        post("/translate_file", api.translate_file, settings.max_file_bytes),
        get("/download_file/{token}", api.download_file),
        post("/page/translate", api.translate_for_page, settings.max_request_bytes),
        get("/page/progress/{ticket}", api.file_progress),
        get("/page/languages", api.language_names),
        *(get(path, endpoint) for path, endpoint in page_files()),
        get("/languages", api.languages),
        get("/frontend/settings", api.frontend_settings),
        get("/health", api.health),
    ]
    cors = Middleware(
        CORSMiddleware,
        allow_origins=settings.origins,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        allow_private_network=True,
        expose_headers=[WARNINGS_HEADER],
    )
    return Starlette(
        routes=routes,
        middleware=[Middleware(OtherSitesGuard, settings), cors],
        exception_handlers={HTTPException: lambda request, error: error_response(error)},
    )


class _Admission:
    """A request counts from its first byte, so the limit also bounds the memory of uploads."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._running = 0

    async def run(self, work: _Work, request: Request, max_bytes: int) -> Response:
        if self._running >= self._settings.max_requests:
            problem = f"Slowdown: the server takes {self._running} requests at a time"
            raise RefusalError(429, problem, {"Retry-After": "1"})
        self._running += 1
        try:
            fields = await read_fields(request, max_bytes)
            check_key(fields.values.get("api_key"), self._settings.api_key)
            return await _while_connected(request, work(request, fields))
        finally:
            self._running -= 1


async def _while_connected(request: Request, work: Coroutine[Any, Any, Response]) -> Response:
    """Once the body has been read, the only message left to receive is that the client has gone."""
    working, leaving = asyncio.create_task(work), asyncio.ensure_future(request.receive())
    leaving.add_done_callback(lambda _: working.cancel())
    try:
        return await working
    except asyncio.CancelledError:
        if leaving.done():
            raise ClientDisconnect from None
        raise
    finally:
        leaving.cancel()


def _catching(endpoint: _Endpoint) -> _Endpoint:
    """An error that reached the ASGI server would be logged with its message."""

    async def answer(request: Request) -> Response:
        try:
            return await endpoint(request)
        except ClientDisconnect:
            return Response(status_code=_CLIENT_LEFT)
        except Exception as error:
            return error_response(error)

    return answer
