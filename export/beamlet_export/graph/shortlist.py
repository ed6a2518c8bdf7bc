"""A shortlist: the pieces that a target language really uses, and what each source piece adds."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from beamlet.engine.tokenizers import make_tokenizer
from beamlet.errors import InputError
from beamlet.marian.binary import Lexicon
from beamlet.search.options import check_range
from beamlet_export.families.model import SourceModel
from beamlet_export.graph.tables import BLOCK

MIN_SIZE = 64
# A shared vocabulary holds many pieces of the source language alone. docs/firefox.md has how
# rarely a real translation needs a piece outside this share and its own lists.
_COMMON_SHARE = 0.58


@dataclass(frozen=True)
class Shortlist:
    ids: list[int]  # sorted
    translations: NDArray[np.integer]  # [source pieces, most]; padded with any of `ids`

    @property
    def always(self) -> int:
        """How many ids every sentence may use."""
        return len(self.ids)

    def allowed(self, source: Sequence[int]) -> list[int]:
        """The ids that a translation of `source` may use."""
        return sorted({*self.ids, *self.translations[list(source)].ravel().tolist()})

    def rare_translations(self, filler: int) -> NDArray[np.integer]:
        """`translations` without `ids`, as narrow as it can be."""
        is_common = np.isin(self.translations, self.ids)
        order = is_common.argsort(axis=1, kind="stable")[:, : max(1, (~is_common).sum(1).max())]
        return np.take_along_axis(np.where(is_common, filler, self.translations), order, axis=1)


def from_lexicon(lexicon: Lexicon, pieces: int) -> Shortlist:
    """The pieces that the most lists hold, besides each sentence's own lists.

    Those lists alone would forbid a piece of one real translation in five.
    """
    uses = np.bincount(lexicon.translations.ravel(), minlength=pieces)
    uses[: lexicon.always] = uses.max() + 1
    count = -(-max(int(pieces * _COMMON_SHARE), lexicon.always) // BLOCK) * BLOCK
    return Shortlist(sorted((-uses).argsort(kind="stable")[:count].tolist()), lexicon.translations)


def build_shortlist(lines: Iterable[str], model: SourceModel, size: int) -> Shortlist:
    """From text in the target language. A source's own pieces may always be copied."""
    tokenizer = make_tokenizer(model.manifest.tokenizer, model.tokenizer_files)
    target = model.manifest.target
    assert target
    check_range("the shortlist's size", size, MIN_SIZE, 1_000_000)
    counts: Counter[int] = Counter()
    for line in lines:
        counts.update(tokenizer.encode_target(line))
    if len(counts) < MIN_SIZE:
        raise InputError(
            f"the shortlist's text has only {len(counts)} different pieces: "
            "give some thousands of sentences in the target language"
        )
    counts[target.end] += 1
    # If the text runs out, the vocabulary's first pieces fill the last block.
    size = min(size, len(counts) + -len(counts) % BLOCK)
    counts.update(dict.fromkeys(range(target.count), 0))
    del counts[target.end]
    ids = sorted([target.end, *(i for i, _ in counts.most_common(size - 1))])
    return Shortlist(ids, np.array(tokenizer.source_to_target(target.count), np.int32)[:, None])
