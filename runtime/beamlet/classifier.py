"""Sequence classification: an encoder-only bundle that gives each text a label."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Self

from beamlet.bundle import ENCODER
from beamlet.bundle.loading import loading_bundle
from beamlet.engine.batch import in_batches
from beamlet.engine.engine import source_ids
from beamlet.engine.tokenizers import load_tokenizer
from beamlet.engine.workers import thread_count
from beamlet.errors import BundleError
from beamlet.inference import ForkSafe, open_session, pad_sources
from beamlet.io.decoding import check_texts
from beamlet.models.store import resolve_model
from beamlet.search import Request

_BATCH_SIZE = 128


@dataclass(frozen=True)
class Classification:
    label: str | None  # None for a blank text
    probabilities: dict[str, float]  # of every label, likeliest first


class Classifier:
    """A classifier's bundle, ready to use. Any number of threads may use one at once."""

    def __init__(self, path: str | os.PathLike[str], *, threads: int | None = None) -> None:
        self._threads = thread_count(threads)
        with loading_bundle(resolve_model(path), has_spare_core=self._threads > 1) as bundle:
            if bundle.manifest.task != "classification":
                raise BundleError(
                    f"{bundle.path} is for {bundle.manifest.task}: "
                    "use `beamlet translate` or beamlet.Translator"
                )
            self._manifest, self._tokenizer = bundle.manifest, load_tokenizer(bundle)
            self._session = ForkSafe(partial(open_session, bundle, ENCODER, "cpu"))
            self._session.get(self._threads)
        self._reopen = partial(type(self), bundle.path, threads=threads)
        self.labels = bundle.manifest.labels

    def classify(self, text: str) -> Classification:
        return self.classify_batch([text])[0]

    def classify_batch(self, texts: Iterable[str]) -> list[Classification]:
        texts, session = check_texts(texts), self._session.get(self._threads)
        requests = {
            text: Request(source_ids(text, self._manifest, self._tokenizer, index=index))
            for index, text in enumerate(texts)
            if text.strip()
        }
        rows: dict[Request, list[float]] = {}
        for batch in in_batches(requests.values(), _BATCH_SIZE):
            (found,) = session.run(None, pad_sources([request.source for request in batch]))
            rows.update(zip(batch, found.tolist(), strict=True))
        return [
            self._rank(rows[requests[text]]) if text in requests else Classification(None, {})
            for text in texts
        ]

    def close(self) -> None:
        self._session.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Callable[[], "Classifier"], tuple[()]]:
        """Pickles as its settings, as a translator does."""
        return self._reopen, ()

    def _rank(self, row: list[float]) -> Classification:
        ranked = sorted(zip(self.labels, row, strict=True), key=lambda pair: -pair[1])
        return Classification(ranked[0][0], dict(ranked))
