"""The paragraphs of a PDF file, in reading order, as Markdown or text. Its layout is not kept."""

import re
from collections.abc import Sequence
from importlib.util import find_spec

from beamlet.documents.document import Context, Document, MalformedError, Unit
from beamlet.documents.formats.pdf.paragraphs import Paragraph, paragraphs_of
from beamlet.text.segment import Segment, SegmentTranslation

_MARKUP = re.compile(r"[\\`*\[\]<]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|\$(?=\S)|^[#>+=~|-]")
_NUMBERED = re.compile(r"^\d+(?=[.)] )")


def parse(data: bytes, context: Context) -> Document[bytes]:
    """A unit's `line` is the number of its page."""
    if not find_spec("pdfminer"):
        advice = 'In Beamlet\'s folder, run: pip install ".[pdf]"'
        raise MalformedError(None, f"reading PDF needs pdfminer.six. {advice}")
    from beamlet.documents.formats.pdf.reading import read_pages

    pages = read_pages(data)
    if not any(pages):
        raise MalformedError(None, "it has no text. If it is a scan, run OCR on it first")
    for number, page in enumerate(pages, 1):
        if not page:
            context.warn(number, "this page has no text, and may be a scan")
    return _Text(paragraphs_of(pages), context)


class _Text:
    def __init__(self, paragraphs: Sequence[Paragraph], context: Context) -> None:
        self._paragraphs, self._shows_source = paragraphs, context.bilingual
        self._is_markdown = not context.output_name.lower().endswith(".txt")
        self.units = [Unit(paragraph.page, Segment(paragraph.text)) for paragraph in paragraphs]

    def render(self, translations: Sequence[SegmentTranslation]) -> bytes:
        blocks = [
            self._written(paragraph, text)
            for paragraph, result in zip(self._paragraphs, translations, strict=True)
            for text in dict.fromkeys([paragraph.text] * self._shows_source + [result.text])
        ]
        return ("\n\n".join(blocks) + "\n").encode()

    def _written(self, paragraph: Paragraph, text: str) -> str:
        if not self._is_markdown:
            return "• " * paragraph.is_item + text
        text = _MARKUP.sub(r"\\\g<0>", text)
        if paragraph.level:
            return f"{'#' * paragraph.level} {text}"
        return "- " * paragraph.is_item + _NUMBERED.sub(r"\g<0>\\", text)
