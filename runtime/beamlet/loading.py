"""Finding a bundle, and the settings that every kind of model is opened with."""

import os
from pathlib import Path

from beamlet.bundle import Bundle
from beamlet.errors import BundleError
from beamlet.search.options import check_range

MAX_THREADS = 1024

_PACKAGE = Path(__file__).parent
_IN_WHEEL = _PACKAGE / "models" / "en-fr"
_IN_CHECKOUT = _PACKAGE.parent.parent / "models" / "en-fr" / "bundle"


def bundled_model() -> Path:
    return _IN_WHEEL if _IN_WHEEL.exists() else _IN_CHECKOUT


def open_bundle(path: str | os.PathLike[str] | None) -> Bundle:
    """The bundle at `path`, or the English to French model that comes with Beamlet."""
    return Bundle(bundled_model() if path is None else Path(path))


def require_translator(bundle: Bundle) -> None:
    if bundle.manifest.target is None:
        raise BundleError(
            f"{bundle.path} is a classifier: use `beamlet classify` or beamlet.Classifier"
        )


def thread_count(threads: int | None) -> int:
    """By default, every core that this process may use."""
    if threads is None:
        return (
            len(os.sched_getaffinity(0))
            if hasattr(os, "sched_getaffinity")
            else os.cpu_count() or 1
        )
    check_range("threads", threads, 1, MAX_THREADS)
    return threads
