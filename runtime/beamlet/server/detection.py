"""`source=auto`. Languages are settled before translating, so that their models can be borrowed."""

from collections.abc import Sequence
from math import ceil
from typing import Any

from beamlet.languages.codes import ENGLISH
from beamlet.languages.detection import Detection, detect_language, foreign_language
from beamlet.server.offered_languages import Languages, api_code

_SAMPLES, _SAMPLE_LENGTH = 10, 1000  # the detector reads no more characters than that
_SURE_ALONE = 0.8


def detect_together(texts: Sequence[str], languages: Languages) -> Detection | None:
    """One language for all, from samples that are spread over them."""
    texts = [text.strip() for text in texts if text.strip()]
    samples = texts[:: ceil(len(texts) / _SAMPLES) or 1]
    sample = " ".join(text[: _SAMPLE_LENGTH // len(samples)] for text in samples)
    return detect_language(sample, prefer=languages.codes)


def detect_each(texts: Sequence[str], languages: Languages) -> list[Detection | None]:
    """A list usually shares a language, which decides for the texts that are too short to tell."""
    shared = detect_together(texts, languages)

    def detect(text: str) -> Detection | None:
        own = detect_language(text, prefer=languages.codes)
        if not (own and shared):
            return own
        is_clear = own.confidence >= _SURE_ALONE and own.language in languages.codes
        return own if is_clear or foreign_language(text, shared.language) else shared

    return list(map(detect, texts))


def detection_json(found: Detection | None) -> dict[str, Any]:
    """Like LibreTranslate: a whole percentage, and English at zero for a text without words."""
    language, confidence = found or (ENGLISH, 0)
    return {"confidence": float(round(100 * confidence)), "language": api_code(language)}
