"""Writing files so that a failure never costs the user what was there before."""

import os
import secrets
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from glob import escape, glob
from pathlib import Path
from typing import BinaryIO

from beamlet.errors import OutputError

_PARTIAL = ".beamlet-{}.partial"


@contextmanager
def replacing(
    path: Path, clears_stale: bool = True, before_renaming: Callable[[], None] = lambda: None
) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its place only if the block ends without an error.

    `clears_stale` first removes the partial files that killed runs left in that folder.
    """
    try:
        old = _status(path)
        if is_device(path):
            with path.open("ab") as file:
                yield file
        else:
            if clears_stale:
                clear_stale(path)
            real = path.resolve() if path.is_symlink() else path
            yield from _write_then_rename(real, old, before_renaming)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"cannot write {path}: {reason_for(error)}") from error


def is_device(path: Path) -> bool:
    """A device or pipe holds nothing to protect, and /dev/stdout may lead to a file not ours."""
    if os.path.dirname(path) in ("/dev", "/dev/fd"):  # noqa: PTH120
        return True
    return os.path.exists(path) and not os.path.isfile(path)  # noqa: PTH110, PTH113


def make_folder(folder: Path) -> None:
    try:
        if not os.path.isdir(folder):  # noqa: PTH112
            folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"cannot make the folder {folder}: {error.strerror}") from error


@contextmanager
def locked_folder(folder: Path) -> Iterator[None]:
    """Keeps other runs out, where the system can lock a folder."""
    with ExitStack() as stack:
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            _lock(descriptor, wait=True)
        yield


def reason_for(error: OSError) -> str:
    """Why a file could not be changed. Windows says only "Access is denied" of one in use."""
    if sys.platform == "win32" and isinstance(error, PermissionError):
        return "it is read-only, or a program is using it"
    return str(error.strerror)


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None


def _write_then_rename(
    path: Path, old: os.stat_result | None, before_renaming: Callable[[], None]
) -> Iterator[BinaryIO]:
    if old:
        path.open("ab").close()  # a rename would overrule a read-only file
    partial = path.with_name(_PARTIAL.format(secrets.token_hex(4)))
    try:
        with _create_locked(partial) as file:
            if old:
                _copy_permissions(old, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if sys.platform == "win32":  # which renames no open file; elsewhere the lock must last
                file.close()
            before_renaming()
            partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


def _copy_permissions(old: os.stat_result, path: Path) -> None:
    if sys.platform != "win32":
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):  # only root may give a file away
                os.chown(path, owner, group)
    path.chmod(stat.S_IMODE(old.st_mode))


def _create_locked(partial: Path) -> BinaryIO:
    """The lock tells other runs that this one is alive. It ends with the process."""
    while True:
        file = partial.open("xb")
        with suppress(OSError):  # where there are no locks, nobody can take one to clear the file
            _lock(file, wait=True)
        if partial.exists():  # or another run cleared it just before it was locked
            return file
        file.close()


def clear_stale(output: Path) -> None:
    """Removes the partial files that killed runs left beside it."""
    folder = escape(os.path.dirname(os.path.realpath(output)))  # noqa: PTH120
    for partial in map(Path, glob(os.path.join(folder, _PARTIAL.format("[0-9a-f]" * 8)))):  # noqa: PTH118, PTH207
        with suppress(OSError):
            if sys.platform == "win32":  # which refuses to delete a file that is open
                partial.unlink()
            elif stat.S_ISREG(partial.lstat().st_mode):
                with partial.open("r+b") as file:
                    _lock(file, wait=False)
                    partial.unlink()


def _lock(file: BinaryIO | int, wait: bool) -> None:
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
