"""What Unicode says of scripts: spacing, length, case and digits."""

import unicodedata
from functools import cache
from typing import TYPE_CHECKING

from beamlet.languages.codes import primary, script
from beamlet.languages.patterns import lazy

if TYPE_CHECKING:
    import regex

HAN = r"\p{Han}"
_KANA = r"\p{Hiragana}\p{Katakana}"
CJK = rf"[{HAN}{_KANA}]"  # a line may break between any two of these
UNSPACED = rf"[{HAN}{_KANA}\p{{Thai}}\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}]"
SPACED = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]"  # a letter or digit of any other script

WORD = lazy(rf"(?V1){SPACED}+|{UNSPACED}")
LETTER = lazy(r"\p{L}")

_SPACED = lazy(rf"(?V1){SPACED}")
_LATIN = lazy(r"[\p{Latin}0-9_]")
_SETS_SOLID = lazy(rf"(?r)(?:{CJK}[^\p{{L}}]*+|[。！？，、；：」』）][\p{{P}}]*+)$")
# A lone zero within a word is typed for a letter that looks like it, such as Telugu's anusvara.
_NATIVE_DIGIT = lazy(r"(?![0-9])(?!(?<=[\p{L}\p{M}])\p{nv=0}(?!\d))\d")
_GREEK_ACCENT = lazy(r"(?<=\p{Greek}\p{M}*)\u0301")

# How many Latin letters one character is worth, as measured on Django's translations.
_WEIGHTS = (
    (lazy(HAN), 3.0),
    (lazy(r"\p{Hangul}"), 2.2),
    (lazy(f"[{_KANA}]"), 1.5),
    (lazy(r"\p{Hebrew}"), 1.4),
    (lazy(r"\p{Arabic}"), 1.2),
)
_LETTER_OR_SIGN = lazy(r"[\p{L}\p{M}]")

_COMPOUND_SCRIPTS = {"Hans": "Hani", "Hant": "Hani", "Jpan": "Hani Hira Kana", "Kore": "Hang Hani"}
_RIGHT_TO_LEFT = {"Adlm", "Arab", "Hebr", "Nkoo", "Rohg", "Syrc", "Thaa"}
_DOTTED_I = {"az", "tr"}  # Unicode's SpecialCasing: i pairs with İ, and ı with I


def is_spaced(character: str) -> bool:
    """Whether this is a letter or digit that would fuse with another set against it."""
    return character.isalnum() if character.isascii() else _SPACED.match(character) is not None


def is_latin(character: str) -> bool:
    """Whether it could be read as a part of a name or placeholder that it touches."""
    return _LATIN.match(character) is not None


def is_set_solid(sentence: str) -> bool:
    """Whether the next sentence follows this one without a space, as in Chinese and Japanese."""
    return not sentence.isascii() and _SETS_SOLID.match(sentence) is not None


def weight(text: str) -> float:
    """A count of letters that compares across scripts."""
    if text.isascii():
        return sum(map(str.isalpha, text))
    letters = "".join(_LETTER_OR_SIGN.findall(text))
    return len(letters) + sum((w - 1) * len(kind.findall(letters)) for kind, w in _WEIGHTS)


def is_in_script_of(text: str, language: str) -> bool:
    """Whether its letters and signs are those of the script that the language is written in."""
    return _own_characters(language).fullmatch(text) is not None


@cache
def _own_characters(language: str) -> "regex.Pattern[str]":
    name = script(language) or "Latn"
    names = _COMPOUND_SCRIPTS.get(name, name).split()
    return lazy("[0-9'" + "".join(rf"\p{{scx={name}}}" for name in [*names, "Zinh"]) + "]*")


def is_right_to_left(language: str) -> bool:
    return script(language) in _RIGHT_TO_LEFT


def is_all_capitals(text: str) -> bool:
    """Unlike `str.isupper`, this is false where a caseless script has one acronym in it."""
    if not text.isupper():
        return False
    letters = list(filter(str.isalpha, text))
    return len(letters) > 1 and all(map(str.isupper, letters))


def upper(text: str, language: str | None) -> str:
    code = primary(language or "en")
    if code in _DOTTED_I:
        text = text.replace("i", "İ")
    if code == "el":  # Greek capitals carry no accent
        return unicodedata.normalize(
            "NFC", _GREEK_ACCENT.sub("", unicodedata.normalize("NFD", text)).upper()
        )
    return text.upper()


def lower(text: str, language: str | None) -> str:
    if primary(language or "en") in _DOTTED_I:
        text = text.replace("I", "ı")
    return text.replace("İ", "i").lower()


def with_ascii_digits(text: str) -> str:
    """As long as before, with `২৭` as `27`."""
    if text.isascii():
        return text
    return _NATIVE_DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0])), text)
