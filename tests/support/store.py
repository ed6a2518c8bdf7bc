"""Filling a store with bundles that have a real manifest and nothing to run."""

from dataclasses import replace

from beamlet.bundle import READER, Bundle, write_bundle
from beamlet.models.store import bundled_model

_MANIFEST = Bundle(bundled_model()).manifest


def hollow_bundle(path, source, target, tags=(), weights=b"weights", **fields):
    tokenizer = replace(_MANIFEST.tokenizer, language_tags=dict.fromkeys(tags, 3))
    manifest = replace(
        _MANIFEST, source_language=source, target_language=target, tokenizer=tokenizer, **fields
    )
    write_bundle(path, manifest, {"weights.bin": weights, READER: b""}, lambda written: None)
    return path


def relabelled_model(path, source, target):
    """The bundled model, said to be for another pair."""
    bundle = Bundle(bundled_model())
    manifest = replace(bundle.manifest, source_language=source, target_language=target)
    files = {name: bundle.read(name) for name in manifest.files}
    write_bundle(path, manifest, files, lambda written: None)
    return path
