import subprocess
import sys
from random import Random

import pytest
from tests.runtime.documents.formats.helpers import JUNK, sample, shout, translate, units
from tests.support.tools import draws

from beamlet.documents.parsing import Context, parse_document
from beamlet.documents.registry import MAX_FILE_BYTES, format_of
from beamlet.errors import InputError, OptionError

each_sample = pytest.mark.parametrize("name", ["film.srt", "talk.vtt", "app.pot", "page.html"])


@pytest.mark.parametrize(
    ("path", "format"),
    [("a.SRT", "srt"), ("a.b.vtt", "vtt"), ("a.pot", "po"), ("a.Htm", "html"), ("html", None)],
)
def test_the_extension_names_the_format(path, format):
    assert format_of(path) == format


@pytest.mark.parametrize("name", ["film.srt", "talk.vtt", "page.html"])
def test_a_copying_model_changes_nothing(name):
    assert translate(sample(name), format_of(name), str) == sample(name)


@each_sample
@pytest.mark.parametrize("line_end", ["\r\n", "\r", "\r\r\n"])
def test_line_ends_are_kept(name, line_end):
    text, format = sample(name), format_of(name)
    expected = translate(text, format, shout).replace("\n", line_end)
    assert translate(text.replace("\n", line_end), format, shout) == expected


@each_sample
@pytest.mark.parametrize(
    "vary",
    [
        str.rstrip,
        lambda text: "\n\n" + text.replace("\n\n", "\n\n \n\n") + "\n\n",
        lambda text: text.replace("\n", " \n"),
    ],
    ids=["no final newline", "stray blank lines", "trailing spaces"],
)
def test_ordinary_variants_have_the_same_units(name, vary):
    assert units(vary(sample(name)), format_of(name)) == units(sample(name), format_of(name))


@each_sample
def test_a_damaged_file_is_refused_with_a_line_or_is_still_readable_afterwards(name):
    text, format, rng = sample(name), format_of(name), Random(0)
    refusals = []
    for _ in range(draws(300)):
        start = rng.randrange(len(text))
        damaged = text[:start] + rng.choice(JUNK) + text[start + rng.randrange(30) :]
        try:
            translated = translate(damaged, format, shout)
        except InputError as error:
            refusals.append(str(error))
        else:
            assert translate(translated, format, str)
    assert refusals
    assert all(message.startswith("file, line ") for message in refusals)


@pytest.mark.parametrize("format", ["srt", "po", "html"])
def test_an_empty_file_stays_empty(format):
    assert translate("", format, shout) == ""


def test_refusals_common_to_all_formats():
    with pytest.raises(InputError, match="file: larger than the limit of 10 MB"):
        units("a" * (MAX_FILE_BYTES + 1), "html")
    with pytest.raises(InputError, match="file, line 2: a NUL character"):
        units("a\nb\0", "html")
    with pytest.raises(OptionError, match="unknown format 'doc'"):
        units("", "doc")


def test_each_unit_needs_a_translation():
    with pytest.raises(ValueError, match="0 translations for 1 units"):
        parse_document("Hello", "html", "file", Context()).render([])


def test_no_parser_is_imported_until_it_is_needed():
    code = "import sys, beamlet.documents.formats; sys.exit('turbohtml' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
