"""One sentence as the model sees it, with stand-ins for its spans, and the way back."""

import re
from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

from beamlet.engine.tokenizers import Tokenizer
from beamlet.errors import OptionError
from beamlet.languages.patterns import lazy
from beamlet.languages.writing_systems import is_spaced
from beamlet.ranges import Range
from beamlet.text.casing import Casing
from beamlet.text.markup.extraction import DRESS_SIGN
from beamlet.text.markup.quotations import (
    QUOTATION_MARK,
    with_quotation_marks,
    without_quotation_marks,
)
from beamlet.text.masking.grouping import Arrangement, Group, group_spans, is_sound, place_all
from beamlet.text.masking.spans import Span, plain_spelling, spliced
from beamlet.text.syntax import NOTATION, RESERVED, notations

# Too large to be spelt out, and plural even in languages where 21 or 22 takes another form.
NUMBERS = ("27", "35", "46", "58", "69", "76", "85", "97")

_ADDED_STOP = lazy(r"(?<![.。]|\.\S{1,3}|\betc)[.。](?=\"?$)")  # but not that of an abbreviation


class MaskingRules(NamedTuple):
    """What a model can read."""

    tokenizer: Tokenizer
    language: str
    placeholders: Sequence[str]  # stand-ins for words
    numbers: Sequence[str] = NUMBERS  # stand-ins for numbers


class Restored(NamedTuple):
    text: str
    words: str  # the model's own share of it, in the case that it wrote
    stand_ins: Sequence[tuple[Range, str]]  # where the spans are in `text`, and what stood for them
    missing: int = 0  # how many spans the model left out
    used_fallback: bool = False
    quotes: Sequence[int] = ()  # where the model wrote quotation marks, which `text` is without


class MaskedSentence:
    def __init__(
        self,
        text: str,
        sentence: Range,
        spans: list[Span],
        reader: MaskingRules,
        terms: Container[str],
        quotations: Sequence[Range] = (),
    ) -> None:
        """`terms` are the words that keep their case, because a glossary knows them by it.

        `quotations` count from the start of the sentence.
        """
        self.source = text[slice(*sentence)]
        self.untranslated = spliced(text, *sentence, spans)
        self._kept = [span.text for span in spans if span.kind != "term"]
        stretches, self._groups = group_spans(text, *sentence, spans)
        self.quotations = [
            q for q in quotations if self._can_show(q) and reader.tokenizer.reads('"')
        ]
        if quotes := [place for quotation in self.quotations for place in quotation]:
            starts = [0, *(group.range.end for group in self._groups)]
            stretches = list(map(with_quotation_marks, stretches, starts, repeat(quotes)))
        stretches = [plain_spelling(stretch) for stretch in stretches]
        self.casing = Casing(" ".join(stretches), reader.tokenizer, reader.language == "en", terms)
        stretches = [self.casing.for_model(s, not index) for index, s in enumerate(stretches)]
        self._layout = Arrangement(stretches, list(range(len(self._groups))))
        self.words = " ".join(stretches)
        self.stand_ins, self._strays = _choose_stand_ins(self._groups, self.words, reader)
        self.has_room = len(self.stand_ins) == len(self._groups)
        masked = stretches[0]
        for index, stretch in enumerate(stretches[1:]):
            stand_in = self.stand_ins[index] if index < len(self.stand_ins) else " "
            # Without a space before it, a word falls into pieces that the model has rarely seen.
            masked = _join(masked, stand_in) + " " * is_spaced(stretch[:1]) + stretch
        self.for_model = " ".join(masked.split())

    def _can_show(self, quotation: Range) -> bool:
        """Not around the whole sentence, where a model would only drop its marks."""
        spans = (group.range for group in self._groups)
        splits_span = any(start < edge < end for start, end in spans for edge in quotation)
        return not splits_span and any(
            map(str.isalnum, self.source[: quotation.start] + self.source[quotation.end :])
        )

    def spans_in_source(self) -> list[tuple[Range, str]]:
        return [(group.range, s) for group, s in zip(self._groups, self.stand_ins, strict=False)]

    def stand_ins_in(self, text: str) -> list[tuple[Range, str]]:
        """Where they are in what the model read or wrote."""
        found = _finder(self.stand_ins).finditer(text) if self.stand_ins else ()
        return [(Range(*match.span()), match[0]) for match in found]

    def mask(self, target: str) -> str:
        """Put the stand-ins into text of the target language, such as a forced prefix."""
        for group, stand_in in zip(self._groups, self.stand_ins, strict=False):
            target = target.replace(group.text, stand_in, 1)
        if extra := notations(target):
            raise OptionError(f"the prefix holds {extra[0]!r}, which the first sentence lacks")
        return target

    def restore(self, output: str) -> Restored:
        """Put every span back exactly once, whatever the model wrote."""
        if output == self.for_model and self.untranslated == self.source:
            return self.unchanged()
        output = QUOTATION_MARK.sub('"', output)
        output = DRESS_SIGN.sub(lambda sign: sign[0] * (sign[0] in self.for_model), output)
        output = self._match_ending(" ".join(filter(None, output.split(" "))))
        written = self._parse(output)
        layout = Arrangement([self._clean(stretch) for stretch in written.stretches], written.order)
        if not is_sound(layout.order, self._groups):
            layout = place_all(layout, self._layout, self._groups)
        missing = len(set(range(len(self.stand_ins))) - set(written.order))
        words, wanted = " ".join(layout.stretches), notations(self.untranslated)
        text, places, quotes = self._assemble(layout, apart=False)
        if notations(text) == wanted:
            return Restored(text, words, places, missing, layout != written, quotes)
        # The model's words and a span have fused into something new, such as a longer URL.
        plain = Arrangement(
            [RESERVED.sub("", stretch) for stretch in layout.stretches], layout.order
        )
        text, places, quotes = self._assemble(plain, apart=True)
        if notations(text) == wanted:
            return Restored(text, words, places, missing, True, quotes)
        return self.unchanged()._replace(missing=missing, used_fallback=True)

    def unchanged(self) -> Restored:
        """The source, in place of a translation."""
        is_exact = self.untranslated == self.source
        return Restored(self.untranslated, self.words, self.spans_in_source() if is_exact else ())

    def _match_ending(self, output: str) -> str:
        """Models end everything with a full stop, a label or the first half of a sentence too."""
        last = self.source[-1]
        if last.isalnum() or (self._groups and not self._layout.stretches[-1]):
            return _ADDED_STOP.sub("", output)
        return _ADDED_STOP.sub(",", output) if last in ",，" else output

    def _parse(self, output: str) -> Arrangement:
        known = (*self.stand_ins, *self._strays)
        parts = _finder(known).split(output) if known else [output]
        return Arrangement(parts[::2], [known.index(stand_in) for stand_in in parts[1::2]])

    def _clean(self, stretch: str) -> str:
        """Remove what the model may not write: notations of its own, and copies of our spans."""
        for kept in self._kept:
            stretch = stretch if kept in self.words else stretch.replace(kept, "")
        return NOTATION.sub("", stretch) if notations(stretch) else stretch

    def _assemble(
        self, layout: Arrangement, apart: bool
    ) -> tuple[str, list[tuple[Range, str]], list[int]]:
        """Set each group between its stretches, spaced as it was in the source."""
        first, *stretches = map(self.casing.restore, layout.stretches)
        text, quotes = without_quotation_marks(first.lstrip(), 0)
        places = []
        for index, stretch in zip(layout.order, stretches, strict=True):
            group = self._groups[index]
            text = _lead_up_to(text, group, apart)
            stand_in = self.stand_ins[index] if index < len(self.stand_ins) else group.text
            places.append((Range(len(text), len(text) + len(group.text)), stand_in))
            text += group.text
            if group.joins_right and not apart:
                stretch = stretch.lstrip()
            elif apart or is_spaced(stretch.lstrip('"')[:1]):
                stretch = " " + stretch.lstrip()
            stretch, more = without_quotation_marks(stretch, len(text))
            text, quotes = text + stretch, quotes + more
        return text.rstrip(), places, quotes


