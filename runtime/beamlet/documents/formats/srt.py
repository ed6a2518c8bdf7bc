"""SubRip subtitles. The format has no specification, so this accepts what players accept."""

import re

from beamlet.documents.document import Context, Document, MalformedError
from beamlet.documents.editing.edits import EditedDocument
from beamlet.documents.editing.source import Line, Source
from beamlet.documents.formats.subtitles import Bilingual, Cue, Dialect, cue_edits

_TIME = r"\d+:\d\d?:\d\d?(?:[,.:]\d+)?"
_TIMING = re.compile(rf"{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")
_MEANT_AS_TIMING = re.compile(r"\d+:\d[\d:,.]*+\s*+[-–— ]*+>|\S*+\s++-->\s*\d+:\d")
_EXPECTED_TIMING = "expected a timing such as 00:00:01,000 --> 00:00:02,500"


def parse(source: Source, context: Context) -> Document[str]:
    dialect = Dialect(_defuse, unescape=str)
    document = EditedDocument(source, cue_edits(source, _cues(source), dialect, context))
    return Bilingual(document, source, _cues) if context.bilingual else document


def _cues(source: Source) -> list[Cue]:
    """Timings delimit cues, since blank lines are often astray."""
    cues: list[Cue] = []
    lines = source.filled_lines()
    for line, following in zip(lines, [*lines[1:], None], strict=False):
        precedes_timing = bool(following and _TIMING.fullmatch(following.text))
        if _TIMING.fullmatch(line.text):
            cues.append(Cue(line, []))
        elif _is_cue_number(line, precedes_timing, cues[-1] if cues else None):
            if not precedes_timing:
                raise MalformedError((following or line).number, _EXPECTED_TIMING)
        elif not cues or _MEANT_AS_TIMING.match(line.text):
            raise MalformedError(line.number, _EXPECTED_TIMING)
        else:
            cues[-1].lines.append(line)
    return cues


def _is_cue_number(line: Line, precedes_timing: bool, cue: Cue | None) -> bool:
    text = line.text.lstrip("\ufeff")  # joined files have a BOM at each seam
    starts_block = cue is None or (bool(cue.lines) and cue.lines[-1].number < line.number - 1)
    if text.isdecimal():
        return starts_block or precedes_timing
    return precedes_timing and not any(map(str.isalpha, text)) and any(map(str.isdecimal, text))


def _defuse(text: str) -> str:
    """SubRip has no escapes, so what a player would take for syntax becomes a look-alike."""
    text = text.replace("-->", "→").replace("{\\", "｛\\")
    return re.sub(r"<(?=[/A-Za-z]|\d[\d:.]*>)", "‹", text)
