import pytest
from tests.runtime.documents.formats.helpers import shout, translate, units

from beamlet.documents.editing.source import Source
from beamlet.documents.editing.xml import Element, parse_xml, with_attributes
from beamlet.documents.parsing import decoded
from beamlet.errors import InputError


def test_nodes_know_their_places():
    text = "<?xml version='1.0'?><é a='>/'>日本&amp;<![CDATA[<]]><!--ü--><b/>𝄞<?c d?><e></e ></é>"
    source = Source(text)
    root = parse_xml(source)
    expected = ["日本&amp;<![CDATA[<]]>", "<!--ü-->", "<b/>", "𝄞", "<?c d?>", "<e></e >"]
    assert [source[child.span] for child in root.children] == expected
    assert isinstance(root, Element)
    assert (source[root.opening], root.text) == ("<é a='>/'>", "日本&<𝄞")


def test_attributes_are_set_and_removed():
    tag = with_attributes("<a b='c=\"d\"' c='1'\n e='2' />", {"c": "3", "e": None, "f": "4"})
    assert tag == """<a b='c="d"' c="3" f="4" />"""


def test_the_declared_charset_is_found_and_becomes_utf_8():
    text = "<?xml version='1.0' encoding='ISO-8859-1'?><resources><string>é</string></resources>"
    assert decoded(text.encode("latin-1"), "android", "file") == text
    assert translate(text, "android", shout) == text.replace("ISO-8859-1", "UTF-8").replace(
        "é", "É"
    )


@pytest.mark.parametrize("format", ["android", "xliff"])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE a [\n<!ENTITY b "c">]><a>&b;</a>', "line 2: the entity &b; is not resolved"),
        ('<!DOCTYPE a [<!ENTITY b SYSTEM "b.txt">]><a>&b;</a>', "the entity &b; is not resolved"),
        ('<!DOCTYPE a SYSTEM "a.dtd"><a>&b;</a>', "the entity &b; is not resolved"),
        ("<a>\n<b></a>", "line 2: not valid XML: mismatched tag"),
        ("<a>" * 300, "nested deeper than the limit of 256"),
        ("<a/>" * 2_000_001, "more tags than the limit of 2,000,000"),
        ("<other/>", "expected .*, and found <other>"),
    ],
    ids=range(7),
)
def test_refusals(format, text, message):
    with pytest.raises(InputError, match=message):
        units(text, format)
