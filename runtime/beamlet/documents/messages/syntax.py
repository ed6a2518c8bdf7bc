"""What a message syntax does: it finds the parts of a string that a program reads."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from beamlet.ranges import Range
from beamlet.text.segment import Part

TokenKind = Literal["argument", "word", "point", "break", "form", "opening", "closing", "escape"]
"""argument          the program puts a value here
word              it stays as it is, and moves as a word does
point, break      the same, but with no width, or ending the sentence
form              a break between two plural forms
opening, closing  markup that goes around words, if its `name` finds a partner
escape            it stands for the text that is its `name`
"""


class Count(NamedTuple):
    """A text is one form of a plural."""

    example: str | None = None  # a number that takes this form, where not any will do


class Branch(NamedTuple):
    """Text within a token, such as one case of a choice. It is a message of its own."""

    range: Range
    count: Count | None = None  # type: ignore[assignment]
    escapes: Mapping[str, str] = {}
    context: Sequence[Range] = ()  # the same, with the parts of a word that it completes


class Token(NamedTuple):
    range: Range
    kind: TokenKind
    name: str = ""
    is_positional: bool = False
    is_number: bool = False
    template: Sequence[Range | str | Branch] = ()  # how to write it, if it has branches
    is_optional: bool = False  # we keep it, but a translator may add it, change it or leave it out


class Scope(NamedTuple):
    """Where a message stands."""

    source_language: str | None = None
    target_language: str | None = None
    count: Count | None = None  # type: ignore[assignment]
    depth: int = 0


_NUMBER = re.compile(
    r"%.*[diuf]|%L?n|%<PRI[diu]\w+>|~\d*[dD]|\{.*(?::[\d,.]*[dfnN]\d*|, *number.*)\}"
    r"|\W+(?i:(?!\w*account)\w*(?:count|total|amount)|n|num|number|(?:n|num)_\w+)\W*s?"
)


@dataclass(frozen=True)
class Syntax:
    """One that a regular expression describes. Those with more to them extend it."""

    argument: str = "(?!)"
    escapes: Mapping[str, str] = field(default_factory=dict)  # how a character means itself
    positional: str = "(?!)"  # how an argument begins that is known by its place alone
    optional: str = "(?!)"  # how one begins that the caller does not pass, such as a link
    evidence: str = ""  # shows that a file is in this syntax; by default, any argument does
    is_strict: bool = False  # a program refuses an unescaped character, even with no arguments
    ignores_case: bool = False  # `:Name` is `:name`, capitalised
    lets_singular_omit: bool = True  # whether "One file" may stand beside "%d files"

    def is_evident(self, strings: str) -> bool:
        """From all of a file's strings, one on each line."""
        return re.search(self.evidence or self.argument, strings, re.MULTILINE) is not None

    def tokens(self, text: str, scope: Scope) -> Iterator[Token]:
        """In order. They may overlap: the one that starts first wins."""
        for match in self._pattern.finditer(text):
            if match["escape"]:
                yield Token(Range(*match.span()), "escape", self._literals[match[0]])
            else:
                yield self.argument_at(match)

    def argument_at(self, match: re.Match[str]) -> Token:
        is_positional = self._positional.match(match[0]) is not None
        name = match[0].lower() if self.ignores_case else match[0]
        token = Token(Range(*match.span()), "argument", name, is_positional, is_count(name))
        return token._replace(is_optional=True) if self._optional.match(match[0]) else token

    def escapes_for(self, text: str, tokens: Sequence[Token], scope: Scope) -> Mapping[str, str]:
        """For the translation of a message with these tokens.

        A program may show a string that has no arguments without formatting it. Where the source
        has a bare `%`, so may its translation.
        """
        is_formatted = any(re.fullmatch(self.argument, token.name) for token in tokens)
        if self.is_strict or not (self.escapes and is_formatted):
            return self.escapes if self.is_strict else {}
        bare = self._pattern.sub("", text)
        return {sign: escape for sign, escape in self.escapes.items() if sign not in bare}

    def adjusted(self, parts: list[Part], escapes: Mapping[str, str]) -> list[Part]:
        """A translation, with what its neighbours would make ambiguous put right."""
        return parts

    @cached_property
    def _positional(self) -> re.Pattern[str]:
        return re.compile(self.positional)

    @cached_property
    def _optional(self) -> re.Pattern[str]:
        return re.compile(self.optional)

    @cached_property
    def _literals(self) -> dict[str, str]:
        return {escape: sign for sign, escape in self.escapes.items()}

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        escape = "|".join(map(re.escape, self.escapes.values())) or "(?!)"
        return re.compile(f"(?P<escape>{escape})|{self.argument}")


@dataclass(frozen=True)
class Pattern(Syntax):
    """A user's own placeholders."""

    pattern: re.Pattern[str] = re.compile("(?!)")

    def tokens(self, text: str, scope: Scope) -> Iterator[Token]:
        return (self.argument_at(match) for match in self.pattern.finditer(text) if match[0])


def is_count(argument: str) -> bool:
    """Whether its conversion or its name shows that it is a number."""
    return _NUMBER.fullmatch(argument) is not None


def tokens_of(text: str, syntaxes: Sequence[Syntax], scope: Scope) -> list[Token]:
    """The outermost ones. Of two that start together, the earlier syntax's wins."""
    found = (token for syntax in syntaxes for token in syntax.tokens(text, scope))
    tokens: list[Token] = []
    for token in sorted(found, key=lambda token: token.range.start):
        if not tokens or token.range.start >= tokens[-1].range.end:
            tokens.append(token)
    return tokens


def closing_brackets(text: str, signs: re.Pattern[str]) -> dict[int, int]:
    """For each opening bracket that has a partner, where that ends.

    `signs` matches the brackets as the groups `opens` and `closes`, and whatever hides one.
    """
    ends, unclosed = {}, []
    for sign in signs.finditer(text):
        if sign["opens"]:
            unclosed.append(sign.start())
        elif sign["closes"] and unclosed:
            ends[unclosed.pop()] = sign.end()
    return ends


def divided(text: str, inside: Range, separator: str, ends: Mapping[int, int]) -> Iterator[Range]:
    """The parts between those separators that are in none of the brackets of `ends`."""
    start = place = inside.start
    while place < inside.end:
        if text[place] == separator:
            yield Range(start, place)
            start = place + 1
        place = ends.get(place, place + 1)
    yield Range(start, inside.end)


def around(whole: Range, branches: Sequence[Branch]) -> list[Range | str | Branch]:
    """A template that keeps all of `whole` but its branches."""
    template: list[Range | str | Branch] = []
    place = whole.start
    for branch in branches:
        template += [Range(place, branch.range.start), branch]
        place = branch.range.end
    return [*template, Range(place, whole.end)]
