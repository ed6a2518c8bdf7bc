"""Finding out what there is to export, and handing it to its source and family."""

from pathlib import Path

from beamlet.errors import BeamletError, BundleError, OptionError
from beamlet.marian.folder import holds_firefox_model, read_folder
from beamlet_export.families.bart import load_bart, load_marian
from beamlet_export.families.firefox import load_firefox
from beamlet_export.families.model import SourceModel
from beamlet_export.families.pretrained import task_for_languages
from beamlet_export.families.t5 import load_t5
from beamlet_export.sources.hub import ModelFiles
from beamlet_export.sources.huggingface import Pretrained

_SUPPORTED = (
    "Firefox's models, T5, Flan-T5, Marian (OPUS-MT), BART, and the runs of `beamlet train`"
)
_PRETRAINED = {"t5": load_t5, "marian": load_marian, "bart": load_bart}
_RUN_FILES = ("best.safetensors", "last.safetensors", "checkpoint.safetensors")


def load_model(
    location: str,
    task: str | None = None,
    source_language: str | None = None,
    target_language: str | None = None,
) -> SourceModel:
    """`location` is a run, a checkpoint, a model's folder or a hub name.

    Where a model has several tasks, the languages may choose one in place of `task`.
    """
    path = Path(location)
    if path.is_file() or any((path / name).exists() for name in _RUN_FILES):
        return _load_trained(path, task)
    if holds_firefox_model(path):
        if task:
            raise OptionError("--task is for T5: a Firefox model has only one")
        return load_firefox(read_folder(path), path.resolve().name)
    return _load_pretrained(location, task, (source_language, target_language))


def _load_trained(path: Path, task: str | None) -> SourceModel:
    if task:
        raise OptionError("--task is for pretrained models: a run has its own")
    from beamlet_export.families.recurrent import load_recurrent
    from beamlet_export.families.trained_firefox import load_trained_firefox
    from beamlet_export.sources.training import Trained

    trained = Trained(path)
    is_firefox = trained.checkpoint.model.architecture == "firefox"
    return load_trained_firefox(trained) if is_firefox else load_recurrent(trained)


def _load_pretrained(
    location: str, task: str | None, languages: tuple[str | None, str | None]
) -> SourceModel:
    files = ModelFiles(location)
    try:
        config = files.json("config.json")
        if config is None or "model_type" not in config:
            raise BundleError(f"{location} holds no model; Beamlet exports {_SUPPORTED}")
        kind = config["model_type"]
        if kind not in _PRETRAINED:
            raise BundleError(f"{location} is a {kind} model; Beamlet exports {_SUPPORTED}")
        task = task or task_for_languages(config, *languages)
        return _PRETRAINED[kind](Pretrained(files, config), task)
    except (ImportError, BeamletError):
        raise
    except Exception as error:  # settings of any type reach us, and transformers has many errors
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise BundleError(f"cannot load {location} ({cause:.300})") from error
