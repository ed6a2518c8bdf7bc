"""A project's entries -> a task for each of its files in one language."""

import glob
import os
import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path

from beamlet.documents.registry import FORMATS, format_of
from beamlet.driver.prose import Site
from beamlet.driver.recognition import output_suffix
from beamlet.driver.report import FileReport
from beamlet.driver.settings import Settings
from beamlet.driver.sources import IN_OUTPUT_FOLDER, folder_tasks
from beamlet.driver.task import FileTask
from beamlet.errors import InputError
from beamlet.io.paths import is_file, is_folder
from beamlet.languages.codes import normalise
from beamlet.options import given_options
from beamlet.project.config import FilesEntry, Project
from beamlet.project.spelling import FIELD, spelt

_WILDCARD = re.compile(r"[*?[]")
_OWN_NAME = re.compile(r"\{(?:path|dir|name|stem)\}")


def entry_settings(
    project: Project, entry: FilesEntry, target: str, project_memory: bool
) -> Settings:
    return Settings(
        source_language=project.source,
        target_language=normalise(target),
        options=given_options({"protect": entry.protect or None}),
        format=entry.format,
        encoding=entry.encoding,
        skip_finished=True,
        syntax=entry.syntax,
        fields=entry.keys,
        skip_fields=entry.skip_keys,
        project_memory=project_memory,
    )


def entry_tasks(
    project: Project, entry: FilesEntry, target: str, settings: Settings, recorded: Collection[Path]
) -> list[FileTask]:
    """`recorded` are the outputs in the lock file, which no glob takes for inputs."""
    given = project.folder / entry.input
    is_shared = FORMATS.get(
        entry.format or format_of(entry.output) or "", FORMATS["text"]
    ).is_multilingual
    fields = FIELD.sub("", entry.output if is_folder(given) else _OWN_NAME.sub("", entry.output))
    if unknown := re.search(r"\{\w*\}", fields):
        raise InputError(
            f"the output {entry.output} cannot hold {unknown[0]}: use {{lang}}, {{locale}} or "
            "{android}, and for a file or a glob also {path}, {dir}, {name} or {stem}"
        )
    if not (FIELD.search(entry.output) or is_shared or len(project.targets) == 1):
        raise InputError(
            f"the output {entry.output} needs {{lang}}, or all languages would share it"
        )

    def is_excluded(path: Path) -> bool:
        name = _name_in(project, path)
        return any(
            fnmatchcase(f"/{name}/", f"*/{pattern.replace('**/', '').strip('/')}/*")
            for pattern in entry.exclude
        )

    outputs = {code: spelt(entry.output, code, entry.spelling) for code in project.targets}
    if is_folder(given):
        folders = [project.folder / output for output in outputs.values()]
        tasks = folder_tasks(
            given, project.folder / outputs[target], settings, folders, is_excluded
        )
        return [task for task in tasks if task.report.reason != IN_OUTPUT_FOLDER]
    if is_file(given):
        base, found, is_glob = given.parent, [given], False
    else:
        base = project.folder / _WILDCARD.split(entry.input)[0].rpartition("/")[0]
        names = glob.glob(entry.input, root_dir=project.folder, recursive=True)  # noqa: PTH207
        found, is_glob = sorted(filter(is_file, (project.folder / name for name in names))), True
    every = {
        (path, code): project.folder / _output(output, path.relative_to(base), is_glob)
        for path in found
        for code, output in outputs.items()
    }
    translations = {output for (path, _), output in every.items() if output != path}
    if is_glob and not is_shared:  # also those whose input or language has gone
        translations.update(recorded)
    if is_glob and FIELD.search(entry.output):
        pattern = re.compile("|".join(map(_as_regex, outputs.values())))
        translations.update(p for p in found if pattern.fullmatch(_name_in(project, p)))
    found = [path for path in found if path not in translations and not is_excluded(path)]
    if not found:
        raise InputError(f"the input {entry.input} matches no file")
    anchors = Site(found).anchors
    return [
        FileTask(FileReport(p, every[p, target]), settings, linked_anchors=anchors) for p in found
    ]


def _name_in(project: Project, path: Path) -> str:
    return Path(os.path.relpath(path, project.folder)).as_posix()


def _as_regex(output: str) -> str:
    """For every name that a glob's output may have."""
    output = Path(output if _OWN_NAME.search(output) else f"{output}/{{path}}").as_posix()
    parts = {
        "{path}": ".+",
        "{dir}/": "(?:.+/)?",
        "{dir}": ".+",
        "{name}": "[^/]+",
        "{stem}": "[^/]+",
    }
    return "".join(
        parts.get(part) or re.escape(part) for part in re.split(r"(\{dir\}/|\{\w+\})", output)
    )


def _output(pattern: str, path: Path, is_glob: bool) -> Path:
    """`path` is the input's, below the last folder before a wildcard."""
    path = path.with_suffix(output_suffix(path))
    if not _OWN_NAME.search(pattern):
        return Path(pattern, path) if is_glob or pattern.endswith("/") else Path(pattern)
    parts = {
        "{path}": path.as_posix(),
        "{dir}": path.parent.as_posix(),
        "{name}": path.name,
        "{stem}": path.stem,
    }
    return Path(_OWN_NAME.sub(lambda field: parts[field[0]], pattern))
