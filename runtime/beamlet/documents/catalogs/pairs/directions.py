"""Which of the language pairs in some catalogs a model is to learn from."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from beamlet.errors import InputError
from beamlet.languages.codes import ENGLISH, distance, from_locale, serves
from beamlet.languages.conventions import cldr_locale

_IMPLIED_REGION = 1  # the distance between fr and fr-FR
_LOCALE = r"[a-z]{2}(?:[_-][A-Z]\w+)?(?:@\w+)?"
_LOCALES_IN_PATH = (
    re.compile(rf"/({_LOCALE})(?:/LC_MESSAGES)?/[^/]+$"),  # locale/fr/app.po
    re.compile(rf"(?:[/.]|-(?=.._))({_LOCALE})\.\w+$"),  # fr.po, messages.fr.xlf, app-fr_FR.po
)


class Direction(NamedTuple):
    source: str | None  # None where it is not known
    target: str | None

    def reversed(self) -> "Direction":
        return Direction(self.target, self.source)

    def __str__(self) -> str:
        sides = (
            f"{word} {code}" for word, code in zip(("from", "into"), self, strict=True) if code
        )
        return " ".join(sides) or "in no stated language"


def language_in(path: Path) -> str | None:
    """The language that a catalog's name or folder gives, for one that states none."""
    whole = f"/{path.as_posix()}".removesuffix(".gz")
    locales = (found[1] for pattern in _LOCALES_IN_PATH if (found := pattern.search(whole)))
    return next((code for code in map(from_locale, locales) if code and cldr_locale(code)), None)


def choose_directions(
    offered: Mapping[Direction, bool], wanted: Direction, reverse: bool, name: str
) -> set[Direction]:
    """`offered` says of each direction whether the files were translated that way."""
    wanted = wanted.reversed() if reverse else wanted
    chosen = _matching(set(offered), wanted)
    listed = ", ".join(sorted(str(direction) for direction, is_own in offered.items() if is_own))
    if offered and (not chosen or _is_backwards(set(offered), wanted)):
        advice = ""
        if _matching(set(offered), wanted.reversed()):
            advice = ": leave out --reverse" if reverse else ": add --reverse"
        raise InputError(f"{name} has translations {listed}, and none {wanted}{advice}")
    has_others = any(offered[direction] for direction in offered.keys() - chosen)
    if has_others and not all(direction.target for direction in chosen):
        raise InputError(f"{name} has translations {listed}: state the language in every file")
    if not wanted.source:
        chosen = {direction for direction in chosen if offered[direction]} or chosen
    for side, flag in enumerate(("target", "source") if reverse else ("source", "target")):
        codes = [code for direction in chosen if (code := direction[side])]
        if not wanted[side] and not all(serves(code, codes[0]) for code in codes):
            raise InputError(f"{name} has translations {listed}: choose with --{flag}-language")
    return chosen


def _is_backwards(offered: set[Direction], wanted: Direction) -> bool:
    """Whether `en_GB.po` beside `fr.po` would pass for a translation from French."""
    if not (wanted.source and serves(wanted.target, ENGLISH)) or serves(wanted.source, ENGLISH):
        return False
    return any(not d.source and serves(d.target, wanted.source) for d in offered)


def _matching(offered: set[Direction], wanted: Direction) -> set[Direction]:
    """Any region will do for the source. For the target, fr-CA is left out if there is fr."""
    if wanted.source:
        offered = {d for d in offered if not d.source or serves(d.source, wanted.source)}
    if not wanted.target:
        return offered
    gaps = {d: gap for d in offered if (gap := distance(d.target, wanted.target)) is not None}
    nearest = max(_IMPLIED_REGION, min(gaps.values(), default=0))
    return {d for d in offered if not d.target or (d in gaps and gaps[d] <= nearest)}
