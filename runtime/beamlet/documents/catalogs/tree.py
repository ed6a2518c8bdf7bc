"""Catalogs with one language in a tree of keys: JSON, YAML, Android's resources and properties.

An existing output is edited where it stands, so all else that people wrote in it stays. A member
that it lacks is copied from the input, after the one that it follows there.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self

from beamlet.documents.catalogs.entry import Entry, Form, Outcome, with_unique_keys
from beamlet.documents.catalogs.plurals import forms_by_category
from beamlet.documents.document import Context, MalformedError
from beamlet.documents.editing.source import Source
from beamlet.documents.messages.syntax import Syntax
from beamlet.documents.provenance import SetAside
from beamlet.languages.codes import is_code_for
from beamlet.languages.plurals import CATEGORIES
from beamlet.ranges import Range
from beamlet.text.segment import Segment

_OTHER_LENGTH = "the existing output's list has another length: check its order"
_REPEATED = "left untranslated, since a later entry has the same key"
_CATEGORY = re.compile(f"(?:{'|'.join(CATEGORIES)})$")


@dataclass(eq=False)
class Member:
    key: str
    span: Range  # from its name to the end of its value
    text: Segment | None = None  # of a string that may be translated
    members: "list[Member] | None" = None
    inside: int = 0  # where a first member would go
    is_list: bool = False
    is_blank: bool = False  # it holds nothing, as `""` and `null` do
    is_optional: bool = False  # an existing output can do without it
    is_alias: bool = False  # it stands for another member, and a translator may spell it out
    describes: str | None = None  # the key of the sibling whose metadata it is
    handle: Any = None
    entry: Entry | None = field(default=None, repr=False)
    form: Form | None = None  # of a plural
    model: "Member | None" = None  # which it is written like, if the input does not have it
    plural_sources: Sequence[Segment] = ()

    def leaves(self) -> "Iterator[Member]":
        for member in self.members or ():
            yield from member.leaves() if member.members is not None else [member]


class TreeCatalog(ABC):
    syntaxes: Sequence[Syntax] = ()
    languages: tuple[str | None, str | None] = (None, None)

    def __init__(self, source: Source, root: Member, context: Context) -> None:
        self.source, self.root, self.context = source, root, context
        self.entries = with_unique_keys(self._entries(root, "", is_item=False))

    @abstractmethod
    def written(self, member: Member, text: Segment) -> str:
        """All of a string's member, with this text. It has its own key if it has a `model`."""

    @abstractmethod
    def separator(self, parent: Member) -> str:
        """What goes between two of its members."""

    def moved(self, text: str, member: Member, separator: str) -> str:
        """A member of this file, indented to stand after another file's `separator`."""
        own = self.source.text[max(0, member.span.start - 200) : member.span.start]
        old, new = (re.search(r"(?:^|\n)([ \t]*)\Z", lead) for lead in (own, separator))
        return text.replace(f"\n{old[1]}", f"\n{new[1]}") if old and new else text

    def in_place_of(self, text: str, member: Member, existing: Self, old: Member) -> str:
        """A member's text, with what people have put around the value that it replaces."""
        return text

    def with_name(self, member: Member, text: str, name: str) -> str:
        """The text of a member, under another name."""
        return text.replace(member.key, name, 1)

    def write(
        self, outcomes: Mapping[Entry, Outcome], existing: Self | None, obsolete: Sequence[Entry]
    ) -> str:
        base = existing if existing and not existing.root.is_blank else self
        self._check_roots(base)
        writer = _Writer(self, base, outcomes, {*obsolete})
        start, end = base.root.span
        text = writer.merged(self.root, None if base is self else base.root)
        return base.source.text[:start] + text + base.source.text[end:]

    def language_member(self) -> Member | None:
        """Rails and others put everything under one key, which is the file's language."""
        members, languages = self.root.members or [], self.context.languages
        if len(members) != 1 or (members[0].members is None and not members[0].is_blank):
            return None
        return members[0] if any(is_code_for(members[0].key, c) for c in languages) else None

    def _check_roots(self, existing: Self) -> None:
        own, other = self.language_member(), existing.language_member()
        if own and not other and existing.root.members:
            raise MalformedError(
                None,
                f"it is all under {own.key!r}, but the existing output is not under one language",
            )
        if other and not own and all(m.key != other.key for m in self.root.members or ()):
            raise MalformedError(
                None,
                f"the existing output is all under {other.key!r}, but the input has no such key",
            )

    def _entries(self, parent: Member, path: str, is_item: bool) -> Iterator[Entry]:
        members, is_item = parent.members or [parent], is_item or parent.is_list
        last = {member.key: member for member in members}  # is the one that a program reads
        for member in members if parent.members != [] else ():
            key, line = path + member.key, self.source.line_at(member.span.start)
            if member is not last[member.key]:
                if member.text or member.members:
                    self.context.warn(line, _REPEATED)
            elif member.members is not None:
                is_language = parent is self.root and member is self.language_member()
                yield from self._entries(member, "" if is_language else f"{key}.", is_item)
            elif member.text is not None:
                forms = [member.form] if member.form else []
                sources = member.plural_sources or [member.text]
                member.entry = Entry(key, line, sources, forms, is_item=is_item, handle=member)
                member.entry.other_form = _CATEGORY.sub("other", key) if forms else None
                yield member.entry


