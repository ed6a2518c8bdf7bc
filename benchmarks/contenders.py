"""One engine, run once, in a process of its own. Text goes in and text comes out.

    python contenders.py JOB.json

Each engine is imported only if it is the one asked for, so that memory and start-up are its own.
"""

import importlib.util
import json
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

PREFIX = "translate English to German: "
LENGTH_PENALTY = 1.0
MAX_LENGTH = 299  # what t5-small's own settings allow

Translate = Callable[[list[str]], list[str]]


def beamlet(model: str, cores: int, raw: bool = True, **options: int) -> Translate:
    from beamlet import Translator

    translator = Translator(model, threads=cores, cache=False)

    def translate(lines: list[str]) -> list[str]:
        results = translator.translate_batch(
            lines, raw=raw, length_penalty=LENGTH_PENALTY, **options
        )
        return [result.text for result in results]

    return translate


def bergamot(
    model: str,
    beam_size: int,
    cores: int,
    workers: int,
    batch_words: int,
    length_factor: int,
    has_shortlist: bool = False,
) -> Translate:
    # Importing its package would fetch a catalogue, so only the compiled module is loaded.
    package = Path(importlib.util.find_spec("bergamot").origin).parent
    spec = importlib.util.spec_from_file_location("_bergamot", next(package.glob("_bergamot*.so")))
    native = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(native)

    def files(pattern: str) -> list[str]:
        return sorted(str(path.resolve()) for path in Path(model).glob(pattern))

    vocabularies = files("*vocab*.spm")
    config = {
        "models": files("model*.bin"),
        "vocabs": [vocabularies[0], vocabularies[-1]],
        **({"shortlist": [*files("lex*.bin"), False]} if has_shortlist else {}),
        "beam-size": beam_size,
        "normalize": LENGTH_PENALTY,
        "max-length-break": 128,
        "max-length-factor": length_factor,
        "mini-batch-words": batch_words,
        "workspace": 128,
        "skip-cost": beam_size == 1,  # leaves out the softmax, which only a beam needs
        "gemm-precision": "int8shiftAlphaAll",
        "ssplit-mode": "sentence",  # a line is a sentence
        "quiet": True,
    }
    path = Path(model).with_suffix(".yml")
    path.write_text(json.dumps(config))
    service = native.Service(native.ServiceConfig(numWorkers=workers, logLevel="off"))
    loaded = service.modelFromConfigPath(str(path))
    options = native.ResponseOptions(qualityScores=False, sentenceMappings=False)

    def translate(lines: list[str]) -> list[str]:
        # As one text, so that it can sort all the sentences into batches.
        (response,) = service.translate(loaded, native.VectorString(["\n".join(lines)]), options)
        return response.target.text.split("\n")

    if workers > 1:  # each loads the model on its first batch, and loading is not translating
        translate(["Good morning to you all."] * workers * (batch_words // 2))
    return translate


def ctranslate2(model: str, beam_size: int, cores: int, batch_size: int, workers: int) -> Translate:
    # Its package imports these for its converters if it can. A deployment would not have them.
    sys.modules["torch"] = sys.modules["transformers"] = None
    import ctranslate2
    import sentencepiece

    pieces = sentencepiece.SentencePieceProcessor(f"{model}/spiece.model")
    translator = ctranslate2.Translator(
        model, compute_type="int8", inter_threads=workers, intra_threads=cores // workers
    )

    def translate(lines: list[str]) -> list[str]:
        results = translator.translate_batch(
            [[*pieces.encode(PREFIX + line, out_type=str), "</s>"] for line in lines],
            max_batch_size=batch_size,
            beam_size=beam_size,
            length_penalty=LENGTH_PENALTY,
            max_decoding_length=MAX_LENGTH,
        )
        written = ([p for p in result.hypotheses[0] if p != "<unk>"] for result in results)
        return [pieces.decode(known) for known in written]

    return translate


def transformers(model: str, beam_size: int, cores: int, batch_size: int) -> Translate:
    import torch
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    torch.set_num_threads(cores)
    tokenizer = AutoTokenizer.from_pretrained(model)
    network = AutoModelForSeq2SeqLM.from_pretrained(model)
    beams = {"length_penalty": LENGTH_PENALTY, "early_stopping": True} if beam_size > 1 else {}

    def translate(lines: list[str]) -> list[str]:
        ordered, found = sorted(lines, key=len), {}
        for start in range(0, len(ordered), batch_size):
            batch = ordered[start : start + batch_size]
            inputs = tokenizer([PREFIX + line for line in batch], padding=True, return_tensors="pt")
            ids = network.generate(
                **inputs, num_beams=beam_size, max_new_tokens=MAX_LENGTH, **beams
            )
            found.update(
                zip(batch, tokenizer.batch_decode(ids, skip_special_tokens=True), strict=True)
            )
        return [found[line] for line in lines]

    return translate


def peak_megabytes() -> float:
    status = Path("/proc/self/status")
    if status.exists():  # on Linux, ru_maxrss would start from the parent's
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def run_command(model: str, cores: int, lines: list[str]) -> dict[str, Any]:
    """The whole of `beamlet translate`, from file to file."""
    import subprocess
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "lines.txt"), Path(folder, "translated.txt")
        source.write_text("\n".join(lines) + "\n", "utf-8")
        arguments = ["translate", source, "-o", output, "-m", model, "--threads", str(cores)]
        began = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "beamlet", *arguments], check=True, capture_output=True
        )
        seconds = time.perf_counter() - began
        assert output.read_bytes().count(b"\n") == len(lines)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return {
        "seconds": [seconds],
        "megabytes": peak * (1024 if sys.platform == "linux" else 1) / 1e6,
    }


def run(job: dict[str, Any]) -> dict[str, Any]:
    if job["mode"] == "file":
        return run_command(lines=job["lines"], **job["settings"])
    engines = {engine.__name__: engine for engine in (beamlet, bergamot, ctranslate2, transformers)}
    translate = engines[job["engine"]](**job["settings"])
    if job["mode"] == "cold":
        return {"outputs": translate(job["lines"])}
    calls = [job["lines"]] if job["mode"] == "batch" else [[line] for line in job["lines"]]
    for _ in range(2):  # loading is not translating
        translate(["Good morning.", "Thank you."][: len(calls[0])])
    outputs, seconds = [], []
    for lines in calls:
        began = time.perf_counter()
        outputs += translate(lines)
        seconds.append(time.perf_counter() - began)
    return {"outputs": outputs, "seconds": seconds, "megabytes": peak_megabytes()}


if __name__ == "__main__":
    print(json.dumps(run(json.loads(Path(sys.argv[1]).read_bytes()))))
