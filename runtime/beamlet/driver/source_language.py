"""Which language each text of a document is in, where the caller leaves that to be detected.

A text that shows its language has it, sentence by sentence. A shorter one goes with its neighbours.
"""

from collections import Counter
from collections.abc import Sequence
from math import ceil

from beamlet.languages.codes import AUTO, serves
from beamlet.languages.detection import Detection, detect_language, foreign_language
from beamlet.languages.writing_systems import is_in_script_of
from beamlet.text.detected import language_changes

_SAMPLES, _SAMPLE_LENGTH = 10, 1000  # the detector reads no more characters than that
_AGREEMENT = 0.75
_MIXED = Detection(AUTO, 1.0)


def detect_together(texts: Sequence[str], candidates: Sequence[str]) -> Detection | None:
    """One language for all, from samples that are spread over them."""
    texts = [text.strip() for text in texts if text.strip()]
    samples = texts[:: ceil(len(texts) / _SAMPLES) or 1]
    sample = " ".join(text[: _SAMPLE_LENGTH // len(samples)] for text in samples)
    return detect_language(sample, prefer=candidates)


def detect_each(
    texts: Sequence[str], candidates: Sequence[str], before: Detection | None = None
) -> list[Detection | None]:
    """None for a text without words, and the language `auto` for one that has several.

    `before` is the language of the text above these, in a stream.
    """
    shown = [_shown(text, candidates) for text in texts]
    telling = [found for found in shown if found and found is not _MIXED]
    neighbour = before or (telling[0] if telling else detect_together(texts, candidates))
    detected: list[Detection | None] = []
    for text, found in zip(texts, shown, strict=True):
        letters = "".join(filter(str.isalpha, text[:_SAMPLE_LENGTH]))
        if found and found is not _MIXED and neighbour and not _is_offered(found, candidates):
            # Close relatives are often mistaken for each other.
            found = found if foreign_language(text, neighbour.language) else neighbour
        if found and found is not _MIXED:
            neighbour = found
        elif not found and letters and neighbour:
            fits = any(is_in_script_of(letter, neighbour.language) for letter in letters)
            found = neighbour if fits else detect_language(text, prefer=candidates)
        detected.append(found)
    return detected


def main_language(detected: Sequence[Detection | None]) -> str | None:
    """None where no one language has most of the texts."""
    votes = Counter(found.language for found in detected if found and found is not _MIXED)
    return next((code for code in votes if votes[code] >= _AGREEMENT * votes.total()), None)


def languages_in(text: str, found: Detection | None, candidates: Sequence[str]) -> list[str]:
    if found is _MIXED:
        return [change.language for _, change in filter(None, language_changes(text, candidates))]
    return [found.language] if found else []


def _shown(text: str, candidates: Sequence[str]) -> Detection | None:
    changes = list(filter(None, language_changes(text, candidates)))
    return _MIXED if changes[1:] else changes[0][1] if changes else None


def _is_offered(found: Detection, candidates: Sequence[str]) -> bool:
    return any(serves(code, found.language) for code in candidates)
