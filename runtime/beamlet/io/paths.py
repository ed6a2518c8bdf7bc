"""Questions about a path that never raise, as `pathlib`'s do for a name that is too long."""

import os
import stat
from collections.abc import Hashable
from pathlib import Path

StrPath = str | os.PathLike[str]

is_file = os.path.isfile
is_folder = os.path.isdir


def size_of(path: Path) -> int | None:
    """None for anything but a regular file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None


def identity(path: Path) -> Hashable | None:
    """The same for every name of one file, through links and letter case. None if there is none."""
    try:
        status = path.stat()
    except OSError:
        return None
    # Some network drives give every file the number 0.
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(path.resolve())
