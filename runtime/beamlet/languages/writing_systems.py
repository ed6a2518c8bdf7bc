"""What Beamlet needs to know of writing systems: where words are set apart by spaces."""

from beamlet.languages.patterns import lazy

HAN = r"\p{Han}"
_KANA = r"\p{Hiragana}\p{Katakana}"
CJK = rf"[{HAN}{_KANA}]"  # a line may break between any two of these
UNSPACED = rf"[{HAN}{_KANA}\p{{Thai}}\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}]"
SPACED = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED}]"  # a letter or digit of any other script

WORD = lazy(rf"(?V1){SPACED}+|{UNSPACED}")
LETTER = lazy(r"\p{L}")

_SPACED = lazy(rf"(?V1){SPACED}")
_UNSPACED = lazy(UNSPACED)


def is_spaced(character: str) -> bool:
    """Whether this is a letter or digit that would fuse with another set against it."""
    return character.isalnum() if character.isascii() else _SPACED.match(character) is not None


def weight(text: str) -> int:
    """A length that compares across scripts: a Chinese character says about three letters."""
    return sum(map(str.isalpha, text)) + (0 if text.isascii() else 2 * len(_UNSPACED.findall(text)))
