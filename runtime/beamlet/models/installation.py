"""Turning a pair from the catalogue, a path or a hub name, into an installed model."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

import numpy as np

from beamlet.bundle.manifest import Manifest
from beamlet.bundle.storage import SINGLE_FILE_SUFFIX, WEIGHTS, Bundle, write_bundle
from beamlet.errors import BundleError, OptionError
from beamlet.languages.codes import serves
from beamlet.marian.bundle import NETWORK, read_bundle
from beamlet.models import names
from beamlet.models.download import download
from beamlet.models.model_index import MODEL_FILE, CatalogueModel, choose_models, read_catalogue
from beamlet.models.staging import move_in, staging_folder
from beamlet.models.store import (
    InstalledModel,
    describe,
    find_installed,
    is_bundle,
)

_FROM_CATALOGUE = "Firefox "  # how the manifest's name starts
_MAX_SIDE_FILE_BYTES = 100_000_000  # a vocabulary or shortlist, whose size no catalogue states
_LABELS = {"source_language", "target_language", "licence"}  # what can be set on a ready bundle


@dataclass(frozen=True)
class InstallProgress:
    """What `add_model` is doing. An exception from the callback cancels it, and leaves no trace."""

    model: str
    stage: Literal["waiting", "downloading", "converting", "added", "kept", "removed"]
    detail: str = ""  # the file that is being downloaded, or the step of the conversion
    done: int = 0  # bytes of that file
    total: int | None = None


InstallCallback = Callable[[InstallProgress], None]


@dataclass(frozen=True)
class Installation:
    """One request to add a model. `settings` are the exporter's keywords that were given."""

    name: str | None
    force: bool
    report: InstallCallback
    settings: dict[str, Any]

    def from_catalogue(
        self, source: str, target: str, size: str | None, timeout: float
    ) -> list[InstalledModel]:
        self._allow_only({"precision", "whole_vocabulary"}, "a pair from the catalogue")
        if serves(source, target):
            raise OptionError(f"{source} and {target} are the same language")
        _converter()  # fail before anything is downloaded
        models = choose_models(read_catalogue(timeout), source, target, size)
        if self.name and len(models) > 1:
            raise OptionError(f"{source}-{target} takes two models: add each with its own --name")
        return [self._add_listed(model, size is not None, timeout) for model in models]

    def from_location(self, location: str) -> InstalledModel:
        name = self.name or names.name_from_location(location)
        is_ready = is_bundle(Path(location)) or location.endswith(SINGLE_FILE_SUFFIX)
        if is_ready:
            self._allow_only(_LABELS, "a bundle, which is converted already")
        with staging_folder(lambda: self.report(InstallProgress(name, "waiting"))) as staging:
            if is_ready:
                _copy_bundle(Path(location), staging / "bundle", self.settings)
            else:
                _converter()(
                    location,
                    staging / "bundle",
                    name=self.name,
                    progress=lambda step: self.report(InstallProgress(name, "converting", step)),
                    **self.settings,
                )
            manifest = Bundle(staging / "bundle").manifest
            if not (self.name or is_ready):
                name = names.name_with_languages(name, manifest)
            if (old := find_installed(names.check_name(name))) and not self.force:
                if (installed := _sound_manifest(old)) == manifest:
                    return self._done(name, old, "kept")
                if not (installed and _is_upgrade(old, staging / "bundle")):
                    raise _name_taken(name)
            return self._done(name, move_in(staging / "bundle", name, staging), "added")

    def _add_listed(
        self, model: CatalogueModel, is_chosen_size: bool, timeout: float
    ) -> InstalledModel:
        name = self.name or names.check_name(model.name)
        origin = f"{_FROM_CATALOGUE}{model.name} {model.architecture}"
        origin += "" if model.is_released else " (unreleased)"
        with staging_folder(lambda: self.report(InstallProgress(name, "waiting"))) as staging:
            if (old := find_installed(name)) and not self.force:
                found = describe(name, old)
                suits = found.origin == origin if is_chosen_size else _same_pair(found, model)
                if suits and not self.settings and _is_current(old):
                    return self._done(name, old, "kept")
                # What came from the catalogue can be fetched again, so it is safe to replace.
                if not (found.origin or "").startswith(_FROM_CATALOGUE + model.name):
                    raise _name_taken(name)
            self._download(model, name, staging / "files", timeout)
            self.report(InstallProgress(name, "converting", "Converting and checking"))
            try:
                _converter()(
                    staging / "files",
                    staging / "bundle",
                    name=origin,
                    licence=model.licence,
                    source_language=model.source,
                    target_language=model.target,
                    **self.settings,
                )
            except BundleError as error:  # which names files that are about to be deleted
                reason = str(error).replace(f"{staging / 'files'}{os.sep}", "")
                raise BundleError(f"the catalogue's {model.name} is unusable: {reason}") from error
            return self._done(name, move_in(staging / "bundle", name, staging), "added")

    def _download(self, model: CatalogueModel, name: str, folder: Path, timeout: float) -> None:
        folder.mkdir()
        for pattern, location in model.files.items():
            file = pattern.format(pair=model.source[:2] + model.target[:2])

            def progress(done: int, total: int | None, file: str = file) -> None:
                self.report(InstallProgress(name, "downloading", file, done, total))

            is_weights = pattern == MODEL_FILE
            download(
                location,
                folder / file,
                max_bytes=model.size if is_weights else _MAX_SIDE_FILE_BYTES,
                sha256=model.sha256 if is_weights else None,
                timeout=timeout,
                progress=progress,
            )

    def _done(self, name: str, path: Path, stage: Literal["added", "kept"]) -> InstalledModel:
        self.report(InstallProgress(name, stage))
        return describe(name, path)

    def _allow_only(self, allowed: set[str], kind: str) -> None:
        if others := sorted(self.settings.keys() - allowed):
            raise OptionError(f"--{others[0].replace('_', '-')} does not apply to {kind}")


