"""The content of a <source> or a <target> <-> a segment. A code's payload is its XML."""

import re
from collections.abc import Iterator

from beamlet.documents.editing import xml
from beamlet.documents.editing.inline import Opaque, Text
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.xml import Element
from beamlet.text.segment import Code, Part, Segment

_STARTS = {"bx": "ex", "bpt": "ept", "sc": "ec", "sm": "em"}
_ANGULAR_TAG = re.compile(r"(START|CLOSE)_(\w+?)(?:_\d+)?")
_LINE_BREAKS = {"lb", "xlf:lb", "LINE_BREAK"}
_INDENTED_LINE_BREAK = re.compile(r"(?<![ \t\n])[ \t]*+\n[ \t\n]*+(?<=[ \t])")


def read_content(source: Source, element: Element, keeps_spaces: bool = True) -> Segment:
    return Segment.of(_parts(source, element, keeps_spaces))


def write_content(segment: Segment) -> str:
    return "".join(xml.escape(p) if isinstance(p, str) else p.payload for p in segment.parts())


def fixed_order(segment: Segment) -> list[str]:
    """The codes that may not be reordered."""
    return [
        code.payload
        for code in segment.codes
        if re.search("canReorder=.(?:no|first)", code.payload)
    ]


def _parts(source: Source, parent: Element, keeps_spaces: bool) -> list[Part]:
    parts: list[Part] = []
    unclosed: list[tuple[str, int, Element]] = []
    for child in parent.children:
        if isinstance(child, Text):
            parts.append(child.text if keeps_spaces else _INDENTED_LINE_BREAK.sub(" ", child.text))
        elif isinstance(child, Opaque):
            parts.append(Code("standalone", source[child.span]))
        elif unclosed and unclosed[-1][0] == _ends(child):
            _, index, start = unclosed.pop()
            parts[index:] = _pair(start, source[start.span], parts[index + 1 :], source[child.span])
        elif child.name in ("g", "pc", "mrk", "hi") and child.children:
            inner = _parts(source, child, keeps_spaces)
            parts += _pair(child, source[child.opening], inner, source[child.closing])
        else:
            if key := _starts(child):
                unclosed.append((key, len(parts), child))
            parts.append(_single(child, source[child.span]))
    return parts


def _pair(code: Element, opening: str, inner: list[Part], closing: str) -> Iterator[Part]:
    if code.attributes.get("translate") == "no" or code.attributes.get("mtype") == "protected":
        held = Segment.of(inner)
        yield Code("placeholder", opening + write_content(held) + closing, held.spelt_out())
    else:
        name = _name(code)
        yield from (
            Code("opening", opening, f"<{name}>"),
            *inner,
            Code("closing", closing, f"</{name}>"),
        )


def _single(code: Element, written: str) -> Code:
    get = code.attributes.get
    if not _LINE_BREAKS.isdisjoint(map(get, ("ctype", "subType", "type", "id", "equiv"))):
        return Code("placeholder", written, "\n", ends_sentence=True)
    if code.name in ("x", "ph") and not (_starts(code) or _ends(code)):
        is_fixed = get("canReorder", "yes") != "yes"
        return Code("placeholder", written, f"{{{_name(code)}}}", keeps_order=is_fixed)
    return Code("standalone", written)


def _name(code: Element) -> str:
    """The same in a source and in its target."""
    get = code.attributes.get
    return re.sub(r"\W", "_", get("equiv") or get("id") or get("x") or code.text or code.name)


def _starts(code: Element) -> str | None:
    """If the code begins a span: what `_ends` gives for the code that closes it."""
    if code.name in _STARTS:
        references = map(code.attributes.get, ("rid", "id", "i"))
        return f"{_STARTS[code.name]} {next(filter(None, references), None)}"
    return _angular_tag(code, "START")


def _ends(code: Element) -> str | None:
    if code.name in _STARTS.values():
        references = map(code.attributes.get, ("startRef", "rid", "id", "i"))
        return f"{code.name} {next(filter(None, references), None)}"
    return _angular_tag(code, "CLOSE")


def _angular_tag(code: Element, edge: str) -> str | None:
    """Angular writes `<b>` and `</b>` as two placeholders, START_BOLD_TEXT and CLOSE_BOLD_TEXT."""
    match = _ANGULAR_TAG.fullmatch(code.attributes.get("id", ""))
    return match[2] if match and match[1] == edge else None
