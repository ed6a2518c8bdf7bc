"""From one draft of each sentence to a segment's translation, with its codes back in."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from beamlet.engine.calls import Job
from beamlet.engine.engine import Engine
from beamlet.languages.conventions import QuotationMarks
from beamlet.ranges import Range
from beamlet.results import Alignment, TranslationWarning
from beamlet.text.gaps import gap_edits
from beamlet.text.markup.alignment import SoftAlignment
from beamlet.text.markup.marks import Mark, codes_of
from beamlet.text.markup.reinsertion import marks_within, reinsert, with_quotations
from beamlet.text.masking.spans import Span, spliced
from beamlet.text.planning import Plan
from beamlet.text.quotations import style_of
from beamlet.text.review import FALLBACK, Draft
from beamlet.text.segment import PLACEHOLDER, Code, SegmentTranslation
from beamlet.text.syntax import notations

_FOREIGN = TranslationWarning("untranslated", "the model cannot read most letters of a sentence")
_EMPTIED = TranslationWarning("fallback", "a pair of marks came back with no words in it")
_PARTS_PER_TURN = 64


class _Part(NamedTuple):
    """A sentence of the text, or what lies between two."""

    source: Range
    text: str  # what it becomes
    draft: Draft | None = None
    edits: Sequence[Span] = ()  # how `text` differs from the source, where the model had no part
    words: SoftAlignment | None = None  # only where something needs them

    @property
    def is_translated(self) -> bool:
        return self.draft is not None and self.draft.is_translated


def assemble(
    engine: Engine, plan: Plan, drafts: list[Draft], with_words: bool
) -> Job[SegmentTranslation]:
    needs_style = plan.edge_marks or any(any(draft.restored.lost) for draft in drafts)
    texts, language = (d.text for d in drafts if d.is_translated), plan.rules.target_language
    style = style_of(texts, language) if needs_style else QuotationMarks("", "")
    parts, had_fused = _unfused(plan, list(_interleaved(plan, drafts, style)))
    parts = yield from _aligned(engine, parts, plan.marks, style, with_words)
    starts = [0, *accumulate(len(part.text) for part in parts)]
    marks, kept_words = yield from _placed(plan, parts, starts)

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
    kinds = tuple(tuple(warning.kind for warning in draft.warnings) for draft in drafts)
    text = "".join(part.text for part in parts)
    return SegmentTranslation(
        text,
        score(tokens, engine.options.length_penalty),
        tokens,
        tuple(dict.fromkeys(warnings)),
        sentences=tuple(sentences),
        alignments=tuple(links),
        sentence_warnings=kinds if any(kinds) and len(kinds) == len(sentences) else (),
        codes=codes_of(marks, _placeholders(plan, parts, text)),
    )


def score(tokens: Sequence[tuple[str, float]], length_penalty: float) -> float:
    total = sum([log_prob for _, log_prob in tokens])
    return float(total / max(1, len(tokens)) ** length_penalty)


def _interleaved(plan: Plan, drafts: list[Draft], style: QuotationMarks) -> Iterator[_Part]:
    """The sentences and the gaps around them."""
    is_translated = any(draft.is_translated for draft in drafts)
    marks = _restyled(plan, drafts, style) if is_translated else {}
    for before, after in pairwise([None, *drafts, None]):
        start = before.task.range.end if before else 0
        gap = Range(start, after.task.range.start if after else len(plan.text))
        if gap.start < gap.end or (before and after):
            edits = plan.spans_in(*gap)
            if is_translated:
                beside = (d.text if d and d.is_translated else "" for d in (before, after))
                found = gap_edits(plan.outline, gap, next(beside), next(beside), marks)
                edits = sorted([*edits, *(e for e in found if not edits or e.start in marks)])
            yield _Part(gap, spliced(plan.text, *gap, edits), edits=edits)
        if after:
            yield _Part(after.task.range, after.text, after, plan.spans_in(*after.task.range))


def _restyled(
    plan: Plan, drafts: list[Draft], style: QuotationMarks
) -> dict[int, tuple[Span, bool]]:
    """The quotation marks at the edges of sentences. A pair gives way to one of the model's."""
    doubled = {
        mark
        for draft in drafts
        if draft.restored.is_quoted
        for mark in plan.enclosures.get(draft.task.range, ())
    }
    return {
        mark.start: (Span(*mark, "symbol", "" if mark in doubled else style[not opens]), opens)
        for mark, opens in plan.edge_marks.items()
    }


def _unfused(plan: Plan, parts: list[_Part]) -> tuple[list[_Part], bool]:
    """Also says whether two parts had fused into a new notation, such as a longer URL."""
    if len(parts) == 1:
        return parts, False
    language, spans = plan.rules.target_language, plan.spans_in(0, len(plan.text))
    wanted = sorted(found for part in parts for found in notations(part.text, language))
    if notations("".join(part.text for part in parts), language) == wanted:
        return parts, False
    parts = [part._replace(text=part.text + " " * (part is not parts[-1])) for part in parts]
    if notations("".join(part.text for part in parts), language) == wanted:
        return parts, True
    whole = Range(0, len(plan.text))
    return [_Part(whole, spliced(plan.text, *whole, spans), edits=spans)], True


