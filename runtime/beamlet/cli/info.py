"""`beamlet info`."""

from pathlib import Path

import click

from beamlet.bundle import Bundle
from beamlet.cli import common
from beamlet.engine.workers import thread_count
from beamlet.inference import available_providers
from beamlet.models.routing import check_source, find_bundles
from beamlet.models.store import open_bundle
from beamlet.options import language_tag


@click.command()
@click.argument("bundle", required=False, type=common.PATH)
@common.model_flag
@common.from_flag
@common.to_flag
def info(
    bundle: Path | None, model: Path | None, source_language: str | None, to: str | None
) -> None:
    """Check and describe BUNDLE, or the models for two languages, and this machine's providers."""
    sections = []
    for path in find_bundles(bundle or model, source_language, to):
        opened = open_bundle(path)
        if bundle or model:
            check_source(opened.manifest, source_language)
            if to is not None:
                language_tag(to, opened.manifest)
        sections.append(_describe(opened))
    sections[-1] |= {"providers": ", ".join(available_providers()), "threads": thread_count(None)}
    common.echo("\n\n".join(map(_format, sections)))


def _format(rows: dict[str, object]) -> str:
    return "\n".join(f"{label:<16}{value}" for label, value in rows.items() if value)


def _describe(bundle: Bundle) -> dict[str, object]:
    manifest, search = bundle.manifest, bundle.manifest.search
    rows: dict[str, object] = {
        "name": manifest.name,
        "path": click.format_filename(bundle.path),
        "task": manifest.task,
        "family": manifest.family,
        "from": manifest.source_language,
        "to": ", ".join(manifest.tokenizer.language_tags) or manifest.target_language,
        "labels": ", ".join(manifest.labels),
        "licence": manifest.licence or "not stated",
        "precision": manifest.precision,
        "size": f"{bundle.size() / 1e6:.1f} MB",
        "longest input": f"{manifest.max_source_length} pieces",
    }
    if manifest.target:
        rows |= {
            "vocabulary": f"{manifest.target.count} pieces",
            "shortlist": manifest.shortlist
            and f"{manifest.shortlist} pieces, and each sentence's own",
            "search": f"beam size {search.beam_size}, length penalty {search.length_penalty}, "
            f"{search.min_length} to {search.max_length} pieces, stop {search.stop}",
        }
    return rows
