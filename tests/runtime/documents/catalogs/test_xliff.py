from xml.etree import ElementTree

import pytest
from tests.runtime.documents.formats.helpers import hostile, shout, translate, units
from tests.support.tools import draws

from beamlet.errors import InputError

REVIEW = 'state="needs-review-translation" state-qualifier="mt-suggestion"'
REVIEW_2 = 'state="translated" subState="beamlet:needs-review"'
CODES = (
    'Press <g id="1">Save</g> or <x id="2"/>, <bpt id="3">&lt;b></bpt>now<ept id="3">&lt;/b></ept>'
    ' <mrk mtype="protected">Acme</mrk>'
)
CODES_2 = (
    'Press <pc id="1">Save</pc> or <ph id="2"/>, <sc id="3"/>now<ec startRef="3"/>'
    ' <mrk id="4" translate="no">Acme</mrk>'
)


def version_1(*units, language=' target-language="fr"'):
    return (
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n'
        f'<file original="a" datatype="plaintext" source-language="en"{language}><body>\n'
        + "\n".join(units)
        + "\n</body></file>\n</xliff>\n"
    )


def version_2(*units, language=' trgLang="fr"'):
    return (
        '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en"'
        f'{language}><file id="f">{"".join(units)}</file></xliff>'
    )


def unit(source, rest="", id="a", attributes=""):
    return f'<trans-unit id="{id}"{attributes}>\n  <source>{source}</source>{rest}</trans-unit>'


def segment(source, rest="", attributes="", notes=""):
    content = f"<source>{source}</source>{rest}"
    return f'<unit id="a">{notes}<segment{attributes}>{content}</segment></unit>'


def xliff(text, model=shout, **settings):
    return translate(text, "xliff", model, "fr", **settings)


def shouted(codes):
    return (
        codes.replace("Press", "PRESS")
        .replace("Save", "SAVE")
        .replace(" or ", " OR ")
        .replace("now", "NOW")
    )


def test_empty_targets_are_filled_and_marked_for_review():
    text = version_1(unit(CODES), unit("Two", '<target state="new"/>'), language="")
    assert xliff(text) == version_1(
        unit(CODES, f"\n  <target {REVIEW}>{shouted(CODES)}</target>"),
        unit("Two", f"<target {REVIEW}>TWO</target>"),
    )
    expected = segment(CODES_2, f"<target>{shouted(CODES_2)}</target>", f" {REVIEW_2}")
    assert xliff(version_2(segment(CODES_2), language="")) == version_2(expected)


@pytest.mark.parametrize("text", [version_1(unit(CODES)), version_2(segment(CODES_2))])
def test_inline_codes_are_pairs_or_placeholders(text):
    assert units(text, "xliff") == ["Press <x1>Save</x1> or {2}, <x2>now</x2> <x3/>"]


def test_a_copying_model_makes_each_target_its_source():
    assert f"<target {REVIEW}>{CODES}</target>" in xliff(version_1(unit(CODES)), str)


def test_angular_tags_are_pairs_and_indentation_is_no_text():
    source = (
        'Very\n    <x id="START_BOLD_TEXT_1"/>bold<x id="CLOSE_BOLD_TEXT"/><x id="LINE_BREAK"/>Bye'
    )
    assert units(version_1(unit(source)), "xliff") == ["Very <x1>bold</x1><x2/>Bye"]


def test_finished_and_locked_units_stay():
    text = version_1(
        unit("One", "<target>Un</target>"),
        unit("OK", "<target>OK</target>"),
        unit("Two", '<target state="final"/>'),
        unit("Three", attributes=' approved="yes"'),
        f'<group translate="no">{unit("Four")}</group>',
        unit(""),
    )
    assert xliff(text, pytest.fail) == text
    text = version_2(segment("One", "<target>Un</target>"), segment("Two", "", ' state="final"'))
    assert xliff(text, pytest.fail) == text


