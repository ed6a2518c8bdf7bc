"""Reading capitals in normal case, which is all that a model has seen much of, and the way back."""

import re
from collections.abc import Container, Iterable

from beamlet.engine.tokenizers import Tokenizer
from beamlet.languages.patterns import lazy
from beamlet.ranges import Range

_WORD = lazy(r"(?<![\w'’])\p{L}[\p{L}\p{M}]*+(?:['’]\p{L}++)*+(?!\w)")
_CAPITALS = re.compile("[A-Z][A-Z]")
# Those that a heading may leave in lower case.
_MINOR_WORD = re.compile("a|an|and|as|at|but|by|for|from|in|into|nor|of|on|or|the|to|vs|with")
# Other short words in capitals, and these longer ones, are more likely to be acronyms.
_SHORT_WORD = lazy(
    "all|am|and|any|are|be|big|but|can|did|do|far|few|get|has|her|him|his|how|if|is|me|my|new|no"
    "|nor|not|now|off|old|one|our|out|own|she|the|too|two|use|was|way|we|why|yes|you"
)
_ACRONYM = lazy("aids|dash|html|http|json|post|rest|soap|swift|wasp")


class Casing:
    """The words of one sentence that the model reads in another case."""

    def __init__(
        self, words: str, tokenizer: Tokenizer, is_english: bool, fixed: Container[str] = ()
    ) -> None:
        """`fixed` words keep their case, unless the whole sentence is in capitals."""
        self._tokenizer = tokenizer
        self.is_upper = words.isupper() and sum(map(str.isupper, words)) > 1
        self._changes: dict[str, str] = {}
        self.stressed: set[str] = set()  # lone words in capitals: "Do NOT open"
        if self.is_upper:
            self._changes = {word: self._usual(word, is_english) for word in _WORD.findall(words)}
        elif is_english:
            if may_be_heading(words):
                self._changes = self._heading(_WORD.findall(words), fixed)
            if _CAPITALS.search(words):
                found = (word for word in _WORD.findall(words) if word not in fixed)
                self.stressed = set(filter(self._is_stressed, found))
                self._changes |= {word: self._usual(word, True) for word in self.stressed}

    def for_model(self, stretch: str, opens_sentence: bool) -> str:
        if not self._changes:
            return stretch
        changed = _WORD.sub(lambda word: self._changes.get(word[0], word[0]), stretch)
        if opens_sentence and (first := _WORD.search(changed)) and stretch[first.start()].isupper():
            return changed[: first.start()] + first[0][0].upper() + changed[first.start() + 1 :]
        return changed

    def restore(self, stretch: str) -> str:
        """A rare word that the model copied was a name after all, and gets its capital back."""
        if self.is_upper:
            return stretch.upper()
        if not self._changes:
            return stretch
        names = {new: old for old, new in self._changes.items() if self._pieces(new) > 1}
        return _WORD.sub(lambda word: names.get(word[0], word[0]), stretch)

    def is_ordinary(self, word: str) -> bool:
        """Not a name: a vocabulary has "London" as one piece, but must spell "london"."""
        return self._pieces(word.lower()) <= self._pieces(word.capitalize())

    def _pieces(self, word: str) -> int:
        return len(self._tokenizer.encode_source(f" {word}"))

    def _usual(self, word: str, is_english: bool) -> str:
        is_i = is_english and word.partition("'")[0] == "I"
        return word.lower() if self.is_ordinary(word) and not is_i else word.capitalize()

    def _heading(self, words: list[str], fixed: Container[str]) -> dict[str, str]:
        capitalised = [word for word in words if word[0].isupper()]
        ordinary = [word for word in capitalised if self.is_ordinary(word)]
        is_one_name = len(capitalised) == 2 < len(words) and words[-2].islower()  # "Talk to Bill"
        if len(ordinary) < 2 or 2 * len(ordinary) <= len(capitalised) or is_one_name:
            return {}
        changed = (word for word in ordinary if word == word.capitalize() and word not in fixed)
        return {word: self._usual(word, True) for word in changed}

    def _is_stressed(self, word: str) -> bool:
        stem = word.lower().partition("'")[0]
        if not word.isupper() or len(stem) < 2:
            return False
        if word.endswith("N'T"):
            return True
        if len(stem) <= 3:
            return bool(_SHORT_WORD.fullmatch(stem))
        is_common = self._pieces(stem) <= 1 + len(stem) // 6 and self.is_ordinary(stem)
        return is_common and not _ACRONYM.fullmatch(stem)


def may_be_heading(words: str) -> bool:
    lower_case = filter(str.islower, words.split())
    return not words.endswith(".") and all(map(_MINOR_WORD.fullmatch, lower_case))


def with_stress(text: str, words: Iterable[Range]) -> str:
    """With these words in capitals, and as long as before: ß stays, so that no place moves."""
    for start, end in words:
        capitals = (c.upper() if len(c.upper()) == 1 else c for c in text[start:end])
        text = text[:start] + "".join(capitals) + text[end:]
    return text
