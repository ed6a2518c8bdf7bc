"""Text with inline codes: the one type that passes between the formats and the text layer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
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
                if cuts and cuts[-1] == place and part.kind != "closing":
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
        return [Segment.of(piece, self.context) for piece in pieces]

    @classmethod
    def joined(cls, pieces: "Iterable[Segment]") -> "Segment":
        """Undoes `split`."""
        parts = (part for piece in pieces for part in piece.parts())
        return cls.of(part for part in parts if isinstance(part, str) or part.payload is not SEAM)


SEAM = object()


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
