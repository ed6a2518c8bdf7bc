"""The finished translations in PO, XLIFF and TMX files, as pairs to train or evaluate on."""

import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from beamlet.documents.catalogs.pairs.directions import Direction, choose_directions
from beamlet.documents.catalogs.pairs.entries import TranslatedEntry
from beamlet.documents.document import MalformedError
from beamlet.documents.editing.passage import single_spaced
from beamlet.documents.messages.message import Message
from beamlet.errors import InputError
from beamlet.io.corpora import Pair

_XLIFF = (".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff")
_READERS = {".po": "po", ".tmx": "tmx", **dict.fromkeys(_XLIFF, "xliff")}
_READERS_BY_NAME = {**_READERS, ".pot": "po", ".xml": "xliff"}  # not looked for in a folder
_ACCELERATED_WORD = re.compile(r"</?x0>")


def is_catalog(path: Path) -> bool:
    """Whether `read_catalog_pairs` is the reader for it."""
    return path.is_dir() or _extension(path) in _READERS_BY_NAME


def read_catalog_pairs(
    path: Path,
    source_language: str | None = None,
    target_language: str | None = None,
    reverse: bool = False,
    encoding: str | None = None,
) -> Iterator[Pair]:
    """The pairs of a file, or of all such files in a folder and below it.

    Their text is what translating the file would send to a model: wrapped lines are joined, and
    accelerators and formatting codes are left out. An entry that is fuzzy or unfinished has an
    empty side, for the caller to count. The languages choose among those that the files hold.
    """
    files = _files_in(path) if path.is_dir() else [path]
    offered: dict[Direction, bool] = {}
    for entry in _entries(files, encoding):
        if entry.source and entry.target:
            offered[entry.direction] = entry.is_own_direction or offered.get(entry.direction, False)
    wanted = Direction(source_language, target_language)
    chosen = choose_directions(offered, wanted, reverse, str(path))
    for entry in _entries(files, encoding):
        if entry.direction in chosen or not offered:
            for source, target in _as_translated(entry):
                yield (target, source) if reverse else (source, target)


def _extension(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _files_in(folder: Path) -> list[Path]:
    files = [
        path
        for path in folder.rglob("*")
        if _extension(path) in _READERS
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"{folder} holds no PO, XLIFF or TMX files")
    return sorted(files, key=Path.as_posix)


def _entries(files: list[Path], encoding: str | None) -> Iterator[TranslatedEntry]:
    for path in files:
        reader = import_module(f"{__name__}.{_READERS_BY_NAME.get(_extension(path), 'po')}")
        try:
            yield from reader.read(path, encoding)
        except MalformedError as error:
            raise InputError(f"{path}{':' if error.line is None else ','} {error}") from error


def _as_translated(entry: TranslatedEntry) -> Iterator[Pair]:
    """The parts of a message, such as the lines of a help text, if both sides have as many."""
    message = Message(entry.source, in_gtk_catalog=entry.is_gtk)
    sources, target = message.texts, entry.target
    if any(map(_ACCELERATED_WORD.search, sources)):
        mark = "&" if entry.source.count("&") > "".join(sources).count("&") else "_"
        target = _without_accelerator(target, mark, "".join(sources))
    targets = Message(target).texts_numbered_as(message)
    if len(sources) != len(targets) or not sources:
        sources, targets = [" ".join(sources)], [" ".join(targets)]
    for texts in zip(sources, targets, strict=True):
        first, second = (single_spaced(_ACCELERATED_WORD.sub("", text)) for text in texts)
        yield first, second


def _without_accelerator(label: str, mark: str, source: str) -> str:
    """A translator may mark any letter or, as in Chinese and Japanese, add one in brackets."""
    names = re.findall(rf"\b[^\W_]++{mark}\w+", source)  # such as user_id, whose mark is its own
    marks = rf" ?\({mark}\w\)|(?<!{mark}){mark}(?!\w+;)(?=[^\W_])"
    found = re.finditer("|".join([*map(re.escape, names), f"({marks})"]), label)
    return next((label[: m.start()] + label[m.end() :] for m in found if m[1]), label)
