"""The translations in a gettext catalog."""

import re
from collections.abc import Iterator
from pathlib import Path

from beamlet.documents.catalogs.pairs.directions import Direction, language_in, language_of
from beamlet.documents.catalogs.pairs.entries import TranslatedEntry, read_source
from beamlet.documents.catalogs.plural_categories import with_count_of_one
from beamlet.documents.catalogs.po.comments import flags_in
from beamlet.documents.catalogs.po.directives import syntaxes_of
from beamlet.documents.catalogs.po.filling import is_text
from beamlet.documents.catalogs.po.plurals import DEFAULT_RULE, parse_rule, rule_of
from beamlet.documents.catalogs.po.syntax import read_entries
from beamlet.documents.messages.accelerators import is_gtk_catalog


def read(path: Path, encoding: str | None) -> Iterator[TranslatedEntry]:
    source = read_source(path, "po", encoding)
    entries = list(read_entries(source))
    header = next((entry.msgstrs[0].text for entry in entries if entry.is_header), "")
    language = language_of(_field(header, "Language")) or language_in(path)
    direction = Direction(language_of(_field(header, "X-Source-Language")), language)
    forms = parse_rule(_field(header, "Plural-Forms") or rule_of(language or "") or DEFAULT_RULE)
    is_gtk = is_gtk_catalog(entry.msgid.text for entry in entries)
    for entry in filter(is_text, entries):
        flags, plural = flags_in(source[entry.comments]), entry.plural
        doubles_apostrophes = any("'" in syntax.escapes for syntax in syntaxes_of(flags))
        for form, msgstr in enumerate(entry.msgstrs):
            texts = [entry.msgid.text, "" if "fuzzy" in flags else msgstr.text]
            if plural and not (forms.takes_singular(form, texts[0], plural) if forms else not form):
                texts[0] = plural
            elif plural:
                texts = with_count_of_one(*texts)
            original, translation = (
                t.replace("''", "'") if doubles_apostrophes else t for t in texts
            )
            yield TranslatedEntry(direction, original, translation, is_gtk=is_gtk)


def _field(header: str, name: str) -> str:
    found = re.search(rf"^{name}:(.*)", header, re.IGNORECASE | re.MULTILINE)
    return found[1].strip() if found else ""
