"""A user's terms, and where they occur."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple
from unicodedata import normalize

from beamlet.errors import InputError
from beamlet.languages.patterns import lazy
from beamlet.languages.writing_systems import WORD, is_spaced

_INNER_STOP = lazy(r"(?<=\p{L}{3}\s?)[.!?](?=['’]?\s*+\p{L})")  # but not "M. Dupont"


class Term(NamedTuple):
    start: int
    end: int
    target: str


class _Entry(NamedTuple):
    source: str
    target: str
    lead: int  # how many characters come before its first word, as in ".NET"
    trail: int  # and after its last, as in "C++"


class _Node(NamedTuple):
    """In a tree of terms by their words, so that a search costs the same however many there are."""

    entries: list[_Entry]  # the terms that end here, longest first
    following: "dict[str, _Node]"


class Termbase:
    """Finds its terms in a text. `beamlet.Glossary` says how they match."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        self._root = _Node([], {})
        if not isinstance(terms, Mapping):
            raise InputError("a glossary takes a mapping; Glossary.from_file reads a file")
        if not all(isinstance(side, str) for pair in terms.items() for side in pair):
            raise InputError("a glossary maps strings to strings")
        for pair in sorted(terms.items(), key=lambda pair: (-len(pair[0]), pair[0].islower())):
            source, target = (" ".join(normalize("NFC", side).split()) for side in pair)
            words = list(WORD.finditer(source))
            if not words or not target:
                raise InputError(f"the glossary entry {pair[0]!r} -> {pair[1]!r} lacks a word")
            node = self._root
            for word in words:
                node = node.following.setdefault(word[0].lower(), _Node([], {}))
            lead, trail = words[0].start(), len(source) - words[-1].end()
            node.entries.append(_Entry(_loosely(source), target, lead, trail))

    def find(self, text: str, start: int, end: int) -> Iterator[Term]:
        """The terms that stand as whole words between `start` and `end`, without overlaps."""
        words = list(WORD.finditer(text, start, end))
        keys = [normalize("NFC", word[0]).lower() for word in words]
        for index, word in enumerate(words):
            for count, entry in reversed(list(self._entries(keys, index))):
                first, last = (
                    word.start() - entry.lead,
                    words[index + count - 1].end() + entry.trail,
                )
                if start <= first and last <= end and _matches(text, first, last, entry.source):
                    yield Term(first, last, entry.target)
                    start = last
                    break

    def _entries(self, keys: list[str], first: int) -> Iterator[tuple[int, _Entry]]:
        """The terms made of the words from `first` on, with their word counts, shortest first."""
        node, index = self._root, first
        while index < len(keys) and keys[index] in node.following:
            node, index = node.following[keys[index]], index + 1
            yield from ((index - first, entry) for entry in reversed(node.entries))


def _matches(text: str, start: int, end: int, source: str) -> bool:
    found = _loosely(text[start:end])
    is_same = found.lower() == source if source.islower() else found in (source, source.upper())
    return is_same and _ends_word(text, end)


def _loosely(text: str) -> str:
    """Any kind of space or apostrophe stands for any other, and accents may stand apart."""
    return " ".join(normalize("NFC", text).replace("’", "'").split())


def spellings(target: str) -> tuple[str, ...]:
    """The term as given, and as it would open a sentence."""
    return (target, target[0].upper() + target[1:]) if target.islower() else (target,)


def uses(translation: str, target: str) -> int:
    """How often the term stands there as whole words."""
    count = 0
    for spelling in set(spellings(target)):
        start = translation.find(spelling)
        while start >= 0:
            count += all(_ends_word(translation, edge) for edge in (start, start + len(spelling)))
            start = translation.find(spelling, start + 1)
    return count


def is_tacked_on(source: str, translation: str, target: str) -> bool:
    """Whether the model ended its sentence without the term, and only then wrote it."""
    if _INNER_STOP.search(source) or _INNER_STOP.search(target):
        return False

    def is_sentence(part: str) -> bool:
        return part[0].isspace() and len(WORD.findall(part)) > len(WORD.findall(target)) + 1

    later_parts = _INNER_STOP.split(translation)[1:]
    return any(uses(part, target) and not is_sentence(part) for part in later_parts)


def _ends_word(text: str, place: int) -> bool:
    return not (place and is_spaced(text[place - 1]) and is_spaced(text[place : place + 1]))
