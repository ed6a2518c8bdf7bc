import subprocess
import sys
from itertools import product
from string import ascii_lowercase

import langcodes
import pytest

from beamlet import OptionError
from beamlet.languages import codes


@pytest.mark.parametrize(
    ("code", "standard"),
    [
        ("eng", "en"),
        ("DE", "de"),
        ("ger", "de"),
        ("zh_hant", "zh-Hant"),
        ("cmn_Hant", "zh-Hant"),
        ("PT_br", "pt-BR"),
        ("deu_Latn", "de"),
        ("hbs", "sh"),
        ("nob", "nb"),
        ("roa", "roa"),
    ],
)
def test_codes_become_bcp_47(code, standard):
    assert codes.normalise(code) == codes.normalise_stored(code) == standard


def test_two_letter_codes_agree_with_the_library():
    for code in map("".join, product(ascii_lowercase, repeat=2)):
        if code != "sh":
            assert codes.normalise(code) == langcodes.standardize_tag(code, macro=True)


@pytest.mark.parametrize("code", ["ROMANCE", "en+fr", "German", "", "../x", "中文", "de-en"])
def test_an_odd_code_is_refused_from_a_user_and_kept_from_a_model(code):
    with pytest.raises(OptionError, match="not a language code"):
        codes.normalise(code)
    assert codes.normalise_stored(code) == code
    assert not codes.is_one_language(code)


@pytest.mark.parametrize(
    ("wanted", "best"),
    [
        ("fr-CA", "fra"),
        ("zh-TW", "zh_hant"),
        ("zh-CN", "zh"),
        ("pt-br", "pt_BR"),
        ("pt", "pt"),
        ("hr", "hr"),
        ("bs", "hbs"),
        ("sr-Latn", "hbs"),
        ("no", "nb"),
        ("nn", None),
        ("da", None),
        ("romance", "ROMANCE"),
    ],
)
def test_the_closest_language_is_chosen(wanted, best):
    offered = ["fra", "zh", "zh_hant", "pt", "pt_BR", "hbs", "hr", "sr", "nb", "ROMANCE"]
    assert codes.best_match(offered, wanted) == best


def test_groups_are_not_one_language():
    found = [codes.is_one_language(code) for code in ["eng", "yue", "roa", "mul", None]]
    assert found == [True, True, False, False, False]


def test_two_letter_codes_import_no_library():
    code = (
        "import sys; from beamlet.languages.codes import *; normalise('DE'); serves('fr', 'de');"
        "is_one_language('en'); sys.exit('langcodes' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
