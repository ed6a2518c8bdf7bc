"""A pretrained model's float32 export against `generate()`, and its int8 export against itself."""

import random
import tempfile
from dataclasses import replace
from pathlib import Path

import click
import torch
import transformers

from beamlet import Translator
from beamlet.bundle import Bundle
from beamlet.engine.tokenizers import load_tokenizer
from beamlet.inference import OnnxModel
from beamlet.io.tables import read_lines
from beamlet.search import Request, search
from beamlet_export.exporter import export_bundle
from beamlet_export.loading import load_model


@torch.inference_mode()
def against_generate(original, loaded, bundle, sources, beam_size):
    """`generate()` has one length limit for a batch, so here ours has no ratio either."""
    options = replace(bundle.manifest.search, beam_size=beam_size, max_length_ratio=None)
    model, target = OnnxModel(bundle), bundle.manifest.target
    beams = {
        "length_penalty": options.length_penalty,
        "early_stopping": options.stop == "beam-full",
    }
    same, largest, outputs = 0, 0.0, set()
    for start in range(0, len(sources), 8):
        batch = sources[start : start + 8]
        pad = torch.nn.utils.rnn.pad_sequence
        generated = original.generate(
            pad([torch.tensor(source) for source in batch], batch_first=True),
            attention_mask=pad([torch.ones(len(source)) for source in batch], batch_first=True),
            num_beams=beam_size,
            min_length=options.min_length + 1,
            max_length=options.max_length + 1,
            no_repeat_ngram_size=options.no_repeat_ngram,
            **(beams if beam_size > 1 else {}),
        )
        found = search(model, [Request(tuple(source)) for source in batch], options)
        for source, (best,), row in zip(batch, found, generated[:, 1:].tolist(), strict=True):
            same += best.ids == tuple(
                row[: row.index(target.end) + 1] if target.end in row else row
            )
            outputs.add(best.ids)
            logits = torch.tensor(loaded.reference.logits(source, [target.start, *best.ids[:-1]]))
            theirs = logits.log_softmax(-1)[range(len(best.ids)), best.ids].tolist()
            rated = zip(best.log_probs, theirs, strict=True)
            largest = max(largest, *(abs(a - b) for a, b in rated if a != 0))  # 0 where forced
    click.echo(
        f"beam {beam_size}: {same} of {len(sources)} outputs equal generate()'s "
        f"({len(outputs)} distinct); log-probabilities differ by {largest:.1e} at most"
    )


def across_batches(path, lines):
    with Translator(path, cache=False) as translator:
        expected = dict(
            zip(lines, translator.translate_batch(lines, raw=True, batch_size=32), strict=True)
        )
        for size, texts in (
            (1, lines),
            (7, lines),
            (32, random.Random(0).sample(lines, len(lines))),
        ):
            # Windows of 50, or sorting by length would undo the shuffle.
            windows = (texts[start : start + 50] for start in range(0, len(texts), 50))
            found = [
                r for w in windows for r in translator.translate_batch(w, raw=True, batch_size=size)
            ]
            same = sum(expected[text] == result for text, result in zip(texts, found, strict=True))
            label = "shuffled" if texts is not lines else f"batch size {size}"
            click.echo(f"int8, {label}: {same} of {len(texts)} results are the same to the bit")


@click.command(help=__doc__)
@click.argument("model")
@click.argument("text", type=click.Path(path_type=Path, exists=True))
@click.option("--task")
@click.option("--lines", default=200, help="How many of TEXT's lines, evenly spaced.")
@click.option("--beam-size", "beam_sizes", multiple=True, default=[1, 4])
@click.option("--int8/--no-int8", default=True)
def main(model, text, task, lines, beam_sizes, int8):
    everything = list(read_lines(text, "utf-8"))
    chosen = everything[:: max(1, len(everything) // lines)][:lines]
    loaded = load_model(model, task)
    original = transformers.AutoModelForSeq2SeqLM.from_pretrained(model, dtype="float32")
    spec = loaded.manifest.tokenizer
    prefixed = [spec.source_prefix + line for line in chosen]
    sources = transformers.AutoTokenizer.from_pretrained(model)(prefixed).input_ids
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bundle")
        export_bundle(loaded, path, "float32")
        encode = load_tokenizer(Bundle(path)).encode_source
        ours = [[*spec.source_start, *encode(t), *spec.source_end] for t in prefixed]
        same = sum(a == b for a, b in zip(ours, sources, strict=True))
        click.echo(f"{same} of {len(chosen)} sources have the original tokenizer's ids")
        for beam_size in beam_sizes:
            against_generate(original, loaded, Bundle(path), sorted(sources, key=len), beam_size)
        if int8:
            click.echo(f"int8: {export_bundle(loaded, path, 'int8')}")
            across_batches(path, chosen)


if __name__ == "__main__":
    main()
