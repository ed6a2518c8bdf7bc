import gzip

import polib
import pytest

from beamlet.documents.catalogs.pairs import is_catalog, read_catalog_pairs
from beamlet.errors import InputError
from beamlet.evaluation.inputs import Benchmark

PO = r"""
msgid "&Open"
msgstr "Ou&vrir"

msgid "Save _as"
msgstr "Enregistrer s_ous"

msgid "Cut & paste"
msgstr "Couper & coller"

#, fuzzy
msgid "Close"
msgstr "Fenêtre"

msgid "Quit"
msgstr ""

msgid "translator-credits"
msgstr "Zoé"

#, c-format
msgid "%d file"
msgid_plural "%d files"
msgstr[0] "%d fichier"
msgstr[1] "%d fichiers"

#, java-format
msgid "It''s {0}"
msgstr "C''est {0}"

#~ msgid "Old"
#~ msgstr "Vieux"
"""
PO_PAIRS = [
    ("Open", "Ouvrir"),
    ("Save as", "Enregistrer sous"),
    ("Cut & paste", "Couper & coller"),
    ("Close", ""),
    ("Quit", ""),
    ("1 file", "1 fichier"),
    ("%d files", "%d fichiers"),
    ("It's {0}", "C'est {0}"),
]
XLIFF_1 = """<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">
<file source-language="en-US" target-language="fr" original="a"><body>
<trans-unit id="1"><source>Send <x id="a"/> to <g id="g">our <x id="b"/></g></source>
  <target><g id="g">Notre <x id="b"/></g> reçoit <x id="a"/></target></trans-unit>
<trans-unit id="2"><source><bpt id="1">&lt;b></bpt>Stop<ept id="1">&lt;/b></ept></source>
  <target state="final"><bpt id="1">&lt;b></bpt>Arrêt<ept id="1">&lt;/b></ept></target></trans-unit>
<trans-unit id="3"><source>One</source>
  <target state="needs-review-translation">x</target></trans-unit>
<trans-unit id="4" approved="no"><source>Two</source><target>x</target></trans-unit>
<trans-unit id="5"><source>Three</source><alt-trans><target>x</target></alt-trans></trans-unit>
<trans-unit id="6" translate="no"><source>Four</source><target>Four</target></trans-unit>
</body></file></xliff>"""
XLIFF_2 = """<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en"
trgLang="fr"><file id="a"><unit id="1">
<segment><source><pc id="1">Hello</pc> <ph id="2"/></source>
  <target><pc id="1">Salut</pc> <ph id="2"/></target></segment>
<segment state="initial"><source>One</source><target>One</target></segment>
<segment state="translated" subState="beamlet:needs-review"><source>Two</source><target>x</target>
</segment></unit></file></xliff>"""
TMX = """<?xml version="1.0" encoding="{}"?><!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx version="1.4"><header srclang="en-US"/><body>
<tu><tuv xml:lang="fr-FR"><seg>Fenêtre <ph x="1">%s</ph></seg></tuv>
<tuv xml:lang="EN-US"><note>no</note><seg><hi>Window</hi> <ph x="1">%s</ph></seg></tuv>
<tuv xml:lang="de"><seg>Fenster <ph x="1">%s</ph></seg></tuv></tu>
<tu><tuv lang="en-US"><seg>Yes</seg></tuv><tuv lang="fr-FR"><seg>Oui</seg></tuv></tu>
</body></tmx>"""
TMX_PAIRS = [("Window {1}", "Fenêtre {1}"), ("Yes", "Oui")]


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def catalog(language, entries, charset="UTF-8"):
    header = f"Language: {language}\\nContent-Type: text/plain; charset={charset}\\n"
    return f'msgid ""\nmsgstr "{header}"\n\n{entries}'


def one_entry(path, language, translation):
    return write(path, catalog(language, f'msgid "Yes"\nmsgstr "{translation}"\n'))


def pairs(path, *languages, **options):
    return list(read_catalog_pairs(path, *languages, **options))


@pytest.mark.parametrize(
    ("charset", "encoding", "line_end"),
    [("UTF-8", "utf-8", "\n"), ("UTF-8", "utf-8-sig", "\r\n"), ("ISO-8859-1", "latin-1", "\n")],
)
def test_a_po_file_gives_its_finished_entries(tmp_path, charset, encoding, line_end):
    text = catalog("fr_FR", PO, charset).replace("\n", line_end)

    assert pairs(write(tmp_path / "app.PO", text, encoding), "en", "fr") == PO_PAIRS


