"""The keys by which examples steer one model's search. Each is made when it is first needed."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from beamlet.bundle import Manifest
from beamlet.engine.cache import SharedCache
from beamlet.engine.tokenizers import Tokenizer
from beamlet.inference import OnnxModel
from beamlet.search import Request
from beamlet.search.options import Example
from beamlet.search.protocol import Floats
from beamlet.search.steering import Store, Whitening

_CACHE_BYTES = 128 * 2**20
_BATCH_SIZE = 128
_SAMPLE_SHAPE = (192, 12)  # sentences of so many pieces
_SAMPLE_PIECES = 4000  # a vocabulary lists its commonest pieces first


class _Keys(NamedTuple):
    vectors: Floats  # [target, width]
    attention: Floats | None  # [target, source]


class KeyMaker:
    def __init__(self, manifest: Manifest, tokenizer: Tokenizer) -> None:
        self._manifest, self._tokenizer = manifest, tokenizer
        self._made = SharedCache[_Keys](_CACHE_BYTES, lambda keys: keys.vectors.nbytes)
        self._whitening: Whitening | None = None

    def whitening(self, model: OnnxModel) -> Whitening:
        """From random text, so that no result depends on other sentences, and one entry will do."""
        if self._whitening is None:
            spec, words = self._manifest.tokenizer, self._common_words()
            picks = np.random.default_rng(0).integers(len(words), size=_SAMPLE_SHAPE)
            texts = [" ".join(words[index] for index in row) for row in picks]
            longest = min(_SAMPLE_SHAPE[1] * 2, self._manifest.max_source_length // 2)
            sources = (self._tokenizer.encode_source(spec.source_prefix + text) for text in texts)
            read = model.read(
                [(*spec.source_start, *ids[:longest], *spec.source_end) for ids in sources],
                [
                    (*self._tokenizer.encode_target(text)[:longest], model.target_ids.end)
                    for text in texts
                ],
            )
            self._whitening = Whitening(np.concatenate([features for features, _ in read]))
        return self._whitening

    def stores(
        self, model: OnnxModel, requests: Sequence[Request], checkpoint: Callable[[], None]
    ) -> list[Store | None]:
        examples = chain.from_iterable(request.examples for request in requests)
        made = {pair: self._made.get(pair) for pair in {example[:2] for example in examples}}
        missing = sorted((pair for pair in made if not made[pair]), key=lambda pair: len(pair[0]))
        for start in range(0, len(missing), _BATCH_SIZE):
            pairs, whiten = missing[start : start + _BATCH_SIZE], self.whitening(model)
            read = model.read([pair[0] for pair in pairs], [pair[1] for pair in pairs], checkpoint)
            for pair, (features, attention) in zip(pairs, read, strict=True):
                made[pair] = keys = _Keys(whiten(features), attention)
                self._made.put(pair, keys)
        found = {pair: keys for pair, keys in made.items() if keys}
        return [
            _store(request, [found[each[:2]] for each in request.examples])
            if request.examples
            else None
            for request in requests
        ]

    def _common_words(self) -> list[str]:
        assert self._manifest.target
        ids = range(min(_SAMPLE_PIECES, self._manifest.target.count))
        return [word for i in ids if (word := self._tokenizer.decode([i]).strip())] or ["a"]


def _store(request: Request, keys: Sequence[_Keys]) -> Store:
    examples = request.examples
    trust = np.concatenate(list(map(_trust, examples, keys)))
    is_new = np.zeros((len(request.source), len(examples)), np.float32)
    for column, example in enumerate(examples):
        is_new[list(example.new), column] = 1
    return Store(
        np.concatenate([each.vectors for each in keys]) * trust[:, None],
        np.fromiter(chain.from_iterable(example.target for example in examples), np.int64),
        np.arange(len(examples)).repeat([len(example.target) for example in examples]),
        is_new,
    )


def _trust(example: Example, keys: _Keys) -> Floats:
    """A key loses the share of its attention that fell on words which the new sentence lacks."""
    trust = np.ones(len(example.target), np.float32)
    if keys.attention is not None and example.lacking:
        trust -= keys.attention[:, example.lacking].sum(axis=1)
    trust[list(example.barred)] = 0
    return trust
