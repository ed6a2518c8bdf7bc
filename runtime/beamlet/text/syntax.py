"""What is not prose: the notations that programs read, and the names that people copy.

Every pattern is possessive or bounded, so that no input makes a scan quadratic.
"""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from beamlet.languages.conventions import writes_percent_sign_first
from beamlet.languages.patterns import lazy

if TYPE_CHECKING:
    import regex


def _any_of(patterns: dict[str, str]) -> str:
    return "|".join(f"(?P<{kind}>{pattern})" for kind, pattern in patterns.items())


def _braces(inside: str, depth: int) -> str:
    nested = f"|{_braces(inside, depth - 1)}" if depth > 1 else ""
    return rf"\{{(?:{inside}++{nested})*+\}}"


_BOOLEAN_ATTRIBUTES = (
    r"\w++[-:][\w:.-]++|allowfullscreen|async|autofocus|autoplay|checked|controls|defer|disabled"
    r"|download|hidden|loop|multiple|muted|open|readonly|required|selected"
)
# Any other attribute needs a value, or "<No items found>" would be a tag.
_ATTRIBUTE = (
    rf"""\s++(?:[\w:@.-]++\s*+=\s*+(?:"[^"\n]*+"|'[^'\n]*+'|[^\s<>"']+)|{_BOOLEAN_ATTRIBUTES})"""
)
_CJK = r"\p{Han}\u3000-\u30ff\uff00-\uffef"
_IN_URL = rf"""[^\s<>"`()\p{{Cc}}{_CJK}“”«»\p{{Extended_Pictographic}}]"""
# Chinese follows a URL with no space, so it is part of one only as a whole segment.
_URL_PART = rf"(?!\]\(){_IN_URL}|\({_IN_URL}*+\)|(?<=[/=#])\p{{Han}}++"
_URL_REST = rf"(?:{_URL_PART})+(?<![.,;:!?'’*~…\]])"
_HOST = r"(?<![\p{Latin}\d_@.-])(?:[A-Za-z\d-]++\.)+"
_FOLDER = r"[\w.$-]++(?: [A-Z(][\w.()$-]*+){0,3}"
_IN_ADDRESS = r"[\p{Latin}\d_.+%-]"
_MAILBOX = rf"(?<!{_IN_ADDRESS}){_IN_ADDRESS}++(?:['’]{_IN_ADDRESS}++){{0,2}}"
_PRINTF_REST = r"[-+#0']*+(?:\d++|\*)?(?:\.(?:\d++|\*))?(?:hh?|ll?|[zjtL])?[A-Za-z@]"
_CHOICE_HEAD = r"\{\s*+\w++\s*+,\s*+(?:plural|select|selectordinal)\s*+,"

