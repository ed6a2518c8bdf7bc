import pytest

from beamlet.documents.messages.accelerators import Label


@pytest.mark.parametrize(
    ("original", "text", "translation", "expected"),
    [
        ("&File", "<x0>File</x0>", "<x0>Fichier</x0>", "&Fichier"),
        ("E&xit", "<x0>Exit</x0>", "<x0>Quitter</x0>", "&Quitter"),
        ("Cu_t", "<x0>Cut</x0>", "<x0>Extraire</x0>", "Ex_traire"),
        (
            "Close _Window",
            "Close <x0>Window</x0>",
            "Fermer <x0>la fenêtre</x0>",
            "Fermer la _fenêtre",
        ),
        ("Save &As...", "Save <x0>As</x0>...", "Sauver <x0>sous</x0>...", "S&auver sous..."),
        ("&Save %s", "<x0>Save</x0> %s", "%s {s} <s>à <x0>écrire</x0>", "%s {s} <s>à é&crire"),
        ("&Open...", "<x0>Open</x0>...", "<x0>打开</x0>...", "打开(&O)..."),
        ("&Open", "<x0>Open</x0>", "Открыть", "&Открыть"),
        ("&Cut and go", "<x0>Cut</x0> and go", "Couper & partir", "&Couper && partir"),
    ],
)
def test_the_mark_comes_back_on_a_letter(original, text, translation, expected):
    label = Label(original)
    assert (label.text, label.restore(translation)) == (text, expected)


@pytest.mark.parametrize(
    "text",
    [
        *("AT&T", "Q&A", "Fish & chips", "Fish && chips", "a &amp; b", "http://a.b/?c=d&e"),
        *("Bad user_id", "MAX_SIZE", "_really_", "__init__", "%(file_name)s", "{ _a }", "_a _b"),
    ],
)
def test_other_uses_of_the_marks_are_left(text):
    assert Label(text).text == Label(text).restore(text) == text
