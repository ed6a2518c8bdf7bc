import json

import pytest
from tests.runtime.documents.formats.helpers import hostile, shout, translate, units
from tests.support.tools import draws

from beamlet.documents.provenance import Provenance
from beamlet.errors import InputError

LOCALE = """{
\t"save": "Save your changes",
\t"menu": {"open": "&Open", "size": 1.50, "on": true, "none": null, "empty": ""},
\t"days": [ "Monday", "Say \\"hi\\"\\nPlease" ],
\t"date": "MMM d, yyyy"
}
"""


def test_only_values_change_and_the_layout_stays():
    assert translate(LOCALE, "json", str) == LOCALE
    expected = LOCALE
    for words in ["Save your changes", "Open", "Monday", "Say", "hi", "Please"]:
        expected = expected.replace(words, words.upper())
    assert translate(LOCALE, "json", shout) == expected


def test_an_accelerator_goes_back_on_a_letter():
    model = {"<x1>Exit</x1>": "<x1>Quitter</x1>"}.get
    assert translate('["E&xit"]', "json", model) == '["&Quitter"]'


def test_a_file_that_escapes_its_accents_goes_on_doing_so():
    assert translate('["caf\\u00e9"]', "json", shout) == '["CAF\\u00c9"]'
    assert translate('["tea"]', "json", lambda _: "thé") == '["thé"]'


def test_metadata_is_not_translated():
    notes = {
        "$schema": "a schema",
        "@hi": {"description": "A greeting", "placeholders": {"name": {"type": "String"}}},
        "web": {"message": "$USER$", "placeholders": {"user": {"content": "some $1"}}},
    }
    text = json.dumps({"@@locale": "en", "hi": "Hi", "placeholders": {"a": "Name"}, **notes})
    expected = {"@@locale": "pt_BR", "hi": "HI", "placeholders": {"a": "NAME"}, **notes}
    assert json.loads(translate(text, "json", shout, "pt-BR")) == expected
    with pytest.raises(InputError, match="output: it is in de"):
        translate(text, "json", shout, "fr", existing='{"@@locale": "de"}')


def test_plural_keys_follow_the_target_language():
    text = '{\n  "a_one": "One file",\n  "a_other": "{{n}} files"\n}'
    assert list(json.loads(translate(text, "json", shout, "fr"))) == ["a_one", "a_other"]
    russian = json.loads(translate(text, "json", shout, "ru"))
    assert russian == dict.fromkeys(["a_one", "a_few", "a_many", "a_other"], "{{n}} FILES")


def test_an_existing_output_is_only_added_to():
    new = '{\n  "a": "One",\n  "b": {"c": "Two", "d": "Three"},\n  "e": "Four",\n  "day": 0\n}'
    old = '{"e": "", "a": "Un", "gone": "Parti", "b": {"d": "Trois"}, "day": 1}'
    merged = translate(new, "json", shout, existing=old)
    expected = {"e": "FOUR", "a": "Un", "gone": "Parti", "b": {"c": "TWO", "d": "Trois"}, "day": 1}
    assert json.loads(merged) == expected
    assert translate(new, "json", pytest.fail, existing=merged) == merged
    assert json.loads(translate("{}", "json", shout, existing=old)) == json.loads(old)


def test_a_persons_value_of_another_shape_is_set_aside():
    provenance, lines = Provenance(), []
    new, old = '{"a": {"b": "One"},\n"c": ["Two", "Three"]}', '{"a": "Un", "c": ["Deux"]}'
    settings = {"provenance": provenance, "warn": lambda line, _: lines.append(line)}
    merged = translate(new, "json", shout, existing=old, **settings)
    assert json.loads(merged) == {"a": {"b": "ONE"}, "c": ["Deux", "THREE"]}
    assert ([each.text for each in provenance.set_aside], lines) == (["Un"], [2])


def test_model_output_stays_text():
    for seed in range(draws(40)):
        translated = json.loads(translate(LOCALE, "json", hostile(seed)))
        assert list(translated) == ["save", "menu", "days", "date"]
        assert "word" in translated["save"]
        assert [type(day) for day in translated["days"]] == [str, str]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: not valid JSON: expecting value"),
        ('{\n"a": "b"\n"c": "d"}', "line 3: not valid JSON: expecting ',' delimiter"),
        ('{"a": "b",\n}', "not valid JSON: .*comma"),
        ('{\n// note\n"a": "b"}', "line 2: not valid JSON: comments are not allowed"),
        ('["a\\ud800"]', "line 1: half of a surrogate pair"),
        ("[" * 300 + "]" * 300, "nested deeper than the limit of 256"),
        ("[" * 100_000, "nested deeper than the limit of 256"),
        ("[" + "0," * 500_000 + "0]", "more values than the limit of 500,000"),
    ],
    ids=range(8),
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        units(text, "json")


def test_blank_plural_forms_of_an_existing_output_are_filled():
    new, old = '{"a_one": "one", "a_other": "more"}', '{"a_one": "jeden", "a_few": ""}'
    merged = json.loads(translate(new, "json", shout, "cs", existing=old))
    assert merged == {"a_one": "jeden", "a_few": "MORE", "a_other": "MORE"}


def test_the_id_of_a_formatjs_message_stays():
    assert units('[{"id": "save", "defaultMessage": "Save it"}]', "json") == ["Save it"]
