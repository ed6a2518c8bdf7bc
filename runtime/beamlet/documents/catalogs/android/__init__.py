"""Android's strings.xml: strings, string arrays and plurals."""

from collections.abc import Iterator

from beamlet.documents.catalogs.android.values import ResourceValue
from beamlet.documents.catalogs.plural_categories import as_singular, plural_sources
from beamlet.documents.document import Context, Document, MalformedError
from beamlet.documents.editing import xml
from beamlet.documents.editing.edits import Edit, EditedDocument, fixed_edit
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.xml import Element, declared_charset
from beamlet.ranges import Range

__all__ = ["declared_charset", "parse"]

_Key = tuple[str, str | None, str | None]


def parse(source: Source, context: Context) -> Document[str]:
    root = _read_root(source)
    resources = _Resources(source, context)
    if context.existing and (old_root := _read_root(context.existing)).children:
        merged = [*xml.charset_edits(context.existing), *resources.merge(root, old_root)]
        return EditedDocument(context.existing, sorted(merged, key=lambda edit: edit.span))
    edits = (edit for resource in _translatable(root) for edit in resources.edits(resource))
    return EditedDocument(source, [*xml.charset_edits(source), *edits])


class _Resources:
    def __init__(self, source: Source, context: Context) -> None:
        self._source, self._context = source, context
        self._existing = context.existing or Source("")

    def edits(self, resource: Element) -> Iterator[Edit]:
        """The edits that translate a resource where it stands."""
        if _kind(resource) == "string":
            yield self._translation(resource, resource.span)
        elif resource.name == "string-array":
            yield from (self._translation(item, item.span) for item in resource.elements("item"))
        else:
            items = _by_quantity(resource)
            for quantity, form in self._plural_forms(resource).items():
                if quantity in items:
                    yield self._translation(form, items[quantity].span, quantity)
                else:
                    yield self._before(self._source, form, form, quantity)

    def merge(self, root: Element, old_root: Element) -> Iterator[Edit]:
        """The edits that fill the gaps of an existing output, and change nothing else in it."""
        old = {_key(resource): resource for resource in old_root.elements()}
        opening = self._existing[old_root.opening]
        namespaces = xml.missing_namespaces(opening, self._source[root.opening])
        yield fixed_edit(old_root.opening, xml.with_attributes(opening, namespaces))
        place = old_root.opening.end
        for resource in _translatable(root):
            previous = old.get(_key(resource))
            if previous and not _is_empty(previous):
                yield from self._complete(resource, previous)
            elif previous:
                yield self._copy(resource, previous.span)
            else:
                indentation = xml.indentation(self._source, resource.span.start)
                yield self._copy(resource, Range(place, place), indentation)
            place = previous.span.end if previous else place

    def _complete(self, resource: Element, old: Element) -> Iterator[Edit]:
        items, old_items = resource.elements("item"), old.elements("item")
        if resource.name == "plurals" and old_items:
            present = _by_quantity(old)
            for quantity, form in self._plural_forms(resource).items():
                if quantity in present and _is_empty(present[quantity]):
                    yield self._translation(form, present[quantity].span, quantity)
                # Android falls back on "other", and the translator's is better than the model's.
                elif quantity == "other" and quantity not in present:
                    yield self._before(self._existing, old_items[-1], form, quantity)
        elif resource.name == "string-array" and old_items:
            if len(items) != len(old_items):
                problem = "the existing output's array has another length: check its order"
                self._context.warn(self._source.line_at(resource.span.start), problem)
            for item, old_item in zip(items, old_items, strict=False):
                if _is_empty(old_item):
                    yield self._translation(item, old_item.span)
            start, end = old_items[-1].span
            for item in items[len(old_items) :]:
                yield fixed_edit(Range(end, end), xml.indentation(self._existing, start))
                yield self._translation(item, Range(end, end))

    def _plural_forms(self, plurals: Element) -> dict[str, Element]:
        items = _by_quantity(plurals)
        texts = {quantity: self._source[item.content] for quantity, item in items.items()}
        sources = plural_sources(texts, self._context.target_language)
        return {quantity: items[form] for quantity, form in sources.items()}

    def _before(self, source: Source, neighbour: Element, form: Element, quantity: str) -> Edit:
        start = neighbour.span.start
        return self._translation(
            form, Range(start, start), quantity, xml.indentation(source, start)
        )

    def _translation(self, item: Element, span: Range, quantity: str = "", after: str = "") -> Edit:
        value = ResourceValue(self._source, item)

        def write(*translations: str) -> list[str]:
            text = value.write(translations)
            if text is None:
                problem = "left untranslated, since its format arguments would have changed"
                self._context.warn(self._source.line_at(item.span.start), problem)
                text = self._source[item.span]
            if quantity and quantity != item.attributes["quantity"]:
                opening = self._source[item.opening]
                text = text.replace(
                    opening, xml.with_attributes(opening, {"quantity": quantity}), 1
                )
            return [text, after]

        edit = Edit(span, value.units, write)
        return as_singular(edit) if quantity == "one" else edit

    def _copy(self, resource: Element, span: Range, before: str = "") -> Edit:
        """An edit of the existing output, which puts a resource's translation at `span`."""
        start = resource.span.start
        excerpt = EditedDocument(
            Source(self._source[resource.span]),
            (
                edit._replace(span=Range(edit.span.start - start, edit.span.end - start))
                for edit in self.edits(resource)
            ),
        )
        return Edit(
            span, excerpt.units, lambda *translations: [before, excerpt.render(translations)]
        )


def _read_root(source: Source) -> Element:
    root = xml.parse_xml(source)
    if root.name != "resources":
        line = source.line_at(root.span.start)
        raise MalformedError(line, f"expected Android's <resources>, and found <{root.name}>")
    return root


def _translatable(root: Element) -> list[Element]:
    return [
        resource
        for resource in root.elements()
        if _kind(resource) in ("string", "string-array", "plurals")
        and resource.attributes.get("translatable", "").lower() != "false"
    ]


def _kind(resource: Element) -> str:
    return resource.attributes.get("type", "") if resource.name == "item" else resource.name


def _key(resource: Element) -> _Key:
    product = resource.attributes.get("product", "default")
    return _kind(resource), resource.attributes.get("name"), product


def _by_quantity(plurals: Element) -> dict[str, Element]:
    return {item.attributes.get("quantity", ""): item for item in plurals.elements("item")}


def _is_empty(element: Element) -> bool:
    return not element.elements() and not element.text.strip()
