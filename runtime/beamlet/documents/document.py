"""What every format has in common: strings to translate, and a way to put them back.

A format is a module with `parse(source, context) -> Document[str]`, or for a binary format
`parse(data, context) -> Document[bytes]`. One whose files can name their own encoding also has
`declared_charset(data) -> str | None`, and must make that declaration say UTF-8 in its output.
A bilingual one has `unlabelled_translations(source)`: those for which the file names no language.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol, TypeVar

from beamlet.documents.editing.source import Source

Content = TypeVar("Content", str, bytes, covariant=True)


class Unit(NamedTuple):
    """One string to translate, and the line of its file where it starts, counting from 1."""

    line: int
    text: str


class Context(NamedTuple):
    """What a reader knows besides the file itself."""

    source_language: str | None = None
    target_language: str | None = None
    # An earlier output, whose translations are to be kept. It is known to parse on its own.
    existing: Source | None = None
    cue_by_cue: bool = False
    # Reports what a person should look at, with a line of the source: a warning of kind "format".
    warn: Callable[[int, str], None] = lambda line, message: None


class Document(Protocol[Content]):
    """A parsed file."""

    @property
    def units(self) -> Sequence[Unit]:
        """The strings to translate."""

    def render(self, translations: Sequence[str]) -> Content:
        """The file with one translation in place of each unit. Text is saved as UTF-8."""


class MalformedError(Exception):
    """A reader's complaint, about a line if it has one. The caller adds the file's name."""

    def __init__(self, line: int | None, problem: str) -> None:
        super().__init__(problem if line is None else f"line {line}: {problem}")
        self.line, self.problem = line, problem
