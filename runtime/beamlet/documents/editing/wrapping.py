"""Line breaks: whether a sentence runs on past one, and where to put new ones."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate
from math import ceil
from unicodedata import combining, east_asian_width

import regex

from beamlet.languages.writing_systems import CJK, UNSPACED
from beamlet.text.segment import Segment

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


def joint(line: str, following: str) -> str:
    """What joins two lines.

    No space follows a word's hyphen, or goes between Chinese characters.
    """
    is_hyphenated = line[-2:-1].isalpha() and line.endswith("-")
    return "" if is_hyphenated or _UNSPACED_SEAM.match(line[-1:] + following[:1]) else " "


def split_words(text: str) -> list[str]:
    """Cut wherever a line may break. Each word keeps the space after it."""
    return _BREAK.split(text)


def filled(segment: Segment, width: int, column: int, indent: str) -> Segment:
    """Lines as full as `width` allows. The first starts at `column`, the rest after `indent`."""
    words, breaks = split_words(segment.text), []
    for index, (word, size) in enumerate(zip(words, _widths(segment, words), strict=True)):
        if index and column + size - (len(word) - len(word.rstrip(" "))) > width:
            breaks.append(index - 1)
            column = width_of(indent)
        column += size
    return _broken(segment, words, breaks, indent)


def balanced(
    segment: Segment, max_lines: int, width: int = SUBTITLE_WIDTH, indent: str = ""
) -> Segment:
    """In even lines, as few as `width` allows and at most `max_lines`."""
    words = split_words(segment.text)
    ends = list(accumulate(_widths(segment, words)))
    lines = min(max_lines, ceil(ends[-1] / width), len(words))
    breaks = {best_break(words, ends, ends[-1] * line / lines) for line in range(1, lines)}
    return _broken(segment, words, sorted(breaks), indent)


def _widths(segment: Segment, words: list[str]) -> list[int]:
    """A placeholder is taken to be as wide as its spelling."""
    widths, ends = list(map(width_of, words)), list(accumulate(map(len, words)))
    for code in segment.codes:
        if code.kind == "placeholder":
            widths[bisect_right(ends, code.place)] += max(0, width_of(code.spelling) - 1)
    return widths


def _broken(segment: Segment, words: list[str], breaks: Iterable[int], indent: str) -> Segment:
    """With a line break in place of the spaces after each of these words."""
    ends = list(accumulate(map(len, words)))
    return segment.edited(
        (
            ends[index] - len(words[index]) + len(words[index].rstrip(" ")),
            ends[index],
            f"\n{indent}",
        )
        for index in breaks
    )


def width_of(text: str) -> int:
    """In a terminal's columns."""
    text = text.expandtabs()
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
