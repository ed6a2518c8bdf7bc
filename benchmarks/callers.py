"""CPU time for the same sentences as one batch, as separate futures, and as requests to `serve`."""

import json
import time
from itertools import islice
from pathlib import Path
from statistics import median

import click
from click.testing import CliRunner

from beamlet import Translator
from beamlet.cli import main as beamlet
from beamlet.io.corpora import read_pairs


def as_batch(texts, model):
    with Translator(model, cache=False) as translator:
        return [result.text for result in translator.translate_batch(texts)]


def as_futures(texts, model):
    with Translator(model, cache=False) as translator:
        return [future.result().text for future in list(map(translator.submit, texts))]


def as_requests(texts, model):
    requests = "".join(json.dumps({"id": n, "text": text}) + "\n" for n, text in enumerate(texts))
    printed = CliRunner().invoke(beamlet, ["serve", *(["-m", model] if model else [])], requests)
    answers = sorted(map(json.loads, printed.stdout.splitlines()), key=lambda answer: answer["id"])
    return [answer["result"]["text"] for answer in answers]


def cpu_seconds(way, texts, model):
    """Less the time that it takes with no texts, which is loading."""
    began = time.process_time()
    way([], model)
    loaded = time.process_time()
    found = way(texts, model)
    return time.process_time() - loaded - (loaded - began), found


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(path_type=Path))
@click.option("-m", "--model")
@click.option("--calls", default=400)
@click.option("--runs", default=5)
def main(corpus, model, calls, runs):
    texts = [source for source, _ in islice(read_pairs(corpus), calls)]
    expected, seconds = as_batch(texts, model), {as_batch: [], as_futures: [], as_requests: []}
    as_requests([], model)
    for way in [*seconds] * runs:
        taken, found = cpu_seconds(way, texts, model)
        if found != expected:
            raise click.ClickException(f"{way.__name__} gave other translations")
        seconds[way].append(taken)
    for way, times in seconds.items():
        ratio = median(times) / median(seconds[as_batch])
        click.echo(f"{way.__name__:12}{median(times):6.2f} s  {ratio:.2f}x")


if __name__ == "__main__":
    main()
