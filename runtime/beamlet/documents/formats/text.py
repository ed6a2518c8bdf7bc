"""Plain text: line by line or, with `reflow`, in paragraphs that are wrapped again."""

from collections.abc import Iterable, Iterator, Sequence

from beamlet.documents.document import Context, Document, Unit
from beamlet.io.decoding import split_lines, whole_paragraphs
from beamlet.io.jsonl import as_json_line
from beamlet.text.segment import Segment, SegmentTranslation

_LINES_IN_PART = 4096


def parse_stream(texts: Iterable[str], name: str, context: Context) -> Iterator[Document[str]]:
    """Whatever has arrived is a part, so a line that comes alone waits for no other."""
    batches, first = split_lines(texts, name), 1
    for lines in whole_paragraphs(batches, name) if context.reflow else batches:
        if context.reflow:
            yield _Paragraphs(lines, first, context.bilingual)
        for start in () if context.reflow else range(0, len(lines), _LINES_IN_PART):
            yield _Lines(lines[start : start + _LINES_IN_PART], first + start, context)
        first += len(lines)


class _Lines:
    def __init__(self, lines: Sequence[str], first: int, context: Context) -> None:
        self.units, self._context = [Unit(*line) for line in enumerate(lines, first)], context

    def render(self, translations: Sequence[SegmentTranslation]) -> str:
        if self._context.jsonl:
            return "".join(f"{as_json_line(result)}\n" for result in translations)
        if self._context.bilingual:
            pairs = zip(self.units, translations, strict=True)
            return "".join(_beside(unit.text, result.text) for unit, result in pairs)
        return "".join(f"{result.text}\n" for result in translations)


class _Paragraphs:
    def __init__(self, lines: Sequence[str], first: int, shows_source: bool) -> None:
        from beamlet.documents.messages.layout import Layout

        self._text, self._shows_source = "\n".join(lines).replace("\r", "\n"), shows_source
        self._layout = Layout(Segment(self._text), is_prose=True, first_line=first)
        self.units = list(map(Unit, self._layout.lines, (s.text for s in self._layout.segments)))

    def render(self, translations: Sequence[SegmentTranslation]) -> str:
        text = self._layout.render([result.segment for result in translations]).text
        if not self._shows_source:
            return f"{text}\n"
        pairs = zip(self._text.split("\n\n"), text.split("\n\n"), strict=True)
        return "\n\n".join(_below(old, new) for old, new in pairs) + "\n"


def _below(source: str, translation: str) -> str:
    if source == translation:
        return source
    return source.rstrip() + "\n\n" + translation.lstrip("\n")


def _beside(source: str, translation: str) -> str:
    return f"{source}\n" if source == translation else f"{source}\n{translation}\n"
