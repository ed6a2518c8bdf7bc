"""Lines and table rows, streamed from a plain or gzipped file as spreadsheets save it."""

import csv
import gzip
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from beamlet.errors import InputError
from beamlet.io.decoding import binary_kind, decode, split_lines

_CHUNK_BYTES = 1 << 16
_GZIP_MAGIC = b"\x1f\x8b"
_PREVIEW_LINES = 200
_SEPARATORS = "\t;,|"  # a tie goes to the first
SEPARATOR_LINE = re.compile(r"sep=(.)", re.IGNORECASE)  # Excel's way to name one
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')
_TWO_QUOTATIONS = re.compile(r'"[^"]+[.?!]""[^"]+"')  # "Why?""Because."


class Row(NamedTuple):
    line: int  # where the row starts, counted from 1
    cells: list[str]  # without surrounding spaces
    separator: str = "\t"

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """Every line of a file, blank ones too, without its line end."""
    chunks = read_unpacked(path)
    head = next(chunks, b"")
    if kind := binary_kind(head, encoding):
        raise InputError(f"{path}: this is {kind}")
    texts = decode(chain([head], chunks), str(path), encoding)
    first = next(texts)
    texts = chain([first], texts)
    if "\r" in first[:-1] and "\n" not in first:  # Excel's "Macintosh" formats
        texts = (text.replace("\r", "\n") for text in texts)
    for lines in split_lines(texts, str(path)):
        yield from lines


def read_rows(path: Path, encoding: str = "utf-8") -> Iterator[Row]:
    """The rows of a TSV or CSV file, header included, that have anything in them."""
    lines = read_lines(path, encoding)
    preview = list(islice(lines, _PREVIEW_LINES))
    if preview and (named := SEPARATOR_LINE.fullmatch(preview[0])):
        separator, preview[0] = named[1], ""
    else:
        separator = choose_separator(preview, ".tsv" in path.name.lower())
    if separator == "\t" and not _quotes_like_csv(preview):
        rows = _split_at_tabs(chain(preview, lines))
    else:
        rows = _parse_csv(chain(preview, lines), separator, path)
    yield from (row for row in rows if any(row.cells))


def read_unpacked(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP_MAGIC) else file
            while chunk := stream.read(_CHUNK_BYTES):
                yield chunk
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged or incomplete gzip file ({error})") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def choose_separator(lines: list[str], is_named_tsv: bool) -> str:
    """The one that splits most lines alike. Sentences have too many commas for `csv.Sniffer`."""
    with_tabs = sum("\t" in line for line in lines)
    if with_tabs and is_named_tsv:
        return "\t"
    votes = {separator: _rows_alike(lines, separator) for separator in _SEPARATORS[1:]}
    votes["\t"] = with_tabs
    return max(_SEPARATORS, key=votes.__getitem__)


def _rows_alike(lines: list[str], separator: str) -> int:
    """How many rows have the most common number of cells, of two or more."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):  # the real reading reports it, with its line
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            widths[len(cells)] += len(cells) > 1
    return max(widths.values(), default=0)


def _quotes_like_csv(lines: list[str]) -> bool:
    """Whether a TSV wraps every cell in quotation marks or, as Excel does, all with a comma."""
    cells = (cell for line in lines if "\t" in line for cell in line.split("\t"))
    texts = [cell for cell in cells if cell and not cell.isdigit()]
    if any("," in cell for cell in texts):
        texts = [cell for cell in texts if "," in cell or '"' in cell]
    return bool(texts) and all(map(_QUOTED_CELL.fullmatch, texts))


def _split_at_tabs(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        yield Row(number, [_unescape(cell).strip() for cell in line.split("\t")])


def _unescape(cell: str) -> str:
    """Quotation marks in TSV are text, unless a spreadsheet doubled them and wrapped the cell."""
    if '""' in cell and _QUOTED_CELL.fullmatch(cell) and not _TWO_QUOTATIONS.fullmatch(cell):
        return cell[1:-1].replace('""', '"')
    return cell


def _parse_csv(lines: Iterable[str], separator: str, path: Path) -> Iterator[Row]:
    ended = (line.rstrip(" ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    try:
        for cells in reader:
            yield Row(start, [cell.replace("\n", " ").strip() for cell in cells], separator)
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{path}, line {start}: not valid CSV ({error}); a cell with quotation marks "
            "must be wrapped in them, with its own doubled"
        ) from error
