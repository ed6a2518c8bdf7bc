"""Turning a model's output for one sentence into text that is safe to hand back."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from beamlet.engine.alignment import AttentionMap
from beamlet.engine.engine import Output, Sentence
from beamlet.ranges import Range
from beamlet.results import TranslationWarning
from beamlet.search.options import Example
from beamlet.text import checks, glossary
from beamlet.text.casing import with_stress
from beamlet.text.markup.alignment import SoftAlignment, Wording, align
from beamlet.text.masking.masking import MaskedSentence, Restored
from beamlet.text.numbers import changed_numbers

LENGTH_LIMIT = TranslationWarning("length-limit", "the output reached its length limit")
LOOP = TranslationWarning("loop", "the model repeated itself, and was stopped")
FALLBACK = TranslationWarning("fallback", "a protected span was placed by rule, not by the model")
_SHORT = TranslationWarning("short", "the output is much shorter than its source")
_BROKEN = TranslationWarning("character", "the model wrote bytes that make no character")
_EMPTY = TranslationWarning("untranslated", "the model wrote nothing, so the source was kept")
_COPY = TranslationWarning("untranslated", "the output is the same as its source")


class Draft(NamedTuple):
    """One way to translate a task."""

    task: "SentenceTask"
    sentence: Sentence  # what the model read
    output: Output  # and what it wrote
    restored: Restored
    warnings: list[TranslationWarning]
    lacks: int  # spans and terms that the model left out

    @property
    def text(self) -> str:
        return self.restored.text

    @property
    def is_translated(self) -> bool:
        return self.restored.text != self.task.masked.untranslated

    @property
    def loops(self) -> bool:
        return LOOP in self.warnings

    @property
    def faults(self) -> int:
        """What a better hypothesis could avoid. Changed digits may be right: 1 billion, 1000 M."""
        return self.lacks + sum(warning.kind != "digits" for warning in self.warnings)

    def align(self, attention: AttentionMap | None) -> SoftAlignment:
        masked, read, written = self.task.masked, self.sentence.text, self.output.text
        source = Wording(masked.source, masked.spans_in_source(), read, masked.tokens_in(read))
        target = Wording(self.text, self.restored.tokens, written, masked.tokens_in(written))
        return align(source, target, attention)

    def stressed(self, words: SoftAlignment) -> str:
        """The text, with capitals for the words that came from a lone word in capitals."""
        masked, spans = self.task.masked, [place for place, _ in self.restored.tokens]
        loud = (w for w in words.source if masked.source[slice(*w)] in masked.casing.stressed)
        targets = (word for word in map(words.counterpart, loud) if word not in spans)
        return with_stress(self.text, targets, masked.rules.target_language)


@dataclass
class SentenceTask:
    """One sentence of one text."""

    range: Range
    masked: MaskedSentence
    terms: list[str]  # once for each use in the source
    hints: list[glossary.Term]  # where the model's input may show a term's target instead
    prefix: str = ""
    examples: tuple[Example, ...] = ()
    wants_attention: bool = False

    def sentence(self) -> Sentence:
        """A first try leaves the model free, since it mostly does the right thing unasked."""
        prefix = self.prefix and self.masked.mask(self.prefix)
        return Sentence(self.masked.for_model, prefix, (), self.examples, self.wants_attention)

    def constrained(self, first: Draft) -> Sentence:
        """A second try requires every term and mask token.

        A term that `first` lacks also replaces its source. A model that still read "car" would
        write its own "voiture", and put "bagnole" wherever that cost the least.
        """
        text = self.masked.for_model
        for start, end, target in reversed(self.hints):
            if glossary.uses(first.text, target) < self.terms.count(target):
                opens = not start and text[0].isupper()
                text = text[:start] + glossary.spellings(target)[-1 if opens else 0] + text[end:]
        terms = [*map(glossary.spellings, self.terms), *((token,) for token in self.masked.tokens)]
        examples = self.examples
        if text != self.masked.for_model:  # the places of its words have changed
            examples = tuple(example._replace(new=()) for example in examples)
        return self.sentence()._replace(text=text, terms=tuple(terms), examples=examples)

    def review(self, sentence: Sentence, output: Output) -> Draft:
        unlooped = checks.without_loops(self.masked.for_model, output.text)
        restored = self.masked.restore(unlooped)
        unmet = self._unmet_terms(restored.words) if self.terms else []
        warnings = [TranslationWarning("term", f"the term {term!r} is missing") for term in unmet]
        warnings += [LOOP] * (unlooped != output.text) + [LENGTH_LIMIT] * output.hit_limit
        lacks = restored.missing + len(unmet)
        if any(map(str.isalnum, restored.words)):
            warnings += self._doubts(restored)
        else:
            restored = self.masked.unchanged()
            warnings.append(_EMPTY)
        return Draft(self, sentence, output, restored, warnings, lacks)

    def _unmet_terms(self, words: str) -> list[str]:
        used = Counter({term: glossary.uses(words, term) for term in self.terms})
        return list((Counter(self.terms) - used).elements())

    def _doubts(self, restored: Restored) -> Iterator[TranslationWarning]:
        source, translation = self.masked.words, restored.words
        if restored.used_fallback:
            yield FALLBACK
        for term in self.terms:
            if glossary.is_tacked_on(source, translation, term):
                yield TranslationWarning("term", f"the term {term!r} stands after the sentence")
        if checks.is_short(source, translation):
            yield _SHORT
        if translation.count("\ufffd") > source.count("\ufffd"):
            yield _BROKEN
        if checks.is_copy(source, translation, self.masked.casing.is_ordinary):
            yield _COPY
        languages = self.masked.rules.source_language, self.masked.rules.target_language
        if changed := changed_numbers(source, translation, languages):
            yield TranslationWarning("digits", f"numbers differ: {', '.join(changed)}")