def test_a_new_target_that_copies_its_source_is_filled():
    text = version_1(unit("One", '<target state="needs-translation">One</target>'))
    assert xliff(text) == version_1(unit("One", f"<target {REVIEW}>ONE</target>"))


def test_marked_segments_are_filled_one_by_one():
    marks = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'
    divided = f"<seg-source>{marks.format('One.', 'Two.')}</seg-source>"
    assert units(version_1(unit("One. Two.", divided)), "xliff") == ["One.", "Two."]
    text = version_1(unit("One. Two.", f"{divided}<target>{marks.format('Un.', '')}</target>"))
    assert f"<target {REVIEW}>{marks.format('Un.', 'TWO.')}</target>" in xliff(text)


def test_codes_that_must_keep_their_order_do():
    source = '<ph id="1" canReorder="firstNo"/> of <ph id="2" canReorder="no"/>'
    text, lines = version_2(segment(source)), []
    assert xliff(text, lambda _: "{2} de {1}", warn=lambda n, _: lines.append(n)) == text
    assert lines == [1]


def test_an_accelerator_goes_back_on_a_letter():
    model = {"<x1>File</x1>": "<x1>Fichier</x1>"}.get
    assert ">&amp;Fichier</target>" in xliff(version_1(unit("&amp;File")), model)


def test_an_existing_output_keeps_its_translations():
    human = '\n  <target state="final">Un</target><note>Checked</note>'
    old = version_1(
        unit("One", human, attributes=' approved="yes"'),
        unit("Delete", "<target>Supprimer -- vite</target>", id="b"),
        unit("Moved", "<target>Déplacé</target>", id="c"),
    )
    new = version_1(unit("One"), unit("Keep", id="b"), unit("Moved", id="d"))
    merged = xliff(new, existing=old)
    assert unit("One", human, attributes=' approved="yes"') in merged
    targets = ElementTree.fromstring(merged).findall(".//{*}target")
    assert [(target.text, target.get("state")) for target in targets] == [
        ("Un", "final"),
        ("KEEP", "needs-review-translation"),
        ("Déplacé", "needs-review-translation"),
    ]
    assert merged.count("Obsolete translation") == merged.count("Supprimer") == 1
    assert xliff(new, pytest.fail, existing=merged) == merged


def test_an_existing_output_of_version_2_keeps_states_and_notes():
    notes = "<notes><note>Checked</note></notes>"
    old = version_2(segment("One", "<target>Un</target>", ' state="reviewed"', notes))
    assert xliff(version_2(segment("One")), pytest.fail, existing=old) == old
    with pytest.raises(InputError, match="another version of XLIFF"):
        xliff(version_1(unit("One")), existing=old)


def test_another_source_language_gets_a_warning():
    messages = []
    xliff(version_1(unit("One")), source_language="de", warn=lambda _, text: messages.append(text))
    assert messages == ["the file's source language is en, but the model's is de"]


@pytest.mark.parametrize("text", [version_1(unit(CODES)), version_2(segment(CODES_2))])
def test_model_output_stays_text(text):
    for seed in range(draws(40)):
        root = ElementTree.fromstring(xliff(text, hostile(seed)))
        source, target = (root.find(f".//{{*}}{name}") for name in ("source", "target"))
        codes = (sorted((e.tag, *e.items()) for e in p.findall(".//*")) for p in (source, target))
        assert next(codes) == next(codes)
        assert "word" in "".join(target.itertext())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (version_1(language=' target-language="de"'), "line 2: the file's target language is de"),
        (version_2(language=' trgLang="de"'), "target language is de, but the model's is fr"),
        (version_1('<trans-unit id="a"/>'), "line 3: a <trans-unit> without a <source>"),
        ('<xliff version="3.0"/>', "the XLIFF version is '3.0'"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        xliff(text)


def test_a_corrected_target_that_is_still_marked_outlives_its_source():
    old = xliff(version_1(unit("One"))).replace("ONE", "Un seul")
    assert "Un seul" in xliff(version_1(unit("Only one")), existing=old)
