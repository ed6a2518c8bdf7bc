"""Translate a folder of shards on a Dask cluster.

    python examples/dask_corpus.py SHARDS OUTPUT [--model BUNDLE] [--scheduler ADDRESS]

Every worker must see the shards, the output folder and the bundle at the same paths.
"""

from pathlib import Path

import click
from dask.distributed import Client, as_completed

from beamlet import BeamletError, Translator, translate_file


@click.command()
@click.argument("shards", type=click.Path(path_type=Path, exists=True, file_okay=False))
@click.argument("output", type=click.Path(path_type=Path))
@click.option("--model", help="A bundle. The default is the bundled model.")
@click.option("--scheduler", help="A running cluster's address. The default is a local cluster.")
@click.option("--workers", default=2, help="Processes of the local cluster.")
def main(
    shards: Path, output: Path, model: str | None, scheduler: str | None, workers: int
) -> None:
    output.mkdir(parents=True, exist_ok=True)
    todo = [path for path in sorted(shards.iterdir()) if not (output / path.name).exists()]
    failed = False
    with connect(scheduler, workers) as client:
        # A translator pickles as its settings, so each worker opens the bundle itself, once.
        translator = client.scatter(Translator(model, threads=1), broadcast=True, hash=False)
        jobs = [
            client.submit(
                translate_file, translator, path.resolve(), (output / path.name).resolve()
            )
            for path in todo
        ]
        for job in as_completed(jobs):
            try:
                click.echo(f"done: {job.result().output}")
            except BeamletError as error:
                click.echo(f"Error: {error}", err=True)
                failed = True
    raise SystemExit(failed)


def connect(scheduler: str | None, workers: int) -> Client:
    if scheduler:
        return Client(scheduler)
    return Client(
        host="127.0.0.1",
        n_workers=workers,
        threads_per_worker=1,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )


if __name__ == "__main__":
    main()
