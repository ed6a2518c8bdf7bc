"""`beamlet translate`."""

import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, get_args

import click

from beamlet.cli import common, reporting
from beamlet.documents.registry import FORMATS, format_of
from beamlet.driver.files import run_into_folder, run_one
from beamlet.driver.processes import ProcessTranslator
from beamlet.driver.report import FileReport
from beamlet.driver.running import Run
from beamlet.driver.settings import Settings
from beamlet.driver.sources import plan
from beamlet.driver.task import FileTask
from beamlet.errors import InputError, OptionError
from beamlet.io.paths import identity, is_folder
from beamlet.models.routing import require_routes
from beamlet.project.spelling import FIELD, spelt
from beamlet.resources.glossary import Glossary
from beamlet.resources.memory import Memory
from beamlet.search import StopRule
from beamlet.translator import Translator

_BETTER_MODEL = (
    "This was the small bundled model. For a better one, run `beamlet models add en-fr`, "
    "then use --to fr."
)

_file_flags = common.flags(
    click.option("--format", type=click.Choice(list(FORMATS), case_sensitive=False)),
    click.option(
        "--encoding", help="Of the input, if it is not UTF-8 and does not say what it is."
    ),
    click.option(
        "--overwrite", is_flag=True, help="Replace an output, whatever people wrote in it."
    ),
    click.option("--skip-finished", is_flag=True, help="Leave outputs whose input is unchanged."),
    click.option(
        "--field", "fields", multiple=True, help="A column or key to translate: a pattern."
    ),
    click.option("--skip-field", "skip_fields", multiple=True, help="One to leave. Both repeat."),
    click.option("--bilingual", is_flag=True, help="Keep the source beside its translation."),
    click.option("--syntax", help="Of a catalog's messages, such as icu or printf."),
    click.option("--protect", multiple=True, metavar="REGEX", help="Placeholders of your own."),
    click.option("--cue-by-cue", is_flag=True, help="Never join a sentence across subtitle cues."),
    click.option("--reflow", is_flag=True, help="Join wrapped plain text, and wrap it again."),
)
_search_flags = common.flags(
    common.beam_size_flag,
    common.length_penalty_flag,
    click.option("--n-best", type=int, help="How many translations of each line; needs --jsonl."),
    click.option("--min-length", type=int, help="In pieces, for each sentence."),
    click.option("--max-length", type=int, help="In pieces, for each sentence."),
    click.option("--no-repeat-ngram", type=int, help="Never write this many pieces twice."),
    click.option("--suppress", multiple=True, help="A piece never to write. May be repeated."),
    click.option("--prefix", help="Start every translation with this text."),
    click.option("--stop", type=click.Choice(get_args(StopRule)), help="When a sentence is done."),
    click.option("--exhaustive", is_flag=True, help="Score every sequence up to --max-length."),
    click.option("--batch-size", type=int, help="The most sentences in a batch."),
)


@click.command()
@click.argument("inputs", nargs=-1, type=common.PATH)
@click.option("-o", "--output", metavar="PATH", help="A file or a folder. It may hold {lang}.")
@common.model_flag
@common.from_flag
@click.option("--to", metavar="CODE", help="The target language, such as fr, or several: de,fr.")
@_file_flags
@click.option("--memory", "memories", multiple=True, metavar="PATH", help="Translations to follow.")
@common.no_memory_flag
@click.option("--glossary", metavar="PATH", help="Terms to use: a table, a catalog or TMX.")
@click.option("--glossary-encoding", default="utf-8", help="As --encoding, for those two.")
@common.columns_flag
@click.option("--raw", is_flag=True, help="Give each line to the model as it is, unprotected.")
@reporting.strict_flag
@click.option("--jsonl", is_flag=True, help="Write scores, alternatives and warnings as JSON.")
@click.option("--alignments", is_flag=True, help="Add which words match; needs --jsonl.")
@_search_flags
@common.device_flags
def translate(
    inputs: tuple[Path, ...],
    output: str | None,
    model: Path | None,
    source_language: str | None,
    to: str | None,
    memories: tuple[str, ...],
    glossary: str | None,
    glossary_encoding: str,
    columns: str | None,
    strict: bool,
    threads: int | None,
    device: str,
    **keywords: Any,
) -> None:
    """Translate INPUTS: files or folders, or else the standard input, line by line.

    Search settings that are not given come from the bundle.
    """
    if (keywords["n_best"] or 1) > 1 and not keywords["jsonl"]:
        raise OptionError("--n-best needs --jsonl, since plain output has one line for each line")
    if keywords["alignments"] and not keywords["jsonl"]:
        raise OptionError("--alignments needs --jsonl")
    if columns and not (glossary or memories):
        raise OptionError("--columns chooses among the columns of a --glossary or a --memory")
    inputs = inputs or (common.STANDARD,)
    targets = _targets(to, inputs, output, model, source_language)
    reports = []
    for target in targets:
        with ProcessTranslator(
            model, source=source_language, target=target, threads=threads, device=device
        ) as translator:
            in_language = partial(_in_language, target or translator.target_language)
            own = [Path(in_language(path)) for path in (*memories, glossary) if path]
            read = partial(_read, translator, glossary_encoding, columns)
            keywords["memory"] = read(Memory, *own[: len(memories)]) if memories else None
            keywords["glossary"] = read(Glossary, own[-1]) if glossary else None
            codes = [code or translator.target_language for code in targets]
            others = [
                Path(spelt(output, c)) for c in codes if c and output and FIELD.search(output)
            ]
            for report in _run(
                translator, keywords, inputs, output and in_language(output), others, own
            ):
                reporting.summarise(report, names_language=len(targets) > 1)
                reports.append(report)
    reporting.summarise_left_out(reports)
    if (model, source_language, to) == (None, None, None) and reporting.is_watched():
        click.echo(_BETTER_MODEL, err=True)
    reporting.finish(reports, strict)


