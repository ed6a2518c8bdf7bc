"""What every format has in common: segments to translate, and a way to put them back.

A format is a module with `parse(source, context) -> Document[str]`, or for a binary format
`parse(data, context) -> Document[bytes]`. One whose files can name their own encoding also has
`declared_charset(data) -> str | None`, and must make that declaration say UTF-8 in its output.
A catalog of messages has `read(source, context) -> Catalog` in place of `parse`, and a
streamed format has `parse_stream(texts, name, context)`, which gives a document for each part.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeVar

from beamlet.documents.editing.source import Source
from beamlet.documents.provenance import Provenance
from beamlet.text.segment import Segment, SegmentTranslation

if TYPE_CHECKING:
    from beamlet.documents.catalogs.entry import Catalog

Content = TypeVar("Content", str, bytes, covariant=True)
Pairs = Iterable[tuple[Segment, Segment]]


class Unit(NamedTuple):
    """One segment to translate, and the line of its file where it starts, counting from 1."""

    line: int
    segment: Segment | str  # a string is searched for markup

    @property
    def text(self) -> str:
        return self.segment if isinstance(self.segment, str) else self.segment.text


@dataclass(frozen=True)
class Context:
    """What a reader knows besides the file itself."""

    source_language: str | None = None
    target_language: str | None = None
    is_existing: bool = False  # the file is an earlier output, and so in the target language
    is_corpus: bool = False  # it is read for the translations in it, and nothing will be written
    name: str = ""  # of the file, whose extension may name a dialect: `app.arb`, `page.mdx`
    jsonl: bool = False  # plain text's results are written whole, as lines of JSON
    reflow: bool = False
    wants_bom: bool = False  # the file had one, or another encoding: spreadsheets need it for UTF-8
    output_name: str = ""  # if there is one: its extension chooses what a PDF becomes
    # An earlier output, whose translations are to be kept. It is known to parse on its own.
    existing: Source | None = None
    existing_catalog: "Catalog | None" = None  # the same, with its texts as `targets`
    existing_line_end: str = ""
    provenance: Provenance = field(default_factory=Provenance)
    # Takes the sources and translations in `existing` that people wrote or approved. They may be
    # a generator: it is run only if something has to be translated.
    learn: Callable[[Pairs], None] = lambda pairs: None
    syntax: str | None = None  # of the messages, where the user has named it
    protect: Sequence[re.Pattern[str]] = ()  # the user's own placeholders
    fields: Sequence[str] = ()  # patterns for the keys or columns to translate; none means all
    skip_fields: Sequence[str] = ()
    bilingual: bool = False
    cue_by_cue: bool = False
    linked_anchors: Collection[str] = ()  # the `#names` in the links of the pages beside it
    # Reports what a person should look at, with a line of the source: a warning of kind "format".
    warn: Callable[[int, str], None] = lambda line, message: None

    @property
    def languages(self) -> tuple[str | None, str | None]:
        return self.source_language, self.target_language


class Document(Protocol[Content]):
    """A parsed file."""

    @property
    def units(self) -> Sequence[Unit]:
        """The segments to translate."""

    def render(self, translations: Sequence[SegmentTranslation]) -> Content:
        """The file with a translation in place of each unit. Text is saved as UTF-8."""


class MalformedError(Exception):
    """A reader's complaint, about a line if it has one. The caller adds the file's name."""

    def __init__(self, line: int | None, problem: str) -> None:
        super().__init__(problem if line is None else f"line {line}: {problem}")
        self.line, self.problem = line, problem