def with_plural_forms(
    members: list[Member], plurals: Mapping[str, Mapping[str, Member]], context: Context
) -> list[Member]:
    """With a member for each category that the target needs. A key is a stem and a category.

    `plurals` has the members of each stem, by their categories.
    """
    added = {
        forms.get("other"): _missing_forms(forms, stem, context) for stem, forms in plurals.items()
    }
    return [each for member in members for each in (*added.get(member, ()), member)]


def _missing_forms(by_category: Mapping[str, Member], stem: str, context: Context) -> list[Member]:
    texts = {category: member.text or Segment() for category, member in by_category.items()}
    forms = forms_by_category(texts, None if context.is_existing else context.target_language)
    sources = sorted(texts.values(), key=lambda text: text is texts.get("other"))
    added = []
    for category, form in forms.items():
        if member := by_category.get(category):
            member.form, member.plural_sources = form, sources
        elif not context.is_existing:
            other = by_category["other"]
            added.append(
                replace(other, key=stem + category, form=form, model=other, plural_sources=sources)
            )
    return added


class _Writer:
    def __init__(
        self,
        catalog: TreeCatalog,
        base: TreeCatalog,
        outcomes: Mapping[Entry, Outcome],
        obsolete: set[Entry],
    ) -> None:
        self._catalog, self._base = catalog, base
        self._outcomes, self._obsolete = outcomes, obsolete

    def merged(self, new: Member, old: Member | None) -> str:
        if new.members is None:
            return self._leaf(new, old)
        if old is None:
            return self._joined(self._catalog, new, list(self._copied(new)))
        return self._joined(self._base, old, list(self._completed(new, old)))

    def _leaf(self, new: Member, old: Member | None) -> str:
        outcome = self._outcomes[new.entry] if new.entry else None
        if old and (outcome is None or outcome.kept is old.entry):
            return self._base.source[old.span]
        if not (new.entry and outcome):
            return self._catalog.source[new.span]
        # One that is kept may have stood elsewhere: `"a.b"` has the key of `b` within `a`.
        targets = outcome.kept.targets if outcome.kept else outcome.targets
        text = targets[0] if targets else new.entry.forms[0].source
        is_as_written = Segment(text.text, text.codes) == new.text and not new.model
        return self._catalog.source[new.span] if is_as_written else self._catalog.written(new, text)

    def _copied(self, parent: Member) -> Iterator[tuple[Member | None, str]]:
        """Each member's text, and the member of the same file that it stands for."""
        for member in parent.members or ():
            yield None if member.model else member, self._copy(member)

    def _copy(self, member: Member) -> str:
        return self._in_target_language(self._catalog, member, self.merged(member, None))

    def _in_target_language(self, file: TreeCatalog, member: Member, text: str) -> str:
        language = self._catalog.context.target_language
        if not language or member is not file.language_member():
            return text
        is_own = file is not self._catalog and is_code_for(member.key, language)
        return text if is_own else file.with_name(member, text, language)

    def _completed(self, new: Member, old: Member) -> Iterator[tuple[Member | None, str]]:
        news, olds = new.members or [], old.members or []
        context, separator = self._catalog.context, self._base.separator(old)
        if new.is_list and len(news) != len(olds) and not context.provenance.versions:
            context.warn(self._catalog.source.line_at(new.span.start), _OTHER_LENGTH)
        present = {member.key: member for member in olds}
        if (language := self._catalog.language_member()) in news and language:
            own = self._base.language_member()
            present = {language.key: own} if own and own in olds else {}
        by_key = {member.key: member for member in news}
        counterparts: dict[Member, Member] = {}
        added: dict[Member | None, list[str]] = {}
        last = None
        for member in filter(lambda member: member is by_key[member.key], news):
            if member.key in present:
                counterparts[last := present[member.key]] = member
            elif not member.is_optional:
                text = self._catalog.moved(self._copy(member), member, separator)
                added.setdefault(last, []).append(text)
        yield from ((None, text) for text in added.get(None, ()))
        for member in olds:
            if (own := counterparts.get(member)) is None:
                yield from self._left_over(member, present)
            elif self._is_replaced(own, member, by_key):
                text = self._catalog.moved(self._copy(own), own, separator)
                yield member, self._catalog.in_place_of(text, own, self._base, member)
            else:
                yield member, self._in_target_language(self._base, member, self.merged(own, member))
            yield from ((None, text) for text in added.get(member, ()))

    def _is_replaced(self, new: Member, old: Member, siblings: Mapping[str, Member]) -> bool:
        if new.describes:
            entry = siblings[new.describes].entry
            return bool(entry and not self._outcomes[entry].kept)
        if new.entry and old.members is None:
            self._set_aside(old, new)
            return not old.entry or self._outcomes[new.entry].kept is not old.entry
        if new.is_alias and any(leaf.entry in self._obsolete for leaf in (old, *old.leaves())):
            return False
        if (new.members is None, new.is_list, bool(new.entry)) == (
            old.members is None,
            old.is_list,
            bool(old.entry),
        ):
            return old.is_blank
        self._set_aside(old, new)
        return True

    def _set_aside(self, old: Member, new: Member) -> None:
        """For a value of another shape than the input's, which a program could not read."""
        texts = [
            (leaf.entry.key, leaf.entry.targets[0].spelt_out())
            for leaf in (old, *old.leaves())
            if leaf.entry and leaf.entry in self._obsolete
        ]
        if not (old.entry or old.members or old.is_blank):  # such as a reference to another string
            texts.append((old.key, self._base.source[old.span]))
        line = self._catalog.source.line_at(new.span.start)
        self._catalog.context.provenance.set_aside += (SetAside(*each, line) for each in texts)

    def _left_over(
        self, old: Member, siblings: Mapping[str, Member]
    ) -> Iterator[tuple[Member, str]]:
        """What the input has lost goes too, where we wrote all of it."""
        owner = siblings.get(old.describes or "", old)
        entries = [leaf.entry for leaf in (owner, *owner.leaves()) if leaf.entry]
        if not entries or not self._obsolete.isdisjoint(entries):
            if old.members is None:
                yield old, self._base.source[old.span]
            else:
                own = {member.key: member for member in old.members}
                kept = [pair for member in old.members for pair in self._left_over(member, own)]
                yield old, self._joined(self._base, old, kept)

    @staticmethod
    def _joined(
        file: TreeCatalog, parent: Member, items: Sequence[tuple[Member | None, str]]
    ) -> str:
        """A parent with these members. What stood between its own stays, if it is a comment."""
        own = [member for member in parent.members or () if not member.model]
        start, end = (own[0].span.start, own[-1].span.end) if own else (parent.inside,) * 2
        separator, places = file.separator(parent), {member: n for n, member in enumerate(own)}
        gaps = [
            "",
            *(file.source[Range(a.span.end, b.span.start)] for a, b in pairwise(own)),
        ]
        parts, done = [file.source[Range(parent.span.start, start)]], 0
        for count, (member, text) in enumerate([*items, (None, None)]):
            place = len(own) - 1 if text is None else places[member] if member else done - 1
            skipped, done = gaps[done : place + 1], max(done, place + 1)
            comments = [gap for gap in skipped if gap.strip(" \t\n,")]
            lead = "".join(comments) or (skipped[-1] if member and skipped else "") or separator
            if text is None:
                parts += (comment.rstrip() for comment in comments)
            elif count or not (own or separator.startswith(",")):
                parts += [lead, text]
            else:
                parts += ["".join(comments).lstrip(), text]
        return "".join(parts) + file.source[Range(end, parent.span.end)]
