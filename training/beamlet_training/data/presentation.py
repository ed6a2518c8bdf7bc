"""Pairs as the runtime's text layer will present them to the model.

That layer takes off tags and quotation marks, splits sentences, reads capitals in normal case, and
puts stand-ins where placeholders, addresses and code stood. Training on anything else would teach
the model text that it never gets to see.
"""

import re
from collections.abc import Iterable, Iterator

from sentencepiece import SentencePieceProcessor

from beamlet.bundle import TokenizerSpec
from beamlet.engine.tokenizers import SENTENCEPIECE, make_tokenizer
from beamlet.errors import OptionError
from beamlet.io.corpora import Pair
from beamlet.languages.writing_systems import is_spaced
from beamlet.ranges import Range
from beamlet.text.markup.extraction import undress
from beamlet.text.masking.masking import MaskedSentence, MaskingRules
from beamlet.text.masking.spans import find_spans
from beamlet.text.sentences import Splitter
from beamlet_training.data.pieces import Vocabularies

_WORD = re.compile(r"[^\W\d_]++(?!\d)")  # but not the X of X1


class Presenter:
    def __init__(
        self, vocabularies: Vocabularies, source_language: str | None, target_language: str | None
    ) -> None:
        self._source = _reader(vocabularies.source, source_language, vocabularies.placeholders)
        self._target = _reader(vocabularies.target, target_language, vocabularies.placeholders)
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
        for (start, end), stand_in in reversed(source.stand_ins_in(target)):
            before, after = target[:start], target[end:]  # set apart from words, as in the source
            target = before + " " * is_spaced(before[-1:]) + stand_in
            target += " " * is_spaced(after[:1]) + after
        restored, tokenizer = source.restore(target), self._target.tokenizer
        if not source.has_room or restored.missing or restored.used_fallback:
            return None
        if tokenizer.unknown_id in tokenizer.encode_target(target):
            return None
        if source.casing.is_upper and target.isupper():  # the runtime puts the capitals back
            target = target[0] + _WORD.sub(lambda word: word[0].lower(), target[1:])
        return source.for_model, target


class _Side:
    def __init__(self, text: str, reader: MaskingRules) -> None:
        self.text, _ = undress(text)
        spans, _ = find_spans(self.text, reader.tokenizer, None, False, False)
        self._reader, self._splitter = reader, Splitter(self.text, spans)
        self.sentences = list(self._splitter.sentences(reader.language))

    @property
    def whole(self) -> Range:
        return Range(self.sentences[0].start, self.sentences[-1].end)

    def masked(self, part: Range) -> MaskedSentence:
        return MaskedSentence(self.text, part, self._splitter.spans_in(*part), self._reader, ())


def _reader(
    vocabulary: SentencePieceProcessor, language: str | None, placeholders: tuple[str, ...]
) -> MaskingRules:
    files = {SENTENCEPIECE: vocabulary.serialized_model_proto()}
    return MaskingRules(
        make_tokenizer(TokenizerSpec("sentencepiece"), files), language or "en", placeholders
    )
