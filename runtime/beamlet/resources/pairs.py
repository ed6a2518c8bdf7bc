"""Pairs of texts from any kind of file that holds them: a table, a catalog, TMX, or a folder."""

from collections.abc import Iterator
from pathlib import Path

from beamlet.io.corpora import Pair, read_pairs
from beamlet.io.table_headers import Languages
from beamlet.languages.codes import primary
from beamlet.text.segment import Segment

_TABLES = (".tsv", ".csv", ".tsv.gz", ".csv.gz")


def read_plain_pairs(
    path: Path, encoding: str, languages: Languages, columns: str | None
) -> Iterator[Pair]:
    """Of a catalog, only the finished entries."""
    from beamlet.documents.catalogs.pairs import is_catalog, read_catalog_pairs

    if not is_catalog(path):
        return read_pairs(path, encoding=encoding, languages=languages, columns=columns)
    return filter(all, read_catalog_pairs(path, *languages, encoding=_named(encoding)))


def read_marked_pairs(
    path: Path, encoding: str, languages: Languages, columns: str | None
) -> Iterator[tuple[str | Segment, str | Segment]]:
    """The same, with a catalog's placeholders and markup as codes. A folder's tables count too."""
    tables = [path] if path.name.lower().endswith((*_TABLES, ".txt")) else []
    if not tables:
        from beamlet.documents.catalogs.pairs import files_in, is_catalog, read_segment_pairs

        if path.is_dir():
            found = (each for each in path.rglob("*") if each.name.lower().endswith(_TABLES))
            tables = sorted(each for each in found if not each.name.startswith("."))
        if not is_catalog(path):
            tables = [path]
        elif not tables or files_in(path):
            yield from read_segment_pairs(path, *languages, encoding=_named(encoding))
    for table in tables:
        if table is path or not _is_for_another_language(table, languages[1]):
            yield from read_pairs(table, encoding=encoding, languages=languages, columns=columns)


def _is_for_another_language(table: Path, target: str | None) -> bool:
    """By its name or its folder's, as for a catalog."""
    from beamlet.documents.catalogs.pairs.directions import language_in

    own = language_in(table)
    return bool(own and target) and primary(own or "") != primary(target or "")


def _named(encoding: str) -> str | None:
    """Where the user has named none, a catalog's own counts."""
    return None if encoding == "utf-8" else encoding
