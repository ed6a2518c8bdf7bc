"""What a checkpoint holds for a Firefox network, besides its settings and weights."""

from dataclasses import dataclass, field

from beamlet.marian.binary import Lexicon


@dataclass(frozen=True)
class FirefoxExtras:
    """The defaults are those of a network that is trained from nothing."""

    target_vocabulary: bytes | None = None  # where it is not the source's
    shares_embeddings: bool = True
    alignment_layer: int | None = None  # the decoder layer whose first head is a word alignment
    input_ranges: dict[str, float] = field(default_factory=dict)  # of each linear layer, for int8
    lexicon: Lexicon | None = None
    licence: str | None = None
