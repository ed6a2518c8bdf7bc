"""Text with inline codes: the one type that passes between the formats and the text layer."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from beamlet.results import Translation

PLACEHOLDER = "\ufffc"
"""What a placeholder leaves in the text. The same character with no code at its place is text."""

CodeKind = Literal["opening", "closing", "placeholder", "standalone"]
"""How a code moves in a translation.

opening, closing  a well-nested pair, which goes around the translation of the words in it
placeholder       a word that must not change, such as an argument or an image: the model places it
standalone        a point with no width, such as a line break, which keeps its order among its like
"""


class Code(NamedTuple):
    """A piece of markup. A translation has each code of its source once, at a new `place`."""

    kind: CodeKind
    payload: Any = None  # only whoever made the code understands this
    spelling: str = ""  # as a person would know it: `{name}`, `<b>`
    place: int = 0  # in the segment's text
    is_number: bool = False  # the model reads a number for it, which keeps a count's grammar
    example: str | None = None  # that number, where not any will do: "1" in a singular
    keeps_order: bool = False  # among its like, since it takes its argument by position
    ends_sentence: bool = False  # a placeholder that is no word, such as `<p>`


Part = str | Code


class Verbatim(tuple[Part, ...]):
    """The payload of markup that was found in a segment's text. It turns back into these parts."""

    __slots__ = ()


@dataclass(frozen=True, slots=True)
class Segment:
    """Plain text, and its codes in order. Nothing in the text is markup, whatever it looks like."""

    text: str = ""
    codes: tuple[Code, ...] = ()
    context: str | None = None  # a key or a `msgctxt`, which tells equal texts apart

    @classmethod
    def of(cls, parts: Iterable[Part], context: str | None = None) -> "Segment":
        """Gives each code its place."""
        texts, codes, place = [], [], 0
        for part in parts:
            if isinstance(part, Code):
                codes.append(part._replace(place=place))
                part = PLACEHOLDER if part.kind == "placeholder" else ""
            texts.append(part)
            place += len(part)
        return cls("".join(texts), tuple(codes), context)

    def parts(self) -> Iterator[Part]:
        """Texts and codes in reading order, as `of` takes them. No text is empty."""
        place = 0
        for code in self.codes:
            if code.place > place:
                yield self.text[place : code.place]
            yield code
            place = code.place + (code.kind == "placeholder")
        if place < len(self.text):
            yield self.text[place:]

    def spelt_out(self) -> str:
        """With each code's spelling in its place. Nothing is escaped."""
        return "".join(part if isinstance(part, str) else part.spelling for part in self.parts())

    def without_found_markup(self) -> "Segment":
        """With each `Verbatim` code as the text that it was."""
        if not any(isinstance(code.payload, Verbatim) for code in self.codes):
            return self
        return Segment.of(_flattened(self.parts()), self.context)

    def edited(self, edits: Iterable[tuple[int, int, str]]) -> "Segment":
        """With each range of its text replaced. They are in order, and hold no placeholder.

        Text that is inserted at a code's place goes outside a pair, and after a point.
        """
        texts, codes, done, growth = [], [], 0, 0
        pending = list(reversed(self.codes))
        for start, end, text in edits:
            while pending and (pending[-1].place < max(start, end) or _trails(pending[-1], start)):
                code = pending.pop()
                codes.append(code._replace(place=min(code.place, start) + growth))
            texts += [self.text[done:start], text]
            done, growth = end, growth + len(text) - (end - start)
        codes += (code._replace(place=code.place + growth) for code in reversed(pending))
        return Segment("".join(texts) + self.text[done:], tuple(codes), self.context)

    def stripped(self, characters: str | None = None) -> "Segment":
        start = len(self.text) - len(self.text.lstrip(characters))
        end = max(start, len(self.text.rstrip(characters)))
        if (start, end) == (0, len(self.text)):
            return self
        return self.edited([(0, start, ""), (end, len(self.text), "")])

    def slice(self, start: int, end: int, with_edges: bool = True) -> "Segment":
        """A range of its text, with or without the codes that have no width at its edges.

        Unlike `split`, it may leave half of a pair without the other.
        """
        first = bisect_left(self.codes, start, key=_PLACE)
        codes = (
            code._replace(place=code.place - start)
            for code in self.codes[first : bisect_right(self.codes, end, key=_PLACE)]
            if (
                code.place < end
                if code.kind == "placeholder"
                else with_edges or start < code.place < end
            )
        )
        return Segment(self.text[start:end], tuple(codes), self.context)

    def split(self, places: Iterable[int]) -> "list[Segment]":
        """Cut at these places. A pair that is cut gets a `SEAM` on either side of the cut."""
        pieces: list[list[Part]] = [[]]
        cuts, place, depth = sorted(places, reverse=True), 0, 0

        def cut() -> None:
            pieces[-1] += [Code("closing", SEAM)] * depth
            pieces.append([Code("opening", SEAM)] * depth)
            cuts.pop()

        for part in self.parts():
            if isinstance(part, Code):
                while cuts and cuts[-1] == place and part.kind != "closing":
                    cut()
                depth += (part.kind == "opening") - (part.kind == "closing")
                place += part.kind == "placeholder"
            else:
                while cuts and cuts[-1] < place + len(part):
                    size = cuts[-1] - place
                    pieces[-1].append(part[:size])
                    part, place = part[size:], place + size
                    cut()
                place += len(part)
            pieces[-1].append(part)
        while cuts:
            cut()
        return [Segment.of(piece, self.context) for piece in pieces]

    @classmethod
    def joined(cls, pieces: "Iterable[Segment]") -> "Segment":
        """Undoes `split`."""
        parts = (part for piece in pieces for part in piece.parts())
        return cls.of(part for part in parts if isinstance(part, str) or part.payload is not SEAM)


