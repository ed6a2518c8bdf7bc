"""Changing the store so that a model is either whole or absent, whatever goes wrong.

One process at a time holds the store's lock, and works in a hidden folder of the store. A model
enters or leaves by a rename. What a killed process left is cleared by the next one.
"""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from beamlet.bundle.storage import ENCODER, SINGLE_FILE_SUFFIX, WEIGHTS, check_destination
from beamlet.errors import OutputError
from beamlet.models.store import find_installed, store_folder

_PREFIX = ".staging-"
_REPLACED = "replaced"  # holds the old model for the moment between two renames


@contextmanager
def staging_folder(on_wait: Callable[[], None]) -> Iterator[Path]:
    """Lock the store, and lend an empty folder on the same disk."""
    import filelock

    store = store_folder()
    try:
        store.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(store / ".lock")
        while True:
            try:
                lock.acquire(timeout=0.5)
                break
            except filelock.Timeout:
                on_wait()
        try:
            for leftover in store.glob(f"{_PREFIX}*"):
                _restore_replaced(leftover)
                shutil.rmtree(leftover, ignore_errors=True)
            with tempfile.TemporaryDirectory("", _PREFIX, store, ignore_cleanup_errors=True) as new:
                yield Path(new)
        finally:
            lock.release()
    except OSError as error:
        raise OutputError(f"cannot change the models in {store}: {error.strerror}") from error


def move_in(bundle: Path, name: str, staging: Path) -> Path:
    """Install a bundle's folder from within `staging`, in place of any model of that name."""
    for file in bundle.iterdir():
        with file.open("rb+") as opened:
            os.fsync(opened.fileno())  # or a power cut could leave the name without the data
    target, old = staging.parent / name, find_installed(name)
    try:
        if old or os.path.lexists(target):
            move_out(old or target, staging / _REPLACED)
        bundle.rename(target)
    finally:
        _restore_replaced(staging)
    return target


def move_out(model: Path, folder: Path) -> None:
    """Into a folder that is about to be deleted. A link goes, and what it points to stays."""
    if model.is_dir() and not any((model / name).exists() for name in (ENCODER, WEIGHTS)):
        check_destination(model)  # BEAMLET_MODELS may name a folder that holds other things too
    folder.mkdir(exist_ok=True)
    try:
        model.rename(folder / model.name)
    except PermissionError as error:  # Windows refuses while a file in it is open
        raise OutputError(
            f"cannot move {model}: it is read-only, or a program is using it"
        ) from error


def _restore_replaced(staging: Path) -> None:
    for old in (staging / _REPLACED).glob("*"):
        name = old.name.removesuffix(SINGLE_FILE_SUFFIX)
        if not find_installed(name):
            old.rename(staging.parent / old.name)
