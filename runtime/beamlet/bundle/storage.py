"""A bundle on disk: a folder, or the same files in one uncompressed zip."""

import hashlib
import json
import mmap
import shutil
import struct
import tempfile
import zipfile
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, TypeVar

from beamlet.bundle.manifest import Manifest
from beamlet.errors import BundleError, OutputError

MANIFEST = "manifest.json"
ENCODER = "encoder.onnx"
DECODER = "decoder.onnx"
WEIGHTS = "weights.bin"
SINGLE_FILE_SUFFIX = ".beamlet"

T = TypeVar("T")

_ZIP_HEADER = struct.Struct("<26xHH")  # a member's header ends in two lengths: name and extra field


class Bundle:
    """A bundle whose manifest has been read and whose files match their checksums.

    Files named in `unhashed` are only seen to be there, until the caller runs `require_intact`.
    """

    def __init__(self, path: Path, unhashed: Container[str] = ()) -> None:
        self.path = path.absolute()
        if not path.exists():
            raise BundleError(f"there is no bundle at {path}: make one with `beamlet export`")
        if path.is_dir() and not (path / MANIFEST).exists():
            raise BundleError(
                f"{MANIFEST} is missing in {path}: make a bundle with `beamlet export`"
            )
        try:
            self.manifest = Manifest.from_json(self.read(MANIFEST))
        except BundleError as error:
            raise BundleError(f"cannot load the bundle {path}: {error}") from error
        self.require_intact(unhashed)

    def require_intact(self, unhashed: Container[str] = ()) -> None:
        found = (self._check(name, name not in unhashed) for name in self.manifest.files)
        if problems := "; ".join(filter(None, found)):
            raise BundleError(
                f"cannot load the bundle {self.path}: {problems}: export or copy it again"
            )

    def read(self, name: str) -> bytes:
        with self._open(name) as file:
            return file.read()

    def map(self, name: str) -> memoryview:
        """A file of a single-file bundle, paged in only as it is used."""
        with zipfile.ZipFile(self.path) as archive:
            member = archive.getinfo(name)
        if member.compress_type != zipfile.ZIP_STORED:
            return memoryview(self.read(name))
        with self.path.open("rb") as file:
            whole = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
        rest = whole[member.header_offset :]
        start = _ZIP_HEADER.size + sum(_ZIP_HEADER.unpack_from(rest))
        return rest[start : start + member.file_size]

    def require_unchanged(self) -> None:
        """Graphs may be opened later, and must then still be the ones that were checked."""
        if Manifest.from_json(self.read(MANIFEST)).files != self.manifest.files:
            raise BundleError(f"{self.path} has been replaced since it was opened: open it again")

    def size(self) -> int:
        if self.path.is_file():
            return self.path.stat().st_size
        return sum((self.path / name).stat().st_size for name in [MANIFEST, *self.manifest.files])

    def _check(self, name: str, hashes: bool) -> str | None:
        try:
            with self._open(name) as file:
                if not hashes:
                    return None
                digest = hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]
        except BundleError as error:
            return str(error)
        return None if digest == self.manifest.files[name] else f"{name} is truncated or altered"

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
        except (OSError, EOFError, zipfile.BadZipFile) as error:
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
        raise OutputError(f"cannot write {path}: {error.strerror}") from error
    return verdict


def _write_folder(path: Path, contents: Mapping[str, bytes | bytearray]) -> None:
    path.mkdir()
    for name, data in contents.items():
        (path / name).write_bytes(data)


def _write_zip(path: Path, contents: Mapping[str, bytes | bytearray]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in contents.items():
            archive.writestr(zipfile.ZipInfo(name), data)
