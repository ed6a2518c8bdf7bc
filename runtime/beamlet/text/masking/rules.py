"""What the text layer needs to know of a model."""

from collections.abc import Sequence
from typing import NamedTuple

from beamlet.engine.tokenizers import Tokenizer


class MaskingRules(NamedTuple):
    tokenizer: Tokenizer
    source_language: str
    target_language: str | None
    mask_tokens: Sequence[str]  # those that it copies, for words
