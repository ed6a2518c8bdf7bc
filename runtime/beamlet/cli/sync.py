"""`beamlet sync`."""

import sys
from functools import partial
from pathlib import Path
from typing import get_args

import click

from beamlet.cli import common, reporting
from beamlet.documents.provenance import Change
from beamlet.driver.report import FileReport
from beamlet.project.sync import SyncReport
from beamlet.project.sync import sync as sync_project


@click.command()
@click.argument("project", type=common.PATH, default=".")
@click.option("--check", is_flag=True, help="Write nothing, and fail unless all is up to date.")
@click.option("--to", metavar="CODES", help="Only these of the targets, such as de,fr.")
@click.option(
    "--overwrite",
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="An output, or a folder of them, to translate afresh, whatever people wrote in it.",
)
@common.no_memory_flag
@reporting.strict_flag
@common.device_flags
def sync(
    project: Path,
    check: bool,
    to: str | None,
    overwrite: tuple[Path, ...],
    project_memory: bool,
    strict: bool,
    threads: int | None,
    device: str,
) -> None:
    """Bring every translation that PROJECT's beamlet.toml names up to date.

    It translates what is new or has changed, and keeps what people have written. Commit its record,
    beamlet.lock, with the translations.
    """
    with reporting.progress_bar() as progress:
        result = sync_project(
            project,
            check=check,
            targets=to.split(",") if to else None,
            overwrite=overwrite,
            project_memory=project_memory,
            threads=threads,
            device=device,
            progress=progress,
            on_file=partial(_summarise, is_check=check),
        )
    reporting.summarise_left_out(result.files)
    for path in result.obsolete:
        click.echo(f"{path} has no input any more, and can be deleted", err=True)
    common.echo(_table(result))
    if not result.ok:
        sys.exit(reporting.FAILED)
    reporting.finish(result.files, strict)


def _summarise(report: FileReport, is_check: bool) -> None:
    reporting.summarise(report, names_language=True)
    if is_check and report.is_outdated and not report.error:
        counts = (
            f"{report.changes[kind]} {name}" for kind, name in _PROBLEMS if report.changes[kind]
        )
        click.echo(f"{report.output}: {', '.join(counts) or 'out of date'}", err=True)


_PROBLEMS: tuple[tuple[Change, str], ...] = (("new", "missing"), ("changed", "stale"))


def _table(result: SyncReport) -> str:
    kinds = get_args(Change)
    rows = [
        ("", *kinds),
        *((code, *(n[kind] for kind in kinds)) for code, n in result.changes.items()),
    ]
    width = max(len(str(row[0])) for row in rows)
    return "\n".join(f"{name:{width}}" + "".join(f"{n:>10}" for n in row) for name, *row in rows)
