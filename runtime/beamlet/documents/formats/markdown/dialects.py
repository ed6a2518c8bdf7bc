"""Syntax that CommonMark reads as prose, but that GitHub and site generators give a meaning."""

import re
from typing import NamedTuple

from beamlet.ranges import Range

# A blank line after `---` makes it a rule, unless a YAML key comes next.
_FRONT_MATTER = re.compile(
    r"(?ms)\A(?:---[ \t]*\n(?=[^\n]|\s*+[\w-]+:\s).*?^(?:---|\.\.\.)|\+\+\+[ \t]*\n.*?^\+\+\+)"
    r"[ \t]*$"
)

_TEMPLATE_CODE = r"(?:[^`{}\n]|\n(?![ \t>]*(?:\n|~~~)))*+"
_TEMPLATE = rf"\{{\{{{_TEMPLATE_CODE}\}}\}}|\{{%{_TEMPLATE_CODE}(?<=%)\}}"
_ATTRIBUTES = r"\{[ ]?[#:.][^`{}\n]*+\}"
_URL_CHARACTER = r"[^\s<>`()\[\]\\|\u3000-\u303f\uff00-\uff0f]"
_KEPT = re.compile(
    rf"""
    ^[ \t>]*+ (?P<directive>
        (?: !!! | \?\?\?\+? | ===(?=[ ]") ) [ ] [^\n]+  # MkDocs admonitions and tabs
        | ::: [^\n]*+ | :(?=[ ])                        # containers; a definition
        | \[!\w++\][+-]?(?=\s|$) | \[TOC\]$             # callouts; a table of contents
        | (?: {_TEMPLATE} | {_ATTRIBUTES} ) (?=[ \t]*$)
    )
    | (?P<escape> \\[!-~] )
    | (?P<template> {_TEMPLATE} )
    | (?P<mark> {_ATTRIBUTES} | \[\^[^\s\[\]]++\] )
    | (?P<wiki_link> \[\[ [^\n\[\]`]++ \]\] ) (?![(\[])
    | (?<![A-Za-z\d]) (?P<url>
        (?:https?://|www\.) \w (?: {_URL_CHARACTER}++ | \({_URL_CHARACTER}*+\) )*+
    )
    """,
    re.VERBOSE | re.MULTILINE,
)
_AFTER_URL = "?!.,:;*_~'\"”»"
_PRICE = re.compile(r"(?<=[\w\-–/])\$(?=\d)")


class Kept(NamedTuple):
    span: Range
    is_word: bool
    is_directive: bool  # it must keep its place at the start of a line


def end_of_front_matter(text: str) -> int:
    match = _FRONT_MATTER.match(text)
    return match.end() if match else 0


def find_kept(text: str) -> tuple[list[Kept], str]:
    """What must not change, and the text to parse: as long, with the misleading parts masked.

    The space in `[home]({{ site.url }})` would undo the link, and `$5-$10` would be a formula.
    """
    kept: list[Kept] = []

    def mask(match: re.Match[str]) -> str:
        kind = match.lastgroup or ""
        if kind == "escape":
            return match[0]
        text = match[kind].rstrip(_AFTER_URL if kind == "url" else "")
        start = match.start(kind)
        kept.append(Kept(Range(start, start + len(text)), kind != "mark", kind == "directive"))
        if kind in ("template", "directive"):
            return match[0].removesuffix(text) + text[0] + "%" * (len(text) - 1)
        return text.replace("_", "-") + match[0][len(text) :] if kind == "url" else text

    return kept, _PRICE.sub("%", _KEPT.sub(mask, text))
