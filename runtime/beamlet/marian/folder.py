"""A folder of Mozilla's files: the model, its vocabulary or two, and perhaps a shortlist."""

import re
from dataclasses import dataclass
from pathlib import Path

from sentencepiece import SentencePieceProcessor

from beamlet.errors import BundleError
from beamlet.languages.codes import normalise_stored
from beamlet.marian.binary import (
    Array,
    Lexicon,
    damaged,
    read_file,
    read_items,
    read_lexicon,
)
from beamlet.marian.shape import END, UNKNOWN, Shape, read_shape
from beamlet.marian.weights import Weights

LICENCE = "MPL-2.0"

_MODEL, _LEXICON = "model*.bin", "lex*.bin"
_VOCABULARY, _SOURCE_VOCABULARY, _TARGET_VOCABULARY = "vocab*.spm", "srcvocab*.spm", "trgvocab*.spm"

# A file name joins two codes, as in model.enfr.bin. One of Mozilla's is always English, which
# tells where to cut codes of other lengths, as in hbsen and enzh_hant.
_CODE = "[a-z]{2,3}(?:[_-][a-z]{4})?"
_PAIRS = (f"(en)-?({_CODE})", f"({_CODE})-?(en)", "([a-z]{2})-?([a-z]{2})")


@dataclass(frozen=True)
class FirefoxModel:
    shape: Shape
    weights: dict[str, Array]  # the state dict of `networks.firefox.FirefoxNetwork`
    input_ranges: dict[str, float]  # the largest input of each linear layer, where it is known
    source_vocabulary: bytes  # SentencePiece models, which are often the same
    target_vocabulary: bytes
    lexicon: Lexicon | None
    source_language: str | None
    target_language: str | None


def holds_firefox_model(folder: Path) -> bool:
    """Whether the folder has any of the files, so that a missing one can be named."""
    patterns = ("model.*.bin", "lex.*.bin", "*vocab.*.spm")  # unlike those of a Hugging Face model
    return folder.is_dir() and any(_matches(folder, pattern) for pattern in patterns)


def read_folder(folder: Path) -> FirefoxModel:
    path = _find(folder, _MODEL)
    if _matches(folder, _SOURCE_VOCABULARY) or _matches(folder, _TARGET_VOCABULARY):
        source, target = _find(folder, _SOURCE_VOCABULARY), _find(folder, _TARGET_VOCABULARY)
    else:
        source = target = _find(folder, _VOCABULARY)
    items = read_items(path)
    config = items.get("special:model.yml")
    try:
        shape = read_shape(config if isinstance(config, bytes) else b"")
    except ValueError as error:
        raise BundleError(f"cannot convert {path}: {error}") from error
    try:
        weights = Weights(items, shape)
    except ValueError as error:
        raise damaged(path, str(error)) from error
    source_vocabulary = _read_vocabulary(source, shape.source_pieces)
    target_vocabulary = _read_vocabulary(target, shape.target_pieces)
    lexicon = None
    if _matches(folder, _LEXICON):
        lexicon = read_lexicon(_find(folder, _LEXICON), shape.source_pieces, shape.target_pieces)
        if source_vocabulary == target_vocabulary:
            lexicon = lexicon.with_copies()
    return FirefoxModel(
        shape,
        weights.arrays,
        weights.input_ranges,
        source_vocabulary,
        target_vocabulary,
        lexicon,
        *languages_in(path.name),
    )


def languages_in(file_name: str) -> tuple[str | None, str | None]:
    for pair in _PAIRS:
        if found := re.match(rf"model\.{pair}\.", file_name.lower()):
            return normalise_stored(found[1]), normalise_stored(found[2])
    return None, None


def _matches(folder: Path, pattern: str) -> list[Path]:
    """Where a file is there both packed and unpacked, the unpacked one."""
    packed = [path for path in folder.glob(f"{pattern}.gz") if not path.with_suffix("").exists()]
    return sorted([*folder.glob(pattern), *packed])


def _find(folder: Path, pattern: str) -> Path:
    found = _matches(folder, pattern)
    if not found:
        raise BundleError(f"{folder} lacks a file named {pattern} or {pattern}.gz")
    if len(found) > 1:
        names = ", ".join(path.name for path in found)
        raise BundleError(f"{folder} holds more than one model ({names}): give each its own folder")
    return found[0]


def _read_vocabulary(path: Path, pieces: int) -> bytes:
    data = read_file(path)
    try:
        vocabulary = SentencePieceProcessor()
        vocabulary.load_from_serialized_proto(data)
    except RuntimeError as error:
        raise damaged(path, "SentencePiece cannot read it") from error
    if len(vocabulary) != pieces:
        raise BundleError(f"{path} has {len(vocabulary):,} pieces, and the model has {pieces:,}")
    if (vocabulary.eos_id(), vocabulary.unk_id()) != (END, UNKNOWN):
        raise BundleError(f"{path} is not Marian's: </s> and <unk> must be its first two pieces")
    return data
