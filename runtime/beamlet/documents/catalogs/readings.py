"""A catalog's entries as messages, in the syntaxes that it is written in."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from beamlet.documents.catalogs.entry import Entry
from beamlet.documents.document import Context
from beamlet.documents.fields import is_chosen
from beamlet.documents.messages import syntaxes
from beamlet.documents.messages.accelerators import ACCELERATOR, is_gtk_catalog
from beamlet.documents.messages.arguments import Arguments, arguments_of, may_stand_for
from beamlet.documents.messages.dates import is_date_pattern
from beamlet.documents.messages.message import Message, Reading
from beamlet.documents.messages.syntax import Pattern, Syntax
from beamlet.text.segment import Segment

_SIGN = re.compile(r"[^\w\s.,'’!?()-]|_")  # every syntax marks an argument with one
_NO_ARGUMENTS = Arguments((), frozenset())

# No syntax reads more in this than the text layer does, and most of a large memory is like it.
_WORD = r"""(?:[^\W_]++|%[sd]\b|[,.;?!()«»"“”’/\xa0]|:(?!\S)|(?<=\w)['-](?=\w))++"""
_PLAIN = re.compile(rf"(?=[^\W\d_]{{2}}){_WORD}(?: {_WORD})*+")
_PLAIN_IN_TMX = re.compile(r"(?!.*(?:--|  ))\w[^&_\n\t]*(?<=\S)")  # which has no syntax of its own


class Readings:
    """The user's word on the syntax comes first, then an entry's flags, then what the
    file shows."""

    def __init__(self, entries: Sequence[Entry], usual: Sequence[Syntax], context: Context) -> None:
        self._context, self._plain = context, _PLAIN if entries else _PLAIN_IN_TMX
        unflagged = [entry for entry in entries if not entry.syntaxes]
        self._own = tuple(Pattern(pattern=pattern) for pattern in context.protect)
        if context.syntax:
            self._settled = syntaxes.named(context.syntax)
        else:
            strings = (text.spelt_out() for entry in unflagged for text in entry.sources)
            self._settled = syntaxes.settled(strings, usual)
        self._is_gtk = is_gtk_catalog(entry.sources[0].text for entry in entries)
        for entry in entries if context.fields or context.skip_fields else ():
            entry.is_verbatim |= not is_chosen(entry.key, context.fields, context.skip_fields)

    def messages(self, entry: Entry) -> list[Message]:
        """One for each form."""
        reading, context = self._reading(entry), entry.context or entry.key
        forms = () if entry.is_verbatim else entry.forms
        return [Message(replace(f.source, context=context), reading, f.count) for f in forms]

    def are_sound(self, entry: Entry, targets: Sequence[Segment]) -> bool:
        """For our own translation: whether each form has just the arguments of its source."""
        return all(
            self._arguments(entry, form.source) == self._arguments(entry, target)
            for form, target in zip(entry.forms, targets, strict=True)
        )

    def fits(self, entry: Entry, targets: Sequence[Segment]) -> bool:
        """For a person's, where a form of a plural may show its count or leave it out."""
        return all(
            self._fits(entry, target, with_optional=True)
            or self._fits(entry, target, with_optional=False)
            or is_date_pattern(entry.sources[0].text)  # whose fields are the language's to choose
            for target in targets
            if target.text
        )

    def _fits(self, entry: Entry, target: Segment, with_optional: bool) -> bool:
        wanted = [self._arguments(entry, source, with_optional) for source in entry.sources]
        taken = self._arguments(entry, target, with_optional)
        is_plural_form = entry.is_plural and may_stand_for(taken, wanted[-1])
        return taken in wanted or is_plural_form or self._are_renumbered(taken, wanted[-1])

    def pairs(self, entry: Entry, targets: Sequence[Segment]) -> Iterator[tuple[Segment, Segment]]:
        """What a model would be given, and what it should write. A missing translation is empty.

        Parts of a message, such as the lines of a help text, pair up if both sides have as many.
        """
        reading = self._reading(entry)._replace(target_language=self._context.source_language)
        padded = [*targets, *[Segment()] * len(entry.forms)]
        for form, target in zip(entry.forms, padded, strict=False):
            source = replace(form.source, context=entry.context or entry.key)
            is_plain = self._plain.fullmatch(source.text) and self._plain.fullmatch(target.text)
            if is_plain and not (form.count or self._own or source.codes or target.codes):
                yield source, target
                continue
            labels = Message(source, reading, form.count).labels
            if len(labels) == 1:
                target = labels[0].without_mark(target)
            own = [label.segment for label in labels]
            own = [
                replace(s, codes=tuple(c for c in s.codes if c.payload is not ACCELERATOR))
                for s in own
            ]
            other = [label.original for label in Message(target, reading, form.count).labels]
            if len(own) != len(other):
                own, other = [_as_one(own)] * bool(own), [_as_one(other)]
            yield from zip(own, other, strict=False)

    def _reading(self, entry: Entry) -> Reading:
        context = self._context
        found = self._settled if context.syntax else entry.syntaxes or self._settled
        languages = context.source_language, context.target_language
        return Reading((*self._own, *found), *languages, self._is_gtk)

    def _arguments(self, entry: Entry, text: Segment, with_optional: bool = True) -> Arguments:
        if not (text.codes or self._own or _SIGN.search(text.text)):
            return _NO_ARGUMENTS
        return arguments_of(text, self._reading(entry).syntaxes, with_optional)

    @staticmethod
    def _are_renumbered(taken: Arguments, wanted: Arguments) -> bool:
        """Translators write `%2$s … %1$s` for `%s … %s`, and `{1}` for `{}`, to change
        the order."""
        return bool(wanted.positional or taken.positional) and taken.numbered() == wanted.numbered()


def _as_one(segments: Sequence[Segment]) -> Segment:
    return Segment.of(part for segment in segments for part in (" ", *segment.parts())).stripped()
