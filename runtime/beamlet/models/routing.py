"""Choosing the installed models that lead from one language to another."""

from collections.abc import Sequence
from pathlib import Path

from beamlet.bundle.manifest import Manifest
from beamlet.errors import BundleError, OptionError
from beamlet.languages.codes import (
    AUTO,
    ENGLISH,
    distance,
    is_one_language,
    normalise,
    primary,
    serves,
)
from beamlet.models.store import BUNDLED, InstalledModel, installed_models, resolve_model


def complete_languages(source: str | None, target: str | None) -> tuple[str, str]:
    """Both codes in BCP 47. One that is left out is English, or else to be detected."""
    if source is not None:
        source = AUTO if str(source).lower() == AUTO else normalise(source)
    if target is None and source is not None and primary(source) == ENGLISH:
        raise OptionError("choose the language to translate into with `to`")
    target = ENGLISH if target is None else normalise(target)
    return source or (AUTO if primary(target) == ENGLISH else ENGLISH), target


def find_bundles(model: Path | None, source: str | None, target: str | None) -> list[Path]:
    """The bundles that `-m`, `--from` and `--to` stand for, where no text decides."""
    if model is not None or (source is None and target is None):
        return [resolve_model(model)]
    source, target = complete_languages(source, target)
    if source == AUTO:
        raise OptionError("name the source language with `source_language`")
    if not (route := find_route(source, target)):
        raise OptionError(f"{source} and {target} are the same language")
    return route


def check_source(manifest: Manifest, source: str | None) -> None:
    """Refuse a source language that a model, chosen by hand, is known not to read."""
    own = manifest.source_language
    if source is None or str(source).lower() == AUTO:
        return
    if is_one_language(own) and not serves(own, normalise(source)):
        raise OptionError(f"this model cannot translate from {source!r}, only from {own}")


def find_route(source: str, target: str) -> list[Path]:
    """One bundle, two that meet in English, or none if the two languages are the same."""
    source, target = normalise(source), normalise(target)
    route = plan_route(source, target, installed_models())
    if route is None:
        raise BundleError(
            f"no installed model translates {source} to {target}. "
            f"To add it, run: beamlet models add {source}-{target}"
        )
    for model in route:
        if model.problem:
            raise BundleError(model.problem)
    return [model.path for model in route]


def require_routes(source: str | None, targets: Sequence[str]) -> None:
    """Names every model that is missing, so that no run stops halfway for want of one."""
    models = installed_models()
    pairs = [complete_languages(source, target) for target in targets]
    missing = [f"{s}-{t}" for s, t in pairs if s != AUTO and plan_route(s, t, models) is None]
    if missing:
        raise BundleError(
            f"no installed model translates {', '.join(missing)}. "
            f"To add {'them' if missing[1:] else 'it'}, run: beamlet models add {' '.join(missing)}"
        )


def plan_route(
    source: str, target: str, models: Sequence[InstalledModel]
) -> list[InstalledModel] | None:
    if serves(source, target):
        return []
    if direct := _best_model(source, target, models):
        return [direct]
    first, second = _best_model(source, ENGLISH, models), _best_model(ENGLISH, target, models)
    return [first, second] if first and second else None


def source_languages(target: str) -> list[str]:
    """The languages from which the installed models reach `target`, itself among them."""
    models = installed_models()
    sources = {target, *(model.source for model in models if model.source)}
    return sorted(source for source in sources if plan_route(source, target, models) is not None)


def _best_model(
    source: str, target: str, models: Sequence[InstalledModel]
) -> InstalledModel | None:
    """The closest in language; then the one named after its pair; then the most specialised."""
    ranked = []
    for model in models:
        if model.problem and model.name == f"{source}-{target}":
            return model  # to be reported, rather than quietly passed over for a worse one
        source_gap = distance(model.source, source)
        target_gaps = [gap for code in model.targets if (gap := distance(code, target)) is not None]
        if model.task == "translation" and source_gap is not None and target_gaps:
            rank = (
                model.name == BUNDLED,
                source_gap + min(target_gaps),
                model.name != f"{model.source}-{model.targets[0]}",
                len(model.targets),
            )
            ranked.append((rank, model))
    return min(ranked, key=lambda pair: pair[0])[1] if ranked else None
