"""Which of a translator's models serve a pair of languages. Each is loaded on first use."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from beamlet.engine.loaded_model import LoadedModel
from beamlet.errors import BundleError, CancelledError, OptionError
from beamlet.inference import ForkSafeLock
from beamlet.languages.codes import AUTO, ENGLISH, serves
from beamlet.models.routing import check_source, complete_languages, find_route, source_languages
from beamlet.models.store import resolve_model


class Leg(NamedTuple):
    """One step of a route: a model, and the language that it must write."""

    model: LoadedModel
    target: str | None


class Router:
    """With a `path`, only that model. Otherwise the installed ones, or the bundled one if no
    language is named, neither here nor in a call.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None,
        source: str | None,
        target: str | None,
        device: str,
        threads: int,
        caches: bool = True,
    ) -> None:
        self._load = partial(LoadedModel, device=device, threads=threads, caches=caches)
        self._models: dict[Path, LoadedModel] | None = {}
        self._routes: dict[tuple[str, str], list[Leg]] = {}
        self._sources: dict[str, list[str]] = {}
        self._lock = ForkSafeLock()
        self.is_fixed = path is not None
        self.default: LoadedModel | None = None
        if self.is_fixed or (source is None and target is None):
            self.default = self._model(resolve_model(path).absolute())
        else:
            source, target = complete_languages(source, target)
        self.source, self.target = source, target

    def languages(self, source: str | None, target: str | None) -> tuple[str | None, str | None]:
        """A call's languages, with the translator's for those that it leaves out."""
        source = self.source if source is None else source
        target = self.target if target is None else target
        if self.is_fixed:
            return None if source is None or str(source).lower() == AUTO else source, target
        return (
            (None, None) if (source, target) == (None, None) else complete_languages(source, target)
        )

    def route(self, source: str | None, target: str | None) -> list[Leg]:
        """For what `languages` gave: one leg, two that meet in English, or none at all."""
        if self.default and (self.is_fixed or target is None):
            check_source(self.default.manifest, source)
            return [Leg(self.default, target)]
        assert source and target  # noqa: PT018
        if (source, target) not in self._routes:
            self._set_route(source, target, list(map(self._model, self._find(source, target))))
        return self._routes[source, target]

    def _set_route(self, source: str, target: str, models: Sequence[LoadedModel]) -> None:
        """Models that the router has not loaded itself stay open when it is closed."""
        targets = [ENGLISH, target][2 - len(models) :]
        self._routes[source, target] = list(map(Leg, models, targets))

    def sources_for(self, target: str) -> list[str]:
        if target not in self._sources:
            self._sources[target] = source_languages(target)
        return self._sources[target]

    @property
    def uses_gpu(self) -> bool:
        return any(model.device == "cuda" for model in (self._models or {}).values())

    def close(self) -> None:
        with self._lock:
            models, self._models = self._models or {}, None
        for model in models.values():
            model.close()

    def _find(self, source: str, target: str) -> list[Path]:
        try:
            return find_route(source, target)
        except BundleError as error:
            if not (self.default and source == self.default.manifest.source_language):
                raise
            only = self.default.manifest.target_language
            problem = f"the bundled model cannot translate to {target!r}, only to {only}"
            raise OptionError(f"{problem}, and {error}") from error

    def _model(self, path: Path) -> LoadedModel:
        with self._lock:
            if self._models is None:
                raise CancelledError("the translator is closed")
            if path not in self._models:
                self._models[path] = self._load(path)
            return self._models[path]


class LentRouter(Router):
    """It has the routes that it is given, and loads nothing."""

    def __init__(
        self, source: str, target: str, routes: Mapping[str, Sequence[LoadedModel]]
    ) -> None:
        super().__init__(None, source, target, "cpu", 1)
        assert self.target
        self._sources[self.target] = [self.target, *routes]
        for language, models in {self.target: [], **routes}.items():
            self._set_route(language, self.target, models)

    def _find(self, source: str, target: str) -> list[Path]:
        if serves(source, target):
            return []
        raise BundleError(f"no model here translates {source} to {target}")
