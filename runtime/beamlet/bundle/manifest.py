"""`manifest.json`: everything that the runtime needs to know about a model."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from beamlet.errors import BundleError
from beamlet.languages.codes import normalise_stored
from beamlet.search import SearchOptions
from beamlet.search.protocol import TargetIds

FORMAT_VERSION = 3

# The graphs that not every bundle has.
SHORTLIST = "shortlist.onnx"
READER = "reader.onnx"  # the decoder without its output layer, to read given translations

NEXT = ".next"  # after a state's name, the decoder output that renews it
ATTENTION = "attention"  # before a layer's number, the decoder output with its attention weights
FEATURES = "features"  # the decoder output from which the next piece is predicted

# The file format. A field of a class is stored only if it is named here, so adding one to the
# search's classes changes no file. Changing a list needs a new FORMAT_VERSION.
_FIELDS = (
    "name",
    "family",
    "task",
    "max_source_length",
    "sentence_length",
    "source_language",
    "target_language",
    "licence",
    "precision",
    "shortlist",
    "labels",
    "alignment_heads",
    "files",
)
_TOKENIZER_FIELDS = (
    "kind",
    "source_start",
    "source_end",
    "source_prefix",
    "language_tags",
    "placeholders",
)
_TARGET_FIELDS = ("count", "start", "end", "banned", "forced_first", "end_at_limit", "max_length")
_SEARCH_FIELDS = (
    "beam_size",
    "length_penalty",
    "min_length",
    "max_length",
    "max_length_ratio",
    "no_repeat_ngram",
    "stop",
)
_STATE_FIELDS = ("name", "role", "heads", "size")

Precision = Literal["int8", "float32"]


@dataclass(frozen=True)
class StateSpec:
    """A tensor that passes from one call to the next.

    sentence    from the encoder, a row a sentence; never tiled or reordered by beam
    hypothesis  begun by the encoder and renewed by each step; follows its parent
    cache       [hypotheses, heads, steps, size]; each step writes its own column in place
    """

    name: str
    role: Literal["sentence", "hypothesis", "cache"]
    heads: int = 0
    size: int = 0


@dataclass(frozen=True)
class TokenizerSpec:
    kind: Literal["sentencepiece", "sentencepiece-pair", "marian", "tokenizers"]
    source_start: tuple[int, ...] = ()  # ids around every source
    source_end: tuple[int, ...] = ()
    source_prefix: str = ""  # text that names the task
    language_tags: dict[str, int] = field(default_factory=dict)  # target language -> source id
    placeholders: tuple[str, ...] = ()  # what the model copies best, to stand in for kept spans


@dataclass(frozen=True)
class Manifest:
    name: str
    family: str  # for people to read, and to choose a batch size by
    task: Literal["translation", "summarization", "classification"]
    tokenizer: TokenizerSpec
    max_source_length: int  # pieces that the model can take
    sentence_length: int  # pieces that it translates well; longer sentences are cut up
    target: TargetIds | None = None  # None where there is no decoder
    search: SearchOptions = field(default_factory=SearchOptions)
    source_language: str | None = None
    target_language: str | None = None
    licence: str | None = None
    precision: Precision = "float32"
    shortlist: int = 0  # how many target pieces are always allowed; 0 where all are
    labels: tuple[str, ...] = ()  # a classifier's classes
    # The (decoder layer, head) pairs whose cross-attention is a word alignment; empty means all.
    alignment_heads: tuple[tuple[int, int], ...] = ()
    states: tuple[StateSpec, ...] = ()
    files: dict[str, str] = field(default_factory=dict)  # name -> SHA-256

    @property
    def has_features(self) -> bool:
        """Whether its decoder gives them out, as it does from format 3 on."""
        return READER in self.files

    @property
    def has_narrow_shortlist(self) -> bool:
        """Format 2 allowed a Firefox model only each sentence's own list, which loses words."""
        return SHORTLIST in self.files and not self.has_features

    def to_json(self) -> bytes:
        fields = {
            "format_version": FORMAT_VERSION,
            **_write(self, _FIELDS),
            "tokenizer": _write(self.tokenizer, _TOKENIZER_FIELDS),
            "target": self.target and _write(self.target, _TARGET_FIELDS),
            "search": _write(self.search, _SEARCH_FIELDS),
            "states": [_write(state, _STATE_FIELDS) for state in self.states],
        }
        sealed = {**fields, "checksum": _checksum(fields)}
        return (json.dumps(sealed, indent=2, ensure_ascii=False) + "\n").encode()

    @classmethod
    def from_json(cls, data: bytes) -> "Manifest":
        try:
            fields = json.loads(data)
            if fields["format_version"] > FORMAT_VERSION:
                raise BundleError(
                    f"it has format version {fields['format_version']} and this Beamlet reads "
                    f"up to {FORMAT_VERSION}: upgrade Beamlet"
                )
            if fields.pop("checksum") != _checksum(fields):
                raise BundleError("its manifest has been altered: export or copy it again")
            if fields["format_version"] == 1:
                fields["alignment_heads"] = []
            for side in ("source_language", "target_language"):
                fields[side] = normalise_stored(fields[side])  # format 1 may say "eng"
            return cls(
                **_read(fields, _FIELDS),
                tokenizer=TokenizerSpec(**_read(fields["tokenizer"], _TOKENIZER_FIELDS)),
                target=fields["target"] and TargetIds(**_read(fields["target"], _TARGET_FIELDS)),
                search=SearchOptions(**_read(fields["search"], _SEARCH_FIELDS)),
                states=tuple(StateSpec(**_read(one, _STATE_FIELDS)) for one in fields["states"]),
            )
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise BundleError(f"its manifest is damaged ({error!s})") from error


def _checksum(fields: dict[str, Any]) -> str:
    """Of the values, not the bytes, so that a change of line ends or indentation is harmless."""
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()


def _write(instance: object, names: Iterable[str]) -> dict[str, Any]:
    return {name: getattr(instance, name) for name in names}


def _read(stored: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: _with_tuples(stored[name]) for name in names}


def _with_tuples(value: Any) -> Any:
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
