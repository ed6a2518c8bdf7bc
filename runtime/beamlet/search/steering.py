"""Steering a search by translations that people have made of similar sentences.

The decoder has read each such translation, and left a key at every piece: its features as it was
about to write that piece. Wherever a hypothesis comes near a key, that piece becomes likelier.
This is nearest-neighbour translation (Khandelwal et al. 2021), with a tiny store for each sentence
(Dai et al. 2023).
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from beamlet.search.protocol import Candidates, Floats, Ints, Watched

_NEIGHBOURS = 4
_TEMPERATURE = 0.05
_LARGEST_SHARE = 0.9
_REACH = 0.55  # a key at this cosine distance has no say
_FLOOR = 0.1  # of the mean eigenvalue, added to each
# A product of such whole numbers is exact in float32, and so the same in a batch of any size.
_LEVELS = 2**12
# BLAS would start threads of its own for a larger product, which then fight with the workers.
_BLOCK_ROWS, _BLOCK_COLUMNS = 8, 32


class Whitening:
    """Evens out the features, whose few largest directions would decide every distance."""

    def __init__(self, sample: Floats) -> None:
        self._mean = sample.mean(axis=0)
        self._deviations = sample.std(axis=0) + np.float32(1e-6)
        values, vectors = np.linalg.eigh(
            np.cov((sample - self._mean) / self._deviations, rowvar=False)
        )
        matrix = _whole(
            vectors / np.sqrt(values.clip(0) + _FLOOR * values.mean() + 1e-9), axis=None
        )
        matrix = np.pad(matrix, [(0, 0), (0, -len(matrix) % _BLOCK_COLUMNS)])
        self._blocks = np.stack(np.split(matrix, matrix.shape[1] // _BLOCK_COLUMNS, axis=1))

    def __call__(self, features: Floats) -> Floats:
        """[..., width], to length 1."""
        rows = _whole(
            (features.reshape(-1, len(self._mean)) - self._mean) / self._deviations, axis=1
        )
        blocks = np.zeros((-(-len(rows) // _BLOCK_ROWS), 1, _BLOCK_ROWS, rows.shape[1]), np.float32)
        blocks.reshape(-1, rows.shape[1])[: len(rows)] = rows
        white = (blocks @ self._blocks).swapaxes(1, 2).reshape(len(blocks) * _BLOCK_ROWS, -1)
        white = white[: len(rows)]
        white /= np.sqrt(np.square(white).sum(axis=1, keepdims=True)) + np.float32(1e-9)
        return np.asarray(white.reshape(*features.shape[:-1], -1))


def _whole(values: Floats, axis: int | None) -> Floats:
    """Scaled and rounded so that no row or column is much longer than half of `_LEVELS`."""
    lengths = np.sqrt(np.square(values).sum(axis=axis or 0, keepdims=True))
    longest = lengths if axis else lengths.max()
    return np.asarray(np.rint(values * (_LEVELS / 2 / (longest + 1e-9))), np.float32)


class Store(NamedTuple):
    """One sentence's keys."""

    keys: Floats  # [keys, width], shorter than 1 as far as they are not to be trusted
    ids: Ints  # [keys]: the piece that followed each
    examples: Ints  # [keys]: which translation each is from
    is_new: Floats  # [source, examples]: 1 at the sentence's pieces that an example's source lacks


