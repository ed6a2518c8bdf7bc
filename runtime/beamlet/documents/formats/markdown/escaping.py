"""Plain text -> Markdown that shows just that text, with few backslashes."""

import re
from collections.abc import Iterable

from beamlet.documents.editing.inline import Text
from beamlet.documents.editing.source import Source
from beamlet.documents.formats.markdown.reading import ESCAPE, unescape

# These are markup in almost any paragraph. Brackets, `$` and the like seldom are.
_LIKELY_MARKUP = (
    r"`|\\(?![^\W_])|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])|<(?![ \d=])|&(?=#?\w+;)|~(?![ \d])"
    r"|(?<=\{)[{%]"
)
_POSSIBLE_MARKUP = r"[!$&(*:<\[-\]_`{|}~]|(?<=www)\."
_BLOCK_MARKER = r"[#>|*~]|[-+](?= |[ :|-]*$)|=(?==*$|== )|:(?=[ :-]|$)|\[(?=[ xX]\])"
_BLOCK_START = re.compile(rf"(?m)^(\d{{1,9}}(?=[.)](?: |$))|(?={_BLOCK_MARKER}))")


class Escaper:
    """A character that the source always escaped, such as `&nbsp;` or `\\$`, is written its way."""

    def __init__(self, source: Source, texts: Iterable[Text], spellings: dict[str, str]) -> None:
        written = " ".join(source[text.span] for text in texts)
        literal = set(ESCAPE.sub("", written))
        self._spellings = {
            character: match[0]
            for match in ESCAPE.finditer(written)
            if len(character := unescape(match)) == 1
            and character not in literal
            and not (character.isascii() and (character.isalnum() or character.isspace()))
        } | spellings

    def escape(self, text: str, everything: bool) -> str:
        markup = _POSSIBLE_MARKUP if everything else _LIKELY_MARKUP
        escaped = {match.start() for match in re.finditer(markup, text)}
        return "".join(
            self._spellings.get(character) or "\\" * (place in escaped) + character
            for place, character in enumerate(text)
        )


def escape_line_starts(text: str, starts_line: bool) -> str:
    """So that no line of escaped text begins a list, a heading or another block."""
    return _BLOCK_START.sub(lambda m: m[0] + "\\" * (starts_line or m.start() > 0), text)
