"""Gathering a page's tokens into runs of text, each with its inline markup."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from turbohtml import TokenType

from beamlet.documents.document import Context
from beamlet.documents.editing.edits import Edit, Replacement
from beamlet.documents.editing.inline import (
    Node,
    Opaque,
    TagPair,
    Text,
    check_nesting,
    has_letters,
    trim,
)
from beamlet.documents.editing.passage import Passage, Rewrite
from beamlet.documents.editing.source import Source
from beamlet.documents.formats.html.runs import separate_texts, without_notation
from beamlet.documents.formats.html.scopes import Scope
from beamlet.documents.formats.html.tokens import Token
from beamlet.documents.html_rules import BLOCKS, PHRASES, VOID, direction_of, is_word
from beamlet.text.segment import SegmentTranslation

_TEXT_ONLY = ("title", "option", "textarea")  # they can hold no markup


class _Unclosed(NamedTuple):
    start: Token
    scope: Scope
    siblings: list[Node]


def text_edits(
    source: Source,
    tokens: Sequence[Token],
    scopes: Mapping[int, Scope],
    escape: Rewrite,
    context: Context,
) -> list[Edit]:
    gatherer = _Gatherer(source, escape, context)
    for index, token in enumerate(tokens):
        gatherer.add(token, scopes.get(index))
    gatherer.end_runs()
    return gatherer.edits


class _Gatherer:
    """Only well-nested inline tags join a run. Any other tag ends it, and so never moves."""

    def __init__(self, source: Source, escape: Rewrite, context: Context) -> None:
        self.edits: list[Edit] = []
        self._source, self._escape, self._context = source, escape, context
        self._text_only: set[int] = set()  # where the content of such an element begins
        self._run: list[Node] = []
        self._unclosed: list[_Unclosed] = []
        self._preformatted: set[int] = set()

    def add(self, token: Token, scope: Scope | None) -> None:
        if token.opens(*_TEXT_ONLY) or (scope and scope.is_foreign):
            self._text_only.add(token.span.end)
        match token.type:
            case TokenType.TEXT:
                self._add_text(token, scope)
            case TokenType.COMMENT | TokenType.PROCESSING_INSTRUCTION:
                self._run.append(Opaque(token.span))
            case TokenType.START_TAG if scope and token.tag not in BLOCKS:
                self._open(token, scope)
            case TokenType.END_TAG if self._unclosed and self._unclosed[-1].start.tag == token.tag:
                self._close(token)
            case _:
                self.end_runs()

    def end_runs(self) -> None:
        for run in [*(element.siblings for element in self._unclosed), self._run]:
            self._emit(run)
        self._run, self._unclosed = [], []

    def _add_text(self, token: Token, scope: Scope | None) -> None:
        if token.text.isspace() or (scope and scope.translates_text):
            self._run.append(Text(token.span, token.text))
        else:
            self._run.append(Opaque(token.span, is_word=True))
        if scope and scope.is_preformatted:
            self._preformatted.add(token.span.start)

    def _open(self, token: Token, scope: Scope) -> None:
        if token.tag in VOID or (scope.is_foreign and token.is_self_closing):
            self._run.append(Opaque(token.span, is_word(token.tag, {}), token.tag == "br"))
        else:
            self._unclosed.append(_Unclosed(token, scope, self._run))
            self._run = []
            check_nesting(len(self._unclosed), token.line)

    def _close(self, end: Token) -> None:
        children = self._run
        start, scope, self._run = self._unclosed.pop()
        pair = TagPair(start.tag, start.span, children, end.span)
        if pair.name in PHRASES and not scope.differs_from_parent:
            self._run.append(pair)
        else:
            self._emit(children)
            self._run.append(Opaque(pair.span, is_word(start.tag, start.attributes)))

    def _emit(self, run: Sequence[Node]) -> None:
        if not has_letters(run):
            return
        run = trim(run)
        if len(parts := separate_texts(run)) > 1:
            for part in parts:
                self._emit(part)
        elif has_letters(run := trim(without_notation(self._source, run))):
            passage = Passage(self._source, run, self._escape, self._is_preformatted(run))
            shows_source = self._context.bilingual and run[0].span.start not in self._text_only
            self.edits.append(self._below_source(passage) if shows_source else passage.edit())

    def _below_source(self, passage: Passage) -> Edit:
        """The copy of the source is plain, since markup may hold an id, which must be unique."""
        parts = passage.segment.parts()
        words = "".join(p if isinstance(p, str) else "…" * (p.kind == "placeholder") for p in parts)
        language = self._context.source_language
        stated = f' xml:lang="{language}" dir="{direction_of(language)}"' if language else ""
        original = f"<span{stated}>{self._escape(words)}</span><br/>"

        def write(translation: SegmentTranslation) -> Replacement | None:
            translated = passage.write(translation)
            return translated and [original, *translated]

        return Edit(passage.span, [passage.unit], write)

    def _is_preformatted(self, run: Sequence[Node]) -> bool:
        return any(
            self._is_preformatted(node.children)
            if isinstance(node, TagPair)
            else isinstance(node, Text) and (node.span.start in self._preformatted)
            for node in run
        )
