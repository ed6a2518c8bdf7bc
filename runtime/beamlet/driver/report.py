"""What happened to one file."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from beamlet.documents.provenance import Change
from beamlet.errors import BeamletError
from beamlet.results import WarningKind

MAX_LINES = 100_000  # of one kind of warning, so that an endless stream takes bounded memory


@dataclass
class FileReport:
    """`warnings` gives, for each kind, the source lines concerned.

    `format_warnings` gives those of the kind "format" again, by what each says.
    A file is `skipped` if it was finished before or, with no `output`, left out for a `reason`.
    `changes` counts its entries or paragraphs, or else the file itself, as new, changed, kept and
    obsolete.
    """

    source: Path
    output: Path | None
    warnings: dict[WarningKind, list[int]] = field(default_factory=dict)
    error: BeamletError | None = None
    skipped: bool = False
    reason: str | None = None
    format: str | None = None
    format_warnings: dict[str, list[int]] = field(default_factory=dict)
    language: str | None = None
    changes: Counter[Change] = field(default_factory=Counter)
    is_outdated: bool = False  # before the run, something was missing or stale
    wrong_arguments: int = 0  # translations by people whose arguments are not their source's

    def warn(self, kind: WarningKind, line: int) -> None:
        _insert_once(self.warnings.setdefault(kind, []), line)

    def warn_of_format(self, line: int, message: str) -> None:
        self.warn("format", line)
        _insert_once(self.format_warnings.setdefault(message, []), line)


def _insert_once(lines: list[int], line: int) -> None:
    place = bisect_left(lines, line)
    if lines[place : place + 1] != [line] and len(lines) < MAX_LINES:
        lines.insert(place, line)
