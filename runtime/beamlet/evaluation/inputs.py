"""The sources, references and ready-made translations of an evaluation, checked to line up."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from beamlet.documents.catalogs.pairs import is_catalog, read_catalog_pairs
from beamlet.errors import InputError, OptionError
from beamlet.io.corpora import read_pairs
from beamlet.io.table_headers import Languages
from beamlet.io.tables import read_lines


@dataclass(frozen=True)
class Benchmark:
    sources: list[str] | None
    references: list[list[str]]  # [versions, lines]
    reference_path: Path
    encoding: str
    is_table: bool = False

    @classmethod
    def read(
        cls,
        corpus: Path | None,
        references: Sequence[Path],
        reverse: bool,
        encoding: str,
        languages: Languages = (None, None),
        columns: str | None = None,
    ) -> "Benchmark":
        """`corpus` is a table or a catalog or, beside `references`, a file of source lines."""
        if not references:
            if corpus is None:
                raise OptionError("give a corpus of pairs, or a file of references with -r")
            if is_catalog(corpus):
                named = None if encoding == "utf-8" else encoding  # or a file's own would not count
                pairs = list(filter(all, read_catalog_pairs(corpus, *languages, reverse, named)))
            else:
                pairs = list(
                    read_pairs(
                        corpus,
                        reverse=reverse,
                        encoding=encoding,
                        languages=languages,
                        columns=columns,
                    )
                )
            sources, targets = [source for source, _ in pairs], [target for _, target in pairs]
            return cls(sources, [_not_empty(targets, corpus)], corpus, encoding, is_table=True)
        if columns:
            raise OptionError("--columns is for a table of pairs, without -r")
        if reverse:
            raise OptionError("--reverse is for a table of pairs: with -r, swap the files")
        first = _not_empty(_sentences(references[0], encoding), references[0])
        aligned = cls(None, [first], references[0], encoding).read_aligned
        versions = [first, *map(aligned, references[1:])]
        return cls(aligned(corpus) if corpus else None, versions, references[0], encoding)

    def read_aligned(self, path: Path) -> list[str]:
        lines, expected = _sentences(path, self.encoding), len(self.references[0])
        if len(lines) != expected:
            raise InputError(
                f"{path} has {len(lines):,} lines but {self.reference_path} has {expected:,}"
                + " pairs, without its header and empty rows" * self.is_table
            )
        return lines

    def require_sources(self) -> list[str]:
        if self.sources is None:
            raise OptionError("this needs the source text too: give it as the first argument")
        return self.sources


def _sentences(path: Path, encoding: str) -> list[str]:
    lines = list(read_lines(path, encoding))
    if {"\t" in line.strip() for line in lines if line.strip()} == {True}:
        raise InputError(f"{path} has a tab in every line: give a table of pairs first, without -r")
    return lines


def _not_empty(references: list[str], path: Path) -> list[str]:
    if not any(map(str.strip, references)):
        raise InputError(f"{path} holds no references")
    return references
