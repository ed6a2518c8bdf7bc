"""Parsers written in C and Rust count UTF-8 bytes, where Python counts characters."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np


def character_offsets(data: bytes) -> Callable[[int], int]:
    """A function from an offset in `data` to the same place in the decoded text."""
    if data.isascii():
        return int
    continuation_bytes = np.flatnonzero(np.frombuffer(data, np.uint8) >> 6 == 0b10).data
    return lambda offset: offset - bisect_left(continuation_bytes, offset)
