"""A bundle on disk: a folder, or the same files in one uncompressed zip."""

import hashlib
import json
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import IO, TypeVar

from beamlet.bundle.manifest import READER, SHORTLIST, Manifest
from beamlet.bundle.snapshot import Snapshot
from beamlet.errors import BundleError, OutputError
from beamlet.io.atomic import reason_for

MANIFEST = "manifest.json"
ENCODER = "encoder.onnx"
DECODER = "decoder.onnx"
GRAPHS = (ENCODER, DECODER, SHORTLIST, READER)
WEIGHTS = "weights.bin"
SINGLE_FILE_SUFFIX = ".beamlet"

T = TypeVar("T")

# What zipfile raises for a damaged, encrypted or oddly compressed member.
_UNREADABLE = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


class Bundle:
    """A bundle whose manifest has been read and whose files match their checksums.

    Without `verify`, they are only seen to be there. `read` and `require_sound` check them.
    """

    def __init__(self, path: Path, verify: bool = True) -> None:
        self.path = path.absolute()
        if not path.exists():
            raise BundleError(f"there is no bundle at {path}: make one with `beamlet export`")
        if path.is_dir() and not (path / MANIFEST).exists():
            raise BundleError(
                f"{MANIFEST} is missing in {path}: make a bundle with `beamlet export`"
            )
        try:
            self.manifest = Manifest.from_json(self._read_unchecked(MANIFEST))
        except BundleError as error:
            raise BundleError(f"cannot load the bundle {path}: {error}") from error
        self._refuse(*(self._problem(name, verify) for name in self.manifest.files))

    def read(self, name: str) -> bytes:
        """Always checked, since the file may have changed."""
        data = self._read_unchecked(name)
        if name != MANIFEST:
            self._refuse(self._mismatch(name, hashlib.sha256(data).hexdigest()))
        return data

    @cached_property
    def graphs(self) -> dict[str, bytes]:
        """Kept, as the weights are, so that an open model never needs its files again."""
        return {name: self.read(name) for name in GRAPHS if name in self.manifest.files}

    @cached_property
    def weights(self) -> Snapshot:
        with self._open(WEIGHTS) as file:
            return Snapshot(file)

    def require_sound(self, weights: Snapshot) -> None:
        self._refuse(self._mismatch(WEIGHTS, weights.sha256()))

    def size(self) -> int:
        if self.path.is_file():
            return self.path.stat().st_size
        return sum((self.path / name).stat().st_size for name in [MANIFEST, *self.manifest.files])

    def _read_unchecked(self, name: str) -> bytes:
        with self._open(name) as file:
            return file.read()

    def _refuse(self, *problems: str | None) -> None:
        if listed := "; ".join(filter(None, problems)):
            raise BundleError(
                f"cannot load the bundle {self.path}: {listed}: export or copy it again"
            )

    def _mismatch(self, name: str, digest: str) -> str | None:
        return (
            None if digest == self.manifest.files.get(name) else f"{name} is truncated or altered"
        )

    def _problem(self, name: str, hashes: bool) -> str | None:
        try:
            with self._open(name) as file:
                if not hashes:
                    return None
                digest = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        except BundleError as error:
            return str(error)
        return self._mismatch(name, digest)

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        try:
            if not self.path.is_dir():
                with zipfile.ZipFile(self.path) as archive, archive.open(name) as file:
                    yield file
            elif (self.path / name).resolve().parent == self.path.resolve():
                with (self.path / name).open("rb") as file:
                    yield file
            else:
                raise BundleError(f"{name} lies outside it")
        except (FileNotFoundError, KeyError) as error:
            raise BundleError(f"{name} is missing") from error
        except _UNREADABLE as error:
            raise BundleError(f"{name} is unreadable ({error})") from error


def check_destination(path: Path) -> None:
    """Refuse to replace anything but a bundle, sound or damaged, with nothing else in it."""
    try:
        if not path.exists() or (path.is_file() and path.suffix == SINGLE_FILE_SUFFIX):
            return
        names = {file.name for file in path.iterdir()}
        if not names or names <= {MANIFEST, *json.loads((path / MANIFEST).read_bytes())["files"]}:
            return
    except (OSError, ValueError, KeyError, TypeError):
        pass
    raise OutputError(f"{path} holds something other than a bundle: remove it or choose another")


def write_bundle(
    path: Path,
    manifest: Manifest,
    files: Mapping[str, bytes | bytearray],
    approve: Callable[[Bundle], T],
) -> T:
    """Write beside `path`, and move into place only once `approve` has returned its verdict."""
    check_destination(path)
    checksums = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    contents = {MANIFEST: replace(manifest, files=checksums).to_json(), **files}
    try:
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".beamlet-") as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            (_write_zip if path.suffix == SINGLE_FILE_SUFFIX else _write_folder)(new, contents)
            verdict = approve(Bundle(new))
            try:
                if target.exists():
                    target.rename(old)
                new.rename(target)
            finally:
                if old.exists() and not target.exists():
                    shutil.move(old, target)
    except OSError as error:
        raise OutputError(f"cannot write {path}: {reason_for(error)}") from error
    return verdict


def _write_folder(path: Path, contents: Mapping[str, bytes | bytearray]) -> None:
    path.mkdir()
    for name, data in contents.items():
        (path / name).write_bytes(data)


def _write_zip(path: Path, contents: Mapping[str, bytes | bytearray]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in contents.items():
            archive.writestr(zipfile.ZipInfo(name), data)
