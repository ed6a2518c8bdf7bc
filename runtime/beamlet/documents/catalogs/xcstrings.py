"""Apple's String Catalogs, which hold every language. New units are marked as needing review."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any, NamedTuple, Self

from beamlet.documents.catalogs.entry import Catalog, Entry, Form, Outcome
from beamlet.documents.catalogs.plurals import forms_by_category
from beamlet.documents.document import Context, MalformedError
from beamlet.documents.editing.json import parse_json
from beamlet.documents.editing.source import Source
from beamlet.documents.messages.syntax import Syntax
from beamlet.documents.messages.syntaxes import SYNTAXES
from beamlet.languages.codes import distance
from beamlet.text.segment import Segment

Json = dict[str, Any]

_SUBSTITUTED = Syntax("%arg")  # within a substitution, its own argument
_APPLES_CODES = {"zh": "zh-Hans", "no": "nb"}


class _Unit(NamedTuple):
    """An entry's handle: where its unit is, within a language of one string."""

    name: str
    path: tuple[str, ...]


def read(source: Source, context: Context) -> Catalog:
    try:
        return _StringCatalog(source, context)
    except (AttributeError, KeyError, TypeError) as error:
        raise MalformedError(None, "not a String Catalog as Xcode writes one") from error


class _StringCatalog:
    syntaxes = (_SUBSTITUTED, *SYNTAXES["printf"])

    def __init__(self, source: Source, context: Context) -> None:
        self._source, root = source, parse_json(source)
        self._catalog: Json = json.loads(source.text)
        strings: Json = self._catalog["strings"]
        self._source_language: str = self._catalog["sourceLanguage"]
        wanted = _APPLES_CODES.get(context.target_language or "", context.target_language)
        present = {code for string in strings.values() for code in string.get("localizations", ())}
        self._language = next((c for c in present if wanted and distance(c, wanted) == 0), wanted)
        if not self._language:
            raise MalformedError(None, "a String Catalog needs to know the target language")
        self.languages = self._source_language, self._language
        self.entries: list[Entry] = []
        for member in root.by_key()["strings"].members:
            name, line = str(member.key), source.line_at(member.start)
            self.entries += self._entries(name, strings[name], line)

    def _original(self, name: str) -> Json:
        """A string with no text in the source language is its own key."""
        localizations = self._catalog["strings"][name].get("localizations", {})
        original: Json = localizations.get(self._source_language) or {"stringUnit": {"value": name}}
        return original

    def _entries(self, name: str, string: Json, line: int) -> Iterator[Entry]:
        translated = string.get("localizations", {}).get(self._language, {})
        found = dict(_forms(self._original(name), (), self._language))
        # A translator may vary by plural or device what the source does not.
        if translated and not any(_unit_at(translated, path) for path in found):
            own = dict(_forms(translated, (), None))
            sources = next(iter(found.values()))[1]
            found = {
                path: (Form(sources[-1], form.count), sources) for path, (form, _) in own.items()
            } or found
        for path, (form, _) in _forms(translated, (), None):  # or add a form, such as `zero`
            if path not in found and (other := found.get((*path[:-1], "other"))):
                found[path] = Form(other[0].source, form.count), other[1]
        for path, (form, sources) in found.items():
            entry = Entry("\4".join([name, *path]), line, sources, [form], handle=_Unit(name, path))
            if (unit := _unit_at(translated, path)) and unit.get("value"):
                entry.targets = [Segment(unit["value"])]
                entry.state = "translated" if unit.get("state") == "translated" else "draft"
            if string.get("shouldTranslate") is False or not form.source.text.strip():
                entry.state = "locked"
            yield entry

    def write(
        self, outcomes: Mapping[Entry, Outcome], existing: Self | None, obsolete: Sequence[Entry]
    ) -> str:
        catalog = deepcopy(self._catalog)
        strings = catalog["strings"]
        for name, old in existing._catalog["strings"].items() if existing else ():
            string = strings.setdefault(name, {**old, "extractionState": "stale"})
            for code, localization in old.get("localizations", {}).items():
                if code != self._source_language:
                    string.setdefault("localizations", {}).setdefault(code, deepcopy(localization))
        for entry, outcome in outcomes.items():
            name, path = entry.handle
            if existing and outcome.kept and outcome.kept is not entry:
                unit = _unit_at(
                    existing._catalog["strings"][name]["localizations"][self._language], path
                )
            elif outcome.targets:
                unit = {"state": "needs_review", "value": outcome.targets[0].text}
            elif outcome.displaced and not outcome.kept:
                unit = {"state": "new", "value": ""}
            else:
                continue
            self._place(strings[name], entry.handle)["stringUnit"] = unit
        return self._source.text if catalog == self._catalog else self._dumped(catalog)

    def _place(self, string: Json, unit: _Unit) -> Json:
        """Made if it is missing, with the settings that the source has along the way."""
        node: Json = string.setdefault("localizations", {}).setdefault(self._language, {})
        original = self._original(unit.name)
        for step in unit.path:
            original = original.get(step, {})
            settings = {
                key: value for key, value in original.items() if not isinstance(value, dict)
            }
            node = node.setdefault(step, settings)
        return node

    def _dumped(self, catalog: Json) -> str:
        """As Xcode writes it, with its strings in their order and all other keys sorted."""
        strings = {name: _sorted(string) for name, string in catalog["strings"].items()}
        colon = " : " if '" : ' in self._source.text else ": "
        text = json.dumps(
            catalog | {"strings": strings}, ensure_ascii=False, indent=2, separators=(",", colon)
        )
        if colon == " : ":
            text = re.sub(r'(?m)^( *)(".*" : )\{\}(?=,?$)', r"\1\2{\n\n\1}", text)
        return text + self._source.text[len(self._source.text.rstrip()) :]


def _forms(
    node: Json, path: tuple[str, ...], language: str | None
) -> Iterator[tuple[tuple[str, ...], tuple[Form, list[Segment]]]]:
    """By its path, each unit that the language needs, with the sources that it is checked
    against."""
    if "stringUnit" in node:
        text = Segment(node["stringUnit"].get("value", ""))
        yield path, (Form(text), [text])
    for name, substitution in node.get("substitutions", {}).items():
        yield from _forms(substitution, (*path, "substitutions", name), language)
    for kind, cases in node.get("variations", {}).items():
        if kind == "plural" and all("stringUnit" in case for case in cases.values()):
            texts = {
                name: Segment(case["stringUnit"].get("value", "")) for name, case in cases.items()
            }
            sources = [texts[name] for name in sorted(texts, key="other".__eq__)]
            for category, form in forms_by_category(texts, language).items():
                if language or category in texts:
                    yield (*path, "variations", kind, category), (form, sources)
        else:
            for name, case in cases.items():
                yield from _forms(case, (*path, "variations", kind, name), language)


def _unit_at(node: Json, path: Sequence[str]) -> Json | None:
    for step in path:
        node = node.get(step, {})
    return node.get("stringUnit")


def _sorted(value: Any) -> Any:
    return {key: _sorted(value[key]) for key in sorted(value)} if isinstance(value, dict) else value
