"""A catalog's Plural-Forms."""

import gettext
import re
from functools import lru_cache

from beamlet.languages.plurals import SAMPLES

DEFAULT_RULE = "nplurals=2; plural=(n != 1);"  # what gettext assumes without a header
MAX_FORMS = 10


@lru_cache
def parse_rule(rule: str) -> list[list[int]] | None:
    """For each form, samples of the counts that take it. None if the rule is not sound."""
    match = re.match(r"nplurals\s*=\s*(\d\d?)\s*;\s*plural\s*=([^;]+)", rule)
    if not match:
        return None
    total = int(match[1])
    try:
        forms = list(map(gettext.c2py(match[2].strip()), SAMPLES))
    except (ValueError, SyntaxError, ZeroDivisionError):
        return None
    if not 0 <= min(forms) <= max(forms) < total <= MAX_FORMS:
        return None
    return [[n for n in SAMPLES if forms[n] == form] for form in range(total)]
