"""Whether a translation has the numbers of its source, however each language writes them."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from beamlet.languages.conventions import magnitudes, number_words
from beamlet.languages.patterns import lazy
from beamlet.languages.writing_systems import with_ascii_digits

Languages = tuple[str | None, str | None]

_DIGIT = re.compile(r"\d")
_NUMBER = lazy(
    r"(?=[-−–0-9])(?P<minus>(?<![^\s(])[-−–])?(?P<digits>"
    r"(?<![\d.,])[1-9]\d{0,2}(?:[\s'’]\d{3}(?!\d))++(?:[.,]\d++)?"
    r"|\d++(?:(?:[.,:]|\s?h\s?(?=\d\d\b))\d++)*+)"
    r"(?P<noon>\s?[apAP]\.?\s?[mM]\b)?(?P<decade>['’]?s\b)?"
)
_SEPARATORS = str.maketrans("٫٬，．：", ".,,.:")
_GROUPED = lazy(r"([1-9]\d{0,2}([.,\s'’])(?:\d\d\2)*\d{3}(?:\2\d{3})*+)(?:(?!\2)[.,](\d+))?")
_TIME = lazy(r"(\d\d?)(?:(?:[:.]|\s?h\s?|(?<=\d\d))(\d\d))?")
_SEVERAL = re.compile(r"\d+(?:(?::|\s?h\s?)\d+)+|\d\d?\.\d\d?(?:\.\d+)?")  # a time, score or date
_FIRST_WORD = lazy(r"[\s-]?(\p{L}[\p{L}\p{M}]*)")
_ROMAN = lazy(r"\b(X{0,3})(IX|IV|V?I{0,3})(?<=[IVX])(?=\p{Ll}{0,3}\b)")
_ROMAN_UNITS = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"]
_CASELESS = lazy(r"\p{Lo}")
_STEM = 4  # letters that two forms of a word have in common
_LARGEST_SPELT = 10**6


class _Number(NamedTuple):
    written: str
    readings: set[str]  # "1,200" is 1200 or 1.2, and "7:30 p.m." is also 19:30
    rest: str = ""  # the words after it
    is_scaled: bool = False


def changed_numbers(source: str, translation: str, languages: Languages) -> list[str]:
    """The numbers that are on one side only. Each step explains some, and most need only one."""
    if not _DIGIT.search(source) and not _DIGIT.search(translation):
        return []
    lost, added = _unmatched(_numbers(source), _numbers(translation))
    steps: list[Callable[[list[_Number], str | None], Iterator[_Number]]] = [_in_parts, _scaled]
    for step in steps:
        if lost and added:
            lost, added = _unmatched([*step(lost, languages[0])], [*step(added, languages[1])])
    is_one_sided = not (lost and added)
    lost = [n for n in lost if not _is_spelt_out(n, translation, languages[1], is_one_sided)]
    added = [n for n in added if not _is_spelt_out(n, source, languages[0], is_one_sided)]
    return [number.written for number in lost + added]


def _unmatched(own: list[_Number], others: list[_Number]) -> tuple[list[_Number], list[_Number]]:
    lost = []
    for number in own:
        if same := next((other for other in others if _are_same(number, other)), None):
            others.remove(same)
        else:
            lost.append(number)
    return lost, others


def _are_same(first: _Number, second: _Number) -> bool:
    if first.readings & second.readings:
        return True
    return (first.is_scaled or second.is_scaled) and _significant(first) == _significant(second)


def _significant(number: _Number) -> str:
    return re.sub("[^1-9]", "", number.written)


def _numbers(text: str) -> list[_Number]:
    found, text = [], with_ascii_digits(text).translate(_SEPARATORS)
    for match in _NUMBER.finditer(text):
        digits, sign = match["digits"], "-" if match["minus"] else ""
        readings = _readings(digits, (match["noon"] or "").lower())
        if match["decade"]:  # the 1990s are "les années 90"
            readings.add(digits[-2:])
        rest = text[match.end() : match.end() + 20]
        found.append(_Number(sign + digits, {sign + reading for reading in readings}, rest))
    return found


def _readings(digits: str, noon: str) -> set[str]:
    readings = {digits, digits.lstrip("0") if digits.isdigit() else digits}
    if grouped := _GROUPED.fullmatch(digits):
        readings.add(re.sub(r"\D", "", grouped[1]) + _fraction(grouped[3] or ""))
    if len(parts := re.split("[.,]", digits)) == 2:
        readings.add(".".join(parts) if grouped else parts[0] + _fraction(parts[1]))
    if time := _TIME.fullmatch(digits):
        hour, minutes = int(time[1]), time[2] or "00"
        hours = {hour, hour % 12 + 12 * ("p" in noon)} if noon else {hour}
        readings |= {f"{hour}:{minutes}" for hour in hours}
    return readings


def _fraction(digits: str) -> str:
    return f".{digits}".rstrip("0").rstrip(".")


def _in_parts(numbers: list[_Number], language: str | None) -> Iterator[_Number]:
    """`11:20` as 11 and 20, which is how `11時20分` has it."""
    for number in numbers:
        if _SEVERAL.fullmatch(number.written) and not _has_magnitude(number, language):
            first, *others = re.findall(r"\d+", number.written)
            hours = {reading.partition(":")[0] for reading in number.readings if ":" in reading}
            yield _Number(first, _readings(first, "") | hours)
            yield from (_Number(part, _readings(part, "")) for part in others if int(part))
        else:
            yield number


def _scaled(numbers: list[_Number], language: str | None) -> Iterator[_Number]:
    """Marks those with a word such as `million` or `万`, and joins `1万2000` into one."""
    joined = ""
    for number in numbers:
        is_scaled = _has_magnitude(number, language)
        if is_scaled and re.match(r"[^\W\d]\s?\d", number.rest) and number is not numbers[-1]:
            joined += f"{number.written} "
        else:
            written = joined + number.written
            yield number._replace(written=written, is_scaled=is_scaled or bool(joined))
            joined = ""


def _has_magnitude(number: _Number, language: str | None) -> bool:
    word = _FIRST_WORD.match(number.rest.lower())
    return word is not None and any(_begins_with(word[1], known) for known in magnitudes(language))


def _begins_with(text: str, word: str) -> bool:
    """In any of its forms. A caseless script may join the next word on."""
    if _CASELESS.match(word) or len(word) >= _STEM:
        return text.startswith(word[: max(_STEM, len(word) - 2)])
    return text == word


def _is_spelt_out(number: _Number, text: str, language: str | None, is_one_sided: bool) -> bool:
    """Where CLDR has no words for a language, a small number that nothing has replaced passes."""
    digits = re.sub(r"(?<=\d)[.,\s](?=\d{3}\b)", "", number.written)
    if not digits.isdecimal() or len(digits) > 7 or (value := int(digits)) > _LARGEST_SPELT:
        return False
    if any(10 * len(x) + _ROMAN_UNITS.index(i) == value for x, i in _ROMAN.findall(text)):
        return value > 1 or is_one_sided
    phrases = number_words(value, language)
    if phrases is None or value == 1:  # "1" is also "a", "single" and "once"
        return is_one_sided and (value <= 100 or len(_significant(number)) == 1)
    text = text.lower()
    words = _FIRST_WORD.findall(text)
    for phrase in phrases:
        word = max(phrase.split(), key=len)  # "a thousand" has no "one"
        if _CASELESS.match(word) and word in text and (is_one_sided or len(word) > 1):
            return True
        if word in text if "-" in word else any(_begins_with(found, word) for found in words):
            return True
    return False
