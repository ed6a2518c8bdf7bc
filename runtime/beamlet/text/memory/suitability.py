"""Whether a memory and a route go together."""

import logging
from collections import Counter
from functools import cache
from pathlib import Path
from weakref import WeakKeyDictionary

from beamlet.engine.engine import Engine
from beamlet.errors import OptionError
from beamlet.languages.detection import foreign_language
from beamlet.text.memory.entries import TranslationMemory
from beamlet.text.memory.words import spelt

_SAMPLED = 60
_LEAST_FOREIGN = 3  # entries, and half of those that are long enough to tell
_TELLING_LENGTH = 25

_checked = WeakKeyDictionary[TranslationMemory, set[tuple[str | None, str | None]]]()


def check_languages(memory: TranslationMemory, source: str | None, target: str | None) -> None:
    """`source` is None where each text may be in another language."""
    if memory.fallback:
        check_languages(memory.fallback, source, target)
    if memory.is_projects or not len(memory) or (source, target) in _checked.get(memory, ()):
        return
    for side, name, expected in ((0, "sources", source), (1, "translations", target)):
        texts = [
            text
            for entry in memory.sample(_SAMPLED)
            if len(text := spelt(entry[side])) >= _TELLING_LENGTH
        ]
        found = Counter(filter(None, (foreign_language(text, expected) for text in texts)))
        if found.total() >= max(_LEAST_FOREIGN, len(texts) / 2):
            raise OptionError(
                f"the {name} in {memory.name} are in {max(found, key=found.__getitem__)}, "
                f"not in {expected}"
            )
    _checked.setdefault(memory, set()).add((source, target))


def notice_old_bundle(memory: TranslationMemory, engine: Engine) -> None:
    if not engine.can_be_steered and (memory.fallback or not memory.is_projects):
        _say_once(engine.path)


@cache
def _say_once(path: Path) -> None:
    logging.getLogger("beamlet").warning(
        "The model %s is too old to follow similar entries of a memory, so only exact matches "
        "count. Run the `beamlet models add` or `beamlet export` that made it again.",
        path,
    )
