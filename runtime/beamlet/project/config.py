"""Reading `beamlet.toml`. A setting that is misspelt, or of the wrong type, is an error."""

import difflib
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from beamlet.errors import InputError, OptionError
from beamlet.io.decoding import decode_whole, read_chunks
from beamlet.io.paths import is_file, is_folder
from beamlet.languages.codes import normalise

CONFIG_NAME = "beamlet.toml"

_MAX_BYTES = 1_000_000
_KINDS = {
    str: "a string",
    list: "a list of strings",
    dict: "a table of strings",
    bool: "true or false",
}
_PATHS = (str, dict)  # one for all languages, which may hold {lang}, or one for each
_SHARED: dict[str, tuple[type, ...]] = {"glossary": _PATHS, "memory": _PATHS, "protect": (list,)}
_OF_PROJECT = {"source": (str,), "targets": (list,), "models": (dict,), **_SHARED}
_OF_ENTRY: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("input", "output", "format", "encoding", "syntax"), (str,)),
    **dict.fromkeys(("exclude", "keys", "skip_keys"), (list,)),
    "spelling": (dict,),
    **_SHARED,
}


@dataclass(frozen=True)
class FilesEntry:
    input: str  # a file, a folder or a glob
    output: str
    exclude: list[str] = field(default_factory=list)
    format: str | None = None
    encoding: str | None = None
    syntax: str | None = None
    protect: list[str] = field(default_factory=list)
    keys: list[str] = field(default_factory=list)
    skip_keys: list[str] = field(default_factory=list)
    glossary: str | dict[str, str] = field(default_factory=dict)
    memory: str | dict[str, str] = field(default_factory=dict)
    spelling: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Project:
    folder: Path  # its paths count from here
    source: str
    targets: list[str]  # as the user spells them
    files: list[FilesEntry]
    models: dict[str, str]  # by target, where the installed ones are not to choose


def find_config(start: Path) -> Path:
    """A file, or else the nearest `beamlet.toml` in a folder or above it."""
    if not is_folder(start):
        return start
    for folder in (start, *start.absolute().parents):
        if is_file(folder / CONFIG_NAME):
            return folder / CONFIG_NAME
    raise InputError(f"there is no {CONFIG_NAME} here or above: `beamlet init` proposes one")


def read_project(path: Path) -> Project:
    try:
        settings = tomllib.loads(decode_whole(read_chunks(path), str(path), "utf-8", _MAX_BYTES))
        return _project(path.parent, settings)
    except (tomllib.TOMLDecodeError, OptionError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error


def _project(folder: Path, settings: dict[str, Any]) -> Project:
    tables = settings.pop("files", None)
    _check(settings, _OF_PROJECT | {"files": ()}, ("source", "targets"), "")
    if not (tables and isinstance(tables, list) and all(isinstance(t, dict) for t in tables)):
        raise OptionError("name the files in one or more [[files]] tables")
    source, targets = normalise(settings["source"]), list(map(normalise, settings["targets"]))
    if source in targets or len(set(targets)) < len(targets):
        raise OptionError("each of the targets must differ from the source, and from the others")
    files = []
    for number, table in enumerate(tables, 1):
        _check(table, _OF_ENTRY, ("input", "output"), f" in [[files]] number {number}")
        shared = {name: settings[name] for name in _SHARED if name in settings}
        files.append(FilesEntry(**_by_language(shared | table, targets)))
    models = _by_language({"models": settings.get("models", {})}, targets)["models"]
    return Project(folder, source, settings["targets"], files, models)


def _check(
    table: Mapping[str, Any],
    kinds: Mapping[str, tuple[type, ...]],
    required: tuple[str, ...],
    place: str,
) -> None:
    for name, value in table.items():
        if name not in kinds:
            close = "".join(f"; try {c!r}" for c in difflib.get_close_matches(name, kinds, n=1))
            raise OptionError(f"unknown setting {name!r}{place}{close}")
        inner = value.values() if isinstance(value, dict) else value if type(value) is list else ()
        if not isinstance(value, kinds[name]) or not all(isinstance(each, str) for each in inner):
            raise OptionError(
                f"{name}{place} must be {' or '.join(map(_KINDS.__getitem__, kinds[name]))}"
            )
    if missing := [name for name in required if not table.get(name)]:
        raise OptionError(f"the setting {missing[0]!r} is missing{place}")


def _by_language(table: Mapping[str, Any], targets: list[str]) -> dict[str, Any]:
    """With the keys of its tables as standard codes, each of which must be a target."""
    checked = dict(table)
    for name, value in table.items():
        if isinstance(value, dict):
            checked[name] = {normalise(code): each for code, each in value.items()}
            if unknown := sorted(checked[name].keys() - set(targets)):
                raise OptionError(f"{name} names {unknown[0]}, which is not among the targets")
    return checked
