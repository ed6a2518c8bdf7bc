"""Pairs as the runtime's text layer will present them to the model.

That layer takes out inline markup, splits sentences, reads capitals in normal case, and
puts mask tokens where placeholders, addresses and code stood. Training on anything else would teach
the model text that it never gets to see.
"""

import re
from collections.abc import Iterable, Iterator

from sentencepiece import SentencePieceProcessor

from beamlet.bundle import TokenizerSpec
from beamlet.engine.tokenizers import SENTENCEPIECE, make_tokenizer
from beamlet.errors import OptionError
from beamlet.io.corpora import Pair
from beamlet.languages.writing_systems import is_latin
from beamlet.ranges import Range
from beamlet.text.markup.extraction import find_markup
from beamlet.text.masking.masking import MaskedSentence
from beamlet.text.masking.rules import MaskingRules
from beamlet.text.masking.spans import find_spans
from beamlet.text.segment import Segment
from beamlet.text.sentences import Splitter
from beamlet_training.data.pieces import Vocabularies

_WORD = re.compile(r"[^\W\d_]++(?!\d)")  # but not the X of X1


class Presenter:
    def __init__(
        self, vocabularies: Vocabularies, source_language: str | None, target_language: str | None
    ) -> None:
        tokens = vocabularies.placeholders
        self._source = _rules(vocabularies.source, source_language, target_language, tokens)
        self._target = _rules(vocabularies.target, target_language, source_language, tokens)
        self.unfit = 0  # the sentences so far whose target the model could not have written

    def present(self, pairs: Iterable[Pair]) -> Iterator[Pair]:
        """A pair for each sentence, and an empty one for a pair that lacks text on either side."""
        for pair in pairs:
            for sentence in self._sentences(*pair):
                if sentence:
                    yield sentence
                else:
                    self.unfit += 1

    def is_plain(self, pair: Pair) -> bool:
        """Whether the model sees the pair as it is."""
        return list(self._sentences(*pair)) == [pair]

    def _sentences(self, source_text: str, target_text: str) -> Iterator[Pair | None]:
        source, target = _Side(source_text, self._source), _Side(target_text, self._target)
        if not (source.sentences and target.sentences):
            yield "", ""
            return
        ranges = list(zip(source.sentences, target.sentences, strict=False))
        if len(source.sentences) != len(target.sentences):
            ranges = [(source.whole, target.whole)]
        for source_range, target_range in ranges:
            masked = source.masked(source_range)
            if any(map(str.isalpha, masked.words)):  # the runtime copies any other sentence
                yield self._pair(masked, target.text[slice(*target_range)])

    def _pair(self, source: MaskedSentence, target: str) -> Pair | None:
        try:
            target = " ".join(source.mask(target).split())
        except OptionError:  # the target has a placeholder that the source lacks
            return None
        for (start, end), token in reversed(source.tokens_in(target)):
            before, after = target[:start], target[end:]  # set apart from words, as in the source
            target = before + " " * is_latin(before[-1:]) + token
            target += " " * is_latin(after[:1]) + after
        restored, tokenizer = source.restore(target), self._target.tokenizer
        if not source.has_room or restored.missing or restored.used_fallback:
            return None
        if tokenizer.unknown_id in tokenizer.encode_target(target):
            return None
        if source.casing.is_upper and target.isupper():  # the runtime puts the capitals back
            target = target[0] + _WORD.sub(lambda word: word[0].lower(), target[1:])
        return source.for_model, target


class _Side:
    def __init__(self, text: str, rules: MaskingRules) -> None:
        self.text = find_markup(Segment(text)).text
        spans, _ = find_spans(self.text, rules)
        self._rules, self._splitter = rules, Splitter(self.text, spans)
        self.sentences = list(self._splitter.sentences(rules.source_language))

    @property
    def whole(self) -> Range:
        return Range(self.sentences[0].start, self.sentences[-1].end)

    def masked(self, part: Range) -> MaskedSentence:
        spans, quotations = self._splitter.spans_in(*part), self._splitter.quotations(part)
        return MaskedSentence(self.text, part, spans, self._rules, (), quotations)


def _rules(
    vocabulary: SentencePieceProcessor, own: str | None, other: str | None, tokens: tuple[str, ...]
) -> MaskingRules:
    files = {SENTENCEPIECE: vocabulary.serialized_model_proto()}
    tokenizer = make_tokenizer(TokenizerSpec("sentencepiece"), files)
    return MaskingRules(tokenizer, own or "en", other, tokens)
