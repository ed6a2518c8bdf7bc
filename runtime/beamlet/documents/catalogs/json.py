"""JSON locale files, nested or flat: string values only, in the file's own order and layout."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Self

from beamlet.documents.catalogs.entry import Catalog, Entry, Outcome
from beamlet.documents.catalogs.tree import Member, TreeCatalog, with_plural_forms
from beamlet.documents.document import Context
from beamlet.documents.editing.json import JsonValue, parse_json, string_of
from beamlet.documents.editing.source import Source
from beamlet.documents.messages.syntaxes import SYNTAXES
from beamlet.languages.plurals import CATEGORIES
from beamlet.ranges import Range
from beamlet.text.segment import Segment

_LOCALE = "@@locale"  # in Flutter's ARB files


def read(source: Source, context: Context) -> Catalog:
    return _Locale(source, context)


class _Locale(TreeCatalog):
    def __init__(self, source: Source, context: Context) -> None:
        root = parse_json(source)
        self._locale = root.by_key().get(_LOCALE)
        if (
            self._locale
            or context.name.lower().endswith(".arb")
            or '"defaultMessage"' in source.text
        ):
            self.syntaxes = SYNTAXES["icu"]
        if self._locale and context.is_existing:
            self.languages = None, self._locale.text
        super().__init__(source, _member(source, root, {}, context), context)

    def written(self, member: Member, text: Segment) -> str:
        value: JsonValue = member.handle
        name = self.source[Range(value.start, value.span.start)]
        if member.model:
            name = self._dump(member.key) + name[name.rindex('"') + 1 :]
        return name + self._dump(text.text)

    def separator(self, parent: Member) -> str:
        """A comma, and the spacing that the file has before a member."""
        start = parent.members[-1].span.start if parent.members else parent.inside
        before = self.source.text[max(start - 200, 0) : start]
        return "," + before[len(before.rstrip()) :]

    def write(
        self, outcomes: Mapping[Entry, Outcome], existing: Self | None, obsolete: Sequence[Entry]
    ) -> str:
        text, language = super().write(outcomes, existing, obsolete), self.context.target_language
        if not (self._locale and language) or (existing and existing._locale):
            return text
        start, end = parse_json(Source(text)).by_key()[_LOCALE].span
        return text[:start] + json.dumps(language.replace("-", "_")) + text[end:]

    def _dump(self, text: str) -> str:
        return json.dumps(text, ensure_ascii=self._is_all_escaped)

    @cached_property
    def _is_all_escaped(self) -> bool:
        """Whether the file writes `é` as `\\u00e9`."""
        text = self.source.text
        return text.isascii() and bool(re.search(r"\\u(?!00[0-7])", text))


def _member(
    source: Source, value: JsonValue, siblings: Mapping[str | int, JsonValue], context: Context
) -> Member:
    member = Member(str(value.key), Range(value.start, value.span.end), handle=value)
    member.is_blank = not value.members and source[value.span] in ('""', "null", "{}", "[]")
    if (owner := _described(value, siblings)) is not None:
        member.describes = owner or None
    elif value.bracket:
        own = value.by_key()
        members = [_member(source, each, own, context) for each in value.members]
        member.members = _with_plurals(members, context)
        member.inside, member.is_list = value.span.start + 1, value.bracket == "["
        member.is_blank = not members
    elif value.text:
        member.text = Segment(string_of(source, value))
    return member


def _with_plurals(members: list[Member], context: Context) -> list[Member]:
    """i18next's are `files_one` and `files_other`. Rails' and others' are `one` and `other`."""
    plurals: dict[str, dict[str, Member]] = defaultdict(dict)
    for member in members:
        stem, joint, category = member.key.rpartition("_")
        if category in CATEGORIES and member.text is not None and not stem.endswith("_ordinal"):
            plurals[stem + joint][category] = member
    whole = {
        stem: forms
        for stem, forms in plurals.items()
        if ("one" in forms or context.is_existing) and (stem or len(forms) == len(members) > 1)
    }
    return with_plural_forms(members, whole, context)


def _described(member: JsonValue, siblings: Mapping[str | int, JsonValue]) -> str | None:
    """For metadata, the key that it is about, if any: in ARB, MediaWiki, FormatJS and
    extensions."""
    key = str(member.key)
    if key.startswith("@@") or key in ("$schema", "@metadata"):
        return ""
    if "defaultMessage" in siblings and key in ("id", "description", "file"):
        return ""
    if key.startswith("@") and member.bracket == "{" and key[1:] in siblings:
        return key[1:]
    is_nested = member.bracket == "{" and all(each.bracket == "{" for each in member.members)
    if "message" in siblings and key == "placeholders" and is_nested:
        return "message"
    return None
