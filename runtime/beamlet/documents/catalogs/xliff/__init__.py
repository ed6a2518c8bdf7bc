"""XLIFF 1.2 and 2: empty targets are filled, and marked for review."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Self

from beamlet.documents.catalogs.entry import Catalog, Entry, Outcome, is_original, with_unique_keys
from beamlet.documents.catalogs.xliff import units
from beamlet.documents.catalogs.xliff.content import fixed_order, write_content
from beamlet.documents.catalogs.xliff.notes import note_edits, obsolete_edit
from beamlet.documents.catalogs.xliff.units import Pair, Place
from beamlet.documents.document import Context, MalformedError
from beamlet.documents.editing import xml
from beamlet.documents.editing.edits import Edit, EditedDocument, fixed_edit
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.xml import Element, declared_charset
from beamlet.documents.messages.syntax import Syntax
from beamlet.languages.codes import primary, serves
from beamlet.ranges import Range

__all__ = ["declared_charset", "read"]

_REORDERED = "left empty, since the translation moves codes that must keep their order"


def read(source: Source, context: Context) -> Catalog:
    return _Xliff(source, context)


class _Xliff:
    syntaxes: Sequence[Syntax] = ()

    def __init__(self, source: Source, context: Context) -> None:
        self._source, self._context = source, context
        self._root = root = xml.parse_xml(source)
        line, version = source.line_at(root.span.start), root.attributes.get("version", "")
        if root.name != "xliff":
            raise MalformedError(line, f"expected <xliff>, and found <{root.name}>")
        if not version.startswith(("1.", "2.")):
            raise MalformedError(line, f"the XLIFF version is {version!r}, and not 1.2 or 2.0")
        self._is_version_2 = version.startswith("2.")
        self._pairs = list(units.read_pairs(source, root))
        self.entries = with_unique_keys(entry for pair in self._pairs for entry in pair.entries)
        self.languages = self._pairs[0].languages if self._pairs else (None, None)
        self._language_edits = list(self._naming_language(context.target_language))
        found, expected = self.languages[0], context.source_language
        # Only a warning, since tools write their default here when nobody has set it.
        if found and expected and primary(found) != primary(expected):
            problem = f"the file's source language is {found}, but the model's is {expected}"
            context.warn(self.entries[0].line, problem)

    def write(
        self, outcomes: Mapping[Entry, Outcome], existing: Self | None, obsolete: Sequence[Entry]
    ) -> str:
        source, other = self._source, existing or self
        if other._is_version_2 != self._is_version_2:
            raise MalformedError(None, "the existing output is in another version of XLIFF")
        edits = [*xml.charset_edits(source), *self._language_edits]
        namespaces = xml.missing_namespaces(
            source[self._root.opening], other._source[other._root.opening]
        )
        place = self._root.opening.end - 1
        declared = "".join(f' {name}="{uri}"' for name, uri in namespaces.items())
        edits.append(fixed_edit(Range(place, place), declared))
        lost = [(other._source, entry.handle.pair) for entry in obsolete]
        for pair in self._pairs:
            own = [outcomes[entry] for entry in pair.entries]
            edits += self._target_edits(pair, own, other._source)
            edits += note_edits(source, pair, own, other._source)
            for old in filter(None, (outcome.displaced for outcome in own)):
                lost.append((source if old in pair.entries else other._source, old.handle.pair))
        edits.append(obsolete_edit(source, self._root, other._source, other._root, lost))
        return EditedDocument(source, sorted(edits, key=lambda edit: edit.span)).render([])

    def _target_edits(
        self, pair: Pair, outcomes: list[Outcome], existing: Source
    ) -> Iterator[Edit]:
        source = self._source
        outcomes = [self._checked(*each) for each in zip(pair.entries, outcomes, strict=True)]
        olds: list[Pair] = [o.kept.handle.pair for o in outcomes if o.kept and o.kept is o.old]
        fresh = [outcome for outcome in outcomes if outcome.targets]
        if not (olds or fresh or any(outcome.displaced for outcome in outcomes)):
            return
        prefix = xml.prefix_of(source, pair.source)
        opening, closing = f"<{prefix}target>", f"</{prefix}target>"
        if pair.target:
            opening, closing = xml.tags_of(source, pair.target)
        state: Mapping[str, str | None]
        if olds and olds[0].target and not fresh:
            opening, closing = xml.tags_of(existing, olds[0].target)
            written = xml.written_attributes(existing[olds[0].element.opening])
            state = {name: written.get(name) for name in ("approved", "state", "subState")}
        elif self._is_version_2:
            state = units.REUSED_2 if all(o.is_reused for o in fresh) else units.REVIEW_2
        else:
            review = units.REUSED_1 if all(o.is_reused for o in fresh) else units.REVIEW_1
            opening = xml.with_attributes(opening, review)
            state = {"approved": None} if pair.unit.attributes.get("approved") == "yes" else {}
        if fresh and (space := pair.source.attributes.get("space")):
            opening = xml.with_attributes(opening, {"xml:space": space})
        yield fixed_edit(
            pair.element.opening, xml.with_attributes(source[pair.element.opening], state)
        )
        end = pair.source.span.end
        lead = "" if pair.target else xml.indentation(source, pair.source.span.start)
        content = self._content(pair, outcomes, existing)
        yield fixed_edit(
            pair.target.span if pair.target else Range(end, end), lead + opening + content + closing
        )

    def _checked(self, entry: Entry, outcome: Outcome) -> Outcome:
        if outcome.targets and fixed_order(outcome.targets[0]) != fixed_order(entry.sources[0]):
            self._context.warn(entry.line, _REORDERED)
            return outcome._replace(targets=())
        return outcome

    def _content(self, pair: Pair, outcomes: list[Outcome], existing: Source) -> str:
        """The source's content, with a translation in place of each entry's text."""
        edits = []
        for entry, outcome in zip(pair.entries, outcomes, strict=True):
            place: Place = entry.handle
            text = write_content(outcome.targets[0]) if outcome.targets else ""
            if outcome.kept:
                file = self._source if outcome.kept is entry else existing
                text = file[outcome.kept.handle.target.content]
            if place.source is pair.source:
                return text
            edits.append(
                fixed_edit(place.source.span, text.join(xml.tags_of(self._source, place.source)))
            )
        return EditedDocument(self._source, edits, pair.source.content).render([])

    def _naming_language(self, language: str | None) -> Iterator[Edit]:
        names = (
            ("srcLang", "trgLang") if self._is_version_2 else ("source-language", "target-language")
        )
        for element in [self._root] if self._is_version_2 else self._root.elements("file"):
            source, target = map(element.attributes.get, names)
            if not language or (target and serves(language, target)):
                continue
            # A template may name its source language twice.
            is_template = not target or (source and primary(source) == primary(target))
            is_other = not is_template or (target and self._has_targets(element))
            if is_other and not is_original(target, self._context):
                problem = f"the file's target language is {target}, but the model's is {language}"
                raise MalformedError(self._source.line_at(element.span.start), problem)
            tag = xml.with_attributes(
                self._source[element.opening], {names[1]: xml.escape(language)}
            )
            yield fixed_edit(Range(element.opening.start, element.opening.end - 1), tag[:-1])

    def _has_targets(self, element: Element) -> bool:
        start, end = element.span
        return any(e.targets and start <= e.handle.source.span.start < end for e in self.entries)
