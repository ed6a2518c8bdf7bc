"""`beamlet score`."""

from itertools import islice
from pathlib import Path

import click

from beamlet.cli import common
from beamlet.errors import InputError, TooLongError
from beamlet.io.corpora import read_pairs
from beamlet.io.jsonl import as_json_line
from beamlet.resources.pairs import read_plain_pairs
from beamlet.translator import WINDOW, Translator


@click.command()
@click.argument("corpus", type=common.PATH)
@click.argument("translations", type=common.PATH, required=False)
@click.option("-o", "--output", type=common.PATH)
@common.model_flag
@common.from_flag
@common.to_flag
@common.length_penalty_flag
@common.encoding_flag
@common.columns_flag
@common.device_flags
def score(
    corpus: Path,
    translations: Path | None,
    output: Path | None,
    model: Path | None,
    source_language: str | None,
    to: str | None,
    length_penalty: float | None,
    encoding: str,
    columns: str | None,
    threads: int | None,
    device: str,
) -> None:
    """Write a line of JSON for each pair, with its score and each piece's log-probability.

    The pairs are those of CORPUS (a table, a catalog or TMX), or its lines beside those of
    TRANSLATIONS.
    """
    with (
        Translator(
            model, source=source_language, target=to, threads=threads, device=device
        ) as translator,
        common.open_output(output) as sink,
    ):
        languages, done = (translator.source_language, translator.target_language), 0
        if translations:
            pairs = read_pairs(corpus, translations, encoding=encoding, columns=columns)
        else:
            pairs = read_plain_pairs(corpus, encoding, languages, columns)
        while window := list(islice(pairs, WINDOW)):
            try:
                results = translator.score(window, length_penalty=length_penalty)
            except TooLongError as error:
                raise InputError(
                    f"{corpus}, pair {done + error.index + 1}: {error.args[0]}"
                ) from error
            sink.write("".join(as_json_line(result) + "\n" for result in results).encode())
            done += len(window)
