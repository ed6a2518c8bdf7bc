"""How good a network is on held-out pairs: its loss, and sacreBLEU through the runtime's search."""

from collections.abc import Sequence
from typing import NamedTuple

import sacrebleu
import torch
from sentencepiece import SentencePieceProcessor

from beamlet.search import Request, SearchOptions, search
from beamlet_training.dataset import Dataset
from beamlet_training.seq2seq import Seq2Seq
from beamlet_training.torch_model import TorchModel
from beamlet_training.vocabulary import EOS, PAD

_GREEDY = SearchOptions(beam_size=1, max_length_ratio=3)
_BATCH_SENTENCES = 64
_BATCH_TOKENS = 2000


class Validation(NamedTuple):
    loss: float  # nats a target piece, without label smoothing
    bleu: float
    translations: list[str]


def validate(
    network: Seq2Seq,
    vocabulary: SentencePieceProcessor,
    pairs: Sequence[tuple[str, str]],
    max_pieces: int,
) -> Validation:
    network.eval()
    sources, references = zip(*pairs, strict=True)
    translations = translate(network, vocabulary, sources, _GREEDY)
    bleu = sacrebleu.corpus_bleu(translations, [references], force=True).score
    return Validation(_loss(network, Dataset(pairs, vocabulary, max_pieces)), bleu, translations)


def translate(
    network: Seq2Seq,
    vocabulary: SentencePieceProcessor,
    texts: Sequence[str],
    options: SearchOptions,
) -> list[str]:
    requests = [Request([*ids, EOS]) for ids in vocabulary.encode(list(texts))]
    order = sorted(range(len(texts)), key=lambda index: len(requests[index].source))
    translations = [""] * len(texts)
    for start in range(0, len(order), _BATCH_SENTENCES):
        batch = order[start : start + _BATCH_SENTENCES]
        found = search(TorchModel(network), [requests[index] for index in batch], options)
        for index, (best, *_) in zip(batch, found, strict=True):
            translations[index] = vocabulary.decode(list(best.ids))
    return translations


@torch.inference_mode()
def _loss(network: Seq2Seq, dataset: Dataset) -> float:
    total = 0.0
    for rows in dataset.plan(_BATCH_TOKENS, seed=0, epoch=0):
        source, lengths, previous, target = dataset.batch(rows, network.embedding.weight.device)
        wanted = target != PAD
        logits = network(source, lengths, previous, wanted)
        total += torch.nn.functional.cross_entropy(logits, target[wanted], reduction="sum").item()
    return total / len(dataset.targets.ids)
