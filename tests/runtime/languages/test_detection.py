import locale
import shutil
import subprocess
import sys

import pytest

from beamlet.languages import detection
from beamlet.languages.detection import detect_language, foreign_language

SENTENCES = {
    "de": "Der Zug nach Hamburg fährt heute leider eine Stunde später ab.",
    "fr": "LE TRAIN POUR LYON PARTIRA AVEC UNE HEURE DE RETARD.",
    "es": "El tren a <b class='the city'>Sevilla</b> saldrá hoy con una hora de retraso.",
    "ru": "Поезд в Казань сегодня\nотправится на час позже.",
    "ja": "大阪行きの電車は一時間遅れて出発します。",
    "zh": "开往上海的火车今天晚点一个小时。",
    "zh-Hant": "開往台北的火車今天晚點一個小時。",
}


@pytest.mark.parametrize(("language", "text"), SENTENCES.items())
def test_a_sentence_is_detected_and_is_foreign_to_other_models_only(language, text):
    assert detect_language(text).language == language
    assert foreign_language(text, "eng") == foreign_language(text, "th") == language
    assert foreign_language(text, language) is None


@pytest.mark.parametrize(
    "text", ["", " 42 -- ", "https://example.org/de", "%(name)s {0}", "\ud800"]
)
def test_a_text_without_words_has_no_language(text):
    assert detect_language(text) is None


def test_a_preferred_language_settles_only_doubtful_texts():
    assert detect_language("東京", prefer=["ja", "en"]).language == "ja"
    assert detect_language(SENTENCES["de"], prefer=["nl", "en"]).language == "de"


@pytest.mark.parametrize(
    "text",
    [
        "Save changes before closing?",
        "François Hollande, Jean-Luc Mélenchon",
        "Déjà vu",
        'She sang "Non, je ne regrette rien, ni le bien ni le mal" at the end.',
    ],
)
def test_names_and_quotations_are_no_alarm(text):
    assert foreign_language(text, "en") is None


@pytest.mark.parametrize("expected", [None, "roa", "ROMANCE", "ha"])
def test_nothing_is_foreign_to_a_language_that_the_detector_lacks(expected):
    assert foreign_language(SENTENCES["fr"], expected) is None


def test_plain_english_loads_no_detector_and_the_detector_no_http_client():
    code = (
        "import sys; from beamlet.languages.detection import *;"
        "foreign_language('The train to Leeds leaves an hour late.', 'en');"
        "foreign_language('Hello, world!', 'en'); assert 'fasttext' not in sys.modules;"
        "detect_language('Guten Morgen'); assert 'requests' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_detector_loads_from_a_folder_that_no_code_page_can_name(tmp_path, monkeypatch):
    path = shutil.copy(detection._model_file(), tmp_path / "Zoë 模型 модель.ftz")
    monkeypatch.setattr(detection, "_model_file", lambda: path)
    before = locale.setlocale(locale.LC_CTYPE)
    assert detection._detector.__wrapped__().predict(SENTENCES["de"])[0] == ("__label__de",)
    assert locale.setlocale(locale.LC_CTYPE) == before
