"""XLIFF 1.2 and 2: empty targets are filled, and marked for review."""

from collections.abc import Callable, Iterator, Mapping

from beamlet.documents.catalogs.xliff.content import Content
from beamlet.documents.catalogs.xliff.existing import Existing
from beamlet.documents.catalogs.xliff.segments import (
    REVIEW_1,
    REVIEW_2,
    Segment,
    Xliff,
    has_content,
    without_codes,
)
from beamlet.documents.document import Context, Document, MalformedError
from beamlet.documents.editing import xml
from beamlet.documents.editing.edits import Edit, EditedDocument, Replacement, fixed_edit
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.xml import Element, declared_charset
from beamlet.languages.codes import primary, serves
from beamlet.ranges import Range

__all__ = ["declared_charset", "parse", "unlabelled_translations"]


def unlabelled_translations(source: Source) -> Iterator[str]:
    for segment in Xliff(source).segments:
        if segment.target and segment.is_translated and not segment.target_language:
            yield without_codes(segment.target)


def parse(source: Source, context: Context) -> Document[str]:
    file = Xliff(source)
    existing = Existing(Xliff(context.existing), file) if context.existing else None
    edits = [*xml.charset_edits(source), *_language_edits(file, context.target_language, existing)]
    _check_source_language(file, context)
    for segment in file.segments:
        if not segment.is_translatable or segment.is_finished:
            continue
        if existing and (old := existing.take(segment)):
            edits.append(_carried_over(source, segment, existing.source, old))
            edits += existing.note_edits(segment, old)
        elif has_content(segment.source):
            content = Content(source, segment)
            if content.has_gaps or not segment.is_translated:
                edits.append(_filling(source, segment, content, context))
    if existing:
        edits += existing.obsolete_edits()
    return EditedDocument(source, sorted(edits, key=lambda edit: edit.span))


def _filling(source: Source, segment: Segment, content: Content, context: Context) -> Edit:
    prefix = xml.prefix_of(source, segment.source)
    opening, closing = f"<{prefix}target>", f"</{prefix}target>"
    if segment.target:
        opening, closing = xml.tags_of(source, segment.target)
    if "space" in segment.source.attributes:
        opening = xml.with_attributes(opening, {"xml:space": segment.source.attributes["space"]})
    is_version_2 = segment.element.name == "segment"
    if not is_version_2:
        opening = xml.with_attributes(opening, REVIEW_1)
    span, write_target = _target_writer(source, segment, REVIEW_2 if is_version_2 else {})

    def write(*translations: str) -> Replacement | None:
        text = content.write(translations)
        if text is None:
            problem = "left empty, since the translation moves codes that must keep their order"
            context.warn(source.line_at(segment.source.span.start), problem)
            return None
        return write_target(opening + text + closing)

    return Edit(span, content.units, write)


def _carried_over(source: Source, segment: Segment, existing: Source, old: Segment) -> Edit:
    assert old.target is not None
    target = existing[old.target.span]
    written = xml.written_attributes(existing[old.element.opening])
    state = {name: written.get(name) for name in ("approved", "state", "subState")}
    if old.place[1:] != segment.place[1:] and not old.is_unreviewed:
        # The same words under another id may mean something else.
        if segment.element.name == "segment":
            state = {"state": "translated", "subState": "beamlet:reused"}
        else:
            opening, closing = xml.tags_of(existing, old.target)
            review = REVIEW_1 | {"state-qualifier": "leveraged-tm"}
            target = xml.with_attributes(opening, review) + existing[old.target.content] + closing
            state = {"approved": None}
    span, write_target = _target_writer(source, segment, state)
    return Edit(span, (), lambda: write_target(target))


def _target_writer(
    source: Source, segment: Segment, state: Mapping[str, str | None]
) -> tuple[Range, Callable[[str], Replacement]]:
    """The span from a segment's start tag to its target, and what to put there for a new one."""
    start = segment.element.opening
    before = segment.element.find("seg-source") or segment.source
    place = segment.target.span if segment.target else Range(before.span.end, before.span.end)
    indentation = "" if segment.target else xml.indentation(source, before.span.start)
    opening = xml.with_attributes(source[start], state)
    between = source[Range(start.end, place.start)] + indentation
    return Range(start.start, place.end), lambda target: [opening, between, target]


def _check_source_language(file: Xliff, context: Context) -> None:
    """Only a warning, since tools write their default here when nobody has set it."""
    expected = context.source_language
    for segment in file.segments:
        if expected and (found := segment.source_language) and primary(found) != primary(expected):
            problem = f"the file's source language is {found}, but the model's is {expected}"
            context.warn(file.source.line_at(segment.source.span.start), problem)
            return


def _language_edits(file: Xliff, language: str | None, existing: Existing | None) -> Iterator[Edit]:
    namespaces = existing.namespaces() if existing else {}
    if file.is_version_2:
        yield _naming_language(file, file.root, ("srcLang", "trgLang"), language, namespaces)
        return
    opening = xml.with_attributes(file.source[file.root.opening], namespaces)
    yield fixed_edit(file.root.opening, opening)
    for element in file.root.elements("file"):
        yield _naming_language(file, element, ("source-language", "target-language"), language, {})


def _naming_language(
    file: Xliff,
    element: Element,
    names: tuple[str, str],
    language: str | None,
    more: dict[str, str],
) -> Edit:
    source, target = map(element.attributes.get, names)
    if language and not (target and serves(language, target)):
        # A template may name its source language twice.
        is_template = not target or (source and primary(source) == primary(target))
        if not is_template or (target and _has_targets(element)):
            line = file.source.line_at(element.span.start)
            problem = f"the file's target language is {target}, but the model's is {language}"
            raise MalformedError(line, problem)
        more = more | {names[1]: xml.escape(language)}
    return fixed_edit(element.opening, xml.with_attributes(file.source[element.opening], more))


def _has_targets(element: Element) -> bool:
    return any(part.name == "target" and has_content(part) for part in element.descendants())
