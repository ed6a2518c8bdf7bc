"""pulldown-cmark's events -> the blocks that hold prose, each with its inline nodes."""

import re
from bisect import bisect_left
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from html import unescape as unescape_html
from html.entities import html5
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyromark

from beamlet.documents.editing.inline import Node, Opaque, TagPair, Text, check_nesting
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.utf8 import character_offsets
from beamlet.documents.formats.markdown.blocks import outline
from beamlet.documents.formats.markdown.dialects import find_kept
from beamlet.documents.formats.markdown.inline_html import InlineHtml
from beamlet.documents.html_rules import Tag
from beamlet.ranges import Range

ESCAPE = re.compile(r"\\[!-/:-@\[-`{-~]|&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|\w{1,32});")
EMPHASES = {"Emphasis": "em", "Strong": "strong", "Strikethrough": "del"}

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_MATH
)
_PAIRS = {*EMPHASES, "Link", "Image"}
_WORDS = {"Autolink", "Code", "InlineMath", "DisplayMath"}
_INLINE = {*_PAIRS, *_WORDS, "Text", "SoftBreak", "HardBreak", "InlineHtml", "FootnoteReference"}


class _Event(NamedTuple):
    edge: str  # "Start" or "End" for what has content, and otherwise empty
    name: str
    details: Any
    span: Range


class Dialect(NamedTuple):
    is_mdx: bool = False
    language: str | None = None  # an element in another is kept
    labels: Container[str] = ()  # of links that are defined elsewhere


_COMMONMARK = Dialect()


@dataclass
class Block:
    """A paragraph, heading, table cell or HTML block. The sets give roles to its opaque nodes."""

    kind: str
    span: Range
    quote_depth: int
    nodes: list[Node] = field(default_factory=list)
    soft_breaks: set[Range] = field(default_factory=set)
    breaks: set[Range] = field(default_factory=set)  # no sentence runs across these
    images: dict[Range, TagPair] = field(default_factory=dict)
    self_labelled: set[Range] = field(default_factory=set)  # links whose text is their label
    tags: list[tuple[Range, Tag]] = field(default_factory=list)  # with attributes to translate


def unescape(match: re.Match[str]) -> str:
    """What a match of `ESCAPE` stands for."""
    if match[0].startswith("\\"):
        return match[0][1]
    return unescape_html(match[0]) if "#" in match[0] else html5.get(match[0][1:], match[0])


def normal_label(label: str) -> str:
    return " ".join(label.split()).casefold()


