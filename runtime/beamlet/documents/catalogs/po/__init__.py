"""gettext catalogs and templates: empty entries are filled, and marked fuzzy for review."""

from beamlet.documents.catalogs.po.filling import Filling, needs_translation
from beamlet.documents.catalogs.po.header import CatalogHeader, declared_charset
from beamlet.documents.catalogs.po.merging import Catalog
from beamlet.documents.catalogs.po.syntax import read_entries
from beamlet.documents.document import Context, Document
from beamlet.documents.editing.edits import EditedDocument, fixed_edit
from beamlet.documents.editing.source import Source
from beamlet.documents.messages.accelerators import is_gtk_catalog
from beamlet.ranges import Range

__all__ = ["declared_charset", "parse", "unlabelled_translations"]


def unlabelled_translations(source: Source) -> list[str]:
    entries = list(read_entries(source))
    if CatalogHeader(source, entries, None).language:
        return []
    return [entry.msgstrs[0].text for entry in entries if not entry.is_header]


def parse(source: Source, context: Context) -> Document[str]:
    entries = list(read_entries(source))
    catalog = Catalog(context.existing)
    if not (entries or catalog.entries):
        return EditedDocument(source, [])
    header = CatalogHeader(source, entries, context.target_language)
    if any(entry.is_header for entry in catalog.entries):
        header = CatalogHeader(catalog.source, catalog.entries, context.target_language).updated(
            header
        )
    is_gtk = is_gtk_catalog(entry.msgid.text for entry in entries)
    edits = []
    for entry in entries:
        if entry.is_header:
            continue
        if catalog.has_translation(entry, source):
            edits.append(catalog.carry_over(entry, source, header))
        elif needs_translation(entry):
            forms = header.plural_forms() if entry.msgid_plural else None
            comments = catalog.comments_for(entry, source)
            edits.append(Filling(entry, comments, forms, context, is_gtk).edit())
        elif not entry.is_obsolete:
            edits.append(fixed_edit(entry.comments, catalog.comments_for(entry, source)))
    if leftovers := catalog.leftovers(entries):
        end = entries[-1].span.end if entries else 0
        edits.append(fixed_edit(Range(end, end), "".join(f"\n\n{text}" for text in leftovers)))
    own_header = next((entry for entry in entries if entry.is_header), None)
    place = own_header.span if own_header else Range(0, 0)
    return EditedDocument(
        source, [fixed_edit(place, header.write() + "\n\n" * (own_header is None)), *edits]
    )
