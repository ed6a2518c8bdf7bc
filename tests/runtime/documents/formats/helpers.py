"""Stand-ins for a model, and short ways to run one over a file."""

import random
import re
from dataclasses import replace
from pathlib import Path

from beamlet.documents.parsing import Context, parse_document, read_existing

SAMPLES = Path(__file__).parent / "samples"
PROTECTED = re.compile(r"(</?xm?\d+/?>|%%|%(?:\(\w+\))?[sd]|\{\w+\})")
JUNK = [
    *("<", ">", "&", '"', "'", "\\", "%", "{", "}", "-", "7", "é", "日本語", "&amp;", "NOTE"),
    *("-->", "<!--", "</p", "<script", "{\\an8", "\n", "\n\n", "\r", "\0", "\4", "\u2028"),
    *("\n\n2\n00:00:05,000 --> 00:00:06,000\n", "\n00:05.000 --> 00:06.000\n", '"\nmsgid "'),
]


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


def units(text, format):
    return [unit.text for unit in parse_document(text, format, "file", Context()).units]


def translate(text, format, model, language=None, existing=None, **settings):
    context = Context(target_language=language, **settings)
    if existing is not None:
        context = replace(context, existing=read_existing(existing, format, "output", context))
    document = parse_document(text, format, "file", context)
    return document.render([model(unit.text) for unit in document.units])


def shout(text):
    """Upper case, apart from what the text layer protects."""
    parts = PROTECTED.split(text)
    return "".join(part if index % 2 else part.upper() for index, part in enumerate(parts))


def hostile(seed, keeps_spans=True):
    """Writes junk. Spans come back once each, though lone tags move, unless it is a bare model."""
    rng = random.Random(seed)

    def junk():
        return " ".join(["", *rng.choices(JUNK, k=rng.randrange(4)), "word", ""])

    def model(text):
        spans = PROTECTED.findall(text)
        for tag in [span for span in spans if span.endswith("/>")]:
            spans.remove(tag)
            spans.insert(rng.randint(0, len(spans)), tag)
        if not keeps_spans:
            spans = rng.choices([*spans, "<x1>", "</x9>", "%s", "{9}"], k=rng.randrange(5))
        return junk() + "".join(span + junk() for span in spans)

    return model
