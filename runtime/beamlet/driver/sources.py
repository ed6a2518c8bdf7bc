"""Finding the files of a run, and giving each an output that costs no other file its content."""

import os
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from pathlib import Path

from beamlet.driver.prose import Site, is_prose
from beamlet.driver.recognition import output_suffix
from beamlet.driver.record import HIDDEN_NAME, LOCK_NAME, listed_outputs
from beamlet.driver.report import FileReport
from beamlet.driver.settings import Settings
from beamlet.driver.task import COPY, FileTask
from beamlet.errors import InputError, OptionError
from beamlet.io.paths import identity, is_file, is_folder
from beamlet.languages.codes import serves

UNKNOWN_FORMAT = "of no known format, or not prose (name one to have it translated)"
LINKED_FOLDER = "linking to a folder (name it to have it followed)"
NOT_A_FILE = "with no content, like a pipe or a broken link"
IN_OUTPUT_FOLDER = "in the output folder"

_HIDDEN = (".", "~$")  # Word keeps a "~$" file beside each open document
_NOT_SEARCHED = ("node_modules", "__pycache__")


def folder_tasks(
    given: Path,
    folder: Path,
    settings: Settings,
    output_folders: Sequence[Path] = (),
    is_excluded: Callable[[Path], bool] = lambda path: False,
) -> list[FileTask]:
    """For all below `given`. Those in `folder` or the other `output_folders` are no inputs."""
    search = _Search(given, {identity(path) for path in (folder, *output_folders)}, settings)
    found = [report for report in search.reports(given, False) if not is_excluded(report.source)]
    site = Site(report.source for report in found if not (report.skipped or report.error))
    for report in found:
        path, output = report.source, folder / report.source.relative_to(given)
        if report.skipped or report.error:
            continue
        if settings.format or is_prose(path, given, settings, site):
            report.output = output.with_suffix(output_suffix(path))
        elif site.needs(path):
            report.output, report.format = output, COPY
        else:
            report.skipped, report.reason = True, UNKNOWN_FORMAT
    return [FileTask(report, settings, linked_anchors=site.anchors) for report in found]


def plan(
    sources: Sequence[Path], folder: Path, settings: Settings, output_folders: Sequence[Path] = ()
) -> list[FileTask]:
    tasks = []
    anchors = Site(path for path in sources if is_file(path)).anchors
    for given in sources:
        if is_folder(given):
            tasks += (found := folder_tasks(given, folder, settings, output_folders))
            if not found:
                raise InputError(f"{given} holds no files")
        else:
            output = (folder / given.name).with_suffix(output_suffix(given))
            tasks.append(FileTask(FileReport(given, output), settings, linked_anchors=anchors))
    return list({(task.report.source, task.report.output): task for task in tasks}.values())


def refuse_clashes(reports: Sequence[FileReport], other_inputs: Sequence[Path] = ()) -> None:
    """Before anything is written."""
    inputs = set(map(identity, [*other_inputs, *(report.source for report in reports)])) - {None}
    by_output: dict[Path, Path] = {}
    for report in reports:
        source, output = report.source, report.output
        if output and by_output.setdefault(output, source) != source:
            raise OptionError(f"{by_output[output]} and {source} would both become {output}")
        if output and identity(output) in inputs:
            raise OptionError(
                f"{output} would be overwritten, and is an input of this run: "
                "choose another output folder"
            )


class _Search:
    """Leaves out hidden files, and what any record on the way lists as a translation."""

    def __init__(
        self, given: Path, output_folders: Collection[Hashable], settings: Settings
    ) -> None:
        self._output_folders, self._language = output_folders, settings.source_language
        self._outputs: set[str] = set()
        self._given = identity(given)
        for folder in given.absolute().parents:
            self._read_records(folder)

    def _read_records(self, folder: Path) -> None:
        for name in (HIDDEN_NAME, LOCK_NAME):
            for output, language in listed_outputs(folder / name):
                # Translations may be translated onward: from their language, or by naming
                # their folder.
                is_source = (
                    serves(language, self._language)
                    if self._language
                    else identity(folder) == self._given
                )
                if not is_source:
                    self._outputs.add(os.path.abspath(output))  # noqa: PTH100

    def reports(self, folder: Path, is_output: bool) -> Iterator[FileReport]:
        try:
            names = sorted(n for n in os.listdir(folder) if not n.startswith(_HIDDEN))  # noqa: PTH208
        except OSError as error:
            problem = InputError(f"cannot read the folder {folder}: {error.strerror}")
            yield FileReport(folder, None, error=problem)
            return
        self._read_records(folder)
        folders = [name for name in names if is_folder(folder / name)]
        for path in (folder / name for name in sorted(set(names).difference(folders))):
            if path.name == LOCK_NAME or os.path.abspath(path) in self._outputs:  # noqa: PTH100
                continue
            reason = IN_OUTPUT_FOLDER if is_output else None if is_file(path) else NOT_A_FILE
            yield FileReport(path, None, skipped=bool(reason), reason=reason)
        for path in (folder / name for name in folders if name not in _NOT_SEARCHED):
            if path.is_symlink():
                yield FileReport(path, None, skipped=True, reason=LINKED_FOLDER)
            else:
                yield from self.reports(path, is_output or identity(path) in self._output_folders)
