"""Adding, listing and removing models: the Python side of `beamlet models`."""

import os
from pathlib import Path
from typing import Any, Literal, overload

from beamlet.errors import BundleError, OptionError
from beamlet.io.paths import is_file
from beamlet.languages.codes import normalise
from beamlet.models import names
from beamlet.models.download import DEFAULT_TIMEOUT
from beamlet.models.installation import Installation, InstallCallback, InstallProgress
from beamlet.models.model_index import CatalogueModel, read_catalogue
from beamlet.models.staging import move_out, staging_folder
from beamlet.models.store import BUNDLED, InstalledModel, find_installed, installed_models


def add_model(
    source: str | os.PathLike[str],
    *,
    name: str | None = None,
    size: str | None = None,
    force: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    progress: InstallCallback | None = None,
    **conversion: Any,
) -> list[InstalledModel]:
    """Install a pair such as "de-fr", a bundle, a folder of model files or a hub name.

    A pair without English takes two models. `size` is "tiny", "base-memory" or "base". `force`
    replaces a model of the same name. The other keywords are the flags of `beamlet export`.
    """
    location = os.fspath(source)
    if not location:
        raise OptionError("name a pair of languages, such as de-en, or a model")
    settings = {key: value for key, value in conversion.items() if value is not None}
    for key in settings.keys() & {"source_language", "target_language"}:
        settings[key] = normalise(settings[key])
    job = Installation(name and names.check_name(name), force, progress or _ignore, settings)
    if pair := None if _holds_a_model(location) else names.parse_pair(location):
        return job.from_catalogue(*pair, size, timeout)
    if size:
        raise OptionError("--size is for a pair from the catalogue, such as de-en")
    return [job.from_location(location)]


@overload
def list_models(*, available: Literal[False] = False) -> list[InstalledModel]: ...
@overload
def list_models(*, available: Literal[True], timeout: float = ...) -> list[CatalogueModel]: ...
def list_models(
    *, available: bool = False, timeout: float = DEFAULT_TIMEOUT
) -> list[InstalledModel] | list[CatalogueModel]:
    """The installed models or, with `available`, the catalogue, which takes the network."""
    return read_catalogue(timeout) if available else installed_models()


def remove_model(name: str, *, progress: InstallCallback | None = None) -> None:
    """Delete an installed model."""
    report = progress or _ignore
    require_installed(name)
    with staging_folder(lambda: report(InstallProgress(name, "waiting"))) as staging:
        move_out(require_installed(name), staging)
    report(InstallProgress(name, "removed"))


def require_installed(name: str) -> Path:
    if name == BUNDLED:
        raise OptionError("the bundled model is a part of Beamlet, and cannot be removed")
    if not (path := find_installed(name)):
        raise BundleError(f"no model called {name} is installed: see `beamlet models list`")
    return path


def _holds_a_model(location: str) -> bool:
    """Tells a folder of model files from one that merely has a pair's name, such as a corpus."""
    if is_file(location):
        return False
    try:
        files = [file.name for file in Path(location).iterdir()]
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise BundleError(f"cannot read {location}: {error.strerror}") from error
    return any(file.startswith("model") or file.endswith((".json", ".pt")) for file in files)


def _ignore(progress: InstallProgress) -> None:
    pass
