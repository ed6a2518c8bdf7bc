"""What CSV and TSV share. Each cell that is not translated keeps its bytes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from beamlet.documents.document import Context, Document, MalformedError, Unit
from beamlet.documents.fields import is_chosen, matches
from beamlet.io.decoding import MAX_LINE_CHARACTERS
from beamlet.io.tables import SEPARATOR_LINE, choose_separator
from beamlet.text.segment import SegmentTranslation

_ROWS_IN_PART = 4096
_MAX_TITLE_ROWS, _PREVIEW_ROWS, _PREVIEW_LINES = 5, 50, 200
_NULLS = {"NULL", "null", "NA", "N/A", "n/a", "NaN", "nan", "\\N", "#N/A"}
_FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r", "＝", "＋", "－", "＠")
_QUOTED = re.compile(r'( *)"((?:[^"]++|"")*+)"( *)')
_LINE_END = re.compile(r"\r\n|\r|\n")


class _Row(NamedTuple):
    line: int
    cells: list[str]  # as they are written
    end: str

    @property
    def values(self) -> list[str]:
        return [_value(cell).strip() for cell in self.cells]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.values))


def parse_table(
    texts: Iterable[str], name: str, context: Context, is_tsv: bool
) -> Iterator[Document[str]]:
    texts, head = iter(texts), ""
    while len(_LINE_END.findall(head)) < _PREVIEW_LINES and len(head) < MAX_LINE_CHARACTERS:
        if (text := next(texts, None)) is None:
            break
        head += text
    lines = _LINE_END.split(head)[:_PREVIEW_LINES]
    named = SEPARATOR_LINE.fullmatch(lines[0])
    separator = named[1] if named else choose_separator(lines, is_tsv)
    if _is_one_column(lines, separator, context.fields) or not (named or separator in head):
        separator = "\t" if is_tsv else ","
    rows = _rows(chain([head], texts), separator)
    preview = list(islice(rows, _PREVIEW_ROWS))
    table = _Table(preview, bool(named), separator, context)
    rows, lead = chain(preview, rows), "\ufeff" * context.wants_bom
    while part := list(islice(rows, _ROWS_IN_PART)):
        yield _Rows(table, part, lead)
        lead = ""


def _is_one_column(lines: Sequence[str], separator: str, fields: Sequence[str]) -> bool:
    """Whether the first line is just the field, and no title above a header that has it too."""
    first, *others = (
        [cell.strip('" ').casefold() for cell in line.split(separator)]
        for line in lines[: _MAX_TITLE_ROWS + 1]
    )
    is_field = first == [field.casefold() for field in fields]
    return is_field and len(first) == 1 and not any(first[0] in cells for cells in others)


class _Table:
    def __init__(
        self, preview: list[_Row], names_separator: bool, separator: str, context: Context
    ) -> None:
        self.separator, self.context = separator, context
        rows = [row for row in preview[names_separator:] if row.filled]
        self.header: _Row | None = None
        self.columns: list[int] = []
        self.first_line, self.width = (
            1 + names_separator,
            max((len(r.cells) for r in rows), default=0),
        )
        if not rows:
            return
        if context.fields and all(map(str.isdecimal, context.fields)) and not self._named(rows[0]):
            self.columns = sorted({int(field) - 1 for field in context.fields})
            if not 0 <= self.columns[0] <= self.columns[-1] < self.width:
                raise MalformedError(None, f"`fields` counts from 1 to {self.width} here")
            return
        # A title above the header is one cell, or a sentence that lacks the fields.
        least = min(2, max(row.filled for row in rows))
        candidates = [row for row in rows[: _MAX_TITLE_ROWS + 1] if row.filled >= least] or rows
        self.header = next(filter(self._named, [*candidates, rows[0]]), candidates[0])
        names = self.header.values
        self.first_line, self.width = self.header.line + 1, len(names)
        self.columns = [
            n
            for n, name in enumerate(names)
            if is_chosen(name, context.fields, context.skip_fields)
        ]
        patterns = (*context.fields, *context.skip_fields)
        unknown = [p for p in patterns if not any(matches(name, [p]) for name in names)]
        if unknown or not (patterns and self.columns):
            problem = (
                f"no field matches {unknown[0]!r}"
                if unknown
                else "choose what to translate with `fields`"
            )
            raise MalformedError(
                None, f"{problem}. The fields are: {', '.join(filter(None, names))}"
            )
        if context.bilingual and (taken := set(self.new_names) & set(names)):
            raise MalformedError(self.header.line, f"there is a field {min(taken)!r} already")

    @property
    def new_names(self) -> list[str]:
        names = self.header.values if self.header else []
        return [f"{names[n]}_{self.context.target_language or 'translated'}" for n in self.columns]

    def _named(self, row: _Row) -> bool:
        patterns = (*self.context.fields, *self.context.skip_fields)
        return bool(patterns) and all(
            any(matches(name, [p]) for name in row.values) for p in patterns
        )

    def written(self, text: str, like: str) -> str:
        """Quoted if the cell that it replaces was, or if it must be."""
        quoted = _QUOTED.fullmatch(like)
        signs = "\n\r" + self.separator + '"' * (self.separator != "\t")
        if quoted or text.startswith('"') or any(sign in text for sign in signs):
            before, after = (quoted[1], quoted[3]) if quoted else ("", "")
            return before + '"' + text.replace('"', '""') + '"' + after
        return text


class _Rows:
    def __init__(self, table: _Table, rows: list[_Row], lead: str) -> None:
        self._table, self._rows, self._lead = table, rows, lead
        self._cells = [(row, column) for row in rows for column in self._text_columns(row)]
        self.units = [Unit(row.line, _value(row.cells[column])) for row, column in self._cells]

    def _text_columns(self, row: _Row) -> Iterator[int]:
        table = self._table
        if row.line < table.first_line:
            return
        if len(row.cells) > table.width and any(row.values[table.width :]):
            raise MalformedError(
                row.line,
                f"{len(row.cells)} columns where other rows have {table.width}; "
                f"put quotation marks around a cell that holds {table.separator!r}",
            )
        for column in table.columns:
            text = _value(row.cells[column]).strip() if column < len(row.cells) else ""
            if text not in _NULLS and not text.startswith("=") and any(map(str.isalpha, text)):
                yield column

    def render(self, translations: Sequence[SegmentTranslation]) -> str:
        table, new = self._table, dict[tuple[int, int], str]()
        for (row, column), unit, result in zip(self._cells, self.units, translations, strict=True):
            if result.text != unit.text:
                text = _as_text(result.text, unit.text)
                new[row.line, column] = table.written(text, row.cells[column])
        lines = [self._lead]
        for row in self._rows:
            cells = [new.get((row.line, column), cell) for column, cell in enumerate(row.cells)]
            if table.context.bilingual and row is table.header:
                pairs = zip(table.new_names, table.columns, strict=True)
                cells += [table.written(name, row.cells[column]) for name, column in pairs]
            elif table.context.bilingual and row.line >= table.first_line and row.filled:
                padding = [""] * (table.width - len(cells))
                cells = [
                    *row.cells[: table.width],
                    *padding,
                    *((cells + padding)[n] for n in table.columns),
                ]
            lines.append(table.separator.join(cells) + row.end)
        return "".join(lines)


def _as_text(translation: str, source: str) -> str:
    """An apostrophe keeps a spreadsheet from running it as a formula.

    A sign that the source began with, as `@name` and `- item` do, is the user's own data.
    """
    sign = translation.lstrip(" ")[:1]
    return "'" * (sign in _FORMULA_SIGNS and sign != source.lstrip(" ")[:1]) + translation


def _value(cell: str) -> str:
    quoted = _QUOTED.fullmatch(cell) if '"' in cell else None
    return quoted[2].replace('""', '"') if quoted else cell


def _rows(texts: Iterable[str], separator: str) -> Iterator[_Row]:
    sign, line, rest = re.escape(separator), 1, ""
    inside = '[^"\\t]' if separator == "\t" else '[^"]'
    quoted = rf' *"(?:{inside}++|"")*+'
    for text in chain(texts, [None]):
        rest += text or ""
        # In TSV, a quotation mark that does not wrap a cell is text.
        unquoted = '(?! *")' if separator != "\t" else "" if text is None else rf"(?!{quoted}\Z)"
        cell = rf'{quoted}" *(?=[{sign}\r\n]|\Z)|{unquoted}[^{sign}\r\n]*+'
        ending = r"\r\n|\n|\r|\Z" if text is None else r"\r\n|\n|\r(?!\Z)"
        row = re.compile(rf"((?>{cell})(?:{sign}(?>{cell}))*+)({ending})")
        cells, place = re.compile(rf"({cell}){sign}"), 0
        while place < len(rest) and (found := row.match(rest, place)):
            own = (
                cells.findall(found[1] + separator)
                if '"' in found[1]
                else found[1].split(separator)
            )
            yield _Row(line, own, found[2])
            line, place = line + max(1, found[0].count("\n")), found.end()
        rest = rest[place:]
        if len(rest) > MAX_LINE_CHARACTERS or (text is None and rest):
            problem = "a cell with quotation marks must be wrapped in them, with its own doubled"
            too_long = f"a row is longer than the limit of {MAX_LINE_CHARACTERS:,} characters"
            raise MalformedError(line, f"not valid CSV: {problem}" if '"' in rest else too_long)
