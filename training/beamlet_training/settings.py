"""What a training run can be told, with its defaults."""

from dataclasses import dataclass
from typing import Literal

Cell = Literal["rnn", "gru", "lstm"]
AttentionKind = Literal["dot", "additive", "none"]


@dataclass(frozen=True)
class ModelSettings:
    """The shape of a network. A checkpoint stores it, and fine-tuning cannot change it."""

    cell: Cell = "lstm"
    attention: AttentionKind = "dot"
    heads: int = 4
    width: int = 320
    encoder_layers: int = 3
    decoder_layers: int = 2
    bidirectional: bool = True
    tied_embeddings: bool = True
    vocabulary_size: int = 6000


@dataclass(frozen=True)
class TrainingSettings:
    """How the weights are fitted."""

    epochs: int | None = None
    minutes: float | None = None
    batch_tokens: int = 2000
    learning_rate: float = 3e-3
    warmup: float = 0.03
    weight_decay: float = 0.05
    dropout: float = 0.1
    label_smoothing: float = 0.1
    scheduled_sampling: float = 0.0
    clip_norm: float = 1.0
    augment: float = 0.15
    max_pieces: int = 100
    validations: int = 10
    patience: int | None = None
    checkpoint_steps: int = 100
    seed: int = 1
    source_language: str | None = None
    target_language: str | None = None
