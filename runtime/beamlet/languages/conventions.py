"""What CLDR says of each language: its quotation marks, and how it writes numbers.

Babel and unicode-rbnf hold the data. They are slow to import, and most texts never need them.
"""

from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from beamlet.languages.codes import best_match, primary, script
from beamlet.languages.patterns import lazy

if TYPE_CHECKING:
    from babel import Locale
    from unicode_rbnf import RbnfEngine


class QuotationMarks(NamedTuple):
    opening: str
    closing: str


_WORD = lazy(r"\p{L}[\p{L}\p{M}]*")

# CLDR's `delimiters`, which Babel leaves out. Every other language has “ ”.
_QUOTATION_MARKS = {
    "«»": "am az-Cyrl be br ca el eu fa fr hy it kk ky nb nn no oc pt-PT rm ru uk",
    "„“": "bg bs-Cyrl cs de et hr is ka lb lt mk sk sl",
    "„”": "bs hu pl ro sr",
    "””": "fi he sv yi",
    "”“": "ar ur",
    "‘’": "nl",
    "「」": "ja yue zh-Hant",
    "»«": "ug",
    "“”": "pt",  # so that it is not taken for pt-PT
}
_MARKS_BY_LANGUAGE = {
    code: marks for marks, codes in _QUOTATION_MARKS.items() for code in codes.split()
}


@cache
def quotation_marks(language: str | None) -> QuotationMarks:
    code = primary(language or "en")
    relatives = [known for known in _MARKS_BY_LANGUAGE if primary(known) == code]
    match = best_match(relatives, language) if language and relatives else None
    opening, closing = tuple(_MARKS_BY_LANGUAGE[match] if match else "“”")
    space = "\u00a0" * (code == "fr")  # French sets one inside its marks, which CLDR leaves unsaid
    return QuotationMarks(opening + space, space + closing)


@cache
def cldr_locale(language: str) -> "Locale | None":
    from babel import Locale, UnknownLocaleError

    for code in (language, f"{primary(language)}-{script(language)}", primary(language)):
        with suppress(UnknownLocaleError, ValueError):
            return Locale.parse(code, sep="-")
    return None


@cache
def writes_percent_sign_first(language: str | None) -> bool:
    """As Turkish does: `%80`."""
    locale = cldr_locale(language) if language else None
    return locale is not None and locale.percent_formats[None].pattern.startswith("%")


@cache
def writes_ordinals_with_stop(language: str) -> bool:
    """As German does: `im 18. Jahrhundert`. A language's dates show it."""
    locale = cldr_locale(language)
    return locale is not None and "d." in locale.date_formats["long"].pattern


@cache
def magnitudes(language: str | None) -> frozenset[str]:
    """The words and signs that multiply a number, in lower case: `million`, `mrd`, `万`."""
    locale = cldr_locale(language or "en")
    lengths = locale.compact_decimal_formats.values() if locale else ()
    patterns = (p.pattern for forms in lengths for sizes in forms.values() for p in sizes.values())
    return frozenset(word for text in patterns for word in _WORD.findall(text.lower()))


@lru_cache(maxsize=4096)
def number_words(number: int, language: str | None) -> frozenset[str] | None:
    """Its cardinals and ordinals in every form, and its month. None if CLDR cannot spell it."""
    from unicode_rbnf.engine import FormatPurpose, RbnfError

    speller, words = _speller(language or "en"), set()
    if speller is None:
        return None
    for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL):
        with suppress(ValueError, RbnfError):  # the language has no rule for it
            words |= set(speller.format_number(number, purpose).text_by_ruleset.values())
    if 1 <= number <= 12 and (locale := cldr_locale(language or "en")):
        words.add(locale.months["format"]["wide"][number])
    return frozenset(word.replace("\u00ad", "").lower() for word in words if word)


@cache
def _speller(language: str) -> "RbnfEngine | None":
    from unicode_rbnf import RbnfEngine

    code = "no" if primary(language) == "nb" else primary(language)  # nb only points to it
    return RbnfEngine.for_language(code) if code in RbnfEngine.get_supported_languages() else None
