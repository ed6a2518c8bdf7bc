"""One message of a catalog, in the same shape for every format, and what a format must do."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, Self

from beamlet.documents.document import Context
from beamlet.documents.messages.syntax import Count, Syntax
from beamlet.languages.codes import is_code_for
from beamlet.text.segment import Segment

State = Literal["draft", "translated", "locked", "obsolete"]
"""draft       fuzzy, unfinished or marked for review
translated  as far as the file says, or not yet if it has no `targets`
locked      no tool may fill it or change it
obsolete    its message has left the program
"""


class Form(NamedTuple):
    """One text that a translation needs. A plural has one for each of the target's forms."""

    source: Segment
    count: Count | None = None  # type: ignore[assignment]


@dataclass(eq=False)
class Entry:
    key: str  # the same from one release to the next, and unique in its file
    line: int
    sources: Sequence[Segment]  # one text, or a singular and a plural
    forms: Sequence[Form] = ()  # by default, its one source
    targets: Sequence[Segment] = ()
    state: State = "translated"
    syntaxes: Sequence[Syntax] = ()  # where the file names them for this entry
    context: str | None = None  # makes it another message than one with the same text
    is_verbatim: bool = False  # its translation is its source
    is_item: bool = False  # of a list, where an obsolete one would still be shown
    other_form: str | None = None  # for a form of a plural, the key of its `other`
    handle: Any = None  # only its format understands this

    def __post_init__(self) -> None:
        self.forms = self.forms or [Form(self.sources[0])]

    @property
    def is_plural(self) -> bool:
        return self.forms[0].count is not None


class Outcome(NamedTuple):
    """What the merge has decided for an entry of the input."""

    old: Entry | None = None  # the existing output's entry under the same key
    kept: Entry | None = None  # this entry or `old`, whose translation stays as it is written
    targets: Sequence[Segment] = ()  # or else a new translation, if there is one
    is_reused: bool = False  # it was made for the same text under another key
    displaced: Entry | None = None  # a person's translation that has had to give way
    note: str = ""  # for the reviewer


class Catalog(Protocol):
    """A parsed file. Its module has `read(source, context) -> Catalog`."""

    @property
    def entries(self) -> Sequence[Entry]: ...

    @property
    def syntaxes(self) -> Sequence[Syntax]:
        """Those that are usual in its format."""

    @property
    def languages(self) -> tuple[str | None, str | None]:
        """Of its sources and its targets, where it names them."""

    def write(
        self, outcomes: Mapping[Entry, Outcome], existing: Self | None, obsolete: Sequence[Entry]
    ) -> str:
        """`obsolete` are the entries of `existing` that have no place now, and must not be lost."""


def is_original(stated: str | None, context: Context) -> bool:
    """Whether a bilingual input with this target language is the source's own, such as `en.po`.

    Its translations are the wording to translate, and its sources may be mere keys.
    """
    if not stated or context.is_existing or context.is_corpus or context.provenance.is_in_place:
        return False
    source, target = context.languages
    return bool(target) and is_code_for(stated, source) and not is_code_for(stated, target)


def with_unique_keys(entries: Iterable[Entry]) -> list[Entry]:
    found: dict[str, int] = {}
    listed = list(entries)
    for entry in listed:
        found[entry.key] = count = found.get(entry.key, 0) + 1
        entry.key += f" #{count}" * (count > 1)
    return listed
