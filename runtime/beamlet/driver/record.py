"""The record of what each output was made from: `.beamlet-outputs`, or a project's `beamlet.lock`.

Each line stands by itself, and they are sorted, so that two branches' records merge well. A run
adds a line at the end before it replaces an output, and another after. So a run that is killed
leaves both states of that output on record. docs/projects.md has the format.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from beamlet.documents.provenance import Origin, SetAside
from beamlet.errors import InputError, OutputError
from beamlet.io.atomic import is_device, locked_folder, replacing
from beamlet.io.jsonl import json_line
from beamlet.io.paths import is_file

HIDDEN_NAME, LOCK_NAME = ".beamlet-outputs", "beamlet.lock"
VERSION = 2

_HEAD, _END = {"beamlet": "record", "version": VERSION}, {"end": True}
_AUTHORS = {"machine": True, "person": False}
_SET_ASIDE = "set aside"


@dataclass
class Listing:
    """One output in one language. Version 1 of the record has no `versions`."""

    versions: list[list[Origin]] = field(default_factory=list)
    set_aside: list[SetAside] = field(default_factory=list)


class Record:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._prefix = os.path.abspath(path.parent)  # noqa: PTH100 (links stay as they are named)
        self._listings, self._is_appendable = _read(path)
        self._has_changed = False
        self._missing: dict[str, list[list[Origin]]] = {}

    def name_of(self, output: Path) -> str:
        return os.path.relpath(output, self._prefix).replace(os.sep, "/")

    def listings(self, output: Path) -> dict[str, Listing]:
        """By language, which is empty if it is unknown."""
        return self._listings.get(self.name_of(output), {})

    def outputs(self) -> Iterator[tuple[Path, str]]:
        for name, listings in self._listings.items():
            yield from ((self.path.parent / name, language) for language in listings)

    def versions_of_missing(self, language: str) -> list[list[Origin]]:
        """Those of the outputs that were moved or deleted."""
        if language not in self._missing:
            self._missing[language] = [
                version
                for name, listings in self._listings.items()
                if language in listings and not is_file(self.path.parent / name)
                for version in listings[language].versions
            ]
        return self._missing[language]

    def take_over(self, output: Path, other: "Record") -> None:
        """Until this one has a line of its own for it."""
        listings = other.listings(output).items()
        self._listings[self.name_of(output)] = {
            code: Listing([[], *old.versions]) for code, old in listings if old.versions
        }

    def begin(
        self, output: Path, language: str, origins: Sequence[Origin], set_aside: Sequence[SetAside]
    ) -> None:
        """Before the output is replaced. What a person wrote must be on the disk by then."""
        event = {
            "writing": [
                self.name_of(output),
                language,
                _in_order(origins),
                [each[:2] for each in set_aside],
            ]
        }
        self._append(event, is_vital=bool(set_aside))

    def confirm(self, output: Path, language: str, is_multilingual: bool = False) -> None:
        self._append({"written": [self.name_of(output), language, is_multilingual]})

    def save(self) -> None:
        """Folds the lines that runs have added into the sorted ones."""
        if self._has_changed:
            with locked_folder(self.path.parent):
                self._rewrite()
            self._has_changed = False

    def _append(self, event: Mapping[str, object], is_vital: bool = False) -> None:
        line = json_line(event)
        _apply(json.loads(line), self._listings)
        self._has_changed = True
        try:
            with locked_folder(self.path.parent):
                if not self._is_appendable:
                    self._rewrite()
                with self.path.open("ab") as file:
                    file.write(f"{line}\n".encode(errors="backslashreplace"))
                    if is_vital:
                        file.flush()
                        os.fsync(file.fileno())
        except OSError as error:
            raise OutputError(f"cannot write {self.path}: {error.strerror}") from error

    def _rewrite(self) -> None:
        """From the file, since another run may have added to it."""
        lines = map(json_line, _lines(_read(self.path)[0]))
        with replacing(self.path, clears_stale=False) as file:
            file.write("".join(f"{line}\n" for line in lines).encode(errors="backslashreplace"))
        self._is_appendable = True


class Records:
    """Those of one run. An output stays on the record that lists it, and else goes on `default`.

    A project's lock file takes over what a hidden record says of its outputs.
    """

    def __init__(self, default: Path | None) -> None:
        self._default = default
        self._opened: dict[str, Record] = {}
        self._above: dict[Path, list[Record]] = {}
        if default:
            self._open(default)

    def for_output(self, output: Path, is_catalog: bool) -> Record | None:
        """With no default, only a catalog gets a new record, beside itself."""
        if is_device(output):
            return None
        listed = next((r for r in self._records_above(output.parent) if r.listings(output)), None)
        if self._default and self._default.name == LOCK_NAME:
            lock = self._open(self._default)
            if listed and not lock.listings(output):
                lock.take_over(output, listed)
            return lock
        if listed or not (self._default or is_catalog):
            return listed
        return self._open(self._default or output.parent / HIDDEN_NAME)

    def outputs(self) -> Iterator[tuple[Path, str]]:
        """Those on the default record, each with its language."""
        return self._open(self._default).outputs() if self._default else iter(())

    def save(self) -> None:
        for record in self._opened.values():
            record.save()

    def _records_above(self, folder: Path) -> list[Record]:
        if folder not in self._above:
            folders = [(own := Path(os.path.abspath(folder))), *own.parents]  # noqa: PTH100
            paths = (each / name for name in (LOCK_NAME, HIDDEN_NAME) for each in folders)
            self._above[folder] = [self._open(path) for path in paths if is_file(path)]
        return self._above[folder]

    def _open(self, path: Path) -> Record:
        name = os.path.abspath(path)  # noqa: PTH100
        if name not in self._opened:
            self._opened[name] = Record(path)
        return self._opened[name]


def listed_outputs(path: Path) -> Sequence[tuple[Path, str]]:
    """Those of a record that may not be there. A project asks once for each folder and language."""
    try:
        status = path.stat()
    except OSError:
        return ()
    version = status.st_ino, status.st_size, status.st_mtime_ns
    return _listed_outputs(path.absolute(), version) if is_file(path) else ()


@lru_cache(maxsize=8)
def _listed_outputs(path: Path, version: object) -> Sequence[tuple[Path, str]]:
    return tuple(Record(path).outputs())


def _in_order(origins: Sequence[Origin]) -> list[Origin]:
    """A page's paragraphs have no keys, and keep their order."""
    return sorted(origins, key=lambda origin: origin.key)


