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


class Standing(NamedTuple):
    """What the record says of a translation that is in the output now."""

    is_stale: bool  # it was made for another source
    is_ours: bool


class Provenance:
    """One output's record. `versions` are the states that the output may have been left in.

    There is none before the first run, and usually one. A run that was killed as it replaced the
    output leaves two.
    """

    def __init__(self, versions: Sequence[Sequence[Origin]] = ()) -> None:
        self.versions = versions
        self.origins: list[Origin] = []  # of the new output, to be added by the merge
        self.set_aside: list[SetAside] = []
        self.changes: Counter[Change] = Counter()  # known before anything is translated
        self.wrong_arguments: list[str] = []  # keys whose translations are kept in spite of it

    def standing(self, key: str, source: str, translation: str) -> Standing | None:
        """For the fingerprints of an entry as it is now. None if the record does not know it."""
        known = self._by_key.get(key)
        if not known:
            return None
        if same := [origin for origin in known if origin.translation == translation]:
            is_current = any(origin.source == source for origin in same)
            return Standing(not is_current, all(origin.is_ours for origin in same))
        # Someone has edited it, and nothing says whether before or after the source changed.
        return Standing(any(origin.source != source for origin in known), is_ours=False)

    @cached_property
    def _by_key(self) -> dict[str, list[Origin]]:
        by_key = defaultdict(list)
        for version in self.versions:
            for origin in version:
                by_key[origin.key].append(origin)
        return by_key
