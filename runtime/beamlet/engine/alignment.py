"""From a model's pieces to the characters that they spell, for any kind of tokenizer."""

from collections.abc import Sequence
from typing import NamedTuple

from beamlet.bundle import Manifest
from beamlet.engine.tokenizers import Tokenizer
from beamlet.ranges import Range
from beamlet.search.protocol import Floats

_SPACES = "▁Ġ "  # as SentencePiece and byte-level BPE write them
_UNSPELT_REACH = 16  # how many characters one piece may stand for without spelling them


class AttentionMap(NamedTuple):
    """Where the decoder looked as it wrote, and which characters each piece stands for."""

    weights: Floats  # [output piece, source piece]
    source: Sequence[Range | None]
    output: Sequence[Range | None]


def source_ranges(
    text: str, count: int, manifest: Manifest, tokenizer: Tokenizer
) -> list[Range | None]:
    """Where each of the encoder's `count` pieces lies in `text`: nowhere, for tags and prompts."""
    spec = manifest.tokenizer
    prompt, whole = len(spec.source_prefix), spec.source_prefix + text
    pieces = [tokenizer.source_piece(i) for i in tokenizer.encode_source(whole)]
    ranges = [
        Range(found.start - prompt, found.end - prompt) if found and found.end > prompt else None
        for found in piece_ranges(pieces, whole)
    ]
    before = count - len(pieces) - len(spec.source_end)
    return [*[None] * before, *ranges, *[None] * len(spec.source_end)]


def piece_ranges(pieces: Sequence[str], text: str) -> list[Range | None]:
    """Where each piece lies in the text that was encoded to them, or decoded from them.

    Bytes, unknown pieces and normalised characters do not spell their text. They share whatever
    lies between the pieces that do. A lone space goes with the piece after it.
    """
    ranges: list[Range | None] = []
    place = 0
    for index, piece in enumerate(pieces):
        spelling, waiting = piece.strip(_SPACES), index - len(ranges)
        while text[place : place + 1].isspace():
            place += 1
        reach = place + waiting * _UNSPELT_REACH + len(spelling)
        if spelling and (start := text.find(spelling, place, reach)) >= 0:
            found = Range(start, start + len(spelling))
            ranges += [Range(place, start) if start > place else found] * waiting + [found]
            place = found.end
    rest = Range(place, len(text)) if place < len(text) else None
    return ranges + [rest] * (len(pieces) - len(ranges))
