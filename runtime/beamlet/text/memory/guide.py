"""A memory's part in one text: examples for each sentence, and a warning where they may mislead."""

from collections.abc import Sequence

from beamlet.engine.calls import Job
from beamlet.engine.engine import Engine
from beamlet.results import MemoryMatch, TranslationWarning
from beamlet.text.masking.rules import MaskingRules
from beamlet.text.memory.entries import TranslationMemory, best_match
from beamlet.text.memory.examples import Guidance, guidance
from beamlet.text.memory.words import STEM, bare, stems_of, words_of
from beamlet.text.review import Draft, SentenceTask
from beamlet.text.segment import Segment

_SENTENCES_PER_TURN = 16


class Guide:
    def __init__(self, memory: TranslationMemory, engine: Engine, rules: MaskingRules) -> None:
        self.match: MemoryMatch | None = None
        self._memory, self._engine, self._rules = memory, engine, rules
        self._guidance: list[Guidance] = []

    def prepare(self, segment: Segment, tasks: Sequence[SentenceTask]) -> Job[None]:
        closest = []
        for count, task in enumerate(tasks, 1):
            sentence, found = bare(segment.slice(*task.range)), Guidance()
            if similar := self._memory.similar(sentence):
                found = guidance(
                    similar, sentence, task.masked.for_model, self._engine, self._rules
                )
            task.examples = found.examples
            closest += similar[:1]
            self._guidance.append(found)
            if count % _SENTENCES_PER_TURN == 0:
                yield None
        self.match = best_match(closest)

    def flag_doubts(self, drafts: Sequence[Draft]) -> Job[None]:
        """What looks borrowed is the memory's doing unless the model also writes it on its own."""
        doubtful = [
            (draft, found)
            for draft, found in zip(drafts, self._guidance, strict=True)
            if draft.output.ids in found.others or found.suspects & stems_of(draft.output.text)
        ]
        sentences = [draft.sentence._replace(examples=()) for draft, _ in doubtful]
        unsteered = yield from self._engine.translate(sentences)
        for (draft, found), (own, *_) in zip(doubtful, unsteered, strict=True):
            borrowed = found.suspects - stems_of(own.text)
            words = [word for word in words_of(draft.output.text) if word[:STEM] in borrowed]
            if words or (draft.output.ids in found.others and draft.output.text != own.text):
                part = repr(words[0]) if words else "the sentence"
                message = f"{part} may come from an entry of the memory that says something else"
                draft.warnings.append(TranslationWarning("memory", message))