class Reader:
    """Nothing before `start` is read."""

    def __init__(self, source: Source, start: int = 0, dialect: Dialect = _COMMONMARK) -> None:
        self._source, self._labels, self._language = source, dialect.labels, dialect.language
        text, self.titles = outline("\n" * start + source.text[start:], dialect.is_mdx)
        self._kept, self._masked = find_kept(text, dialect.is_mdx)
        self._directive_ends = {
            end for kept in self._kept if kept.is_directive for end in kept.span
        }
        self.anchors: set[str] = set()  # the targets of links within the page

    def defined_labels(self) -> set[str]:
        return set(
            map(normal_label, pyromark.reference_definitions(self._masked, options=_OPTIONS))
        )

    def blocks(self) -> Iterator[Block]:
        enclosing: list[str] = []
        inline: list[_Event] = []
        for event in self._events():
            if event.name in _INLINE:
                inline.append(event)
                continue
            depth = enclosing.count("BlockQuote")
            if inline and enclosing[-1] not in ("CodeBlock", "HtmlBlock"):
                block = Block(enclosing[-1], self._span_of(inline), depth)
                block.nodes = self._read_inline(block, inline)
                yield block
            inline = []
            if event.edge == "Start":
                enclosing.append(event.name)
                check_nesting(len(enclosing), self._source.line_at(event.span.start))
            elif event.edge == "End" and enclosing.pop() == "HtmlBlock":
                yield Block("HtmlBlock", event.span, depth)

    def _events(self) -> Iterator[_Event]:
        offset_of = character_offsets(self._masked.encode())
        events: Any = pyromark.events_with_range(
            self._masked,
            options=_OPTIONS,
            broken_link_callback=lambda link: (
                ("", "") if normal_label(link["reference"]) in self._labels else None
            ),
        )
        starts: list[Any] = []
        for event, place in events:
            edge, (name, details) = "", _unpack(event)
            if name in ("Start", "End"):
                edge, (name, details) = name, _unpack(details)
            span = Range(offset_of(place["start"]), offset_of(place["end"]))
            if edge == "Start":
                starts.append(details)
            elif edge == "End":
                details = starts.pop()
            link_type = details["link_type"] if name in ("Link", "Image") else ""
            if link_type.startswith("Collapsed") and not self._masked.endswith("][]", *span):
                span = Range(span.start, span.end + len("[]"))
            if link_type in ("Autolink", "Email"):
                edge, name = "", "Autolink" if edge == "End" else "Text"
            yield _Event(edge, name, details, span)

    def _span_of(self, events: list[_Event]) -> Range:
        start = events[0].span.start
        # The parser leaves the backslash of an escape out of its text.
        is_escaped = events[0].name == "Text" and self._masked[start - 1 : start] == "\\"
        return Range(start - is_escaped, events[-1].span.end)

    def _read_inline(self, block: Block, events: list[_Event]) -> list[Node]:
        """Text is whatever lies between the pieces of markup."""
        unclosed: list[tuple[Range, list[Node]]] = []
        nodes: list[Node] = []
        done, html = block.span.start, InlineHtml(self._source, self._language, block.breaks)
        block.tags = html.tags
        for index, event in enumerate(events):
            if event.name == "Text":
                continue
            span = self._markup_span(events, index, done)
            nodes += self._read_text(block, Range(done, span.start))
            done = span.end
            if event.edge == "Start":
                unclosed.append((span, nodes))
                check_nesting(len(unclosed), self._source.line_at(done))
                nodes = []
            elif event.edge == "End":
                children = html.paired(nodes)
                opening, nodes = unclosed.pop()
                nodes.append(self._read_pair(block, event, opening, children, span))
            elif event.name == "HardBreak" or self._borders_directive(event, span):
                block.breaks.add(span)
                nodes.append(Opaque(span, is_space=event.name == "HardBreak"))
            elif event.name == "SoftBreak":
                block.soft_breaks.add(span)
                nodes += [Text(Range(span.start, span.start), " "), Opaque(span)]
            else:
                nodes.append(Opaque(span, is_word=event.name in _WORDS))
        nodes += self._read_text(block, Range(done, block.span.end))
        return html.paired(nodes)

    def _markup_span(self, events: list[_Event], index: int, done: int) -> Range:
        """The event's own characters: one end of a pair, or a line break with its `> `."""
        edge, name, _, (start, end) = events[index]
        text = self._masked
        if edge:
            width = 1 + (name in ("Strong", "Image") or text.startswith("~~", start))
            if edge == "Start":
                return Range(start, start + width)
            if name in EMPHASES:
                return Range(end - width, end)
            previous = events[index - 1]
            return Range(
                text.index("]", previous.span.end if previous.name == "Text" else done), end
            )
        if name.endswith("Break"):
            following = events[index + 1] if index + 1 < len(events) else events[index]
            limit = following.span.end if following.edge == "End" else following.span.start
            line = text[end:limit]
            start = done + len(text[done:start].rstrip(" \t")) if name == "SoftBreak" else start
            return Range(start, end + len(line) - len(line.lstrip(" \t>")))
        return Range(start, end)

    def _borders_directive(self, event: _Event, span: Range) -> bool:
        return event.name == "SoftBreak" and not self._directive_ends.isdisjoint(span)

    def _read_pair(
        self, block: Block, event: _Event, opening: Range, children: list[Node], closing: Range
    ) -> Node:
        if event.name in EMPHASES:
            return TagPair(EMPHASES[event.name], opening, children, closing)
        pair = TagPair("link", opening, children, closing)
        if event.details["link_type"].startswith(("Shortcut", "Collapsed")):
            block.self_labelled.add(pair.span)
        if event.name == "Image":
            block.images[pair.span] = pair
            return Opaque(pair.span, is_word=True)
        if event.details["dest_url"].startswith("#"):
            self.anchors.add(unquote(event.details["dest_url"][1:]))
        return pair

    def _read_text(self, block: Block, span: Range) -> Iterator[Node]:
        done = span.start
        first, last = (bisect_left(self._kept, end, key=lambda k: k.span.start) for end in span)
        for kept in self._kept[first:last]:
            if kept.span.end > span.end and self._masked.startswith("[", kept.span.start):
                continue  # brackets around other markup
            yield from self._decode(Range(done, kept.span.start))
            done = min(kept.span.end, span.end)
            opaque = Opaque(Range(kept.span.start, done), kept.is_word)
            if kept.is_directive:
                block.breaks.add(opaque.span)
            yield opaque
        yield from self._decode(Range(done, span.end))

    def _decode(self, span: Range) -> list[Node]:
        return [Text(span, ESCAPE.sub(unescape, self._source[span]))] * (span.start < span.end)


def _unpack(tag: Any) -> tuple[str, Any]:
    """The parser gives a name, or a dictionary from the name to its details."""
    return (tag, None) if isinstance(tag, str) else next(iter(tag.items()))
