"""A string from a program's interface <-> the segments in it that a model should see."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, islice
from typing import NamedTuple

from beamlet.documents.messages.accelerators import Label
from beamlet.documents.messages.arguments import MAX_DEPTH
from beamlet.documents.messages.dates import is_date_pattern
from beamlet.documents.messages.layout import Layout
from beamlet.documents.messages.syntax import Branch, Count, Scope, Syntax, Token, tokens_of
from beamlet.documents.messages.syntaxes import MARKUP
from beamlet.ranges import Range
from beamlet.text.markup.extraction import find_markup
from beamlet.text.segment import Code, CodeKind, Part, Segment, with_sound_pairs

_OPTION_VALUE = re.compile(r"(?<![\w-])--[\w-]++\[?=([A-Z][A-Z_]++)")  # its description names it
_MAX_OPTIONS = 100
_SETTING = re.compile(r"[a-z]{2,3}[-_][A-Z]{2}|ltr|rtl")  # a catalog's own locale and direction
_BEFORE_WORD = re.compile(r" [^\W\d_]")
_CODE_KINDS: dict[str, CodeKind] = {
    "opening": "opening",
    "closing": "closing",
    "point": "standalone",
}


class Reading(NamedTuple):
    """How the strings of one file are read."""

    syntaxes: Sequence[Syntax] = ()
    source_language: str | None = None
    target_language: str | None = None
    is_gtk: bool = False


@dataclass(eq=False)
class _Kept:
    """A token's payload: what it is made of. That may be messages, such as a choice's cases."""

    token: Token
    parts: "Sequence[Segment | Message]"


class Message:
    """Translate `segments`, and give their translations to `join`.

    Arguments and markup become codes, and escapes become text. A sentence that is wrapped with line
    breaks is one segment, and is wrapped again. Options, columns and an accelerator stay in place.
    """

    def __init__(
        self,
        original: Segment,
        reading: Reading,
        count: Count | None = None,
        depth: int = 0,
        escapes: Mapping[str, str] | None = None,
    ) -> None:
        self.original, self._reading = original, reading
        self._scope = Scope(reading.source_language, reading.target_language, count, depth)
        text = original.text
        syntaxes = [*reading.syntaxes, *MARKUP, *_option_values(text)]
        self._is_kept = bool(is_date_pattern(text) or _SETTING.fullmatch(text)) and not depth
        tokens = [] if self._is_kept else tokens_of(text, syntaxes, self._scope)
        tokens = [token for token in tokens if not _cuts_a_pair(token, original)]
        self._escapes = {t.name: text[slice(*t.range)] for t in tokens if t.kind == "escape"}
        for syntax in reading.syntaxes:
            self._escapes |= syntax.escapes_for(text, tokens, self._scope)
        self._escapes |= escapes or {}
        self._branches: list[Message] = []
        self._layout = Layout(Segment() if self._is_kept else self._read(tokens), is_prose=False)
        texts = self._layout.segments
        self.labels = [Label(text, reading.is_gtk, is_label=len(texts) == 1) for text in texts]
        self.segments = [find_markup(label.segment) for label in self.labels]
        self.segments += (segment for branch in self._branches for segment in branch.segments)
        self.labels += (label for branch in self._branches for label in branch.labels)

    def join(self, translations: Sequence[Segment]) -> Segment:
        """The translated string, as its syntax wants it written."""
        originals = [Segment(s.text, s.codes) for s in (label.segment for label in self.labels)]
        if self._is_kept or (list(translations) == originals and not self._gains_forms()):
            return self.original
        remaining = iter(translations)
        own = zip(self.labels, islice(remaining, len(self._layout.segments)), strict=False)
        whole = self._layout.render([label.restore(segment) for label, segment in own])
        branches = {b: b.join(list(islice(remaining, len(b.segments)))) for b in self._branches}
        parts = list(whole.parts())
        for syntax in self._reading.syntaxes:
            parts = syntax.adjusted(parts, self._escapes)
        return Segment.of(self._written(parts, branches))

    def _gains_forms(self) -> bool:
        """Whether one branch of the source serves for several of the translation."""
        texts = {id(branch.original) for branch in self._branches}
        return len(texts) < len(self._branches) or any(map(Message._gains_forms, self._branches))

    def _read(self, tokens: list[Token]) -> Segment:
        parts: list[Part] = []
        place = 0
        for token in tokens:
            parts += self.original.slice(place, token.range.start).parts()
            held = self.original.slice(*token.range, with_edges=False)
            if token.kind == "escape":
                parts += [token.name, *held.codes]
            else:
                parts.append(self._code(token, held))
            place = token.range.end
        parts += self.original.slice(place, len(self.original.text)).parts()
        parts = with_sound_pairs(list(map(self._as_argument, parts)), _name_of)
        return self._with_counts(Segment.of(parts, self.original.context))

    def _code(self, token: Token, held: Segment) -> Code:
        template = token.template if self._scope.depth < MAX_DEPTH else ()
        texts: dict[Range, Segment] = {}
        parts = [self._template_part(part, texts) for part in template] or [held]
        return Code(
            _CODE_KINDS.get(token.kind, "placeholder"),
            _Kept(token, parts),
            held.spelt_out(),
            is_number=token.is_number,
            keeps_order=token.is_positional,
            ends_sentence=token.kind in ("break", "form"),
        )

    def _template_part(
        self, part: Range | str | Branch, texts: dict[Range, Segment]
    ) -> "Segment | Message":
        if not isinstance(part, Branch):
            return (
                Segment(part)
                if isinstance(part, str)
                else self.original.slice(*part, with_edges=False)
            )
        pieces = (self.original.slice(*piece) for piece in part.context or [part.range])
        text = texts.setdefault(part.range, Segment.joined(pieces))
        depth = self._scope.depth + 1
        self._branches.append(Message(text, self._reading, part.count, depth, part.escapes))
        return self._branches[-1]

    def _as_argument(self, part: Part) -> Part:
        """A placeholder of the file's format may hold one: `<xliff:g>%d</xliff:g>`."""
        if isinstance(part, str) or part.kind != "placeholder" or isinstance(part.payload, _Kept):
            return part
        tokens = tokens_of(part.spelling, self._reading.syntaxes, self._scope)
        is_number = part.is_number or any(token.is_number for token in tokens)
        keeps_order = part.keeps_order or any(token.is_positional for token in tokens)
        return part._replace(is_number=is_number, keeps_order=keeps_order)

    def _with_counts(self, segment: Segment) -> Segment:
        """In a plural form, the model reads a number that takes that form: "1 file"."""
        forms: list[list[int]] = [[]]
        for index, code in enumerate(segment.codes):
            if isinstance(code.payload, _Kept) and code.payload.token.kind == "form":
                forms.append([])
            elif code.kind == "placeholder" and not code.ends_sentence:
                forms[-1].append(index)
        counts = [self._scope.count]
        if forms[1:]:  # one|other, or zero|one|other
            counts = [Count("1" if n == len(forms) - 2 else None) for n in range(len(forms))]
        codes = list(segment.codes)
        for form, count in zip(forms, counts, strict=True):
            numbers = [index for index in form if codes[index].is_number]
            found = numbers or [
                i for i in form if _BEFORE_WORD.match(segment.text, codes[i].place + 1)
            ]
            if count and len(found) == 1:
                codes[found[0]] = codes[found[0]]._replace(is_number=True, example=count.example)
        return replace(segment, codes=tuple(codes))

    def _written(self, parts: list[Part], branches: "Mapping[Message, Segment]") -> Iterator[Part]:
        escaping = str.maketrans(self._escapes)
        for part in parts:
            if isinstance(part, str):
                yield part.translate(escaping)
            elif isinstance(part.payload, _Kept):
                for piece in part.payload.parts:
                    yield from (branches[piece] if isinstance(piece, Message) else piece).parts()
            else:
                yield part


def _cuts_a_pair(token: Token, message: Segment) -> bool:
    held = message.slice(*token.range, with_edges=False).codes if message.codes else ()
    depths = [*accumulate((c.kind == "opening") - (c.kind == "closing") for c in held)]
    return bool(depths) and (min(depths) < 0 or depths[-1] > 0)


def _name_of(code: Code) -> str | None:
    """None for a code of the file's format, whose pairs are settled."""
    return code.payload.token.name if isinstance(code.payload, _Kept) else None


def _option_values(text: str) -> list[Syntax]:
    names = _OPTION_VALUE.findall(text)[:_MAX_OPTIONS] if "--" in text else []
    return [Syntax(rf"(?<!\w)(?:{'|'.join(sorted(set(names)))})(?!\w)")] * bool(names)
