"""BLEU and chrF, with their confidence, their signatures and a paired test."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import regex
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.significance import PairedTest

from beamlet.languages.writing_systems import HAN, UNSPACED, WORD

RESAMPLES = 1000
LENGTH_BANDS = ((0, 5), (6, 10), (11, 20), (21, 30), (31, 50), (51, None))

_UNSPACED_SCRIPTS = {
    "zh": regex.compile(HAN),
    "char": regex.compile(rf"(?!{HAN}){UNSPACED}"),
}


def tokenizer_for(references: Sequence[str]) -> str:
    """sacreBLEU's default splits at spaces, so it would take a Chinese sentence for one word."""
    text, chosen = "".join(references), "13a"
    for name, script in _UNSPACED_SCRIPTS.items():
        if len(script.findall(text)) > len(text) / 4:
            chosen = name
    return chosen


@dataclass(frozen=True)
class Scorer:
    references: Sequence[Sequence[str]]  # [versions, lines]
    tokenize: str
    lowercase: bool = False

    def bleu(self, translations: Sequence[str], lines: Sequence[int] | None = None) -> Any:
        """sacreBLEU's score of all lines, or of some."""
        chosen = range(len(translations)) if lines is None else lines
        references = [[version[line] for line in chosen] for version in self.references]
        return self._metrics()["bleu"].corpus_score([translations[i] for i in chosen], references)

    def report(self, translations: Sequence[str]) -> dict[str, Any]:
        # `corpus_score` can resample too, but fails where only some of its samples score zero.
        signatures, results = self._resample([("system", translations)])
        report = {
            name: {
                "score": result.score,
                "confidence": float(result.ci),
                "signature": str(signature),
            }
            for (name, (result,)), signature in zip(results.items(), signatures, strict=True)
        }
        bleu = self.bleu(translations)
        report["bleu"] |= {
            "matches": bleu.counts,
            "totals": bleu.totals,
            "precisions": bleu.precisions,
            "brevity_penalty": bleu.bp,
            "length_ratio": bleu.ratio,
        }
        return report

    def p_values(self, first: Sequence[str], second: Sequence[str]) -> dict[str, float]:
        """By paired bootstrap: how often chance alone would give so large a difference."""
        if first == second:  # sacreBLEU would count no larger difference, and call that significant
            return dict.fromkeys(self._metrics(), 1.0)
        _, results = self._resample([("first", first), ("second", second)])
        return {name: result.p_value for name, (_, result) in results.items()}

    def by_length(
        self, sources: Sequence[str], translations: Sequence[str]
    ) -> list[dict[str, Any]]:
        """BLEU for each band of source length that has any lines. A Chinese character is a word."""
        lengths = [len(WORD.findall(source)) for source in sources]
        bands = []
        for low, high in LENGTH_BANDS:
            lines = [i for i, length in enumerate(lengths) if low <= length <= (high or length)]
            if lines:
                words = f"{max(low, 1)}-{high}" if high else f"{low}+"
                bleu = self.bleu(translations, lines).score
                bands.append({"words": words, "lines": len(lines), "bleu": bleu})
        return bands

    def _resample(
        self, systems: list[tuple[str, Sequence[str]]]
    ) -> tuple[list[Any], dict[str, Any]]:
        """Each metric's signature, and its result for each system, with the 95% interval."""
        metrics = self._metrics()
        signatures, results = PairedTest(systems, metrics, self.references, "bs", RESAMPLES)()
        _, *by_metric = results.values()
        return list(signatures.values()), dict(zip(metrics, by_metric, strict=True))

    def _metrics(self) -> dict[str, Any]:
        return {"bleu": BLEU(self.lowercase, force=True, tokenize=self.tokenize), "chrf": CHRF()}
