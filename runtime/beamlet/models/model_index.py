"""Mozilla's catalogue of Firefox's translation models, or a mirror of it."""

import json
import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

from beamlet.errors import BundleError, OptionError
from beamlet.languages.codes import ENGLISH, distance, normalise
from beamlet.models.download import DEFAULT_TIMEOUT, download, is_url, printable

MOZILLA = "https://storage.googleapis.com/moz-fx-translations-data--303e-prod-translations-data"
LICENCE = "MPL-2.0"
MODEL_FILE = "model.{pair}.intgemm.alphas.bin"

_INDEX = "db/models.json"
_MAX_INDEX_BYTES = 20_000_000
_MAX_MODEL_BYTES = 1_000_000_000
# Files are saved under these names, so a catalogue never chooses where anything is written.
_FILE_NAMES = {
    "vocab": "vocab.{pair}.spm",
    "srcVocab": "srcvocab.{pair}.spm",
    "trgVocab": "trgvocab.{pair}.spm",
    "lexicalShortlist": "lex.50.50.{pair}.s2t.bin",
    "model": MODEL_FILE,
}
_STATUSES = {"Release": 0, "Release Desktop": 1, "Release Android": 2, "Nightly": 3}  # best first


@dataclass(frozen=True)
class CatalogueModel:
    """A model that `add_model` can download."""

    source: str
    target: str
    architecture: str  # "tiny", "base-memory" or "base"
    status: str | None  # Mozilla's: "Release", "Release Desktop", "Release Android" or "Nightly"
    size: int  # bytes of the weights, unpacked
    scores: Mapping[str, float]  # as published, on FLORES: "comet22", "chrf", "spbleu" and others
    sha256: str = field(repr=False)  # of the weights, unpacked
    files: Mapping[str, str] = field(repr=False)  # a pattern for its name -> where it is
    licence: str = LICENCE

    @property
    def name(self) -> str:
        return f"{self.source}-{self.target}"

    @property
    def is_released(self) -> bool:
        return (self.status or "").startswith("Release")


def read_catalogue(timeout: float = DEFAULT_TIMEOUT) -> list[CatalogueModel]:
    """In order of name, and the preferred one of each name first."""
    index, root = _locate(os.environ.get("BEAMLET_CATALOG") or MOZILLA)
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "models.json")
        download(index, copy, max_bytes=_MAX_INDEX_BYTES, timeout=timeout)
        data = copy.read_bytes()
    models = []
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        catalogue = json.loads(data)
        base = _files_base(catalogue.get("baseUrl"), root)
        entries = [entry for group in catalogue["models"].values() for entry in group]
        models = [model for entry in entries if (model := _parse(entry, base))]
    if not models:
        raise BundleError(f"{printable(index)} is not a catalogue of models")
    return sorted(models, key=lambda model: (model.name, _preference(model)))


def choose_models(
    catalogue: Sequence[CatalogueModel], source: str, target: str, architecture: str | None = None
) -> list[CatalogueModel]:
    """The one model for the pair, or else the two that meet in English."""
    steps = [(source, target)]
    if not _candidates(catalogue, source, target):
        steps = [(source, ENGLISH), (ENGLISH, target)]
        steps = [step for step in steps if distance(*step) is None]
    return [_choose(catalogue, *step, architecture) for step in steps]


def _choose(
    catalogue: Sequence[CatalogueModel], source: str, target: str, architecture: str | None
) -> CatalogueModel:
    candidates = _candidates(catalogue, source, target)
    if not candidates:
        raise BundleError(
            f"the catalogue has no model from {source} to {target}: "
            "see `beamlet models list --available`"
        )
    for model in candidates:
        if architecture in (None, model.architecture):
            return model
    sizes = ", ".join(sorted({model.architecture for model in candidates}))
    raise OptionError(f"{source}-{target} does not come in size {architecture}, only in {sizes}")


def _candidates(
    catalogue: Sequence[CatalogueModel], source: str, target: str
) -> list[CatalogueModel]:
    """The best first. A released model of a close relative beats an unreleased exact one."""
    ranked = []
    for model in catalogue:
        source_gap, target_gap = distance(model.source, source), distance(model.target, target)
        if source_gap is not None and target_gap is not None:
            rank = (not model.is_released, source_gap + target_gap, _preference(model))
            ranked.append((rank, model))
    return [model for _, model in sorted(ranked, key=lambda pair: pair[0])]


def _preference(model: CatalogueModel) -> tuple[int, float]:
    return _STATUSES.get(model.status or "", len(_STATUSES)), -model.scores.get("comet22", 0)


def _locate(mirror: str) -> tuple[str, str]:
    """The index and the root of a mirror, which is named by either."""
    if not is_url(mirror):
        is_file_url = mirror.startswith("file:")
        path = Path(url2pathname(urlsplit(mirror).path) if is_file_url else mirror).expanduser()
        mirror = path.absolute().as_posix()
    mirror = mirror.rstrip("/")
    if not mirror.endswith(".json"):
        return f"{mirror}/{_INDEX}", mirror
    return mirror, mirror.rpartition("/")[0].removesuffix("/db")


def _files_base(stated: str | None, root: str) -> str:
    """A mirror's index is often a plain copy that still names Mozilla's server."""
    is_elsewhere = stated and is_url(stated) and stated.rstrip("/") != MOZILLA
    return stated.rstrip("/") if stated and is_elsewhere else root


def _parse(entry: Any, base: str) -> CatalogueModel | None:
    """None for an entry that makes no sense, which must not cost the user all the others."""
    try:
        files, weights = entry["files"], entry["files"]["model"]
        flores: dict[str, Any] = next(iter((entry.get("metrics") or {}).values()), {})
        model = CatalogueModel(
            normalise(entry["sourceLanguage"]),
            normalise(entry["targetLanguage"]),
            _matching(r"[\w.-]{1,40}", entry["architecture"]),
            entry.get("releaseStatus") and _matching(r"[\w ]{1,40}", entry["releaseStatus"]),
            int(weights["uncompressedSize"]),
            {name: score for name, score in flores.items() if isinstance(score, int | float)},
            _matching("[0-9a-f]{64}", weights["uncompressedHash"].lower()),
            {
                name: _join(base, files[role]["path"])
                for role, name in _FILE_NAMES.items()
                if role in files
            },
        )
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        return None
    return model if 0 < model.size <= _MAX_MODEL_BYTES else None


def _join(base: str, path: str) -> str:
    """Only downwards from `base`."""
    for part in path.split("/"):
        _matching(r"(?!\.+$)[^\\:\x00-\x1f]+", part)
    return f"{base}/{quote(path) if is_url(base) else path}"


def _matching(pattern: str, text: str) -> str:
    if not re.fullmatch(pattern, text):
        raise ValueError(text)
    return text
