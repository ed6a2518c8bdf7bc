"""What SubRip and WebVTT share: whole sentences are translated, across cues where they run on."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from beamlet.documents.document import Context, Document, MalformedError, Unit
from beamlet.documents.editing.edits import Edit, EditedDocument, fixed_edit
from beamlet.documents.editing.inline import Node, Opaque, TagPair, Text, plain_text
from beamlet.documents.editing.passage import Passage, single_spaced
from beamlet.documents.editing.source import Line, Source
from beamlet.documents.editing.wrapping import ends_sentence, runs_on, width_of
from beamlet.documents.formats.subtitles.sharing import Slot, share_out
from beamlet.documents.formats.subtitles.speeches import Dialect, Speech, speaker_names, speeches_in
from beamlet.ranges import Range
from beamlet.text.segment import SegmentTranslation

__all__ = ["Bilingual", "Cue", "Dialect", "cue_edits"]

MAX_CUE_CHARACTERS = 4000
MAX_JOINED_CUES = 8  # automatic captions have no punctuation, and would be one endless sentence
_LONGEST_PAUSE, _NO_PAUSE = 3.0, 0.5  # in seconds, inside a sentence

_TIME = re.compile(r"(?:(\d+):)?(\d+):(\d+)(?:[,.:](\d+))?")
_TRAILING_DOTS = re.compile(r"(?<![ .])\s?(?:\.\.\.|…)\s*$")
_LEADING_DOTS = re.compile(r"\s*+(?:\.\.\.|…)\s*")


class Cue(NamedTuple):
    timing: Line
    lines: list[Line]

    @property
    def span(self) -> Range:
        return Range(self.lines[0].span.start, self.lines[-1].span.end)

    @property
    def seconds(self) -> list[float]:
        """Its start and its end."""
        return [
            3600 * float(hours or 0) + 60 * float(minutes) + float(f"{seconds}.{fraction}")
            for hours, minutes, seconds, fraction in _TIME.findall(self.timing.text)[:2]
        ]


class _Part(NamedTuple):
    cue: Cue
    speech: Speech
    spare_lines: int  # that it may add to its cue

    @property
    def words(self) -> str:
        return single_spaced(plain_text(self.speech.nodes))


def cue_edits(
    source: Source, cues: Iterable[Cue], dialect: Dialect, context: Context
) -> list[Edit]:
    cues = [cue for cue in cues if cue.lines]
    for cue in cues:
        if cue.span.end - cue.span.start > MAX_CUE_CHARACTERS:
            problem = f"a cue is longer than the limit of {MAX_CUE_CHARACTERS:,} characters"
            raise MalformedError(cue.lines[0].number, problem)
    names = speaker_names(source, [cue.span for cue in cues])
    sentences: list[list[_Part]] = []
    previous = None
    for cue in cues:
        speeches = list(speeches_in(source, cue.span, names, dialect))
        for speech in speeches:
            part = _Part(cue, speech, int(len(cue.lines) == 1 and speech is speeches[-1]))
            last = sentences[-1] if sentences else []
            may_join = (
                not context.cue_by_cue
                and 0 < len(last) < MAX_JOINED_CUES
                and last[-1].cue is previous
            )
            if may_join and _continues(source, last[-1], part):
                last.append(part)
            else:
                sentences.append([part])
        previous = cue
    return [_edit(source, parts, dialect) for parts in sentences]


class Bilingual(NamedTuple):
    """Each cue with its source's lines above their translation."""

    document: Document[str]
    source: Source
    cues_in: Callable[[Source], Sequence[Cue]]

    @property
    def units(self) -> Sequence[Unit]:
        return self.document.units

    def render(self, translations: Sequence[SegmentTranslation]) -> str:
        output = Source(self.document.render(translations))
        edits = [
            fixed_edit(new.span, f"{self.source[old.span]}\n{output[new.span]}")
            for old, new in zip(self.cues_in(self.source), self.cues_in(output), strict=True)
            if old.lines and new.lines and self.source[old.span] != output[new.span]
        ]
        return EditedDocument(output, edits).render([])


def _continues(source: Source, first: _Part, second: _Part) -> bool:
    """Whether one speaker's sentence runs from the end of a cue into the next cue."""
    if not (first.speech.closes_cue and second.speech.opens_cue):
        return False
    # A karaoke timestamp or an override must stay in its cue, which its words may leave.
    if any(not s.is_spoken or _has_marks(s.nodes) for s in (first.speech, second.speech)):
        return False
    (start, end), (next_start, _) = first.cue.seconds, second.cue.seconds
    if next_start <= start or next_start - end > _LONGEST_PAUSE:
        return False
    voices = [re.findall(r"<v[ .\t][^<>]*", source[part.cue.span]) for part in (first, second)]
    is_rolling = first.cue.lines[-1].text == second.cue.lines[0].text
    if is_rolling or (voices[1] and voices[0][-1:] != voices[1][:1]):
        return False
    words, next_words = first.words, second.words
    if _TRAILING_DOTS.search(words):
        return bool(_LEADING_DOTS.match(next_words)) or next_words[0].islower()
    if ends_sentence(words) or words.endswith(("-", "–", "—", ":")):
        return False
    if (
        runs_on(words, next_words)
        or words.endswith((",", "，", "、"))
        or _LEADING_DOTS.match(next_words)
    ):
        return True
    if next_start - end > _NO_PAUSE:
        return False
    # The capital may be a name's. Titles and signs have no full stop either, but end in a capital.
    is_in_capitals = words.isupper() and next_words.isupper()
    return is_in_capitals or (words.split()[-1].islower() and ends_sentence(next_words))


def _edit(source: Source, parts: Sequence[_Part], dialect: Dialect) -> Edit:
    """All between two cues' words, timing included, is one mark in their sentence."""
    runs = [list(part.speech.nodes) for part in parts]
    for run, following in pairwise(runs):
        _cut_dots(source, run, following)
    spans = [Passage(source, run).span for run in runs]
    nodes = list(runs[0])
    for (before, after), run in zip(pairwise(spans), runs[1:], strict=True):
        nodes += [Opaque(Range(before.end, after.start), is_space=True), *run]
    slots = [
        Slot(
            width_of(part.words),
            sum(1 for line in source[span].split("\n") if line.strip()) + part.spare_lines,
            trails_off=span.end < Passage(source, part.speech.nodes).span.end,
        )
        for part, span in zip(parts, spans, strict=True)
    ]
    return Passage(source, nodes, dialect.escape).edit(partial(share_out, slots=slots))


def _cut_dots(source: Source, run: list[Node], following: list[Node]) -> None:
    """Dots that lead from one cue to the next stay in the file, and out of the sentence."""
    last, first = run[-1], following[0]
    if isinstance(last, Text) and (dots := _TRAILING_DOTS.search(source[last.span])):
        span = Range(last.span.start, last.span.end - len(dots[0]))
        run[-1] = Text(span, last.text.removesuffix(dots[0]))
    if isinstance(first, Text) and (dots := _LEADING_DOTS.match(source[first.span])):
        span = Range(first.span.start + len(dots[0]), first.span.end)
        following[0] = Text(span, first.text.removeprefix(dots[0]))


def _has_marks(nodes: Sequence[Node]) -> bool:
    return any(
        _has_marks(node.children) if isinstance(node, TagPair) else isinstance(node, Opaque)
        for node in nodes
    )
