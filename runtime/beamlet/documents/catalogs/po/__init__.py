"""gettext catalogs and templates: empty entries are filled, and marked fuzzy for review."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Self

from beamlet.documents.catalogs.entry import Catalog, Entry, Form, Outcome, is_original
from beamlet.documents.catalogs.plurals import form_for
from beamlet.documents.catalogs.po import comments
from beamlet.documents.catalogs.po.header import CatalogHeader, declared_charset
from beamlet.documents.catalogs.po.syntax import PoEntry, read_entries, write_field
from beamlet.documents.document import Context
from beamlet.documents.editing.edits import Edit, EditedDocument, fixed_edit
from beamlet.documents.editing.source import Source
from beamlet.documents.messages.arguments import arguments_of, may_stand_for
from beamlet.documents.messages.dates import is_date_pattern
from beamlet.documents.messages.syntax import Syntax
from beamlet.documents.messages.syntaxes import SYNTAXES, of_flags
from beamlet.ranges import Range
from beamlet.text.segment import Segment

__all__ = ["declared_charset", "read"]

# Their "translation" is a setting, or the translators' own names.
_SPECIAL_IDS = (
    *("translator-credits", "translator_credits", "QT_LAYOUT_DIRECTION"),
    *("default:LTR", "default:mm", "calendar:MY", "calendar:week_start:0"),
)
_SPECIAL_CONTEXTS = ("NAME OF TRANSLATORS", "EMAIL OF TRANSLATORS")
_FROM_SPHINX = re.compile(r"^#:.*\.rst:\d", re.MULTILINE)


def read(source: Source, context: Context) -> Catalog:
    return _Catalog(source, context)


class _Catalog:
    def __init__(self, source: Source, context: Context) -> None:
        self._source, self._all = source, list(read_entries(source))
        self._header = CatalogHeader(source, self._all, context)
        self.languages = self._header.stated_languages
        if context.existing and any(entry.is_header for entry in read_entries(context.existing)):
            old = list(read_entries(context.existing))
            header = CatalogHeader(context.existing, old, replace(context, is_existing=True))
            self._header = header.updated(self._header)
        self.syntaxes: Sequence[Syntax] = (
            SYNTAXES["rst"] if _FROM_SPHINX.search(source.text) else ()
        )
        live = {entry.key for entry in self._all if not entry.is_obsolete}
        self.entries = [
            self._entry(entry, context)
            for entry in self._all
            if not (entry.is_header or (entry.is_obsolete and entry.key in live))
            and (context.is_existing or not entry.is_obsolete)
        ]

    def _entry(self, entry: PoEntry, context: Context) -> Entry:
        (msgctxt, msgid), flags = entry.key, comments.flags_in(self._source[entry.comments])
        sources = [Segment(field.text) for field in (entry.msgid, entry.msgid_plural) if field]
        key = msgid if msgctxt is None else f"{msgctxt}\4{msgid}"
        found = Entry(key, entry.msgid.line, sources, syntaxes=of_flags(flags), handle=entry)
        found.context = msgctxt or ""
        found.targets = (
            [Segment(field.text) for field in entry.msgstrs] if entry.is_translated else ()
        )
        is_special = msgid in _SPECIAL_IDS or msgctxt in _SPECIAL_CONTEXTS or not msgid.strip()
        if entry.is_obsolete:
            found.state = "obsolete"
        elif is_special or is_date_pattern(msgid):
            found.state = "locked"
        elif "fuzzy" in flags:
            found.state = "draft"
        if entry.msgid_plural:
            is_filled = found.targets and not is_original(self.languages[1], context)
            is_needed = not (is_filled or context.is_existing or context.is_corpus)
            found.forms = self._forms(found, self._header.plural_forms(is_needed))
        return found

    def _forms(self, entry: Entry, numbers: Sequence[Sequence[int]]) -> list[Form]:
        """The singular is used only where the program can give it the plural's arguments."""
        singular, plural = entry.sources
        taken, given = (arguments_of(text, entry.syntaxes) for text in entry.sources)
        may_omit = all(syntax.lets_singular_omit for syntax in entry.syntaxes)
        is_tuple = "python-format" in self._source[entry.handle.comments] and given.positional
        is_usable = taken == given or (may_omit and not is_tuple and may_stand_for(taken, given))
        return [form_for(counts, singular if is_usable else None, plural) for counts in numbers]

    def write(
        self, outcomes: Mapping[Entry, Outcome], existing: Self | None, obsolete: Sequence[Entry]
    ) -> str:
        if not (self._all or (existing and existing._all)):
            return self._source.text
        other = existing._source if existing else self._source
        edits = [self._edit(entry, outcomes[entry], other) for entry in self.entries]
        end = self._all[-1].span.end if self._all else 0
        leftovers = "".join(f"\n\n{text}" for text in self._leftovers(existing, obsolete))
        own_header = next((entry for entry in self._all if entry.is_header), None)
        place = own_header.span if own_header else Range(0, 0)
        header = fixed_edit(place, self._header.write() + "\n\n" * (own_header is None))
        return EditedDocument(
            self._source, [header, *edits, fixed_edit(Range(end, end), leftovers)]
        ).render([])

    def _edit(self, entry: Entry, outcome: Outcome, existing: Source) -> Edit:
        own: PoEntry = entry.handle
        above, source = self._source[own.comments], self._source
        if outcome.old:
            above = comments.merged(above, existing[outcome.old.handle.comments])
        if outcome.displaced:
            above = comments.with_former(above, [text.text for text in outcome.displaced.targets])
        kept: PoEntry | None = outcome.kept.handle if outcome.kept else None
        if kept:
            file = source if kept is own else existing
            is_fuzzy = "fuzzy" in comments.flags_in(file[kept.comments])
            above = above if kept is own else comments.with_flag(above, "fuzzy", is_fuzzy)
            msgstrs = file[Range(kept.ids.end, kept.span.end)].replace("\n#~ ", "\n")
        elif outcome.targets:
            above = comments.with_note(comments.with_flag(above, "fuzzy", True), outcome.note)
            msgstrs = _msgstrs(own, [text.text for text in outcome.targets])
        elif own.is_translated:
            msgstrs = _msgstrs(own, [""] * len(own.msgstrs))
        else:
            msgstrs = source[Range(own.ids.end, own.span.end)]
        return fixed_edit(own.span, above + source[own.ids] + msgstrs)

    def _leftovers(self, existing: Self | None, obsolete: Sequence[Entry]) -> Iterator[str]:
        """As gettext keeps them: commented out, at the end. A note alone is worth keeping too."""
        if not existing:
            return
        own = {self._source[entry.span] for entry in self._all if entry.is_obsolete}
        listed = {id(entry.handle) for entry in existing.entries}
        shadowed = [e for e in existing._all if e.is_obsolete and id(e) not in listed]
        for old in [*(entry.handle for entry in obsolete), *shadowed]:
            above = existing._source[old.comments]
            text = existing._source[old.span]
            if not old.is_obsolete:
                fields = existing._source[Range(old.comments.end, old.span.end)]
                text = comments.as_obsolete(above) + re.sub(
                    r"(?m)^(?=\s*(?:msg|\"))", "#~ ", fields
                )
            if text not in own and (old.is_translated or comments.notes_in(above)):
                yield text


def _msgstrs(entry: PoEntry, texts: Sequence[str]) -> str:
    """Without the characters that delimit strings in an MO file."""
    keywords = [f"msgstr[{n}]" for n in range(len(texts))] if entry.msgid_plural else ["msgstr"]
    pairs = zip(keywords, texts, strict=False)
    return "\n".join(write_field(keyword, re.sub("[\0\4]", "", text)) for keyword, text in pairs)
