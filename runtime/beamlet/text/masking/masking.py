"""One sentence as the model sees it, with mask tokens for its spans, and the way back."""

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

from beamlet.errors import OptionError
from beamlet.languages.conventions import number_words
from beamlet.languages.patterns import lazy
from beamlet.languages.writing_systems import WORD, is_latin, is_spaced, weight
from beamlet.ranges import Range
from beamlet.text.casing import Casing
from beamlet.text.markup.extraction import find_markup
from beamlet.text.masking.grouping import Arrangement, Group, group_spans, is_sound, place_all
from beamlet.text.masking.rules import MaskingRules
from beamlet.text.masking.spans import Span, spliced
from beamlet.text.masking.tokens import choose_tokens, find_tokens
from beamlet.text.quotations import DOUBLE_MARKS, Quotations, find_quotations, without_marks
from beamlet.text.segment import Segment
from beamlet.text.spelling import Spelling, respelt
from beamlet.text.syntax import RESERVED, notations, without_notations

_ADDED_STOP = lazy(r"(?<![.。।]|\.\S{1,3}|\betc)[.。।](?=\s?[\"”»]?$)")  # not an abbreviation's
_INNER_STOP = lazy(r"\p{Ll}{4}\. \p{Lu}")  # Thai writes several sentences with no stop at all
_MARKUP_SIGN = re.compile(r"[*_~\[]")
_PAIRED = ("opening", "closing")
_LABEL_WEIGHT = 60  # letters. A longer text is a sentence, whether or not it was given a full stop.
_NO_QUOTATIONS = Quotations([], [], [])


class Restored(NamedTuple):
    text: str
    words: str  # the model's own share of it, in the case that it wrote
    tokens: Sequence[tuple[Range, str]]  # where the spans are in `text`, and what stood for them
    sources: Sequence[Range] | None = None  # where each was in the source, unless none has moved
    missing: int = 0  # how many spans the model left out
    used_fallback: bool = False
    lost: Quotations = _NO_QUOTATIONS  # the source's, which `text` still lacks
    is_quoted: bool = False