SEAM = object()
_PLACE = attrgetter("place")


def _trails(code: Code, place: int) -> bool:
    return code.place == place and code.kind in ("closing", "standalone")


def with_sound_pairs(parts: list[Part], name_of: Callable[[Code], str | None]) -> list[Part]:
    """With each half that finds no partner of its name made single: `<file>` is then a word.

    Halves without a name go first, and no other pair may cross theirs.
    """
    parts, unclosed = list(parts), list[tuple[str | None, int]]()
    counts = [Counter[str | None]()]  # of the names that are open, within each unnamed pair
    single: list[int] = []
    for index, code in enumerate(parts):
        if isinstance(code, str) or code.kind not in ("opening", "closing"):
            continue
        name = name_of(code)
        if code.kind == "opening":
            unclosed.append((name, index))
            counts += [Counter()] * (name is None)
            counts[-1][name] += 1
        elif counts[-1][name]:
            while (start := unclosed.pop())[0] != name:
                counts[-1][start[0]] -= 1
                single.append(start[1])
            counts[-1][name] -= 1
            del counts[len(counts) - (name is None) :]
        else:
            single.append(index)
    for index in (*single, *(index for _, index in unclosed)):
        if isinstance(code := parts[index], Code):
            is_word = code.kind == "opening" and name_of(code) is not None
            parts[index] = code._replace(kind="placeholder" if is_word else "standalone")
    return parts


def _flattened(parts: Iterable[Part]) -> Iterator[Part]:
    for part in parts:
        if isinstance(part, Code) and isinstance(part.payload, Verbatim):
            yield from _flattened(part.payload)
        else:
            yield part


@dataclass(frozen=True)
class SegmentTranslation(Translation):
    """The result for a segment. Its `text` is plain, and its ranges are in the plain texts."""

    alternatives: tuple["SegmentTranslation", ...] = ()
    codes: tuple[Code, ...] = ()

    @property
    def segment(self) -> Segment:
        return Segment(self.text, self.codes)

    def for_string(self) -> Translation:
        """As a caller gets it who gave a bare string."""
        fields = {name: value for name, value in vars(self).items() if name != "codes"}
        fields["alternatives"] = tuple(other.for_string() for other in self.alternatives)
        return Translation(**fields)
