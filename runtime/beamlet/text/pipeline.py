"""One segment, as a job for the queue: plan, translate, review, retry and assemble."""

import re
from dataclasses import replace
from itertools import repeat
from typing import NamedTuple

from beamlet.engine.calls import Job
from beamlet.engine.engine import Engine, Fault, Output, Sentence
from beamlet.languages.writing_systems import is_spaced
from beamlet.ranges import Range
from beamlet.results import Alignment, TranslationWarning
from beamlet.text.assembly import assemble, score
from beamlet.text.glossary import Termbase
from beamlet.text.markup.alignment import align_plain
from beamlet.text.markup.extraction import find_markup
from beamlet.text.markup.marks import placeholders_of, with_points_unspaced
from beamlet.text.masking.choices import branches
from beamlet.text.masking.rules import MaskingRules
from beamlet.text.masking.spans import Count, Span, find_spans
from beamlet.text.memory.entries import TranslationMemory
from beamlet.text.memory.guide import Guide
from beamlet.text.planning import Plan
from beamlet.text.review import LENGTH_LIMIT, LOOP, Draft, SentenceTask
from beamlet.text.segment import PLACEHOLDER, Segment, SegmentTranslation
from beamlet.text.shortcut import is_clean, is_plain_sentence

_SENTENCES_PER_TURN = 64
_QUOTES_A_TAG = re.compile(r"(?<=\w)'(?=<)")  # to ICU, the ' of "l'<b>" would begin a quotation


class Settings(NamedTuple):
    engine: Engine
    prefix: str = ""
    glossary: Termbase | None = None
    alignments: bool = False
    protect_terms: bool = False  # the glossary's terms get mask tokens, and the model writes none
    memory: TranslationMemory | None = None


def translate_segment(segment: Segment, settings: Settings) -> Job[SegmentTranslation]:
    engine, text, found = settings.engine, segment.text, None
    has_extras = (
        segment.codes
        or settings.prefix
        or settings.glossary
        or settings.alignments
        or settings.memory
    )
    if not has_extras and is_plain_sentence(text, engine):
        found = yield from engine.translate([Sentence(text)])
        if len(found[0]) == 1 and is_clean(text, found[0][0], engine.manifest):
            return as_translation(found[0][0], engine.options.length_penalty, text)
    return (yield from _translate(segment, settings, found))


def translate_whole(
    engine: Engine, text: str, prefix: str = "", alignments: bool = False
) -> Job[SegmentTranslation]:
    """The text as one input, with nothing protected or checked. Only a blank one is spared."""
    if not text.strip():
        return SegmentTranslation(text)
    sentence = Sentence(text, prefix, wants_attention=alignments)
    (outputs,) = yield from engine.translate([sentence])
    results = [as_translation(output, engine.options.length_penalty, text) for output in outputs]
    if alignments:
        attentions = yield from engine.align([(sentence, output) for output in outputs])
        for index, (result, attention) in enumerate(zip(results, attentions, strict=True)):
            links = align_plain(text, result.text, attention).links()
            results[index] = replace(result, alignments=links)
    return _with_alternatives(results)


def as_translation(output: Output, length_penalty: float, source: str = "") -> SegmentTranslation:
    whole = Alignment(Range(0, len(source)), Range(0, len(output.text)))
    return SegmentTranslation(
        output.text,
        score(output.tokens, length_penalty),
        output.tokens,
        (LENGTH_LIMIT,) if output.hit_limit else (),
        sentences=(whole,) if source else (),
    )


def masking_rules(engine: Engine) -> MaskingRules:
    manifest = engine.manifest
    source, tokens = manifest.source_language or "en", manifest.tokenizer.placeholders
    return MaskingRules(engine.tokenizer, source, manifest.target_language, tokens)


