"""Plural forms between pipes, as in vue-i18n, Laravel and Symfony: `{0} none|[1,*] some`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from beamlet.documents.messages.syntax import Scope, Syntax, Token
from beamlet.ranges import Range

_CONDITION = r"\{[\d, ]++\}|[\[\]] *-?(?:\d+|Inf|\*) *, *\+?(?:\d+|Inf|\*) *[\[\]]"
_FORM_START = re.compile(rf"(?:^|\|++)(\s*(?:{_CONDITION}))?")


@dataclass(frozen=True)
class Pipes(Syntax):
    """A title such as "Home | Shop" is read so too, which does it no harm."""

    def tokens(self, text: str, scope: Scope) -> Iterator[Token]:
        if "|" not in text:
            return
        starts = list(_FORM_START.finditer(text))
        conditions = [start[1].strip() for start in starts if start[1]]
        # In "{0} day|{0} days", they are an argument.
        has_conditions = len(set(conditions)) == len(conditions)
        for start in starts:
            end = start.end() if has_conditions or not start[1] else start.start(1)
            if end > start.start():
                is_form = text[start.start()] == "|"
                yield Token(
                    Range(start.start(), end), "form" if is_form else "break", "|" * is_form
                )


PIPES = Pipes(escapes={"|": "｜"}, evidence=r"\|", is_strict=True)
