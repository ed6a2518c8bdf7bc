"""Sentences in, ranked outputs out: one model, set up for one call.

The methods are generators, for a job to delegate to: `outputs = yield from engine.translate(...)`.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from beamlet.bundle import Manifest
from beamlet.engine.alignment import AttentionMap, piece_ranges, source_ranges
from beamlet.engine.calls import Job, ModelCall, Operation
from beamlet.engine.loaded_model import LoadedModel
from beamlet.engine.operations import Align, Search, batch_size_for
from beamlet.engine.tokenizers import Tokenizer
from beamlet.errors import OptionError, TooLongError
from beamlet.search import Hypothesis, Request, SearchOptions
from beamlet.search.options import MAX_LENGTH, Example
from beamlet.search.protocol import Floats

# A model with byte pieces can spell these, and a line break would shift every later line.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
Fault = Literal["loop", "mask", "term"]
# The term search divides its beam into groups, and in a narrow one terms come too early.
_RETRY_BEAMS: dict[Fault, int] = {"loop": 1, "mask": 4, "term": 16}
_TERM_LENGTH_PENALTY = 0.5  # a larger one lets a rambling output dilute what a term costs
_LOOP_NGRAM = 3
# With a ratio, the limit makes room for each request's own prefix.
_FORCING = SearchOptions(beam_size=1, max_length=MAX_LENGTH, max_length_ratio=0)


class Sentence(NamedTuple):
    text: str
    prefix: str = ""
    terms: tuple[tuple[str, ...], ...] = ()  # each is the spellings that would satisfy it
    examples: tuple[Example, ...] = ()
    wants_attention: bool = False  # it will be aligned, so its search should keep that


class Output(NamedTuple):
    text: str
    tokens: tuple[tuple[str, float], ...]  # each piece, with its log-probability
    hit_limit: bool
    ids: tuple[int, ...] = ()  # one for each of `tokens`
    attention: Floats | None = None


class Engine:
    def __init__(
        self,
        model: LoadedModel,
        options: SearchOptions,
        language_tag: tuple[int, ...],
        batch_size: int | None,
        is_scored: bool = True,
    ) -> None:
        self.path, self.read_entries = model.path, model.read_entries
        self.can_be_steered, self._is_scored = model.manifest.has_features, is_scored
        self.manifest, self.tokenizer, self.options = model.manifest, model.tokenizer, options
        self._model, self.language_tag, self._batch_size = model, language_tag, batch_size
        self._first_search = self._search_with(options)

    def translate(self, sentences: Sequence[Sentence]) -> Job[list[list[Output]]]:
        """Each sentence's outputs, best first."""
        return self._search(self._first_search, list(map(self._request, sentences)))

    def retry(self, sentences: Sequence[Sentence], fault: Fault) -> Job[list[list[Output]]]:
        """Search again, returning the whole beam for the caller to choose from."""
        options = self.options
        if fault == "loop":
            options = replace(options, no_repeat_ngram=_LOOP_NGRAM)
        else:
            penalty = min(options.length_penalty, _TERM_LENGTH_PENALTY)
            options = replace(options, length_penalty=penalty)
        if not options.exhaustive:
            beam_size = max(options.beam_size, _RETRY_BEAMS[fault])
            options = replace(options, beam_size=beam_size, n_best=beam_size)
        return self._search(self._search_with(options), list(map(self._request, sentences)))

    def align(self, pairs: Sequence[tuple[Sentence, Output]]) -> Job[list[AttentionMap | None]]:
        """Each pair's attention, from the heads that the bundle trusts, if the model has any."""
        unseen = [pair for pair in pairs if pair[1].attention is None]
        requests = [Request(self.source_ids(given.text), found.ids) for given, found in unseen]
        batch_size = batch_size_for(self.manifest, _FORCING, self._batch_size)
        read = iter((yield from _call_model(Align(self._model, batch_size), requests)))
        return [
            self._attention(
                given, found, next(read) if found.attention is None else found.attention
            )
            for given, found in pairs
        ]

    def score(self, source: str, translation: str) -> Job[Output]:
        """Rate a given translation, by forcing it as the prefix of a search."""
        assert self.manifest.target
        ids = (*self.tokenizer.encode_target(translation), self.manifest.target.end)
        _check_length(len(ids), self.manifest.max_source_length - 1)
        request = Request(self.source_ids(source), ids)
        ((output,),) = yield from self._search(self._search_with(_FORCING), [request])
        return output

    def source_ids(self, text: str) -> tuple[int, ...]:
        return source_ids(text, self.manifest, self.tokenizer, self.language_tag)

    def _search_with(self, options: SearchOptions) -> Search:
        batch_size = batch_size_for(self.manifest, options, self._batch_size)
        return Search(self._model, options, batch_size, self._is_scored)

    def _request(self, sentence: Sentence) -> Request:
        source = self.source_ids(sentence.text)
        prefix = self.tokenizer.encode_target(sentence.prefix) if sentence.prefix else ()
        if self.tokenizer.unknown_id in prefix:
            raise OptionError(f"this model cannot write all of the prefix {sentence.prefix!r}")
        terms = tuple(map(self._spellings, sentence.terms))
        return Request(
            source,
            tuple(prefix),
            terms,
            self.tokenizer.fuses,
            sentence.examples,
            sentence.wants_attention,
        )

    def _spellings(self, term: tuple[str, ...]) -> tuple[tuple[int, ...], ...]:
        """Each spelling as a word of its own, and joined on, as after an apostrophe."""
        encode = self.tokenizer.encode_target
        lead = encode("'")
        spellings = [encode(f" {text}") for text in term]
        joined = (encode(f"'{text}") for text in term)
        spellings += [ids[len(lead) :] for ids in joined if ids[: len(lead)] == lead]
        return tuple(dict.fromkeys(map(tuple, spellings)))

    def _search(self, search: Search, requests: Sequence[Request]) -> Job[list[list[Output]]]:
        recent, settings = self._model.recent, (search.options, search.is_scored)
        found = [recent.get((settings, request)) or [] for request in requests]
        missing = [index for index, ranked in enumerate(found) if not ranked]
        answers = yield from _call_model(search, [requests[index] for index in missing])
        for index, ranked in zip(missing, answers, strict=True):
            found[index] = ranked
            if ranked:
                recent.put((settings, requests[index]), ranked)
        if not all(found):
            raise OptionError("these options leave the model nothing that it may write")
        return [[self._output(hypothesis) for hypothesis in ranked] for ranked in found]

    def _attention(
        self, sentence: Sentence, output: Output, weights: Floats | None
    ) -> AttentionMap | None:
        if weights is None:
            return None
        read = source_ranges(sentence.text, weights.shape[1], self.manifest, self.tokenizer)
        written = piece_ranges([piece for piece, _ in output.tokens], output.text)
        return AttentionMap(weights, read, written)

    def _output(self, hypothesis: Hypothesis) -> Output:
        text = _CONTROLS.sub(" ", self.tokenizer.decode(hypothesis.ids)).strip()
        pieces = map(self.tokenizer.piece, hypothesis.ids)
        log_probs = hypothesis.log_probs if self._is_scored else [0.0] * len(hypothesis.ids)
        tokens = tuple(zip(pieces, log_probs, strict=True))
        return Output(text, tokens, hypothesis.hit_limit, hypothesis.ids, hypothesis.attention)


def _call_model(operation: Operation, requests: Sequence[Request]) -> Job[list[Any]]:
    """The one place where a job waits for the queue."""
    answers: list[Any] = (yield ModelCall(operation, requests)) if requests else []
    return answers


def source_ids(
    text: str, manifest: Manifest, tokenizer: Tokenizer, tag: tuple[int, ...] = (), index: int = 0
) -> tuple[int, ...]:
    """All that the encoder reads. `index` names the text, should it be too long."""
    spec = manifest.tokenizer
    ids = tokenizer.encode_source(spec.source_prefix + text)
    source = (*spec.source_start, *tag, *ids, *spec.source_end)
    _check_length(len(source), manifest.max_source_length, index)
    return source


def _check_length(pieces: int, limit: int, index: int = 0) -> None:
    if pieces > limit:
        raise TooLongError(f"the text has {pieces:,} pieces, and the model takes {limit:,}", index)
