"""YAML locale files, Rails' and plain. Comments, anchors and the style of quoting stay."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Self

from beamlet.documents.catalogs.entry import Catalog, Entry, Outcome
from beamlet.documents.catalogs.tree import Member, TreeCatalog, with_plural_forms
from beamlet.documents.document import Context, MalformedError
from beamlet.documents.editing.edits import Edit, EditedDocument, fixed_edit
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.yaml import YamlValue, parse_yaml, write_scalar
from beamlet.languages.plurals import CATEGORIES
from beamlet.ranges import Range
from beamlet.text.segment import Segment

_REST_OF_LINE = re.compile(r"(?:[ \t]++#.*)?")
_ANCHOR = re.compile(r"(\s*:)(?:\s+&([\w-]+))?")  # after a key
_DASH = re.compile(r"-\s+(?:[&!]\S*\s+)*\Z")


def read(source: Source, context: Context) -> Catalog:
    return _Locale(source, context)


class _Locale(TreeCatalog):
    def __init__(self, source: Source, context: Context) -> None:
        root = _member(source, parse_yaml(source), context, is_item=False)
        if root.is_blank:  # but for comments, perhaps
            end = len(source.text.rstrip())
            root = Member("", Range(end, end), members=[], inside=end, is_blank=not end)
        super().__init__(source, root, context)

    def written(self, member: Member, text: Segment) -> str:
        value: YamlValue = member.handle
        lead = self.source[Range(member.span.start, value.span.start)]
        if member.model:
            lead = re.sub(r"\s&\S+", "", lead.replace(member.model.key, member.key, 1))
        rest = "" if member.model else self.source[Range(value.span.end, member.span.end)]
        return lead + write_scalar(value, text.text) + rest

    def separator(self, parent: Member) -> str:
        if parent.handle and parent.handle.style:
            return ", "
        start = parent.members[0].span.start if parent.members else 0
        return "\n" + " " * _column(self.source, start)

    def moved(self, text: str, member: Member, separator: str) -> str:
        column = _column(self.source, member.span.start)
        value: YamlValue = member.handle
        if not separator.startswith("\n"):
            is_copied = value.is_in_flow or value.style == "*"
            return text if is_copied else _in_flow(" " * column + text) or text
        if value.is_in_flow:
            return "- " * isinstance(value.key, int) + text.replace("\n", f"{separator} ")
        return re.sub(rf"\n {{{column}}}(?=.)", separator, text)

    def in_place_of(self, text: str, member: Member, existing: Self, old: Member) -> str:
        comment = existing.source[Range(old.handle.span.end, old.span.end)]
        if "#" not in comment or comment.strip() in text:
            return text
        if "\n" not in text:
            return text + comment
        return comment.strip() + "\n" + " " * _column(existing.source, old.span.start) + text

    def with_name(self, member: Member, text: str, name: str) -> str:
        """Unquoted, Norwegian's `no` would be read as false."""
        is_bare = name == "no" and text[0] not in "'\""
        return super().with_name(member, text, f'"{name}"' if is_bare else name)

    def write(
        self, outcomes: Mapping[Entry, Outcome], existing: Self | None, obsolete: Sequence[Entry]
    ) -> str:
        text = super().write(outcomes, existing, obsolete)
        try:
            text = self._with_anchors(text)
            parse_yaml(Source(text))
        except MalformedError as error:
            problem = f"the input's new keys do not fit into the existing output ({error.problem})"
            raise MalformedError(None, problem) from error
        return text

    def _with_anchors(self, text: str) -> str:
        """An alias that was copied may need an anchor on a value that was there already."""
        missing = {*re.findall(r"&([\w-]+)", self.source.text)} - {*re.findall(r"&([\w-]+)", text)}
        missing &= {*re.findall(r"\*([\w-]+)", text)}
        if not missing:
            return text
        readable = re.sub(r"\*(?=([\w-]+))", lambda s: "_" if s[1] in missing else "*", text)
        root, own = parse_yaml(Source(readable)), self.root.handle
        if self.language_member() and root.members:
            root, own = root.members[0], own.members[0]
        edits = sorted(self._anchor_edits(own, root, text, missing), key=lambda edit: edit.span)
        return EditedDocument(Source(text), edits).render([])

    def _anchor_edits(
        self, own: YamlValue, written: YamlValue, text: str, missing: set[str]
    ) -> Iterator[Edit]:
        counterparts = {value.key: value for value in written.members or ()}
        for value in own.members or ():
            if other := counterparts.get(value.key):
                anchor = _ANCHOR.match(self.source.text, value.name.end)
                colon = _ANCHOR.match(text, other.name.end)
                if anchor and anchor[2] in missing and colon:
                    yield fixed_edit(Range(colon.end(1), colon.end(1)), f" &{anchor[2]}")
                yield from self._anchor_edits(value, other, text, missing)


def _column(source: Source, place: int) -> int:
    return place - source.text.rfind("\n", 0, place) - 1


def _in_flow(text: str) -> str | None:
    """A member of a block, as it is written between brackets. None if it needs an anchor."""

    def flow(value: YamlValue) -> str:
        name = f"{json.dumps(value.key, ensure_ascii=False)}: " * isinstance(value.key, str)
        if value.members is not None:
            is_list = value.style == "[" or any(isinstance(m.key, int) for m in value.members)
            return name + ("[{}]" if is_list else "{{{}}}").format(
                ", ".join(map(flow, value.members))
            )
        return name + (
            json.dumps(value.text, ensure_ascii=False) if value.text else source[value.span]
        )

    source = Source(text + "\n")
    try:
        return ", ".join(map(flow, parse_yaml(source).members or ()))
    except MalformedError:
        return None


def _member(source: Source, value: YamlValue, context: Context, is_item: bool) -> Member:
    start, end = value.name.start, value.span.end
    if is_item and not value.is_in_flow:
        dash = _DASH.search(source.text, max(0, start - 200), start)
        start = dash.start() if dash else start
    if not value.is_in_flow and (comment := _REST_OF_LINE.match(source.text, end)):
        end = comment.end()
    member = Member(str(value.key), Range(start, end), handle=value, inside=value.span.start + 1)
    member.is_blank = source[value.span] in ("", '""', "''", "~", "null", "{}", "[]")
    # Whoever wrote the existing output may have spelt out what an alias stands for.
    member.is_alias = value.style == "*"
    member.is_optional = (
        value.key == "<<"
        and context.existing is not None
        and (f"&{source[value.span][1:]}" not in context.existing.text)
    )
    if value.members is not None:
        member.is_list = any(isinstance(each.key, int) for each in value.members)
        members = [_member(source, each, context, member.is_list) for each in value.members]
        forms = {m.key: m for m in members if m.key in CATEGORIES and m.text is not None}
        if len(forms) == len(members) and "other" in forms and (forms.keys() - {"other"}):
            members = with_plural_forms(members, {"": forms}, context)
        member.members = members
    elif value.text:
        member.text = Segment(value.text)
    return member