def _aligned(
    engine: Engine, parts: list[_Part], marks: list[Mark], style: QuotationMarks, with_words: bool
) -> Job[list[_Part]]:
    """Most sentences have nothing to place, and can do without alignment."""
    drafts: dict[int, Draft] = {}
    for index, part in enumerate(parts):
        if draft := part.draft:
            has_marks = any(draft.restored.lost) or (marks and marks_within(marks, *part.source, 0))
            if with_words or (
                part.is_translated and (has_marks or draft.task.masked.casing.stressed)
            ):
                drafts[index] = draft
    pairs = [(draft.sentence, draft.output) for draft in drafts.values()]
    attentions = (yield from engine.align(pairs)) if pairs else []
    for count, (index, attention) in enumerate(zip(drafts, attentions, strict=True), 1):
        draft, text = drafts[index], parts[index].text
        words = draft.align(attention)
        if draft.is_translated:
            text = draft.stressed(words) + text[len(draft.text) :]
            source, lost = draft.task.masked.source, draft.restored.lost
            text, words = with_quotations(lost, source, text, words, style)
        parts[index] = parts[index]._replace(text=text, words=words)
        if count % _PARTS_PER_TURN == 0:
            yield None
    return parts


def _placeholders(plan: Plan, parts: list[_Part], text: str) -> Iterator[Code]:
    """Each at its new place. The model may have changed their order within a sentence."""
    place = -1
    for part in parts if plan.placeholders else ():
        moved = part.draft.restored.sources if part.draft else None
        shift = part.source.start
        ranges = [part.source] if moved is None else [(a + shift, b + shift) for a, b in moved]
        for start, end in ranges:
            while (start := plan.text.find(PLACEHOLDER, start, end)) >= 0:
                place = text.index(PLACEHOLDER, place + 1)
                if code := plan.placeholders.get(start):
                    yield code._replace(place=place)
                start += 1


def _placed(plan: Plan, parts: list[_Part], starts: list[int]) -> Job[tuple[list[Mark], bool]]:
    """The marks at their places in the translation, and whether every pair kept some words."""
    placed: list[Mark] = []
    all_kept_words = True
    for index, part in enumerate(parts if plan.marks else ()):
        if part.is_translated:
            moved, kept_words = _moved(plan, part, len(placed))
            all_kept_words &= kept_words
        else:
            moved = _carried(plan.marks, part, len(placed))
        placed += [mark._replace(place=starts[index] + mark.place) for mark in moved]
        if (index + 1) % _PARTS_PER_TURN == 0:
            yield None
    placed += [mark._replace(place=starts[-1]) for mark in plan.marks[len(placed) :]]
    return placed, all_kept_words


def _moved(plan: Plan, part: _Part, first: int) -> tuple[list[Mark], bool]:
    """A translated sentence's marks, from `first` on, at their places in its new text."""
    (start, end), marks = part.source, plan.marks
    within = marks_within(marks, start, end, first)
    inner = [mark._replace(place=mark.place - start) for mark in marks[within.start : within.stop]]
    kept_words = True
    if inner:
        assert part.words
        source = plan.text[start:end]
        inner, kept_words = reinsert(inner, within.start, source, part.text, part.words)
    before = [mark._replace(place=0) for mark in marks[first : within.start]]
    trailing = marks[within.stop : _past_trailing(marks, end, within.stop)]
    return [
        *before,
        *inner,
        *(mark._replace(place=len(part.text)) for mark in trailing),
    ], kept_words


def _carried(marks: list[Mark], part: _Part, first: int) -> list[Mark]:
    """Marks in text that was not translated stay where they are, but for the edits to it."""
    start, end = part.source
    last = _past_trailing(marks, end, bisect_left(marks, end, first, key=lambda mark: mark.place))
    edits = [edit for edit in part.edits if len(edit.text) != edit.end - edit.start]
    starts = [edit.start for edit in edits]
    growth = [0, *accumulate(len(edit.text) - (edit.end - edit.start) for edit in edits)]
    carried, place = [], 0
    for mark in marks[first:last]:
        count = bisect_left(starts, mark.place)
        if not mark.trails and count < len(edits) and edits[count].end == mark.place:
            count += 1  # it goes with the next word, and so after a space that was added
        outside = max(mark.place, edits[count - 1].end) if count else mark.place
        place = max(place, outside - start + growth[count])
        carried.append(mark._replace(place=place))
    return carried


def _past_trailing(marks: list[Mark], end: int, index: int) -> int:
    while index < len(marks) and marks[index].place == end and marks[index].trails:
        index += 1
    return index
