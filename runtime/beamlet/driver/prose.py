"""Which files in a folder are for people to read, and which of the others a site needs."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePath
from urllib.parse import unquote

from beamlet.documents.registry import FORMATS, MAX_FILE_BYTES, format_of
from beamlet.driver.settings import Settings
from beamlet.errors import InputError
from beamlet.io.decoding import read_chunks, read_whole
from beamlet.languages.codes import is_code_for

_FOR_PROGRAMS = re.compile(
    r"(?i)(?:.*[-_.])?(?:requirements|constraints)(?:[-_.].*)?\.txt"
    r"|(?:robots|ads|app-ads|security|cmakelists|cmakecache|runtime|version|licen[cs]e|copying)\.txt"
    r"|(?:package|package-lock|composer|bower|deno|manifest|angular|lerna|nx|turbo|vercel|firebase"
    r"|renovate|[jt]sconfig.*|.*[.-](?:config|schema|lock)|config|schema|openapi|swagger)\.json"
)
_LOCALE_SIGN = re.compile(r"(?i)locale|i18n|l10n|lang|translation|messages|strings|bundle")
_ASSETS = frozenset(
    """png jpg jpeg gif svg webp avif ico bmp css js mjs map woff woff2 ttf otf eot mp3 mp4 ogg webm
    wav webmanifest""".split()  # noqa: SIM905
)
_PAGES = ("markdown", "html")
_FRAGMENT = re.compile(r"""(?<=[\w/)(="'])#([^\s"'<>()\[\]]+)""")
_FILE_NAME = re.compile(r"[\w%+@-]++(?:\.[\w%+@-]++)+")


class Site:
    """The pages among some files, if there are any, and what they link to."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.anchors: set[str] = set()
        self._names: set[str] = set()
        self.has_pages = False
        for path in paths:
            if format_of(path) in _PAGES:
                self.has_pages = True
                with suppress(InputError):  # translating it will report that
                    data = read_whole(read_chunks(path), "", MAX_FILE_BYTES)
                    text = data.decode(errors="replace")
                    self.anchors.update(map(unquote, _FRAGMENT.findall(text)))
                    self._names.update(map(unquote, _FILE_NAME.findall(text)))

    def needs(self, path: Path) -> bool:
        is_asset = path.suffix.lower()[1:] in _ASSETS or path.name == "robots.txt"
        return self.has_pages and (is_asset or path.name.rpartition(" ")[2] in self._names)


def is_prose(path: Path, folder: Path, settings: Settings, site: Site) -> bool:
    """Settings come in the formats that catalogs do, so those must show that they are catalogs."""
    format = format_of(path)
    if path.suffix.lower() in (".xml", ".ts"):
        try:
            format = format_of(path, next(read_chunks(path), b""))
        except InputError:
            return True  # so that translating it reports why it cannot be read
    if format is None or FORMATS[format].converts_to or _FOR_PROGRAMS.fullmatch(path.name):
        return False
    if FORMATS[format].is_streamed and FORMATS[format].has_fields:
        return bool(settings.fields)
    if format in ("yaml", "properties") or (path.suffix.lower() == ".json" and site.has_pages):
        return _is_in_locale(
            PurePath(folder.absolute().name, path.relative_to(folder)), settings, site
        )
    return True


def _is_in_locale(path: PurePath, settings: Settings, site: Site) -> bool:
    names = re.split(r"[._-]", path.stem) + ([] if site.has_pages else list(path.parts[:-1]))
    language = settings.source_language or "en"
    return bool(_LOCALE_SIGN.search(str(path))) or any(is_code_for(n, language) for n in names)
