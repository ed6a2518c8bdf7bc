"""`source=auto`. Languages are settled before translating, so that their models can be borrowed."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from beamlet.driver.source_language import languages_in
from beamlet.languages.codes import ENGLISH
from beamlet.languages.detection import SURE_ENOUGH, Detection
from beamlet.server.offered_languages import LanguagePair, Languages, api_code


def pairs_for(
    texts: Sequence[str], detected: Sequence[Detection | None], target: str, languages: Languages
) -> list[LanguagePair]:
    """The commonest first. It is an error if the texts are clearly in none that has a model."""
    each = (
        languages_in(text, found, languages.codes)
        for text, found in zip(texts, detected, strict=True)
    )
    sources = [code for code, _ in Counter(code for codes in each for code in codes).most_common()]
    reached = [code for code in sources if languages.reaches(code, target)]
    is_sure = any(found and found.confidence >= SURE_ENOUGH for found in detected)
    return [languages.pair(code, target) for code in reached or sources[: int(is_sure)]]


def detection_json(found: Detection | None) -> dict[str, Any]:
    """Like LibreTranslate: a whole percentage, and English at zero for a text without words."""
    language, confidence = found or (ENGLISH, 0)
    return {"confidence": float(round(100 * confidence)), "language": api_code(language)}
