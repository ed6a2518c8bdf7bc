"""What a translation memory gains on TEST, and what it costs. Both files are TSVs of pairs."""

import random
import resource
import time
from pathlib import Path
from statistics import median

import click
from sacrebleu import corpus_chrf

from beamlet import Memory, Translator
from beamlet.io.tables import read_lines

FILE = click.Path(path_type=Path, exists=True, dir_okay=False)


def pairs_in(path: Path) -> list[list[str]]:
    return [line.split("\t")[:2] for line in read_lines(path, "utf-8")]


def spliced(pairs: list[list[str]], count: int) -> str:
    """A large memory: how one entry starts, and how another ends."""
    chooser, lines = random.Random(0), []
    for _ in range(count):
        first, last = chooser.choices(pairs, k=2)
        sides = (a.split()[:4] + b.split()[-4:] for a, b in zip(first, last, strict=True))
        lines.append("\t".join(map(" ".join, sides)).replace('"', ""))
    return "\n".join(lines)


def time_large_memory(translator: Translator, path: Path, text: str) -> None:
    before, began = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.perf_counter()
    memory = Memory.from_file(path)
    translator.translate(text, memory=memory)
    growth = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) >> 10
    print(f"{len(memory):,} entries: {time.perf_counter() - began:.1f} s, {growth} MB more")


@click.command(help=__doc__)
@click.argument("entries", type=FILE)
@click.argument("test", type=FILE)
@click.option("-m", "--model")
@click.option("--runs", default=3, show_default=True)
@click.option(
    "--large", type=click.Path(path_type=Path), help="Write 100,000 entries here instead."
)
def main(entries: Path, test: Path, model: str | None, runs: int, large: Path | None) -> None:
    sources, references = zip(*pairs_in(test), strict=True)
    with Translator(model, cache=False) as translator:
        translator.translate("Good morning.")
        if large:
            large.write_text(spliced(pairs_in(entries), 100_000), encoding="utf-8")
            time_large_memory(translator, large, sources[0])
            return
        memory = Memory.from_file(entries)
        seconds: dict[bool, list[float]] = {False: [], True: []}
        results = {}
        for steers in [False, True] * (1 + runs):
            began = time.perf_counter()
            results[steers] = translator.translate_batch(sources, memory=memory if steers else None)
            seconds[steers].append(time.perf_counter() - began)
    texts = {
        "no memory": [result.text for result in results[False]],
        "the best match alone": [r.match.target if r.match else "" for r in results[True]],
        "the memory": [result.text for result in results[True]],
    }
    for name, lines in texts.items():
        print(f"chrF with {name}: {corpus_chrf(lines, [references]).score:.1f}")
    if runs:
        plain, steered = (median(times[1:]) for times in seconds.values())
        first = seconds[True][0]
        print(f"{plain:.1f} s without; {first:.1f} s at first, then {steered / plain:.2f}x")


if __name__ == "__main__":
    main()