def test_wrapped_lines_are_joined_and_a_bracketed_accelerator_is_removed(tmp_path):
    file = polib.POFile()
    file.append(polib.POEntry(msgid="_Open...", msgstr="開く(_O)..."))
    long = "This sentence is much too long for one line of a terminal, and so it\nwas wrapped.\n"
    file.append(polib.POEntry(msgid=long, msgstr="折り返されました。\n"))
    file.save(tmp_path / "app.po")

    assert pairs(tmp_path / "app.po") == [
        ("Open...", "開く..."),
        (" ".join(long.split()), "折り返されました。"),
    ]


def test_a_language_with_one_form_translates_the_plural(tmp_path):
    text = catalog("zh_CN", 'msgid "A file"\nmsgid_plural "%d files"\nmsgstr[0] "%d 个文件"\n')

    assert pairs(write(tmp_path / "a.po", text)) == [("%d files", "%d 个文件")]


def test_xliff_keeps_words_and_names_its_placeholders(tmp_path):
    assert pairs(write(tmp_path / "a.xlf", XLIFF_1), "en", "fr") == [
        ("Send {a} to our {b}", "Notre {b} reçoit {a}"),
        ("Stop", "Arrêt"),
        *[(source, "") for source in ("One", "Two", "Three")],
    ]
    assert pairs(write(tmp_path / "a.xliff", XLIFF_2)) == [
        ("Hello {2}", "Salut {2}"),
        ("One", ""),
        ("Two", ""),
    ]


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16", "ISO-8859-1"])
def test_a_tmx_file_is_read_in_the_direction_asked_for(tmp_path, encoding):
    path = tmp_path / "memory.tmx.gz"
    path.write_bytes(gzip.compress(TMX.format(encoding).encode(encoding)))

    assert is_catalog(path)
    assert pairs(path, "en", "fr") == pairs(path, None, "fr") == TMX_PAIRS
    assert pairs(path, "de", "fr") == [("Fenster {1}", "Fenêtre {1}")]
    assert pairs(path, "fr", "en") == [pair[::-1] for pair in TMX_PAIRS]
    with pytest.raises(InputError, match="choose with --target-language"):
        pairs(path)


def test_a_folder_gives_only_the_wanted_language(tmp_path):
    one_entry(tmp_path / "a.po", "fr", "Oui")
    one_entry(tmp_path / "b.po", "fr_FR", "Si")
    one_entry(tmp_path / "c.po", "fr_CA", "Ouais")
    one_entry(tmp_path / "de/LC_MESSAGES/a.po", "", "Ja")
    one_entry(tmp_path / ".git/a.po", "fr", "Non")
    one_entry(tmp_path / "a.pot", "", "")
    write(tmp_path / "notes.txt", "Yes\tNon")

    assert pairs(tmp_path, "en", "fr") == [("Yes", "Oui"), ("Yes", "Si")]
    assert pairs(tmp_path, "en", "fr-CA") == [("Yes", "Ouais")]
    assert pairs(tmp_path, "de", "en", reverse=True) == [("Ja", "Yes")]
    with pytest.raises(InputError, match=r"into de, into fr, .*choose with --target-language"):
        pairs(tmp_path)


