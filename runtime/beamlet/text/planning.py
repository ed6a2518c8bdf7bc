"""From a plain text to the sentences that the model must translate."""

from bisect import bisect_left
from collections.abc import Iterator
from operator import attrgetter

from beamlet.bundle import Manifest
from beamlet.languages.writing_systems import WORD, weight
from beamlet.ranges import Range
from beamlet.text.glossary import Term, Termbase
from beamlet.text.markup.marks import marks_of, placeholders_of
from beamlet.text.markup.reinsertion import marks_within
from beamlet.text.masking.masking import MaskedSentence
from beamlet.text.masking.rules import MaskingRules
from beamlet.text.masking.spans import Span, spliced
from beamlet.text.review import SentenceTask
from beamlet.text.segment import Segment
from beamlet.text.sentences import Splitter

_MAX_PIECE_CHARACTERS = 16  # SentencePiece's own bound: longer text need not be counted to be cut
_START = attrgetter("start")


class Plan:
    """A text's tasks, in order. `terms` are the glossary's that the model must write."""

    def __init__(
        self,
        segment: Segment,
        spans: list[Span],
        terms: list[Term],
        glossary: Termbase | None,
        manifest: Manifest,
        rules: MaskingRules,
    ) -> None:
        self.text, self.marks, self.rules = segment.text, marks_of(segment), rules
        self.placeholders = placeholders_of(segment)
        self._terms, self._glossary, self._manifest = terms, glossary, manifest
        self._splitter = splitter = Splitter(self.text, spans)
        self.outline = splitter.outline
        self.edge_marks, self.enclosures = splitter.edge_marks, splitter.enclosures
        self.tasks: list[SentenceTask] = []
        self.has_foreign_sentence = False

    def add_tasks(self) -> Iterator[None]:
        """Yields after each sentence, so that the caller can pause."""
        for sentence in self._splitter.sentences(self.rules.source_language):
            for task in self._tasks(sentence) if self._has_words_to_translate(sentence) else ():
                self.tasks.append(task)
                yield
            yield

    def spans_in(self, start: int, end: int) -> list[Span]:
        return self._splitter.spans_in(start, end)

    def _has_words_to_translate(self, sentence: Range) -> bool:
        """Also notes a sentence that is mostly in letters that the model cannot read."""
        spans = self.spans_in(*sentence)
        words = spliced(self.text, *sentence, spans, lambda _: " ")
        foreign = sum(weight(span.text) for span in spans if span.kind == "foreign")
        if foreign and foreign > 2 * weight(words):
            self.has_foreign_sentence = True
            # The few words of that script that a vocabulary happens to spell would be garbled.
            return any(letter.isascii() and letter.isalpha() for letter in words)
        return any(map(str.isalpha, words))

    def _tasks(self, sentence: Range) -> Iterator[SentenceTask]:
        if whole := self._fitting(sentence, self._manifest.sentence_length):
            yield self._task(sentence, whole)
            return
        # Text this long is rarely one real sentence, and models skip words in such text.
        for part in self._splitter.cut(sentence, self._fits_half):
            if self._has_words_to_translate(part):
                yield self._task(part, self._mask(part))

    def _task(self, part: Range, masked: MaskedSentence) -> SentenceTask:
        terms = [term.target for term in self._terms_in(part)]
        task = SentenceTask(part, masked, terms, self._hints(masked.for_model, terms))
        task.wants_attention = bool(self.marks and marks_within(self.marks, *part, 0))
        return task

    def _terms_in(self, part: Range) -> list[Term]:
        if not self._terms:
            return []
        first, last = (bisect_left(self._terms, edge, key=_START) for edge in part)
        return self._terms[first:last]

    def _hints(self, for_model: str, terms: list[str]) -> list[Term]:
        """The terms whose targets the model can read, if its input has room for them."""
        if not self._glossary or not terms:
            return []
        tokenizer = self.rules.tokenizer
        added = len(tokenizer.encode_source(" ".join(terms)))
        if added > self._manifest.max_source_length // 4:  # a sentence takes half at most
            return []
        found = self._glossary.find(for_model, 0, len(for_model))
        return [term for term in found if tokenizer.reads(term.target)]

    def _fits_half(self, part: Range) -> bool:
        return self._fitting(part, self._manifest.sentence_length // 2) is not None

    def _fitting(self, part: Range, limit: int) -> MaskedSentence | None:
        hidden = sum(span.end - span.start - 1 for span in self.spans_in(*part))
        if part.end - part.start - hidden > limit * _MAX_PIECE_CHARACTERS:
            return None
        masked = self._mask(part)
        return masked if self._fits(masked, limit) else None

    def _fits(self, masked: MaskedSentence, limit: int) -> bool:
        text = masked.for_model
        if not masked.has_room or len(text) > limit * _MAX_PIECE_CHARACTERS:
            return False
        is_short = text.isascii() and len(text) < limit  # no piece is less than a character
        return is_short or len(self.rules.tokenizer.encode_source(text)) <= limit

    def _mask(self, part: Range) -> MaskedSentence:
        terms = self._terms_in(part)
        words = {word for term in terms for word in WORD.findall(self.text, term.start, term.end)}
        quotations = self._splitter.quotations(part)
        hides_strays = self._splitter.has_marks_outside(part)
        spans = self.spans_in(*part)
        return MaskedSentence(self.text, part, spans, self.rules, words, quotations, hides_strays)