def _converter() -> Callable[..., Any]:
    """A plug-in, so that the runtime, and an app frozen from it, needs none of the exporter."""
    from importlib.metadata import entry_points

    found = entry_points(group="beamlet.converters")
    if not (found and find_spec("onnx")):
        raise BundleError(
            'converting a model needs onnx. In Beamlet\'s folder, run: pip install ".[convert]"'
        )
    convert: Callable[..., Any] = next(iter(found)).load()
    return convert


def _copy_bundle(path: Path, output: Path, labels: dict[str, Any]) -> None:
    bundle = Bundle(path)
    for name in bundle.manifest.files:
        if PureWindowsPath(name).name != name:  # which reads both kinds of separator
            raise BundleError(f"cannot load the bundle {path}: {name} lies outside it")
    files = {name: bundle.read(name) for name in bundle.manifest.files}
    write_bundle(output, replace(bundle.manifest, **labels), files, lambda written: None)


def _same_pair(installed: InstalledModel, listed: CatalogueModel) -> bool:
    return installed.source == listed.source and listed.target in installed.targets


def _sound_manifest(path: Path) -> Manifest | None:
    try:
        return Bundle(path).manifest
    except BundleError:
        return None


def _is_current(path: Path) -> bool:
    manifest = _sound_manifest(path)
    return manifest is not None and manifest.has_features


def _is_upgrade(old: Path, new: Path) -> bool:
    """Whether both hold the same weights, and only the first is in an older format."""
    before, after = Bundle(old), Bundle(new)
    if before.manifest.has_features or not after.manifest.has_features:
        return False
    if NETWORK in before.manifest.files and NETWORK in after.manifest.files:
        # Its biases and norms are stored unrounded, and any training changes them.
        first, second = (read_bundle(each).weights for each in (before, after))
        vectors = (name for name in first if first[name].ndim == 1)
        return all(np.array_equal(first[name], second.get(name, ())) for name in vectors)
    return before.manifest.files[WEIGHTS] == after.manifest.files[WEIGHTS]


def _name_taken(name: str) -> OptionError:
    return OptionError(
        f"another model is installed as {name}: replace it with --force, or choose a --name"
    )
