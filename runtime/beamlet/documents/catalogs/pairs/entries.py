"""What the readers of catalogs have in common."""

from pathlib import Path
from typing import NamedTuple

from beamlet.documents.catalogs.pairs.directions import Direction
from beamlet.documents.editing.source import Source
from beamlet.documents.parsing import MAX_FILE_BYTES, as_source, declared_charset
from beamlet.io.decoding import decode_declared, read_whole
from beamlet.io.tables import read_unpacked


class TranslatedEntry(NamedTuple):
    direction: Direction
    source: str
    target: str  # empty unless it is finished
    is_own_direction: bool = True  # a translation memory can also be read in its other directions
    is_gtk: bool = False  # whether an underscore within a word may be an accelerator


def read_source(path: Path, format: str, encoding: str | None) -> Source:
    data = read_whole(read_unpacked(path), str(path), MAX_FILE_BYTES)
    return as_source(decode_declared(data, str(path), encoding, declared_charset(data, format)))
