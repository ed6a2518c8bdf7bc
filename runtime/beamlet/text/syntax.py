"""The notations that programs read, and that a translation must therefore keep to the letter.

Every pattern is possessive or bounded, so that no input makes a scan quadratic.
"""

from collections import Counter

import regex

_FLAGS = (
    r"\w++[-:][\w:.-]++|allowfullscreen|async|autofocus|autoplay|checked|controls|defer|disabled"
    r"|download|hidden|loop|multiple|muted|open|readonly|required|selected"
)
# Any other attribute needs a value, or "<No items found>" would be a tag.
_ATTRIBUTE = rf"""\s++(?:[\w:@.-]++\s*+=\s*+(?:"[^"\n]*+"|'[^'\n]*+'|[^\s<>"']+)|{_FLAGS})"""
_BRACES = r"\{(?:[^{}\n]++|\{(?:[^{}\n]++|\{[^{}\n]*+\})*+\})*+\}"
_CJK = r"\p{Han}\u3000-\u30ff\uff00-\uffef"
_IN_URL = rf"""[^\s<>"`()\p{{Cc}}{_CJK}“”«»\p{{Extended_Pictographic}}]"""
# Chinese follows a URL with no space, so it is part of one only as a whole segment.
_URL_REST = rf"(?:{_IN_URL}|\({_IN_URL}*+\)|(?<=[/=#])\p{{Han}}++)+(?<![.,;:!?'’*\]])"
_HOST = r"(?<![\p{Latin}\d_@.-])(?:[A-Za-z\d-]++\.)+"
_FOLDER = r"[\w.$-]++(?: [A-Z(][\w.()$-]*+){0,3}"
_IN_ADDRESS = r"[\p{Latin}\d_.+%-]"
_PRINTF_REST = r"[-+#0']*+(?:\d++|\*)?(?:\.(?:\d++|\*))?(?:hh?|ll?|[zjtL])?[A-Za-z@]"

_NOTATIONS = {
    "code": r"(?<!\p{Latin})(?:```[^`\n]++```|``[^`\n]++``|`[^`\n]++`)",
    "comment": r"<!--[^<\n]{0,2000}?-->|<%[^<\n]{0,2000}?%>",
    "tag": rf"</?(?P<name>[A-Za-z][A-Za-z\d:.-]*+|\d++)(?:{_ATTRIBUTE})*\s*+/?>",
    "colour": r"(?:\x1b|\\(?:e|033|x1[bB]))\[(?:(?P<reset>0*+m)|[\d;:?]*+[A-Za-z])",
    "entity": r"&(?:[A-Za-z][A-Za-z\d]{1,30}|#\d{1,7}|#[xX][\da-fA-F]{1,6});",
    "url": rf"(?<![A-Za-z])(?i:[a-z][a-z\d+]{{1,15}}://|www\.|mailto:){_URL_REST}",
    "address": rf"(?<!{_IN_ADDRESS}){_IN_ADDRESS}++@[\p{{Latin}}\d-]++(?:\.[\p{{Latin}}\d-]++)++",
    "host": rf"{_HOST}(?:[a-z]{{2,6}}/{_URL_REST}|(?:com|org|net|edu|gov|io|dev|co\.uk)(?![a-z]))",
    "path": (
        rf"(?<![^\s(\"'])(?:(?:[A-Z]:|\\)\\(?:{_FOLDER}\\)*+[\w.$-]*"
        r"|(?:~/|\.{1,2}/|/[\w.-]++/)[\w./-]*|(?:[\w.-]++\\)++[\w-]++\.[a-z]{1,4}\b)(?<!\.)"
    ),
    "escape": r"\\[nrt]",
    "variable": r"%[A-Z][A-Z\d_]++%|(?<!\d)\$[A-Za-z_][A-Za-z\d_]*+|\$\([A-Za-z_]++\)",
    "named": rf"%(?:\d++\$|\([^()\s%]++\)){_PRINTF_REST}|%%",
    # These take their arguments by position. "50%-off" is a percentage and a word, not one of them.
    "positional": rf"(?!(?<=\d)%[-']?\p{{L}}{{2}})%{_PRINTF_REST}|\{{(?:[:!][^{{}}\n]*+)?\}}",
    "template": rf"[$%#]?{_BRACES}|(?<!\d)%\d++",
    "emoji": (
        r"\p{Regional_Indicator}{2}|[\d#*]\ufe0f?\u20e3|(?=\p{Extended_Pictographic})\X"
        r"|[\u200e\u200f\u202a-\u202e\u2066-\u2069]"  # direction marks, which tokenizers drop
    ),
    # Kept even alone, so that a model never has a reason to write one. See RESERVED.
    "bracket": r"[<>{}`\\]",
}

NOTATION = regex.compile("|".join(f"(?P<{kind}>{text})" for kind, text in _NOTATIONS.items()))
RESERVED = regex.compile(r"[<>{}`\\%$&@]|(?i:www\.)|:(?=//)|(?i:mailto:)")


def same_notations(source: str, translation: str) -> bool:
    """Whether a program would find the same things in both, as often."""
    return _count(source) == _count(translation)


def _count(text: str) -> Counter[str]:
    return Counter(match[0] for match in NOTATION.finditer(text))
