"""Reading capitals in normal case, which is all that a model has seen much of, and the way back."""

import re
from collections.abc import Container, Iterable

from beamlet.engine.tokenizers import Tokenizer
from beamlet.languages.patterns import lazy
from beamlet.languages.writing_systems import is_all_capitals, lower, upper
from beamlet.ranges import Range
from beamlet.text.masking.rules import MaskingRules

_WORD = lazy(r"(?<![\w'’])\p{L}[\p{L}\p{M}]*+(?:['’]\p{L}++)*+(?!\w)")
_CAPITALS = re.compile("[A-Z][A-Z]")
# Those that a heading may leave in lower case.
_MINOR_WORD = re.compile("a|an|and|as|at|but|by|for|from|in|into|nor|of|on|or|the|to|vs|with")
# Words that people stress, and that are hardly ever acronyms. SALT, WHO and IT may be.
_STRESSED_WORD = lazy(
    "after|all|also|always|am|and|any|are|be|before|big|both|but|can|cannot|did|do|does|each|every"
    "|far|few|has|have|her|here|him|his|how|if|is|me|must|my|never|new|no|none|nor|not|now|off|old"
    "|one|only|our|out|own|really|she|should|that|the|this|too|two|very|was|way|we|why|will|yes|you"
    "|your"
)
_LONGER_THAN_ACRONYMS = 7


class Casing:
    """The words of one sentence that the model reads in another case."""

    def __init__(self, words: str, rules: MaskingRules, fixed: Container[str] = ()) -> None:
        """`fixed` words keep their case, unless the whole sentence is in capitals."""
        self._rules, self._tokenizer = rules, rules.tokenizer
        self.is_upper = is_all_capitals(words)
        self._changes: dict[str, str] = {}
        self.stressed: set[str] = set()  # lone words in capitals: "Do NOT open"
        if self.is_upper:
            self._changes = {word: self._usual(word) for word in _WORD.findall(words)}
        elif rules.source_language == "en":
            if may_be_heading(words):
                self._changes = self._heading(_WORD.findall(words), fixed)
            if _CAPITALS.search(words):
                found = (word for word in _WORD.findall(words) if word not in fixed)
                self.stressed = set(filter(self._is_stressed, found))
                self._changes |= {word: self._usual(word) for word in self.stressed}

    def for_model(self, stretch: str, opens_sentence: bool) -> str:
        if not self._changes:
            return stretch
        changed = _WORD.sub(lambda word: self._changes.get(word[0], word[0]), stretch)
        if opens_sentence and (first := _WORD.search(changed)) and stretch[first.start()].isupper():
            capital = upper(first[0][0], self._rules.source_language)
            return changed[: first.start()] + capital + changed[first.start() + 1 :]
        return changed

    def restore(self, stretch: str) -> str:
        """A rare word that the model copied was a name after all, and gets its capital back."""
        if self.is_upper:
            return upper(stretch, self._rules.target_language)
        if not self._changes:
            return stretch
        names = {new: old for old, new in self._changes.items() if self._pieces(new) > 1}
        return _WORD.sub(lambda word: names.get(word[0], word[0]), stretch)

    def is_ordinary(self, word: str) -> bool:
        return is_ordinary(word, self._tokenizer)

    def _pieces(self, word: str) -> int:
        return _pieces(word, self._tokenizer)

    def _usual(self, word: str) -> str:
        language = self._rules.source_language
        is_i = language == "en" and word.partition("'")[0] == "I"
        small = lower(word, language)
        return small if self.is_ordinary(small) and not is_i else word[0] + small[1:]

    def _heading(self, words: list[str], fixed: Container[str]) -> dict[str, str]:
        capitalised = [word for word in words if word[0].isupper()]
        ordinary = [word for word in capitalised if self.is_ordinary(word)]
        is_one_name = len(capitalised) == 2 < len(words) and words[-2].islower()  # "Talk to Bill"
        if len(ordinary) < 2 or 2 * len(ordinary) <= len(capitalised) or is_one_name:
            return {}
        changed = (word for word in ordinary if word == word.capitalize() and word not in fixed)
        return {word: self._usual(word) for word in changed}

    def _is_stressed(self, word: str) -> bool:
        stem = word.lower().partition("'")[0]
        if not word.isupper() or len(stem) < 2:
            return False
        if word.endswith("N'T") or _STRESSED_WORD.fullmatch(stem):
            return True
        is_long = len(stem) >= _LONGER_THAN_ACRONYMS
        return is_long and self._pieces(stem) <= 1 + len(stem) // 6 and self.is_ordinary(stem)


def is_ordinary(word: str, tokenizer: Tokenizer) -> bool:
    """Not a name: a vocabulary has "London" as one piece, but must spell "london"."""
    return _pieces(word.lower(), tokenizer) <= _pieces(word.capitalize(), tokenizer)


def _pieces(word: str, tokenizer: Tokenizer) -> int:
    return len(tokenizer.encode_source(f" {word}"))


def may_be_heading(words: str) -> bool:
    lower_case = filter(str.islower, words.split())
    return not words.endswith(".") and all(map(_MINOR_WORD.fullmatch, lower_case))


def with_stress(text: str, words: Iterable[Range], language: str | None) -> str:
    """With these words in capitals, and as long as before: ß stays, so that no place moves."""
    for start, end in words:
        capitals = (
            upper(c, language) if len(upper(c, language)) == 1 else c for c in text[start:end]
        )
        text = text[:start] + "".join(capitals) + text[end:]
    return text
