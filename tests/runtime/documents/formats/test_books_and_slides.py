import io
import zipfile
from xml.etree import ElementTree

import pptx
import pytest
from reportlab.pdfgen.canvas import Canvas
from tests.support.played import PlayedTranslator

from beamlet import InputError, translate_file

PAGE = '<html xmlns="http://www.w3.org/1999/xhtml"><head><title>one</title></head><body>{}</body></html>'
BOOK = {
    "mimetype": "application/epub+zip",
    "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
    '<rootfiles><rootfile full-path="o/a.opf" '
    'media-type="application/oebps-package+xml"/></rootfiles></container>',
    "o/a.opf": '<package xmlns="http://www.idpf.org/2007/opf" '
    'xmlns:dc="http://purl.org/dc/elements/1.1/" version="2.0">'
    "<metadata><dc:title>the river</dc:title><dc:creator>ann lee</dc:creator>"
    "<dc:language>en</dc:language></metadata>"
    '<manifest><item id="a" href="a%20b.xhtml" media-type="application/xhtml+xml"/>'
    '<item id="n" href="toc.ncx" media-type="application/x-dtbncx+xml"/></manifest>'
    '<spine toc="n"><itemref idref="a"/></spine></package>',
    "o/toc.ncx": '<ncx xmlns="http://www.daisy.org/z3986/2005/ncx/"><navMap><navPoint id="p">'
    "<navLabel><text>first part</text></navLabel>"
    '<content src="a%20b.xhtml"/></navPoint></navMap></ncx>',
    "o/a b.xhtml": PAGE.format('<p id="a">it <i>rained</i><br/> all day</p>'),
}


@pytest.fixture
def translated(tmp_path):
    def translate(name, data, write=str.upper, output=None, **options):
        (source := tmp_path / name).write_bytes(data)
        output = tmp_path / (output or f"out{source.suffix}")
        translate_file(PlayedTranslator(write), source, output, **options)
        return output.read_bytes()

    return translate


def zipped(parts):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as file:
        for name, text in parts.items():
            file.writestr(name, text)
    return data.getvalue()


def words(data, name):
    return list(ElementTree.fromstring(zipfile.ZipFile(io.BytesIO(data)).read(name)).itertext())


def test_a_books_text_contents_title_and_language(translated):
    book = translated("a.epub", zipped(BOOK))
    first = zipfile.ZipFile(io.BytesIO(book)).infolist()[0]
    assert (first.filename, first.compress_type) == ("mimetype", zipfile.ZIP_STORED)
    assert words(book, "o/a.opf") == ["THE RIVER", "ann lee", "fr"]
    assert words(book, "o/toc.ncx") == ["FIRST PART"]
    assert " ".join(words(book, "o/a b.xhtml")).split() == ["ONE", "IT", "RAINED", "ALL", "DAY"]
    assert words(translated("a.epub", zipped(BOOK), str), "o/a b.xhtml") == words(
        zipped(BOOK), "o/a b.xhtml"
    )


def test_a_bilingual_book_repeats_no_id(translated):
    page = zipfile.ZipFile(io.BytesIO(translated("a.epub", zipped(BOOK), bilingual=True))).read(
        "o/a b.xhtml"
    )
    assert (page.count(b'id="a"'), b"rained" in page, b"RAINED" in page) == (1, True, True)


def test_a_book_with_drm_is_refused_by_name(translated):
    encryption = (
        '<encryption xmlns:e="http://www.w3.org/2001/04/xmlenc#"><e:EncryptedData>'
        '<e:EncryptionMethod Algorithm="http://www.w3.org/2001/04/xmlenc#aes128-cbc"/>'
        '<e:CipherData><e:CipherReference URI="o/a%20b.xhtml"/></e:CipherData>'
        "</e:EncryptedData></encryption>"
    )
    with pytest.raises(InputError, match="DRM"):
        translated("a.epub", zipped(BOOK | {"META-INF/encryption.xml": encryption}))


