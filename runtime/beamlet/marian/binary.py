"""Marian's two binary formats: a model's named items, and a lexical shortlist.

Both are little-endian, and may be gzipped. docs/firefox.md gives their layouts.
"""

import gzip
import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from beamlet.errors import BundleError

MAX_BYTES = 256 * 2**20  # unpacked; Mozilla's largest file has 60 MB
MAX_TRANSLATIONS = 256  # of one piece in a shortlist; Mozilla keeps 50

Array = NDArray[np.float32]

_GZIP_MAGIC = b"\x1f\x8b"
_MODEL_VERSION = 1
_SHORTLIST_MAGIC = 0xF11A48D5013417F5
_FLOAT32, _BYTES, _INT8 = 0x0404, 0x0101, 0x4101
_MAX_ITEMS = 10_000


@dataclass(frozen=True)
class Lexicon:
    """The target pieces that each source piece may become."""

    always: int  # ids below this are allowed in every sentence
    translations: NDArray[np.integer]  # [source pieces, most translations], padded with id 0

    def allowed(self, source: Sequence[int]) -> list[int]:
        """The ids that a translation of `source` may use."""
        return sorted({*range(self.always), *self.translations[list(source)].ravel().tolist()})

    def with_copies(self) -> "Lexicon":
        """For a shared vocabulary, where any piece may also stay as it is."""
        pieces = np.arange(len(self.translations), dtype=self.translations.dtype)
        return Lexicon(self.always, np.column_stack([self.translations, pieces]))


def read_file(path: Path) -> bytes:
    """A file's contents, unpacked if it is gzipped."""
    try:
        with path.open("rb") as file:
            is_packed = file.peek(len(_GZIP_MAGIC)).startswith(_GZIP_MAGIC)
            data = (gzip.GzipFile(fileobj=file) if is_packed else file).read(MAX_BYTES + 1)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise damaged(path, str(error)) from error
    except OSError as error:
        raise BundleError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > MAX_BYTES:
        raise BundleError(f"{path} is larger than {MAX_BYTES >> 20} MB, unlike any Firefox model")
    if data.startswith(b"version https://git-lfs"):
        raise BundleError(f"{path} is only a Git LFS pointer: fetch the file with `git lfs pull`")
    return data


def damaged(path: Path, cause: str) -> BundleError:
    return BundleError(f"{path} is damaged ({cause}): download it again")


def read_items(path: Path) -> dict[str, Array | bytes]:
    """A model file's items. Int8 ones become float32, and matrices are [outputs, inputs]."""
    reader = _Reader(read_file(path))
    try:
        version, count = reader.numbers("<u8", 2)
        if version != _MODEL_VERSION or count > _MAX_ITEMS:
            raise BundleError(f"{path} is not a model in Marian's binary format")
        headers = [reader.numbers("<u8", 4) for _ in range(count)]
        names = [bytes(reader.take(size)).rstrip(b"\0").decode() for size, *_ in headers]
        shapes = [reader.array("<u4", rank) for _, _, rank, _ in headers]
        reader.take(*reader.numbers("<u8", 1))  # padding
        items = {}
        for name, shape, (_, kind, _, size) in zip(names, shapes, headers, strict=True):
            if kind not in (_FLOAT32, _BYTES, _INT8):
                raise BundleError(
                    f"{path} stores {name!r} as Marian's type {kind:#x}, "
                    "and Beamlet reads only float32 and intgemm8"
                )
            items[name] = _decode(name, kind, shape, _Reader(reader.take(size)))
    except ValueError as error:
        raise damaged(path, str(error)) from error
    return items


def _decode(name: str, kind: int, sizes: np.ndarray, data: "_Reader") -> Array | bytes:
    if len(sizes) not in (1, 2):
        raise ValueError(f"{name!r} has {len(sizes)} dimensions")
    shape = sizes.tolist()
    count, is_embedding = math.prod(shape), name.endswith("Wemb")
    if kind == _BYTES:
        return bytes(data.take(count))
    if kind == _FLOAT32:
        values = data.array("<f4", count).reshape(shape)
        return values if is_embedding else values.T
    integers = data.array("i1", count)
    (multiplier,) = data.array("<f4", 1)
    if not 0 < multiplier < np.inf:
        raise ValueError(f"the multiplier of {name!r} is {multiplier}")
    # An int8 matrix is declared as [inputs, outputs], but is stored transposed.
    return np.asarray(integers / multiplier).reshape(shape if is_embedding else shape[::-1])


def read_lexicon(path: Path, source_pieces: int, target_pieces: int) -> Lexicon:
    reader = _Reader(read_file(path))
    try:
        # The checksum is left alone: it is made with std::hash, which differs between platforms.
        magic, _, always, _, offset_count, id_count = reader.numbers("<u8", 6)
        if magic != _SHORTLIST_MAGIC:
            raise BundleError(f"{path} is not a shortlist in Marian's binary format")
        offsets, ids = reader.array("<i8", offset_count), reader.array("<u4", id_count)
    except ValueError as error:
        raise damaged(path, str(error)) from error
    if not 1 < offset_count <= source_pieces + 1 or ids.max(initial=0) >= target_pieces:
        raise BundleError(f"{path} is damaged, or is the shortlist of another model")
    # Until 2021, Marian ended the table at the last piece that has a translation.
    counts = np.pad(np.diff(offsets), (0, source_pieces + 1 - offset_count))
    if offsets[0] != 0 or offsets[-1] != id_count or counts.min() < 0:
        raise damaged(path, "its offsets are out of order")
    if counts.max() > MAX_TRANSLATIONS:
        raise BundleError(f"{path} gives a piece more than {MAX_TRANSLATIONS} translations")
    translations = np.zeros((source_pieces, counts.max()), np.min_scalar_type(target_pieces - 1))
    translations[np.arange(counts.max()) < counts[:, None]] = ids
    return Lexicon(min(max(always, 1), target_pieces), translations)  # the end mark is id 0


class _Reader:
    def __init__(self, data: bytes | memoryview) -> None:
        self._rest = memoryview(data)

    def take(self, size: int) -> memoryview:
        if size > len(self._rest):
            raise ValueError("it ends too early")
        taken, self._rest = self._rest[:size], self._rest[size:]
        return taken

    def array(self, dtype: str, count: int) -> np.ndarray:
        return np.frombuffer(self.take(count * np.dtype(dtype).itemsize), dtype)

    def numbers(self, dtype: str, count: int) -> list[int]:
        return list(self.array(dtype, count).tolist())
