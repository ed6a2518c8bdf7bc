"""Format strings with a `%` or a `~`: C's, and those of the languages that gettext has
flags for."""

from dataclasses import replace

from beamlet.documents.messages.syntax import Syntax

_UNNUMBERED = r"%(?![(<{\[]|\d+[$:%]|%|n$)|%<PRI|~"
_CONVERSION = r"(?:\d+\$)?[-+ #0',]*+[\d*$.]*+(?:<PRI\w+>|[hlLqjzt]{0,2}[A-Za-z@])"
_APPLE_VARIABLE = r"%(?:\d+\$)?#@\w+@"
_TILDE = r"~(?:[-+\d,vV#:@]|'.)*+(?:/[^/\s]*+/|[^~])"

# Where nothing names the language, "50% off" and "%20" are text. Apple's and Java's forms count.
PRINTF = Syntax(
    rf"{_APPLE_VARIABLE}|(?!(?<=\d)%-?[A-Za-z]{{2}})(?!%[\dA-F]{{2}}(?![a-z$.]))"
    r"%(?:\([\w.]++\)|\d+\$|<)?[-+#0,]*+[\d*]*+(?:\.[\d*]+)?"
    r"(?:[tT][A-Za-z]\b|(?:hh?|ll?|[Lqjzt])?[diouxXeEfFgGaAcCsSpb@]|r(?![a-z]))",
    {"%": "%%"},
    _UNNUMBERED,
)
QT = Syntax(r"%L?(?:[1-9]\d?|n(?![a-z]))(?![\d$])", evidence=r"(?<![\w/])%L?[1-9](?![\w$.])")


def _strict(directive: str, lets_singular_omit: bool = True) -> Syntax:
    return Syntax(
        directive, {"%": "%%"}, _UNNUMBERED, is_strict=True, lets_singular_omit=lets_singular_omit
    )


BY_GETTEXT_FLAGS = {
    "awk d elisp javascript librep lua modula2 ocaml sh-printf tcl": _strict(f"%{_CONVERSION}"),
    "c objc": _strict(f"{_APPLE_VARIABLE}|%I?{_CONVERSION}"),
    "boost": _strict(rf"%\d+%|%\|[^|]*+\||%{_CONVERSION}"),
    "gcc-internal gfc-internal": _strict(
        r"%<(?:[^%]|%[^<>])*+%>|%[<>'{}]|%(?:\d+\$)?[q+#lwzt]*+[\d*$.]*+[A-Za-z@]"
    ),
    "go": _strict(r"%[-+ #\d*.\[\]]*+[A-Za-z]"),
    "java-printf": _strict(r"%(?:\d+\$)?[-+ #,(<\d.]*+[tT]?[A-Za-z]"),
    "object-pascal": _strict(r"%[-\d*.:]*+[A-Za-z]"),
    "perl": _strict(r"%[-+ #\d*$.v]*+(?:I64|I32|[hlLqVI]{0,2})[A-Za-z_]"),
    "php": _strict(r"%(?:\d+\$)?(?:[-+ 0]|'.)*+[\d.]*+l?[A-Za-z]"),
    "python": _strict(rf"%(?:\([^()]*+\))?{_CONVERSION}"),
    "ruby": _strict(r"%[-+ #\d*$.]*+(?:\{\w+\}|(?:<\w+>)?[-+ #\d*.]*+[A-Za-z])", False),
    "smalltalk ycp": replace(_strict(r"%[1-9]"), positional="(?!)"),
    "qt": Syntax(r"%L?\d+", lets_singular_omit=False),
    "qt-plural": Syntax(r"%L?(?:\d+|n)"),
    "kde": Syntax(r"%\d+"),
    "kde-kuit": Syntax(r"%\d+", {"<": "&lt;"}, is_strict=True),
    "lisp scheme": replace(_strict(_TILDE, False), escapes={"~": "~~"}),
}
