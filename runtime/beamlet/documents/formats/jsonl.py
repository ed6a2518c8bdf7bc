"""JSON lines: one record on each line, of which the chosen strings are translated in place."""

import json
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple

from beamlet.documents.document import Context, Document, MalformedError, Unit
from beamlet.documents.editing.edits import Edit, EditedDocument
from beamlet.documents.editing.json import JsonValue, parse_json, string_of
from beamlet.documents.editing.source import Source
from beamlet.documents.fields import is_chosen, matches
from beamlet.io.decoding import split_lines
from beamlet.io.jsonl import json_line
from beamlet.ranges import Range
from beamlet.text.segment import SegmentTranslation

_MAX_NAMES = 200  # that are remembered, for an error to list
_ESCAPED = re.compile(r"\\u(?!00[0-7])")


def parse_stream(texts: Iterable[str], name: str, context: Context) -> Iterator[Document[str]]:
    records, first = _Records(context), 1
    for lines in split_lines(texts, name, keeps_cr=True):
        documents = [records.read(line, number) for number, line in enumerate(lines, first)]
        if not (context.fields or context.skip_fields) and records.names:
            raise records.error("choose what to translate with `fields`")
        yield _Part(documents, [unit for document in documents for unit in document.units])
        first += len(lines)
    if first > 1 and records.unused:
        raise records.error(f"no field matches {min(records.unused)!r}")


class _Part(NamedTuple):
    records: Sequence[EditedDocument]
    units: Sequence[Unit]

    def render(self, translations: Sequence[SegmentTranslation]) -> str:
        remaining = iter(translations)
        return "".join(
            each.render([*islice(remaining, len(each.units))]) + "\n" for each in self.records
        )


class _Records:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.names: dict[str, None] = {}
        self.unused = set(context.fields)
        self._is_chosen = lru_cache(4096)(self._choose)

    def read(self, line: str, number: int) -> EditedDocument:
        source = Source(line)
        try:
            record = parse_json(source) if line.strip() else None
            if record and record.text:
                raise MalformedError(None, 'a string has no fields: write it as {"text": …}')
            edits = list(self._edits(source, record, "", number)) if record else []
        except MalformedError as error:
            raise MalformedError(number, error.problem) from error
        return EditedDocument(source, edits)

    def error(self, problem: str) -> MalformedError:
        return MalformedError(None, f"{problem}. The fields are: {', '.join(self.names)}")

    def _choose(self, path: str) -> bool:
        if len(self.names) < _MAX_NAMES:
            self.names[path] = None
        self.unused = {pattern for pattern in self.unused if not matches(path, [pattern])}
        return is_chosen(path, self._context.fields, self._context.skip_fields)

    def _edits(self, source: Source, parent: JsonValue, path: str, line: int) -> Iterator[Edit]:
        """The items of a list have the list's own name."""
        taken = parent.by_key() if self._context.bilingual else {}
        for value in parent.members:
            is_named = parent.bracket == "{"
            own = f"{path}.{value.key}".removeprefix(".") if is_named else path
            if value.members:
                edits = list(self._edits(source, value, own, line))
            elif self._is_chosen(own) and value.text and any(map(str.isalpha, value.text)):
                write = partial(_written, source, value)
                edits = [Edit(value.span, [Unit(line, string_of(source, value))], write)]
            else:
                continue
            is_whole = is_named and not any(each.bracket == "{" for each in (value, *value.members))
            yield from (
                [self._beside(source, taken, value, edits)]
                if self._context.bilingual and is_whole and edits
                else edits
            )

    def _beside(
        self, source: Source, taken: Container[str | int], value: JsonValue, edits: list[Edit]
    ) -> Edit:
        name = f"{value.key}_{self._context.target_language or 'translated'}"
        if name in taken:
            raise MalformedError(None, f"there is a field {name!r} already")
        copy, space = (
            EditedDocument(source, edits, value.span),
            " " * (source.text[value.span.start - 1] == " "),
        )
        lead = f",{space}{json_line(name)}:{space}"
        return Edit(
            Range(value.span.end, value.span.end), copy.units, lambda *new: [lead, copy.render(new)]
        )


def _written(source: Source, value: JsonValue, result: SegmentTranslation) -> list[str] | None:
    if result.text == value.text:
        return None
    is_all_escaped = source.text.isascii() and _ESCAPED.search(source.text)
    return [json.dumps(result.text) if is_all_escaped else json_line(result.text)]