def _targets(
    to: str | None,
    inputs: Sequence[Path],
    output: str | None,
    model: Path | None,
    source: str | None,
) -> Sequence[str | None]:
    if to is None or "," not in to:
        return [to]
    targets = list(dict.fromkeys(code.strip() for code in to.split(",") if code.strip()))
    if common.STANDARD in inputs:
        raise OptionError("several languages need files to read, and not the standard input")
    if not (output and (FIELD.search(output) or _is_for_all(inputs, output))):
        raise OptionError("several languages need an output for each: add -o 'out/{lang}'")
    if model is None:
        require_routes(source, targets)
    return targets


def _is_for_all(inputs: Sequence[Path], output: str) -> bool:
    """Whether it is one file that holds every language."""
    format = FORMATS.get(format_of(output) or "")
    return bool(format and format.is_multilingual) and not (inputs[1:] or is_folder(inputs[0]))


def _in_language(language: str | None, path: str) -> str:
    return spelt(path, language) if language and FIELD.search(path) else path


def _read(
    translator: Translator,
    encoding: str,
    columns: str | None,
    kind: type[Glossary] | type[Memory],
    *paths: Path,
) -> Glossary | Memory:
    languages = translator.source_language, translator.target_language
    try:
        if kind is Memory:
            return Memory.from_files(paths, encoding, languages=languages, columns=columns)
        return Glossary.from_file(paths[0], encoding, languages=languages, columns=columns)
    except InputError as error:
        raise InputError(str(error).replace("`encoding`", "--glossary-encoding")) from error


def _run(
    translator: Translator,
    keywords: dict[str, Any],
    inputs: Sequence[Path],
    typed: str | None,
    output_folders: Sequence[Path],
    other_inputs: Sequence[Path],
) -> Iterator[FileReport]:
    settings = Settings.of(translator, keywords)
    output = None if typed is None or Path(typed) == common.STANDARD else Path(typed)
    source = common.STDIN if list(inputs) == [common.STANDARD] else inputs[0]
    # `out/{lang}` is a folder, and `{lang}.json` is a file.
    is_per_language = bool(output_folders and output and not output.suffix)
    is_per_language &= source != common.STDIN
    into_folder = bool(
        typed and (typed.endswith(("/", os.sep)) or is_folder(typed) or is_per_language)
    )
    if into_folder and source == common.STDIN:
        raise OptionError(f"{typed} is a folder: name a file in it for the standard input")
    with reporting.progress_bar(
        is_wanted=output is not None or not sys.stdout.isatty()
    ) as progress:
        run = Run(translator, progress)
        if len(inputs) > 1 or is_folder(source) or into_folder:
            if output is None:
                raise OptionError("several files need an output folder: add -o FOLDER")
            tasks = plan(inputs, output, settings, output_folders)
            yield from run_into_folder(run, tasks, output, other_inputs)
            return
        if settings.skip_finished:
            raise OptionError("--skip-finished needs an output folder")
        task = FileTask(
            FileReport(source, output), settings, sink=partial(common.open_output, None)
        )
        task.makes_folders = bool(output_folders)
        is_glossary = output and identity(output) in set(map(identity, other_inputs)) - {None}
        if is_glossary and not (settings.options.get("memory") and output and format_of(output)):
            raise OptionError(f"{output} is the glossary or the memory, and would be overwritten")
        if source == common.STDIN:
            task.chunks, task.size = common.input_chunks(source), None
        report = run_one(run, task)
    yield report