_NOTATIONS = {
    "placeholder": "\ufffc",
    "code": r"(?<!\p{Latin})(?:```[^`\n]++```|``[^`\n]++``|`[^`\n]++`)",
    "comment": r"<!--[^<\n]{0,2000}?-->|\{\\[^{}\n]++\}",  # or a subtitle's {\an8}
    "script": r"<%[^<\n]{0,2000}?%>",
    "tag": rf"</?(?P<name>[A-Za-z][A-Za-z\d:.-]*+|\d++)(?:{_ATTRIBUTE})*\s*+/?>",
    "colour": r"(?:\x1b|\\(?:e|033|x1[bB]))\[(?:(?P<reset>0*+m)|[\d;:?]*+[A-Za-z])",
    "entity": r"&(?:[A-Za-z][A-Za-z\d]{1,30}|#\d{1,7}|#[xX][\da-fA-F]{1,6});",
    "url": rf"(?<![A-Za-z])(?i:[a-z][a-z\d+]{{1,15}}://|www\.|mailto:){_URL_REST}",
    "address": rf"{_MAILBOX}@[\p{{Latin}}\d-]++(?:\.[\p{{Latin}}\d-]++)++",
    "host": rf"{_HOST}(?:[a-z]{{2,6}}/{_URL_REST}|(?:com|org|net|edu|gov|io|dev|co\.uk)(?![a-z]))",
    "path": (
        rf"(?<![^\s(\"'])(?:(?:[A-Z]:|\\)\\(?:{_FOLDER}\\)*+[\w.$-]*"
        r"|(?:~/|\.{1,2}/|/[\w.-]++/)[\w./-]*|(?:[\w.-]++\\)++[\w-]++\.[a-z]{1,4}\b)(?<!\.)"
    ),
    "escape": r"\\[nrt]",
    "variable": (  # but not "20 $US"
        r"%[A-Z][A-Z\d_]++%|(?<!\d)(?!(?<=\d\s)\$[A-Z]{2}\b)\$[A-Za-z_][A-Za-z\d_]*+|\$\([A-Za-z_]++\)"
    ),
    "named": rf"%(?:\d++\$|\([^()\s%]++\)){_PRINTF_REST}|%%",
    # These take their arguments by position. "50%-off" is a percentage and a word, not one of them.
    "positional": (
        rf"(?!(?<=\d ?)%(?:[-'#]\p{{L}}|\p{{L}}{{2}}))(?!%\d++['’]\p{{L}})%{_PRINTF_REST}"
        r"|\{(?:[:!][^{}\n]*+)?\}"
    ),
    "choice": f"(?={_CHOICE_HEAD})" + _braces("[^{}]", 7),  # ICU's, with a text in each branch
    "template": "[$%#]?" + _braces(r"[^{}\n]", 3),
    "numbered": r"(?<!\d)%\d++",
    "emoji": r"\p{Regional_Indicator}{2}|[\d#*]\ufe0f?\u20e3|(?=\p{Extended_Pictographic})\X",
    # Kept even alone, so that a model never has a reason to write one. See RESERVED.
    "bracket": r"[<>{}`\\]",
}
# Tried first, this spares most places of a long text all the patterns.
_MAY_START = r"""(?![\s"'“”‘’«»,;?!)]|[a-z]++[\s,])"""
NOTATION = lazy(f"{_MAY_START}(?:{_any_of(_NOTATIONS)})")
"""A program would act on these, so a model may neither change one nor add its own."""
RESERVED = lazy(r"[<>{}`\\%$&@]|(?i:www\.)|:(?=//)|(?i:mailto:)")
"""Without these, a model's words cannot become part of a notation."""

_END = r"(?![\p{Latin}\d_])"  # Chinese may follow with no space
_PART = r"[A-Za-z\d_-]++"
# Not extensions, but sentences that lack the space after their full stop: "I left.then it rained".
_SHORT_WORDS = "an|and|are|but|for|he|her|his|how|if|is|it|my|no|not|she|so|that|the|then|they|this"
_EXTENSION = (
    rf"\.(?:(?!(?:{_SHORT_WORDS}|we|what|when|who|why|you)\b)[a-z][a-z\d]{{0,3}}|7z|class|config"
    rf"|gradle|ipynb|local|plist|properties|proto|scala|sqlite|strings|swift|xhtml|xliff){_END}"
)
_FOLDERS = "app|assets|bin|build|config|dist|docs?|etc|include|lib|scripts|src|tests?|tmp|usr|var"
_CURRENCIES = (
    "AED|ARS|AUD|BGN|BRL|BTC|CAD|CHF|CLP|CNY|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|ISK|JPY|KES"
    "|KRW|MXN|MYR|NGN|NOK|NZD|PKR|PLN|QAR|RMB|SAR|SEK|SGD|THB|TWD|UAH|USD|VND|XAF|XOF|ZAR"
)
_CURRENCY = f"(?:{_CURRENCIES}|COP|MAD|PEN|RON|RUB|TRY)"  # the last ones only beside a number

