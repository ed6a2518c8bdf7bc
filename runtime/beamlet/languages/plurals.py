"""Plural rules, from CLDR: which forms a language has, and which numbers take each."""

from collections.abc import Collection, Sequence
from functools import cache
from typing import Any

from beamlet.languages.conventions import cldr_locale

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
SAMPLES = range(200)  # every category that whole numbers below a million need has one of these

_USUAL_COUNT = 27  # the first number that the text layer shows a model for any count
_NEVER_SPELT_OUT = 20
_AS_GETTEXT_HAS_IT = {"n==1 ? 0 : 1": "n != 1", "n>=0 && n<=1 ? 0 : 1": "n > 1"}


@cache
def plural_categories(language: str | None, is_ordinal: bool = False) -> dict[str, Sequence[int]]:
    """In order, with their samples. A language that CLDR lacks has English's."""
    locale = cldr_locale(language or "en") or cldr_locale("en")
    assert locale
    rule = locale.ordinal_form if is_ordinal else locale.plural_form
    numbers = {category: [n for n in SAMPLES if rule(n) == category] for category in CATEGORIES}
    return {category: samples for category, samples in numbers.items() if samples}


def example_of(numbers: Sequence[int], taken: Collection[str] = ()) -> str | None:
    """A count for a model to read, so that it writes this form. None where the usual one does."""
    free = [number for number in numbers if str(number) not in taken]
    if not free or _USUAL_COUNT in free:
        return None
    if max(free) <= 1:
        return str(max(free))
    return str(next((n for n in free if n >= _NEVER_SPELT_OUT), next(n for n in free if n > 1)))


@cache
def gettext_rule(language: str) -> str | None:
    """The value of a catalog's Plural-Forms. None for a language that CLDR lacks."""
    if not (locale := cldr_locale(language)):
        return None
    *others, _ = plural_categories(language)
    conditions = dict(locale.plural_form.abstract)
    cases = "".join(f"{_in_c(conditions[name])} ? {n} : " for n, name in enumerate(others))
    expression = f"{cases}{len(others)}"
    expression = _AS_GETTEXT_HAS_IT.get(expression, expression)
    return f"nplurals={len(others) + 1}; plural={f'({expression})' if others else expression};"


def _in_c(condition: tuple[str, Any]) -> str:
    """For whole numbers, where CLDR's operands for fractions are all 0.

    "" is true, and "0" false.
    """
    operator, operands = condition
    if operator in ("and", "or"):
        sides = [_in_c(side) for side in operands]
        decisive, neutral = ("0", "") if operator == "and" else ("", "0")
        left = [side for side in sides if side != neutral]
        if decisive in sides or not left:
            return decisive if left else neutral
        if operator == "or":
            return " || ".join(left)
        return " && ".join(f"({s})" if "||" in s and left[1:] else s for s in left)
    if operator == "not":
        inner = _in_c(operands[0])
        if inner in ("", "0"):
            return "0" if inner == "" else ""
        return f"!({inner})" if " " in inner else inner.replace("==", "!=")
    _, (name, arguments), (_, ranges) = operands
    bounds = [(low[1][0], high[1][0]) for low, high in ranges]
    if (arguments[0][0] if name == "mod" else name) not in ("n", "i"):
        return "" if any(low <= 0 <= high for low, high in bounds) else "0"
    value = f"n%{arguments[1][1][0]}" if name == "mod" else "n"
    tests = (f"{value}=={a}" if a == b else f"{value}>={a} && {value}<={b}" for a, b in bounds)
    return " || ".join(tests)
