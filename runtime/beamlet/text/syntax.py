"""The notations that programs read, and that a translation must therefore keep to the letter.

Every pattern is possessive or bounded, so that no input makes a scan quadratic.
"""

from collections import Counter

import regex

_ATTRIBUTE = r"""\s++[\w:@.-]++(?:\s*+=\s*+(?:"[^"\n]*+"|'[^'\n]*+'|[^\s<>"']+))?"""
_BRACES = r"\{(?:[^{}\n]++|\{(?:[^{}\n]++|\{[^{}\n]*+\})*+\})*+\}"
_IN_URL = r"""[^\s<>"`()\p{Cc}\u3000-\u303f\uff00-\uffef“”«»\p{Extended_Pictographic}]"""
_IN_ADDRESS = r"[\p{Latin}\d_.+%-]"
_PRINTF_REST = r"[-+#0']*+(?:\d++|\*)?(?:\.(?:\d++|\*))?(?:hh?|ll?|[zjtL])?[A-Za-z@]"

_NOTATIONS = {
    "code": r"```[^`\n]++```|``[^`\n]++``|`[^`\n]++`",
    "comment": r"<!--[^<\n]{0,2000}?-->|<%[^<\n]{0,2000}?%>",
    "tag": rf"</?(?P<name>[A-Za-z][A-Za-z\d:.-]*+|\d++)(?:{_ATTRIBUTE})*\s*+/?>",
    "entity": r"&(?:[A-Za-z][A-Za-z\d]{1,30}|#\d{1,7}|#[xX][\da-fA-F]{1,6});",
    "url": (
        r"(?<![A-Za-z])(?i:[a-z][a-z\d+]{1,15}://|www\.|mailto:)"
        rf"(?:{_IN_URL}|\({_IN_URL}*+\))+(?<![.,;:!?'’*\]])"
    ),
    "address": rf"(?<!{_IN_ADDRESS}){_IN_ADDRESS}++@[\p{{Latin}}\d-]++(?:\.[\p{{Latin}}\d-]++)++",
    "path": r"(?<![^\s(\"'])(?:[A-Z]:\\|~/|\.{1,2}/|/[\w.-]++/)[\w./\\-]*(?<!\.)",
    "variable": r"%[A-Z][A-Z\d_]++%|\$[A-Za-z_][A-Za-z\d_]*+|\$\([A-Za-z_]++\)|\\[nrt]",
    "named": rf"%(?:\d++\$|\([^()\s%]++\)){_PRINTF_REST}|%%",
    # These take their arguments by position. "50%ige" is a percentage and a word, not one of them.
    "positional": rf"(?!(?<=\d)%\p{{L}}{{2}})%{_PRINTF_REST}|\{{(?:[:!][^{{}}\n]*+)?\}}",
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
