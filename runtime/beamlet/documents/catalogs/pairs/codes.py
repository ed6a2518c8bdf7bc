"""A segment of XLIFF or TMX as the text that a model would be given.

Formatting is put back by alignment after translating, so its codes are left out. A code that
stands for a word becomes a numbered tag, with the same number in every language.
"""

import re
from collections import Counter
from collections.abc import Iterator

from beamlet.documents.editing.inline import Text
from beamlet.documents.editing.xml import Element

_WRAPPERS = ("g", "pc", "mrk", "hi")
_STANDALONE = ("x", "ph")
_LINE_BREAKS = {"lb", "xlf:lb", "LINE_BREAK"}
_ANGULAR_FORMATTING = re.compile("(START|CLOSE)_")


def segment_texts(*segments: Element | None) -> list[str]:
    """The same segment in each of its languages."""
    numbers: dict[tuple[str, int], int] = {}
    return ["".join(_flatten(s, numbers, Counter())) if s else "" for s in segments]


def _flatten(
    parent: Element, numbers: dict[tuple[str, int], int], seen: Counter[str]
) -> Iterator[str]:
    for child in parent.children:
        if isinstance(child, Text):
            yield child.text
        if not isinstance(child, Element):
            continue
        get = child.attributes.get
        name = get("id") or get("x") or child.text
        is_protected = get("translate") == "no" or get("mtype") == "protected"
        if child.name in _WRAPPERS and not is_protected:
            yield from _flatten(child, numbers, seen)
        elif not _LINE_BREAKS.isdisjoint(map(get, ("ctype", "subType", "type", "id", "equiv"))):
            yield "\n"
        elif is_protected or (child.name in _STANDALONE and not _ANGULAR_FORMATTING.match(name)):
            seen[name] += 1
            yield f"<ph{numbers.setdefault((name, seen[name]), len(numbers) + 1)}/>"