_NAMES = {
    "file": (
        rf"(?:\.?{_PART}(?:[./]{_PART})*|\*)(?<=[\w*-]{{2}}|/\w|\*){_EXTENSION}(?!\.\w|\(|/)"
        rf"|[A-Za-z]\.[a-z]{{2,4}}{_END}(?!\.\w)|\.[a-z][\w-]++(?:[./]{_PART})*+"
    ),
    "folder": (
        rf"(?:{_FOLDERS}|[a-z\d]++_\w++)(?:/{_PART})++/?|(?:{_PART}/)++(?![^\s.,;)])|/[a-z]\w++"
    ),
    "call": (  # with arguments only after a name that is no word, unlike "file(s)"
        r"(?a:[A-Za-z_]\w*+(?:(?:\.|::)\w++){0,9}+)"
        r"\((?:\)|(?<=(?:[a-z][A-Z]|_)\w{0,40}\()[^()\n]{1,80}\))"
    ),
    "identifier": (  # snake_case or camelCase, but not iPhone, kWh or MacDonald
        r"(?=[A-Za-z\d.]{0,80}_|(?:[a-z]++\.){0,9}[a-z]{2}[a-z\d]*+[A-Z]|(?!Mac)[A-Z][a-z]{2,}+[A-Z][a-z])"
        r"_*+[A-Za-z][A-Za-z\d_]*+(?:\.[A-Za-z_][A-Za-z\d_]*+)*+(?!\p{Latin})"
    ),
    "flag": (
        r"--[a-z][\w-]*+(?:=[^\s,;)]++(?<!\.)|=\w++)?"
        r"|-(?:[a-zB-HJ-Z]|[b-df-hj-np-tv-xz]{2,4})\d*+(?![\w'’-])"
    ),
    "handle": r"@\w++(?:[./-]\w++)*+|#(?=\d*+\p{L})\w++",
    "shortcode": r":(?:[a-z][a-z\d_+-]*+|[+-]1|100):(?!\d)",
    "version": (
        r"(?:v\d++(?:\.\d++)*+|(?!\d{1,3}(?:\.\d{3}){2}(?!\.?\d))\d++(?:\.\d++){2,}+"
        r"|(?<=(?i:version|release) |\w [a-z]?[A-Z]\w+ )\d++\.\d\d?(?!\d| ?%| (?:[bm]illion|per)))"
        r"(?:\.x|[-+]?(?:a|alpha|b|beta|dev|rc)\.?\d*+)?\b"
    ),
    "telephone": (
        r"(?:\+\d{1,3}[ .-]?(?:\(\d{1,4}\) ?)?\d{1,4}(?:[ .-]\d{2,8}){1,5}+"
        r"|\(\d{2,5}\) ?\d{3,4}[ -]\d{3,4}|(?:\d-)?(?:\d{3}-){1,2}\d{4}"
        r"|(?<!\d )0\d{1,4}(?:[ -]\d{2,8}){2,4}+)\b"
    ),
    "amount": (  # a whole number, which no language would write otherwise
        rf"(?:(?<!\d[, ])\d++ ?{_CURRENCY}|{_CURRENCY} ?\d++(?![,. ]\d)){_END}"
    ),
    "currency": rf"(?:{_CURRENCIES}|(?<=\d ){_CURRENCY}|{_CURRENCY}(?= \d))(?!\p{{Latin}})",
}
NAME = lazy(rf"{_MAY_START}(?<![\p{{Latin}}\d_./@#-])(?:{_any_of(_NAMES)})")
"""These are told from prose by their looks, so a model is free to write others like them."""

_NUMERIC = (
    r"%(?:\d+\$|\(\w+\))?[-+#0' \d.*]*[hlzjtL]*[diufeg]|\{\w*(?::[\d,.]*[dfn]|, *number.*)\}"
    r"|[$%#]?\{+ *\$?(?:n|(?i:\w*(?:count|total|amount)|num(?:ber)?)|(?:n|num)[_A-Z]\w*) *\}+"
)
NUMERIC_PLACEHOLDER = lazy(f"(?!.*(?i:account))(?:{_NUMERIC})")

# Cheap tests, for the many sentences in which no rule would find anything.
_SIGN = r"[^\w \xa0\u202f,.;?!'’()，。？！、-]|\.\S|ℹ"  # every notation holds one of these
_HAS_SIGN = re.compile(_SIGN)
_NOT_PROSE = re.compile(rf"{_SIGN}|_|[a-z\d][A-Z]|[A-Z]{{3}}|\(\)|(?<![A-Za-z])['-]|\d[ )]+\d|v\d")


def is_prose(text: str) -> bool:
    """Whether there are only words and punctuation: no notation, no name and no markup."""
    return not _NOT_PROSE.search(text)


def has_sign(text: str) -> bool:
    """Whether it could hold a notation or markup."""
    return "_" in text or _HAS_SIGN.search(text) is not None


def find_notations(text: str, language: str | None) -> Iterator["regex.Match[str]"]:
    """`%80` is none in a language that writes its percentages so."""
    for match in NOTATION.finditer(text) if _HAS_SIGN.search(text) else ():
        if match.lastgroup != "numbered" or not writes_percent_sign_first(language):
            yield match


def notations(text: str, language: str | None) -> list[str]:
    """What a program would find in the text, sorted so that two texts can be compared."""
    return sorted(match[0] for match in find_notations(text, language))


def without_notations(text: str, language: str | None) -> str:
    for match in reversed(list(find_notations(text, language))):
        text = text[: match.start()] + text[match.end() :]
    return text
