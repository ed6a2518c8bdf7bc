"""Translating a document that is held in a string, such as an HTML fragment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from threading import Event
from typing import Any, NamedTuple, Unpack

from beamlet.documents import parsing
from beamlet.documents.document import Pairs, Unit
from beamlet.documents.provenance import Provenance
from beamlet.documents.registry import FORMATS
from beamlet.driver.settings import DocumentOptions, Settings
from beamlet.driver.source_language import main_language
from beamlet.driver.units import SourceLanguages, located
from beamlet.errors import BeamletError, OptionError
from beamlet.io.decoding import check_characters, check_texts
from beamlet.resources.memory import Memory
from beamlet.results import WarningKind
from beamlet.text.segment import SegmentTranslation
from beamlet.translator import ProgressCallback, Translator

_NAME = "the document"


class DocumentWarning(NamedTuple):
    line: int  # of the source, counting from 1
    kind: WarningKind
    message: str


@dataclass(frozen=True)
class DocumentTranslation:
    text: str
    warnings: tuple[DocumentWarning, ...] = ()

    def __str__(self) -> str:
        return self.text


class PreparedDocument:
    """The two halves of `translate_document`, for a caller that schedules the work between them.

    Translate `segments` from their `languages` with `options`, and give the results to `finish`.
    """

    def __init__(
        self,
        translator: Translator,
        text: str,
        format: str,
        keywords: Mapping[str, Any],
        existing: str | None = None,
    ) -> None:
        settings = Settings.of(translator, {**keywords, "format": format or ""})
        self._warnings: set[DocumentWarning] = set()
        approved: list[Pairs] = []
        context = replace(settings.context(format, _NAME, self._warn), learn=approved.append)
        if existing is not None:
            if not FORMATS[format].is_catalog:
                raise OptionError(f"{format} has no way to keep existing translations")
            context = parsing.with_existing(context, _checked(existing), format, "existing")
        self._languages = SourceLanguages(translator, settings, _NAME)
        for _ in range(2):  # a page keeps what is marked as being in another language than its own
            self._provenance = Provenance()
            context = replace(context, provenance=self._provenance)
            self._document = parsing.parse_document(_checked(text), format, _NAME, context)
            self._detected = self._languages.detect(self._document.units)
            if not (language := main_language(self._detected)):
                break
            context = replace(context, source_language=language)
        self._languages.check()
        self.segments = [unit.segment for unit in self._document.units]
        self.languages = list(map(self._languages.for_translator, self._detected))
        self.options = dict(settings.options)
        if approved and self.segments and settings.project_memory:
            self.options["memory"] = Memory.of_project(approved[-1], self.options.get("memory"))

    def finish(self, results: Sequence[SegmentTranslation]) -> DocumentTranslation:
        results = list(map(self._languages.annotated, results, self._detected))
        text = self._document.render(results)
        for _, former, line in self._provenance.set_aside:
            self._warn(line, f"this translation no longer fits, and was replaced: {former}")
        warnings = [
            DocumentWarning(unit.line, *warning)
            for unit, result in zip(self._document.units, results, strict=True)
            for warning in result.warnings
        ]
        return DocumentTranslation(text, tuple(sorted([*warnings, *self._warnings])))

    def locate(self, error: BeamletError) -> BeamletError:
        """An error about one of `segments`, as one about a line of the document."""
        return located(error, [(_NAME, unit) for unit in self._document.units])

    def _warn(self, line: int, message: str) -> None:
        self._warnings.add(DocumentWarning(line, "format", message))


class PreparedTexts:
    """The same for a list of texts, which are one another's neighbours as a file's lines are."""

    def __init__(
        self, translator: Translator, texts: Sequence[str], options: Mapping[str, Any]
    ) -> None:
        settings = Settings.of(translator, options)
        self.segments, self.options = check_texts(texts), settings.options
        self._languages = SourceLanguages(translator, settings, "the text")
        self.detected = self._languages.detect([Unit(0, text) for text in self.segments])
        self._languages.check(as_it_is=True)
        self.languages = list(map(self._languages.for_translator, self.detected))

    def finish(self, results: Sequence[SegmentTranslation]) -> list[SegmentTranslation]:
        return list(map(self._languages.annotated, results, self.detected))


def translate_document(
    translator: Translator,
    text: str,
    format: str,
    *,
    existing: str | None = None,
    progress: ProgressCallback | None = None,
    cancel: Event | None = None,
    **options: Unpack[DocumentOptions],
) -> DocumentTranslation:
    """Translate a string in any format but a binary one, as `translate_file` would a file.

    `existing` is an earlier translation of a catalog, whose entries are kept.
    """
    document = PreparedDocument(translator, text, format, options, existing)
    try:
        results = translator.translate_segments(
            document.segments,
            document.languages,
            progress=progress,
            cancel=cancel,
            **document.options,
        )
    except BeamletError as error:
        raise document.locate(error) from None
    return document.finish(results)


def _checked(text: str) -> str:
    check_characters(text)
    return text.removeprefix("\ufeff")
