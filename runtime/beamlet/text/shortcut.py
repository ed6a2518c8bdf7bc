"""Cheap tests by which one plain sentence, and a clean translation of it, skip all the rules.

With a fast model the rules would cost more than the search. Skipping them never changes a result.
"""

import re
import unicodedata

from beamlet.bundle import Manifest
from beamlet.engine.engine import Engine, Output
from beamlet.text import checks
from beamlet.text.casing import may_be_heading
from beamlet.text.numbers import changed_numbers

_WORD = r"[^\W\d_][^\W\d_A-Z]*+(?:['-][^\W\d_A-Z]++)*+|\d{1,4}(?! \d)"
_PLAIN_SENTENCE = re.compile(rf"(?=[^\W\d])(?:(?:{_WORD})[,;]? )++(?:{_WORD})[.?!]?")
_CLEAN_OUTPUT = re.compile(r"(?!.*ℹ)(?:(?:[^\W_]++|[,;:?!'’()-]|\.(?!\S))\s?)++")


def is_plain_sentence(text: str, engine: Engine) -> bool:
    """Whether the model would be given exactly this text."""
    limit, tokenizer = engine.manifest.sentence_length, engine.tokenizer
    return (
        _PLAIN_SENTENCE.fullmatch(text) is not None
        and (text.isascii() or unicodedata.is_normalized("NFKC", text))
        and not text.isupper()
        and not may_be_heading(text)
        and tokenizer.reads(text)
        and ((text.isascii() and len(text) < limit) or len(tokenizer.encode_source(text)) <= limit)
    )


def is_clean(source: str, output: Output, manifest: Manifest) -> bool:
    """Whether a review would neither change nor flag this translation of a plain sentence."""
    text, languages = output.text, (manifest.source_language, manifest.target_language)
    return (
        not output.hit_limit
        and text[:1].isalnum()
        and _CLEAN_OUTPUT.fullmatch(text) is not None
        and (source[-1] in ".?!" or text[-1] not in ".।")
        and checks.without_loops(source, text) == text
        and not checks.is_short(source, text)
        and not checks.has_same_words(source, text)
        and not changed_numbers(source, text, languages)
    )
