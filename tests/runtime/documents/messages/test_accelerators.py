import pytest
from tests.runtime.documents.formats.helpers import played, tagged

from beamlet.documents.messages.accelerators import Label
from beamlet.text.segment import Segment


@pytest.mark.parametrize(
    ("original", "text", "translation", "expected"),
    [
        ("&File", "<x1>File</x1>", "<x1>Fichier</x1>", "&Fichier"),
        ("E&xit", "<x1>Exit</x1>", "<x1>Quitter</x1>", "&Quitter"),
        ("Cu_t", "<x1>Cut</x1>", "<x1>Extraire</x1>", "Ex_traire"),
        (
            "Close _Window",
            "Close <x1>Window</x1>",
            "Fermer <x1>la fenêtre</x1>",
            "Fermer la _fenêtre",
        ),
        ("Save &As...", "Save <x1>As</x1>...", "Sauver <x1>sous</x1>...", "S&auver sous..."),
        ("&Save %s", "<x1>Save</x1> %s", "%s {s} <s>à <x1>écrire</x1>", "%s {s} <s>à é&crire"),
        ("&Open...", "<x1>Open</x1>...", "<x1>打开</x1>...", "打开(&O)..."),
        ("&Open", "<x1>Open</x1>", "<x1>Открыть</x1>", "&Открыть"),
        ("&Cut and go", "<x1>Cut</x1> and go", "<x1>Couper</x1> & partir", "&Couper && partir"),
    ],
)
def test_the_mark_comes_back_on_a_letter(original, text, translation, expected):
    label = Label(Segment(original))
    restored = label.restore(played(lambda _: translation, label.segment).segment)
    assert (tagged(label.segment), restored.text) == (text, expected)


@pytest.mark.parametrize(
    "text",
    [
        *("AT&T", "Q&A", "Fish & chips", "Fish && chips", "a &amp; b", "http://a.b/?c=d&e"),
        *("Bad user_id", "MAX_SIZE", "_really_", "__init__", "%(file_name)s", "{ _a }", "_a _b"),
    ],
)
def test_other_uses_of_the_marks_are_left(text):
    label = Label(Segment(text))
    assert label.segment == label.restore(label.segment) == Segment(text)
