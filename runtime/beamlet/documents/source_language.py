"""The languages of a document: those of the call, or else the one that its text is in."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import ceil
from typing import Any

from beamlet.errors import BundleError, InputError, OptionError
from beamlet.languages.codes import AUTO
from beamlet.translator import Translator

_SAMPLES = 8
_TEXTS_IN_SAMPLE = 50
_AGREEMENT = 0.75


def languages_of(
    translator: Translator, options: Mapping[str, Any]
) -> tuple[str | None, str | None]:
    """The source and the target, where they are known."""
    source = options.get("source_language", AUTO)
    return (
        translator.source_language if source.lower() == AUTO else source,
        options.get("to") or translator.target_language,
    )


def detect_source(
    translator: Translator, options: Mapping[str, Any], texts: Sequence[str], name: str
) -> str | None:
    """The language that a document's `texts` share, if the call leaves it to be detected.

    A cue or a label is too short to tell by itself. A document that mixes languages has none, and
    each of its texts is then detected alone.
    """
    if not translator.detects_language or languages_of(translator, options)[0] or not texts:
        return None
    step = ceil(len(texts) / _SAMPLES)
    size = min(step, _TEXTS_IN_SAMPLE)
    samples = (texts[start : start + size] for start in range(0, len(texts), step))
    found = (translator.detect(" ".join(text[:1000] for text in sample)) for sample in samples)
    votes = Counter(filter(None, found))
    language = next((code for code in votes if votes[code] >= _AGREEMENT * votes.total()), None)
    if language:
        try:
            translator.translate_batch([], **{**options, "source_language": language})
        except (BundleError, OptionError) as error:  # other files may be in other languages
            raise InputError(f"{name} seems to be in {language}: {error}") from error
    return language
