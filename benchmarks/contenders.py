"""One engine, run once, in a process of its own. Text goes in and text comes out.

    python contenders.py JOB.json

Each engine is imported only if it is the one asked for, so that memory and start-up are its own.
"""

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


def beamlet(model: str, beam_size: int, cores: int, batch_size: int) -> Translate:
    from beamlet import Translator

    translator = Translator(model, threads=cores)

    def translate(lines: list[str]) -> list[str]:
        results = translator.translate_batch(
            lines,
            raw=True,
            beam_size=beam_size,
            length_penalty=LENGTH_PENALTY,
            batch_size=batch_size,
        )
        return [result.text for result in results]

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


def run(job: dict[str, Any]) -> dict[str, Any]:
    engine = {"beamlet": beamlet, "ctranslate2": ctranslate2, "transformers": transformers}
    translate = engine[job["engine"]](**job["settings"])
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
