"""Who may use the server: the API key, and keeping out the pages that a browser has open."""

from secrets import compare_digest
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from beamlet.server.refusals import RefusalError
from beamlet.server.settings import ANY_ORIGIN, Settings, is_loopback


def check_key(given: object, expected: str | None) -> None:
    if expected is None:
        return
    if not given:
        raise RefusalError(400, "Please contact the server operator to get an API key")
    if not compare_digest(ascii(given), ascii(expected)):  # it takes no other characters
        raise RefusalError(403, "Invalid API key")


class OtherSitesGuard:
    """CORS only hides the answer from a page, which could still post a form. This refuses it.

    A page can also point its own domain at loopback (DNS rebinding). Its requests then count as
    same-origin, and only their Host header gives them away.
    """

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._origins = set(settings.origins)
        self._hosts = set(map(_host_name, settings.allow_host))
        self._checks_host = is_loopback(settings.host) or bool(self._hosts)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        problem = self._problem(Headers(scope=scope))
        app = RefusalError(403, problem).response() if problem else self._app
        await app(scope, receive, send)

    def _problem(self, headers: Headers) -> str | None:
        origin, host = headers.get("origin"), _host_name(headers.get("host", "localhost"))
        # Our own page's origin is the name that the request was sent to, which is checked below.
        is_own = (
            origin is not None
            and origin.lower().partition("://")[2] == headers.get("host", "?").lower()
        )
        if (
            origin is not None
            and not is_own
            and self._origins.isdisjoint({origin.lower(), ANY_ORIGIN})
        ):
            return f"Pages from {origin} may not use this server: see --allow-origin"
        if self._checks_host and not (is_loopback(host) or host in self._hosts):
            return f"This server does not answer to the name {host}: see --allow-host"
        return None


def _host_name(authority: str) -> str:
    """Without the port, and without the brackets of an IPv6 address."""
    try:
        return urlsplit(f"//{authority}").hostname or authority
    except ValueError:
        return authority
