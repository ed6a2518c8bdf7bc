"""The shapes, codes and errors that LibreTranslate's clients rely on."""

import shutil
from io import BytesIO
from pathlib import Path

import docx
import pytest
import requests
from deep_translator import LibreTranslator
from deep_translator.exceptions import AuthorizationException
from libretranslatepy import LibreTranslateAPI
from tests.support.store import relabelled_model

from beamlet import Translator, translate_document, translate_file
from beamlet.server import files

SAMPLES = Path(__file__).parents[1] / "documents" / "formats" / "samples"
GERMAN = "Ich habe heute leider keine Zeit für einen langen Spaziergang."
ENGLISH = "I am sorry that I have no time for a walk today."
SPANISH = "Lamentablemente hoy no tengo tiempo para dar un paseo largo."
REQUEST = {"q": "I am hungry.", "source": "en", "target": "fr"}


def translate(url, **fields):
    return requests.post(f"{url}/translate", json=REQUEST | fields)


def upload(url, name, data, **fields):
    fields = {"source": "en", "target": "fr"} | fields
    return requests.post(f"{url}/translate_file", fields, files={"file": (name, data)})


def test_libretranslates_own_client(url, translator):
    client = LibreTranslateAPI(url, api_key="ignored by a server that has none")
    text = "Tom & Zoë are 100% right.\nI am hungry."
    assert client.translate(text, "en", "fr") == translator.translate(text).text
    assert client.translate(ENGLISH, "auto", "fr") == translator.translate(ENGLISH).text
    ((confidence, language),) = [found.values() for found in client.detect(GERMAN)]
    assert (language, 90 < confidence <= 100) == ("de", True)
    assert client.languages() == [
        {"code": "de", "name": "German", "targets": ["de", "en", "fr", "pt", "zh-Hans"]},
        {"code": "en", "name": "English", "targets": ["en", "fr", "pt", "zh-Hans"]},
        {"code": "fr", "name": "French", "targets": ["fr"]},
        {"code": "pt", "name": "Portuguese", "targets": ["pt"]},
        {"code": "zh-Hans", "name": "Chinese", "targets": ["zh-Hans"]},
        {
            "code": "zh-Hant",
            "name": "Traditional Chinese",
            "targets": ["en", "fr", "pt", "zh-Hans", "zh-Hant"],
        },
    ]


def test_deep_translator_which_sends_its_fields_and_key_in_the_query(start, translator):
    url, texts = start(api_key="sésame"), ["I am hungry.", "Good night."]
    client = LibreTranslator("en", "fr", api_key="sésame", custom_url=f"{url}/")
    assert client.translate_batch(texts) == [r.text for r in translator.translate_batch(texts)]
    with pytest.raises(AuthorizationException):
        LibreTranslator("en", "fr", api_key="wrong", custom_url=f"{url}/").translate("Hello.")
    assert translate(url).status_code == 400
    assert translate(url, api_key=["sésame"]).status_code == 403
    assert upload(url, "a.txt", b"Hello.", api_key="wrong").status_code == 403
    assert requests.post(f"{url}/detect", {"q": "Hello."}).status_code == 400
    assert requests.get(f"{url}/languages").ok  # Mastodon and Weblate send no key here
    assert requests.get(f"{url}/frontend/settings").json()["keyRequired"] is True
    assert requests.get(f"{url}/health").json() == {"status": "ok"}


def test_mastodons_request_a_list_of_html_in_a_language_to_detect(url, translator):
    post = f'<p>{ENGLISH} <a href="https://example.org/?a=1&amp;b=2">Tom</a> &lt;3</p>'
    texts = [post, "Pizza", ""]
    found = translate(url, q=texts, source="auto", format="html", api_key=None).json()
    expected = [translate_document(translator, text, "html").text for text in texts]
    assert found["translatedText"] == expected
    assert [each["language"] for each in found["detectedLanguage"]] == ["en"] * 3
    assert found["detectedLanguage"][2]["confidence"] == 0


def test_a_list_may_mix_languages_and_go_through_english(url):
    texts = [GERMAN, ENGLISH, "42", GERMAN]
    found = translate(url, q=texts, source="auto").json()
    with Translator(source="auto", target="fr", threads=1) as library:
        assert found["translatedText"] == [r.text for r in library.translate_batch(texts)]
    assert [each["language"] for each in found["detectedLanguage"]] == ["de", "en", "en", "de"]


def test_alternatives_are_the_next_best(url, translator):
    best = translator.translate(ENGLISH, n_best=3)
    others = [other.text for other in best.alternatives]
    assert len(others) == 2
    one, several = (translate(url, q=q, alternatives=2).json() for q in (ENGLISH, [ENGLISH]))
    assert one == {"translatedText": best.text, "alternatives": others}
    assert several == {"translatedText": [best.text], "alternatives": [others]}
    assert translate(url, format="html", alternatives="2").json()["alternatives"] == []


def test_every_kind_of_form_gives_the_same(url, translator):
    fields = REQUEST | {"q": "Zoë is hungry."}
    raw = "q=Zoë is hungry.&source=en&target=fr".encode()
    form = {"Content-Type": "application/x-www-form-urlencoded; charset=UTF-8"}
    for how in (
        {"data": fields},
        {"data": raw, "headers": form},
        {"files": {name: (None, value) for name, value in fields.items()}},
    ):
        found = requests.post(f"{url}/translate", **how).json()
        assert found == {"translatedText": translator.translate(fields["q"]).text}
    repeated = requests.post(f"{url}/translate", REQUEST | {"q": ["I am hungry.", "42"]})
    assert repeated.json() == {"translatedText": ["J'ai faim.", "42"]}


