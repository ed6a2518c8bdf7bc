"""The translations in an XLIFF file."""

import re
from collections.abc import Iterator
from pathlib import Path

from beamlet.documents.catalogs.pairs.codes import segment_texts
from beamlet.documents.catalogs.pairs.directions import Direction, language_in
from beamlet.documents.catalogs.pairs.entries import TranslatedEntry, read_source
from beamlet.documents.catalogs.xliff.segments import Segment, Xliff

_UNFINISHED = ("new", "initial", "needs-", "rejected")  # how the names of such states begin
_GETTEXT_HEADER = "x-gettext-domain-header"
_INDENTATION = re.compile(r"\n[ \t]+")


def read(path: Path, encoding: str | None) -> Iterator[TranslatedEntry]:
    named = language_in(path)
    for segment in Xliff(read_source(path, "xliff", encoding)).segments:
        if not segment.is_translatable or segment.unit.attributes.get("restype") == _GETTEXT_HEADER:
            continue
        texts = segment_texts(segment.source, segment.target if _is_done(segment) else None)
        source, target = (t if segment.keeps_spaces else _INDENTATION.sub(" ", t) for t in texts)
        own = segment.target.attributes.get("lang") if segment.target else None
        direction = Direction(segment.source_language, segment.target_language or own or named)
        yield TranslatedEntry(direction, source, target)


def _is_done(segment: Segment) -> bool:
    """Many tools write no state at all, so a target counts unless something speaks against it."""
    if segment.is_finished:
        return True
    is_fuzzy = segment.unit.attributes.get("approved") == "no"
    states = (segment.state.get(name, "") for name in ("state", "state-qualifier"))
    is_pending = any(state.startswith(_UNFINISHED) for state in states)
    return not (is_fuzzy or is_pending or segment.is_unreviewed)
