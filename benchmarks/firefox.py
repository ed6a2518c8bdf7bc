"""Beamlet against native Bergamot, on a folder of Mozilla's files and a TSV of sentence pairs.

Each runs as its users get it: Beamlet with its defaults, and Bergamot, as in Firefox, with no
shortlist. Every measurement is saved in the work folder as it is made, so a rerun adds only what
is missing.
"""

import random
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

import click
import sentencepiece
from report import bleu, by_name, print_table, processor, spread, wait, words_per_second
from trials import CORES, FILE, Result, Trial, chosen, run_missing, sample, tune

from beamlet.io.tables import read_lines
from beamlet.marian.binary import read_file

LATENCY_SENTENCES = 200
SEEDED_SENTENCES = 1000
SEEDED_PIECES = 30  # in each source and each output, an end mark included
FILE_LINES = (10_000, 100_000)


def trials(work: Path, lines: Sequence[str], python: str, batch_words: int) -> list[Trial]:
    """Beamlet has its default batches, and `--tune` finds the best `batch_words` for Bergamot."""

    def rivals(
        name: str,
        mode: str,
        texts: Sequence[str],
        model: str = "given",
        beam_size: int = 1,
        **lengths: int,
    ) -> list[Trial]:
        ours = {"model": str(work / f"{model}.bundle"), "beam_size": beam_size, **lengths}
        ours["scores"] = mode != "batch"  # as for a file, and as Bergamot
        theirs = {
            "model": str(work / model),
            "beam_size": beam_size,
            "batch_words": batch_words // beam_size,
        }
        theirs |= {"workers": CORES if mode == "batch" else 1, "length_factor": 1 if lengths else 2}
        return [
            Trial(f"Beamlet, {name}", mode, "beamlet", ours | {"raw": bool(lengths)}, texts),
            Trial(f"Bergamot, {name}", mode, "bergamot", theirs, texts, python),
        ]

    bundle = {"model": str(work / "given.bundle")}
    ours, theirs = rivals("greedy", "batch", lines)
    seeded = cut_to_one_length(lines, work / "given")[:SEEDED_SENTENCES]
    return [
        Trial("Beamlet --raw, greedy", "batch", "beamlet", ours.settings | {"raw": True}, lines),
        ours,
        theirs,
        Trial(
            "Beamlet with scores, greedy",
            "batch",
            "beamlet",
            ours.settings | {"scores": True},
            lines,
        ),
        Trial(
            "Bergamot with its shortlist, greedy",
            "batch",
            "bergamot",
            theirs.settings | {"has_shortlist": True},
            lines,
            python,
        ),
        *rivals("beam 4", "batch", lines, beam_size=4),
        *rivals("latency", "single", sample(lines, LATENCY_SENTENCES)),
        *rivals("cold", "cold", lines[:1]),
        *rivals("base-memory", "batch", seeded, "seeded", max_length=SEEDED_PIECES),
        *rivals("two vocabularies", "batch", seeded, "paired", max_length=SEEDED_PIECES),
        *(
            Trial(f"{count:,} lines", "file", "command", bundle, splice(lines, count), runs=1)
            for count in FILE_LINES
        ),
    ]


def vocabulary_in(folder: Path) -> sentencepiece.SentencePieceProcessor:
    return sentencepiece.SentencePieceProcessor(str(min(folder.glob("*vocab*.spm"))))


def cut_to_one_length(lines: Sequence[str], folder: Path) -> list[str]:
    """Bergamot limits an output by its batch's longest source, so equal limits need equal ones."""
    vocabulary, length = vocabulary_in(folder), SEEDED_PIECES - 1
    cut = dict.fromkeys(vocabulary.decode(ids[:length]) for ids in vocabulary.encode(list(lines)))
    return [line for line in cut if len(vocabulary.encode(line)) == length]


def splice(lines: Sequence[str], count: int) -> list[str]:
    """Distinct lines of ten words: how one sentence starts, and how another ends."""
    words, chooser = [line.split() for line in lines], random.Random(0)
    pairs = (chooser.choices(words, k=2) for _ in range(2 * count))
    return list(dict.fromkeys(" ".join(first[:5] + last[-5:]) for first, last in pairs))[:count]


def prepare(work: Path, folder: Path) -> None:
    given, seeded, paired = work / "given", work / "seeded", work / "paired"
    if not given.exists():
        given.mkdir(parents=True)
        for path in folder.iterdir():  # Bergamot cannot read them packed
            (given / path.name.removesuffix(".gz")).write_bytes(read_file(path))
    for model, shape in ((seeded, "base-memory"), (paired, "tiny")):
        if model.exists():
            continue
        sys.path.append(str(Path(__file__).parents[1]))
        from tests.support import marian

        # It has the given vocabulary and shortlist, and never writes an end mark.
        pieces = (len(vocabulary_in(given)),) * 2
        items = marian.seeded_items(
            marian.SHAPES[shape], pieces, model is paired, encoder_layers=6, end_bias=-100
        )
        shutil.copytree(given, model)
        next(model.glob("model*")).write_bytes(marian.model_bytes(items))
        if model is paired:
            shared = next(model.glob("vocab*"))
            shutil.copy(shared, model / f"src{shared.name}")
            shared.rename(model / f"trg{shared.name}")
    for model in (given, seeded, paired):
        if not (bundle := model.with_suffix(".bundle")).exists():
            export = [sys.executable, "-m", "beamlet", "export", model, "-o", bundle]
            subprocess.run(export, check=True, stdout=sys.stderr)