class SteeredDecoding:
    def __init__(
        self, decoding: Watched, stores: Sequence[Store | None], whiten: Whitening
    ) -> None:
        self._decoding, self._whiten = decoding, whiten
        self._keys = [store and store.keys for store in stores]
        sizes = np.array([(len(store.ids), *store.is_new.shape) for store in stores if store])
        keys, source, examples = sizes.max(axis=0)
        self._ids = np.zeros((len(stores), 1, max(keys, _NEIGHBOURS)), np.int64)
        self._examples = np.zeros_like(self._ids)
        self._is_new = np.zeros((len(stores), source, examples), np.float32)
        for row, store in enumerate(stores):
            if store:
                self._ids[row, 0, : len(store.ids)] = store.ids
                self._examples[row, 0, : len(store.ids)] = store.examples
                self._is_new[row, : len(store.is_new), : store.is_new.shape[1]] = store.is_new

    def select(self, sentences: Ints, parents: Ints) -> None:
        self._decoding.select(sentences, parents)
        self._keys = [self._keys[row] for row in sentences.tolist()]
        self._ids, self._examples = self._ids[sentences], self._examples[sentences]
        self._is_new = self._is_new[sentences]

    def step(self, tokens: Ints, count: int, named: Ints) -> Candidates:
        own = self._decoding.step(tokens, max(count, _NEIGHBOURS), named)
        ids, distances = self._neighbours()
        share = _LARGEST_SHARE * np.maximum(1 - distances[:, :, :1] / _REACH, 0)
        votes = np.exp((distances[:, :, :1] - distances) / _TEMPERATURE)
        votes *= share / votes.sum(axis=2, keepdims=True)

        def mixed(wanted: Ints, log_probs: Floats) -> Floats:
            given = ((wanted[..., None] == ids[:, :, None]) * votes[:, :, None]).sum(axis=3)
            with np.errstate(divide="ignore"):
                return np.logaddexp(np.log1p(-share) + log_probs, np.log(given))  # type: ignore[no-any-return]

        # Past the model's few best, its own probability of a neighbour's piece counts as zero.
        is_neighbour = (own.ids[..., None] == ids[:, :, None]).any(axis=3) & (share > 0)
        is_neighbour[:, :, :_NEIGHBOURS] = False
        every = np.concatenate([own.ids[:, :, :_NEIGHBOURS], ids], axis=2)
        is_repeat = np.tril(every[..., None] == every[:, :, None], -1).any(axis=3)[
            :, :, -_NEIGHBOURS:
        ]
        log_probs = np.concatenate(
            [
                np.where(is_neighbour, -np.inf, mixed(own.ids, own.log_probs)),
                np.where(is_repeat, -np.inf, mixed(ids, np.full_like(votes, -np.inf))),
            ],
            axis=2,
        )
        order = (-log_probs).argsort(axis=2, kind="stable")[:, :, :count]
        return Candidates(
            np.take_along_axis(np.concatenate([own.ids, ids], axis=2), order, 2),
            np.take_along_axis(log_probs, order, 2),
            mixed(named, own.named_log_probs) if named.size else own.named_log_probs,
        )

    def _neighbours(self) -> tuple[Ints, Floats]:
        """The nearest keys' pieces and cosine distances, nearest first: [sentences, beam, few]."""
        queries, attention = self._whiten(self._decoding.features), self._decoding.attention
        nearness = np.zeros((*queries.shape[:2], self._ids.shape[2]), np.float32)
        for row, keys in enumerate(self._keys):
            if keys is not None:
                nearness[row, :, : len(keys)] = queries[row] @ keys.T
        if attention is not None:  # a word that an example lacks is the model's to translate
            rounded = np.rint(attention[:, :, : self._is_new.shape[1]] * _LEVELS)
            nearness *= np.take_along_axis(1 - rounded @ self._is_new / _LEVELS, self._examples, 2)
        places = np.zeros((*queries.shape[:2], _NEIGHBOURS), np.int64)
        nearest, remaining = (
            np.zeros(places.shape, np.float32),
            nearness.reshape(-1, nearness.shape[2]),
        )
        rows = np.arange(len(remaining))
        for rank in range(_NEIGHBOURS):  # unlike a partition, this breaks ties alike in any batch
            best = remaining.argmax(axis=1)
            places[:, :, rank] = best.reshape(places.shape[:2])
            nearest[:, :, rank] = remaining[rows, best].reshape(places.shape[:2])
            remaining[rows, best] = 0
        return np.take_along_axis(self._ids, places, 2), 1 - nearest.clip(0)
