import csv
import gzip
import io
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tests.support.tools import draws

from beamlet.errors import BeamletError, InputError
from beamlet.io.corpora import read_pairs, read_table

PAIRS = [("Yes, please.", "Oui, merci."), ('Say "tea".', "Dis « thé »."), ("Go; now", "Va")]
TSV = "".join(f"{source}\t{target}\n" for source, target in PAIRS)


def saved(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.fixture
def file(tmp_path):
    def write(content, name="pairs.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


SAME_PAIRS = {
    "tsv": TSV,
    "no last line end": TSV.rstrip(),
    "bom and crlf": "\ufeff" + TSV.replace("\n", "\r\n"),
    "cr": TSV.replace("\n", "\r"),
    "utf-16": TSV.encode("utf-16"),
    "gzip": gzip.compress(TSV.encode()),
    "attribution": TSV.replace("\n", "\tCC-BY 2.0, tatoeba.org\n"),
    "ids": "".join(f"{n}\t{a}\t{n + 70}\t{b}\n" for n, (a, b) in enumerate(PAIRS)),
    "empty rows": "\n\t\n" + TSV.replace("\n", "\n \n"),
    "spaces": TSV.replace("\t", " \t "),
    "title": "My sentences\n\n" + TSV,
    "spreadsheet tsv": saved(PAIRS, delimiter="\t"),
    "quoted tsv": saved(PAIRS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "excel tsv": saved(PAIRS, delimiter="\t").replace(
        "Yes, please.\tOui, merci.", '"Yes, please."\t"Oui, merci."'
    ),
    "commas": saved(PAIRS),
    "semicolons": saved(PAIRS, delimiter=";"),
    "sep line": "sep=;\r\n" + saved(PAIRS, delimiter=";"),
    "header": saved([("Source", "TARGET"), *PAIRS]),
    "language header": saved([("English words/sentences", "fr-FR"), *PAIRS]),
    "swapped header": saved([("target_text", "source_text"), *(pair[::-1] for pair in PAIRS)]),
    "more columns": saved([("key", "source", "en", "fr"), *(("k", "web", *p) for p in PAIRS)]),
    "title and header": saved([("Sentences", ""), ("", ""), ("en", "fr"), *PAIRS, ("", "")]),
    "title with a comma": "Sentences, May 3, draft\n" + saved([("English", "French"), *PAIRS]),
    "empty first column": saved(("", *pair) for pair in PAIRS),
    "line break in a cell": saved(PAIRS).replace("Yes, ", "Yes,\r\n"),
}


@pytest.mark.parametrize("variant", SAME_PAIRS)
def test_a_corpus_reads_the_same_however_it_was_saved(file, variant):
    assert list(read_pairs(file(SAME_PAIRS[variant]))) == PAIRS


@pytest.mark.parametrize(
    "first",
    [
        ('"Look," she said.', '"Regarde"'),
        ('"Why?""So."', '"Open'),
        ("French", "Français"),
        ("Hi", "Hi"),
    ],
)
def test_a_first_pair_is_not_taken_for_quoting_or_a_header(file, first):
    assert list(read_pairs(file("\t".join(first) + "\n" + TSV))) == [first, *PAIRS]


def test_a_later_pair_of_language_names_is_not_a_header(file):
    assert list(read_pairs(file(TSV * 2 + "en\tfr\n"))) == [*PAIRS, *PAIRS, ("en", "fr")]


def test_either_direction(file):
    assert list(read_pairs(file(TSV), reverse=True)) == [pair[::-1] for pair in PAIRS]


def test_an_empty_side_is_left_for_the_caller_to_count(file):
    assert list(read_pairs(file("a\tb\nc\t\n\td\n"))) == [("a", "b"), ("c", ""), ("", "d")]


def test_a_named_encoding_is_used(file):
    assert list(read_pairs(file(TSV.encode("cp1252")), encoding="cp1252")) == PAIRS


def test_a_table_gives_its_header_and_line_numbers(file):
    table = read_table(file('Terms\n\nTarget;Source;Note\n"b\nb";a;\n\nd;c;x\n'))

    assert (table.columns, table.header.cells) == ((1, 0), ["Target", "Source", "Note"])
    assert [(row.line, row.cells[0]) for row in table.rows] == [(4, "b b"), (7, "d")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TSV + "no tab here\n", "line 4: no column 2"),
        ("One language.\nOnly.\n", "line 1: no column 2"),
        ("a,b\nc,d\nYes, please,Oui\n", "line 3: 3 columns where other rows have 2"),
        ('a,b\nc,d\n"open,e\nf,g\n', "line 3: not valid CSV"),
        (TSV.encode("cp1252"), "line 2: byte 0xAB .* `encoding`"),
        ("a\tb\n".encode("utf-16-le"), '`encoding="utf-16-le"`'),
        (gzip.compress(TSV.encode())[:-12], "damaged or incomplete gzip"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_names_the_cause(file, content, message):
    with pytest.raises(InputError, match=message):
        list(read_pairs(file(content)))


@pytest.mark.parametrize("name", ["absent.tsv", "."])
def test_an_unreadable_path_is_named(tmp_path, name):
    with pytest.raises(InputError, match="cannot read"):
        list(read_pairs(tmp_path / name))


def test_aligned_files_split_only_at_line_ends(file):
    sources = file("a\tb\n\nc\u2028d\x85e\n\n\n", "sources")
    targets = file(gzip.compress(b"x\r\ny\r\nz"), "targets.gz")

    assert list(read_pairs(sources, targets)) == [("a\tb", "x"), ("", "y"), ("c\u2028d\x85e", "z")]


@pytest.mark.parametrize(("sources", "targets"), [(3, 5), (5, 3), (0, 2)])
def test_unequal_line_counts_give_both_counts(file, sources, targets):
    with pytest.raises(InputError, match=f"left has {sources} lines but .*right has {targets};"):
        list(read_pairs(file("a\n" * sources, "left"), file("b\n" * targets, "right")))


def test_a_corpus_is_streamed(file):
    path = file(f"{'a' * 500}\t{'b' * 500}\n" * 10_000)

    tracemalloc.start()
    count = sum(1 for _ in read_pairs(path))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert count == 10_000
    assert peak < path.stat().st_size / 5


CELLS = st.text('xé猫 ,;|"', max_size=8).map(lambda text: f"x{text}".strip())


@settings(max_examples=draws(150), derandomize=True, deadline=None)
@given(pairs=st.lists(st.tuples(CELLS, CELLS), max_size=6), separator=st.sampled_from(",;\t"))
def test_what_a_spreadsheet_saves_is_read_back(tmp_path_factory, pairs, separator):
    path = tmp_path_factory.getbasetemp() / "saved.csv"
    path.write_bytes(saved([("source", "target"), *pairs], delimiter=separator).encode())

    assert list(read_pairs(path)) == pairs


@pytest.mark.parametrize(
    ("header", "settings", "expected"),
    [
        ("French,English,Note", {}, "ba"),
        ("French,English,Note", {"reverse": True}, "ba"),
        ("English,German,French", {}, "ac"),
        ("en,fr-FR,fr-CA", {"languages": ("en", "fr-CA")}, "ac"),
        ("Chinese,Chinese (Traditional),en", {"languages": ("en", "zh-Hant")}, "cb"),
        ("Translation,English,Note", {}, "ba"),
        ("hi,en,Note", {"languages": ("en", "hi")}, "ba"),
        ("French,German,Note", {"languages": (None, "fr")}, "ba"),
        ("French,English,German", {"languages": (None, None)}, "ab"),
        ("English,German,French", {"columns": "2,1"}, "ba"),
        ("Ours,Theirs,Note", {"columns": "note, OURS"}, "ca"),
        ("", {"columns": "3,2"}, "cb"),
    ],
)
def test_columns_are_chosen_by_language_or_by_hand(file, header, settings, expected):
    pairs = read_pairs(file(f"{header}\na,b,c\n"), **{"languages": ("en", "fr"), **settings})
    assert list(pairs) == [tuple(expected)]


@pytest.mark.parametrize(
    ("header", "columns"),
    [("English,German", None), ("en,fr", "en,de"), ("a,b", "x,y"), ("a,b", "0,1"), ("a,b", "1")],
)
def test_columns_that_cannot_be_chosen_name_the_flag(file, header, columns):
    with pytest.raises(BeamletError, match="--columns"):
        list(read_pairs(file(f"{header}\nc,d\n"), languages=("en", "fr"), columns=columns))


@pytest.mark.parametrize("separator", "\t,")
def test_pairs_above_a_row_that_looks_like_a_header_are_kept(file, separator):
    pairs = [("boat", "bateau"), ("English", "Français"), ("sea", "mer")]
    assert list(read_pairs(file(saved(pairs, delimiter=separator)))) == pairs
