"""`beamlet init`."""

import os
from pathlib import Path

import click

from beamlet.cli import common
from beamlet.errors import OutputError
from beamlet.io.atomic import replacing
from beamlet.project.config import CONFIG_NAME
from beamlet.project.discovery import propose_project


@click.command()
@click.argument(
    "folder", type=click.Path(exists=True, file_okay=False, path_type=Path), default="."
)
@click.option("--from", "source", default="en", show_default=True, help="The source language.")
@click.option("--to", default="", help="The targets, such as de,fr. By default, those with files.")
def init(folder: Path, source: str, to: str) -> None:
    """Propose a beamlet.toml from the catalogs and pages in FOLDER, for `beamlet sync`."""
    path = folder / CONFIG_NAME
    if os.path.lexists(path):
        raise OutputError(f"{path} is there already")
    text = propose_project(folder, source, filter(None, to.split(",")))
    with replacing(path) as file:
        file.write(text.encode())
    common.echo(text.rstrip())
    click.echo(f"\nWrote {path}. Check it, and then run `beamlet sync`.", err=True)
