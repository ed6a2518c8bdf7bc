"""A PDF file -> each page's blocks of lines, in the order that a person would read them."""

import io
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

from pdfminer.high_level import extract_pages
from pdfminer.layout import LAParams, LTChar, LTComponent, LTFigure, LTTextBox, LTTextLine
from pdfminer.pdfdocument import PDFEncryptionError
from pdfminer.utils import Plane

from beamlet.documents.document import MalformedError
from beamlet.documents.formats.pdf.paragraphs import Block, Line

MAX_PAGES = 5000

_UNMAPPED = re.compile(r"\(cid:\d+\)")
_PRESENTATION_FORM = re.compile("[\ufb00-\ufdff\ufe70-\ufeff]")  # ligatures, and Arabic's shapes
_BOLD = re.compile(r"(?i)bold|black|medi|cmbx")

logging.getLogger("pdfminer").addHandler(logging.NullHandler())  # it remarks on every oddity


def read_pages(data: bytes) -> list[list[Block]]:
    layout = LAParams(boxes_flow=None, all_texts=True)  # its own ordering takes quadratic time
    try:
        pages = [
            _in_reading_order(list(_blocks(page)))
            for page in extract_pages(io.BytesIO(data), maxpages=MAX_PAGES + 1, laparams=layout)
        ]
    except PDFEncryptionError as error:
        raise MalformedError(None, "it has a password: save a copy without one") from error
    except Exception as error:  # a damaged file makes pdfminer raise almost anything
        raise MalformedError(None, "not a PDF file, or a damaged one") from error
    if len(pages) > MAX_PAGES:
        raise MalformedError(None, f"more pages than the limit of {MAX_PAGES:,}")
    return pages


def _blocks(container: LTComponent) -> Iterator[Block]:
    items = list(container)  # type: ignore[call-overload]
    pieces = {box: list(box) for box in items if isinstance(box, LTTextBox)}
    larger: Plane[LTTextBox] = Plane(container.bbox)
    larger.extend(box for box in pieces if len(box) > 1)
    for box in [box for box in pieces if len(box) == 1]:  # it may be a piece of another's line
        if around := next((b for b in larger.find(box.bbox) if _is_inside(box, b)), None):
            pieces[around] += pieces.pop(box)
    for item in items:
        if isinstance(item, LTFigure):
            yield from _blocks(item)
        elif lines := _whole_lines(pieces.get(item, [])):
            yield Block(lines, *item.bbox)


def _is_inside(box: LTTextBox, other: LTTextBox) -> bool:
    return min(box.x0 - other.x0, box.y0 - other.y0, other.x1 - box.x1, other.y1 - box.y1) > -1


def _whole_lines(box: Sequence[LTTextLine]) -> list[Line]:
    """A justified line comes in pieces where its spaces are wide, and those in any order."""
    rows: list[list[LTTextLine]] = []
    for piece in sorted(box, key=lambda piece: -piece.y0):
        if rows and abs(rows[-1][0].y0 - piece.y0) < piece.height / 4:
            rows[-1].append(piece)
        else:
            rows.append([piece])
    lines = []
    for row in rows:
        if pieces := sorted(filter(None, map(_line, row)), key=lambda piece: piece.left):
            text, is_bold = " ".join(p.text for p in pieces), all(p.is_bold for p in pieces)
            lines.append(pieces[0]._replace(text=text, right=pieces[-1].right, is_bold=is_bold))
    return lines


def _line(line: LTTextLine) -> Line | None:
    """None for one that is blank, or is printed sideways, as a stamp in the margin is."""
    characters = [c for c in line if isinstance(c, LTChar) and c.get_text().strip()]
    text = _PRESENTATION_FORM.sub(
        lambda form: unicodedata.normalize("NFKC", form[0]), line.get_text()
    )
    text = " ".join(_UNMAPPED.sub("", text).encode(errors="ignore").decode().split())
    if not text or not any(character.upright for character in characters):
        return None
    ((size, _),) = Counter(round(character.size, 1) for character in characters).most_common(1)
    is_bold = all(_BOLD.search(str(character.fontname)) for character in characters)
    return Line(text, line.x0, line.x1, size, is_bold)


def _in_reading_order(blocks: list[Block]) -> list[Block]:
    """Columns from left to right, between whatever runs across them, from the top down."""
    ordered: list[Block] = []
    pending = [blocks]
    while pending:
        group = pending.pop()
        parts = _columns(group)
        parts = parts if parts[1:] else _bands(group)
        if parts[1:]:
            pending += reversed(parts)
        else:
            ordered += sorted(group, key=lambda block: (-block.top, block.left))
    return ordered


def _columns(blocks: Sequence[Block]) -> list[list[Block]]:
    return _apart([(block.left, block.right, block) for block in blocks])


def _bands(blocks: Sequence[Block]) -> list[list[Block]]:
    """A gap that happens to lie at one height in both columns does not end them."""
    bands: list[list[Block]] = []
    for band in _apart([(-block.top, -block.bottom, block) for block in blocks]):
        if (
            bands
            and _columns(bands[-1])[1:]
            and len(_columns(bands[-1] + band)) >= len(_columns(bands[-1]))
        ):
            bands[-1] += band
        else:
            bands.append(band)
    return bands


def _apart(extents: list[tuple[float, float, Block]]) -> list[list[Block]]:
    """The groups between which nothing lies."""
    groups: list[list[Block]] = []
    reach = float("-inf")
    for start, end, block in sorted(extents, key=lambda extent: extent[0]):
        if start >= reach:
            groups.append([])
        groups[-1].append(block)
        reach = max(reach, end)
    return groups
