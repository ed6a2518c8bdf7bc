"""Fake models, and short ways to run one over a file.

Tests write a segment's codes as tags: <x1>a pair</x1>, <x2/> for a placeholder, and <xm3/> for a
point. An argument of a message, such as %s, is written as it is spelt.
"""

import random
import re
from pathlib import Path

from beamlet.documents.parsing import Context, parse_document, with_existing
from beamlet.text.segment import Code, Segment, SegmentTranslation

SAMPLES = Path(__file__).parent / "samples"
PROTECTED = re.compile(r"(</?xm?\d+/?>|%%|%(?:\(\w+\))?[sd]|\{\w+\})")
JUNK = [
    *("<", ">", "&", '"', "'", "\\", "%", "{", "}", "-", "7", "é", "日本語", "&amp;", "NOTE"),
    *("-->", "<!--", "</p", "<script", "{\\an8", "\n", "\n\n", "\r", "\0", "\4", "\u2028"),
    *("\n\n2\n00:00:05,000 --> 00:00:06,000\n", "\n00:05.000 --> 00:06.000\n", '"\nmsgid "'),
]


def sample(name):
    return (SAMPLES / name).read_text(encoding="utf-8")


def _tags(segment):
    count, unclosed = 0, []
    for code in segment.codes:
        if code.kind == "closing":
            yield f"</x{unclosed.pop()}>"
        elif (
            code.kind == "placeholder"
            and code.spelling[:1] in ("%", "{")
            and PROTECTED.fullmatch(code.spelling)
        ):
            yield code.spelling
        else:
            count += 1
            unclosed += [count] * (code.kind == "opening")
            yield {"opening": f"<x{count}>", "placeholder": f"<x{count}/>"}.get(
                code.kind, f"<xm{count}/>"
            )


def tagged(segment):
    if isinstance(segment, str):
        return segment
    tags = _tags(segment)
    return "".join(next(tags) if isinstance(part, Code) else part for part in segment.parts())


def played(model, segment):
    """What `model`, a function of tagged text, makes of a segment."""
    if isinstance(segment, str):
        return SegmentTranslation(model(segment))
    unused = list(zip(_tags(segment), segment.codes, strict=True))
    parts = []
    for part in PROTECTED.split(model(tagged(segment))):
        found = next((pair for pair in unused if pair[0] == part), None)
        unused = [pair for pair in unused if pair is not found]
        parts.append(found[1] if found else part)
    result = Segment.of(parts)
    return SegmentTranslation(result.text, codes=result.codes)


def units(text, format):
    return [tagged(unit.segment) for unit in parse_document(text, format, "file", Context()).units]


def numbered_units(text, format):
    document = parse_document(text, format, "file", Context())
    return [(unit.line, tagged(unit.segment)) for unit in document.units]


def translate(text, format, model, language=None, existing=None, **settings):
    context = Context(target_language=language, **settings)
    if existing is not None:
        context = with_existing(context, existing, format, "output")
    document = parse_document(text, format, "file", context)
    return document.render([played(model, unit.segment) for unit in document.units])


def shout(text):
    """Upper case, apart from what the text layer protects."""
    parts = PROTECTED.split(text)
    return "".join(part if index % 2 else part.upper() for index, part in enumerate(parts))


def hostile(seed):
    """Writes junk. Codes come back once each, as the text layer ensures, but placeholders move."""
    rng = random.Random(seed)

    def junk():
        return " ".join(["", *rng.choices(JUNK, k=rng.randrange(4)), "word", ""])

    def model(text):
        spans = PROTECTED.findall(text)
        for tag in [span for span in spans if re.fullmatch(r"<x\d+/>", span)]:
            spans.remove(tag)
            spans.insert(rng.randint(0, len(spans)), tag)
        return junk() + "".join(span + junk() for span in spans)

    return model
