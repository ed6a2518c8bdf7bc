"""HTML tags inside a Markdown paragraph, which its parser reports one at a time."""

import re
from collections import Counter

from beamlet.documents.editing.inline import Node, Opaque, TagPair, check_nesting
from beamlet.documents.editing.source import Source
from beamlet.documents.html_rules import (
    BLOCKS,
    CODE,
    PHRASES,
    VOID,
    Tag,
    is_off_limits,
    is_word,
    keeps_content,
    read_tag,
)
from beamlet.ranges import Range

_TAG = re.compile(r"</?[A-Za-z][A-Za-z\d-]*(?=[\s/>])")


class InlineHtml:
    """Of one block. `language` is that of its text."""

    def __init__(self, source: Source, language: str | None, breaks: set[Range]) -> None:
        self._source, self._language, self._breaks = source, language, breaks
        self.tags: list[tuple[Range, Tag]] = []  # those whose attributes may be translated

    def paired(self, nodes: list[Node]) -> list[Node]:
        """With each start tag joined to its end tag. Tags that end a sentence go into `breaks`."""
        paired: list[Node] = []
        unclosed: list[tuple[Tag, int]] = []
        counts: Counter[str] = Counter()
        for node in nodes:
            if not (isinstance(node, Opaque) and _TAG.match(self._source.text, *node.span)):
                paired.append(node)
                continue
            tag = read_tag(self._source.text, node.span)
            if tag.attributes and not is_off_limits(tag, self._language):
                self.tags.append((node.span, tag))
            if tag.name == "br" or (tag.name in BLOCKS and tag.name not in CODE):
                self._breaks.add(node.span)
                paired.append(Opaque(node.span, is_space=tag.name == "br"))
            elif tag.is_closing and counts[tag.name]:
                while True:
                    start, index = unclosed.pop()
                    counts[start.name] -= 1
                    if start.name == tag.name:
                        break
                paired[index:] = [self._element(start, paired[index:], node.span)]
            elif tag.is_closing or tag.name == "wbr":
                paired.append(node)
            elif tag.name in VOID or tag.is_self_closing:
                paired.append(Opaque(node.span, is_word=True))
            else:
                unclosed.append((tag, len(paired)))
                counts[tag.name] += 1
                check_nesting(len(unclosed), self._source.line_at(node.span.start))
                # Unless it is closed, an unknown name is a placeholder: "type <name> here".
                paired.append(Opaque(node.span, is_word=tag.name not in PHRASES))
        return paired

    def _element(self, tag: Tag, nodes: list[Node], closing: Range) -> Node:
        opening = nodes[0].span
        if not keeps_content(tag, self._language):
            return TagPair("html", opening, nodes[1:], closing)
        while self.tags and self.tags[-1][0].start > opening.start:
            self.tags.pop()
        return Opaque(Range(opening.start, closing.end), is_word(tag.name, tag.attributes))
