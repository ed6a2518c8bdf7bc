"""The message syntaxes by name, and which of them a file is in."""

import re
from collections.abc import Iterable, Sequence

from beamlet.documents.messages.syntax import Syntax
from beamlet.documents.messages.syntaxes import braces, frameworks, printf
from beamlet.documents.messages.syntaxes.icu import ICU
from beamlet.documents.messages.syntaxes.markup import HTML, SHORTCODES
from beamlet.documents.messages.syntaxes.mediawiki import MEDIAWIKI
from beamlet.documents.messages.syntaxes.pipes import PIPES
from beamlet.documents.messages.syntaxes.rst import RST
from beamlet.errors import OptionError

Syntaxes = tuple[Syntax, ...]

SYNTAXES: dict[str, Syntaxes] = {
    "printf": (printf.PRINTF,),
    "qt": (printf.QT,),
    "python": (braces.FORMAT_STRING,),
    "dotnet": (braces.FORMAT_STRING,),
    "java": (braces.JAVA,),
    "icu": (ICU,),
    "i18next": (frameworks.I18NEXT,),
    "vue": (frameworks.VUE, PIPES, braces.BRACES),
    "rails": (frameworks.RAILS,),
    "laravel": (frameworks.LARAVEL, PIPES),
    "symfony": (frameworks.SYMFONY, frameworks.I18NEXT, PIPES),
    "webextension": (frameworks.WEBEXTENSION,),
    "mediawiki": (MEDIAWIKI,),
    "rst": (RST,),
}
MARKUP: Syntaxes = (HTML, SHORTCODES)

# A file may mix these. Where two read the same sign, as in `%name%` and `%n`, the earlier wins.
_BY_EVIDENCE = (
    *(RST, frameworks.VUE, frameworks.WEBEXTENSION, MEDIAWIKI, frameworks.I18NEXT),
    *(frameworks.RAILS, frameworks.SYMFONY, frameworks.LARAVEL, printf.PRINTF, printf.QT, ICU),
)
_BY_FLAGS = {
    **printf.BY_GETTEXT_FLAGS,
    "c++ csharp python-brace rust": braces.FORMAT_STRING,
    "perl-brace": Syntax(r"\{\w+\}"),
    "java": braces.JAVA_ALWAYS,
    "icu": ICU,
    "sh": frameworks.SHELL,
}
_BY_FLAG = {name: syntax for names, syntax in _BY_FLAGS.items() for name in names.split()}
# For a flag that is newer than this table, whatever may be a directive must stay as it is.
_UNKNOWN = Syntax(r"\{[^{}]*\}|[%$~@#\\]\S*[^\s.,:;!?]|[%$~{}]", lets_singular_omit=False)
_FLAG = re.compile(r"(?!no-|impossible-)(?:possible-)?(.+)-format")


def named(names: str) -> Syntaxes:
    """A user may name several, with commas between them."""
    found = [name.strip().lower() for name in names.split(",")]
    if unknown := [name for name in found if name not in SYNTAXES]:
        raise OptionError(f"unknown `syntax` {unknown[0]!r}; choose from {', '.join(SYNTAXES)}")
    return tuple(syntax for name in found for syntax in SYNTAXES[name])


def of_flags(flags: Iterable[str]) -> Syntaxes:
    """gettext's, such as `c-format`."""
    names = filter(None, map(_FLAG.fullmatch, flags))
    return tuple(_BY_FLAG.get(name[1], _UNKNOWN) for name in names)


def settled(strings: Iterable[str], usual: Sequence[Syntax] = ()) -> Syntaxes:
    """Those that a file's strings show, besides the `usual` ones of its format."""
    text = "\n".join(strings)
    found = [syntax for syntax in _BY_EVIDENCE if syntax not in usual and syntax.is_evident(text)]
    if braces.JAVA in usual and ICU in found and not re.search(r",\s*(?:plural|select)", text):
        found.remove(ICU)  # what the two share is Java's
    if ICU in (*found, *usual):  # whose `{{` is a case that begins with an argument
        is_i18next = frameworks.I18NEXT.is_evident(re.sub(r"[\w\s]\{\{\w+\}(?!\})", "", text))
        found = [s for s in found if s is not frameworks.I18NEXT or is_i18next]
    if printf.QT in usual:  # to Qt, `%1x%2` is two arguments with an x between them
        found, usual = [*usual, *found], ()
    has_pipes = RST not in found and PIPES.is_evident(text)
    return (*found, *usual, *[PIPES] * has_pipes, braces.BRACES)
