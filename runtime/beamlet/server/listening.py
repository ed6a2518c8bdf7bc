"""Running the application on uvicorn."""

import logging
import socket
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import NamedTuple

import uvicorn

from beamlet.errors import OptionError
from beamlet.server.api import Api
from beamlet.server.app import make_app
from beamlet.server.connections import BoundedProtocol, connection_limit
from beamlet.server.settings import Settings

# One quotes URLs, where some clients put their text and key. The other quotes broken uploads.
_QUOTING_LOGGERS = ("uvicorn.access", "python_multipart")


class HttpServer(NamedTuple):
    url: str
    run: Callable[[], None]  # until SIGTERM or Ctrl-C, and then until open requests are answered
    stop: Callable[[], None]  # the same as those signals, from another thread


@contextmanager
def listening(settings: Settings) -> Iterator[HttpServer]:
    """Connections are accepted within the block, and answered once the server runs."""
    for name in _QUOTING_LOGGERS:
        logging.getLogger(name).setLevel(logging.CRITICAL)
    logging.getLogger("uvicorn.error").setLevel(logging.ERROR)  # it warns of each bad request
    with closing(Api(settings)) as api, _listen(settings.host, settings.port) as listener:
        config = uvicorn.Config(
            make_app(api, settings),
            access_log=False,
            log_config=None,
            lifespan="off",
            http=BoundedProtocol,
            backlog=connection_limit(),  # asyncio accepts this many before any can be refused
            ws="none",
            server_header=False,
        )
        server = uvicorn.Server(config)
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        yield HttpServer(
            f"http://{host}:{listener.getsockname()[1]}",
            partial(server.run, [listener]),
            partial(setattr, server, "should_exit", True),
        )


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (while")[0]
        raise OptionError(f"cannot listen on port {port} of {host}: {reason}") from error
    # Connections inherit this. Without it, each answer's body waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
