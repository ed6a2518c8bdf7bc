"""Every export is compared with another implementation of its network before it is kept."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from beamlet.bundle import Bundle, Precision
from beamlet.classifier import Classifier
from beamlet.engine.tokenizers import Tokenizer, load_tokenizer
from beamlet.errors import BundleError
from beamlet.inference import OnnxModel
from beamlet.search import Request, SearchOptions, search
from beamlet_export.families.model import Reference
from beamlet_export.graph.shortlist import Shortlist

# Unsorted and unequal, so that padding, beam reordering and a shrinking batch are all exercised.
_TEXTS = (
    "We took the early train to the coast, and it rained all day.",
    "Good morning.",
    "She does not know why the shop on the corner closed, but she misses the bread they sold.",
    "Where did you put my keys?",
)
_SEARCH = SearchOptions(beam_size=3, n_best=3, min_length=4, max_length=24, max_length_ratio=0.5)

_FLOAT32_LARGEST = 2e-3  # rounding stays well below this, and a wiring fault well above
_INT8_MEAN = 0.1
# A fixed scale spans the largest input of any sentence, so it rounds most rows more coarsely.
_FIXED_SCALES_MEAN = 0.5
# Rounding errors grow with the logits, which in a well-trained model are large.
_USUAL_SPREAD = 2.0
_COMMON_PIECES = 1000  # a vocabulary lists its commonest pieces first


@dataclass(frozen=True)
class Differences:
    """Between the bundle's log-probabilities and the reference's."""

    reference: str
    count: int
    mean: float
    largest: float
    spread: float = 0.0  # the standard deviation of the reference's logits

    @classmethod
    def of(
        cls, reference: Reference, differences: np.ndarray, spread: float = 0.0
    ) -> "Differences":
        sizes = np.abs(differences)
        return cls(reference.name, sizes.size, float(sizes.mean()), float(sizes.max()), spread)

    def __str__(self) -> str:
        return (
            f"{self.count} log-probabilities differ from {self.reference}'s by {self.mean:.1e} "
            f"on average and {self.largest:.1e} at most"
        )

    def require_small(self, precision: Precision, has_fixed_scales: bool = False) -> None:
        scale = max(1.0, self.spread / _USUAL_SPREAD)
        if precision == "float32":
            if not self.largest <= scale * _FLOAT32_LARGEST:
                raise BundleError(f"the export failed its check and was not kept: {self}")
        elif not self.mean <= (scale * _FIXED_SCALES_MEAN if has_fixed_scales else _INT8_MEAN):
            raise BundleError(
                f"the export failed its check and was not kept: {self}; try --precision float32"
            )


def compare(bundle: Bundle, reference: Reference, shortlist: Shortlist | None) -> Differences:
    tokenizer, spec = load_tokenizer(bundle), bundle.manifest.tokenizer
    longest = bundle.manifest.max_source_length - 2
    is_english = bundle.manifest.source_language in (None, "en") or not bundle.manifest.target
    texts = _TEXTS if is_english else _texts_in_its_words(tokenizer)
    sources = [
        (*spec.source_start, *ids[:longest], *spec.source_end)
        for ids in (tokenizer.encode_source(spec.source_prefix + text) for text in texts)
    ]
    if bundle.manifest.task == "classification":
        return Differences.of(reference, _compare_labels(bundle, reference, sources))
    return Differences.of(reference, *_compare_tokens(bundle, reference, sources, shortlist))


def _texts_in_its_words(tokenizer: Tokenizer) -> list[str]:
    """A model may read English only as bytes, which lie far outside the ranges that it expects."""
    words = []
    with suppress(LookupError):
        for piece in map(tokenizer.source_piece, range(_COMMON_PIECES)):
            if piece.lstrip("▁").isalpha():
                words.append(piece.replace("▁", " "))
    picks = np.random.default_rng(0)
    return ["".join(picks.choice(words, len(text.split()))) if words else text for text in _TEXTS]


def _compare_tokens(
    bundle: Bundle,
    reference: Reference,
    sources: list[tuple[int, ...]],
    shortlist: Shortlist | None,
) -> tuple[np.ndarray, float]:
    """Search with the bundle, and have the reference score every token that it chose."""
    model = OnnxModel(bundle)
    target = model.target_ids
    model.target_ids = replace(target, forced_first=None, end_at_limit=False)  # those score zero
    longest = min(_SEARCH.max_length, bundle.manifest.max_source_length - 2)
    results = search(model, list(map(Request, sources)), replace(_SEARCH, max_length=longest))
    differences, spreads = [], []
    for source, found in zip(sources, results, strict=True):
        if not found:
            raise BundleError("the export was not kept: the model's scores are not numbers")
        for hypothesis in found:
            logits = reference.logits(source, [target.start, *hypothesis.ids[:-1]])
            allowed = logits[:, shortlist.allowed(source)] if shortlist else logits
            chosen = logits[np.arange(len(logits)), list(hypothesis.ids)] - _log_sum_exp(allowed)
            differences.append(chosen - hypothesis.log_probs)
            spreads.append(
                np.subtract(*np.percentile(allowed, [84, 16])) / 2
            )  # ignores masked ones
    return np.concatenate(differences), float(np.mean(spreads))


def _compare_labels(
    bundle: Bundle, reference: Reference, sources: list[tuple[int, ...]]
) -> np.ndarray:
    with Classifier(bundle.path) as classifier:
        results = classifier.classify_batch(_TEXTS)
    ours = np.log([[result.probabilities[n] for n in classifier.labels] for result in results])
    logits = np.concatenate([reference.logits(source, ()) for source in sources])
    return np.asarray(logits - _log_sum_exp(logits)[:, None] - ours)


def _log_sum_exp(rows: np.ndarray) -> np.ndarray:
    largest = rows.max(axis=1)
    return np.asarray(largest + np.log(np.exp(rows - largest[:, None]).sum(axis=1)))