@pytest.mark.parametrize(
    ("languages", "message"),
    [(("en", "de"), "into fr, and none from en into de$"), (("fr", "en"), "add --reverse")],
)
def test_another_language_is_refused(tmp_path, languages, message):
    with pytest.raises(InputError, match=message):
        pairs(one_entry(tmp_path / "a.po", "fr", "Oui"), *languages)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.po", 'msgid "a"\nmsgtsr "b"', r"a\.po, line 2: expected msgstr"),
        ("a.xlf", XLIFF_1[:-20], r"a\.xlf, line \d+: not valid XML"),
        ("a.tmx", TMX.format("UTF-8")[:-9], r"a\.tmx, line \d+: not valid XML"),
        ("a.tmx", "", "not valid XML"),
        ("a.tmx", XLIFF_1, "expected <tmx>"),
        ("a.tmx", "<tmx>" + "<hi>" * 300, "nested deeper"),
        ("a.txt", "", "holds no PO, XLIFF or TMX files"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_named(tmp_path, name, text, message):
    write(tmp_path / name, text)

    with pytest.raises(InputError, match=message):
        pairs(tmp_path)


def test_a_catalog_is_a_test_set_too(tmp_path):
    path = write(tmp_path / "a.po", catalog("fr", PO, "ISO-8859-1"), "latin-1")

    benchmark = Benchmark.read(path, [], False, "utf-8", ("en", "fr"))

    found = zip(benchmark.sources, *benchmark.references, strict=True)
    assert list(found) == list(filter(all, PO_PAIRS))


def xliff(units):
    return f'<xliff version="1.2"><file source-language="en"><body>{units}</body></file></xliff>'


def unit(target, of_target="", of_unit=""):
    texts = f"<source>Yes</source><target {of_target}>{target}</target>"
    return f'<trans-unit id="1" {of_unit}>{texts}</trans-unit>'


@pytest.mark.parametrize("name", ["{0}.po", "{0}-{1}/app.po", "app-{0}_{1}.po", "ui/app.{0}.xlf"])
def test_a_file_that_states_no_language_has_that_of_its_path(tmp_path, name):
    for code, word in {"fr": "Oui", "de": "Ja"}.items():
        path = tmp_path / name.format(code, code.upper())
        write(path, xliff(unit(word))) if path.suffix == ".xlf" else one_entry(path, "", word)

    assert pairs(tmp_path, "en", "fr") == [("Yes", "Oui")]


def test_a_file_in_no_language_is_refused_among_several_languages(tmp_path):
    one_entry(tmp_path / "ui.po", "", "Si")
    assert pairs(tmp_path, "en", "fr") == [("Yes", "Si")]

    one_entry(tmp_path / "de.po", "", "Ja")
    with pytest.raises(InputError, match="state the language in every file"):
        pairs(tmp_path, "en", "fr")


def test_british_english_does_not_pass_for_a_translation_from_french(tmp_path):
    one_entry(tmp_path / "a.po", "fr", "Oui")
    one_entry(tmp_path / "b.po", "en_GB", "Aye")

    with pytest.raises(InputError, match="add --reverse"):
        pairs(tmp_path, "fr", "en")
    assert pairs(tmp_path, "fr", "en", reverse=True) == [("Oui", "Yes")]


def test_two_scripts_of_one_language_are_not_mixed(tmp_path):
    one_entry(tmp_path / "a.po", "sr", "Да")
    one_entry(tmp_path / "b.po", "sr@latin", "Da")

    assert pairs(tmp_path, "en", "sr") == [("Yes", "Да")]
    assert pairs(tmp_path, "en", "sr-Latn") == [("Yes", "Da")]


@pytest.mark.parametrize("name", ["a.xml", "a.sdlxliff"])
def test_xliff_leaves_out_other_languages_rejections_and_a_gettext_header(tmp_path, name):
    units = unit("Oui", 'xml:lang="fr"') + unit("Ja", 'xml:lang="de"')
    units += unit("Non", 'xml:lang="fr" state-qualifier="rejected-inaccurate"')
    units += unit("Language: fr", 'xml:lang="fr"', 'restype="x-gettext-domain-header"')
    path = write(tmp_path / name, xliff(units))

    assert is_catalog(path)
    assert pairs(path, "en", "fr") == [("Yes", "Oui"), ("Yes", "")]


def test_tmx_saved_as_utf_8_under_an_old_declaration_keeps_its_accents(tmp_path):
    assert pairs(write(tmp_path / "a.tmx", TMX.format("ISO-8859-1")), "en", "fr") == TMX_PAIRS


def test_gtk_marks_go_and_reordered_option_values_keep_their_numbers(tmp_path):
    file = polib.POFile()
    entries = {"_Cut": "Co_uper", "_Quit": "_Quitter", "_Open user_id": "Ouvrir user_id _ici"}
    entries["Show hi_dden files"] = "Voir les fichiers _cachés"
    entries["Use --from=SRC and --to=DST"] = "Avec --to=DST et --from=SRC"
    file.extend(polib.POEntry(msgid=source, msgstr=target) for source, target in entries.items())
    file.save(tmp_path / "app.po")

    assert pairs(tmp_path / "app.po")[2:] == [
        ("Open user_id", "Ouvrir user_id ici"),
        ("Show hidden files", "Voir les fichiers cachés"),
        ("Use --from=SRC and --to=DST", "Avec --to=DST et --from=SRC"),
    ]
