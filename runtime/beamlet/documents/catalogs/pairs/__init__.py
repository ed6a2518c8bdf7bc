"""The finished translations in catalogs and TMX files, as pairs to learn from or evaluate on."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from beamlet.documents.catalogs.entry import Entry
from beamlet.documents.catalogs.pairs import tmx
from beamlet.documents.catalogs.pairs.directions import Direction, choose_directions, language_in
from beamlet.documents.catalogs.readings import Readings
from beamlet.documents.document import Context
from beamlet.documents.editing.passage import single_spaced
from beamlet.documents.parsing import decoded, naming, read_catalog
from beamlet.documents.registry import FORMATS, MAX_FILE_BYTES
from beamlet.errors import InputError
from beamlet.io.corpora import Pair
from beamlet.io.decoding import read_whole
from beamlet.io.paths import size_of
from beamlet.io.tables import read_unpacked
from beamlet.text.segment import Segment

_HELD_BYTES = 30_000_000  # more is read twice, in place of being held in memory
_FORMATS = {".po": "po", ".tmx": "tmx", **dict.fromkeys(FORMATS["xliff"].extensions, "xliff")}
# These are not looked for in a folder.
_FORMATS_BY_NAME = {**_FORMATS, ".pot": "po", ".xml": "xliff", ".ts": "qt"}


class _Found(NamedTuple):
    direction: Direction
    entry: Entry
    readings: Readings
    is_own_direction: bool = True

    @property
    def targets(self) -> list[Segment]:
        return [] if self.entry.state == "draft" else list(self.entry.targets)


def is_catalog(path: Path) -> bool:
    """Whether `read_catalog_pairs` is the reader for it."""
    return path.is_dir() or _extension(path) in _FORMATS_BY_NAME


def read_catalog_pairs(
    path: Path,
    source_language: str | None = None,
    target_language: str | None = None,
    reverse: bool = False,
    encoding: str | None = None,
) -> Iterator[Pair]:
    """As `read_segment_pairs`, in plain text: placeholders are spelt out, and other codes
    left out."""
    pairs = read_segment_pairs(path, source_language, target_language, reverse, encoding)
    return ((_plain(source), _plain(target)) for source, target in pairs)


def read_segment_pairs(
    path: Path,
    source_language: str | None = None,
    target_language: str | None = None,
    reverse: bool = False,
    encoding: str | None = None,
) -> Iterator[tuple[Segment, Segment]]:
    """The pairs of a file, or of all such files in a folder and below it.

    They are what translating the file would send to a model: wrapped lines are joined, and
    accelerators are left out. An entry that is fuzzy or unfinished has an empty side, for the
    caller to count. The languages choose among those that the files hold.
    """
    files = files_in(path) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} holds no PO, XLIFF or TMX files")
    offered: dict[Direction, bool] = {}
    is_small = (
        all(f.suffix != ".gz" for f in files) and sum(size_of(f) or 0 for f in files) < _HELD_BYTES
    )
    held = list(_entries(files, encoding)) if is_small else []
    for found in held or _entries(files, encoding):
        if found.entry.sources[0].text and any(target.text for target in found.targets):
            offered[found.direction] = found.is_own_direction or offered.get(found.direction, False)
    wanted = Direction(source_language, target_language)
    chosen = choose_directions(offered, wanted, reverse, str(path))
    for found in held or _entries(files, encoding):
        if found.direction in chosen or not offered:
            for source, target in found.readings.pairs(found.entry, found.targets):
                yield (target, source) if reverse else (source, target)


def _extension(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def files_in(folder: Path) -> list[Path]:
    files = [
        path
        for path in folder.rglob("*")
        if _extension(path) in _FORMATS
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    return sorted(files, key=Path.as_posix)


def _entries(files: list[Path], encoding: str | None) -> Iterator[_Found]:
    for path in files:
        format = _FORMATS_BY_NAME.get(_extension(path), "po")
        with naming(str(path)):
            yield from (
                _of_memory(path, encoding)
                if format == "tmx"
                else _of_catalog(path, format, encoding)
            )


def _of_catalog(path: Path, format: str, encoding: str | None) -> Iterator[_Found]:
    data = read_whole(read_unpacked(path), str(path), MAX_FILE_BYTES)
    context, named = Context(is_corpus=True), language_in(path)
    catalog = read_catalog(decoded(data, format, str(path), encoding), format, context)
    readings = Readings(catalog.entries, catalog.syntaxes, context)
    for entry in catalog.entries:
        if entry.state != "locked":
            source, target = entry.handle.pair.languages if format == "xliff" else catalog.languages
            yield _Found(Direction(source, target or named), entry, readings)


def _of_memory(path: Path, encoding: str | None) -> Iterator[_Found]:
    readings = Readings([], (), Context(is_corpus=True))
    for direction, source, target, is_own_direction in tmx.read(path, encoding):
        yield _Found(
            direction, Entry("", 0, [source], targets=[target]), readings, is_own_direction
        )


def _plain(segment: Segment) -> str:
    return single_spaced(
        "".join(
            part if isinstance(part, str) else part.example or part.spelling
            for part in segment.parts()
            if isinstance(part, str) or part.kind == "placeholder"
        )
    )
