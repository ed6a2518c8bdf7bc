import gettext
import io
import os
import random
import shutil
import subprocess

import babel.localedata
import polib
import pytest
from tests.runtime.documents.formats.helpers import (
    hostile,
    numbered_units,
    sample,
    shout,
    translate,
    units,
)
from tests.support.tools import draws

from beamlet.documents.catalogs.po.plurals import parse_rule
from beamlet.errors import InputError
from beamlet.languages.plurals import gettext_rule, plural_categories

PLURAL = 'msgid "{}"\nmsgid_plural "%d files"\nmsgstr[0] ""\nmsgstr[1] ""\n'


def header(*fields):
    lines = "".join(f'"{field}\\n"\n' for field in fields)
    return f'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=UTF-8\\n"\n{lines}\n'


@pytest.fixture
def msgfmt():
    if not shutil.which("msgfmt"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs msgfmt, from GNU gettext")

    def compile_catalog(text):
        command = ["msgfmt", "--check-format", "--use-fuzzy", "-o", "-", "-"]
        result = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
        assert (result.returncode, result.stderr.decode()) == (0, ""), text
        return gettext.GNUTranslations(io.BytesIO(result.stdout))

    return compile_catalog


def test_units():
    assert numbered_units(sample("app.pot"), "po") == [
        (14, "Open"),
        (19, 'Copied %d of "%s", at 100% speed.'),
        (25, "One file"),
        (25, "%(count)d files"),
        (31, "Welcome to the café, {name}"),
        (35, "It's {0}"),
    ]


def test_a_copying_model_fills_each_entry_and_keeps_the_rest():
    before = polib.pofile(sample("app.pot"))
    after = polib.pofile(translate(sample("app.pot"), "po", str, "fr"))
    assert (after.header, after.metadata["Language"]) == (before.header, "fr")
    for old, new in zip(before, after, strict=True):
        for kept in ("msgctxt", "msgid", "msgid_plural", "comment", "occurrences"):
            assert getattr(new, kept) == getattr(old, kept)
        assert new.flags == ["fuzzy", *old.flags]
        assert (new.msgstr or new.msgstr_plural[0]) == old.msgid


def test_all_but_empty_entries_stay_to_the_byte():
    kept = header("Language: fr") + (
        '#comment\nmsgid "Bell"\nmsgstr "\\a\\303\\251\u2028"\n\n'
        'msgid "a"\nmsgid_plural "b"\nmsgstr[0] "begun"\nmsgstr[1] ""\n\n'
        '#, c-format\n#~| msgid "older"\n#~ msgid "old"\n#~ msgstr ""\n\n# note\n'
    )
    entry = '#| msgid "Shut"\nmsgid "Close"\nmsgstr "{}"\n# the end'
    expected = kept + "#, fuzzy\n" + entry.format("CLOSE")
    assert translate(kept + entry.format(""), "po", shout, "fr") == expected


def test_numeric_escapes_are_utf8():
    assert units('msgid "caf\\303" "\\xa9"\nmsgstr ""', "po") == ["café"]


@pytest.mark.parametrize(
    ("head", "language", "singular", "expected"),
    [
        ("", None, "One file", ["ONE FILE", "%d FILES"]),
        ("", "pt-BR", "One file", ["ONE FILE", "%d FILES"]),
        ("", "zh", "%d file", ["%d FILES"]),
        ("", "ru", "%d file", ["%d FILE", "%d FILES", "%d FILES"]),
        ("", "ru", "One file", ["%d FILES"] * 3),
        ("", "ar", "One file", ["%d FILES", "ONE FILE", *["%d FILES"] * 4]),
        (header("Language: ja"), None, "One file", ["%d FILES"]),
        (header("Plural-Forms: nplurals=1; plural=0;"), "de", "One file", ["%d FILES"]),
        (
            header("Language: en", f"Plural-Forms: {gettext_rule('en')}"),
            "ja",
            "One file",
            ["%d FILES"],
        ),
    ],
)
def test_plurals(head, language, singular, expected):
    catalog = polib.pofile(translate(head + PLURAL.format(singular), "po", shout, language))
    assert [list(entry.msgstr_plural.values()) for entry in catalog] == [expected]
    assert catalog.metadata["Plural-Forms"].startswith(f"nplurals={len(expected)};")


def test_every_rule_that_we_write_divides_the_numbers_as_cldr_does():
    for language in filter(str.isalpha, babel.localedata.locale_identifiers()):
        if rule := gettext_rule(language):
            expression = gettext.c2py(rule.partition("plural=")[2].rstrip(";"))
            for form, numbers in enumerate(plural_categories(language).values()):
                assert {expression(number) for number in numbers} == {form}, language
            assert parse_rule(rule)
    assert [gettext_rule(code)[:10] for code in ("ga", "cy", "mt")] == [
        f"nplurals={count}" for count in (5, 6, 5)
    ]


def test_the_declared_charset_stays_true():
    latin = header().replace("UTF-8", "ISO-8859-1")
    assert "charset=UTF-8" in translate(latin, "po", shout)


@pytest.mark.parametrize(
    ("flag", "msgid", "translation", "expected"),
    [
        ("c-format", "%s is full", "%s à 100 % de", "%s à 100 %% de"),
        ("no-c-format", "All of it", "100 %", "100 %"),
        ("python-format", "%(a)s of %(b)s", "%(b)s : %(a)s", "%(b)s : %(a)s"),
        ("python-brace-format", "Hi {name}", "{name} :-}", "{name} :-}}"),
        ("java-format", "The {0}", "L'{0}", "L''{0}"),
        ("c-format", "%s of %d", "%d de %s", ""),
        ("c-format", "Hello %s", "Bonjour", ""),
    ],
)
def test_format_strings_stay_valid_or_empty(flag, msgid, translation, expected):
    text = f'#, {flag}\nmsgid "{msgid}"\nmsgstr ""\n'
    assert polib.pofile(translate(text, "po", lambda _: translation))[0].msgstr == expected


@pytest.mark.parametrize("language", [None, "fr", "ru", "zh", "ar"])
def test_a_template_compiles(msgfmt, language):
    catalog = msgfmt(translate(sample("app.pot"), "po", shout, language))
    assert catalog.pgettext("menu", "Open") == "OPEN"
    assert catalog.ngettext("One file", "%(count)d files", 21) == "%(count)d FILES"


def test_no_translation_upsets_msgfmt(msgfmt):
    for seed in range(draws(40)):
        catalog = msgfmt(translate(sample("app.pot"), "po", hostile(seed), "fr"))
        assert "word" in catalog.pgettext("menu", "Open")


@pytest.mark.parametrize(
    ("text", "language", "message"),
    [
        ('msgid "a"\nmsgstr ""\n\nmsgid "b\nmsgstr ""', None, "line 4: expected msgid"),
        ('msgid "a"\n', None, "line 1: expected msgstr"),
        ('msgid "a"\nmsgid_plural "b"\nmsgstr ""', None, r"line 3: expected msgstr\[0\]"),
        ('msgid "a"\nmsgstr "\\q"', None, "line 2: a backslash escape"),
        ('msgid "a"\nmsgstr ""\n' * 2, None, "line 3: repeats the msgid of line 1"),
        (PLURAL, "tlh", "line 1: add Plural-Forms for 'tlh'"),
        (header("Plural-Forms: nplurals=2; plural=n;") + PLURAL, None, "line 2: expected Plural"),
        (header("Language: de") + 'msgid "a"\nmsgstr "b"', "fr", "line 2: .* Language is de"),
    ],
)
def test_malformed(text, language, message):
    with pytest.raises(InputError, match=f"file, {message}"):
        translate(text, "po", shout, language)


def entries(*arguments, **settings):
    return {entry.msgid: entry for entry in polib.pofile(translate(*arguments, **settings))}


def test_patterns_and_special_ids_stay_empty():
    ids = ["translator-credits", "%H:%M", "d MMM yyyy", "default:LTR", "&Go"]
    filled = entries("".join(f'msgid "{msgid}"\nmsgstr ""\n' for msgid in ids), "po", shout)
    assert [filled[msgid].msgstr for msgid in ids] == ["", "", "", "", "&GO"]


DIRECTIVES = {
    "c objc awk elisp librep javascript lua perl php tcl boost": ["%s", "%d", "%5.2f"],
    "c php perl tcl boost java-printf ruby": ["%1$s", "%2$d"],
    "c": ["%<PRIu64>", "%.*s", "%zu", "%m"],
    "python ruby java-printf": ["%s", "%d"],
    "python": ["%(a)s", "%(n)d"],
    "ruby": ["%{a}", "%<n>d"],
    "boost": ["%1%", "%2%"],
    "java csharp python-brace": ["{0}", "{1}"],
    "java": ["{0,number}", "'{'", "{1,choice,0#no|1#one}"],
    "perl-brace python-brace": ["{a}", "{n}"],
    "qt": ["%L1", "%2"],
    "qt-plural": ["%n"],
    "kde kde-kuit smalltalk ycp": ["%1", "%2"],
    "kde-kuit": ["<b>%1</b>", "%2"],
    "gcc-internal": ["%qs", "%<a%>", "%q+D", "%wd"],
    "gfc-internal": ["%s", "%L", "%C"],
    "scheme lisp": ["~s", "~a", "~3d", "~%"],
    "object-pascal": ["%0:s", "%1:d"],
    "sh": ["$a", "${n}"],
}


def catalog_of_every_flag():
    parts = [header(f"Plural-Forms: {gettext_rule('fr')}")]
    for languages, directives in DIRECTIVES.items():
        for language in languages.split():
            head = f'#, {language}-format\nmsgctxt "{len(parts)}"\n'
            text = " and ".join(directives)
            parts.append(f'{head}msgid "Use {text} now"\nmsgstr ""\n\n')
            for singular in ("One", f"One in {directives[0]}", f"One of {directives[-1]}"):
                plural = f'msgid_plural "Use {text}"\nmsgstr[0] ""\nmsgstr[1] ""\n\n'
                parts.append(f'{head}msgid "{singular}"\n{plural}')
    return "".join(parts)


def test_every_format_flag_is_filled(msgfmt):
    def model(text):  # it keeps directives, and changes all around them
        return text.replace("Use", "L'emploi de").replace(" and ", " à 5 % & ~ et ")

    translated = translate(catalog_of_every_flag(), "po", model)
    msgfmt(translated)
    assert [entry.msgid for entry in polib.pofile(translated) if not entry.fuzzy] == []


def test_every_format_flag_is_valid_or_empty_with_a_warning(msgfmt):
    strays = ["%", "%d", "%1", "%3", "~", "~a", "$", "$b", "{", "}", "{0}", "'", "<", "s", "1", "&"]
    rng = random.Random(0)

    def model(text):
        words = text.split()
        if rng.random() < 0.4:
            rng.shuffle(words)
        for _ in range(rng.randrange(3)):
            words.insert(rng.randint(0, len(words)), rng.choice(strays))
        return rng.choice([" ", " ", ""]).join(words[rng.random() < 0.2 :] or ["x"])

    for _ in range(8):
        warned = []
        translated = translate(
            catalog_of_every_flag(), "po", model, warn=lambda *warning, w=warned: w.append(warning)
        )
        msgfmt(translated)
        assert len(warned) == sum(not entry.fuzzy for entry in polib.pofile(translated)) > 0


def test_an_unknown_flag_takes_no_risk():
    text = '#, future-format\nmsgid "Use @a now"\nmsgstr ""\n'
    assert entries(text, "po", shout)["Use @a now"].msgstr == "USE @a NOW"
    assert entries(text, "po", lambda text: f"{text} 5 %")["Use @a now"].msgstr == ""


TEMPLATE = header("POT-Creation-Date: 2031") + (
    '#: new.c:1\nmsgid "Log in"\nmsgstr ""\n\nmsgctxt "noun"\nmsgid "Book"\nmsgstr ""\n\n'
    'msgid "Unsure"\nmsgstr ""\n\nmsgid "Back"\nmsgstr ""\n\nmsgid "Noted"\nmsgstr ""\n\n'
    'msgid "File"\nmsgid_plural "Files"\nmsgstr[0] ""\nmsgstr[1] ""'
)
CATALOG = "# By Zoé.\n" + header("POT-Creation-Date: 2030", "Last-Translator: Zoé", "Language: fr")
CATALOG += (
    '# Agreed.\n#: old.c:9\nmsgid "Log in"\nmsgstr "Connexion"\n\n'
    'msgctxt "verb"\nmsgid "Book"\nmsgstr "Réserver"\n\n#, fuzzy\nmsgid "Unsure"\nmsgstr "Bof"\n\n'
    '# Ask Ann.\nmsgid "Noted"\nmsgstr ""\n\nmsgid "File"\nmsgstr "Fichier"\n\n'
    '#~ msgid "Back"\n#~ msgstr ""\n#~ "Retour"\n\n#~ msgid "Gone"\n#~ msgstr "Parti"\n'
)


def test_an_existing_catalog_is_kept_and_completed(msgfmt):
    translated = translate(TEMPLATE, "po", shout, "fr", CATALOG)
    msgfmt(translated)
    catalog = polib.pofile(translated)
    assert [(e.msgstr or e.msgstr_plural[1], e.fuzzy, e.tcomment) for e in catalog] == [
        ("Connexion", False, "Agreed."),
        ("BOOK", True, ""),
        ("Bof", True, ""),
        ("Retour", False, ""),
        ("NOTED", True, "Ask Ann."),
        ("FILES", True, 'Former translation: "Fichier"'),
        ("Réserver", False, ""),
        ("Parti", False, ""),
    ]
    assert (catalog.header, catalog[0].occurrences) == ("By Zoé.", [("new.c", "1")])
    assert [catalog.metadata[name] for name in ("Last-Translator", "POT-Creation-Date")] == [
        "Zoé",
        "2031",
    ]
    assert translate(TEMPLATE, "po", None, "fr", translated) == translated


def test_an_existing_catalog_in_another_language_is_refused():
    with pytest.raises(InputError, match=r"output, line 3: .* Language is fr"):
        translate(TEMPLATE, "po", shout, "de", CATALOG)


def test_an_underscore_inside_a_word_is_an_accelerator_only_where_others_are():
    def last_unit(*ids):
        return units("".join(f'msgid "{msgid}"\nmsgstr ""\n' for msgid in ids), "po")[-1]

    assert last_unit("Show hi_dden") == "Show hi_dden"
    assert last_unit("_Open", "_Save", "_Quit", "Show hi_dden") == "Show <x1>hidden</x1>"
    assert last_unit("_Open", "_Save", "_Quit", "Bad user_id") == "Bad user_id"


def test_a_note_on_an_entry_that_stays_empty_is_kept():
    entry = 'msgid "%Y-%m-%d"\nmsgstr ""\n'
    assert f"# Ask Anne\n{entry}" in translate(entry, "po", shout, existing=f"# Ask Anne\n{entry}")