def _translate(
    segment: Segment,
    settings: Settings,
    found: list[list[Output]] | None = None,
    count: Count | None = None,
) -> Job[SegmentTranslation]:
    """`found` holds the first outputs of its sentences, if the model has been asked already."""
    engine, glossary, text = settings.engine, settings.glossary, segment.text
    rules, placeholders = masking_rules(engine), placeholders_of(segment)
    spans, terms = find_spans(text, rules, placeholders, glossary, settings.protect_terms, count)
    warnings: list[TranslationWarning] = []
    for index, span in enumerate(spans):
        is_free = not is_spaced(text[span.start - 1 : span.start])
        if span.kind == "choice" and is_free and PLACEHOLDER not in span.text:
            spans[index] = yield from _translate_choice(span, settings, count, warnings)

    plan = Plan(segment, spans, terms, glossary, engine.manifest, rules)
    for done, _ in enumerate(plan.add_tasks(), 1):
        if done % _SENTENCES_PER_TURN == 0:
            yield None
    if settings.prefix and plan.tasks:
        plan.tasks[0].prefix = _without_markup(settings.prefix, segment)

    for task in plan.tasks:
        task.wants_attention |= settings.alignments
    guide = (
        Guide(settings.memory, engine, rules) if settings.memory and engine.can_be_steered else None
    )
    if guide:
        yield from guide.prepare(segment, plan.tasks)
    ranked = yield from _draft(engine, plan.tasks, found)
    if guide:
        yield from guide.flag_doubts([drafts[0] for drafts in ranked])
    results = []
    # The n-th best of a text is made of the n-th best of each of its sentences.
    for rank in range(max(map(len, ranked), default=1)):
        drafts = [drafts[min(rank, len(drafts) - 1)] for drafts in ranked]
        result = yield from assemble(engine, plan, drafts, settings.alignments)
        if warnings:
            result = replace(result, warnings=tuple(dict.fromkeys([*result.warnings, *warnings])))
        results.append(replace(result, match=guide.match) if guide else result)
    return _with_alternatives(results)


def _translate_choice(
    choice: Span, settings: Settings, count: Count | None, warnings: list[TranslationWarning]
) -> Job[Span]:
    """Each branch is a text of its own, and the choice is a word of the sentence around it."""
    parts, place, settings = [], 0, settings._replace(prefix="", alignments=False)
    for branch in branches(choice.text, count):
        segment = with_points_unspaced(find_markup(Segment(choice.text[slice(*branch.range)])))
        result = yield from _translate(segment, settings, count=branch.count)
        written = result.segment.without_found_markup().text
        parts += [choice.text[place : branch.range.start], _QUOTES_A_TAG.sub("’", written)]
        place = branch.range.end
        warnings += result.warnings
    return choice._replace(text="".join(parts) + choice.text[place:])


def _without_markup(prefix: str, source: Segment) -> str:
    """A prefix may repeat the markup of its source, which alignment will place."""
    known = {code.spelling for code in source.codes}
    return "".join(
        part if isinstance(part, str) else part.spelling
        for part in find_markup(Segment(prefix)).parts()
        if isinstance(part, str) or ("<" in part.spelling and part.spelling not in known)
    )


def _draft(
    engine: Engine, tasks: list[SentenceTask], found: list[list[Output]] | None
) -> Job[list[list[Draft]]]:
    """Each task's drafts, best first. One with a fault that a search can mend is tried again."""
    sentences = [task.sentence() for task in tasks]
    found = found or (yield from engine.translate(sentences))
    drafts = list(map(_review, tasks, sentences, found, repeat(engine.options.n_best)))
    faulty: dict[Fault, list[int]] = {}
    for index, (best, *_) in enumerate(drafts):
        if fault := _fault(best, engine):
            faulty.setdefault(fault, []).append(index)
    for fault, indices in faulty.items():
        sentences = [tasks[index].constrained(drafts[index][0]) for index in indices]
        found = yield from engine.retry(sentences, fault)
        for index, sentence, outputs in zip(indices, sentences, found, strict=True):
            retried = (
                _review(tasks[index], sentence, outputs, engine.options.n_best) + drafts[index]
            )
            drafts[index] = _best_first(retried)[: engine.options.n_best]
            drafts[index][0].warnings.extend([LOOP] * (fault == "loop"))
    return drafts


def _fault(draft: Draft, engine: Engine) -> Fault | None:
    """A loop that ended is simply cut out. One that never did has lost the rest of its sentence,
    which a beam can find, but greedy search cannot."""
    if draft.loops and draft.output.hit_limit and engine.options.beam_size > 1:
        return "loop"
    if draft.lacks:
        return "term" if draft.task.terms else "mask"
    return None


def _review(
    task: SentenceTask, sentence: Sentence, outputs: list[Output], wanted: int
) -> list[Draft]:
    """Stops once it has as many faultless drafts as are wanted."""
    drafts = []
    for output in outputs:
        drafts.append(task.review(sentence, output))
        if len({draft.text for draft in drafts if not draft.faults}) == wanted:
            break
    return drafts


def _best_first(drafts: list[Draft]) -> list[Draft]:
    """Those with the fewest faults, in the search's order, and no text twice."""
    distinct: dict[str, Draft] = {}
    for draft in sorted(drafts, key=lambda draft: draft.faults):
        distinct.setdefault(draft.text, draft)
    return list(distinct.values())


def _with_alternatives(results: list[SegmentTranslation]) -> SegmentTranslation:
    return replace(results[0], alternatives=tuple(results[1:])) if results[1:] else results[0]
