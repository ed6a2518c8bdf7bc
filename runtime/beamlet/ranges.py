"""Places in a string, as offsets."""

from typing import NamedTuple


class Range(NamedTuple):
    """The characters `text[start:end]`."""

    start: int
    end: int
