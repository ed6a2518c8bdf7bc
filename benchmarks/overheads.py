"""What tags, small files and the interpreter's lock cost, on the first column of a TSV."""

import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

import click

from beamlet import Translator
from beamlet.inference.sessions import Session
from beamlet.io.tables import read_lines

LINES = 900


def with_tag(line: str) -> str:
    words = line.split()
    return " ".join([*words[:2], f"<b>{words[2]}</b>", *words[3:]])


def command_seconds(*arguments: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [sys.executable, "-m", "beamlet", "translate", "--overwrite", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def wall_seconds(translator: Translator, lines: list[str]) -> float:
    began = time.perf_counter()
    translator.translate_batch(lines, scores=False)
    return time.perf_counter() - began


def share_under_lock(model: str, lines: list[str]) -> float:
    """All but the time inside onnxruntime, which releases the lock."""
    inside, run = [], Session.run

    def timed(*arguments: object) -> object:
        began = time.thread_time()
        outputs = run(*arguments)
        inside.append(time.thread_time() - began)
        return outputs

    with Translator(model, threads=1, cache=False) as translator:
        translator.translate_batch(lines[:50])
        with patch.object(Session, "run", timed):
            began = time.process_time()
            translator.translate_batch(lines, scores=False)
            return 1 - sum(inside) / (time.process_time() - began)


@click.command(help=__doc__)
@click.argument("pairs", type=click.Path(path_type=Path, exists=True, dir_okay=False))
@click.option("-m", "--model", required=True)
@click.option("--runs", default=3, show_default=True)
def main(pairs: Path, model: str, runs: int) -> None:
    lines = [line.split("\t")[0] for line in read_lines(pairs, "utf-8")][:LINES]
    tagged = list(map(with_tag, lines))
    with Translator(model, cache=False) as one:
        ratios = [wall_seconds(one, tagged) / wall_seconds(one, lines) for _ in range(runs)]
    print(f"a tag in every line: {median(ratios):.2f}x")
    with TemporaryDirectory() as name:
        (many := Path(name, "many")).mkdir()
        for number, line in enumerate(lines):
            (many / f"{number}.txt").write_text(f"{line}\n", encoding="utf-8")
        (whole := Path(name, "whole.txt")).write_text("\n".join(lines), encoding="utf-8")
        ratios = [
            command_seconds("-m", model, many, "-o", Path(name, f"out{run}"))
            / command_seconds("-m", model, whole, "-o", Path(name, "out.txt"))
            for run in range(runs)
        ]
    print(f"a file for every line: {median(ratios):.2f}x the CPU time")
    print(f"under the lock: {share_under_lock(model, lines):.0%}")


if __name__ == "__main__":
    main()
