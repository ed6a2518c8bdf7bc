"""A memory's part in one text: examples for each sentence, and a warning where they may mislead."""

from collections.abc import Sequence

from beamlet.engine.calls import Job
from beamlet.engine.engine import Engine
from beamlet.results import MemoryMatch, TranslationWarning
from beamlet.text.masking.rules import MaskingRules
from beamlet.text.memory.entries import TranslationMemory, best_match
from beamlet.text.memory.examples import guidance
from beamlet.text.memory.words import STEM, spelt, stems_of, words_of
from beamlet.text.review import Draft, SentenceTask
from beamlet.text.segment import Segment

_SENTENCES_PER_TURN = 16


class Guide:
    def __init__(self, memory: TranslationMemory, engine: Engine, rules: MaskingRules) -> None:
        self.match: MemoryMatch | None = None
        self._memory, self._engine, self._rules = memory, engine, rules
        self._suspects: list[frozenset[str]] = []

    def prepare(self, segment: Segment, tasks: Sequence[SentenceTask]) -> Job[None]:
        closest = []
        for count, task in enumerate(tasks, 1):
            sentence = spelt(segment.slice(*task.range))
            similar, suspects = self._memory.similar(sentence), frozenset[str]()
            if similar:
                task.examples, suspects = guidance(
                    similar, sentence, task.masked.for_model, self._engine, self._rules
                )
            closest += similar[:1]
            self._suspects.append(suspects)
            if count % _SENTENCES_PER_TURN == 0:
                yield None
        self.match = best_match(closest)

    def flag_doubts(self, drafts: Sequence[Draft]) -> Job[None]:
        """A suspect word is the memory's doing unless the model also writes it on its own."""
        taken = [
            suspects & stems_of(d.output.text)
            for d, suspects in zip(drafts, self._suspects, strict=True)
        ]
        doubtful = [(draft, stems) for draft, stems in zip(drafts, taken, strict=True) if stems]
        unsteered = yield from self._engine.translate(
            [d.sentence._replace(examples=()) for d, _ in doubtful]
        )
        for (draft, stems), (own, *_) in zip(doubtful, unsteered, strict=True):
            if borrowed := stems - stems_of(own.text):
                word = next(word for word in words_of(draft.output.text) if word[:STEM] in borrowed)
                message = f"{word!r} may come from an entry of the memory that says something else"
                draft.warnings.append(TranslationWarning("memory", message))
