"""A translation memory that can be read from files."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from beamlet.errors import InputError
from beamlet.io.paths import StrPath
from beamlet.io.table_headers import Languages
from beamlet.resources.pairs import read_marked_pairs
from beamlet.text.memory.entries import TranslationMemory
from beamlet.text.segment import Segment


class Memory(TranslationMemory):
    """People's translations. The same text gets one back, and a similar one follows it.

    `Memory([(source, translation), ...])` starts with some. Threads may share a memory.
    """

    @classmethod
    def from_file(
        cls,
        path: StrPath,
        encoding: str = "utf-8",
        *,
        languages: Languages = (None, None),
        columns: str | None = None,
    ) -> Self:
        """Read PO, XLIFF, TMX, TSV or CSV, or a folder of them.

        `languages` choose among several.
        """
        return cls.from_files([path], encoding, languages=languages, columns=columns)

    @classmethod
    def from_files(
        cls,
        paths: Iterable[StrPath],
        encoding: str = "utf-8",
        *,
        languages: Languages = (None, None),
        columns: str | None = None,
    ) -> Self:
        """Where two files disagree, the later wins."""
        memory, paths = cls(), list(paths)
        for path in paths:
            before = len(memory)
            memory.extend(read_marked_pairs(Path(path), encoding, languages, columns))
            if len(memory) == before:
                raise InputError(f"{path} holds no finished translation to use as a memory")
        memory.name = ", ".join(map(str, paths))
        return memory

    @classmethod
    def of_project(
        cls, pairs: Iterable[tuple[Segment, Segment]], given: TranslationMemory | None
    ) -> TranslationMemory | None:
        """What people have approved in a project's catalogs, before the memory that was `given`."""
        memory = cls(pairs)
        memory.fallback, memory.is_projects = given, True
        return memory if len(memory) else given
