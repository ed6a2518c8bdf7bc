"""Which tokens are to be translated.

That is inherited down the tree that a browser builds, with all its implied and misplaced tags.
The parser does not say where a text node came from, so it is given an outline of the page in
which each text is its token's index, and the nth start tag begins on line n.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import turbohtml
from turbohtml import Element, Namespace, Node, Text, TokenType

from beamlet.documents.editing.inline import check_nesting
from beamlet.documents.formats.html.tokens import Token
from beamlet.documents.html_rules import (
    CODE,
    PREFORMATTED,
    RAW_TEXT,
    is_icon,
    stated_language,
    translate_setting,
)
from beamlet.languages.codes import primary

_ROOTS = ("html", "body")  # their `lang` is often a template's, and so is not believed
_TEXT_INDEX = re.compile(r" (\d+) ")


class Scope(NamedTuple):
    translates_text: bool = True
    translates_attributes: bool = True
    is_allowed: bool = True  # by `translate` and the kind of element, whatever the language
    is_other_language: bool = False
    is_preformatted: bool = False
    is_foreign: bool = False  # SVG or MathML, where a tag can close itself
    differs_from_parent: bool = False
    depth: int = 0


def is_whole_page(tokens: Sequence[Token]) -> bool:
    return any(t.type is TokenType.DOCTYPE or t.opens("html", "head", "body") for t in tokens)


def find_scopes(tokens: Sequence[Token], language: str | None) -> dict[int, Scope]:
    """By index, the scope of each text and start tag that a browser would not ignore."""
    scopes: dict[int, Scope] = {}
    pending = [(node, Scope(), 0) for node in _parse_outline(tokens, language).children]
    starts = [index for index, token in enumerate(tokens) if token.type is TokenType.START_TAG]
    while pending:
        node, scope, index = pending.pop()
        if isinstance(node, Text):
            scopes.update((int(text), scope) for text in _TEXT_INDEX.findall(node.data))
        elif isinstance(node, Element):
            scope = _enter(node, scope)
            if node.source_line:
                index = starts[node.source_line - 1]
                scopes[index] = scope
            check_nesting(scope.depth, tokens[index].line)
        pending.extend((child, scope, index) for child in node.children)
    return scopes


def _parse_outline(tokens: Sequence[Token], language: str | None) -> Node:
    roots = (stated_language(token.attributes) for token in tokens if token.opens(*_ROOTS))
    language = language or next(filter(None, roots), None)
    outline = "".join(_outline(index, token, language) for index, token in enumerate(tokens))
    if is_whole_page(tokens):
        return turbohtml.parse(outline)
    return turbohtml.parse_fragment(outline, "template")  # where even a lone <td> is at home


def _outline(index: int, token: Token, language: str | None) -> str:
    match token.type:
        case TokenType.TEXT:
            return f" {index} " if token.text.strip(" \t\n\f") else " "
        case TokenType.START_TAG:
            attributes = f"{_translate_attribute(token)} {_lang_attribute(token, language)}"
            return f"<{token.tag} {attributes}\n{'/' * token.is_self_closing}>"
        case TokenType.END_TAG:
            return f"</{token.tag}>"
        case TokenType.DOCTYPE:
            return "<!doctype html>"
        case _:
            return ""


def _translate_attribute(token: Token) -> str:
    setting = False if is_icon(token.tag, token.attributes) else translate_setting(token.attributes)
    return {True: "translate=yes", False: "translate=no", None: ""}[setting]


def _lang_attribute(token: Token, language: str | None) -> str:
    stated = stated_language(token.attributes)
    if not (stated and language) or token.tag in _ROOTS:
        return ""
    return "lang=own" if primary(stated) == primary(language) else "lang=other"


def _enter(element: Element, parent: Scope) -> Scope:
    stated = element.attrs.get("translate")
    is_on = stated == "yes" if stated else parent.is_allowed
    language = element.attrs.get("lang")
    is_other_language = language == "other" if language else parent.is_other_language
    is_kept = element.tag in RAW_TEXT or (element.tag in CODE and not stated)
    translates_text = is_on and not is_kept and not is_other_language
    return Scope(
        translates_text,
        translates_attributes=is_on and not is_other_language,
        is_allowed=is_on and not is_kept,
        is_other_language=is_other_language,
        is_preformatted=parent.is_preformatted or element.tag in PREFORMATTED,
        is_foreign=element.namespace is not Namespace.HTML,
        differs_from_parent=translates_text != parent.translates_text,
        depth=parent.depth + 1,
    )
