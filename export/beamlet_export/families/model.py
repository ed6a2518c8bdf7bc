"""What a family hands to the exporter."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from beamlet.bundle import Manifest
from beamlet.marian.binary import Lexicon
from beamlet.marian.folder import FirefoxModel
from beamlet_export.families.description import Array, RnnClassifier, RnnTranslator, Transformer


class Reference(Protocol):
    """An implementation of a network that shares no code with the graphs, to check them against."""

    @property
    def name(self) -> str: ...

    def logits(self, source: Sequence[int], previous: Sequence[int]) -> Array:
        """[len(previous), vocabulary]. A classifier ignores `previous`, and gives [1, labels]."""
        ...


@dataclass(frozen=True)
class SourceModel:
    """A model that has been read and is ready to export."""

    manifest: Manifest  # all but what the exporter adds: precision, states and checksums
    tokenizer_files: dict[str, bytes]
    network: Transformer | RnnTranslator | RnnClassifier
    reference: Reference
    lexicon: Lexicon | None = None  # the model's own lexical shortlist
    trainable: FirefoxModel | None = None  # what training should be able to read from the bundle
