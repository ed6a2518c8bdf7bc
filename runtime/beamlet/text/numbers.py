"""Whether a translation has the numbers of its source, however each language writes them."""

import re
import unicodedata
from typing import NamedTuple

from beamlet.languages.patterns import lazy

_DIGIT = re.compile(r"\d")
_NUMBER = lazy(
    r"(?P<minus>(?<![^\s(])[-−–])?(?P<digits>"
    r"(?<![\d.,])[1-9]\d{0,2}(?:[\s'’]\d{3}(?!\d))++(?:[.,]\d++)?|\d++(?:(?:[.,:]|\s?h\s?(?=\d\d\b))\d++)*+)"
    r"(?P<noon>\s?[apAP]\.?\s?[mM]\b)?"
    r"(?:(?P<thousand> thousand)|(?P<decade>['’]?s\b)|(?P<ordinal>(?:st|nd|rd|th|er|re|e)\b))?"
)
_GROUPED = lazy(r"([1-9]\d{0,2}([.,\s'’])\d{3}(?:\2\d{3})*+)(?:(?!\2)[.,](\d+))?")
_TIME = lazy(r"(\d\d?)(?:(?:[:.]|\s?h\s?)(\d\d))?")
_NUMBER_WORDS = {  # in English, French, German and Spanish
    "2": "two|deux|zwei|dos",
    "3": "three|trois|drei|tres",
    "4": "four|quatre|vier|cuatro",
    "5": "five|cinq|fünf|cinco",
    "6": "six|sechs|seis",
    "7": "seven|sept|sieben|siete",
    "8": "eight|huit|acht|ocho",
    "9": "nine|neuf|neun|nueve",
    "10": "ten|dix|zehn|diez",
    "11": "eleven|onze|elf",
    "12": "twelve|douze|zwölf|doce",
    "15": "fifteen|quinze|fünfzehn|quince",
    "20": "twenty|vingt|zwanzig|veinte",
    "30": "thirty|trente|dreißig|treinta",
    "40": "forty|quarante|vierzig|cuarenta",
    "50": "fifty|cinquante|fünfzig|cincuenta",
    "100": "hundred|cent|hundert|cien",
}


class _Number(NamedTuple):
    written: str
    readings: set[str]  # "1,200" is 1200 or 1.2, and "7:30 p.m." is also 19:30
    is_ordinal: bool  # a small one, such as "1st", which is mostly written as a word


def changed_numbers(source: str, translation: str) -> list[str]:
    """The numbers that are on one side only."""
    if not _DIGIT.search(source) and not _DIGIT.search(translation):
        return []
    lost, added = [], _numbers(translation)
    for number in _numbers(source):
        if same := next((other for other in added if other.readings & number.readings), None):
            added.remove(same)
        else:
            lost.append(number)
    if not (lost and added):  # then nothing was changed, but a number may have been spelt out
        lost = [number for number in lost if not number.is_ordinal]
        added = [number for number in added if not _is_spelt_out(number, source)]
        lost = [number for number in lost if not _is_spelt_out(number, translation)]
    return [number.written for number in lost + added]


def _is_spelt_out(number: _Number, text: str) -> bool:
    words = _NUMBER_WORDS.get(number.written)
    return words is not None and re.search(rf"(?i)\b(?:{words})\b", text) is not None


def _numbers(text: str) -> list[_Number]:
    found = []
    for match in _NUMBER.finditer(text):
        digits = "".join(str(unicodedata.digit(c)) if c.isdecimal() else c for c in match["digits"])
        sign = "-" if match["minus"] else ""
        readings = _readings(digits, (match["noon"] or "").lower())
        if match["thousand"]:
            readings.add(f"{digits}000")
        if match["decade"]:  # the 1990s are "les années 90"
            readings.add(digits[-2:])
        is_ordinal = bool(match["ordinal"]) and len(digits) == 1
        found.append(_Number(sign + match["digits"], {sign + r for r in readings}, is_ordinal))
    return found


def _readings(digits: str, noon: str) -> set[str]:
    readings = {digits}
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