@pytest.mark.parametrize(
    "pair", ["en zh", "EN zh-hans", "en zh_Hans", "zt en", "zh-TW en", "en pb", "en-GB pt-BR"]
)
def test_old_and_new_spellings_of_a_language(url, pair):
    source, target = pair.split()
    assert translate(url, source=source, target=target).json() == {"translatedText": "J'ai faim."}


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"q": ""}, "Invalid request: missing q parameter"),
        ({"source": None}, "Invalid request: missing source parameter"),
        ({"target": ["fr"]}, "Invalid request: target parameter is not a short string"),
        (
            {"q": ["a", 1]},
            "Invalid request: a text must be a string, not int (the text at index 1)",
        ),
        ({"alternatives": "x"}, "Invalid request: alternatives parameter is not a number"),
        ({"alternatives": 99}, "Invalid request: alternatives parameter must be <= 15"),
        ({"format": "pdf"}, "pdf format is not supported"),
        ({"source": "es", "target": "es"}, "es is not supported"),
        ({"target": "auto"}, "auto is not supported"),
        ({"target": "\ud800"}, "\ud800 is not supported"),
        ({"q": SPANISH, "source": "auto"}, "es is not supported"),
        ({"target": "de"}, "German (de) is not available as a target language from English (en)"),
    ],
)
def test_refusals(url, fields, message):
    answer = translate(url, **fields)
    assert (answer.status_code, answer.json()) == (400, {"error": message})


@pytest.mark.parametrize(
    ("media_type", "body"),
    [
        ("application/json", b"[1]"),
        ("application/json", b"[" * 50_000),
        ("application/json", b'{"q": "\xff"}'),
        ("application/x-www-form-urlencoded", b"q=caf%E9&source=en&target=fr"),
        ("multipart/form-data", b"q"),
        ("multipart/form-data; boundary=b", b"--b\r\nbroken"),
    ],
    ids=range(6),
)
def test_a_broken_body_is_the_clients_fault(url, media_type, body):
    answer = requests.post(f"{url}/translate", body, headers={"Content-Type": media_type})
    assert (answer.status_code, list(answer.json())) == (400, ["error"])


def test_other_routes_and_methods_get_json_too(url):
    answers = [requests.get(f"{url}/{path}") for path in ("translate", "x", "download_file/x")]
    assert [answer.status_code for answer in answers if answer.json()["error"]] == [405, 404, 404]


def test_warnings_come_in_a_header(url):
    assert "language" in translate(url, q=GERMAN).headers["Beamlet-Warnings"]
    assert "Beamlet-Warnings" not in translate(url).headers


@pytest.mark.parametrize(("name", "source"), [("film.srt", "auto"), ("app.pot", "en")])
def test_a_file_comes_back_as_the_library_writes_it(url, translator, tmp_path, name, source):
    translate_file(translator, SAMPLES / name, tmp_path / name)
    answer = upload(url, f"..\\é{name}", (SAMPLES / name).read_bytes(), source=source)
    download = requests.get(answer.json()["translatedFileUrl"])
    assert download.content == (tmp_path / name).read_bytes()
    disposition = download.headers["Content-Disposition"]
    assert disposition.startswith(f'attachment; filename="%C3%A9{Path(name).stem}_fr.')


def test_word_files_and_other_encodings(url):
    document, saved = docx.Document(), BytesIO()
    document.add_paragraph("I am hungry.")
    document.save(saved)
    link = upload(url, "A.DOCX", saved.getvalue(), source="auto").json()["translatedFileUrl"]
    assert docx.Document(BytesIO(requests.get(link).content)).paragraphs[0].text == "J'ai faim."
    legacy = "I am hungry. 5 €".encode("cp1252")
    link = upload(url, "字" * 300 + ".txt", legacy, encoding="cp1252").json()["translatedFileUrl"]
    assert "€" in requests.get(link).content.decode()
    for name, data in [("a.txt", legacy), ("a.pdf", b"%PDF"), ("a.docx", b"x"), ("a.xml", b"<a/>")]:
        assert upload(url, name, data).status_code == 400


def test_translated_files_are_bounded_and_expire(url, monkeypatch):
    def keep():
        return upload(url, "a.txt", b"12345\n").json()["translatedFileUrl"]

    monkeypatch.setattr(files, "MAX_KEPT_BYTES", 15)
    links = [keep() for _ in range(3)]
    assert [requests.get(link).status_code for link in links] == [404, 200, 200]
    monkeypatch.setattr(files, "KEEP_SECONDS", 0)
    assert requests.get(keep()).status_code == 404


def test_models_come_and_go_while_it_runs(start, store, caplog):
    url = start()
    assert translate(url, target="it").status_code == 400
    weights = relabelled_model(store / "en-it", "en", "it") / "weights.bin"
    sound = weights.read_bytes()
    weights.write_bytes(sound[::-1])
    damaged = translate(url, target="it")
    assert damaged.status_code == 500
    assert str(store) in caplog.text
    assert str(store) not in damaged.text
    weights.write_bytes(sound)
    assert translate(url, target="it").json() == {"translatedText": "J'ai faim."}
    shutil.rmtree(store / "en-it")
    assert translate(url, target="it").status_code == 400


def test_one_model_can_be_served_alone(start):
    url = start(model=Path("de-en"))
    assert [found["code"] for found in requests.get(f"{url}/languages").json()] == ["de", "en"]
    assert translate(url, source="de", target="en").ok
    assert translate(url).status_code == 400
