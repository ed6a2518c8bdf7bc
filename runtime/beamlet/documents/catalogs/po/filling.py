"""Filling one empty entry, and marking it fuzzy for review."""

from collections.abc import Iterator
from itertools import islice

from beamlet.documents.catalogs.plural_categories import as_singular
from beamlet.documents.catalogs.po.comments import flags_in, with_fuzzy
from beamlet.documents.catalogs.po.directives import as_msgstr, may_stand_for, syntaxes_of
from beamlet.documents.catalogs.po.plurals import PluralForms
from beamlet.documents.catalogs.po.syntax import Entry, write_field
from beamlet.documents.document import Context, Unit
from beamlet.documents.editing.edits import Edit, Replacement
from beamlet.documents.messages.message import Message, is_date_pattern
from beamlet.ranges import Range

# Their "translation" is a setting, or the translators' own names.
_SPECIAL_IDS = (
    *("translator-credits", "translator_credits", "QT_LAYOUT_DIRECTION"),
    *("default:LTR", "default:mm", "calendar:MY", "calendar:week_start:0"),
)
_MAX_HIDDEN = 100  # directives in one message; the rest are checked all the same
_SPECIAL_CONTEXTS = ("NAME OF TRANSLATORS", "EMAIL OF TRANSLATORS")


def needs_translation(entry: Entry) -> bool:
    return not entry.is_translated and is_text(entry)


def is_text(entry: Entry) -> bool:
    context, msgid = entry.key
    if entry.is_obsolete or not msgid.strip():
        return False
    return not (msgid in _SPECIAL_IDS or context in _SPECIAL_CONTEXTS or is_date_pattern(msgid))


class Filling:
    """`comments` are those that the entry is to have, but for the fuzzy flag."""

    def __init__(
        self, entry: Entry, comments: str, forms: PluralForms | None, context: Context, is_gtk: bool
    ) -> None:
        self._entry, self._comments, self._forms, self._warn = entry, comments, forms, context.warn
        self._syntaxes = syntaxes_of(flags_in(comments))
        self._fields = [field for field in (entry.msgid, entry.msgid_plural) if field]
        self._messages = [self._message(field.text, is_gtk) for field in self._fields]

    def edit(self) -> Edit:
        pairs = zip(self._fields, self._messages, strict=True)
        units = [Unit(field.line, text) for field, message in pairs for text in message.texts]
        edit = Edit(self._entry.span, units, self._write)
        return as_singular(edit) if self._entry.msgid_plural and self._messages[0].texts else edit

    def _message(self, text: str, is_gtk: bool) -> Message:
        if any("'" in syntax.escapes for syntax in self._syntaxes):
            text = text.replace("''", "'")  # it is doubled again in the translation
        words = [match[0] for syntax in self._syntaxes for match in syntax.unfamiliar(text)]
        return Message(text, words=words[:_MAX_HIDDEN], in_gtk_catalog=is_gtk)

    def _write(self, *translations: str) -> Replacement:
        remaining = iter(translations)
        joined = [
            message.join(list(islice(remaining, len(message.texts)))) for message in self._messages
        ]
        entry, fields = self._entry, []
        for keyword, index in self._msgstrs():
            msgstr = as_msgstr(self._fields[index].text, joined[index], self._syntaxes)
            if msgstr is None:
                self._warn(entry.msgid.line, "left empty: the translation broke the format string")
                return [self._comments, Range(entry.comments.end, entry.span.end)]
            fields.append(write_field(keyword, msgstr))
        return [with_fuzzy(self._comments), entry.ids, "\n".join(fields)]

    def _msgstrs(self) -> Iterator[tuple[str, int]]:
        """The keyword of each form, and 0 if it translates the msgid or 1 if the plural."""
        if not (self._entry.msgid_plural and self._forms):
            yield "msgstr", 0
            return
        singular, plural = (field.text for field in self._fields)
        is_usable = may_stand_for(singular, plural, self._syntaxes)
        for form in range(self._forms.total):
            is_singular = is_usable and self._forms.takes_singular(form, singular, plural)
            yield f"msgstr[{form}]", 0 if is_singular else 1
