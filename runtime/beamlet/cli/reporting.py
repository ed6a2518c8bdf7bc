"""What `translate` and `sync` say of their files, and the status that they exit with."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

import click

from beamlet.cli.wording import with_flags
from beamlet.documents.registry import FORMATS
from beamlet.driver.report import FileReport
from beamlet.translator import ProgressCallback

FAILED, FLAGGED = 1, 3

_LINES_SHOWN = 10
_SUMMARIES: dict[str, str] = {
    "digits": "numbers differ from the source",
    "length-limit": "the length limit was reached",
    "short": "the output is suspiciously short",
    "untranslated": "the text was left untranslated",
    "character": "the model wrote a broken character",
    "loop": "a loop was stopped",
    "term": "a glossary term is missing",
    "fallback": "a protected span was placed by rule",
    "language": "the language is unclear, or not one that the model reads",
    "memory": "a similar entry of the memory may have misled the model",
}

strict_flag = click.option(
    "--strict", is_flag=True, help=f"Exit with status {FLAGGED} after any warning."
)


def is_watched() -> bool:
    return sys.stderr.isatty()


@contextmanager
def progress_bar(is_wanted: bool = True) -> Iterator[ProgressCallback | None]:
    if not (is_wanted and is_watched()):
        yield None
        return
    from tqdm import tqdm

    style = "{percentage:3.0f}% |{bar}| {elapsed} < {remaining}"
    with tqdm(total=1.0, bar_format=style, leave=False, delay=0.5, miniters=0) as bar:

        def show(share: float) -> None:
            if share < bar.n:  # the next language
                bar.reset()
            bar.update(share - bar.n)
            if share == 1:
                bar.clear()

        yield show


def summarise(report: FileReport, names_language: bool = False) -> None:
    if report.error:
        _say(f"Error: {report.error}")
    kinds = [kind for kind in report.warnings if kind != "format"]
    summaries = {_SUMMARIES.get(kind, kind): report.warnings[kind] for kind in kinds}
    unit = FORMATS[report.format].counts if report.format in FORMATS else "line"
    for summary, lines in (summaries | report.format_warnings).items():
        shown = ", ".join(map(str, lines[:_LINES_SHOWN]))
        more = f" and {len(lines) - _LINES_SHOWN} more" if len(lines) > _LINES_SHOWN else ""
        place = f"{unit}{'s' * (len(lines) > 1)} {shown}{more}"
        into = f", into {report.language}" * names_language
        _say(f"Warning: {report.source}, {place}{into}: {summary}")


def summarise_left_out(reports: Sequence[FileReport]) -> None:
    reasons = {report.source: report.reason for report in reports if report.reason}
    for reason, count in Counter(reasons.values()).items():
        first = next(source for source in reasons if reasons[source] == reason)
        example = f"such as {first}" if count > 1 else first
        _say(f"Left out {count} file{'s' * (count > 1)} {reason}: {example}")


def finish(reports: Sequence[FileReport], strict: bool) -> NoReturn:
    if any(report.error for report in reports):
        sys.exit(FAILED)
    sys.exit(FLAGGED if strict and any(report.warnings for report in reports) else 0)


def _say(message: str) -> None:
    click.echo(with_flags(message, click.get_current_context().command), err=True)
