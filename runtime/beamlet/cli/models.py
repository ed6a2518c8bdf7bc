"""`beamlet models`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import click
from tqdm import tqdm

from beamlet.cli import common
from beamlet.cli.conversion import conversion_flags
from beamlet.errors import OptionError
from beamlet.evaluation.tables import align_columns
from beamlet.languages.codes import is_one_language, normalise
from beamlet.models import management
from beamlet.models.download import DEFAULT_TIMEOUT
from beamlet.models.installation import InstallProgress
from beamlet.models.model_index import CatalogueModel
from beamlet.models.routing import plan_route
from beamlet.models.store import InstalledModel, store_folder

_SCORES = {"comet22": ("COMET", ".3f"), "chrf": ("chrF", ".1f"), "spbleu": ("spBLEU", ".1f")}
_MOST_TARGETS = 4  # that a row of the table names

_timeout_flag = click.option(
    "--timeout",
    type=float,
    default=DEFAULT_TIMEOUT,
    show_default=True,
    help="Seconds to wait for a silent catalogue server.",
)


@click.group(invoke_without_command=True)
@click.pass_context
def models(context: click.Context) -> None:
    """Add, list and remove installed models.

    They are kept in your data folder, or in BEAMLET_MODELS. BEAMLET_CATALOG names a mirror.
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())


@models.command()
@click.argument("sources", nargs=-1, metavar="SOURCE...")
@click.option(
    "--size",
    metavar="[tiny|base-memory|base]",
    help="For a pair. The default is the model that Firefox uses on desktops.",
)
@click.option("--force", is_flag=True, help="Replace a model that has the same name.")
@_timeout_flag
@conversion_flags
def add(sources: tuple[str, ...], **flags: Any) -> None:
    """Install a model.

    SOURCE is a pair of languages from Mozilla's catalogue, such as de-en or de-fr; a bundle;
    a folder of Mozilla's files; or a T5 or OPUS-MT model's folder or Hugging Face name.
    """
    if not sources and flags["source_language"] and flags["target_language"]:
        pair = flags.pop("source_language"), flags.pop("target_language")
        sources = ("-".join(map(normalise, pair)),)
    if not sources:
        raise OptionError("say what to add, as in: beamlet models add de-en")
    if flags["name"] and len(sources) > 1:
        raise OptionError("--name takes one model")
    with _Reporter() as report:
        for source in sources:
            management.add_model(source, progress=report, **flags)


@models.command("list")
@click.option("--available", is_flag=True, help="Show the catalogue, with its published scores.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of a table.")
@_timeout_flag
def list_(available: bool, as_json: bool, timeout: float) -> None:
    """Show the installed models."""
    found: Sequence[CatalogueModel | InstalledModel]
    if available:
        found = catalogue = management.list_models(available=True, timeout=timeout)
        text = _catalogue_table(catalogue)
    else:
        found = installed = management.list_models()
        text = _installed_table(installed)
    if as_json:
        rows = [{"name": model.name, **asdict(model)} for model in found]
        for row in rows:
            row.pop("files", None)  # a mirror's address may hold a password
        text = json.dumps(rows, indent=2, default=str)
    common.echo(text)


@models.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
def remove(names: tuple[str, ...]) -> None:
    """Delete installed models."""
    paths = {management.require_installed(name): name for name in names}  # all, or none
    with _Reporter() as report:
        for name in paths.values():
            management.remove_model(name, progress=report)


class _Reporter:
    """Results go to the standard output. Steps go to the standard error, with a bar if it shows."""

    def __init__(self) -> None:
        self._step: tuple[str, ...] = ()
        self._bar: tqdm[Any] | None = None

    def __enter__(self) -> "_Reporter":
        return self

    def __exit__(self, *exception: object) -> None:
        self._close_bar()

    def __call__(self, progress: InstallProgress) -> None:
        if self._step != (step := (progress.model, progress.stage, progress.detail)):
            self._step = step
            self._close_bar()
            self._begin(progress)
        if self._bar is not None:
            self._bar.update(progress.done - self._bar.n)

    def _begin(self, progress: InstallProgress) -> None:
        name = progress.model
        if progress.stage == "waiting":
            click.echo("Waiting for another process that is changing the models", err=True)
        elif progress.stage == "downloading":
            click.echo(f"{name}: Downloading {progress.detail}", err=True)
            self._bar = tqdm(
                total=progress.total, unit="B", unit_scale=True, leave=False, disable=None
            )
        elif progress.stage == "converting":
            click.echo(f"{name}: {progress.detail}", err=True)
        elif progress.stage == "removed":
            common.echo(f"Removed {name}.")
        else:
            common.echo(_outcome(name, is_new=progress.stage == "added"))

    def _close_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None


def _outcome(name: str, is_new: bool) -> str:
    installed = management.list_models()
    model = next(model for model in installed if model.name.lower() == name.lower())
    if not is_new:
        return f"{model.name} is installed already."
    origin = "" if model.origin == name else f"{model.origin}, "
    return f"Added {name} ({origin}{_megabytes(model.size)}). {_usage(model, installed)}"


def _usage(model: InstalledModel, installed: Sequence[InstalledModel]) -> str:
    source, target = model.source, next(filter(is_one_language, model.targets), None)
    if model.task != "translation" or not (source and target and is_one_language(source)):
        return f"Use it with -m {model.name}."
    route = plan_route(source, target, installed) or [model]
    if route[0] != model:
        return f"Use it with -m {model.name}: --from {source} --to {target} takes {route[0].name}."
    return f"Use it with --from {source} --to {target}."


def _installed_table(installed: Sequence[InstalledModel]) -> str:
    rows = [["name", "from", "to", "size", "licence", "model"]]
    for model in installed:
        targets = ", ".join(model.targets[:_MOST_TARGETS])
        if len(model.targets) > _MOST_TARGETS:
            targets += f" and {len(model.targets) - _MOST_TARGETS} more"
        task = "" if model.task == "translation" else f" ({model.task})"
        details = [_megabytes(model.size), model.licence or "not stated", f"{model.origin}{task}"]
        if model.problem:
            details = ["-", "-", f"damaged: {model.problem}"]
        rows.append([model.name, model.source or "-", targets or "-", *details])
    return f"{_table(rows)}\n\nAdded models are kept in {store_folder()}"


def _catalogue_table(catalogue: Sequence[CatalogueModel]) -> str:
    rows = [["pair", "size", "weights", "status", *(label for label, _ in _SCORES.values())]]
    for model in catalogue:
        scores = (
            format(model.scores[name], style) if name in model.scores else "-"
            for name, (_, style) in _SCORES.items()
        )
        status = model.status or "unreleased"
        rows.append([model.name, model.architecture, _megabytes(model.size), status, *scores])
    return (
        f"{_table(rows)}\n\nMozilla's models (MPL-2.0), and its scores on FLORES. "
        "Any two languages combine through English."
    )


def _table(rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(align_columns(rows))


def _megabytes(size: int) -> str:
    return f"{size / 1e6:.0f} MB" if size >= 1e6 else f"{size / 1e6:.2f} MB"