def _lines(listings: dict[str, dict[str, Listing]]) -> Iterator[object]:
    yield _HEAD
    ordered = sorted((name, language) for name in listings for language in listings[name])
    for name, language in ordered:
        listing = listings[name][language]
        yield [name, language]
        for key, source, translation, is_ours in listing.versions[0] if listing.versions else ():
            yield [name, language, key, "machine" if is_ours else "person", source, translation]
        for key, text, _ in dict.fromkeys(listing.set_aside):
            yield [name, language, key, _SET_ASIDE, text]
    yield _END
    for name, language in ordered:
        for origins in listings[name][language].versions[1:]:
            yield {"writing": [name, language, origins, []]}


def _read(path: Path) -> tuple[dict[str, dict[str, Listing]], bool]:
    """Also says whether a line can be added to the file as it is."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return {}, False
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    listings: dict[str, dict[str, Listing]] = {}
    lines = text.split("\n")
    is_version_1 = (
        path.name == HIDDEN_NAME and '"version"' not in lines[0] and "<<<<<<<" not in text
    )
    has_ended = is_version_1
    for number, line in enumerate(lines, 1):
        try:
            value = json.loads(line) if line.strip() else None
            if number == 1 and not is_version_1:
                _check_head(value or {}, path)
            elif value is not None:
                has_ended |= value == _END
                _apply(value, listings)
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            was_cut_short = has_ended and (is_version_1 or number == len(lines))
            if not was_cut_short:
                raise _damaged(path, number, line) from error
    if not has_ended:
        raise _damaged(path, len(lines), "")
    return listings, not is_version_1 and text.endswith("\n")


def _check_head(head: dict[str, int], path: Path) -> None:
    if head["version"] > VERSION:
        raise InputError(f"{path} was written by a newer Beamlet: upgrade this one")


def _apply(line: object, listings: dict[str, dict[str, Listing]]) -> None:
    match line:
        case [str(name), str() | None as language, *rest]:
            if language is None or not rest:  # version 1 adds a line for each change of language
                listings[name] = {k: v for k, v in listings.get(name, {}).items() if v.versions}
            listing = listings.setdefault(name, {}).setdefault(language or "", Listing())
            match rest:
                case [str(key), str(author), str(source), str(translation)]:
                    listing.versions = listing.versions or [[]]
                    listing.versions[0].append(Origin(key, source, translation, _AUTHORS[author]))
                case [str(key), "set aside", str(text)]:
                    listing.set_aside.append(SetAside(key, text))
                case [_, *_]:
                    raise ValueError(line)
        case {"writing": [str(name), str(language), list(origins), list(set_aside)]}:
            listing = listings.setdefault(name, {}).setdefault(language, Listing())
            listing.versions = [*(listing.versions or [[]]), [Origin(*each) for each in origins]]
            listing.set_aside += (SetAside(*each) for each in set_aside)
        case {"written": [str(name), str(language), bool(is_multilingual)]}:
            listing = listings[name][language]
            listing.versions = listing.versions[-1:]
            for other in [] if is_multilingual else [*listings[name].keys() - {language}]:
                listing.set_aside += listings[name].pop(other).set_aside
        case _ if line != _END:
            raise ValueError(line)


def _damaged(path: Path, number: int, line: str) -> InputError:
    if line.startswith(("<<<<<<<", "=======", ">>>>>>>", "|||||||")):
        return InputError(
            f"{path}, line {number}: a merge conflict. Keep the lines of both sides, "
            "remove the markers, and run this again"
        )
    return InputError(
        f"{path}, line {number}: the record is damaged. Restore it from version control, or move "
        "it away: every translation that is there then counts as a person's"
    )
