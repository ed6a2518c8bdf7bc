"""From one draft of each sentence to a text's translation, with its dress back on."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from beamlet.engine.calls import Job
from beamlet.engine.engine import Engine
from beamlet.languages.writing_systems import is_spaced
from beamlet.ranges import Range
from beamlet.results import Alignment, Translation, TranslationWarning
from beamlet.text.markup.alignment import SoftAlignment
from beamlet.text.markup.extraction import Mark
from beamlet.text.markup.quotations import in_english_style
from beamlet.text.markup.reinsertion import dressed_ranges, marks_within, put_on, redress
from beamlet.text.planning import Plan
from beamlet.text.review import FALLBACK, Draft
from beamlet.text.syntax import notations

_FOREIGN = TranslationWarning("untranslated", "the model cannot read most letters of a sentence")
_EMPTIED = TranslationWarning("fallback", "a pair of marks came back with no words in it")
_PARTS_PER_TURN = 64


class _Part(NamedTuple):
    """A sentence of the plain text, or what lies between two."""

    source: Range
    text: str  # what it becomes
    draft: Draft | None = None
    words: SoftAlignment | None = None  # only where something needs them

    @property
    def is_translated(self) -> bool:
        return self.draft is not None and self.text != self.draft.task.masked.untranslated


def assemble(
    engine: Engine, plan: Plan, drafts: list[Draft], taken: list[Mark], with_words: bool
) -> Job[Translation]:
    """`taken` are the marks that were taken off `plan.text`."""
    parts, had_fused = _parts(plan, drafts)
    parts = yield from _aligned(engine, parts, taken, with_words)
    starts = [0, *accumulate(len(part.text) for part in parts)]
    marks = in_english_style(taken) if drafts and engine.manifest.target_language == "en" else taken
    placed, kept_words = yield from _placed(marks, plan, parts, starts)

    warnings = [warning for draft in drafts for warning in draft.warnings]
    warnings += [_FOREIGN] * plan.has_foreign_sentence
    warnings += [FALLBACK] * had_fused + [_EMPTIED] * (not kept_words)
    sentences: list[Alignment] = []
    links: list[Alignment] = []
    for part, target in zip(parts, pairwise(starts), strict=True):
        if part.draft:
            sentences.append(Alignment(part.source, Range(*target)))
        if part.words and with_words:
            links += part.words.links(part.source.start, target[0])
    tokens = tuple(chain.from_iterable(draft.output.tokens for draft in drafts))
    return Translation(
        put_on("".join(part.text for part in parts), placed),
        score(tokens, engine.options.length_penalty),
        tokens,
        tuple(dict.fromkeys(warnings)),
        sentences=_dressed(sentences, taken, placed, outer=True),
        alignments=_dressed(links, taken, placed, outer=False),
    )


def score(tokens: Sequence[tuple[str, float]], length_penalty: float) -> float:
    total = sum([log_prob for _, log_prob in tokens])
    return float(total / max(1, len(tokens)) ** length_penalty)


def _parts(plan: Plan, drafts: list[Draft]) -> tuple[list[_Part], bool]:
    """The sentences and the gaps between them, and whether two had fused into a new notation."""
    parts = list(_interleaved(plan, drafts))
    if len(parts) == 1:
        return parts, False
    source = plan.untranslated(0, len(plan.text))
    wanted = notations(source)
    if notations("".join(part.text for part in parts)) == wanted:
        return parts, False
    parts = [part._replace(text=part.text + " " * (part is not parts[-1])) for part in parts]
    if notations("".join(part.text for part in parts)) == wanted:
        return parts, True
    return [_Part(Range(0, len(plan.text)), source)], True


def _interleaved(plan: Plan, drafts: list[Draft]) -> Iterator[_Part]:
    place = 0
    for draft in drafts:
        start, end = draft.task.range
        if start > place:
            yield _Part(Range(place, start), plan.untranslated(place, start))
        elif place and is_spaced(draft.text[:1]):  # Chinese sets sentences end to end
            yield _Part(Range(place, place), " ")
        yield _Part(draft.task.range, draft.text, draft)
        place = end
    if place < len(plan.text) or not drafts:
        yield _Part(Range(place, len(plan.text)), plan.untranslated(place, len(plan.text)))


def _aligned(
    engine: Engine, parts: list[_Part], marks: list[Mark], with_words: bool
) -> Job[list[_Part]]:
    """Alignment costs a second pass through the model, which most sentences can do without."""
    drafts: dict[int, Draft] = {}
    for index, part in enumerate(parts):
        if draft := part.draft:
            is_dressed = draft.task.masked.casing.stressed or marks_within(marks, *part.source, 0)
            if with_words or (is_dressed and part.is_translated):
                drafts[index] = draft
    pairs = [(draft.sentence, draft.output) for draft in drafts.values()]
    attentions = (yield from engine.align(pairs)) if pairs else []
    for count, (index, attention) in enumerate(zip(drafts, attentions, strict=True), 1):
        words, part = drafts[index].align(attention), parts[index]
        text = drafts[index].stressed(words) if part.is_translated else part.text
        parts[index] = part._replace(text=text, words=words)
        if count % _PARTS_PER_TURN == 0:
            yield None
    return parts


def _placed(
    marks: list[Mark], plan: Plan, parts: list[_Part], starts: list[int]
) -> Job[tuple[list[Mark], bool]]:
    """The marks at their places in the translation, and whether every pair kept some words."""
    placed: list[Mark] = []
    all_kept_words = True
    for index, part in enumerate(parts if marks else ()):
        moved, kept_words = _move_marks(plan, part, marks, len(placed))
        placed += [mark._replace(place=starts[index] + mark.place) for mark in moved]
        all_kept_words &= kept_words
        if (index + 1) % _PARTS_PER_TURN == 0:
            yield None
    placed += [mark._replace(place=starts[-1]) for mark in marks[len(placed) :]]
    return placed, all_kept_words


def _move_marks(plan: Plan, part: _Part, marks: list[Mark], first: int) -> tuple[list[Mark], bool]:
    """The part's marks, from `first` on, at their places in its new text."""
    start, end = part.source
    within = marks_within(marks, start, end, first)
    last = within.stop
    while last < len(marks) and marks[last].place == end and marks[last].trails:
        last += 1
    inner = [mark._replace(place=mark.place - start) for mark in marks[within.start : within.stop]]
    kept_words = True
    if inner and part.draft and part.words and part.is_translated:
        source, quoted = plan.text[start:end], part.draft.quotations()
        inner, kept_words = redress(inner, within.start, source, part.text, part.words, quoted)
    elif inner:
        inner = _carried(inner, plan, part.source)
    before = [mark._replace(place=0) for mark in marks[first : within.start]]
    after = [mark._replace(place=len(part.text)) for mark in marks[within.stop : last]]
    return [*before, *inner, *after], kept_words


def _carried(marks: list[Mark], plan: Plan, source: Range) -> list[Mark]:
    """Marks in text that was not translated stay where they are, unless a term has replaced it."""
    changed = [s for s in plan.spans_in(*source) if s.text != plan.text[s.start : s.end]]
    starts = [span.start - source.start for span in changed]
    growth = [0, *accumulate(len(span.text) - (span.end - span.start) for span in changed)]
    carried = []
    for mark in marks:
        count = bisect_left(starts, mark.place)
        place = max(mark.place, changed[count - 1].end - source.start) if count else mark.place
        carried.append(mark._replace(place=place + growth[count]))
    return carried


def _dressed(
    pairs: list[Alignment], taken: list[Mark], placed: list[Mark], outer: bool
) -> tuple[Alignment, ...]:
    if not taken:
        return tuple(pairs)
    sources = dressed_ranges([pair.source for pair in pairs], taken, outer)
    targets = dressed_ranges([pair.target for pair in pairs], placed, outer)
    return tuple(map(Alignment, sources, targets))
