"""Patterns for dates and times, such as `%Y-%m-%d` or `MMM d, yyyy`.

A program reads their letters.
"""

import re

_STRFTIME = re.compile(r"%[-_0^]?[EO]?[A-Za-z]")
_ONLY_STRFTIME = re.compile(r"%[-_0^]?[EO]?[YyHIMBbAamjZT]")  # rare in printf
_FIELD = r"(?:y+|Y+|M+|L+|d+|D+|E+|H+|h+|m+|s+|S+|z+|Z+|[A-Za-z]|AP|ap|tt|Do)"
_DATE_WORD = re.compile(rf"{_FIELD}|(?:([yYMdDHhms])\1++T?)++")
_QUOTED_LITERAL = re.compile(r"'[^']*+'")


def is_date_pattern(text: str) -> bool:
    """Such as `%Y-%m-%d` or `MMM d, yyyy`, whose letters a program reads."""
    if _ONLY_STRFTIME.search(text):
        return not any(map(str.isalpha, _STRFTIME.sub("", text)))
    words = re.findall(r"[%{$]?\w+", _QUOTED_LITERAL.sub(" ", text))
    if len(words) == 1:
        return len(words[0]) > 2 and _DATE_WORD.fullmatch(words[0]) is not None
    return bool(words) and all(map(_DATE_WORD.fullmatch, words))
