"""What the families from Hugging Face share: task names, generation settings and the reference."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from beamlet.bundle import Manifest
from beamlet.errors import BundleError, OptionError
from beamlet.languages.codes import serves
from beamlet.search import SearchOptions
from beamlet.search.protocol import TargetIds
from beamlet_export.families.description import MASKED, Activation, Linear, Transformer
from beamlet_export.families.model import SourceModel
from beamlet_export.reference import NumpyReference
from beamlet_export.sources.huggingface import Pretrained, has_transformers

# Pretrained models have no placeholder pieces, but they copy what looks like a product code.
PLACEHOLDERS = tuple(f"X{number}" for number in range(1, 10))

SENTENCE_LENGTH = 128
_TRANSLATION = re.compile(r"translation(?:_(\w+)_to_(\w+))?")
_LENGTH_RATIO = 3
_DEFAULT_BEAM_SIZE = 4
_DEFAULT_MAX_LENGTH = 256
_ACTIVATIONS: dict[str, Activation] = {
    "relu": "relu",
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "silu": "silu",
    "swish": "silu",
}


def activation(name: str) -> Activation:
    if name not in _ACTIVATIONS:
        raise BundleError(f"the activation {name} is not one of {', '.join(_ACTIVATIONS)}")
    return _ACTIVATIONS[name]


def parse_task(name: str) -> tuple[Literal["translation", "summarization"], str | None, str | None]:
    """The kind of task, and the source and target languages if it names them."""
    if name == "summarization":
        return "summarization", None, None
    if languages := _TRANSLATION.fullmatch(name):
        return "translation", languages[1], languages[2]
    raise OptionError("--task must be summarization, translation or translation_xx_to_yy")


def task_for_languages(
    config: Mapping[str, Any], source: str | None, target: str | None
) -> str | None:
    """The model's one task that translates into `target`, and from `source` if that is given."""
    if target is None:
        return None
    tasks = filter(None, map(_TRANSLATION.fullmatch, config.get("task_specific_params") or ()))
    fitting = [
        task[0]
        for task in tasks
        if serves(task[2], target) and (not source or serves(task[1], source))
    ]
    return fitting[0] if len(fitting) == 1 else None


def target_ids(checkpoint: Pretrained, count: int) -> TargetIds:
    generation = checkpoint.generation_config
    start = generation.get("decoder_start_token_id", generation.get("bos_token_id"))
    ends = generation.get("eos_token_id")
    if start is None or ends is None:
        raise BundleError(
            f"the generation settings of {checkpoint.files.location} need both "
            "decoder_start_token_id and eos_token_id"
        )
    end, *other_ends = ends if isinstance(ends, list) else [ends]
    bad_words = generation.get("bad_words_ids", [])
    if other_ends or any(len(ids) > 1 for ids in bad_words):
        raise BundleError("several end marks, and banned sequences of pieces, are not supported")
    banned = {ids[0] for ids in bad_words} - {end} | set(generation.get("suppress_tokens", []))
    forced_first = generation.get("forced_bos_token_id")
    require_ids(checkpoint, "generation settings", {start, end, forced_first or 0, *banned}, count)
    return TargetIds(
        count=count,
        start=start,
        end=end,
        banned=tuple(sorted(banned)),
        forced_first=forced_first,
        end_at_limit="forced_eos_token_id" in generation,
    )


def require_ids(checkpoint: Pretrained, part: str, ids: Iterable[int], count: int) -> None:
    if outside := [i for i in ids if not 0 <= i < count]:
        raise BundleError(
            f"{checkpoint.files.location} has {count} embeddings, but the id {max(outside)} is "
            f"in its {part}: are all its files from one model?"
        )


def search_defaults(settings: Mapping[str, Any], task: str, positions: int) -> SearchOptions:
    """Our options for `generate()`'s settings, whose lengths count the start mark."""
    given = {name: value for name, value in settings.items() if value is not None}
    return SearchOptions(
        beam_size=given.get("num_beams", _DEFAULT_BEAM_SIZE),
        length_penalty=given.get("length_penalty", 1.0),
        min_length=max(0, given.get("min_length", 0) - 1),
        max_length=min(given.get("max_length", _DEFAULT_MAX_LENGTH) - 1, positions),
        max_length_ratio=_LENGTH_RATIO if task == "translation" else None,
        no_repeat_ngram=given.get("no_repeat_ngram_size", 0),
        stop="beam-full" if given.get("early_stopping") is True else "beam-settled",
    )


def assemble(
    checkpoint: Pretrained,
    manifest: Manifest,
    tokenizer_files: dict[str, bytes],
    network: Transformer,
) -> SourceModel:
    """The model, with `transformers` as its reference if that is installed."""
    assert manifest.target
    projection = network.projection
    logit_mask = np.zeros(projection.outputs, np.float32)
    if checkpoint.generation_config.get("renormalize_logits"):
        logit_mask[list(manifest.target.banned)] = MASKED  # so the softmax leaves them out
    masked = Linear(projection.weight, projection.bias_or_zeros + logit_mask)
    network = replace(network, projection=masked)
    if not has_transformers():
        return SourceModel(manifest, tokenizer_files, network, NumpyReference(network))
    from beamlet_export.sources.pytorch import TransformersReference

    reference = TransformersReference(checkpoint.module, logit_mask)
    return SourceModel(manifest, tokenizer_files, network, reference)