def other_settings(trial: Trial) -> list[dict[str, int]]:
    if trial.engine == "beamlet":
        return [{"batch_size": size} for size in (32, 128)]
    words = trial.settings["batch_words"]
    return [{"batch_words": other} for other in (words // 4, words // 2, words * 2)]


def megabytes(run: Result) -> float:
    return run["megabytes"]


_LISTED = "The same, against Bergamot with its shortlist"
ROWS: list[tuple[str, str, str, Callable[[Result], float]]] = [
    ("Words/s, greedy, `--raw`", "Beamlet --raw", "greedy", words_per_second),
    ("Words/s, greedy", "Beamlet", "greedy", words_per_second),
    (_LISTED, "Beamlet", "greedy", words_per_second),
    ("Words/s, greedy, with scores", "Beamlet with scores", "greedy", words_per_second),
    ("Words/s, beam 4", "Beamlet", "beam 4", words_per_second),
    ("One sentence at a time, ms", "Beamlet", "latency", wait),
    ("Peak MB, greedy", "Beamlet", "greedy", megabytes),
    ("A cold process to its first translation, ms", "Beamlet", "cold", wait),
    ("Words/s, greedy, `--raw`, seeded `base-memory`", "Beamlet", "base-memory", words_per_second),
    (
        "The same, seeded `tiny` with two vocabularies",
        "Beamlet",
        "two vocabularies",
        words_per_second,
    ),
]


def print_report(results: list[Result], references: dict[str, str]) -> None:
    runs, rows = by_name(results), []
    for label, engine, name, figure in ROWS:
        rival = "Bergamot with its shortlist" if label == _LISTED else "Bergamot"
        ours, theirs = runs.get(f"{engine}, {name}"), runs.get(f"{rival}, {name}")
        if ours and theirs:
            has_bleu = (
                name not in ("cold", "base-memory", "two vocabularies") and figure is not megabytes
            )
            scores = (f"{bleu(each[0], references):.2f}" for each in (ours, theirs) if has_bleu)
            rows.append(
                {
                    "": label,
                    "Beamlet": spread(map(figure, ours)),
                    "Bergamot": spread(map(figure, theirs)),
                    "Ratio": f"{median(map(figure, ours)) / median(map(figure, theirs)):.2f}x",
                    "BLEU of each": ", ".join(scores),
                }
            )
    print(processor(), end="\n\n")
    print_table(rows)
    print_table(
        [
            {
                "Lines in a file": f"{len(run['lines']):,}",
                "Seconds": f"{run['seconds'][0]:.1f}",
                "Words/s": f"{words_per_second(run):,.0f}",
                "Peak MB": f"{megabytes(run):.0f}",
            }
            for run, *_ in by_name(results, "file").values()
        ]
    )


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(path_type=Path, exists=True, file_okay=False))
@click.argument("pairs", type=FILE)
@click.option("--bergamot", "python", required=True, help="A Python with bergamot==0.4.5.")
@click.option(
    "--batch-words", default=1024, show_default=True, help="Bergamot's, over the beam size."
)
@click.option("--work", type=click.Path(path_type=Path), default="build/firefox")
@click.option("--runs", default=3, show_default=True)
@click.option("--sentences", default=0, help="Use only this many of the set, evenly spaced.")
@click.option("--only", multiple=True, help="Run only the trials whose name holds this.")
@click.option("--tune", "tunes", is_flag=True, help="Time other settings instead.")
def main(
    folder: Path,
    pairs: Path,
    python: str,
    batch_words: int,
    work: Path,
    runs: int,
    sentences: int,
    only: tuple[str, ...],
    tunes: bool,
) -> None:
    prepare(work, folder)
    # Distinct sentences only, since Beamlet would translate a repeated one once.
    references = dict(line.split("\t")[:2] for line in read_lines(pairs, "utf-8"))
    lines = sample(list(references), sentences)
    wanted = chosen(trials(work, lines, python, batch_words), only)
    if tunes:
        for trial in chosen(wanted, ["greedy", "beam 4"]):
            tune(trial, other_settings(trial), work)
        return
    print_report(run_missing(wanted, runs, work / f"{pairs.name}.{len(lines)}.jsonl"), references)


if __name__ == "__main__":
    main()
