"""The languages that the installed models offer, under LibreTranslate's codes."""

import asyncio
import time
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from babel import Locale

from beamlet.errors import BundleError, OptionError
from beamlet.languages.codes import AUTO, is_one_language, normalise, serves
from beamlet.models.routing import plan_route
from beamlet.models.store import describe, installed_models, resolve_model, store_folder
from beamlet.server.refusals import RefusalError

_OLD_CODES = {"zt": "zh-Hant", "pb": "pt-BR"}  # LibreTranslate's own, which it still accepts
_API_CODES = {"zh": "zh-Hans", "fil": "tl"}
_RESCAN_SECONDS = 5
# Those that Mozilla has models for. The server itself never asks its catalogue.
_IN_CATALOGUE = """ar az be bg bn bs ca cs da de el en es et fa fi fr gu he hi hr hu id is it
ja kn ko lt lv ml ms nb nl pl pt ro ru sk sl sq sr sv ta te th tr uk vi zh zh-Hant""".split()  # noqa: SIM905


class BundleVersion(NamedTuple):
    """Tells a bundle from the one that replaces it under the same name."""

    path: Path
    modified: int | None


class LanguagePair(NamedTuple):
    source: str
    target: str
    bundles: Sequence[BundleVersion]  # one, two that meet in English, or none for one language


def api_code(code: str) -> str:
    return _API_CODES.get(code, code)


def addable_languages() -> list[dict[str, str]]:
    return [{"code": api_code(code), "name": _name(code)} for code in _IN_CATALOGUE]


class Languages:
    """What was installed at one moment."""

    def __init__(self, model: Path | None) -> None:
        """With a `model`, only that one."""
        self.models = [describe(model.name, model)] if model else installed_models()
        self.versions = {m.path: BundleVersion(m.path, _modified(m.path)) for m in self.models}
        usable = [model for model in self.models if model.task == "translation"]
        codes = {code for model in usable for code in (model.source, *model.targets)}
        self.codes = sorted(code for code in codes if code and is_one_language(code))
        self._plan = lru_cache(1024)(lambda source, target: plan_route(source, target, self.models))

    def target(self, given: str) -> str:
        """A client's code, in BCP 47."""
        try:
            code = normalise(_OLD_CODES.get(given.lower(), given))
        except OptionError:
            code = None
        if not (code and any(serves(offered, code) for offered in self.codes)):
            raise RefusalError(400, f"{given} is not supported")
        return code

    def source(self, given: str) -> str:
        return AUTO if given.lower() == AUTO else self.target(given)

    def reaches(self, source: str, target: str) -> bool:
        route = self._plan(source, target)
        return route is not None and not any(model.problem for model in route)

    def pair(self, source: str, target: str) -> LanguagePair:
        route = self._plan(source, target)
        if route is None:
            self.target(api_code(source))  # a detected language may be quite unknown
            into, out_of = (f"{_name(code)} ({api_code(code)})" for code in (target, source))
            raise RefusalError(400, f"{into} is not available as a target language from {out_of}")
        return LanguagePair(source, target, [self.versions[model.path] for model in route])

    @cached_property
    def listing(self) -> list[dict[str, Any]]:
        """As in LibreTranslate, each language is among its own targets."""
        by_api_code = {api_code(code): code for code in self.codes}
        return [
            {
                "code": shown,
                "name": _name(source),
                "targets": [to for to, code in by_api_code.items() if self.reaches(source, code)],
            }
            for shown, source in by_api_code.items()
        ]


class StoreWatcher:
    """Keeps up with the models that are added, replaced and removed while the server runs."""

    def __init__(self, model: Path | None) -> None:
        self._model = model and resolve_model(model).absolute()
        self._folder = store_folder()
        self._lock = asyncio.Lock()
        self._scanned = time.monotonic(), _modified(self._folder)
        self._languages = Languages(self._model)
        if self._model:
            (only,) = self._languages.models
            if only.problem or only.task != "translation" or len(self._languages.codes) < 2:
                raise BundleError(only.problem or f"{model} does not name a pair of languages")

    @property
    def only_pair(self) -> tuple[str | None, str | None]:
        """Where just one model is served."""
        model, *others = self._languages.models
        return (
            (None, None) if others or len(model.targets) != 1 else (model.source, model.targets[0])
        )

    async def languages(self) -> Languages:
        """`beamlet models` changes the folder's time. Copying files into a bundle does not."""
        async with self._lock:
            now, modified = time.monotonic(), _modified(self._folder)
            if modified != self._scanned[1] or now > self._scanned[0] + _RESCAN_SECONDS:
                old, new = self._languages, await asyncio.to_thread(Languages, self._model)
                if (new.models, new.versions) != (old.models, old.versions):
                    self._languages = new
                self._scanned = now, modified
            return self._languages


def _name(code: str) -> str:
    return str(Locale("en").languages.get(code.replace("-", "_"), code))


def _modified(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None
