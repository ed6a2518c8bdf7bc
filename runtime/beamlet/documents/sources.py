"""Finding the files of a run, and giving each an output that costs no other file its content."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from beamlet.documents import parsing
from beamlet.documents.jobs import FileReport
from beamlet.documents.output_record import Ledger
from beamlet.errors import InputError, OptionError
from beamlet.io.decoding import read_chunks
from beamlet.io.paths import identity, is_file, is_folder

UNKNOWN_FORMAT = "of no known format (--format takes all)"
LINKED_FOLDER = "linking to a folder (name it to have it followed)"
NOT_A_FILE = "with no content, like a pipe or a broken link"
IN_OUTPUT_FOLDER = "in the output folder"

_HIDDEN = (".", "~$")  # Word keeps a "~$" file beside each open document


def plan(sources: Sequence[Path], folder: Path, ledger: Ledger, take_all: bool) -> list[FileReport]:
    """A report for everything that was found, still to be filled in where it has an output."""
    reports: dict[tuple[Path, Path | None], FileReport] = {}  # a file may be named twice
    by_output: dict[Path, Path] = {}
    for given in sources:
        if is_folder(given):
            found = list(_search(given, folder, ledger, take_all))
            if not found:
                raise InputError(f"{given} holds no files")
        else:
            found = [FileReport(given, _output(folder / given.name))]
        for report in found:
            source, output = report.source, report.output
            if output and by_output.setdefault(output, source) != source:
                raise OptionError(f"{by_output[output]} and {source} would both become {output}")
            reports[source, output] = report
    return list(reports.values())


def refuse_overwriting(reports: Sequence[FileReport], other_inputs: Sequence[Path] = ()) -> None:
    inputs = set(map(identity, [*other_inputs, *(report.source for report in reports)])) - {None}
    for report in reports:
        if report.output and not report.skipped and identity(report.output) in inputs:
            raise OptionError(
                f"{report.output} would be overwritten, and is an input of this run: "
                "choose another output folder"
            )


def _search(given: Path, folder: Path, ledger: Ledger, take_all: bool) -> Iterator[FileReport]:
    """All below `given`, but for hidden files and the earlier outputs in `folder`."""
    outputs = identity(folder)
    # Each folder to list, with its path by way of `folder` if it lies in that.
    pending: list[tuple[Path, Path | None]] = [(given, None)]
    while pending:
        current, as_output = pending.pop()
        try:
            names = sorted(name for name in os.listdir(current) if not name.startswith(_HIDDEN))  # noqa: PTH208
            folders = [name for name in names if (current / name).is_dir()]
        except OSError as error:
            problem = InputError(f"cannot read the folder {current}: {error.strerror}")
            yield FileReport(current, None, error=problem)
            continue
        for name in reversed(folders):
            path = current / name
            if path.is_symlink():
                yield _left_out(path, LINKED_FOLDER)
            else:
                is_output = identity(path) == outputs
                pending.append((path, folder if is_output else as_output and as_output / name))
        for name in sorted(set(names).difference(folders)):
            path = current / name
            if as_output:
                if as_output / name not in ledger:
                    yield _left_out(path, IN_OUTPUT_FOLDER)
            elif not is_file(path):
                yield _left_out(path, NOT_A_FILE)
            elif take_all or _is_known(path):
                yield FileReport(path, _output(folder / path.relative_to(given)))
            else:
                yield _left_out(path, UNKNOWN_FORMAT)


def _left_out(path: Path, reason: str) -> FileReport:
    return FileReport(path, None, skipped=True, reason=reason)


def _output(path: Path) -> Path:
    return path.with_suffix(".po") if path.suffix.lower() == ".pot" else path


def _is_known(path: Path) -> bool:
    if path.suffix.lower() != ".xml":
        return path.suffix.lower() == ".txt" or parsing.format_of(path) is not None
    with suppress(InputError):
        return parsing.format_of(path, next(read_chunks(path), b"")) is not None
    return True  # so that translating it reports why it cannot be read
