"""Line breaks: whether a sentence runs on past one, and where to put new ones."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import accumulate
from math import ceil
from unicodedata import combining, east_asian_width

import regex

from beamlet.documents.editing.passage import NUMBERED_TAG
from beamlet.languages.writing_systems import CJK, UNSPACED

SUBTITLE_WIDTH = 42
_CLAUSE_BONUS = 4  # in columns

# A line that began with a dash would read as a new speaker or item; French sets "?" off by a space.
_BREAK = regex.compile(
    r"(?<= )(?![-–—?!:;» ]|[*•>#+] |\d+[.)] )(?<!« )"
    rf"|(?:(?<={CJK})|(?<=[，。、！？]))(?={CJK})"
    r"|(?:<[^<>]{1,200}>|\{[^{}]{1,200}\})(*SKIP)(*FAIL)"  # never inside a tag or placeholder
)
_SENTENCE_END = regex.compile(r"""(?r)[\p{STerm}…](?<!\b(?:Mrs?|Ms|Dr|St)\.)[\p{Pe}\p{Pf}"' ]*$""")
_OPEN_END = regex.compile(
    r"(?r)\b(?:a|an|the|of|to|in|on|at|by|for|from|with|and|or|but|that|than|is|are|was|my|your"
    r"|Mrs?\.|Ms\.|Dr\.)$"
)
_RUNS_ON = regex.compile(r"""[\p{Ps}\p{Pi}"']*\p{Ll}|I\b""")
_UNSPACED_SEAM = regex.compile(rf"(?:{UNSPACED}|[，。、！？]){UNSPACED}")


def ends_sentence(line: str) -> bool:
    return _SENTENCE_END.search(line) is not None


def runs_on(line: str, following: str) -> bool:
    """Whether the words alone show that one sentence spans the break between two lines."""
    if ends_sentence(line) or line.endswith(":"):
        return False
    return bool(_RUNS_ON.match(following) or _OPEN_END.search(line))


def unwrap(lines: Iterable[str]) -> str:
    """Lines as one. No space follows a word's hyphen, or goes between Chinese characters."""
    parts: list[str] = []
    for line in lines:
        if parts:
            end = parts[-1][-2:]
            is_hyphenated = end[:1].isalpha() and end[1:] == "-"
            parts.append("" if is_hyphenated or _UNSPACED_SEAM.match(end[-1:] + line[:1]) else " ")
        parts.append(line)
    return "".join(parts)


def split_words(text: str) -> list[str]:
    """Cut wherever a line may break. Each word keeps the space after it."""
    return _BREAK.split(text)


def fill(text: str, width: int, column: int, indent: str) -> str:
    """Lines as full as `width` allows. The first starts at `column`, the rest after `indent`."""
    lines: list[list[str]] = [[]]
    for word in split_words(text):
        if lines[-1] and column + width_of(word.rstrip(" ")) > width:
            lines.append([])
            column = width_of(indent)
        lines[-1].append(word)
        column += width_of(word)
    return f"\n{indent}".join("".join(line).rstrip(" ") for line in lines)


def balance(text: str, max_lines: int, width: int = SUBTITLE_WIDTH) -> str:
    """In even lines, as few as `width` allows and at most `max_lines`."""
    words = split_words(text)
    ends = list(accumulate(map(width_of, words)))
    lines = min(max_lines, ceil(ends[-1] / width), len(words))
    breaks = {best_break(words, ends, ends[-1] * line / lines) for line in range(1, lines)}
    return "".join(
        word.rstrip(" ") + "\n" if index in breaks else word for index, word in enumerate(words)
    )


def width_of(text: str) -> int:
    """In a terminal's columns. Numbered tags take no room."""
    text = NUMBERED_TAG.sub("", text).expandtabs()
    if text.isascii():
        return len(text)
    return sum(1 + (east_asian_width(char) in "WF") for char in text if not combining(char))


def best_break(words: list[str], ends: list[int], goal: float) -> int:
    """The word that ends nearest to the goal, with a preference for the end of a clause."""

    def cost(index: int) -> float:
        ends_clause = words[index].rstrip().endswith(tuple(",.;:!?…，。、！？"))
        return abs(ends[index] - goal) - _CLAUSE_BONUS * ends_clause

    last = len(words) - 2
    nearest = min(bisect_left(ends, goal), last)
    return min(range(max(nearest - 3, 0), min(nearest + 3, last) + 1), key=cost)
