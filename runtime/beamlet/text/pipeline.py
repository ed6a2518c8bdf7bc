"""One text, as a job for the queue: undress, plan, translate, review, retry and dress again."""

from dataclasses import replace
from itertools import repeat
from typing import NamedTuple

from beamlet.engine.calls import Job
from beamlet.engine.engine import Engine, Fault, Output, Sentence
from beamlet.languages.writing_systems import is_spaced
from beamlet.ranges import Range
from beamlet.results import Alignment, Translation, TranslationWarning
from beamlet.text.assembly import assemble, score
from beamlet.text.glossary import Glossary
from beamlet.text.markup.alignment import Wording, align
from beamlet.text.markup.extraction import Mark, undress
from beamlet.text.markup.quotations import quotations
from beamlet.text.markup.reinsertion import put_on
from beamlet.text.masking.choices import Branch, branches
from beamlet.text.masking.masking import NUMBERS, MaskingRules
from beamlet.text.masking.spans import Span, find_spans
from beamlet.text.planning import Plan
from beamlet.text.review import LENGTH_LIMIT, LOOP, Draft, SentenceTask
from beamlet.text.shortcut import is_clean, is_plain_sentence

_SENTENCES_PER_TURN = 64


class _Settings(NamedTuple):
    engine: Engine
    glossary: Glossary | None
    protect_terms: bool
    prefix: str = ""
    alignments: bool = False


def translate_text(
    engine: Engine,
    text: str,
    prefix: str = "",
    glossary: Glossary | None = None,
    alignments: bool = False,
    protect_terms: bool = False,
) -> Job[Translation]:
    """With `protect_terms`, the glossary's terms have stand-ins, and the model writes none."""
    found = None
    if not (prefix or glossary or alignments) and is_plain_sentence(text, engine):
        found = yield from engine.translate([Sentence(text)])
        if len(found[0]) == 1 and is_clean(text, found[0][0]):
            return as_translation(found[0][0], engine.options.length_penalty, text)
    settings = _Settings(engine, glossary, protect_terms, prefix, alignments)
    return (yield from _translate(settings, text, found))


def translate_whole(
    engine: Engine, text: str, prefix: str = "", alignments: bool = False
) -> Job[Translation]:
    """The text as one input, with nothing protected or checked. Only a blank one is spared."""
    if not text.strip():
        return Translation(text)
    sentence = Sentence(text, prefix)
    (outputs,) = yield from engine.translate([sentence])
    results = [as_translation(output, engine.options.length_penalty, text) for output in outputs]
    if alignments:
        attentions = yield from engine.align([(sentence, output) for output in outputs])
        for index, (result, attention) in enumerate(zip(results, attentions, strict=True)):
            source, target = (Wording(side, (), side, ()) for side in (text, result.text))
            results[index] = replace(result, alignments=align(source, target, attention).links())
    return _with_alternatives(results)


def as_translation(output: Output, length_penalty: float, source: str = "") -> Translation:
    whole = Alignment(Range(0, len(source)), Range(0, len(output.text)))
    return Translation(
        output.text,
        score(output.tokens, length_penalty),
        output.tokens,
        (LENGTH_LIMIT,) if output.hit_limit else (),
        sentences=(whole,) if source else (),
    )


def _translate(
    settings: _Settings,
    text: str,
    found: list[list[Output]] | None = None,
    branch: Branch | None = None,
) -> Job[Translation]:
    """`found` holds the first outputs of its sentences, if the model has been asked already."""
    engine, glossary, protect_terms, prefix, alignments = settings
    manifest, tokenizer = engine.manifest, engine.tokenizer
    plain, marks = undress(text)

    in_plural = bool(branch and branch.in_plural)
    spans, terms = find_spans(plain, tokenizer, glossary, protect_terms, in_plural)
    warnings: list[TranslationWarning] = []
    for index, span in enumerate(spans):
        if span.kind == "choice" and not is_spaced(plain[span.start - 1 : span.start]):
            spans[index] = yield from _translate_choice(settings, span, in_plural, warnings)

    numbers = (branch.example, *NUMBERS) if branch and branch.example else NUMBERS
    language = manifest.source_language or "en"
    reader = MaskingRules(tokenizer, language, manifest.tokenizer.placeholders, numbers)
    plan = Plan(plain, spans, terms, glossary, manifest, reader, quotations(plain, marks))
    for count, _ in enumerate(plan.add_tasks(), 1):
        if count % _SENTENCES_PER_TURN == 0:
            yield None
    if prefix and plan.tasks:
        plan.tasks[0].prefix = _without_marks(prefix, marks)

    ranked = yield from _draft(engine, plan.tasks, found)
    results = []
    # The n-th best of a text is made of the n-th best of each of its sentences.
    for rank in range(max(map(len, ranked), default=1)):
        drafts = [drafts[min(rank, len(drafts) - 1)] for drafts in ranked]
        result = yield from assemble(engine, plan, drafts, marks, alignments)
        if warnings:
            result = replace(result, warnings=tuple(dict.fromkeys([*result.warnings, *warnings])))
        results.append(result)
    return _with_alternatives(results)


def _translate_choice(
    settings: _Settings, choice: Span, in_plural: bool, warnings: list[TranslationWarning]
) -> Job[Span]:
    """Each branch is a text of its own, and the choice is a word of the sentence around it."""
    text, place, settings = "", 0, settings._replace(prefix="", alignments=False)
    for branch in branches(choice.text, in_plural):
        result = yield from _translate(settings, choice.text[slice(*branch.range)], branch=branch)
        text += choice.text[place : branch.range.start] + result.text
        place = branch.range.end
        warnings += result.warnings
    return choice._replace(text=text + choice.text[place:])


def _without_marks(prefix: str, marks: list[Mark]) -> str:
    """A prefix may repeat the dress of its source, which alignment will place."""
    plain, own = undress(prefix)
    known = {mark.text for mark in marks}
    return put_on(plain, [mark for mark in own if "<" in mark.text and mark.text not in known])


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
        return "term" if draft.task.terms else "stand-in"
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


def _with_alternatives(results: list[Translation]) -> Translation:
    return replace(results[0], alternatives=tuple(results[1:])) if results[1:] else results[0]
