"""Web frameworks' and browsers' messages, whose syntaxes need only a pattern each."""

from beamlet.documents.messages.syntax import Syntax

_INTERPOLATION = r"\{\{\{?[^{}\n]++\}\}\}?"
_NESTING = r"\$t\((?:[^()]++|\([^()]*+\))*+\)"
_LINK = r"@(?:\.[a-z]+)?:(?:\{[^{}]++\}|\([\w.|/-]++\)|[\w|/-]++(?:\.[\w|/-]++)*+)"
_LITERAL = r"\{\s*'(?:[^'\\]|\\.)*+'\s*\}"

# `$t(key)` nests another message.
I18NEXT = Syntax(
    f"{_NESTING}|{_INTERPOLATION}", optional=r"\$t", evidence=r"\$t\(|\{\{-?\s*[\w.$]++\s*[,}|]"
)
# `@:menu.open` links to another message, and `{'@'}` is a literal.
VUE = Syntax(
    rf"{_LINK}|{_LITERAL}",
    {"@": "{'@'}", "|": "{'|'}"},
    optional=r"@|\{",
    evidence=rf"(?<!\w){_LINK}|{_LITERAL}",
    is_strict=True,
)
RAILS = Syntax(r"%\{[\w|]++\}|%<\w+>[-+ #\d.]*+[A-Za-z]", {"%": "%%"})
LARAVEL = Syntax(
    r"(?<![\w:@/]):[A-Za-z_][A-Za-z\d_]*+(?!:[\w`]|:(?!\S))|(?<![\w:]):[a-z_]{3,}+(?=:\s+:)",
    evidence=r"""(?<![^\s("'\[>]):[A-Za-z_]\w++(?!:)""",
    ignores_case=True,
)
SYMFONY = Syntax(r"%(?!(?:l{0,2}[di]|[\d.]*f|\d*[sux])%)[A-Za-z_][\w.-]++%")
# Browser extensions: `$NAME$` is defined beside the message, and `$1` is given by the caller.
WEBEXTENSION = Syntax(r"\$[A-Za-z\d_@]+\$|\$[1-9]", {"$": "$$"}, evidence=r"\$[A-Za-z_@]\w*\$")
SHELL = Syntax(r"\$[A-Za-z_]\w*+|\$\{\w+\}|\$")
