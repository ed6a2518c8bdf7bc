"""The nearest spelling that a model can read, where its vocabulary lacks a character."""

import re
import unicodedata

from beamlet.engine.tokenizers import Tokenizer
from beamlet.languages.patterns import lazy
from beamlet.languages.writing_systems import WORD
from beamlet.text.quotations import DOUBLE_MARKS, SINGLE_MARKS

_CURLY_APOSTROPHE = lazy(r"(?<=\p{L})’(?=\p{L})")
_DASH = lazy(r"\p{Pd}")
_DASH_BETWEEN_WORDS = lazy(r"(?<=\p{L})[—―](?=\p{L})")
_LONE_HYPHEN = re.compile(r"(?<=\s)-(?=\s)|(?<=\d)-(?=\d)")
_PUNCTUATION = {
    **dict.fromkeys(DOUBLE_MARKS, '"'),
    **dict.fromkeys(SINGLE_MARKS, "'"),
    **dict.fromkeys("¿¡", ""),  # the end of the sentence says the same
}
_DISTINCT_LENGTH = 4  # a shorter word in the output may only happen to look like a respelt one


def with_straight_apostrophes(text: str) -> str:
    """Curly ones are typography, and only confuse a model."""
    return _CURLY_APOSTROPHE.sub("'", text) if "’" in text else text


def respelt(text: str, tokenizer: Tokenizer) -> str:
    """`pingüino` as `pinguino`. What has no nearer spelling stays, for the model's bytes."""
    text = with_straight_apostrophes(text)
    if tokenizer.reads(text):
        return text
    text = unicodedata.normalize("NFC", text)
    text = _DASH_BETWEEN_WORDS.sub(lambda d: d[0] if tokenizer.reads(d[0]) else f" {d[0]} ", text)
    return "".join(c if tokenizer.reads(c) else _nearest(c, tokenizer) for c in text)


def _nearest(character: str, tokenizer: Tokenizer) -> str:
    nearer = [_PUNCTUATION.get(character), "-" if _DASH.match(character) else None]
    if unicodedata.category(character) == "Cf":
        return ""
    if character.lower() != character.upper():
        base = unicodedata.name(character, "").partition(" WITH ")[0]
        nearer += [character.lower(), unicodedata.lookup(base) if base else None]
    return next((c for c in nearer if c is not None and tokenizer.reads(c)), character)


class Spelling:
    """What the model copied gets its own spelling back."""

    def __init__(self, words: str, tokenizer: Tokenizer) -> None:
        self._originals: dict[str, str] = {}
        self._dash = ""
        if not tokenizer.reads(words):
            known = WORD.findall(words)
            spelt = {respelt(word, tokenizer): word for word in known}
            self._originals = {
                new: old
                for new, old in spelt.items()
                if len(new) >= _DISTINCT_LENGTH and new not in known
            }
            dashes = [dash for dash in _DASH.findall(words) if not tokenizer.reads(dash)]
            self._dash = dashes[0] if dashes and not _LONE_HYPHEN.search(words) else ""

    def restore(self, stretch: str) -> str:
        if self._originals:
            stretch = WORD.sub(lambda word: self._originals.get(word[0], word[0]), stretch)
        return _LONE_HYPHEN.sub(self._dash, stretch) if self._dash else stretch
