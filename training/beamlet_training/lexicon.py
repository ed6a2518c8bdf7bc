"""A small bilingual word list, read off sentence pairs by co-occurrence."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import product

WORD = re.compile(r"[^\W\d_]{3,}")

_MIN_COUNT = 3
_MIN_DICE = 0.25
_MAX_WORDS = 12  # longer sentences add little evidence at a quadratic cost


def find_lexicon(pairs: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Lower-case words that are each other's best match by the Dice coefficient."""
    sources: Counter[str] = Counter()
    targets: Counter[str] = Counter()
    together: Counter[tuple[str, str]] = Counter()
    for source, target in pairs:
        left, right = set(WORD.findall(source.lower())), set(WORD.findall(target.lower()))
        if max(len(left), len(right)) <= _MAX_WORDS:
            sources.update(left)
            targets.update(right)
            together.update(product(left, right))
    ranked = sorted(
        (-2 * count / (sources[source] + targets[target]), source, target)
        for (source, target), count in together.items()
        if count >= _MIN_COUNT
    )
    best_target: dict[str, str] = {}
    best_source: dict[str, str] = {}
    for negated_dice, source, target in ranked:
        if -negated_dice >= _MIN_DICE:
            best_target.setdefault(source, target)
            best_source.setdefault(target, source)
    return {s: t for s, t in best_target.items() if best_source[t] == s}
