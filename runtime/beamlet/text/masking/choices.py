"""ICU's plurals and selects in running text: `{n, plural, one {# file} other {# files}}`."""

from collections.abc import Iterator
from typing import NamedTuple

from beamlet.languages.patterns import lazy
from beamlet.ranges import Range
from beamlet.text.masking.spans import Count

_BRACE = lazy(r"[{}]")
_IS_PLURAL = lazy(r"\{[^,]*,\s*(?:plural|selectordinal)\b")
_SELECTOR = lazy(r"(?r)(=?\w+)\s*")
_EXAMPLES = {"one": "1", "=1": "1", "two": "2", "=2": "2", "few": "3"}


class Branch(NamedTuple):
    range: Range
    count: Count | None  # type: ignore[assignment]


def branches(choice: str, outer: Count | None) -> Iterator[Branch]:
    is_plural, depth, start = bool(_IS_PLURAL.match(choice)), 0, 0
    for brace in _BRACE.finditer(choice):
        depth += 1 if brace[0] == "{" else -1
        if brace[0] == "{" and depth == 2:
            start = brace.end()
        elif brace[0] == "}" and depth == 1:
            selector = _SELECTOR.match(choice, 0, start - 1)
            example = _EXAMPLES.get(selector[1]) if selector and is_plural else None
            yield Branch(Range(start, brace.start()), Count(example) if is_plural else outer)
