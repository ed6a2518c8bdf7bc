"""Qt Linguist's `.ts`: empty translations are filled, and marked as unfinished for review."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Self

from beamlet.documents.catalogs.entry import (
    Catalog,
    Entry,
    Outcome,
    State,
    is_original,
    with_unique_keys,
)
from beamlet.documents.catalogs.plurals import form_for
from beamlet.documents.document import Context, MalformedError
from beamlet.documents.editing import xml
from beamlet.documents.editing.edits import Edit, EditedDocument, fixed_edit
from beamlet.documents.editing.source import Source
from beamlet.documents.editing.xml import Element, declared_charset
from beamlet.documents.messages.syntaxes import SYNTAXES
from beamlet.languages.codes import primary, serves
from beamlet.languages.plurals import SAMPLES, plural_categories
from beamlet.ranges import Range
from beamlet.text.segment import Segment

__all__ = ["declared_charset", "read"]

_STATES: dict[str, State] = {"unfinished": "draft", "vanished": "obsolete", "obsolete": "obsolete"}
# Qt has rules of its own. Where they differ from CLDR's: samples of the counts of each form.
_QT_FORMS: dict[str, Sequence[Sequence[int]]] = {
    **dict.fromkeys(("fa", "hu", "tr"), (SAMPLES,)),
    "he": ([1], SAMPLES[2:]),
    "ga": ([1], [2], SAMPLES[3:]),
    "lv": ([1, 21], SAMPLES[22:30], [0]),
    "mk": ([1, 21], [2, 22], SAMPLES[23:30]),
}


def read(source: Source, context: Context) -> Catalog:
    return _Translations(source, context)


class _Translations:
    syntaxes = SYNTAXES["qt"]

    def __init__(self, source: Source, context: Context) -> None:
        self._source, self._root = source, xml.parse_xml(source)
        root, line = self._root, source.line_at(self._root.span.start)
        if root.name != "TS":
            raise MalformedError(line, f"expected Qt's <TS>, and found <{root.name}>")
        self.languages = root.attributes.get("sourcelanguage"), root.attributes.get("language")
        stated, self._language = self.languages[1], context.target_language or self.languages[1]
        self.entries = with_unique_keys(self._entries(context.is_existing))
        if stated and self._language and serves(self._language, stated):
            self._language = stated
        elif stated and any(e.targets for e in self.entries) and not is_original(stated, context):
            problem = f"the file's language is {stated}, but the model's is {self._language}"
            raise MalformedError(line, problem)

    def _entries(self, with_obsolete: bool) -> Iterator[Entry]:
        language = self._language or "en"
        numbers = _QT_FORMS.get(primary(language)) or [*plural_categories(language).values()]
        for group in self._root.elements("context"):
            for message in group.elements("message"):
                text, translation = Segment(_text(message, "source")), message.find("translation")
                context = f"{_text(group, 'name')}\4{_text(message, 'comment')}"
                key = message.attributes.get("id") or f"{context}\4{text.text}"
                line = self._source.line_at(message.span.start)
                entry = Entry(key, line, [text], context=context, handle=(group, message))
                if message.attributes.get("numerus") == "yes":
                    entry.forms = [form_for(counts, text, text) for counts in numbers]
                if translation:
                    forms = translation.elements("numerusform") or [translation]
                    targets = [Segment(_text(form, "lengthvariant") or form.text) for form in forms]
                    entry.targets = targets if any(t.text.strip() for t in targets) else ()
                    entry.state = _STATES.get(translation.attributes.get("type", ""), "translated")
                entry.state = entry.state if text.text.strip() else "locked"
                if with_obsolete or entry.state != "obsolete":
                    yield entry

    def write(
        self, outcomes: Mapping[Entry, Outcome], existing: Self | None, obsolete: Sequence[Entry]
    ) -> str:
        source, other = self._source, (existing or self)._source
        edits = [*xml.charset_edits(source), *self._obsolete_edits(other, obsolete)]
        if self._language:
            language = {"language": xml.escape(self._language.replace("-", "_"))}
            opening = self._root.opening
            edits.append(fixed_edit(opening, xml.with_attributes(source[opening], language)))
        edits += (edit for e in self.entries for edit in self._edits(e, outcomes[e], other))
        return EditedDocument(source, sorted(edits, key=lambda edit: edit.span)).render([])

    def _edits(self, entry: Entry, outcome: Outcome, existing: Source) -> Iterator[Edit]:
        message: Element = entry.handle[1]
        own, comment = message.find("translation"), message.find("translatorcomment")
        last = own or message.elements()[-1]
        lead = xml.indentation(self._source, last.span.start)
        notes = [
            _text(each.handle[1], "translatorcomment") for each in (entry, outcome.old) if each
        ]
        if outcome.displaced:
            notes += (f"Former translation: {text.text}" for text in outcome.displaced.targets)
        note = "\n".join(dict.fromkeys(line for text in notes for line in text.splitlines()))
        parts = []
        if note != notes[0]:
            element = f"<translatorcomment>{xml.escape(note)}</translatorcomment>"
            if comment:
                yield fixed_edit(comment.span, element)
            else:
                parts.append(element)
        if outcome.kept and outcome.kept is not entry:
            old = outcome.kept.handle[1].find("translation")
            opening, closing = xml.tags_of(existing, old)
            revived = {"type": None} if outcome.kept.state == "obsolete" else {}
            parts.append(xml.with_attributes(opening, revived) + existing[old.content] + closing)
        elif outcome.targets or (outcome.displaced and not outcome.kept):
            texts = [xml.escape(text.text) for text in outcome.targets]
            forms = "".join(
                f"{lead}{'    ' * bool(lead)}<numerusform>{t}</numerusform>" for t in texts
            )
            content = forms + lead if entry.is_plural else "".join(texts)
            parts.append(f'<translation type="unfinished">{content}</translation>')
        elif own:
            parts.append(self._source[own.span])
        span = own.span if own else Range(last.span.end, last.span.end)
        yield fixed_edit(span, lead * (own is None and bool(parts)) + lead.join(parts))

    def _obsolete_edits(self, existing: Source, obsolete: Sequence[Entry]) -> Iterator[Edit]:
        """As lupdate keeps them: in their context, marked as vanished."""
        by_context: defaultdict[str, list[str]] = defaultdict(list)
        for group, message in (entry.handle for entry in obsolete):
            translation = message.find("translation")
            if translation and (
                existing[translation.content].strip() or message.find("translatorcomment")
            ):
                tag = xml.with_attributes(existing[translation.opening], {"type": "vanished"})
                edits = [fixed_edit(place.span, "") for place in message.elements("location")]
                edits.append(fixed_edit(translation.opening, tag))
                text = EditedDocument(existing, edits, message.span).render([])
                lead = xml.indentation(existing, message.span.start)
                by_context[_text(group, "name")].append(lead + text)
        for group in self._root.elements("context"):
            end, own = group.elements()[-1].span.end, self._source[group.span]
            texts = by_context.pop(_text(group, "name"), ())
            yield fixed_edit(Range(end, end), "".join(text for text in texts if text not in own))
        end = self._root.closing.start
        for name, texts in by_context.items():
            head = f"<context>\n    <name>{xml.escape(name)}</name>"
            yield fixed_edit(Range(end, end), f"{head}{''.join(texts)}\n</context>\n")


def _text(parent: Element, name: str) -> str:
    element = parent.find(name)
    return element.text if element else ""
