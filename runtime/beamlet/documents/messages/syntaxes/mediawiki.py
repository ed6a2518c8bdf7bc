"""MediaWiki's messages: `$1`, `{{PLURAL:$1|file|files}}`, links and emphasis."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from beamlet.documents.messages.syntax import (
    Branch,
    Count,
    Scope,
    Syntax,
    Token,
    around,
    closing_brackets,
    divided,
)
from beamlet.languages.plurals import example_of, plural_categories
from beamlet.ranges import Range

_BRACKETS = re.compile(r"(?P<opens>\{\{|\[\[)|(?P<closes>\}\}|\]\])")
_CHOICE = re.compile(r"(?i)\{\{\s*(PLURAL|GENDER)\s*:")
_EXACT = re.compile(r"(\d+)=")
_EXTERNAL_LINK = re.compile(r"(\[(?:https?://|\$\d|\{\{)(?:\{\{[^{}]*\}\}|[^\s\]])*+ )[^\[\]]++\]")
_EMPHASIS = re.compile(r"'{2,3}")


@dataclass(frozen=True)
class MediaWiki(Syntax):
    def tokens(self, text: str, scope: Scope) -> Iterator[Token]:
        yield from super().tokens(text, scope)
        ends, done = closing_brackets(text, _BRACKETS), 0
        for start in sorted(ends):
            if start >= done:
                tokens = list(_bracketed(text, Range(start, ends[start]), ends, scope))
                done = tokens[0].range.end
                yield from tokens
        for link in _EXTERNAL_LINK.finditer(text):
            yield Token(Range(*link.span(1)), "opening", "[")
            yield Token(Range(link.end() - 1, link.end()), "closing", "[")
        unclosed: set[str] = set()
        for mark in _EMPHASIS.finditer(text):
            yield Token(
                Range(*mark.span()), "closing" if mark[0] in unclosed else "opening", mark[0]
            )
            unclosed ^= {mark[0]}


def _bracketed(text: str, span: Range, ends: dict[int, int], scope: Scope) -> Iterator[Token]:
    head, *parts = divided(text, Range(span.start + 2, span.end - 2), "|", ends)
    choice = _CHOICE.match(text, span.start)
    if parts and text[span.start] == "[":
        yield Token(Range(span.start, parts[-1].start), "opening", "[[")
        yield Token(Range(span.end - 2, span.end), "closing", "[[")
    elif not (parts and choice):
        yield Token(span, "word")
    elif choice[1].upper() == "GENDER":
        yield Token(span, "word", template=around(span, [Branch(part) for part in parts]))
    else:
        template: list[Range | str | Branch] = [Range(span.start, head.end)]
        for before, branch in _forms(text, parts, scope):
            template += [f"|{before}", branch]
        yield Token(span, "word", template=[*template, "}}"])


def _forms(text: str, parts: list[Range], scope: Scope) -> Iterator[tuple[str, Branch]]:
    """Forms go by their order, which is that of the language's categories."""
    forms = []
    for part in parts:
        if exact := _EXACT.match(text, *part):
            yield exact[0], Branch(Range(exact.end(), part.end), Count(exact[1]))
        else:
            forms.append(part)
    categories = plural_categories(scope.target_language)
    for numbers in categories.values() if len(forms) > 1 else [()] * len(forms):
        is_singular = 1 in numbers and len(categories) > 1
        count = Count("1" if is_singular else example_of(numbers))
        yield "", Branch(forms[0 if is_singular else -1], count)


MEDIAWIKI = MediaWiki(r"\$\d+", evidence=r"\$1(?![\d$]|[.,]\d)|\{\{(?:PLURAL|GENDER|SITENAME)")
