"""A catalog's header, brought in line with the translations that are about to go into it."""

import re

from beamlet.documents.catalogs.entry import is_original
from beamlet.documents.catalogs.po.plurals import DEFAULT_RULE, parse_rule
from beamlet.documents.catalogs.po.syntax import PoEntry, write_field
from beamlet.documents.document import Context, MalformedError
from beamlet.documents.editing.source import Source
from beamlet.languages.codes import from_locale, serves
from beamlet.languages.plurals import gettext_rule
from beamlet.ranges import Range

_FIRST_STRINGS = re.compile(rb'msgid[ \t]*""\s*msgstr((?:\s*+"(?:[^"\\\r\n]|\\.)*+")++)')


def declared_charset(data: bytes) -> str | None:
    header = _FIRST_STRINGS.search(data)
    fields = re.sub(rb'"\s*"', b"", header[1]) if header else b""
    charset = re.search(rb"(?i)charset=([\w.:-]+)", fields)
    # A template's blank says nothing, and ASCII is a part of UTF-8.
    if not charset or charset[1].upper() in (b"CHARSET", b"ASCII", b"US-ASCII"):
        return None
    return charset[1].decode()


class CatalogHeader:
    def __init__(self, source: Source, entries: list[PoEntry], context: Context) -> None:
        self._source = source
        self._entry = next((entry for entry in entries if entry.is_header), None)
        self._line = self._entry.msgstrs[0].line if self._entry else 1
        self._text = self._entry.msgstrs[0].text if self._entry else ""
        self.stated_languages = (
            from_locale(self._get("X-Source-Language")),
            from_locale(self.language),
        )
        if not re.search(r"charset=utf-8\b", self._get("Content-Type"), re.IGNORECASE):
            self._set("Content-Type", "text/plain; charset=UTF-8")
        if target_language := context.target_language:
            is_template = not any(entry.is_translated for entry in entries if not entry.is_header)
            is_template |= is_original(self.stated_languages[1], context)
            self._adopt_language(target_language.replace("-", "_"), is_template)
        if "INTEGER" in self._get("Plural-Forms"):  # a template's blank, which readers choke on
            self._set("Plural-Forms", self._language_rule())

    @property
    def language(self) -> str:
        """Empty if the header has none, or a template's blank."""
        language = self._get("Language")
        return "" if language == "LANGUAGE" else language

    def plural_forms(self, is_needed: bool) -> list[list[int]]:
        """The file's own rule, or else its language's, which the header states once it is
        needed."""
        rule = self._get("Plural-Forms") or self._language_rule()
        forms = parse_rule(rule)
        if is_needed and not rule:
            problem = f"add Plural-Forms for {self.language!r} to the header"
            raise MalformedError(self._line, problem)
        if is_needed and not forms:
            raise MalformedError(self._line, f"expected Plural-Forms such as {DEFAULT_RULE!r}")
        if is_needed:
            self._set("Plural-Forms", rule)
        return forms or [[1], [0, 2]]

    def updated(self, template: "CatalogHeader") -> "CatalogHeader":
        """A catalog's header, which now tells of a newer template."""
        if created := template._get("POT-Creation-Date"):
            self._set("POT-Creation-Date", created)
        return self

    def write(self) -> str:
        entry, msgstr = self._entry, write_field("msgstr", self._text)
        if not entry:
            return f'msgid ""\n{msgstr}'
        if self._text == entry.msgstrs[0].text:
            return self._source[entry.span]
        return self._source[Range(entry.span.start, entry.ids.end)] + msgstr

    def _adopt_language(self, target: str, is_template: bool) -> None:
        language = self.language
        if not language:
            self._set("Language", target)
        elif not _is_same_language(re.split("[@.]", language)[0], target):
            if not is_template:
                raise MalformedError(
                    self._line, f"the catalog's Language is {language}, but the model's is {target}"
                )
            self._set("Language", target)
            self._set("Plural-Forms", self._language_rule())

    def _language_rule(self) -> str:
        return (
            (gettext_rule(from_locale(self.language) or "und") or "")
            if self.language
            else DEFAULT_RULE
        )

    def _find(self, name: str) -> re.Match[str] | None:
        return re.search(rf"^{name}:(.*)\n?", self._text, re.IGNORECASE | re.MULTILINE)

    def _get(self, name: str) -> str:
        field = self._find(name)
        return field[1].strip() if field else ""

    def _set(self, name: str, value: str) -> None:
        """An empty value removes the field."""
        line = f"{name}: {value}\n" if value else ""
        if field := self._find(name):
            self._text = self._text[: field.start()] + line + self._text[field.end() :]
        else:
            self._text = f"{self._text.rstrip()}\n{line}".lstrip()


def _is_same_language(first: str, second: str) -> bool:
    return serves(first, second) or serves(second, first)
