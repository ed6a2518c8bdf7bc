"""`convert`: from whatever the user named to a checked bundle.

Heavy libraries are imported only once it is called, so that a base install can import this.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING

from beamlet.errors import BundleError, OptionError
from beamlet.languages.codes import best_match, normalise, normalise_stored, serves

if TYPE_CHECKING:
    from beamlet.bundle import Manifest, Precision
    from beamlet_export.selfcheck import Differences

_SHORTLIST_SIZE = 10_240  # a multiple of the output table's block, so that it needs no padding

_EXTRAS = {  # which extra installs each module
    **dict.fromkeys(("huggingface_hub", "ml_dtypes", "onnx", "safetensors", "yaml"), "convert"),
    **dict.fromkeys(("torch", "transformers"), "export"),
}


def convert(
    source: str | PathLike[str],
    output: str | PathLike[str],
    *,
    precision: "Precision" = "int8",
    task: str | None = None,
    source_language: str | None = None,
    target_language: str | None = None,
    shortlist: str | PathLike[str] | None = None,
    shortlist_size: int = _SHORTLIST_SIZE,
    whole_vocabulary: bool = False,
    encoding: str = "utf-8",
    source_prefix: str | None = None,
    name: str | None = None,
    licence: str | None = None,
    progress: Callable[[str], None] | None = None,
) -> "Differences":
    """Turn a training run, a model's folder or a hub name into a bundle, and return its check.

    The keywords are the flags of `beamlet export`. `progress` is told of each stage as it begins.
    Unless the bundle passes its check, `output` stays as it was.
    """
    if precision not in ("int8", "float32"):
        raise OptionError(f"precision must be int8 or float32, not {precision!r}")
    if whole_vocabulary and shortlist is not None:
        raise OptionError("give --shortlist or --whole-vocabulary, not both")
    source_language = None if source_language is None else normalise(source_language)
    target_language = None if target_language is None else normalise(target_language)
    report = progress or (lambda stage: None)
    with _naming_missing_extras(fspath(source)):
        from beamlet.bundle import check_destination
        from beamlet.io.tables import read_lines
        from beamlet_export.exporter import export_bundle
        from beamlet_export.graph.shortlist import build_shortlist
        from beamlet_export.loading import load_model

        check_destination(Path(output))
        report(f"Reading {fspath(source)}")
        model = load_model(fspath(source), task, source_language, target_language)
        manifest = _with_languages(model.manifest, source_language, target_language, source_prefix)
        manifest = _with_prefix(manifest, source_prefix)
        manifest = replace(
            manifest, name=name or manifest.name, licence=licence or manifest.licence
        )
        model = replace(
            model, manifest=manifest, lexicon=None if whole_vocabulary else model.lexicon
        )
        listed = None
        if shortlist is not None:
            if manifest.task == "classification":
                raise OptionError("a classifier writes no text, so it takes no --shortlist")
            report("Counting the shortlist's pieces")
            listed = build_shortlist(read_lines(Path(shortlist), encoding), model, shortlist_size)
        report("Converting and checking")
        return export_bundle(model, Path(output), precision, listed)


@contextmanager
def _naming_missing_extras(source: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if module not in _EXTRAS:
            raise
        raise BundleError(
            f"converting {source} needs {module}. "
            f'In Beamlet\'s folder, run: pip install ".[{_EXTRAS[module]}]"'
        ) from error


def _with_languages(
    manifest: "Manifest", source: str | None, target: str | None, new_prefix: str | None
) -> "Manifest":
    """The user's languages replace the model's own, unless a tag or a task's prefix sets those."""
    tags = manifest.tokenizer.language_tags
    if tags and target:
        if best_match(tags, target) is None:
            raise OptionError(f"this model does not translate into {target}: {', '.join(tags)}")
        target = None  # the bundle keeps every tag, and each translation chooses one
    if manifest.tokenizer.source_prefix and new_prefix is None:
        for own, given in ((manifest.source_language, source), (manifest.target_language, target)):
            if own and given and not serves(own, given):
                raise OptionError(
                    f"this task translates {manifest.source_language} to "
                    f"{manifest.target_language}: for {given}, give another --task or a "
                    "--source-prefix"
                )
    return replace(
        manifest,
        source_language=source or normalise_stored(manifest.source_language),
        target_language=target or normalise_stored(manifest.target_language),
    )


def _with_prefix(manifest: "Manifest", prefix: str | None) -> "Manifest":
    if prefix is not None:
        return replace(manifest, tokenizer=replace(manifest.tokenizer, source_prefix=prefix))
    if manifest.family == "t5" and not manifest.tokenizer.source_prefix:
        raise OptionError(
            "this T5 names no task prefix: give the one that it was trained with, such as "
            '--source-prefix "translate English to German: ", or "" for none'
        )
    return manifest
