"""The installed models: a folder of bundles, each under its name. This side only reads it.

There is no index, so a store can be copied to another machine, and can be read-only there.
"""

import os
from dataclasses import dataclass
from pathlib import Path

from beamlet.bundle.storage import MANIFEST, SINGLE_FILE_SUFFIX, Bundle
from beamlet.errors import BundleError
from beamlet.languages.codes import normalise_stored

BUNDLED = "bundled"  # the name of the model that comes with Beamlet

_PACKAGE = Path(__file__).parents[1]
_IN_WHEEL = _PACKAGE / "models" / "en-fr"
_IN_CHECKOUT = _PACKAGE.parent.parent / "models" / "en-fr" / "bundle"


@dataclass(frozen=True)
class InstalledModel:
    """A model that `-m` and `Translator` know by `name`."""

    name: str
    path: Path
    source: str | None = None
    targets: tuple[str, ...] = ()  # several for some OPUS-MT models
    task: str | None = None
    size: int = 0  # bytes
    licence: str | None = None
    origin: str | None = None  # what its manifest calls it
    problem: str | None = None  # why it cannot be opened, if it cannot


def store_folder() -> Path:
    if chosen := os.environ.get("BEAMLET_MODELS"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_data_path("beamlet", appauthor=False) / "models"


def bundled_model() -> Path:
    return _IN_WHEEL if _IN_WHEEL.exists() else _IN_CHECKOUT


def installed_models() -> list[InstalledModel]:
    """In order of name, with the bundled model last."""
    models = [describe(name, path) for name, path in _entries().items()]
    return [*models, describe(BUNDLED, bundled_model())]


def find_installed(name: str) -> Path | None:
    """Letter case does not count, because it does not on Windows and macOS."""
    entries = _entries()
    alike = (path for other, path in entries.items() if other.lower() == name.lower())
    return entries.get(name) or next(alike, None)


def resolve_model(model: str | os.PathLike[str] | None) -> Path:
    """What `-m` means: a bundle's path, or else an installed name. None is the bundled model."""
    if model is None:
        return bundled_model()
    path = Path(model)
    if len(path.parts) != 1 or is_bundle(path):
        return path
    if found := bundled_model() if path.name == BUNDLED else find_installed(path.name):
        return found
    if os.path.lexists(path):
        return path  # opening it will say what is wrong with it
    raise BundleError(
        f"there is no bundle at {path}, and no installed model of that name: "
        "see `beamlet models list`"
    )


def open_bundle(model: str | os.PathLike[str] | None) -> Bundle:
    return Bundle(resolve_model(model))


def is_bundle(path: Path) -> bool:
    """Whether it is laid out as one, sound or not."""
    if os.path.isdir(path):  # noqa: PTH112 (pathlib raises for a name that is too long)
        return os.path.lexists(path / MANIFEST)
    return path.suffix == SINGLE_FILE_SUFFIX and os.path.lexists(path)


def describe(name: str, path: Path) -> InstalledModel:
    """From the manifest alone. The files are checksummed when the model is opened."""
    try:
        bundle = Bundle(path, verify=False)
        manifest, size = bundle.manifest, bundle.size()
    except (BundleError, OSError) as error:
        return InstalledModel(name, path, problem=str(error))
    targets = map(normalise_stored, manifest.tokenizer.language_tags or [manifest.target_language])
    return InstalledModel(
        name,
        path,
        normalise_stored(manifest.source_language),
        tuple(dict.fromkeys(filter(None, targets))),
        manifest.task,
        size,
        manifest.licence,
        manifest.name,
    )


def _entries() -> dict[str, Path]:
    folder = store_folder()
    try:
        paths = sorted(folder.iterdir())
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise BundleError(f"cannot read the models in {folder}: {error.strerror}") from error
    return {
        path.name.removesuffix(SINGLE_FILE_SUFFIX): path
        for path in paths
        if not path.name.startswith(".") and is_bundle(path)
    }
