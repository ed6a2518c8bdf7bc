"""The web page: a few static files, which load nothing from elsewhere."""

from collections.abc import Awaitable, Callable, Iterator
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import Response

_FILES = {
    "/": ("index.html", "text/html"),
    "/page/page.css": ("page.css", "text/css"),
    "/page/icon.svg": ("icon.svg", "image/svg+xml"),
    **{
        f"/page/{name}.js": (f"{name}.js", "text/javascript")
        for name in ("api", "page", "text", "file")
    },
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}

_Endpoint = Callable[[Request], Awaitable[Response]]


def page_files() -> Iterator[tuple[str, _Endpoint]]:
    for path, (name, media_type) in _FILES.items():
        yield path, _serving(files(__name__).joinpath(name).read_bytes(), media_type)


def _serving(content: bytes, media_type: str) -> _Endpoint:
    async def page_file(request: Request) -> Response:
        return Response(content, headers=_HEADERS, media_type=media_type)

    return page_file
