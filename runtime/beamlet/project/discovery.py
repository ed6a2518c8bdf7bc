"""Proposing a `beamlet.toml` from the catalogs and pages that a folder holds."""

import glob
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from beamlet.documents.registry import FORMATS, format_of
from beamlet.errors import InputError
from beamlet.io.decoding import read_chunks
from beamlet.io.paths import size_of
from beamlet.languages.codes import from_locale, is_code_for, normalise, normalise_stored
from beamlet.project.spelling import FIELD, spelt

_NOT_THE_PROJECTS = {
    "node_modules",
    "vendor",
    "venv",
    "site-packages",
    "build",
    "dist",
    "target",
    "site",
}
_DOCS = ("docs", "doc", "documentation")
_CODE = r"[a-z]{2,3}(?:[-_](?:r?[A-Z]{2}|[a-z]{2}|[A-Z][a-z]{3}))?"


class _Proposal(NamedTuple):
    input: str
    output: str


def propose_project(
    folder: str | os.PathLike[str] = ".", source: str = "en", targets: Iterable[str] = ()
) -> str:
    """The text of a `beamlet.toml`. Its targets are those given, or else those that have files."""
    root, source = Path(folder), normalise(source)
    files = list(_files(root))
    proposals = list(
        dict.fromkeys(filter(None, (_catalog(root, name, files, source) for name in files)))
    )
    proposals += _pages(files, source)
    if not proposals:
        raise InputError(f"found no catalog in {source} and no folder of pages under {root}")
    found = {proposal: dict(_languages(root, proposal.output)) for proposal in proposals}
    codes = list(map(normalise, targets)) or sorted(
        {code for own in found.values() for code in own if not is_code_for(code, source)}
    )
    lines = [
        f'source = "{source}"',
        f"targets = {json.dumps(codes)}" + '  # such as ["de", "fr"]' * (not codes),
    ]
    for proposal in proposals:
        lines += [
            "",
            "[[files]]",
            *(f"{k} = {json.dumps(v, ensure_ascii=False)}" for k, v in proposal._asdict().items()),
        ]
        # Or a second file would be made beside the one that people have translated.
        spellings = [
            f'{code} = "{own}"'
            for code, own in sorted(found[proposal].items())
            if code in codes and spelt(proposal.output, code) != FIELD.sub(own, proposal.output)
        ]
        lines += [f"spelling = {{ {', '.join(spellings)} }}"] * bool(spellings)
    return "\n".join(lines) + "\n"


def _files(root: Path) -> Iterator[str]:
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in _NOT_THE_PROJECTS)
        yield from (Path(folder, name).relative_to(root).as_posix() for name in sorted(names))


def _catalog(root: Path, name: str, files: list[str], source: str) -> _Proposal | None:
    is_xml = name.endswith((".xml", ".ts")) and size_of(root / name)
    format = format_of(name, next(read_chunks(root / name)) if is_xml else b"")
    if not (format and FORMATS[format].is_catalog):
        return None
    folder, _, file = name.rpartition("/")
    folder, stem = f"{folder}/" * bool(folder), file.rpartition(".")[0]
    if format == "xcstrings":
        return _Proposal(name, name)
    if format == "android":
        is_default = folder.endswith("values/") and "<string" in (root / name).read_text(
            "utf-8", "replace"
        )
        return _Proposal(name, f"{folder[:-1]}-{{android}}/{file}") if is_default else None
    if file.endswith(".pot"):
        is_nested = any(
            f.startswith(folder) and f.endswith(f"/LC_MESSAGES/{stem}.po") for f in files
        )
        return _Proposal(
            name, folder + (f"{{locale}}/LC_MESSAGES/{stem}.po" if is_nested else "{locale}.po")
        )
    own = rf"(?<![^/._-]){re.escape(source.partition('-')[0])}(?:[-_][A-Z]{{2}})?(?=[/.])"
    if found := list(re.finditer(own, name)):
        has_underscores = format in ("po", "properties", "qt") or re.search(
            r"\.arb$|_locales/", name
        )
        field = "{locale}" if has_underscores or "_" in found[-1][0] else "{lang}"
        return _Proposal(name, name[: found[-1].start()] + field + name[found[-1].end() :])
    if format == "properties" and re.fullmatch(r"(?i)[a-z]*(?:messages|bundle|strings)", stem):
        return _Proposal(name, f"{folder}{stem}_{{locale}}.properties")
    return _Proposal(name, f"{folder}messages.{{lang}}.xlf") if file == "messages.xlf" else None


def _pages(files: list[str], source: str) -> list[_Proposal]:
    proposals = {}
    for name in files:
        if format_of(name) == "markdown":
            *folders, _ = name.split("/")
            if source in folders:
                above = "".join(f"{part}/" for part in folders[: folders.index(source)])
                proposals[above] = _Proposal(above + source, above + "{lang}")
            elif folders and folders[0] in _DOCS:
                proposals.setdefault(
                    f"{folders[0]}/", _Proposal(folders[0], f"{folders[0]}/{{lang}}")
                )
    return list(proposals.values())


def _languages(root: Path, output: str) -> Iterator[tuple[str, str]]:
    """Those that have this output already, each with its spelling there."""
    from beamlet.languages.conventions import cldr_locale

    if not (field := FIELD.search(output)):
        return
    before, after = output[: field.start()], output[field.end() :]
    for name in glob.glob(f"{glob.escape(before)}*{glob.escape(after)}", root_dir=root):  # noqa: PTH207
        code = Path(name).as_posix()[len(before) : len(name) - len(after)]
        standard = re.fullmatch(_CODE, code) and normalise_stored(
            from_locale(re.sub("-r(?=[A-Z])", "-", code))
        )
        if standard and cldr_locale(standard) and (after or len(standard.partition("-")[0]) == 2):
            yield standard, code
