"""Translating English with t5-base. The work is kept as it is done, so that it can be resumed."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sources import Pair

from beamlet import Translator
from beamlet.text.checks import is_short, without_loops
from beamlet.text.numbers import changed_numbers

MODEL, TASK = "google-t5/t5-base", "translation_en_to_fr"

_CHUNK = 2048
_SURE_LOGPROB = -0.6  # the mean over a translation's pieces
_MAX_GROWTH, _SLACK = 1.7, 10  # in characters


class Translated(NamedTuple):
    pair: Pair
    is_sure: bool


def distil(texts: list[str], folder: Path) -> Iterator[Translated]:
    """Each text with its translation, unless that is flagged."""
    path = folder / "teacher.jsonl"
    path.touch()
    known = _read(path)
    if missing := [text for text in texts if text not in known]:
        _translate(missing, folder / "t5-base", path)
        known = _read(path)
    for text in texts:
        target, logprob, warnings = known[text]
        if not warnings and not _is_flawed(text, target):
            yield Translated((text, target), logprob >= _SURE_LOGPROB)


def _read(path: Path) -> dict[str, list]:
    with path.open(encoding="utf-8") as file:
        return {row[0]: row[1:] for row in map(json.loads, file)}


def _translate(texts: list[str], bundle: Path, path: Path) -> None:
    if not bundle.exists():
        export = ["export", MODEL, "--task", TASK, "-o", bundle]
        subprocess.run([sys.executable, "-m", "beamlet", *export], check=True)
    with Translator(bundle) as teacher:
        for start in range(0, len(texts), _CHUNK):
            print(f"Translated {start:,} of {len(texts):,}", file=sys.stderr)
            chunk = texts[start : start + _CHUNK]
            results = teacher.translate_batch(chunk, beam_size=1, raw=True)
            with path.open("a", encoding="utf-8") as file:
                for text, result in zip(chunk, results, strict=True):
                    logprob = sum(p for _, p in result.tokens) / max(1, len(result.tokens))
                    row = [text, result.text, round(logprob, 3), [w.kind for w in result.warnings]]
                    print(json.dumps(row, ensure_ascii=False), file=file)


def _is_flawed(source: str, target: str) -> bool:
    return bool(
        not target
        or len(target) > _MAX_GROWTH * len(source) + _SLACK
        or "⁇" in target
        or (source[0].isupper() and target[0].islower())  # T5 cannot write an opening À
        or changed_numbers(source, target, ("en", "fr"))
        or is_short(source, target)
        or (source == target and " " in source)
        or without_loops(source, target) != target
    )
