"""How each platform spells a language in a path: `{lang}`, `{locale}` or `{android}`."""

import re
from collections.abc import Mapping

from beamlet.languages.codes import normalise

FIELD = re.compile(r"\{(lang|locale|android)\}")

_ANDROID_CODES = {"he": "iw", "id": "in", "yi": "ji"}  # its resources still go by the old ones


def spelt(pattern: str, language: str, own: Mapping[str, str] | None = None) -> str:
    """`own` has the spellings that a project has chosen for itself."""
    chosen = (own or {}).get(normalise(language))
    return FIELD.sub(lambda field: chosen or _SPELLINGS[field[1]](language), pattern)


def _android(language: str) -> str:
    """`pt-rBR`, and `b+zh+Hant` for a code with more than a region."""
    base, *rest = normalise(language).split("-")
    base = _ANDROID_CODES.get(base, base)
    if not rest or (len(rest) == 1 and len(rest[0]) == 2):
        return "-r".join([base, *rest])
    return "+".join(["b", base, *rest])


_SPELLINGS = {
    "lang": lambda language: language.replace("_", "-"),
    "locale": lambda language: language.replace("-", "_"),
    "android": _android,
}
