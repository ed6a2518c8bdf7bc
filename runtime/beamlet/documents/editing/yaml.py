"""YAML values, each with its place in the file, read with PyYAML's parser."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from beamlet.documents.document import MalformedError
from beamlet.documents.editing.inline import check_nesting
from beamlet.documents.editing.source import Source
from beamlet.ranges import Range

MAX_VALUES = 500_000

_STRING = "tag:yaml.org,2002:str"
_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")  # an anchor and a tag
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_SYMBOL = re.compile(r":\w+")  # Ruby's, as in `order: [:day, :month]`


@dataclass(slots=True)
class YamlValue:
    key: str | int  # its name in a mapping, or its index in a sequence
    name: Range  # empty in a sequence
    span: Range  # without its anchor, or the line breaks that end a block
    text: str | None = None  # of a string
    style: str = ""  # the quote or the | or > of a scalar, the bracket of a flow, * for an alias
    members: "list[YamlValue] | None" = None
    is_in_flow: bool = False
    head: str = ""  # of a block scalar: its first line, and the indentation of the next


def parse_yaml(source: Source) -> YamlValue:
    """The root of a file's one document. Aliases are not expanded, and no tag is run."""
    if sum(map(source.text.count, "\n,")) > 2 * MAX_VALUES:
        raise MalformedError(None, f"more values than the limit of {MAX_VALUES:,}")
    try:
        return _Builder(source).build(yaml.parse(source.text, yaml.SafeLoader))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise MalformedError(line, f"not valid YAML: {error.problem}") from error
    except yaml.reader.ReaderError as error:
        raise MalformedError(source.line_at(error.position), "a control character") from error


def write_scalar(value: YamlValue, text: str, end: str = "") -> str:
    """In the style of `value` if that can hold the text, and else in double quotes."""
    text += end
    is_simple = not _UNPRINTABLE.search(text)
    written = None
    if value.style in ("|", ">") and is_simple:
        indent = value.head.partition("\n")[2]
        lines = text.rstrip("\n")
        lines = re.sub(r"(?<=\S)\n(?=\n*\S)", "\n\n", lines) if value.style == ">" else lines
        written = value.head + re.sub(r"\n(?=.)", f"\n{indent}", lines)
    elif value.style in ("'", "") and is_simple and "\n" not in text:
        written = "'" + text.replace("'", "''") + "'" if value.style else text
    if written and _reads_as(written, value.is_in_flow) == text:
        return written
    quoted = json.dumps(text, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)


def _reads_as(written: str, is_in_flow: bool) -> str | None:
    try:
        root = parse_yaml(Source(f"[{written}]" if is_in_flow else f"key: {written}\n"))
    except MalformedError:
        return None
    return root.members[0].text if root.members and len(root.members) == 1 else None


class _Builder:
    def __init__(self, source: Source) -> None:
        self._source, self._resolver = source, yaml.resolver.Resolver()
        self._anchors: set[str] = set()

    def build(self, events: Iterator[yaml.Event]) -> YamlValue:
        roots = [self._value(e, events, 0) for e in events if isinstance(e, yaml.NodeEvent)]
        if roots[1:]:
            line = self._source.line_at(roots[1].span.start)
            raise MalformedError(line, "a second YAML document: give each a file of its own")
        return roots[0] if roots else YamlValue("", Range(0, 0), Range(0, 0))

    def _value(self, event: yaml.NodeEvent, events: Iterator[yaml.Event], depth: int) -> YamlValue:
        start, end = _span(event)
        line = self._source.line_at(start)
        value = YamlValue("", Range(start, start), Range(start, end))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise MalformedError(line, f"not valid YAML: no anchor is named {event.anchor}")
            value.style = "*"
            return value
        self._anchors.add(event.anchor or "")
        if isinstance(event, yaml.ScalarEvent):
            self._read_scalar(event, value)
            return value
        check_nesting(depth, line)
        assert isinstance(event, yaml.CollectionStartEvent)
        is_mapping = isinstance(event, yaml.MappingStartEvent)
        value.style, value.members = "[{"[is_mapping] * bool(event.flow_style), []
        while isinstance(following := next(events), yaml.NodeEvent):
            member = self._value(following, events, depth + 1)
            member.key = len(value.members)
            if is_mapping:
                name, key = member.span, getattr(following, "value", self._source[member.span])
                member = self._value(next(events), events, depth + 1)  # type: ignore[arg-type]
                member.key, member.name = key, name
            member.is_in_flow = bool(event.flow_style)
            value.members.append(member)
        end = _span(following).end if event.flow_style else value.members[-1].span.end
        value.span = Range(start, end)
        return value

    def _read_scalar(self, event: yaml.ScalarEvent, value: YamlValue) -> None:
        written = self._source[value.span]
        properties = _PROPERTIES.match(written)
        start = value.span.start + (properties.end() if properties else 0)
        value.span = Range(start, max(start, value.span.start + len(written.rstrip())))
        value.style = event.style or ""
        if head := re.match(r"[|>].*\n+ *", self._source[value.span]):
            value.head = re.sub(r"\n+", "\n", head[0])
        tag = event.tag or self._resolver.resolve(yaml.ScalarNode, event.value, event.implicit)  # type: ignore[no-untyped-call]
        if tag in (_STRING, "!") and (value.style or not _SYMBOL.fullmatch(event.value)):
            value.text = event.value


def _span(event: yaml.Event) -> Range:
    assert event.start_mark and event.end_mark  # noqa: PT018
    return Range(event.start_mark.index, event.end_mark.index)
