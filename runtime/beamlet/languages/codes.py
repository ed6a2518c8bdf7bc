"""Language codes: their BCP 47 form, and which model's language will do for a wanted one.

`langcodes` takes longer to import than a model to open, so two-letter codes do without it.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from beamlet.errors import OptionError

AUTO = "auto"  # in place of a source language: detect it
ENGLISH = "en"

_SUPERSEDED = {"bh", "in", "iw", "ji", "jw", "mo", "tl", "tw"}  # two letters, but not canonical
_SERBO_CROATIAN = {"sh", "hbs"}  # `langcodes` would narrow it to Serbian in Latin letters
_ALSO_SERVES = {"sh": {"bs", "hr", "sr"}, "no": {"nb"}, "nb": {"no"}}
_LOCALE = re.compile(r"[a-z]{2,3}(?:[_-][A-Za-z\d]{2,4}){0,2}")
_RELATIVE = 100  # a distance beyond that of any two regions


def normalise(code: str) -> str:
    """A code that a user gave, in BCP 47: `eng` is `en`, and `zh_hant` is `zh-Hant`."""
    standard = _standardise(code) if isinstance(code, str) else None
    if standard is None:
        raise OptionError(f"{code!r} is not a language code, such as de, pt-BR or zh-Hant")
    return standard


def normalise_stored(code: str | None) -> str | None:
    """The same for a code in a model or a file, where an odd one (`ROMANCE`) stays as it is."""
    return code and (_standardise(code) or code)


def from_locale(locale: str) -> str | None:
    """`fr_FR.UTF-8` is `fr-FR`, `sr@latin` is `sr-Latn`, and `LANGUAGE` is none."""
    language, *rest = re.split("[_-]", re.split("[@.]", locale)[0])
    latin = ["Latn"] if locale.lower().endswith("@latin") else []
    return "-".join([language, *latin, *rest]) if _standardise(language) else None


def is_code_for(name: str, language: str | None) -> bool:
    """Whether a key or a folder is named after the language, in any region or script."""
    return bool(language and _LOCALE.fullmatch(name) and primary(name) == primary(language))


def serves(offered: str | None, wanted: str) -> bool:
    """Whether a model for `offered` will do: `fr` does for `fr-CA`, but `zh` not for `zh-TW`."""
    return distance(offered, wanted) is not None


def best_match(offered: Iterable[str], wanted: str) -> str | None:
    """The code among `offered`, spelt as it is there, that serves `wanted` best."""
    ranked = [
        (gap, code != wanted, code)
        for code in offered
        if (gap := distance(code, wanted)) is not None
    ]
    return min(ranked)[-1] if ranked else None


@lru_cache(maxsize=4096)
def distance(offered: str | None, wanted: str) -> int | None:
    """0 for the same language, more for another region or a close relative, and else None."""
    if not offered:
        return None
    have, want = _standardise(offered), _standardise(wanted)
    if have is None or want is None:
        return 0 if offered.lower() == wanted.lower() else None
    if have == want:
        return 0
    if primary(have) != primary(want):
        return _RELATIVE if primary(want) in _ALSO_SERVES.get(primary(have), ()) else None
    import langcodes

    if script(have) != script(want):
        return None
    return 1 + langcodes.tag_distance(want, have)


def primary(code: str) -> str:
    """The language without its script and region: `zh` for `zh_Hant_TW`."""
    return (_standardise(code) or code).partition("-")[0]


def script(code: str) -> str | None:
    """The script that the code names or implies: `Hant` for `zh-TW`, and `Cyrl` for `ru`."""
    import langcodes

    standard = _standardise(code)
    return standard and langcodes.Language.get(standard).maximize().script


def is_one_language(code: str | None) -> bool:
    """False for no code, an odd one, and OPUS-MT's groups, such as `roa` and `mul`."""
    if not (standard := code and _standardise(code)):
        return False
    return len(primary(standard)) == 2 or primary(standard) not in _groups()


@lru_cache(maxsize=1)
def _groups() -> set[str]:
    from langcodes.registry_parser import parse_registry

    entries = parse_registry()  # type: ignore[no-untyped-call]
    return {e["Subtag"] for e in entries if e.get("Scope") in ("collection", "special")}


@lru_cache(maxsize=1024)
def _standardise(code: str) -> str | None:
    code = code.strip().lower()
    if code in _SERBO_CROATIAN:
        return "sh"
    if len(code) == 2 and code.isascii() and code.isalpha() and code not in _SUPERSEDED:
        return code
    import langcodes

    if not code.isascii() or not langcodes.tag_is_valid(code):
        return None
    return langcodes.standardize_tag(code, macro=True)
