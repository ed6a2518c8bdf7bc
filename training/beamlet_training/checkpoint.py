"""Checkpoints: one safetensors file with weights, vocabulary and settings. No pickled code."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import safetensors
import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from beamlet.errors import BundleError
from beamlet.io.atomic import replacing
from beamlet.marian.binary import Lexicon
from beamlet.marian.shape import Shape
from beamlet_training.data.pieces import Vocabularies
from beamlet_training.firefox_extras import FirefoxExtras
from beamlet_training.networks.classifier import SequenceClassifier
from beamlet_training.networks.firefox import FirefoxNetwork
from beamlet_training.networks.seq2seq import Seq2Seq
from beamlet_training.networks.torch_model import TranslationNetwork
from beamlet_training.settings import ModelSettings, TrainingSettings

FORMAT_VERSION = 2
BEST, LAST = "best.safetensors", "last.safetensors"
PUBLISHED = "checkpoint.safetensors"  # in a model's folder, beside its bundle

Network = TypeVar("Network", bound=nn.Module)

_ADAMW, _MUON = ("step", "exp_avg", "exp_avg_sq"), ("momentum_buffer",)  # state per parameter
_PROBLEMS_SHOWN = 5
_READING_ERRORS = (OSError, SafetensorError, KeyError, TypeError, ValueError, RuntimeError)


@dataclass
class TrainingState:
    """Where a run stands."""

    step: int = 0
    epoch: int = 0
    batch: int = 0  # steps done within the epoch
    seconds: float = 0.0
    target_tokens: int = 0
    validations: int = 0
    best_score: float = -1.0
    since_best: int = 0  # validations
    data_fingerprint: int = 0
    best_loss: float | None = None  # at the best validation; it settles ties
    processes: int | None = None  # how many share each step
    sentence_length: int = 24  # in pieces; it grows to cover nearly every source trained on
    is_fine_tuning: bool = False
    start_score: float | None = None  # of the model that is being fine-tuned


@dataclass
class Checkpoint:
    model: ModelSettings
    training: TrainingSettings
    vocabulary: bytes
    weights: dict[str, Tensor]
    progress: TrainingState = field(default_factory=TrainingState)
    optimizer: dict[str, Tensor] = field(default_factory=dict)  # empty where only weights are kept
    labels: tuple[str, ...] = ()  # a classifier's classes
    firefox: FirefoxExtras = field(default_factory=FirefoxExtras)  # unused by recurrent networks
    teacher: dict[str, Tensor] = field(default_factory=dict)  # the weights that guide alignments

    def vocabularies(self) -> Vocabularies:
        return Vocabularies.load(self.vocabulary, self.firefox.target_vocabulary)

    def shape(self) -> Shape:
        """Of a Firefox network."""
        model, layer = self.model, self.firefox.alignment_layer
        return Shape(
            source_pieces=model.vocabulary_size,
            target_pieces=len(self.vocabularies().target),
            width=model.width,
            feed_forward=model.feed_forward,
            heads=model.heads,
            encoder_layers=model.encoder_layers,
            decoder_layers=model.decoder_layers,
            shares_embeddings=self.firefox.shares_embeddings,
            alignment_layer=model.decoder_layers - 1 if layer is None else layer,
        )

    def network(self, dropout: float = 0.0) -> TranslationNetwork:
        return self._filled(self._new_translator(dropout))

    def classifier(self, dropout: float = 0.0) -> SequenceClassifier:
        return self._filled(SequenceClassifier(self.model, len(self.labels), dropout))

    def new_network(self) -> nn.Module:
        """This checkpoint's network, with random weights."""
        if self.labels:
            return SequenceClassifier(self.model, len(self.labels))
        return self._new_translator(0.0)

    def _new_translator(self, dropout: float) -> TranslationNetwork:
        if self.model.architecture == "firefox":
            return FirefoxNetwork(self.shape(), dropout)
        return Seq2Seq(self.model, dropout)

    def _filled(self, network: Network) -> Network:
        with torch.no_grad():
            for name, parameter in network.named_parameters():
                parameter.copy_(self.weights[name])
        return network.eval()

    def in_half_precision(self) -> "Checkpoint":
        """A float16 copy to export or fine-tune from. It cannot be resumed."""
        weights = {name: tensor.detach().half() for name, tensor in self.weights.items()}
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise BundleError("the checkpoint has weights that are too large for float16")
        return replace(self, weights=weights, optimizer={}, teacher={})

    def save(self, path: Path) -> None:
        tensors = {
            "vocabulary": _as_tensor(self.vocabulary),
            **{f"weights.{name}": tensor for name, tensor in self.weights.items()},
            **{f"optimizer.{name}": tensor for name, tensor in self.optimizer.items()},
            **{f"teacher.{name}": tensor for name, tensor in self.teacher.items()},
        }
        header = {
            "format_version": FORMAT_VERSION,
            "model": asdict(self.model),
            "training": asdict(self.training),
            "progress": asdict(self.progress),
            "labels": self.labels,
        }
        if self.model.architecture == "firefox":
            header["firefox"] = _store_extras(self.firefox, tensors)
        with replacing(path) as file:
            file.write(safetensors.torch.save(tensors, {"beamlet": json.dumps(header)}))


def weights_of(network: nn.Module) -> dict[str, Tensor]:
    """Tied weights appear once."""
    return {name: weight.detach().cpu() for name, weight in network.named_parameters()}


