"""The settings of the HTTP server, and the combinations that it refuses."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path

from beamlet.errors import OptionError

ANY_ORIGIN = "*"

_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[^/?#*\s]+")


@dataclass(frozen=True, kw_only=True)
class Settings:
    model: Path | None = None  # to serve alone, in place of the installed ones
    threads: int | None = None
    device: str = "cpu"
    glossary: tuple[str, ...] = ()  # each as `en-fr=terms.tsv`
    memory: tuple[str, ...] = ()
    host: str = "127.0.0.1"
    port: int = 5000  # LibreTranslate's, which its clients assume
    api_key: str | None = field(default=None, repr=False)
    no_api_key: bool = False
    allow_origin: tuple[str, ...] = ()
    allow_host: tuple[str, ...] = ()
    max_models: int = 4
    max_requests: int = 128
    max_request_bytes: int = 1_000_000
    max_file_bytes: int = 10_000_000

    def __post_init__(self) -> None:
        if self.api_key is not None and not self.api_key.strip():
            raise OptionError("the API key is empty")
        if self.api_key and self.no_api_key:
            raise OptionError("--no-api-key contradicts --api-key or BEAMLET_API_KEY")
        if not (is_loopback(self.host) or self.api_key or self.no_api_key):
            raise OptionError(
                f"other machines could reach {self.host!r}: set a key with --api-key or "
                "BEAMLET_API_KEY, or let anyone in with --no-api-key"
            )
        if self.max_models < 2:
            raise OptionError("--max-models must be at least 2, for pairs that go through English")
        for origin in self.origins:
            if origin != ANY_ORIGIN and not _ORIGIN.fullmatch(origin):
                raise OptionError(f"{origin!r} is not an origin, such as https://example.org")

    @property
    def origins(self) -> list[str]:
        """As browsers spell them."""
        return [origin.lower().rstrip("/") for origin in self.allow_origin]


def is_loopback(host: str) -> bool:
    """Other names do not count, since what they resolve to can change."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
