"""Keyboard accelerators (`&File`, `E_xit`): taken out of a label, and put back on a letter."""

from collections.abc import Iterable

import regex

from beamlet.languages.writing_systems import CJK
from beamlet.text.segment import Code, Segment

ACCELERATOR = object()  # the payload of the pair around the word that has one

_MAX_LABEL_CHARACTERS = 120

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
    """A text that may have an accelerator. Translate `segment`, and give the result to `restore`.

    The word with the accelerator is in a pair, so that the mark can go to that word's translation.
    """

    def __init__(
        self, original: Segment, in_gtk_catalog: bool = False, is_label: bool = True
    ) -> None:
        self.original = self.segment = original
        self.mark = self._key = ""
        text = original.text
        if len(text) > _MAX_LABEL_CHARACTERS or not (is_label and ("&" in text or "_" in text)):
            return
        is_gtk_label = in_gtk_catalog and _SHORT_LABEL.fullmatch(text) is not None
        words = [
            word for word in _MARKED_WORD.finditer(text) if _is_accelerator(word, is_gtk_label)
        ]
        if len(words) != 1 or any(
            words[0].start() < c.place < words[0].end() for c in original.codes
        ):
            return
        (word,) = words
        self.mark, self._key = word["mark"], word["after"][0]
        before = [code for code in original.codes if code.place <= word.start()]
        pair = (
            Code("opening", ACCELERATOR, "", word.start()),
            Code("closing", ACCELERATOR, "", word.end()),
        )
        codes = (*before, *pair, *original.codes[len(before) :])
        self.segment = Segment(text, codes, original.context).edited([(*word.span("mark"), "")])

    def restore(self, translation: Segment) -> Segment:
        """The translation with the mark before a letter: the same one, if it has that letter."""
        if not self.mark:
            return translation
        # A doubled mark is the character itself.
        bare = regex.finditer(rf"(?<!\S){self.mark}(?!\S)", translation.text)
        translation = translation.edited((*mark.span(), self.mark * 2) for mark in bare)
        start, end = (code.place for code in translation.codes if code.payload is ACCELERATOR)
        text = translation.text
        label = Segment(text, tuple(c for c in translation.codes if c.payload is not ACCELERATOR))
        if (place := self._best_letter(text, range(start, end))) is not None:
            return label.edited([(place, place + 1, self.mark + text[place])])
        # No key types a Chinese or Japanese character, so their menus show "打开(&O)...".
        ending = _ENDING.search(text)
        place = ending.start() if ending else len(text)
        return label.edited([(place, place, f"({self.mark}{self._key.upper()})")] * bool(place))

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

    def without_mark(self, translation: Segment) -> Segment:
        """A person may mark any letter or, as in Chinese and Japanese, add one in brackets."""
        if not (mark := self.mark):
            return translation
        names = regex.findall(rf"\b[^\W_]++{mark}\w+", self.segment.text)  # user_id's is its own
        marks = rf" ?\({mark}\w\)|(?<!{mark}){mark}(?!\w+;)(?=[^\W_])"
        found = regex.finditer(
            "|".join([*map(regex.escape, names), f"({marks})"]), translation.text
        )
        return translation.edited([(*match.span(), "") for match in found if match[1]][:1])


def is_gtk_catalog(strings: Iterable[str]) -> bool:
    """Whether labels such as `_Open` are usual here, so that `hi_dden` is no identifier."""
    return sum(1 for string in strings if _CLEAR_UNDERSCORE.search(string)) >= 3


def _is_accelerator(found: regex.Match[str], is_gtk_label: bool) -> bool:
    """The mark may instead belong to a name: AT&T, user_id, MAX_SIZE, _blank."""
    before, mark, after = found.group("before", "mark", "after")
    word = before + after
    if not before and mark == "_" and word.islower():
        return is_gtk_label or (len(word) <= 3 and len(found.string.split()) <= 2)
    if not before:
        return mark == "&" or not (word.isupper() and len(word) > 3)
    if word.isupper():
        return word == "OK"
    return mark == "&" or word == word.capitalize() or (is_gtk_label and len(before) <= 3)
