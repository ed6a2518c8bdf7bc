import io
import zipfile
from random import Random

import docx
import pytest
from tests.runtime.documents.formats.helpers import hostile, played, shout, tagged
from tests.support.tools import draws

from beamlet.documents.editing import package
from beamlet.documents.parsing import Context, parse_document
from beamlet.errors import InputError

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
BODY = "word/document.xml"


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(code, result):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{separate}{result}{end}"


def relations(**targets):
    listed = (
        f'<Relationship Id="{k}" Type="{OFFICE}/{k}" Target="{t}"/>' for k, t in targets.items()
    )
    namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{"".join(listed)}</Relationships>'


def word_file(paragraph, **replaced):
    main = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
    parts = {
        "[Content_Types].xml": (
            '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
            '<Default Extension="xml" ContentType="application/xml"/>'
            f'<Override PartName="/{BODY}" ContentType="{main}"/></Types>'
        ),
        "_rels/.rels": relations(officeDocument=BODY),
        BODY: f"<w:document {W}><w:body><w:p>{paragraph}</w:p></w:body></w:document>",
    }
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in (parts | replaced).items():
            archive.writestr(name, text)
    return file.getvalue()


def units(data):
    return [tagged(unit.segment) for unit in parse_document(data, "docx", "file", Context()).units]


def translate(data, model, language=None):
    document = parse_document(data, "docx", "file", Context(target_language=language))
    return document.render([played(model, unit.segment) for unit in document.units])


def parts_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def first_paragraph(data):
    return docx.Document(io.BytesIO(data)).paragraphs[0]


SENTENCE = word_file(
    run("Open the r")
    + '<w:proofErr w:type="spellStart"/>'
    + run("ed ", '<w:lang w:val="en-GB"/>')
    + run("do", "<w:b/>")
    + run("or", "<w:b/>")
    + '<w:r><w:footnoteReference w:id="1"/></w:r>'
    + run(" on ")
    + f'<w:hyperlink w:anchor="a">{run("page", "<w:i/>")}</w:hyperlink>'
    + run(" ")
    + field("PAGE", run("4"))
)


def test_split_runs_are_one_sentence():
    assert units(SENTENCE) == ["Open the red <x1>door</x1><xm2/> on <x3>page</x3> <x4/>"]
    assert translate(SENTENCE, str) == SENTENCE


def test_bold_and_links_move_with_their_words():
    translated = translate(
        SENTENCE, lambda _: "<x3>Page</x3> <x4/> : la <x1>porte</x1><xm2/> rouge"
    )
    paragraph = first_paragraph(translated)
    assert paragraph.text == "Page 4 : la porte rouge"
    assert [run.text for run in paragraph.runs if run.bold] == ["porte"]
    (link,) = paragraph.hyperlinks
    assert (link.fragment, [(run.text, run.italic) for run in link.runs]) == ("a", [("Page", True)])
    assert field("PAGE", run("4")).encode() in parts_of(translated)[BODY]


def test_tables_headers_and_footers_change_and_no_other_part():
    document, file = docx.Document(), io.BytesIO()
    document.add_table(1, 1).cell(0, 0).text = "Cell"
    section = document.sections[0]
    section.header.paragraphs[0].text, section.footer.paragraphs[0].text = "Top", "Left\tRight"
    document.save(file)
    translated = translate(file.getvalue(), shout)
    document = docx.Document(io.BytesIO(translated))
    assert document.tables[0].cell(0, 0).text == "CELL"
    assert document.sections[0].header.paragraphs[0].text == "TOP"
    assert document.sections[0].footer.paragraphs[0].text == "LEFT\tRIGHT"
    before, after = parts_of(file.getvalue()), parts_of(translated)
    assert list(before) == list(after)
    changed = {name for name in before if before[name] != after[name]}
    assert changed == {BODY, "word/header1.xml", "word/footer1.xml"}


def test_notes_and_text_boxes_are_translated():
    box = f"<w:r><w:pict><w:txbxContent><w:p>{run('Box')}</w:p></w:txbxContent></w:pict></w:r>"
    notes = {
        f"word/{n}.xml": f"<w:{n} {W}><w:p>{run(n)}</w:p></w:{n}>"
        for n in ("footnotes", "endnotes")
    }
    listing = relations(footnotes="footnotes.xml", endnotes="/word/endnotes.xml")
    data = word_file(run("See ") + box, **notes, **{"word/_rels/document.xml.rels": listing})
    assert units(translate(data, shout)) == ["SEE <x1/>", "BOX", "ENDNOTES", "FOOTNOTES"]


