"""Inline syntax that CommonMark reads as prose, but that GitHub and site generators give
a meaning."""

import re
from typing import NamedTuple

from beamlet.ranges import Range

_TEMPLATE_CODE = r"(?:[^`{}\n]|\n(?![ \t>]*(?:\n|~~~)))*+"
_TEMPLATE = rf"\{{\{{{_TEMPLATE_CODE}\}}\}}|\{{%{_TEMPLATE_CODE}(?<=%)\}}"
_ATTRIBUTES = r"\{[ ]?[#:.][^`{}\n]*+\}"
_ROLE = r"\{[\w:-]++\}`[^`\n]++`"  # MyST's
_KEYS = r"\+\+[a-z][\w-]*+(?:\+[\w-]++)*+\+\+"  # MkDocs': ++ctrl+c++
# As MathJax reads it. Without a sign of mathematics, it is only a pair of escaped brackets.
_IN_FORMULA = r"(?:[^\\`\n]|\\[^()\[\]`\n]|\n(?![ \t>]*\n))"
_MATHEMATICS = rf"(?={_IN_FORMULA}*?(?:[=+^_]|\\[A-Za-z])){_IN_FORMULA}*+"
_FORMULA = rf"\\\({_MATHEMATICS}\\\)|\\\[(?=\n){_MATHEMATICS}\\\]"
_URL_CHARACTER = r"[^\s<>`()\[\]\\|\u3000-\u303f\uff00-\uff0f]"
_KEPT = re.compile(
    rf"""
    ^[ \t>]*+ (?P<directive>
        :(?=[ ])                                        # a definition
        | :[^\W\d][^:\n`*\[\]<]*+:(?=[ ]|$)              # a field of a list, in MyST
        | \[!\w++\][+-]?(?=\s|$) | \[TOC\]$             # callouts; a table of contents
        | (?: {_TEMPLATE} | {_ATTRIBUTES} ) (?=[ \t]*$)
    )
    | (?P<template> {_TEMPLATE} | {_ROLE} | {_KEYS} | {_FORMULA} )
    | (?P<escape> \\[!-~] )
    | (?P<mark> {_ATTRIBUTES} | \[\^[^\s\[\]]++\] )
    | (?P<wiki_link> \[\[ [^\n\[\]`]++ \]\] ) (?![(\[])
    | (?<![A-Za-z\d]) (?P<url>
        (?:https?://|www\.) \w (?: {_URL_CHARACTER}++ | \({_URL_CHARACTER}*+\) )*+
    )
    """,
    re.VERBOSE | re.MULTILINE,
)
_MDX = re.compile(
    r"\\.|`[^`\n]*+`|(?:(?P<attribute>(?<=\w)=)|(?P<expression>(?=\{[^#])\{))"
    r"(?(attribute)\{)(?:[^{}\n]++|\{[^{}\n]*+\})*+\}"
)
_AFTER_URL = "?!.,:;*_~'\"”»"
_PRICE = re.compile(r"(?<=[\w\-–/])\$(?=\d)")


class Kept(NamedTuple):
    span: Range
    is_word: bool
    is_directive: bool  # it must keep its place at the start of a line


def find_kept(text: str, is_mdx: bool) -> tuple[list[Kept], str]:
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

    def mask_expression(match: re.Match[str]) -> str:
        if match["attribute"]:  # so that its tag is HTML
            return '="' + "%" * (len(match[0]) - 3) + '"'
        if match["expression"]:
            kept.append(Kept(Range(*match.span()), True, False))
        return "{" + "%" * (len(match[0]) - 1) if match["expression"] else match[0]

    text = _KEPT.sub(mask, _MDX.sub(mask_expression, text) if is_mdx else text)
    return sorted(kept), _PRICE.sub("%", text)