class MaskedSentence:
    def __init__(
        self,
        text: str,
        sentence: Range,
        spans: list[Span],
        rules: MaskingRules,
        terms: Container[str] = (),
        quotations: Quotations = _NO_QUOTATIONS,
        hides_strays: bool = False,
    ) -> None:
        """`terms` are the words that keep their case, because a glossary knows them by it.

        `quotations` count from the start of the sentence. With `hides_strays`, its unpaired marks
        have their partners in other sentences, and the model is not shown them.
        """
        self.rules = rules
        self.source = text[slice(*sentence)]
        self.untranslated = spliced(text, *sentence, spans)
        self._kept = [span.text for span in spans if span.kind != "term"]
        self._shown, self._hidden = quotations, _NO_QUOTATIONS
        if not rules.tokenizer.reads('"'):
            self._shown, self._hidden = self._hidden, self._shown
        elif hides_strays:
            self._shown = _NO_QUOTATIONS._replace(pairs=quotations.pairs)
            self._hidden = quotations._replace(pairs=[])

        stretches, self._groups = group_spans(text, *sentence, spans)
        if any(quotations):
            starts = [0, *(group.range.end for group in self._groups)]
            stretches = list(map(self._with_quotations_shown, stretches, starts))
        self._spelling = Spelling(" ".join(stretches), rules.tokenizer)
        stretches = [respelt(stretch, rules.tokenizer) for stretch in stretches]
        self.casing = Casing(" ".join(stretches), rules, terms)
        stretches = [self.casing.for_model(s, not index) for index, s in enumerate(stretches)]
        self._layout = Arrangement(stretches, list(range(len(self._groups))))
        self.words = " ".join(stretches)
        self.tokens, self._spares = choose_tokens(self._groups, self.words, rules.mask_tokens)
        self.has_room = len(self.tokens) == len(self._groups)
        masked = stretches[0]
        for index, stretch in enumerate(stretches[1:]):
            token = self.tokens[index] if index < len(self.tokens) else " "
            # Without a space before it, a word falls into pieces that the model has rarely seen.
            masked += " " * is_latin(masked[-1:]) + token + " " * is_latin(stretch[:1]) + stretch
        self.for_model = " ".join(masked.split())

    def _with_quotations_shown(self, stretch: str, start: int) -> str:
        """English is mostly written with straight marks, and single ones look like apostrophes."""
        is_english, hidden = self.rules.source_language == "en", set(self._hidden.marks)
        for mark in sorted([*self._shown.marks, *hidden], reverse=True):
            first, last = mark.start - start, mark.end - start
            if first >= 0 and last <= len(stretch):
                sign = stretch[first:last]
                sign = '"' if is_english or sign.strip() not in DOUBLE_MARKS else sign
                stretch = stretch[:first] + sign * (mark not in hidden) + stretch[last:]
        return stretch

    def spans_in_source(self) -> list[tuple[Range, str]]:
        return [(group.range, s) for group, s in zip(self._groups, self.tokens, strict=False)]

    def tokens_in(self, text: str) -> list[tuple[Range, str]]:
        """Where they are in what the model read or wrote."""
        return find_tokens(text, self.tokens)

    def with_tokens(self, target: str) -> str:
        """Put the mask tokens into text of the target language."""
        for group, token in zip(self._groups, self.tokens, strict=False):
            target = target.replace(group.text, token, 1)
        return target

    def mask(self, prefix: str) -> str:
        target = self.with_tokens(prefix)
        if extra := notations(target, self.rules.target_language):
            raise OptionError(f"the prefix holds {extra[0]!r}, which the first sentence lacks")
        return target

    def restore(self, output: str) -> Restored:
        """Put every span back exactly once, whatever the model wrote."""
        if output == self.for_model and self.untranslated == self.source:
            return self.unchanged()
        output, lost, is_quoted = self._with_sound_quotations(self._with_counts_in_digits(output))
        output = self._match_ending(self._without_added_markup(output))
        written = self._parse(" ".join(filter(None, output.split(" "))))
        layout = Arrangement([self._clean(stretch) for stretch in written.stretches], written.order)
        if not is_sound(layout.order, self._groups):
            layout = place_all(layout, self._layout, self._groups)
        missing = len(set(range(len(self.tokens))) - set(written.order))
        words, sources = " ".join(layout.stretches), [self._groups[i].range for i in layout.order]
        wanted = [found for group in self._groups for found in self._notations(group.text)]
        text, places = self._assemble(layout, apart=False)
        used_fallback = layout != written
        if self._notations(text) != sorted(wanted):
            # The model's words and a span have fused into something new, such as a longer URL.
            stretches = [RESERVED.sub("", stretch) for stretch in layout.stretches]
            text, places = self._assemble(Arrangement(stretches, layout.order), apart=True)
            used_fallback = True
            if self._notations(text) != sorted(wanted):
                return self.unchanged()._replace(missing=missing, used_fallback=True)
        return Restored(text, words, places, sources, missing, used_fallback, lost, is_quoted)

    def unchanged(self) -> Restored:
        """The source, in place of a translation."""
        is_exact = self.untranslated == self.source
        return Restored(self.untranslated, self.words, self.spans_in_source() if is_exact else ())

    def _notations(self, text: str) -> list[str]:
        return notations(text, self.rules.target_language)

    def _with_counts_in_digits(self, output: str) -> str:
        """A model may translate "1 file" as "un fichier"."""
        for group, token in zip(self._groups, self.tokens, strict=False):
            if token == group.example and not find_tokens(output, (token,)):
                spelt = number_words(int(token), self.rules.target_language) or ()
                found = [word for word in WORD.finditer(output) if word[0].lower() in spelt]
                if len(found) == 1:
                    output = output[: found[0].start()] + token + output[found[0].end() :]
        return output

    def _with_sound_quotations(self, output: str) -> tuple[str, Quotations, bool]:
        """Also gives what must be put back, and whether the model added a pair around it all."""
        written, shown = find_quotations(output), self._shown
        if not (shown.are_sound and written.strays):
            starts = (pair.opening.start for pair in written.pairs)
            return output, self._hidden, 0 in starts and not self.for_model.startswith('"')
        if len(written.pairs) >= len(shown.pairs):
            return without_marks(output, written.strays), self._hidden, False
        return without_marks(output, written.marks), self._hidden._replace(pairs=shown.pairs), False

    def _without_added_markup(self, output: str) -> str:
        """A model may write `120~160`, but no emphasis or link of its own."""
        if all(sign in self.for_model for sign in _MARKUP_SIGN.findall(output)):
            return output
        parts = find_markup(Segment(output)).parts()
        return "".join(
            part if isinstance(part, str) else part.spelling * (part.kind not in _PAIRED)
            for part in parts
        )

    def _match_ending(self, output: str) -> str:
        """Models end everything with a full stop, a label or the first half of a sentence too."""
        last = self.source[-1]
        if last in ",，":
            return _ADDED_STOP.sub(lambda stop: "，" if stop[0] == "。" else ",", output)
        is_open = last.isalnum() or (self._groups and not self._layout.stretches[-1])
        is_label = (
            is_open and weight(self.words) <= _LABEL_WEIGHT and not _INNER_STOP.search(output)
        )
        return _ADDED_STOP.sub("", output) if is_label else output

    def _parse(self, output: str) -> Arrangement:
        known = (*self.tokens, *self._spares)
        stretches, order, place = [], [], 0
        for (start, end), token in find_tokens(output, known):
            stretches.append(output[place:start])
            order.append(known.index(token))
            place = end
        return Arrangement([*stretches, output[place:]], order)

    def _clean(self, stretch: str) -> str:
        """Remove what the model may not write: notations of its own, and copies of our spans."""
        for kept in self._kept:
            stretch = stretch if kept in self.words else stretch.replace(kept, "")
        return without_notations(stretch, self.rules.target_language)

    def _assemble(self, layout: Arrangement, apart: bool) -> tuple[str, list[tuple[Range, str]]]:
        """Set each group between its stretches. A particle may touch it, but no Latin letter."""
        first, *stretches = (
            self._spelling.restore(self.casing.restore(s)) for s in layout.stretches
        )
        text, places = first.lstrip(), []
        for index, stretch in zip(layout.order, stretches, strict=True):
            group = self._groups[index]
            text = _lead_up_to(text, group, apart)
            token = self.tokens[index] if index < len(self.tokens) else group.text
            places.append((Range(len(text), len(text) + len(group.text)), token))
            if group.joins_right and not apart:
                stretch = stretch.lstrip()
            elif apart or is_latin(stretch[:1]):
                stretch = " " + stretch.lstrip()
            text += group.text + stretch
        return text.rstrip(), places


def _lead_up_to(text: str, group: Group, apart: bool) -> str:
    if apart and text:
        return text.rstrip() + " "
    if group.joins_left:
        return text.rstrip()
    if text.endswith("'") and is_spaced(text[-2:-1]) and group.text[0] in "{#":
        return text[:-1] + "’"  # to ICU, the ' of "d'{name}" would begin a quotation
    return text + " " * is_latin(text[-1:])
