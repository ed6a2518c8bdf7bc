"""JSON locale files, nested or flat: string values only, in the file's own order and layout."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from beamlet.documents.catalogs.json.syntax import JsonValue, parse_json
from beamlet.documents.catalogs.plural_categories import CATEGORIES, as_singular, plural_sources
from beamlet.documents.document import Context, Document, MalformedError, Unit
from beamlet.documents.editing.edits import Edit, EditedDocument, fixed_edit
from beamlet.documents.editing.source import Source
from beamlet.documents.messages.message import Message
from beamlet.languages.codes import serves
from beamlet.ranges import Range

_LOCALE = "@@locale"  # in Flutter's ARB files
_SURROGATE = re.compile("[\ud800-\udfff]")


def parse(source: Source, context: Context) -> Document[str]:
    root = parse_json(source)
    old = parse_json(context.existing) if context.existing else None
    return EditedDocument(source, _Locale(source, context).edits(root, old))


class _Locale:
    """Walks the input beside the existing output, whose value at the same place is `old`."""

    def __init__(self, source: Source, context: Context) -> None:
        self._source, self._context = source, context
        self._existing = context.existing or Source("")

    def edits(self, value: JsonValue, old: JsonValue | None) -> Iterator[Edit]:
        if old and self._is_blank(old):
            old = None
        if old and old.bracket != value.bracket:
            self._warn(value, "the existing output has another kind of value here, which is kept")
        if old and not value.bracket == old.bracket != "":
            yield fixed_edit(value.span, self._existing[old.span])
        elif value.bracket:
            yield from self._member_edits(value, old)
        elif value.text is not None:
            yield self._translation(value, value.span)

    def _member_edits(self, parent: JsonValue, old: JsonValue | None) -> Iterator[Edit]:
        members, old_members = parent.by_key(), old.by_key() if old else {}
        if old and parent.bracket == "[" and len(members) != len(old_members):
            self._warn(parent, "the existing output's list has another length: check its order")
        plurals = dict(self._plural_forms(members))
        for key in plurals.keys() & old_members.keys():
            if self._is_blank(old_members[key]):
                del old_members[key]
        for member in parent.members:
            previous = old_members.get(member.key)
            if member.key == _LOCALE:
                yield from self._locale_edits(member, previous)
            elif _is_metadata(member, members):
                if previous:
                    yield fixed_edit(member.span, self._existing[previous.span])
            elif member.key in plurals and not previous:
                edit = self._translation(plurals[member.key], member.span)
                yield as_singular(edit) if str(member.key).endswith("_one") else edit
            else:
                yield from self.edits(member, previous)

        separator = self._separator(parent)
        for key, form in plurals.items():
            if key not in members and key not in old_members:
                name = json.dumps(key, ensure_ascii=False)
                yield self._translation(form, Range(form.start, form.start), f"{name}: ", separator)
        # What only the existing output has stays, after the member that it followed.
        place = parent.members[0].span.end if parent.members else parent.span.start + 1
        for key, member in old_members.items():
            if key in members:
                place = members[key].span.end
            else:
                is_first = not members and member is next(iter(old_members.values()))
                text = self._existing[Range(member.start, member.span.end)]
                yield fixed_edit(Range(place, place), text if is_first else separator + text)

    def _plural_forms(
        self, members: dict[str | int, JsonValue]
    ) -> Iterator[tuple[str | int, JsonValue]]:
        """Each key of i18next's (`files_one`) that the language needs, and what to translate."""
        forms: dict[str, dict[str, str]] = defaultdict(dict)
        for key, member in members.items():
            stem, _, category = str(key).rpartition("_")
            if stem and category in CATEGORIES and member.text:
                forms[stem][category] = member.text
        for stem, texts in forms.items():
            if "one" in texts:
                for category, form in plural_sources(texts, self._context.target_language).items():
                    yield f"{stem}_{category}", members[f"{stem}_{form}"]

    def _translation(
        self, value: JsonValue, span: Range, before: str = "", after: str = ""
    ) -> Edit:
        line, original = self._source.line_at(value.span.start), value.text or ""
        if _SURROGATE.search(original):
            raise MalformedError(line, "half of a surrogate pair, which is not a character")
        message = Message(original)

        def write(*translations: str) -> list[str]:
            text = message.join(translations)
            if text == original or not text.strip():
                return [before, self._source[value.span], after]
            return [before, json.dumps(text, ensure_ascii=self._is_all_escaped), after]

        return Edit(span, [Unit(line, text) for text in message.texts], write)

    def _locale_edits(self, member: JsonValue, old: JsonValue | None) -> Iterator[Edit]:
        language = self._context.target_language
        if old and old.text and language and not serves(language, old.text):
            problem = (
                f"the existing output is in {old.text}, but the model's language is {language}"
            )
            raise MalformedError(None, problem)
        if locale := (old and old.text) or (language and language.replace("-", "_")):
            yield fixed_edit(member.span, json.dumps(locale))

    def _is_blank(self, old: JsonValue) -> bool:
        return self._existing[old.span] in ('""', "null", "{}", "[]")

    def _separator(self, parent: JsonValue) -> str:
        """A comma, and the spacing that the file has before a member."""
        start = parent.members[-1].start if parent.members else parent.span.start
        before = self._source.text[max(start - 200, 0) : start]
        return "," + before[len(before.rstrip()) :]

    @cached_property
    def _is_all_escaped(self) -> bool:
        """Whether the file writes `é` as `\\u00e9`."""
        text = self._source.text
        return text.isascii() and bool(re.search(r"\\u(?!00[0-7])", text))

    def _warn(self, value: JsonValue, message: str) -> None:
        self._context.warn(self._source.line_at(value.start), message)


def _is_metadata(member: JsonValue, siblings: dict[str | int, JsonValue]) -> bool:
    """Notes, ids and placeholders in ARB, MediaWiki, FormatJS and browser extensions."""
    key = str(member.key)
    if key.startswith("@@") or key == "$schema":
        return True
    if "defaultMessage" in siblings and key in ("id", "description", "file"):
        return True
    if key.startswith("@"):
        return member.bracket == "{" and (key[1:] in siblings or key == "@metadata")
    is_nested = all(placeholder.bracket == "{" for placeholder in member.members)
    return key == "placeholders" and "message" in siblings and member.bracket == "{" and is_nested
