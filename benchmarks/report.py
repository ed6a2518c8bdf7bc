"""The tables and the chart of compare.py."""

from pathlib import Path
from statistics import median
from typing import Any

import sacrebleu
import sentencepiece
from ceiling import VOCABULARY, operations
from contenders import PREFIX

from beamlet.bundle import Bundle

Result = dict[str, Any]


def print_tables(results: list[Result], references: dict[str, str], work: Path) -> None:
    pieces = sentencepiece.SentencePieceProcessor(str(work / "full" / "sentencepiece.model"))
    peak = max(result["peak"] or 0 for result in results)
    print(
        "| Engine | Sentences | Runs | Words/s | BLEU | Peak MB | Disk MB | Of the int8 ceiling |"
    )
    print("| --- | --- | --- | --- | --- | --- | --- | --- |")
    for name, runs in _by_name(results, "batch").items():
        first = runs[0]
        bleu = sacrebleu.corpus_bleu(first["outputs"], [[references[s] for s in first["lines"]]])
        share = _operations(first, pieces) / median(run["seconds"][0] for run in runs) / peak
        cells = [name, len(first["lines"]), len(runs), _spread(list(map(_words_per_second, runs)))]
        cells += [f"{bleu.score:.2f}", f"{median(run['megabytes'] for run in runs):.0f}"]
        cells += [f"{_disk_bytes(first) / 1e6:.0f}", f"{share:.0%}"]
        print("|", " | ".join(map(str, cells)), "|")
    print("\n| Milliseconds | Runs | Median (range) |\n| --- | --- | --- |")
    for name, runs in (_by_name(results, "single") | _by_name(results, "cold")).items():
        times = [median(run["seconds"]) if "seconds" in run else run["wall"] for run in runs]
        print(f"| {name} | {len(runs)} | {_spread([1000 * seconds for seconds in times])} |")
    print(f"\nThe ceiling is {peak / 1e9:.0f} billion int8 operations a second.")


def draw_chart(results: list[Result], path: Path) -> None:
    from matplotlib.figure import Figure

    speeds = {
        name: median(map(_words_per_second, runs))
        for name, runs in _by_name(results, "batch").items()
        if "beam 4" in name
    }
    names = sorted(speeds, key=speeds.__getitem__)
    figure = Figure(figsize=(7, 2.2), layout="constrained")
    axes = figure.add_subplot(title="t5-small, English to German, beam 4: source words a second")
    colours = ["#1f6feb" if name.startswith("Beamlet") else "#9aa4af" for name in names]
    labels = [name.removesuffix(", beam 4") for name in names]
    axes.bar_label(
        axes.barh(labels, [speeds[n] for n in names], color=colours), fmt="%.0f", padding=3
    )
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    axes.set_xticks([])
    figure.savefig(path, dpi=120)


def _by_name(results: list[Result], mode: str) -> dict[str, list[Result]]:
    names = dict.fromkeys(result["name"] for result in results if result["mode"] == mode)
    return {name: [result for result in results if result["name"] == name] for name in names}


def _words_per_second(run: Result) -> float:
    return sum(len(line.split()) for line in run["lines"]) / run["seconds"][0]


def _spread(values: list[float]) -> str:
    return f"{median(values):.0f}" + (len(values) > 1) * f" ({min(values):.0f}–{max(values):.0f})"


def _operations(run: Result, pieces: sentencepiece.SentencePieceProcessor) -> int:
    source = sum(len(pieces.encode(PREFIX + line)) + 1 for line in run["lines"])
    target = sum(len(pieces.encode(line)) + 1 for line in run["outputs"])
    settings, vocabulary = run["settings"], VOCABULARY
    if run["engine"] == "beamlet":
        vocabulary = Bundle(Path(settings["model"])).manifest.shortlist or VOCABULARY
    return operations(source, target, settings["beam_size"], vocabulary)


def _disk_bytes(run: Result) -> int:
    model = run["settings"]["model"]
    if run["engine"] == "transformers":
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(model, "model.safetensors")).stat().st_size
    return sum(path.stat().st_size for path in Path(model).iterdir())