def deck():
    presentation = pptx.Presentation()
    slide = presentation.slides.add_slide(presentation.slide_layouts[5])
    paragraph = slide.shapes.title.text_frame.paragraphs[0]
    for text in ("a ", "red", " car"):
        run = paragraph.add_run()
        run.text, run.font.bold = text, text == "red"
    slide.shapes.add_table(1, 1, 0, 0, 99, 99).table.cell(0, 0).text = "cell"
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 99, 99).text = "grouped"
    slide.notes_slide.notes_text_frame.text = "note"
    presentation.save(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize("write", [str, str.upper])
def test_slides_tables_groups_and_notes(translated, write):
    (slide,) = pptx.Presentation(io.BytesIO(translated("a.pptx", deck(), write))).slides
    title, table, group = slide.shapes
    texts = [
        title.text,
        table.table.cell(0, 0).text,
        group.shapes[0].text,
        slide.notes_slide.notes_text_frame.text,
    ]
    assert texts == list(map(write, ["a red car", "cell", "grouped", "note"]))
    assert [run.text for run in title.text_frame.paragraphs[0].runs if run.font.bold] == [
        write("red")
    ]


def pdf(columns, **settings):
    canvas = Canvas(data := io.BytesIO(), **settings)
    for row in range(max(map(len, columns), default=0)):  # across the columns, as some programs do
        for place, lines in enumerate(columns):
            canvas.drawString(60 + 270 * place, 760 - 14 * row, lines[row])
    canvas.showPage()
    canvas.save()
    return data.getvalue()


COLUMNS = [
    [
        "The ferry to the islands leaves at dawn and",
        "takes about three hours when the sea is",
        "calm, but in the winter it often has to wait",
    ],
    [
        "in the harbour until the wind has dropped",
        "and the captain is sure that it is safe to",
        "sail.",
    ],
]


def test_a_pdfs_paragraph_runs_across_its_columns(translated):
    text = translated("a.pdf", pdf(COLUMNS), str, "out.txt").decode()
    assert text.strip() == " ".join(COLUMNS[0] + COLUMNS[1])


@pytest.mark.parametrize(
    ("data", "cause"),
    [(pdf([]), "scan"), (pdf(COLUMNS, encrypt="key"), "password")],
    ids=["scan", "password"],
)
def test_a_pdf_that_cannot_be_read_says_why(translated, data, cause):
    with pytest.raises(InputError, match=cause):
        translated("a.pdf", data, output="out.md")


def test_a_pdf_loses_its_running_heads_but_no_heading_or_total(translated):
    canvas = Canvas(data := io.BytesIO())
    for page, total in enumerate([120, 450, 77], 1):
        for size, x, y, text in [
            (20, 60, 750, f"Chapter {page}"),
            (10, 60, 700, "These are the words of the body, which is the longest."),
            (10, 60, 50, f"Due: {total} dollars."),
            (10, 400, 50, f"Report 2024, page {page + 6} of 9"),
        ]:
            canvas.setFont("Helvetica", size)
            canvas.drawString(x, y, text)
        canvas.showPage()
    canvas.save()
    text = translated("a.pdf", data.getvalue(), str, "out.md").decode()
    assert (text.count("# Chapter"), text.count("Due:"), text.count("Report")) == (3, 3, 0)


def test_a_pdfs_line_with_a_wide_space_stays_in_order(translated):
    canvas = Canvas(data := io.BytesIO())
    first, last = (
        "The ferry to the islands leaves at dawn and it",
        "three hours when the sea is calm.",
    )
    for x, y, text in [
        (60, 760, first),
        (160, 746, "hurry, and so it takes"),
        (60, 746, "does not"),
    ]:
        canvas.drawString(x, y, text)
    canvas.drawString(60, 732, last)
    canvas.save()
    text = translated("a.pdf", data.getvalue(), str, "out.txt").decode()
    assert text == f"{first} does not hurry, and so it takes {last}\n"
