"""The page, in a headless browser."""

import shutil

import pytest
import requests
from tests.support.tools import require_module, require_program


@pytest.fixture(scope="module")
def browser():
    require_program("chromium")
    with require_module("playwright.sync_api").sync_playwright() as playwright:
        # No name resolves, so that the browser reaches nothing but the server.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--no-proxy-server", rules]
        )


@pytest.fixture
def open_page(browser):
    errors, pages = [], []

    def opened(url, source="en", target="fr", **settings):
        pages.append(page := browser.new_page(**settings))
        page.on("pageerror", errors.append)
        page.goto(url)
        page.select_option("#source", source)
        page.select_option("#target", target)
        return page

    yield opened
    for page in pages:
        page.close()
    assert errors == []


def shows(page, selector, text):
    require_module("playwright.sync_api").expect(page.locator(selector)).to_contain_text(
        text, timeout=30_000
    )


def test_from_typing_to_saving_a_file(open_page, url, tmp_path):
    page = open_page(url)
    page.locator("#text").press_sequentially("I saw a black cat.")
    shows(page, "#translation", "J'ai vu un chat noir.")
    page.locator("#translation .word", has_text="noir").hover()
    shows(page, "#backdrop .match", "black")

    (path := tmp_path / "film.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nI am hungry.\n")
    page.set_input_files("#file", path)
    with page.expect_download() as download:
        page.click("#save")
    assert "J'ai faim." in download.value.path().read_text()


def test_text_never_becomes_markup(open_page, url):
    page = open_page(url)
    page.fill("#text", 'I am hungry. <img src="x" onerror="alert(1)">')
    shows(page, "#translation", "<img")
    assert page.locator("main img").count() == 0


def test_a_missing_model_comes_with_its_command(open_page, url):
    shows(open_page(url, target="ja"), "#command", "beamlet models add en-ja")


def test_it_asks_for_the_key(open_page, start):
    page = open_page(start(api_key="sesame"))
    page.fill("#text", "I am hungry.")
    page.fill("#key", "sesame")
    page.keyboard.press("Enter")
    shows(page, "#translation", "J'ai faim.")


@pytest.mark.parametrize(("width", "scheme"), [(1200, "light"), (360, "dark")])
def test_it_is_accessible_and_fits_the_window(open_page, url, width, scheme):
    page = open_page(url, viewport={"width": width, "height": 800}, color_scheme=scheme)
    page.fill("#text", "I am hungry. Это по-русски.")
    shows(page, "#translation", "faim")
    found = require_module("axe_playwright_python.sync_playwright").Axe().run(page)
    assert found.violations_count == 0, found.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_only_its_own_origin_may_post(url):
    request = {"q": "Hi", "source": "en", "target": "fr"}
    assert "default-src 'none'" in requests.get(url).headers["Content-Security-Policy"]
    for origin, status in ((url, 200), ("http://other.example", 403)):
        assert (
            requests.post(f"{url}/translate", json=request, headers={"Origin": origin}).status_code
            == status
        )


def test_swapping_to_a_missing_model_keeps_what_was_typed(open_page, url):
    page = open_page(url)
    page.fill("#text", "I am hungry.")
    shows(page, "#translation", "faim")
    page.click("#swap")
    shows(page, "#command", "fr-en")
    assert page.input_value("#text") == "I am hungry."


def test_it_asks_for_the_encoding_of_a_file_that_is_not_utf8(open_page, url, tmp_path):
    page = open_page(url)
    (path := tmp_path / "a.txt").write_text("The café is closed.\n", encoding="cp1252")
    page.set_input_files("#file", path)
    shows(page, "#file-status", "“Encoding”")
    page.fill("#encoding", "cp1252")
    page.keyboard.press("Enter")
    shows(page, "#file-status", "is translated")


@pytest.mark.parametrize(
    ("text", "target", "pair"),
    [
        ("Мы очень рады видеть вас здесь сегодня вечером.", "fr", "ru-fr"),
        ("Je suis très content de vous voir ici ce soir.", "pt", "fr-pt"),
    ],
)
def test_a_file_in_a_language_without_a_model_gets_the_command(
    open_page, url, tmp_path, text, target, pair
):
    page = open_page(url, source="auto", target=target)
    (path := tmp_path / "a.txt").write_text(text, encoding="utf-8")
    page.set_input_files("#file", path)
    shows(page, "#file-status", f"beamlet models add {pair}")
