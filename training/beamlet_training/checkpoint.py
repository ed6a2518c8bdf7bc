"""Checkpoints: one safetensors file with weights, vocabulary and settings. No pickled code."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from beamlet.errors import BundleError
from beamlet.files import replacing
from beamlet_training.seq2seq import Seq2Seq
from beamlet_training.settings import ModelSettings, TrainingSettings

FORMAT_VERSION = 1
BEST, LAST = "best.safetensors", "last.safetensors"


@dataclass
class Progress:
    """Where a run stands."""

    step: int = 0
    epoch: int = 0
    batch: int = 0  # steps done within the epoch
    seconds: float = 0.0
    target_tokens: int = 0
    validations: int = 0
    best_bleu: float = -1.0
    since_best: int = 0
    data_fingerprint: int = 0


@dataclass
class Checkpoint:
    model: ModelSettings
    training: TrainingSettings
    vocabulary: bytes
    weights: dict[str, Tensor]
    progress: Progress = field(default_factory=Progress)
    optimizer: dict[str, Tensor] = field(default_factory=dict)  # empty where only weights are kept

    def network(self, dropout: float = 0.0) -> Seq2Seq:
        network = Seq2Seq(self.model, dropout)
        with torch.no_grad():
            for name, parameter in network.named_parameters():
                parameter.copy_(self.weights[name])
        return network.eval()

    def save(self, path: Path) -> None:
        tensors = {
            "vocabulary": torch.frombuffer(bytearray(self.vocabulary), dtype=torch.uint8),
            **{f"weights.{name}": tensor for name, tensor in self.weights.items()},
            **{f"optimizer.{name}": tensor for name, tensor in self.optimizer.items()},
        }
        header = {
            "format_version": FORMAT_VERSION,
            "model": asdict(self.model),
            "training": asdict(self.training),
            "progress": asdict(self.progress),
        }
        with replacing(path) as file:
            file.write(safetensors.torch.save(tensors, {"beamlet": json.dumps(header)}))


def load_checkpoint(path: Path) -> Checkpoint:
    """Read a checkpoint file, or the best one of a run's folder."""
    if path.is_dir():
        path /= BEST
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})["beamlet"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["format_version"] > FORMAT_VERSION:
            raise BundleError(f"{path} was written by a newer Beamlet: upgrade to open it")
        return Checkpoint(
            ModelSettings(**header["model"]),
            TrainingSettings(**header["training"]),
            tensors["vocabulary"].numpy().tobytes(),
            _with_prefix(tensors, "weights."),
            Progress(**header["progress"]),
            _with_prefix(tensors, "optimizer."),
        )
    except (OSError, safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise BundleError(f"{path} is not a readable Beamlet checkpoint ({error})") from error


def _with_prefix(tensors: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {
        name.removeprefix(prefix): tensor
        for name, tensor in tensors.items()
        if name.startswith(prefix)
    }
