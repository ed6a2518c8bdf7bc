"""Word's fields (page numbers, references, links), which are spread over several runs."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from beamlet.documents.editing.xml import Element
from beamlet.ranges import Range


class WordField(NamedTuple):
    opening: Range  # its runs up to the separator, which hold the instruction
    result: Sequence[Element]
    closing: Range
    is_link: bool


def gather_fields(elements: Sequence[Element]) -> Iterator[Element | WordField]:
    """With the runs of each field gathered, if it begins and ends among these elements."""
    ends: dict[int, tuple[int, int]] = {}
    unclosed: list[list[int]] = []
    for index, element in enumerate(elements):
        for kind in _field_characters(element):
            if kind == "begin":
                unclosed.append([index])
            elif unclosed and kind == "separate":
                unclosed[-1].append(index)
            elif unclosed and kind == "end":
                begin, *separators = unclosed.pop()
                ends[begin] = min(separators, default=index), index
    index = 0
    while index < len(elements):
        separator, end = ends.get(index, (index, index))
        head, last = elements[index : separator + 1], elements[end]
        # Text or another field in the same runs could not be moved along with this one.
        if index in ends and not any(map(_is_shared, (elements[index], last))):
            code = "".join(part.text for run in head for part in run.elements("instrText"))
            result = elements[separator + 1 : end]
            is_link = (
                bool(result) and code.split()[:1] == ["HYPERLINK"] and not _is_shared(head[-1])
            )
            yield WordField(
                Range(head[0].span.start, head[-1].span.end), result, last.span, is_link
            )
            index = end + 1
        else:
            yield elements[index]
            index += 1


def _field_characters(run: Element) -> list[str]:
    return [part.attributes.get("fldCharType", "") for part in run.elements("fldChar")]


def _is_shared(run: Element) -> bool:
    return bool(run.elements("t")) or len(run.elements("fldChar")) > 1
