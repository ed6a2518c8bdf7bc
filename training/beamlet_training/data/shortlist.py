"""Widening a model's lexical shortlist, so that it can write the words of a new corpus."""

from collections import Counter, defaultdict
from itertools import islice

import numpy as np

from beamlet.marian.binary import MAX_TRANSLATIONS, Lexicon
from beamlet_training.data.dataset import Dataset

_NEW_TRANSLATIONS = 40  # for each source piece
_COUNTED_PAIRS = 50_000


def widen_shortlist(lexicon: Lexicon, data: Dataset) -> Lexicon | None:
    """A shortlist that allows all that `lexicon` does, and each target of `data` for its source.

    None if the lists would grow so long that the whole vocabulary serves better.
    """
    together = _count_together(data)
    lists = {piece: set(lexicon.translations[piece].tolist()) for piece in set(data.sources.ids)}
    for piece, counts in together.items():
        new = (t for t, _ in counts.most_common() if t >= lexicon.always and t not in lists[piece])
        lists[piece].update(list(islice(new, _NEW_TRANSLATIONS)))

    # What is still missing goes to the sentence's rarest piece, the likeliest to be a term.
    frequencies = Counter(data.sources.ids)
    for row in range(len(data)):
        source = data.sources[row]
        targets = {piece for piece in data.targets[row] if piece >= lexicon.always}
        missing = targets.difference(*(lists[piece] for piece in source))
        lists[min(source, key=frequencies.__getitem__)] |= missing

    old_width = lexicon.translations.shape[1]
    width = max(old_width, *map(len, lists.values()))
    if width > MAX_TRANSLATIONS:
        return None
    translations = np.pad(lexicon.translations, ((0, 0), (0, width - old_width)))
    for piece, allowed in lists.items():
        translations[piece] = np.pad(sorted(allowed), (0, width - len(allowed)))
    return Lexicon(lexicon.always, translations)


def _count_together(data: Dataset) -> dict[int, Counter[int]]:
    """For each source piece, in how many pairs each target piece occurs with it."""
    together: defaultdict[int, Counter[int]] = defaultdict(Counter)
    for row in range(0, len(data), 1 + len(data) // _COUNTED_PAIRS):
        targets = set(data.targets[row])
        for piece in set(data.sources[row][:-1]):  # the end mark is in every sentence
            together[piece].update(targets)
    return together