def load_checkpoint(path: Path) -> Checkpoint:
    """Read a checkpoint file, the best one of a run's folder, or the one in a model's folder."""
    if path.is_dir():
        path /= PUBLISHED if (path / PUBLISHED).exists() and not (path / BEST).exists() else BEST
    if not path.exists():
        raise BundleError(f"there is no checkpoint at {path}")
    try:
        checkpoint = _read(path)
        problems = [*_weight_problems(checkpoint), *_optimizer_problems(checkpoint)]
        problems += _vocabulary_problems(checkpoint)
    except _READING_ERRORS as error:
        raise BundleError(f"{path} is not a readable Beamlet checkpoint ({error})") from error
    if problems:
        shown, rest = problems[:_PROBLEMS_SHOWN], problems[_PROBLEMS_SHOWN:]
        more = f"; and {len(rest)} more" if rest else ""
        raise BundleError(f"{path} is damaged: {'; '.join(shown)}{more}")
    return checkpoint


def _read(path: Path) -> Checkpoint:
    with safetensors.safe_open(path, "pt") as file:
        header = json.loads((file.metadata() or {})["beamlet"])
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    if header["format_version"] > FORMAT_VERSION:
        raise BundleError(f"{path} was written by a newer Beamlet: upgrade to open it")
    if header["format_version"] == 1:
        header["progress"]["best_score"] = header["progress"].pop("best_bleu")
    return Checkpoint(
        ModelSettings(**header["model"]),
        TrainingSettings(**header["training"]),
        tensors["vocabulary"].numpy().tobytes(),
        _with_prefix(tensors, "weights."),
        TrainingState(**header["progress"]),
        _with_prefix(tensors, "optimizer."),
        tuple(header.get("labels", ())),
        _read_extras(header["firefox"], tensors) if "firefox" in header else FirefoxExtras(),
        _with_prefix(tensors, "teacher."),
    )


def _store_extras(extras: FirefoxExtras, tensors: dict[str, Tensor]) -> dict[str, Any]:
    """Add the arrays to `tensors`, and return the rest for the header."""
    if extras.target_vocabulary:
        tensors["target_vocabulary"] = _as_tensor(extras.target_vocabulary)
    if extras.lexicon:
        tensors["shortlist"] = torch.tensor(extras.lexicon.translations)
    return {
        "shares_embeddings": extras.shares_embeddings,
        "alignment_layer": extras.alignment_layer,
        "input_ranges": extras.input_ranges,
        "always_allowed": extras.lexicon and extras.lexicon.always,
        "licence": extras.licence,
    }


def _read_extras(stored: dict[str, Any], tensors: dict[str, Tensor]) -> FirefoxExtras:
    vocabulary, shortlist = tensors.get("target_vocabulary"), tensors.get("shortlist")
    return FirefoxExtras(
        None if vocabulary is None else vocabulary.numpy().tobytes(),
        stored["shares_embeddings"],
        stored["alignment_layer"],
        dict(stored["input_ranges"]),
        None if shortlist is None else Lexicon(stored["always_allowed"], shortlist.numpy()),
        stored["licence"],
    )


def _as_tensor(data: bytes) -> Tensor:
    return torch.frombuffer(bytearray(data), dtype=torch.uint8)


def _weight_problems(checkpoint: Checkpoint) -> Iterator[str]:
    with torch.device("meta"):  # shapes alone: no memory is taken and no random number drawn
        network = checkpoint.new_network()
    shapes = {name: weight.shape for name, weight in network.named_parameters()}
    yield from _tensor_problems(checkpoint.weights, shapes)
    if checkpoint.teacher:
        yield from (f"the teacher's {p}" for p in _tensor_problems(checkpoint.teacher, shapes))


def _optimizer_problems(checkpoint: Checkpoint) -> Iterator[str]:
    if not checkpoint.optimizer:
        return
    shapes = {
        f"{name}.{moment}": torch.Size() if moment == "step" else weight.shape
        for name, weight in checkpoint.weights.items()
        for moment in (_MUON if f"{name}.{_MUON[0]}" in checkpoint.optimizer else _ADAMW)
    }
    yield from _tensor_problems(checkpoint.optimizer, shapes)


def _tensor_problems(tensors: dict[str, Tensor], shapes: dict[str, torch.Size]) -> Iterator[str]:
    for name in sorted(tensors.keys() | shapes.keys()):
        if name not in tensors:
            yield f"{name} is missing"
        elif name not in shapes:
            yield f"{name} is no part of the model"
        elif tensors[name].shape != shapes[name]:
            yield f"{name} has shape {list(tensors[name].shape)}, not {list(shapes[name])}"
        elif not tensors[name].isfinite().all():
            yield f"{name} holds NaN or infinity"


def _vocabulary_problems(checkpoint: Checkpoint) -> Iterator[str]:
    source_pieces, target_pieces = map(len, checkpoint.vocabularies())
    if source_pieces != (expected := checkpoint.model.vocabulary_size):
        yield f"the vocabulary has {source_pieces} pieces, not {expected}"
    if lexicon := checkpoint.firefox.lexicon:
        ids = lexicon.translations
        if ids.shape[:-1] != (source_pieces,) or ids.max(initial=0) >= target_pieces:
            yield "the shortlist does not fit the vocabulary"


def _with_prefix(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {
        name.removeprefix(prefix): tensor
        for name, tensor in tensors.items()
        if name.startswith(prefix)
    }
