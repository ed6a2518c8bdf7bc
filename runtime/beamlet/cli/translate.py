"""`beamlet translate`."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

import click

from beamlet.cli import common
from beamlet.documents import parsing
from beamlet.documents.folders import run_many
from beamlet.documents.jobs import FileJob, FileReport
from beamlet.documents.recognition import TEXT
from beamlet.errors import InputError, OptionError
from beamlet.io.paths import identity, is_folder
from beamlet.options import given_options
from beamlet.search import StopRule
from beamlet.text.glossary import Glossary
from beamlet.translator import ProgressCallback, Translator

_FAILED, _FLAGGED = 1, 3
_LINES_SHOWN = 10
_BETTER_MODEL = (
    "This was the small bundled model. For a better one, run `beamlet models add en-fr`, "
    "then use --to fr."
)
_SUMMARIES: dict[str, str] = {
    "digits": "numbers differ from the source",
    "length-limit": "the length limit was reached",
    "short": "the output is suspiciously short",
    "untranslated": "the text was left untranslated",
    "character": "the model wrote a broken character",
    "loop": "a loop was stopped",
    "term": "a glossary term is missing",
    "fallback": "a protected span was placed by rule",
    "language": "the text seems not to be in the model's source language",
}


@click.command()
@click.argument("inputs", nargs=-1, type=common.PATH)
@click.option("-o", "--output", metavar="PATH", help="A file, or a folder for several inputs.")
@common.model_flag
@common.from_flag
@common.to_flag
@click.option("--format", type=click.Choice([TEXT, *parsing.FORMATS], case_sensitive=False))
@click.option("--encoding", help="Of the input, if it is not UTF-8 and does not say what it is.")
@click.option("--overwrite", is_flag=True, help="Keep none of an existing output's translations.")
@click.option("--cue-by-cue", is_flag=True, help="Never join a sentence across subtitle cues.")
@click.option("--reflow", is_flag=True, help="Join wrapped plain text, and wrap it again.")
@click.option("--glossary", type=common.PATH, help="TSV or CSV of source and target terms.")
@click.option("--glossary-encoding", default="utf-8", help="As --encoding, for the glossary.")
@common.columns_flag
@click.option("--raw", is_flag=True, help="Give each line to the model as it is, unprotected.")
@click.option("--strict", is_flag=True, help=f"Exit with status {_FLAGGED} after any warning.")
@click.option("--jsonl", is_flag=True, help="Write scores, alternatives and warnings as JSON.")
@click.option("--alignments", is_flag=True, help="Add which words match; needs --jsonl.")
@click.option(
    "--skip-finished", is_flag=True, help="Leave outputs that are newer than their input."
)
@common.beam_size_flag
@common.length_penalty_flag
@click.option("--n-best", type=int, help="How many translations of each line; needs --jsonl.")
@click.option("--min-length", type=int, help="In pieces, for each sentence.")
@click.option("--max-length", type=int, help="In pieces, for each sentence.")
@click.option("--no-repeat-ngram", type=int, help="Never write this many pieces twice.")
@click.option("--suppress", multiple=True, help="A piece never to write. May be repeated.")
@click.option("--prefix", help="Start every translation with this text.")
@click.option("--stop", type=click.Choice(get_args(StopRule)), help="When a sentence is done.")
@click.option("--exhaustive", is_flag=True, help="Score every sequence up to --max-length.")
@click.option("--batch-size", type=int, help="The most sentences in a batch.")
@common.device_flags
def translate(
    inputs: tuple[Path, ...],
    output: str | None,
    model: Path | None,
    source_language: str | None,
    to: str | None,
    format: str | None,
    encoding: str | None,
    overwrite: bool,
    cue_by_cue: bool,
    reflow: bool,
    glossary: Path | None,
    glossary_encoding: str,
    columns: str | None,
    strict: bool,
    jsonl: bool,
    skip_finished: bool,
    threads: int | None,
    device: str,
    **options: Any,
) -> None:
    """Translate INPUTS: files or folders, or else the standard input, line by line.

    Search settings that are not given come from the bundle.
    """
    if (options["n_best"] or 1) > 1 and not jsonl:
        raise OptionError("--n-best needs --jsonl, since plain output has one line for each line")
    if options["alignments"] and not jsonl:
        raise OptionError("--alignments needs --jsonl")
    if columns and not glossary:
        raise OptionError("--columns chooses among the columns of a --glossary")
    with Translator(
        model, source=source_language, target=to, threads=threads, device=device
    ) as translator:
        if glossary:
            options["glossary"] = _read_glossary(glossary, glossary_encoding, columns, translator)
        job = FileJob(
            translator=translator,
            options=given_options(options),
            format=format,
            encoding=encoding,
            overwrite=overwrite,
            cue_by_cue=cue_by_cue,
            reflow=reflow,
            jsonl=jsonl,
        )
        reports = []
        for report in _run(job, inputs or (common.STANDARD,), output, skip_finished, glossary):
            _summarise(report)
            reports.append(report)
    _summarise_left_out(reports)
    if (model, source_language, to) == (None, None, None) and _is_watched():
        click.echo(_BETTER_MODEL, err=True)
    if any(report.error for report in reports):
        sys.exit(_FAILED)
    sys.exit(_FLAGGED if strict and any(report.warnings for report in reports) else 0)


def _read_glossary(
    path: Path, encoding: str, columns: str | None, translator: Translator
) -> Glossary:
    languages = translator.source_language, translator.target_language
    try:
        return Glossary.from_file(path, encoding, languages=languages, columns=columns)
    except InputError as error:
        raise InputError(str(error).replace("--encoding", "--glossary-encoding")) from error


def _run(
    job: FileJob,
    inputs: tuple[Path, ...],
    typed: str | None,
    skip_finished: bool,
    glossary: Path | None,
) -> Iterator[FileReport]:
    output = None if typed is None else Path(typed)
    source = common.STDIN if inputs == (common.STANDARD,) else inputs[0]
    into_folder = bool(typed and (typed.endswith(("/", os.sep)) or is_folder(typed)))
    if into_folder and source == common.STDIN:
        raise OptionError(f"{typed} is a folder: name a file in it for the standard input")
    with _progress_bar(is_wanted=output is not None or not sys.stdout.isatty()) as progress:
        job = replace(job, progress=progress)
        if len(inputs) > 1 or is_folder(source) or into_folder:
            if output is None:
                raise OptionError("several files need an output folder: add -o FOLDER")
            yield from run_many(job, inputs, output, skip_finished, [glossary] if glossary else [])
            return
        if skip_finished:
            raise OptionError("--skip-finished needs an output folder")
        if output and glossary and identity(output) == identity(glossary):
            raise OptionError(f"{output} is the glossary, and would be overwritten")
        report = FileReport(source, None if output == common.STANDARD else output)
        with common.open_output(output) as sink:
            job.run(common.input_chunks(source), sink, report)
    yield report


def _is_watched() -> bool:
    return sys.stderr.isatty()


@contextmanager
def _progress_bar(is_wanted: bool) -> Iterator[ProgressCallback | None]:
    if not (is_wanted and _is_watched()):
        yield None
        return
    from tqdm import tqdm

    style = "{percentage:3.0f}% |{bar}| {elapsed} < {remaining}"
    with tqdm(total=1.0, bar_format=style, leave=False, delay=0.5, miniters=0) as bar:

        def show(share: float) -> None:
            if share < bar.n:  # the next file
                bar.reset()
            bar.update(share - bar.n)
            if share == 1:
                bar.clear()

        yield show


def _summarise_left_out(reports: list[FileReport]) -> None:
    for reason, count in Counter(report.reason for report in reports if report.reason).items():
        first = next(report.source for report in reports if report.reason == reason)
        example = f"such as {first}" if count > 1 else first
        click.echo(f"Left out {count} file{'s' * (count > 1)} {reason}: {example}", err=True)


def _summarise(report: FileReport) -> None:
    if report.error:
        click.echo(f"Error: {report.error}", err=True)
    kinds = [kind for kind in report.warnings if kind != "format"]
    summaries = {_SUMMARIES.get(kind, kind): report.warnings[kind] for kind in kinds}
    for summary, lines in (summaries | report.format_warnings).items():
        shown = ", ".join(map(str, lines[:_LINES_SHOWN]))
        more = f" and {len(lines) - _LINES_SHOWN} more" if len(lines) > _LINES_SHOWN else ""
        unit = "paragraph" if report.format == "docx" else "line"
        place = f"{unit}{'s' * (len(lines) > 1)} {shown}{more}"
        click.echo(f"Warning: {report.source}, {place}: {summary}", err=True)
