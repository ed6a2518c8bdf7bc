"""The one merge: which translations are kept, reused, made again or obsolete.

A person's translation is changed only if its source has changed, or if it was never recorded and
takes other arguments than its source. It is then set aside, and never dropped.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from beamlet.documents.catalogs.entry import Catalog, Entry, Outcome, is_original
from beamlet.documents.catalogs.readings import Readings
from beamlet.documents.document import Context, Unit
from beamlet.documents.messages.message import Message
from beamlet.documents.provenance import Origin, SetAside, fingerprint
from beamlet.text.segment import Segment, SegmentTranslation

_FAILED = ""  # in place of a source's fingerprint, so that the next run tries again
_NOT_WRITTEN = "left untranslated, since the translation has other arguments than its source"
_WRONG_ARGUMENTS = "the existing translation has other arguments than its source"


class _Translation(NamedTuple):
    """One that a file holds already."""

    entry: Entry
    sources: frozenset[str]  # the fingerprints of what it may have been made for, if that is known
    is_ours: bool
    is_recorded: bool


class Merge:
    """A catalog as a document. `existing` is an earlier output, with its texts as `targets`."""

    def __init__(
        self, catalog: Catalog, existing: Catalog | None, context: Context, is_bilingual: bool
    ) -> None:
        self._catalog, self._existing, self._context = catalog, existing, context
        self._is_bilingual, self._provenance = is_bilingual, context.provenance
        is_reworded = is_bilingual and is_original(catalog.languages[1], context)
        for entry in catalog.entries if is_reworded else ():
            _take_wording(entry)
        self._shows_sources = is_bilingual and not is_reworded
        self._readings = Readings(catalog.entries, catalog.syntaxes, context)
        self._outcomes: dict[Entry, Outcome] = {}
        self._origins: dict[Entry, Origin] = {}
        self._messages: dict[Entry, list[Message]] = {}
        old = {entry.key: entry for entry in (existing.entries if existing else ())}
        current = {entry.key: entry for entry in catalog.entries}
        gone = [self._known(entry) for entry in old.values() if entry.key not in current]
        # A translator may add a form to a plural, such as `zero`. It lasts as long as the source.
        self._added_forms = {
            known: fingerprint(_source_fingerprint(current[key]))
            for known in gone
            if (key := known.entry.other_form or "") and key in current and not known.is_ours
        }
        self._obsolete = [k for k in gone if k.entry.targets and k not in self._added_forms]
        self._noted = [translation.entry for translation in gone if not translation.entry.targets]
        self._displaced: dict[Entry, _Translation] = {}
        pending = [entry for entry in catalog.entries if not self._keep(entry, old.get(entry.key))]
        for entry in self._without_reusable(pending):
            self._messages[entry] = self._readings.messages(entry)
        self.units = [
            Unit(entry.line, segment)
            for entry, messages in self._messages.items()
            for message in messages
            for segment in message.segments
        ]
        self._provenance.changes["obsolete"] += sum(
            t.entry.state != "obsolete" for t in self._obsolete
        )
        context.learn(self._approved_pairs())

    def _known(self, entry: Entry) -> _Translation:
        standing = self._provenance.standing(entry.key, _fingerprint(entry.targets))
        if standing is None:
            own = [_source_fingerprint(entry)] if self._shows_sources else []
            return _Translation(entry, frozenset(own), is_ours=False, is_recorded=False)
        is_approved = self._is_bilingual and entry.state != "draft"
        sources = frozenset(standing.sources)
        # Whoever edits a bilingual file sees the source that is in it.
        if self._shows_sources and (standing.is_edited or (is_approved and standing.is_ours)):
            sources = frozenset([_source_fingerprint(entry)])
        return _Translation(entry, sources, standing.is_ours and not is_approved, is_recorded=True)

    def _keep(self, entry: Entry, old: Entry | None) -> bool:
        """Whether a translation that is there already can stay."""
        self._outcomes[entry] = Outcome(old)
        candidates = [self._known(each) for each in (old, entry) if each and each.targets]
        candidates.sort(
            key=lambda known: (known.is_ours, known.entry.state in ("draft", "obsolete"))
        )
        if entry.state == "locked":
            candidates.sort(key=lambda known: known.entry is not entry)
        kept = next((known for known in candidates if self._holds(known, entry)), None)
        targets = kept.entry.targets if kept else ()
        others = [k for k in candidates if k is not kept and k.entry.targets != targets]
        if others:
            self._displaced[entry] = others[0]
        if not kept:
            return entry.state == "locked"
        self._outcomes[entry] = Outcome(old, kept.entry)
        self._record(entry, targets, kept.is_ours)
        self._provenance.changes["kept"] += 1
        if not (kept.is_ours or self._readings.fits(entry, targets)):
            self._provenance.wrong_arguments += 1
            self._context.warn(entry.line, _WRONG_ARGUMENTS)
        return True

    def _holds(self, known: _Translation, entry: Entry) -> bool:
        source = _source_fingerprint(entry)
        if entry.state == "locked" and known.entry is entry:
            return True
        # Skipping a key, or no longer doing so, changes only what we would write.
        is_for_another = known.sources and source not in known.sources
        if is_for_another and (
            known.is_ours or _source_fingerprint(entry, flip=True) not in known.sources
        ):
            return False
        if len(known.sources) > 1 and self._is_ambiguous(known):
            return False
        return known.is_recorded or self._readings.fits(entry, known.entry.targets)

    def _is_ambiguous(self, known: _Translation) -> bool:
        """After a killed run, an edited text may have been made for either version of its
        source."""
        standing = self._provenance.standing(known.entry.key, _fingerprint(known.entry.targets))
        return bool(standing and standing.is_edited)

    def _without_reusable(self, pending: list[Entry]) -> Iterator[Entry]:
        """A translation whose key has gone, or has another text now, follows its own text."""
        loose = [*self._obsolete, *self._displaced.values()]
        by_source = {
            (known.entry.context, *known.sources): known
            for known in sorted(loose, key=lambda known: not known.is_ours)
        }
        reused = set()
        for entry in pending:
            self._provenance.changes["changed" if entry in self._displaced else "new"] += 1
            known = by_source.get((entry.context, _source_fingerprint(entry)))
            targets = known.entry.targets if known else ()
            if known and len(targets) == len(entry.forms) and self._readings.fits(entry, targets):
                self._outcomes[entry] = self._outcomes[entry]._replace(
                    targets=targets, is_reused=True
                )
                self._record(entry, targets, known.is_ours)
                reused.add(known)
            else:
                yield entry
        self._obsolete = [known for known in self._obsolete if known not in reused]
        self._displaced = {e: known for e, known in self._displaced.items() if known not in reused}

    def render(self, translations: Sequence[SegmentTranslation]) -> str:
        remaining = iter(translations)
        for entry, messages in self._messages.items():
            results = [list(islice(remaining, len(message.segments))) for message in messages]
            self._fill(entry, messages, results)
        for entry, known in self._displaced.items():
            if not known.is_ours:
                self._outcomes[entry] = self._outcomes[entry]._replace(displaced=known.entry)
                self._set_aside(known.entry, entry.line)
        theirs = dict(self._staying())
        text = self._catalog.write(self._outcomes, self._existing, [*theirs, *self._noted])
        self._provenance.origins += self._origins.values()
        removed = {aside.key for aside in self._provenance.set_aside}
        for entry, source in theirs.items():  # so that it is not taken for a later text's
            if entry.key not in removed:
                origin = Origin(entry.key, source, _fingerprint(entry.targets), is_ours=False)
                self._provenance.origins.append(origin)
        return text

    def _staying(self) -> Iterator[tuple[Entry, str]]:
        """What people wrote that the input has no key for, each with what it was made for.

        One that a program would still show, though its source has gone, is set aside.
        """
        for known in filter(lambda known: not known.is_ours, self._obsolete):
            if known.entry.is_item and any(known.sources):
                self._set_aside(known.entry, 1)
            else:
                yield known.entry, min(known.sources, default=_FAILED)
        for known, source in self._added_forms.items():
            if any(known.sources) and source not in known.sources:
                self._set_aside(known.entry, 1)
            else:
                yield known.entry, source

    def _fill(
        self, entry: Entry, messages: list[Message], results: list[list[SegmentTranslation]]
    ) -> None:
        targets = [
            message.join([result.segment for result in own])
            for message, own in zip(messages, results, strict=True)
        ]
        if entry.is_verbatim:
            targets = [form.source for form in entry.forms]
        if self._readings.are_sound(entry, targets):
            note = _note([result for own in results for result in own])
            self._outcomes[entry] = self._outcomes[entry]._replace(targets=targets, note=note)
            self._record(entry, targets, is_ours=True)
            return
        self._context.warn(entry.line, _NOT_WRITTEN)
        if not self._shows_sources:  # where the source stands in its place
            written = _fingerprint([form.source for form in entry.forms])
            self._origins[entry] = Origin(entry.key, _FAILED, written, is_ours=True)

    def _record(self, entry: Entry, targets: Sequence[Segment], is_ours: bool) -> None:
        source = _source_fingerprint(entry)
        self._origins[entry] = Origin(entry.key, source, _fingerprint(targets), is_ours)

    def _set_aside(self, old: Entry, line: int) -> None:
        texts = (target.spelt_out() for target in old.targets if target.text)
        self._provenance.set_aside += (SetAside(old.key, text, line) for text in texts)

    def _approved_pairs(self) -> Iterator[tuple[Segment, Segment]]:
        for entry, outcome in self._outcomes.items():
            kept = outcome.kept
            if kept and kept.state != "draft" and not self._origins[entry].is_ours:
                yield from self._readings.pairs(entry, kept.targets)


def _take_wording(entry: Entry) -> None:
    if entry.state == "locked":
        return
    if len(entry.targets) == len(entry.sources) and all(text.text for text in entry.targets):
        wording = dict(zip(map(id, entry.sources), entry.targets, strict=True))
        entry.forms = [form._replace(source=wording[id(form.source)]) for form in entry.forms]
        entry.sources = entry.targets
    entry.targets = ()


def _fingerprint(texts: Sequence[Segment]) -> str:
    return fingerprint(*(text.spelt_out() for text in texts))


def _source_fingerprint(entry: Entry, flip: bool = False) -> str:
    """A plural whose forms are entries of their own has just one source for each.

    `flip` gives the one that it would have if `is_verbatim` were otherwise.
    """
    texts = entry.sources if entry.forms[1:] else [entry.forms[0].source]
    marks = ["verbatim"] * (entry.is_verbatim != flip)
    return fingerprint(*(text.spelt_out() for text in texts), *marks)


def _note(results: Sequence[SegmentTranslation]) -> str:
    matches = filter(None, (result.match for result in results))
    best = max(matches, key=lambda match: match.similarity, default=None)
    if best is None:
        return ""
    share = int(100 * best.similarity)
    return " ".join(f'Memory, {share}%: "{best.source}" = "{best.target}"'.split())
