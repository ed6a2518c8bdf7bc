"""Which source each translation in an output was made from, and whether Beamlet wrote it.

A merge asks what the last run recorded, and reports what the new output will hold. Only
fingerprints of content are compared, so that a fresh clone behaves as the original does.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from hashlib import blake2b
from typing import Literal, NamedTuple

Change = Literal["new", "changed", "kept", "obsolete"]


def fingerprint(*texts: str) -> str:
    content = "\0".join(texts).encode(errors="surrogatepass")
    return blake2b(content, digest_size=6).hexdigest()


class Origin(NamedTuple):
    """Of one entry of a catalog, or one block of a page."""

    key: str
    source: str  # the fingerprint of what it translates
    translation: str  # and of itself
    is_ours: bool  # Beamlet wrote it, and nobody has changed or approved it


class SetAside(NamedTuple):
    """What a person wrote, and the output no longer holds."""

    key: str
    text: str
    line: int = 1  # of the source


class Standing(NamedTuple):
    """What the record says of a translation that is in the output now."""

    sources: set[str]  # that it may have been made for
    is_ours: bool
    is_edited: bool  # since it was recorded


class Provenance:
    """One output's record. `versions` are the states that the output may have been left in.

    There is none before the first run, and usually one. A run that was killed as it replaced the
    output leaves two.
    """

    def __init__(
        self, versions: Sequence[Sequence[Origin]] = (), is_recorded: bool = False
    ) -> None:
        self.versions, self.is_recorded = versions, is_recorded
        self.moved: Sequence[
            Sequence[Origin]
        ] = ()  # of outputs that are gone: it may be one of them
        self.is_in_place = False  # the output replaces the input
        self.is_current = False  # the existing output needs no change
        self.origins: list[Origin] = []  # of the new output, to be added by the merge
        self.set_aside: list[SetAside] = []
        self.changes: Counter[Change] = Counter()  # known before anything is translated
        self.wrong_arguments = 0  # translations that are kept in spite of it

    def standing(self, key: str, translation: str) -> Standing | None:
        """For an entry and the fingerprint that it has now. None if the record lacks the key."""
        known = self._by_key.get(key)
        same = [origin for origin in known or () if origin.translation == translation]
        if not (known and (same or self.versions)):
            return None
        sources = {origin.source for origin in same or known}
        return Standing(sources, bool(same) and all(o.is_ours for o in same), is_edited=not same)

    @cached_property
    def _by_key(self) -> dict[str, list[Origin]]:
        by_key = defaultdict(list)
        for version in self.versions or self.moved:
            for origin in version:
                by_key[origin.key].append(origin)
        return by_key
