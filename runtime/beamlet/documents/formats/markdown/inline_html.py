"""HTML tags inside a Markdown paragraph, which its parser reports one at a time."""

import re

from beamlet.documents.editing.inline import Node, Opaque, TagPair, check_nesting
from beamlet.documents.editing.source import Source
from beamlet.documents.formats.html.elements import BLOCKS, PHRASES, VOID
from beamlet.ranges import Range

_TAG = re.compile(r"<(/?)([A-Za-z][A-Za-z\d-]*)(?=[\s/>])")
_NO_TRANSLATION = re.compile(r"""(?i)\btranslate\s*=\s*["']?no\b|\bnotranslate\b""")
_LITERAL = {"code", "kbd", "math", "pre", "samp", "script", "style", "svg", "textarea", "tt", "var"}


def pair_tags(source: Source, nodes: list[Node], breaks: set[Range]) -> list[Node]:
    """With each start tag joined to its end tag. Tags that end a sentence are added to `breaks`."""
    paired: list[Node] = []
    unclosed: list[tuple[str, int]] = []
    for node in nodes:
        tag = _TAG.match(source.text, *node.span) if isinstance(node, Opaque) else None
        name = tag[2].lower() if tag else ""
        if not tag:
            paired.append(node)
        elif name == "br" or (name in BLOCKS and name not in _LITERAL):
            breaks.add(node.span)
            paired.append(Opaque(node.span, is_space=name == "br"))
        elif tag[1] and name in dict(unclosed):
            while (start := unclosed.pop())[0] != name:
                pass
            opening, *children = paired[start[1] :]
            paired[start[1] :] = [_element(source, name, opening.span, children, node.span)]
        elif tag[1] or name == "wbr":
            paired.append(node)
        elif name in VOID or source[node.span].endswith("/>"):
            paired.append(Opaque(node.span, is_word=True))
        else:
            unclosed.append((name, len(paired)))
            check_nesting(len(unclosed), source.line_at(node.span.start))
            # Unless it is closed, an unknown name is a placeholder: "type <name> here".
            paired.append(Opaque(node.span, is_word=name not in PHRASES))
    return paired


def _element(source: Source, name: str, opening: Range, inner: list[Node], closing: Range) -> Node:
    if name in _LITERAL or _NO_TRANSLATION.search(source[opening]):
        return Opaque(Range(opening.start, closing.end), is_word=True)
    return TagPair("html", opening, inner, closing)
