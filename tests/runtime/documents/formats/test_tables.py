import csv
import io
import json
import random

import pytest
from tests.support.played import PlayedTranslator
from tests.support.tools import draws

from beamlet import InputError, translate_document, translate_file


def table(text, format="csv", write=str.upper, **options):
    return translate_document(PlayedTranslator(write), text, format, **options).text


@pytest.mark.parametrize("separator", [",", ";"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_only_the_chosen_cells_change(separator, quoting):
    def written(rows):
        csv.writer(file := io.StringIO(), delimiter=separator, quoting=quoting).writerows(rows)
        return file.getvalue()

    rng, cells = random.Random(0), ["", "NULL", "12", "red, blue; green", 'say "so" now', "word"]
    for _ in range(draws(20)):
        rows = [[str(number), rng.choice(cells), rng.choice(cells)] for number in range(8)]
        source = written([["id", "text", "note"], *rows])
        assert table(source, write=str, fields=["text"]) == source
        result = table(source, write=lambda text: text.replace("o", "0"), fields=["te*"])
        expected = [[number, text.replace("o", "0"), note] for number, text, note in rows]
        assert result == written([["id", "text", "note"], *expected])


def test_without_a_field_the_error_lists_them():
    with pytest.raises(InputError, match="The fields are: id, text"):
        table("id,text\n1,one\n")
    with pytest.raises(InputError, match=r"id.*text"):
        table('{"id": 1, "text": "one"}\n', "jsonl")


def test_a_translation_is_never_a_formula():
    assert table("text\nsum\n", write=lambda text: "=somme", fields=["text"]) == "text\n'=somme\n"


def test_bilingual_adds_a_column_or_a_field():
    options = {"fields": ["text"], "bilingual": True}
    assert table("id\ttext\n1\tone\n", "tsv", **options) == "id\ttext\ttext_fr\n1\tone\tONE\n"
    assert json.loads(table('{"text": "one"}\n', "jsonl", **options)) == {
        "text": "one",
        "text_fr": "ONE",
    }


def test_json_lines_keep_their_other_fields_as_written():
    source = '{"n":1.50,"text":"one"}\n\n{"text":null}\n{"text":"","note":"two"}\n'
    assert table(source, "jsonl", fields=["text"]) == source.replace("one", "ONE")


def test_a_spreadsheets_way_of_saving_is_kept(tmp_path):
    source = "\ufeffMy reviews\r\n\r\nid;Text\r\n1;one\r\n"
    (tmp_path / "a.csv").write_bytes(source.encode())
    translate_file(PlayedTranslator(), tmp_path / "a.csv", tmp_path / "b.csv", fields=["text"])
    assert (tmp_path / "b.csv").read_bytes() == source.replace("one", "ONE").encode()


def test_json_on_the_standard_input_is_not_passed_off_as_translated(cli):
    run = cli("translate", stdin=b'{"text": "I am hungry."}\n')
    assert (run.exit_code, run.stdout) == (1, "")
    assert "--format" in run.stderr


def test_a_sign_that_the_source_began_with_gets_no_apostrophe():
    assert table("text\n- one\n@ann two\n", fields=["text"]) == "text\n- ONE\n@ann TWO\n"


@pytest.mark.parametrize("sign", [";", "|", "\t"])
def test_the_signs_in_a_single_column_separate_nothing(sign):
    source = f"Text\nyes{sign} no\nred{sign} blue\n"
    result = table(source, write=lambda text: text.replace("e", "a"), fields=["text"])
    assert result.split() == f"Text yas{sign} no rad{sign} blua".split()


def test_json_lines_of_bare_strings_are_not_passed_off_as_translated():
    with pytest.raises(InputError, match="line 1: a string has no fields"):
        table('"one"\n', "jsonl")


def test_a_field_whose_lists_are_all_empty_is_still_there():
    assert table('{"text": []}\n', "jsonl", fields=["text"]) == '{"text": []}\n'


def test_bilingual_paragraphs_are_one_blank_line_from_their_sources():
    result = table("One.\n\n\nTwo.\n", "text", bilingual=True, reflow=True)
    assert result == "One.\n\nONE.\n\n\nTwo.\n\nTWO.\n"


def test_a_title_that_is_also_a_field_is_no_header():
    assert table("Text\nid;text\n1;one\n", fields=["text"]) == "Text\nid;text\n1;ONE\n"


def test_a_bare_comma_in_a_single_column_is_named():
    with pytest.raises(InputError, match=r"line 2: 2 columns .* put quotation marks"):
        table("text\nyes, please\n", fields=["text"])
