"""What the text layer costs, how often it needs its fallback, and how well a glossary holds."""

import random
import re
import time
from pathlib import Path
from statistics import mean, median
from types import SimpleNamespace

import click
import sacrebleu

from beamlet import Translator
from beamlet.engine.engine import Output
from beamlet.engine.tokenizers import load_tokenizer
from beamlet.io.corpora import read_pairs
from beamlet.models.store import open_bundle
from beamlet.text.glossary import uses
from beamlet.text.routes import Route
from beamlet_training.data.lexicon import find_lexicon

SENTENCES = 200
PLACEHOLDERS = ["{name}", "%s", "{{user}}", "%(item)s", "https://example.org/a"]
WORD = re.compile(r"[^\W\d_]{4,}")


def bleu(results, pairs):
    return sacrebleu.corpus_bleu([r.text for r in results], [[target for _, target in pairs]]).score


def cost(translator, pairs):
    """The modes take turns on each slice, so that a drifting machine slows both alike."""
    results, seconds = {True: [], False: []}, {True: 0.0, False: 0.0}
    for start in range(0, len(pairs), 750):
        sources = [source for source, _ in pairs[start : start + 750]]
        for raw in (True, False) if start % 1500 else (False, True):
            began = time.perf_counter()
            results[raw] += translator.translate_batch(sources, raw=raw)
            seconds[raw] += time.perf_counter() - began
    for raw, name in ((True, "--raw"), (False, "default")):
        flagged = sum(bool(result.warnings) for result in results[raw])
        click.echo(
            f"{name:8}BLEU {bleu(results[raw], pairs):.2f}, {seconds[raw]:.1f} s, {flagged} flagged"
        )


def placeholders(translator, pairs):
    """One or two words of each sentence become a placeholder or URL."""
    chooser, texts = random.Random(0), []
    for source, _ in chooser.sample(
        [pair for pair in pairs if len(WORD.findall(pair[0])) > 2], SENTENCES
    ):
        words = chooser.sample(list(WORD.finditer(source)), chooser.randint(1, 2))
        for word in sorted(words, key=lambda match: -match.start()):
            placeholder = chooser.choice(PLACEHOLDERS)
            source = source[: word.start()] + placeholder + source[word.end() :]
        texts.append(source)
    results = translator.translate_batch(texts)
    by_rule = sum(any(w.kind == "fallback" for w in result.warnings) for result in results)
    click.echo(f"placeholders: {by_rule} of {len(texts)} sentences needed the fallback")


def glossary(translator, pairs):
    """Each sentence gets up to two terms: word pairs of the corpus that its own reference uses."""
    lexicon, chooser, cases = find_lexicon(pairs), random.Random(0), []
    for source, target in pairs:
        written = {word.lower(): word for word in WORD.findall(target.split(" ", 1)[-1])}
        words = sorted({w for w in WORD.findall(source.lower()) if lexicon.get(w) in written})
        if chosen := chooser.sample(words, min(2, len(words))):
            cases.append(((source, target), {word: written[lexicon[word]] for word in chosen}))
    pairs, glossaries = zip(*chooser.sample(cases, SENTENCES), strict=True)
    free = translator.translate_batch(source for source, _ in pairs)
    futures = [
        translator.submit(s, glossary=g) for (s, _), g in zip(pairs, glossaries, strict=True)
    ]
    for name, results in (("without", free), ("with", [future.result() for future in futures])):
        met = [
            uses(r.text, t) > 0
            for r, g in zip(results, glossaries, strict=True)
            for t in g.values()
        ]
        click.echo(
            f"{name} the glossary: {sum(met)} of {len(met)} terms, BLEU {bleu(results, pairs):.2f}"
        )


def overhead(translator, pairs):
    """The text layer's own CPU time, with a model that answers at once with the reference."""
    model = click.get_current_context().params["model"]
    bundle, times = open_bundle(model), []

    def answer(sentences, fault=None):
        yield None
        return [[Output(reference, (), False)] for _ in sentences]

    def align(pairs):
        yield None
        return [None] * len(pairs)

    engine = SimpleNamespace(
        manifest=bundle.manifest,
        tokenizer=load_tokenizer(bundle),
        options=bundle.manifest.search,
        translate=answer,
        retry=answer,
        align=align,
    )
    for source, reference in pairs * 2:  # noqa: B007
        began = time.thread_time()
        list(Route([engine]).follow(source))
        times.append(1000 * (time.thread_time() - began))
    warm = times[len(pairs) :]
    click.echo(f"text layer: {mean(warm):.3f} ms a line, median {median(warm):.3f}")


MEASURES = {"cost": cost, "overhead": overhead, "placeholders": placeholders, "glossary": glossary}


@click.command(help=__doc__)
@click.argument("corpus", type=click.Path(path_type=Path))
@click.argument("references", type=click.Path(path_type=Path), required=False)
@click.option("-m", "--model")
@click.option(
    "--measure", "names", type=click.Choice(MEASURES), multiple=True, default=list(MEASURES)
)
def main(corpus, references, model, names):
    pairs = list(read_pairs(corpus, references))
    with Translator(model, cache=False) as translator:
        translator.translate_batch(["Good morning.", "Thank you."])
        for name in names:
            MEASURES[name](translator, pairs)


if __name__ == "__main__":
    main()