def _choose_stand_ins(
    groups: list[Group], words: str, reader: MaskingRules
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """One for each group, while they last, and the spare ones that can never be text.

    A stray ⟦5⟧ is never text, but a stray X5 may be a car.
    """
    if not groups:
        return (), tuple(spare for spare in reader.placeholders if not spare.isalnum())
    numbers = [number for number in reader.numbers if number not in words]
    unused = [word for word in reader.placeholders if word.lower() not in words.lower()]
    chosen = []
    for group in groups:
        if pool := (numbers if group.is_number and numbers else unused):
            chosen.append(pool.pop(0))
        else:
            break
    return tuple(chosen), tuple(spare for spare in unused if not spare.isalnum())


@lru_cache
def _finder(stand_ins: tuple[str, ...]) -> re.Pattern[str]:
    """X1 is a stand-in in "X1er", but not in "X12", and 27 is none in "127"."""
    longest_first = sorted(stand_ins, key=len, reverse=True)
    patterns = (
        r"(?<![\dX])" * s[0].isdigit() + re.escape(s) + r"(?!\d)" * s[-1].isdigit()
        for s in longest_first
    )
    return re.compile(f"({'|'.join(patterns)})")


def _join(left: str, right: str) -> str:
    return f"{left} {right}" if is_spaced(left[-1:]) and is_spaced(right[:1]) else left + right


def _lead_up_to(text: str, group: Group, apart: bool) -> str:
    if apart and text:
        return text.rstrip() + " "
    if group.joins_left:
        return text.rstrip()
    if text.endswith("'") and is_spaced(text[-2:-1]) and group.text[0] in "{#":
        return text[:-1] + "’"  # to ICU, the ' of "d'{name}" would begin a quotation
    return text + " " * is_spaced(text[-1:])
