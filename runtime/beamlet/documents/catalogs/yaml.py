"""YAML locale files, Rails' and plain. Comments, anchors and the style of quoting stay."""

import re
from collections.abc import Mapping, Sequence
from typing import Self

from beamlet.documents.catalogs.entry import Catalog, Entry, Outcome
from beamlet.documents.catalogs.tree import Member, TreeCatalog, with_plural_forms
from beamlet.documents.document import Context, MalformedError
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.yaml import YamlValue, parse_yaml, write_scalar
from beamlet.languages.plurals import CATEGORIES
from beamlet.ranges import Range
from beamlet.text.segment import Segment

_REST_OF_LINE = re.compile(r"(?:[ \t]++#.*)?")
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
        return "\n" + " " * (start - self.source.text.rfind("\n", 0, start) - 1)

    def moved(self, text: str, member: Member, separator: str) -> str:
        start = member.span.start
        column = start - self.source.text.rfind("\n", 0, start) - 1
        is_block = separator.startswith("\n")
        return re.sub(rf"\n {{{column}}}(?=.)", separator, text) if is_block else text

    def with_name(self, member: Member, text: str, name: str) -> str:
        """Unquoted, Norwegian's `no` would be read as false."""
        is_bare = name == "no" and text[0] not in "'\""
        return super().with_name(member, text, f'"{name}"' if is_bare else name)

    def write(
        self, outcomes: Mapping[Entry, Outcome], existing: Self | None, obsolete: Sequence[Entry]
    ) -> str:
        text = super().write(outcomes, existing, obsolete)
        try:
            parse_yaml(Source(text))
        except MalformedError as error:
            problem = f"the input's new keys do not fit into the existing output ({error.problem})"
            raise MalformedError(None, problem) from error
        return text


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
    member.is_optional = (
        value.style == "*"
        and context.existing is not None
        and (f"&{source[value.span][1:]}" not in context.existing.text)
    )
    if value.members is not None:
        member.is_list = any(isinstance(each.key, int) for each in value.members)
        members = [_member(source, each, context, member.is_list) for each in value.members]
        forms = {m.key: m for m in members if m.key in CATEGORIES and m.text is not None}
        if len(forms) == len(members) and "other" in forms and (forms.keys() - {"other"}):
            members = with_plural_forms(members, forms, "", context)
        member.members = members
    elif value.text:
        member.text = Segment(value.text)
    return member
