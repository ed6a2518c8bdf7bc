"""Keeping a translated format string valid: a model's stray % or { would crash the program."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

# These say which argument they take, so their order is free.
_NAMED = re.compile(r"%\(|%\d+[$:%]|%L?\d+$|%[<{]\w+[>}](?<!PRI...>)|%\[\d|\{\w|\$")
# The text layer knows these itself, and can tell those that stand for a number.
_FAMILIAR = re.compile(
    r"%(?:\(\w+\)|\d+\$)?[-+\d.]*(?:ll?|z)?[sdiufxc]|%\d+|\{\w*\}|% .*|</?\w+/?>"
)


@dataclass(frozen=True)
class Syntax:
    """The format strings of one programming language."""

    directive: str
    special: str = ""  # characters that may stand only in a directive
    escapes: dict[str, str] = field(default_factory=dict)  # how to write one to mean itself
    lets_singular_omit: bool = True  # whether "One file" may stand beside "%d files"

    def unfamiliar(self, text: str) -> Iterator[re.Match[str]]:
        """The directives that the text layer would take for words and punctuation."""
        for match in self._pattern.finditer(text):
            if match["directive"] and not _FAMILIAR.fullmatch(match[0]):
                yield match

    def repair(self, original: str, translation: str) -> str | None:
        """With stray special characters escaped, or None if it takes other arguments."""
        expected = self.arguments(original)
        known = {*expected, *self.escapes.values()}
        escaping = str.maketrans(self.escapes)
        repaired = self._pattern.sub(
            lambda match: match[0] if match[0] in known else match[0].translate(escaping),
            translation,
        )
        is_sound = not any(directive in self.special for directive in expected)
        return repaired if is_sound and self.arguments(repaired) == expected else None

    def arguments(self, text: str) -> list[str]:
        """The directives, in a form that is equal for two texts that take the same arguments."""
        found = [match[0] for match in self._pattern.finditer(text) if not match["escape"]]
        return sorted(found) if all(map(_NAMED.match, found)) else found

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        escape = "|".join(map(re.escape, self.escapes.values())) or "(?!)"
        stray = "".join(f"|{re.escape(character)}" for character in self.special)
        return re.compile(f"(?P<escape>{escape})|(?P<directive>{self.directive}){stray}")


def _percent(directive: str, lets_singular_omit: bool = True) -> Syntax:
    return Syntax(directive, "%", {"%": "%%"}, lets_singular_omit)


_CONVERSION = r"(?:\d+\$)?[-+ #0',]*+[\d*$.]*+(?:<PRI\w+>|[hlLqjzt]{0,2}[A-Za-z@])"
_PRINTF = f"%{_CONVERSION}"
_BRACES = r"\{(?:[^{}]|\{[^{}]*+\})*+\}"
_TILDE = r"~(?:[-+\d,vV#:@]|'.)*+(?:/[^/\s]*+/|[^~])"
_DOUBLED_BRACES = Syntax(_BRACES, "{}", {"{": "{{", "}": "}}"})

_SYNTAX_BY_LANGUAGES = {
    "awk d elisp javascript librep lua modula2 ocaml sh-printf tcl": _percent(_PRINTF),
    "c objc": _percent(f"%I?{_CONVERSION}"),
    "boost": _percent(rf"%\d+%|%\|[^|]*+\||{_PRINTF}"),
    "gcc-internal gfc-internal": _percent(
        r"%<(?:[^%]|%[^<>])*+%>|%[<>'{}]|%(?:\d+\$)?[q+#lwzt]*+[\d*$.]*+[A-Za-z@]"
    ),
    "go": _percent(r"%[-+ #\d*.\[\]]*+[A-Za-z]"),
    "java-printf": _percent(r"%(?:\d+\$)?[-+ #,(<\d.]*+[tT]?[A-Za-z]"),
    "object-pascal": _percent(r"%[-\d*.:]*+[A-Za-z]"),
    "perl": _percent(r"%[-+ #\d*$.v]*+(?:I64|I32|[hlLqVI]{0,2})[A-Za-z_]"),
    "php": _percent(r"%(?:\d+\$)?(?:[-+ 0]|'.)*+[\d.]*+l?[A-Za-z]"),
    "python": _percent(rf"%(?:\([^()]*+\))?{_CONVERSION}"),
    "ruby": _percent(r"%[-+ #\d*$.]*+(?:\{\w+\}|(?:<\w+>)?[-+ #\d*.]*+[A-Za-z])", False),
    "smalltalk ycp": _percent(r"%[1-9]"),
    "qt": Syntax(r"%L?\d+", lets_singular_omit=False),
    "qt-plural": Syntax(r"%L?(?:\d+|n)"),
    "kde": Syntax(r"%\d+"),
    "kde-kuit": Syntax(r"%\d+|<[^<>]++>|&#?\w+;", "<", {"<": "&lt;"}),
    "c++ csharp python-brace rust": _DOUBLED_BRACES,
    "perl-brace": Syntax(r"\{\w+\}"),
    "java": Syntax(_BRACES, "'{}", {"'": "''", "{": "'{'", "}": "'}'"}),
    "lisp scheme": Syntax(_TILDE, "~", {"~": "~~"}, False),
    "sh": Syntax(r"\$[A-Za-z_]\w*+|\$\{\w+\}", "$"),
}
SYNTAXES = {name: s for names, s in _SYNTAX_BY_LANGUAGES.items() for name in names.split()}
# For a flag that is newer than this table, whatever may be a directive must stay as it is.
_UNKNOWN = Syntax(rf"{_BRACES}|[%$~@#\\]\S*[^\s.,:;!?]", "%$~{}", lets_singular_omit=False)


def syntaxes_of(flags: Iterable[str]) -> list[Syntax]:
    names = (re.fullmatch(r"(?!no-|impossible-)(?:possible-)?(.+)-format", flag) for flag in flags)
    return [SYNTAXES.get(name[1], _UNKNOWN) for name in names if name]


def as_msgstr(original: str, translation: str, syntaxes: Iterable[Syntax]) -> str | None:
    """The translation as msgfmt wants it, or None if it no longer takes the same arguments."""
    if translation == original:
        return translation
    text = re.sub("[\0\4]", "", translation).strip("\n")  # these delimit strings in an MO file
    if not text.strip():
        return None
    leading, trailing = (
        len(original) - len(cut("\n")) for cut in (original.lstrip, original.rstrip)
    )
    repaired: str | None = "\n" * leading + text + "\n" * trailing
    for syntax in syntaxes:
        repaired = repaired and syntax.repair(original, repaired)
    return repaired


def may_stand_for(singular: str, plural: str, syntaxes: Iterable[Syntax]) -> bool:
    """Whether a program can give the plural's arguments to the singular."""
    for syntax in syntaxes:
        taken, given = syntax.arguments(singular), syntax.arguments(plural)
        if taken == given:
            continue
        if all(map(_NAMED.match, given)) and not any("$" in name[1:] for name in given):
            fits = set(taken) <= set(given) and len(given) - len(taken) == 1
        else:
            fits = taken == given[:-1] and syntax is not SYNTAXES["python"]
        if not (fits and syntax.lets_singular_omit):
            return False
    return True
