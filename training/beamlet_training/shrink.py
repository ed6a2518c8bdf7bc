"""`python -m beamlet_training.shrink`: a checkpoint that is small enough to share."""

from pathlib import Path

import click

from beamlet.errors import BeamletError, OutputError
from beamlet_training.checkpoint import load_checkpoint


@click.command()
@click.argument("checkpoint", type=click.Path(path_type=Path))
@click.argument("output", type=click.Path(path_type=Path))
def shrink(checkpoint: Path, output: Path) -> None:
    """Copy the weights of CHECKPOINT, or of a run's best, to a new file OUTPUT in float16."""
    try:
        if output.exists():
            raise OutputError(f"{output} already exists: remove it or choose another name")
        load_checkpoint(checkpoint).in_half_precision().save(output)
    except BeamletError as error:
        raise click.ClickException(str(error)) from error


if __name__ == "__main__":
    shrink()
