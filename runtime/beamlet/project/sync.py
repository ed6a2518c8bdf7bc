"""Bringing every translation of a project up to date, or checking that it is."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Event

from beamlet.documents.provenance import Change
from beamlet.driver.record import LOCK_NAME, Records
from beamlet.driver.report import FileReport
from beamlet.driver.running import Run, check_tasks
from beamlet.driver.sources import refuse_clashes
from beamlet.driver.task import FileTask
from beamlet.errors import OptionError
from beamlet.io.paths import StrPath, identity, is_file
from beamlet.languages.codes import normalise
from beamlet.models.routing import require_routes
from beamlet.project.config import FilesEntry, Project, find_config, read_project
from beamlet.project.planning import entry_settings, entry_tasks
from beamlet.project.spelling import spelt
from beamlet.resources.glossary import Glossary
from beamlet.resources.memory import Memory
from beamlet.translator import ProgressCallback, Translator


@dataclass
class SyncReport:
    files: list[FileReport] = field(default_factory=list)
    obsolete: list[Path] = field(default_factory=list)  # outputs whose input is gone; they are left
    is_check: bool = False

    @property
    def changes(self) -> dict[str, Counter[Change]]:
        """For each target: how many entries and paragraphs are new, changed, kept and obsolete."""
        totals: dict[str, Counter[Change]] = {}
        for report in self.files:
            if report.language:
                totals.setdefault(report.language, Counter()).update(report.changes)
        return totals

    @property
    def ok(self) -> bool:
        """No file had an error. For a check, nothing is missing, stale or has wrong arguments."""
        return not any(
            report.error or (self.is_check and (report.is_outdated or report.wrong_arguments))
            for report in self.files
        )


def sync(
    project: StrPath = ".",
    *,
    check: bool = False,
    targets: Iterable[str] | None = None,
    overwrite: Iterable[StrPath] = (),
    project_memory: bool = True,
    threads: int | None = None,
    device: str = "cpu",
    progress: ProgressCallback | None = None,
    cancel: Event | None = None,
    on_file: Callable[[FileReport], None] = lambda report: None,
) -> SyncReport:
    """`project` is a `beamlet.toml`, or a folder in the project.

    With `check`, it writes nothing and needs no model. `overwrite` names outputs, or folders of
    them, to translate afresh, whatever people have written there.
    """
    config = read_project(find_config(Path(project)))
    chosen = _chosen(config, targets)
    records = Records(config.folder / LOCK_NAME)
    planned = {code: _plan(config, code, records, project_memory, [*overwrite]) for code in chosen}
    every = [task.report for plan in planned.values() for _, tasks in plan for task in tasks]
    refuse_clashes([report for report in every if not _is_shared(report)])
    result = SyncReport(obsolete=_obsolete(records, every, chosen), is_check=check)
    if not check:
        installed = [code for code in chosen if normalise(code) not in config.models]
        require_routes(config.source, installed)
    try:
        for code, plan in planned.items():
            tasks = [task for _, own in plan for task in own]
            run = _translated(config, code, plan, threads, device, progress, cancel)
            for report in check_tasks(tasks) if check else run:
                result.files.append(report)
                on_file(report)
    finally:
        records.save()
    return result


_Plan = list[tuple[FilesEntry, list[FileTask]]]


def _chosen(config: Project, targets: Iterable[str] | None) -> list[str]:
    own = {normalise(code): code for code in config.targets}
    wanted = own if targets is None else [normalise(code) for code in targets]
    if unknown := [code for code in wanted if code not in own]:
        raise OptionError(f"{unknown[0]} is not among the project's targets: {', '.join(own)}")
    return [own[code] for code in wanted]


def _plan(
    config: Project,
    target: str,
    records: Records,
    project_memory: bool,
    overwrite: Sequence[StrPath],
) -> _Plan:
    plan, afresh = [], {identity(Path(path)) for path in overwrite} - {None}
    recorded = [path for path, _ in records.outputs()]
    for entry in config.files:
        settings = entry_settings(config, entry, target, project_memory)
        replacing = replace(settings, overwrite=True)
        tasks = entry_tasks(config, entry, target, settings, recorded)
        for task in tasks:
            task.find_record, task.makes_folders = records.for_output, True
            output = task.report.output
            if afresh and output and afresh.intersection(map(identity, (output, *output.parents))):
                task.settings = replacing
        plan.append((entry, tasks))
    return plan


def _translated(
    config: Project,
    target: str,
    plan: _Plan,
    threads: int | None,
    device: str,
    progress: ProgressCallback | None,
    cancel: Event | None,
) -> Iterator[FileReport]:
    code = normalise(target)
    model = config.models.get(code)
    path = config.folder / model if model and os.path.lexists(config.folder / model) else model
    with Translator(
        path, source=config.source, target=code, threads=threads, device=device
    ) as translator:
        for entry, tasks in plan:
            options = tasks[0].settings.options if tasks else {}  # which all of them share
            if glossary := _path_for(config, entry, entry.glossary, target):
                options["glossary"] = Glossary.from_file(glossary, languages=(config.source, code))
            if memory := _path_for(config, entry, entry.memory, target):
                options["memory"] = Memory.from_file(memory, languages=(config.source, code))
        yield from Run(translator, progress, cancel).reports(
            [t for _, tasks in plan for t in tasks]
        )


def _path_for(
    config: Project, entry: FilesEntry, paths: str | dict[str, str], target: str
) -> Path | None:
    """A pattern for all languages need not have a file for each, but must for one."""
    if isinstance(paths, dict):
        return config.folder / paths[normalise(target)] if normalise(target) in paths else None
    every = {code: config.folder / spelt(paths, code, entry.spelling) for code in config.targets}
    is_missing_alone = not os.path.lexists(every[target]) and any(
        map(os.path.lexists, every.values())
    )
    return None if is_missing_alone else every[target]


def _is_shared(report: FileReport) -> bool:
    return report.output is not None and report.output.suffix == ".xcstrings"


def _obsolete(
    records: Records, reports: Sequence[FileReport], targets: Sequence[str]
) -> list[Path]:
    current = {os.path.abspath(report.output) for report in reports if report.output}  # noqa: PTH100
    languages = set(map(normalise, targets))
    return [
        path
        for path, language in records.outputs()
        if language in languages and os.path.abspath(path) not in current and is_file(path)  # noqa: PTH100
    ]
