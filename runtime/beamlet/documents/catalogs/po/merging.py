"""Carrying the translations of an existing catalog over to a new template, as msgmerge does."""

from collections.abc import Sequence

from beamlet.documents.catalogs.po.comments import flags_in, merged, with_fuzzy
from beamlet.documents.catalogs.po.directives import syntaxes_of
from beamlet.documents.catalogs.po.header import CatalogHeader
from beamlet.documents.catalogs.po.syntax import Entry, read_entries, write_field
from beamlet.documents.editing.edits import Edit, fixed_edit
from beamlet.documents.editing.source import Source
from beamlet.ranges import Range


class Catalog:
    """The existing output, which may be empty."""

    def __init__(self, source: Source | None) -> None:
        self.source = source or Source("")
        self.entries = list(read_entries(self.source))
        live_last = sorted(self.entries, key=lambda entry: not entry.is_obsolete)
        self._by_key = {entry.key: entry for entry in live_last}

    def comments_for(self, entry: Entry, source: Source) -> str:
        """An entry's comments, with the notes that a translator made on it."""
        old = self._by_key.get(entry.key)
        own = source[entry.comments]
        return merged(own, self.source[old.comments]) if old else own

    def has_translation(self, entry: Entry, source: Source) -> bool:
        """A reviewed translation in the input itself is preferred to a fuzzy one here."""
        old = self._by_key.get(entry.key)
        if not (old and old.is_translated):
            return False
        is_reviewed = entry.is_translated and not _is_fuzzy(entry, source)
        return not (is_reviewed and (old.is_obsolete or _is_fuzzy(old, self.source)))

    def carry_over(self, entry: Entry, source: Source, header: CatalogHeader) -> Edit:
        old = self._by_key[entry.key]
        if entry.is_obsolete:
            return fixed_edit(entry.span, self.source[old.span])
        comments, texts = self.comments_for(entry, source), [field.text for field in old.msgstrs]
        if bool(old.msgid_plural) != bool(entry.msgid_plural):
            texts = texts[:1] * (header.plural_forms().total if entry.msgid_plural else 1)
        if len(texts) == len(old.msgstrs) and old.plural == entry.plural and not old.is_obsolete:
            msgstrs = self.source[Range(old.ids.end, old.span.end)]
        else:
            msgstrs = "\n".join(
                write_field(f"msgstr[{form}]" if entry.msgid_plural else "msgstr", text)
                for form, text in enumerate(texts)
            )
        if _is_fuzzy(old, self.source) or self._has_changed(old, entry, comments):
            comments = with_fuzzy(comments)
        return fixed_edit(entry.span, comments + source[entry.ids] + msgstrs)

    def leftovers(self, entries: Sequence[Entry]) -> list[str]:
        """What a translator wrote for messages that are not among `entries`, as it stands."""
        keys = {entry.key for entry in entries}
        left = [old for old in self.entries if old.key not in keys and not old.is_header]
        left.sort(key=lambda old: old.is_obsolete)
        return [self.source[old.span] for old in left if old.is_translated]

    def _has_changed(self, old: Entry, entry: Entry, comments: str) -> bool:
        """Whether the message has another plural, or a new format that its translation breaks."""
        new_flags = set(flags_in(comments)).difference(flags_in(self.source[old.comments]))
        original, translation = entry.plural or entry.msgid.text, old.msgstrs[-1].text
        return old.plural != entry.plural or any(
            syntax.arguments(original) != syntax.arguments(translation)
            for syntax in syntaxes_of(new_flags)
        )


def _is_fuzzy(entry: Entry, source: Source) -> bool:
    return "fuzzy" in flags_in(source[entry.comments])
