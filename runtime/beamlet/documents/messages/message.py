"""A string from a program's interface <-> the texts in it that a model should see."""

import re
from collections.abc import Iterable, Sequence

from beamlet.documents.editing.passage import NUMBERED_TAG
from beamlet.documents.messages.accelerators import Label
from beamlet.documents.messages.layout import Layout

_STRFTIME = re.compile(r"%[-_0^]?[EO]?[A-Za-z]")
_ONLY_STRFTIME = re.compile(r"%[-_0^]?[EO]?[YyHIMBbAamjZT]")  # rare in printf
_FIELD = r"(?:y+|Y+|M+|L+|d+|D+|E+|H+|h+|m+|s+|S+|z+|Z+|[A-Za-z]|AP|ap|tt|Do)"
_DATE_WORD = re.compile(rf"{_FIELD}|(?:([yYMdDHhms])\1++T?)++")
_OPTION_VALUE = re.compile(r"(?<![\w-])--[\w-]++\[?=([A-Z][A-Z_]++)")  # its description names it
_MAX_OPTIONS = 100
_COUNT = re.compile(r"%L\d+|%L?n|%<PRI[diu]\w+>|[%~][^<%]*[diu]")
_STAND_IN = re.compile(rf"{NUMBERED_TAG.pattern}|%\(x\d+\)d")
_QUOTED_LITERAL = re.compile(r"'[^']*+'")


class Message:
    """Translate `texts`, and give their translations to `join`.

    A sentence that is wrapped with line breaks is one text, and is wrapped again. Options and
    columns of a help text stay in place, and so does an accelerator that one of `marks` shows.
    `words` are parts of the string, such as unusual placeholders, that must come back unchanged.
    """

    def __init__(
        self,
        original: str,
        marks: str = "&_",
        words: Iterable[str] = (),
        in_gtk_catalog: bool = False,
    ) -> None:
        self._original = original
        self._layout = Layout("" if is_date_pattern(original) else original, is_prose=False)
        longest_first = sorted(
            {*words, *_OPTION_VALUE.findall(original)[:_MAX_OPTIONS]}, key=len, reverse=True
        )
        self._words = "|".join([NUMBERED_TAG.pattern, *map(re.escape, longest_first)])
        self._hidden: dict[str, str] = {}
        texts = [re.sub(self._words, self._hide, unit.text) for unit in self._layout.units]
        self._labels = [
            Label(text, marks if len(texts) == 1 else "", in_gtk_catalog) for text in texts
        ]
        self.texts = [label.text for label in self._labels]

    def join(self, translations: Sequence[str]) -> str:
        if list(translations) == self.texts:
            return self._original
        pairs = zip(self._labels, translations, strict=True)
        restored = (label.restore(translation) for label, translation in pairs)
        return self._layout.render([_STAND_IN.sub(self._reveal, text) for text in restored])

    def texts_numbered_as(self, other: "Message") -> list[str]:
        """`texts` with the tags of `other`, if that hides the same words in any order."""
        if sorted(self._hidden.values()) != sorted(other._hidden.values()):
            return self.texts
        ours, theirs = (sorted(m._hidden, key=m._hidden.__getitem__) for m in (self, other))
        tags = dict(zip(ours, theirs, strict=True))
        return [_STAND_IN.sub(lambda tag: tags.get(tag[0], tag[0]), text) for text in self.texts]

    def _hide(self, word: re.Match[str]) -> str:
        number = len(self._hidden) + 1
        # The text layer shows the model a number for the first, which keeps a count's grammar.
        is_count = _COUNT.fullmatch(word[0]) and not _STAND_IN.search(self._original)
        tag = f"%(x{number})d" if is_count else f"<x{number}/>"
        self._hidden[tag] = word[0]
        return tag

    def _reveal(self, tag: re.Match[str]) -> str:
        return self._hidden.get(tag[0], tag[0] if tag[0] in self._original else "")


def is_date_pattern(text: str) -> bool:
    """Such as `%Y-%m-%d` or `MMM d, yyyy`, whose letters a program reads."""
    if _ONLY_STRFTIME.search(text):
        return not any(map(str.isalpha, _STRFTIME.sub("", text)))
    words = re.findall(r"[%{$]?\w+", _QUOTED_LITERAL.sub(" ", text))
    if len(words) == 1:
        return len(words[0]) > 2 and _DATE_WORD.fullmatch(words[0]) is not None
    return bool(words) and all(map(_DATE_WORD.fullmatch, words))
