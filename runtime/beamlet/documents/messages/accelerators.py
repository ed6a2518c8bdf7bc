"""Keyboard accelerators (`&File`, `E_xit`): taken out of a label, and put back on a letter."""

from collections.abc import Iterable

import regex

from beamlet.languages.writing_systems import CJK

_MAX_LABEL_CHARACTERS = 120
_OPENING, _CLOSING = "<x0>", "</x0>"  # other numbered tags count from 1

# Words that stand free, and so are no part of a placeholder, a tag, an entity or an address.
_START = r"""(?<=^|[\s(\["'“‘«„¿¡>]|(?:^|\s)\p{L}+/)"""
_END = r"""(?=$|[\s<]|/\p{L}+(?:$|\s)|[)\]"'”’»,.:;!?…]+(?:$|[\s<]))"""
_LETTERS = r"[\p{L}\p{M}\d'’-]"
_CODE = r"(?:<[^<>]*>|\{[^{}]*\}|%\([^()]*\)|`[^`]*`)(*SKIP)(*FAIL)"
_WORD = regex.compile(rf"{_CODE}|{_START}(?!{CJK})\p{{L}}{_LETTERS}*{_END}")
_MARKED_WORD = regex.compile(
    rf"{_CODE}|{_START}(?!&\w+;)(?P<before>{_LETTERS}*)(?P<mark>[&_])"
    rf"(?P<after>[\p{{L}}\d]{_LETTERS}*){_END}"
)
_CLEAR_UNDERSCORE = regex.compile(r"(?:^| )_\p{Lu}\p{Ll}")
_SHORT_LABEL = regex.compile(r"\p{Lu}[\w -]{1,50}[.:…]*")
_ENDING = regex.compile(r"(?r)[\s.:…：]*$")


class Label:
    """A string that may have an accelerator. Translate `text`, and give the result to `restore`.

    The word with the accelerator is tagged, so that the mark can go to that word's translation.
    """

    def __init__(self, original: str, marks: str = "&_", in_gtk_catalog: bool = False) -> None:
        self.text, self._mark, self._key = original, "", ""
        if not marks or len(original) > _MAX_LABEL_CHARACTERS or _OPENING in original:
            return
        words = [word for word in _MARKED_WORD.finditer(original) if word["mark"] in marks]
        is_gtk_label = in_gtk_catalog and _SHORT_LABEL.fullmatch(original) is not None
        words = [word for word in words if _is_accelerator(word, is_gtk_label)]
        if len(words) == 1:
            (word,) = words
            self._mark, self._key = word["mark"], word["after"][0]
            tagged = f"{_OPENING}{word['before']}{word['after']}{_CLOSING}"
            self.text = original[: word.start()] + tagged + original[word.end() :]

    def restore(self, translation: str) -> str:
        """The translation with the mark before a letter: the same one, if it has that letter."""
        if not self._mark:
            return translation
        # A doubled mark is the character itself.
        translation = regex.sub(rf"(?<!\S){self._mark}(?!\S)", self._mark * 2, translation)
        start = translation.find(_OPENING)
        aligned = range(start, translation.find(_CLOSING) - len(_OPENING))
        text = translation.replace(_OPENING, "").replace(_CLOSING, "")
        place = self._best_letter(text, aligned)
        if place is not None:
            return text[:place] + self._mark + text[place:]
        # No key types a Chinese or Japanese character, so their menus show "打开(&O)...".
        ending = _ENDING.search(text)
        place = ending.start() if ending else len(text)
        return f"{text[:place]}({self._mark}{self._key.upper()}){text[place:]}" if place else text

    def _best_letter(self, text: str, aligned: range) -> int | None:
        ranked = [
            (
                letter.lower() != self._key.lower(),
                place not in aligned,
                not letter.isascii(),  # an accented letter may take two keys
                place != word.start(),
                len(word[0]) < 4,  # an article or a preposition
                place,
            )
            for word in _WORD.finditer(text)
            for place, letter in enumerate(word[0], word.start())
            if letter.isalnum()
        ]
        return min(ranked)[-1] if ranked else None


def is_gtk_catalog(strings: Iterable[str]) -> bool:
    """Whether labels such as `_Open` are usual here, so that `hi_dden` is no identifier."""
    return sum(1 for string in strings if _CLEAR_UNDERSCORE.search(string)) >= 3


def _is_accelerator(found: regex.Match[str], is_gtk_label: bool) -> bool:
    """Inside a word, the mark may instead belong to a name: AT&T, user_id, MAX_SIZE."""
    before, mark, after = found.group("before", "mark", "after")
    word = before + after
    if not before:
        return mark == "&" or not (word.isupper() and len(word) > 3)
    if word.isupper():
        return word == "OK"
    return mark == "&" or word == word.capitalize() or (is_gtk_label and len(before) <= 3)