@pytest.mark.parametrize(
    ("paragraph", "expected"),
    [
        (run("A long bold start", "<w:b/>") + run(" ends"), ["<x1>A long bold start</x1> ends"]),
        (run("See ") + field('HYPERLINK "a"', run("this")), ["See <x1>this</x1>"]),
        (run("Run ") + run("make", '<w:rStyle w:val="HTMLCode"/>'), ["Run <x1/>"]),
        (run("A ") + run("secret", "<w:vanish/>") + run("word"), ["A <xm1/>word"]),
        (
            f"{run('It ')}<w:del><w:r><w:delText>was</w:delText></w:r></w:del>"
            f"<w:ins>{run('is')}</w:ins>",
            ["It <xm1/><x2>is</x2>"],
        ),
        (
            "<w:r><w:t>e</w:t><w:noBreakHyphen/><w:t>mail</w:t><w:br/><w:t>Bye</w:t></w:r>",
            ["e‑mail", "Bye"],
        ),
    ],
    ids=["plain style", "link field", "code", "hidden", "tracked changes", "one run"],
)
def test_what_the_model_is_offered(paragraph, expected):
    data = word_file(paragraph)
    assert units(data) == expected
    assert units(translate(data, shout)) == list(map(shout, expected))


def test_a_sentence_runs_on_across_a_line_break():
    data = word_file("<w:r><w:t>Do not</w:t><w:br/><w:t>pay.</w:t></w:r>")
    assert units(data) == ["Do not <xm1/>pay."]
    assert (
        first_paragraph(translate(data, lambda _: "Ne payez <xm1/>pas.")).text == "Ne payez \npas."
    )


def test_a_link_that_is_the_whole_paragraph_keeps_its_style():
    data = word_file(f'<w:hyperlink w:anchor="a">{run("Home", "<w:b/>")}</w:hyperlink>')
    (link,) = first_paragraph(translate(data, shout)).hyperlinks
    assert [(run.text, run.bold) for run in link.runs] == [("HOME", True)]


@pytest.mark.parametrize(("language", "label"), [("fr", 'val="fr"'), ("ja", 'eastAsia="ja"')])
def test_translated_runs_name_their_language(language, label):
    data = word_file(run("Door", '<w:b/><w:lang w:val="en-US"/><w:oMath/>'))
    body = parts_of(translate(data, shout, language))[BODY].decode()
    assert f"<w:rPr><w:b/><w:lang w:{label}/><w:oMath/></w:rPr>" in body


def test_model_output_stays_text():
    def elements(data):
        names = (element.tag.partition("}")[2] for element in first_paragraph(data)._p.iter())
        return sorted(n for n in names if n not in ("r", "t", "rPr", "b", "i", "lang", "proofErr"))

    for seed in range(draws(30)):
        translated = translate(SENTENCE, hostile(seed))
        assert elements(translated) == elements(SENTENCE)
        assert "word" in first_paragraph(translated).text


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"plain text", "not a Word document"),
        (SENTENCE[:-30], "not a Word document, or a damaged one"),
        (bytes.fromhex("d0cf11e0a1b11ae1"), "has a password, or is an old .doc file"),
        (word_file("", **{"_rels/.rels": relations()}), "it has no main part"),
        (word_file("", **{BODY: "<workbook/>"}), "<workbook> is not a part of a Word document"),
        (word_file("<w:r>"), "in 'word/document.xml', line 1: not valid XML"),
        (word_file("", **{BODY: '<!DOCTYPE a [<!ENTITY b "c">]><a/>'}), "&b; is not resolved"),
    ],
    ids=range(7),
)
def test_refusals(data, message):
    with pytest.raises(InputError, match=message):
        units(data)


@pytest.mark.parametrize("limit", ["MAX_PARTS", "MAX_UNPACKED_BYTES", "MAX_XML_BYTES"])
def test_sizes_are_bounded(monkeypatch, limit):
    monkeypatch.setattr(package, limit, 2)
    with pytest.raises(InputError, match="than the limit of"):
        units(SENTENCE)


def test_a_part_that_is_larger_than_it_says_is_refused():
    data = word_file(run("Door"), big="0" * 1_000_000)
    with pytest.raises(InputError, match="'big' is damaged"):
        units(data.replace((1_000_000).to_bytes(4, "little"), (10).to_bytes(4, "little")))


def test_a_damaged_archive_is_refused_or_still_whole():
    rng, refused = Random(0), 0
    for _ in range(draws(300)):
        damaged = bytearray(SENTENCE)
        damaged[rng.randrange(len(damaged))] = rng.randrange(256)
        try:
            translated = translate(bytes(damaged), shout)
        except InputError:
            refused += 1
        else:
            assert units(translated) == list(map(shout, units(SENTENCE)))
    assert refused > draws(100)
