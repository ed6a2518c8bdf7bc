"""Plural rules: how many forms a language has, and which of them is the singular."""

import gettext
import re
from functools import lru_cache
from typing import NamedTuple

DEFAULT_RULE = "nplurals=2; plural=(n != 1);"  # what gettext assumes without a header
MAX_FORMS = 10

_FEW = "n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20)"
_LANGUAGES_BY_RULE = {
    "nplurals=1; plural=0;": "id ja km ko lo ms my th vi zh",
    DEFAULT_RULE: "af az bg ca da de el en eo es et eu fi fo fy gl he hu it ka kk ml mn mr nb ne "
    "nl nn no pt sq sv sw ta te tr ur uz",
    "nplurals=2; plural=(n > 1);": "am bn fa fr gu hi hy kn oc pa pt_BR",
    "nplurals=2; plural=(n%10!=1 || n%100==11);": "is mk",
    f"nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : {_FEW} ? 1 : 2);": "be bs hr ru sr uk",
    f"nplurals=3; plural=(n==1 ? 0 : {_FEW} ? 1 : 2);": "pl",
    "nplurals=3; plural=(n==1 ? 0 : n>=2 && n<=4 ? 1 : 2);": "cs sk",
    "nplurals=3; plural=(n==1 ? 0 : n==0 || (n%100>0 && n%100<20) ? 1 : 2);": "ro",
    "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : n!=0 ? 1 : 2);": "lv",
    "nplurals=3; plural=(n%10==1 && n%100!=11 ? 0 : "
    "n%10>=2 && (n%100<10 || n%100>=20) ? 1 : 2);": "lt",
    "nplurals=4; plural=(n%100==1 ? 0 : n%100==2 ? 1 : n%100==3 || n%100==4 ? 2 : 3);": "sl",
    "nplurals=6; plural=(n==0 ? 0 : n==1 ? 1 : n==2 ? 2 : "
    "n%100>=3 && n%100<=10 ? 3 : n%100>=11 ? 4 : 5);": "ar",
}
RULES = {code: rule for rule, codes in _LANGUAGES_BY_RULE.items() for code in codes.split()}


class PluralForms(NamedTuple):
    total: int
    singular: int  # the form for n = 1
    singular_counts_higher: bool  # as in Russian, where it also serves 21

    def takes_singular(self, form: int, singular: str, plural: str) -> bool:
        """A form that also serves larger numbers must not say "one file" for all of them."""
        if form != self.singular or self.total == 1:
            return False
        shows_number = all(singular.count(mark) == plural.count(mark) for mark in "%{$~")
        return shows_number or not self.singular_counts_higher


def _base_language(language: str) -> str:
    return re.split(r"[-_@.]", language)[0].lower()


def rule_of(language: str) -> str | None:
    return RULES.get(language) or RULES.get(_base_language(language))


@lru_cache
def parse_rule(rule: str) -> PluralForms | None:
    """None if this is not a sound value for the Plural-Forms header."""
    match = re.match(r"nplurals\s*=\s*(\d\d?)\s*;\s*plural\s*=([^;]+)", rule)
    if not match:
        return None
    total = int(match[1])
    try:
        forms = list(map(gettext.c2py(match[2].strip()), range(200)))
    except (ValueError, SyntaxError, ZeroDivisionError):
        return None
    if not 0 <= min(forms) <= max(forms) < total <= MAX_FORMS:
        return None
    return PluralForms(total, forms[1], forms[1] in forms[2:])
