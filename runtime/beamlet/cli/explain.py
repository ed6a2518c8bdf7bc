"""`beamlet explain`."""

from pathlib import Path
from typing import Any

import click

from beamlet.bundle.loading import require_translator
from beamlet.cli import common
from beamlet.engine.engine import source_ids
from beamlet.engine.tokenizers import load_tokenizer
from beamlet.errors import InputError, OptionError
from beamlet.explanation.page import render_page
from beamlet.explanation.trace import trace_search
from beamlet.io.decoding import check_texts
from beamlet.languages.codes import AUTO
from beamlet.languages.detection import detect_language
from beamlet.models.routing import check_source, complete_languages, find_bundles, source_languages
from beamlet.models.store import open_bundle
from beamlet.options import given_options, language_tag, search_options
from beamlet.search import Request


@click.command()
@click.argument("sentence")
@click.option("-o", "--output", type=common.PATH, required=True, help="The page to write.")
@common.model_flag
@common.from_flag
@common.to_flag
@common.beam_size_flag
@common.length_penalty_flag
def explain(
    sentence: str, output: Path, model: Path | None, source_language: str | None, **flags: Any
) -> None:
    """Write a page that shows how the search translates SENTENCE."""
    if not check_texts([sentence])[0].strip():
        raise InputError("the sentence is empty")
    bundle = open_bundle(_choose_model(sentence, model, source_language, flags["to"]))
    require_translator(bundle)
    check_source(bundle.manifest, source_language)
    manifest, tokenizer = bundle.manifest, load_tokenizer(bundle)
    options = search_options(given_options({**flags, "raw": True}), manifest.search, tokenizer)
    source = source_ids(sentence, manifest, tokenizer, language_tag(flags["to"], manifest))
    page = render_page(trace_search(bundle, tokenizer, sentence, Request(source), options))
    with common.open_output(output) as sink:
        sink.write(page.encode())


def _choose_model(sentence: str, model: Path | None, source: str | None, to: str | None) -> Path:
    if model is None and (source or to):
        source, to = complete_languages(source, to)
        if source == AUTO and (found := detect_language(sentence, source_languages(to))):
            source = found.language
    first, *others = find_bundles(model, source, to)
    if others:
        raise OptionError(f"{source} to {to} takes two models, through English: explain each step")
    return first
