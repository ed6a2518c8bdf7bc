"""A text as words around slots, which another text with the same words may fill differently."""

import re
from collections.abc import Iterator

from beamlet.text.markup.extraction import find_markup
from beamlet.text.segment import PLACEHOLDER, Code, Part, Segment, Verbatim
from beamlet.text.syntax import find_notations, has_sign

_WORDS_IN_THEMSELVES = ("choice", "emoji", "bracket", "escape")
_MAY_BE_MARKUP = re.compile(r"<[^<>]*+>|\]\([^()]*+\)|\[/?\w\]|[*_~\[\]]")
_MAY_BE_SLOT = re.compile(r"\{[^{}]*+\}|`[^`]*+`")
_IN_NOTATION = re.compile(rf"[%$/\\@&{{}}{PLACEHOLDER}]|\.\w")
_ANY_SIGN = re.compile(rf"[<*_~\[\]`]|{_IN_NOTATION.pattern}")


def with_slots(text: str | Segment) -> Segment:
    """With markup and each notation, such as `%s` or a URL, as a code."""
    if isinstance(text, str):
        text = find_markup(Segment(text)) if has_sign(text) else Segment(text)
    return Segment.of(_parts(text), text.context) if has_sign(text.text) else text


def exact_key(text: str | Segment) -> str:
    return with_slots(text).text.strip()


def rough_key(text: str | Segment) -> str:
    """Many times cheaper. Texts with one exact key share it, but so may others."""
    words = text if isinstance(text, str) else text.text
    if not _ANY_SIGN.search(words):
        return " ".join(words.split())
    words = _MAY_BE_SLOT.sub(PLACEHOLDER, _MAY_BE_MARKUP.sub("", words))
    return " ".join(word for word in words.split() if not _IN_NOTATION.search(word))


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
