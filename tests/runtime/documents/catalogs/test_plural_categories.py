import pytest

from beamlet.documents.catalogs.plural_categories import as_singular
from beamlet.documents.document import Unit
from beamlet.documents.editing.edits import Edit
from beamlet.ranges import Range


def singular(text):
    return as_singular(Edit(Range(0, 0), [Unit(1, text)], lambda translation: [translation]))


@pytest.mark.parametrize(
    "count",
    ["%d", "%zu", "%s", "%1$s", "%(hours)s", "%1", "%n", "{}", "{1}", "{{ count }}", "<x1/>"],
)
def test_a_count_is_shown_as_one_however_it_is_written(count):
    edit = singular(f"in {count} hour")
    assert edit.units[1].text == "in 1 hour"
    assert edit.write(f"dans {count} heures", "dans 1 heure") == [f"dans {count} heure"]


def test_a_number_is_preferred_to_another_placeholder():
    assert singular("%s has %d dog").units[1].text == "%s has 1 dog"


@pytest.mark.parametrize("text", ["One file in %s", "%s has %s dog", "%d of 1 file", "5%% done"])
def test_without_a_clear_count_the_text_is_translated_as_it_is(text):
    assert singular(text).units == [Unit(1, text)]
