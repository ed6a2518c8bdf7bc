"""Whether a translation takes the arguments that its source does."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from beamlet.documents.messages.syntax import Branch, Scope, Syntax, Token, tokens_of
from beamlet.documents.messages.syntaxes import MARKUP
from beamlet.text.segment import Segment

MAX_DEPTH = 16  # of choices within choices


class Arguments(NamedTuple):
    positional: tuple[str, ...]
    named: frozenset[str]

    def __bool__(self) -> bool:
        return bool(self.positional or self.named)

    def numbered(self) -> frozenset[str]:
        """With each positional one as it would be written with its number: `%1$s`, `{0}`."""
        return self.named.union(
            f"%{index + 1}${name[1:]}" if name[0] == "%" else f"{name[0]}{index}{name[1:]}"
            for index, name in enumerate(self.positional)
        )


def arguments_of(
    message: Segment, syntaxes: Sequence[Syntax], with_optional: bool = True
) -> Arguments:
    """Also those within its tags, its choices and the placeholders of its file's format."""
    parts = message.parts()
    text = "".join(
        p if isinstance(p, str) else p.spelling * (p.kind == "placeholder") for p in parts
    )
    found = list(_arguments(text, [s for s in syntaxes if s not in MARKUP], Scope()))
    found = [token for token in found if with_optional or not token.is_optional]
    positional = tuple(token.name for token in found if token.is_positional)
    return Arguments(positional, frozenset(t.name for t in found if not t.is_positional))


def _arguments(text: str, syntaxes: Sequence[Syntax], scope: Scope) -> Iterator[Token]:
    for token in tokens_of(text, syntaxes, scope):
        if token.kind == "argument":
            yield token
        elif token.kind in ("word", "opening") and text[token.range.start] in "[{":
            head = token.template[0] if token.template else token.range  # `{{PLURAL:$1`, `[[$1|`
            if isinstance(head, tuple) and not isinstance(head, Branch):
                inner = _within(text[head.start + 2 : head.end], syntaxes, scope)
                # Whether a language needs a choice by gender or number is its own affair.
                yield from (each._replace(is_optional=bool(token.template)) for each in inner)
        for branch in {part.range for part in token.template if isinstance(part, Branch)}:
            yield from _within(text[slice(*branch)], syntaxes, scope)


def _within(text: str, syntaxes: Sequence[Syntax], scope: Scope) -> Iterator[Token]:
    if scope.depth < MAX_DEPTH:
        yield from _arguments(text, syntaxes, scope._replace(depth=scope.depth + 1))


def may_stand_for(form: Arguments, plural: Arguments) -> bool:
    """Whether a program can give a plural's arguments to a form that may leave out its count."""
    if form.positional == plural.positional:
        missing = plural.named - form.named
        skips_none = not any(name[1:2].isdigit() and "$" in name[1:] for name in missing)
        return form.named <= plural.named and len(missing) <= 1 and (skips_none or not form)
    return form.named == plural.named and form.positional == plural.positional[:-1]
