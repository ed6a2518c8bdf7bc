"""WebVTT subtitles."""

import html
import re
from collections.abc import Iterator
from functools import partial

from beamlet.documents.document import Context, Document, MalformedError
from beamlet.documents.editing.edits import Edit, EditedDocument, fixed_edit
from beamlet.documents.editing.source import Line, Source
from beamlet.documents.formats.subtitles import Bilingual, Cue, Dialect, cue_edits
from beamlet.ranges import Range

_SIGNATURE = re.compile(r"WEBVTT(?:\s|$)")
_OTHER_BLOCK = re.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
_LANGUAGE_FIELD = re.compile(r"lang(?:uage)?[ \t]*:[ \t]*(?=[\w-]+$)", re.IGNORECASE)
_TIME = r"(?:\d+:)?[0-5]\d:[0-5]\d\.\d{3}"
_TIMING = re.compile(rf"{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")


def parse(source: Source, context: Context) -> Document[str]:
    lines = source.filled_lines()
    if not (lines and _SIGNATURE.match(lines[0].text)):
        raise MalformedError(lines[0].number if lines else 1, "expected WEBVTT")
    dialect = Dialect(partial(html.escape, quote=False), html.unescape)
    edits = cue_edits(source, _cues(source), dialect, context)
    edits += _language_edits(next(_blocks(source, lines)), context.target_language)
    document = EditedDocument(source, edits)
    return Bilingual(document, source, _cues) if context.bilingual else document


def _cues(source: Source) -> list[Cue]:
    _, *blocks = _blocks(source, source.filled_lines())
    return list(filter(None, map(_cue, blocks)))


def _language_edits(header: list[Line], language: str | None) -> Iterator[Edit]:
    for line in header:
        if language and (field := _LANGUAGE_FIELD.match(line.text)):
            yield fixed_edit(Range(line.span.start + field.end(), line.span.end), language)


def _blocks(source: Source, lines: list[Line]) -> Iterator[list[Line]]:
    """An empty line ends a block, and so does a timing that is not the block's own."""
    block = lines[:1]
    for previous, line, following in zip(lines, lines[1:], [*lines[2:], None], strict=False):
        is_identified = len(block) == 1 and previous is not lines[0] and "-->" not in previous.text
        if _are_apart(source, previous, line, following) or (
            "-->" in line.text and not is_identified
        ):
            yield block
            block = []
        block.append(line)
    yield block


def _are_apart(source: Source, previous: Line, line: Line, following: Line | None) -> bool:
    """A line of spaces is a cue's text, unless what follows shows that it was meant to be empty."""
    if "\n\n" in source.text[previous.span.end : line.span.start]:
        return True
    if line.number == previous.number + 1 or "-->" in previous.text:
        return False
    is_identifier = following and following.number == line.number + 1 and "-->" in following.text
    return bool(is_identifier or "-->" in line.text or _OTHER_BLOCK.match(line.text))


def _cue(block: list[Line]) -> Cue | None:
    has_identifier = len(block) > 1 and "-->" in block[1].text
    timing = 1 if has_identifier else 0
    if _TIMING.fullmatch(block[timing].text):
        return Cue(block[timing], block[timing + 1 :])
    if _OTHER_BLOCK.match(block[0].text):
        return None
    raise MalformedError(block[timing].number, "expected a timing such as 00:01.000 --> 00:02.500")
