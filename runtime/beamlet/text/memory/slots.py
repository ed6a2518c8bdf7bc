"""A text as words around slots, which another text with the same words may fill differently."""

from collections.abc import Iterator

from beamlet.text.markup.extraction import find_markup
from beamlet.text.segment import PLACEHOLDER, Code, Part, Segment, Verbatim
from beamlet.text.syntax import find_notations, has_sign

_WORDS_IN_THEMSELVES = ("choice", "emoji", "bracket", "escape")


def with_slots(text: str | Segment) -> Segment:
    """With markup and each notation, such as `%s` or a URL, as a code."""
    if isinstance(text, str):
        text = find_markup(Segment(text)) if has_sign(text) else Segment(text)
    return Segment.of(_parts(text), text.context) if has_sign(text.text) else text


def exact_key(text: str | Segment) -> str:
    return (
        text.strip()
        if isinstance(text, str) and not has_sign(text)
        else with_slots(text).text.strip()
    )


def _parts(segment: Segment) -> Iterator[Part]:
    for part in segment.parts():
        if isinstance(part, Code):
            yield part
            continue
        done = 0
        for match in find_notations(part, None):
            if match.lastgroup not in _WORDS_IN_THEMSELVES and match[0] != PLACEHOLDER:
                is_ordered = match.lastgroup == "positional"
                yield part[done : match.start()]
                yield Code("placeholder", Verbatim([match[0]]), match[0], keeps_order=is_ordered)
                done = match.end()
        yield part[done:]
