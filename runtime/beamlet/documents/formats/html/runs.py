"""Shaping a run of inline content into passages: where it parts, and what in it is no prose."""

import re
from collections.abc import Sequence
from itertools import pairwise

from beamlet.documents.editing.inline import Node, Opaque, TagPair, Text, has_letters, plain_text
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.wrapping import runs_on
from beamlet.ranges import Range

_WORD_END = re.compile(r"(?<![\w&#])[A-Za-z\d]{1,20}$")
_WORD_START = re.compile(r"[A-Za-z\d]*")
_TAKES_EXPONENT = re.compile(r"\d*[A-Za-z]?|\d*(?:[cdkm]m|ft|mi|yd|mc)")
_ORDINAL = re.compile(r"st|nd|rd|th|e|er|re|ère|ème|[oaºª]")


def separate_texts(run: Sequence[Node]) -> list[Sequence[Node]]:
    """The parts of a run that are not one text, such as a menu's links or an address's lines."""
    worded = [node for node in run if has_letters([node])]
    if len(worded) > 1 and all(isinstance(node, TagPair) and node.name == "a" for node in worded):
        return [[node] for node in worded]
    breaks = [index for index, node in enumerate(run) if isinstance(node, Opaque) and node.is_space]
    edges = [0, *breaks, len(run)]
    lines = [plain_text(run[start:end]).strip() for start, end in pairwise(edges)]
    cuts = [at for at, pair in zip(breaks, pairwise(lines), strict=True) if not _is_wrapped(*pair)]
    cuts += [index for index, pair in enumerate(pairwise(run), 1) if _are_labels(*pair)]
    return [run[start:end] for start, end in pairwise([0, *sorted(cuts), len(run)])]


def _is_wrapped(line: str, following: str) -> bool:
    return bool(line and following) and runs_on(line, following)


def _are_labels(first: Node, second: Node) -> bool:
    """Elements that touch, as in `<span>Home</span><span>News</span>`, are set apart by a style."""
    if not (isinstance(first, TagPair) and isinstance(second, TagPair)):
        return False
    end, start = plain_text([first])[-1:], plain_text([second])[:1]
    return (end.islower() or end.isdigit()) and start.isupper()


def without_notation(source: Source, run: Sequence[Node]) -> list[Node]:
    """With each formula (H₂O, m²) as one word, and each footnote's number or icon as a mark."""
    nodes: list[Node] = []
    formula_end = -1
    for node in run:
        if isinstance(node, Text) and node.span.start == formula_end:
            length = _length(_WORD_START.match(source[node.span]))
            formula_end += length
            nodes[-1] = Opaque(Range(nodes[-1].span.start, formula_end), is_word=True)
            nodes.append(Text(Range(formula_end, node.span.end), node.text[length:]))
        elif not isinstance(node, TagPair):
            nodes.append(node)
        elif (start := _formula_start(source, nodes, node, formula_end)) is not None:
            formula_end = node.span.end
            _cut_at(nodes, start)
            nodes.append(Opaque(Range(start, formula_end), is_word=True))
        elif _is_ordinal_ending(nodes, node):  # "1st" may become "first", with nothing to raise
            nodes.append(Text(node.span, plain_text([node])))
        elif _is_aside(node):
            nodes.append(Opaque(node.span))
        else:
            nodes.append(node._replace(children=without_notation(source, node.children)))
    return nodes


def _formula_start(
    source: Source, before: list[Node], pair: TagPair, formula_end: int
) -> int | None:
    if pair.name not in ("sub", "sup") or not all(isinstance(n, Text) for n in pair.children):
        return None
    if pair.span.start == formula_end:
        return next(node for node in reversed(before) if isinstance(node, Opaque)).span.start
    if not (before and isinstance(before[-1], Text)):
        return None
    base, index = _WORD_END.search(source[before[-1].span][-30:]), plain_text([pair])
    if not base or len(index) > 4 or _is_bracketed(index):
        return None
    is_power = _TAKES_EXPONENT.fullmatch(base[0]) and not _ORDINAL.fullmatch(index)
    return pair.span.start - len(base[0]) if pair.name == "sub" or is_power else None


def _cut_at(nodes: list[Node], offset: int) -> None:
    while nodes and nodes[-1].span.start >= offset:
        nodes.pop()
    if nodes and isinstance(last := nodes[-1], Text) and last.span.end > offset:
        nodes[-1] = Text(Range(last.span.start, offset), last.text[: offset - last.span.end])


def _is_ordinal_ending(before: list[Node], pair: TagPair) -> bool:
    if pair.name != "sup" or not plain_text(before[-1:])[-1:].isdigit():
        return False
    return (
        len(pair.children) == 1
        and isinstance(pair.children[0], Text)
        and bool(_ORDINAL.fullmatch(pair.children[0].text))
    )


def _is_aside(pair: TagPair) -> bool:
    if not pair.children:
        return True
    text = plain_text([pair]).strip()
    return pair.name == "sup" and (not has_letters([pair]) or _is_bracketed(text))


def _is_bracketed(text: str) -> bool:
    return text.startswith("[") and text.endswith("]")


def _length(match: re.Match[str] | None) -> int:
    return len(match[0]) if match else 0
