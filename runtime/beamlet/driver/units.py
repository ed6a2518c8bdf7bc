"""The units of a document through a translator, each from its own language."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from beamlet.documents.document import Unit
from beamlet.driver.settings import Settings
from beamlet.driver.source_language import detect_each
from beamlet.errors import BeamletError, BundleError, InputError
from beamlet.languages.codes import AUTO
from beamlet.languages.detection import SURE_ENOUGH, Detection
from beamlet.text.routes import warned
from beamlet.text.segment import SegmentTranslation
from beamlet.translator import Translator


class SourceLanguages:
    """Of one document, part by part. A text in a language that has no model is left as it is."""

    def __init__(self, translator: Translator, settings: Settings, name: str) -> None:
        self._translator, self._settings, self._name = translator, settings, name
        is_asked_for = str(settings.options.get("source_language")).lower() == AUTO
        may_detect = translator.detects_language or (is_asked_for and translator.chooses_models)
        self.is_detected = settings.source_language is None and may_detect
        self._last: Detection | None = None
        self._problems: dict[str, BeamletError | None] = {AUTO: None}
        self._has_translated = False

    def detect(self, units: Sequence[Unit]) -> list[Detection | None]:
        if not self.is_detected:
            return [None] * len(units)
        candidates = self._translator.sources_for(self._settings.target_language)
        detected = detect_each([unit.text for unit in units], candidates, self._last)
        for found in filter(None, detected):
            if found.language != AUTO and found.confidence >= SURE_ENOUGH:
                self._last = found
            self._has_translated |= self._problem(found.language) is None
        return detected

    def for_translator(self, found: Detection | None) -> str | None:
        """The target's own language leaves a text as it is."""
        if not self.is_detected or (found and not self._problem(found.language)):
            return found.language if found else None
        return self._settings.target_language

    def annotated(self, result: SegmentTranslation, found: Detection | None) -> SegmentTranslation:
        if found is None or found.language == AUTO:
            return result
        result = replace(result, detected_language=found.language)
        if self._problem(found.language):
            return warned(result, f"no model is installed for {found.language}, so it was left")
        is_sure = found.confidence >= SURE_ENOUGH
        return (
            result if is_sure else warned(result, f"its language was taken to be {found.language}")
        )

    def check(self, as_it_is: bool = False) -> None:
        """At the end: a document of which nothing could be translated is an error."""
        if (
            self._last
            and not self._has_translated
            and (problem := self._problem(self._last.language))
        ):
            about_file = InputError(f"{self._name} seems to be in {self._last.language}: {problem}")
            raise problem if as_it_is else about_file

    def _problem(self, language: str) -> BeamletError | None:
        if language not in self._problems:
            self._problems[language] = None
            try:
                self._translator.translate_segments([], [language], **self._settings.options)
            except BundleError as error:
                self._problems[language] = error
        return self._problems[language]


def translate_units(
    translator: Translator,
    units: Sequence[tuple[str, Unit]],
    languages: Sequence[str | None],
    keywords: Mapping[str, Any],
) -> list[SegmentTranslation]:
    """Each unit comes with the name of its document, for an error that is about it alone."""
    try:
        return translator.translate_segments([u.segment for _, u in units], languages, **keywords)
    except BeamletError as error:
        raise located(error, units) from None


def located(error: BeamletError, units: Sequence[tuple[str, Unit]]) -> BeamletError:
    if error.index is None:
        return error
    name, unit = units[error.index]
    return InputError(f"{name}, line {unit.line}: {error.args[0]}")
