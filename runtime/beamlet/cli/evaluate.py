"""`beamlet evaluate`."""

import json
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from beamlet.cli import common
from beamlet.errors import OptionError
from beamlet.evaluation import runs
from beamlet.evaluation.inputs import Benchmark
from beamlet.evaluation.metrics import Scorer, tokenizer_for
from beamlet.evaluation.tables import format_results
from beamlet.languages.codes import AUTO
from beamlet.models.routing import find_bundles
from beamlet.models.store import BUNDLED, bundled_model, open_bundle
from beamlet.translator import Translator

_PICTURES = (".png", ".svg", ".pdf")


def _list_of(kind: type) -> Callable[[str], list[Any]]:
    return lambda text: [click.types.convert_type(kind)(part) for part in text.split(",")]


@click.command()
@click.argument("corpus", type=common.PATH, required=False)
@click.option(
    "-r", "--reference", "references", type=common.PATH, multiple=True, help="Repeatable."
)
@click.option(
    "-m",
    "--model",
    "models",
    type=common.PATH,
    multiple=True,
    help="A bundle, or an installed model, to score.",
)
@click.option(
    "-t", "--translations", "files", type=common.PATH, multiple=True, help="A file to score."
)
@click.option("--reverse", is_flag=True, help="Swap the columns of CORPUS.")
@click.option("--by-length", is_flag=True, help="Break BLEU down by the length of the source.")
@click.option(
    "--sweep", is_flag=True, help="Try every beam size and length penalty. Use a dev set."
)
@click.option("--beam-sizes", type=_list_of(int), default="1,2,5,10", metavar="K,K,...")
@click.option("--length-penalties", type=_list_of(float), default="0,0.6,0.75,1", metavar="A,A,...")
@click.option("--store", is_flag=True, help="Make the sweep's best the bundle's defaults.")
@click.option("--plot", type=common.PATH, help="Draw the sweep, or else BLEU by length.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@click.option("--tokenize", type=click.Choice(["13a", "intl", "zh", "char", "none"]))
@click.option("--lowercase", is_flag=True, help="Ignore letter case in BLEU.")
@click.option("--raw", is_flag=True, help="Give each line to the model as it is.")
@common.beam_size_flag
@common.length_penalty_flag
@common.from_flag
@common.to_flag
@common.encoding_flag
@common.columns_flag
@common.device_flags
def evaluate(
    corpus: Path | None,
    references: tuple[Path, ...],
    models: tuple[Path | None, ...],
    files: tuple[Path, ...],
    **flags: Any,
) -> None:
    """Score a bundle, or a file of translations, with sacreBLEU. Give two to compare them.

    CORPUS is a TSV or CSV of pairs or, with -r, the source text.
    """
    if not models and (flags["source_language"] or not files):
        models = (None,)  # the languages choose, or else it is the bundled model
    _check(len(models), len(files), flags)
    to_tune = _bundle_to_tune(models[0], flags) if flags["store"] else None
    languages = _languages(() if references else models, flags)
    benchmark = Benchmark.read(
        corpus, references, flags["reverse"], flags["encoding"], languages, flags["columns"]
    )
    tokenize = flags["tokenize"] or tokenizer_for(benchmark.references[0])
    scorer = Scorer(benchmark.references, tokenize, flags["lowercase"])
    if flags["sweep"]:
        results = _sweep(models[0], benchmark, scorer, flags)
    else:
        results = _compare(
            list(_systems(models, files, benchmark, flags)), benchmark, scorer, flags
        )
    common.echo(json.dumps(results, indent=2) if flags["as_json"] else format_results(results))
    if to_tune:
        bundle, best = open_bundle(to_tune), results["best"]
        runs.store_defaults(bundle, best["beam_size"], best["length_penalty"])
        old = bundle.manifest.search
        click.echo(
            f"Stored the sweep's best in {to_tune}, in place of beam {old.beam_size} "
            f"and length penalty {old.length_penalty:g}.",
            err=True,
        )
    if flags["plot"]:
        from beamlet.evaluation.plots import save_plot

        save_plot(results, flags["plot"])


def _check(models: int, files: int, flags: dict[str, Any]) -> None:
    """Everything that can be refused is refused before minutes go into translating."""
    if models + files > 2:
        raise OptionError("at most two bundles or files can be compared")
    if flags["sweep"] and (files or models > 1):
        raise OptionError("--sweep takes one bundle")
    if flags["sweep"] and (flags["beam_size"], flags["length_penalty"]) != (None, None):
        raise OptionError("--sweep takes its settings from --beam-sizes and --length-penalties")
    origins = map(
        click.get_current_context().get_parameter_source, ("beam_sizes", "length_penalties")
    )
    if not flags["sweep"] and ParameterSource.COMMANDLINE in origins:
        raise OptionError("--beam-sizes and --length-penalties need --sweep")
    if flags["store"] and not flags["sweep"]:
        raise OptionError("--store needs --sweep")
    if flags["plot"] and flags["plot"].suffix.lower() not in _PICTURES:
        raise OptionError(f"--plot must end in one of {', '.join(_PICTURES)}")
    if flags["plot"] and not find_spec("matplotlib"):
        raise OptionError(
            '--plot needs matplotlib. In Beamlet\'s folder, run: pip install ".[plot]"'
        )


def _bundle_to_tune(model: Path | None, flags: dict[str, Any]) -> Path:
    path, *others = find_bundles(model, flags["source_language"], flags["to"])
    if others or (path == bundled_model() and path != model):
        raise OptionError("--store needs one bundle of your own, named with -m or its languages")
    return path


def _name(model: Path | None, translator: Translator, flags: dict[str, Any]) -> str:
    if model is None and translator.detects_language:
        return AUTO
    paths = [] if model else find_bundles(None, flags["source_language"], flags["to"])
    route = " + ".join(BUNDLED if path == bundled_model() else path.name for path in paths)
    return click.format_filename(model or route)


def _languages(
    models: tuple[Path | None, ...], flags: dict[str, Any]
) -> tuple[str | None, str | None]:
    """Those by which a table's header chooses its columns."""
    if not models:
        return None, flags["to"]
    with _open(models[0], flags) as translator:
        return translator.source_language, translator.target_language


def _open(model: Path | None, flags: dict[str, Any]) -> Translator:
    return Translator(
        model,
        source=flags["source_language"],
        target=flags["to"],
        threads=flags["threads"],
        device=flags["device"],
    )


def _systems(
    models: tuple[Path | None, ...],
    files: tuple[Path, ...],
    benchmark: Benchmark,
    flags: dict[str, Any],
) -> Iterator[tuple[str, runs.TimedOutput]]:
    for file in files:
        yield click.format_filename(file), runs.TimedOutput(benchmark.read_aligned(file))
    options = {name: flags[name] for name in ("raw", "beam_size", "length_penalty")}
    for model in models:
        with _open(model, flags) as translator:
            name = _name(model, translator, flags)
            found = runs.run(translator, benchmark.require_sources(), **options)
        yield name, found


def _compare(
    systems: list[tuple[str, runs.TimedOutput]],
    benchmark: Benchmark,
    scorer: Scorer,
    flags: dict[str, Any],
) -> dict[str, Any]:
    reports = []
    for name, (translations, speed) in systems:
        reports.append({"name": name, **scorer.report(translations), "words_per_second": speed})
        if flags["by_length"] or flags["plot"]:
            reports[-1]["by_length"] = scorer.by_length(benchmark.require_sources(), translations)
    if len(systems) == 1:
        return {"systems": reports}
    return {
        "systems": reports,
        "p_values": scorer.p_values(*(run.translations for _, run in systems)),
    }


def _sweep(
    model: Path | None, benchmark: Benchmark, scorer: Scorer, flags: dict[str, Any]
) -> dict[str, Any]:
    grid, sources = (flags["beam_sizes"], flags["length_penalties"]), benchmark.require_sources()
    with _open(model, flags) as translator:
        rows = list(runs.sweep(translator, sources, scorer, grid, raw=flags["raw"]))
    return {"sweep": rows, "best": runs.best_of(rows)}
