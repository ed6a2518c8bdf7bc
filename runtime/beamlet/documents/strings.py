"""Translating a document that is held in a string, such as an HTML fragment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from threading import Event
from typing import NamedTuple, Unpack

from beamlet.documents import parsing
from beamlet.documents.recognition import TEXT
from beamlet.documents.source_language import detect_source, languages_of
from beamlet.errors import InputError, OptionError, TooLongError
from beamlet.io.decoding import check_characters
from beamlet.options import Options, given_options
from beamlet.results import Translation, WarningKind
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

    Translate `texts` with `options`, and give the results to `finish`.
    """

    def __init__(
        self,
        translator: Translator,
        text: str,
        format: str,
        *,
        existing: str | None = None,
        cue_by_cue: bool = False,
        reflow: bool = False,
        **options: Unpack[Options],
    ) -> None:
        check_format(format)
        given = given_options(options)
        if format != TEXT and given.get("raw"):
            raise OptionError(f"raw would lose the markup of {format}")
        self.options = options
        self._format_warnings: set[DocumentWarning] = set()
        source, target = languages_of(translator, given)
        context = parsing.Context(source, target, cue_by_cue=cue_by_cue, warn=self._warn)
        if existing is not None:
            if format == TEXT or not parsing.FORMATS[format].keeps_translations:
                raise OptionError(f"{format} has no way to keep existing translations")
            earlier = parsing.read_existing(_checked(existing), format, "existing", context)
            context = replace(context, existing=earlier)
        self._document = _parse(_checked(text), format, context, reflow)
        if source := detect_source(translator, given, self.texts, _NAME):
            self.options["source_language"] = source
            context = replace(context, source_language=source)
            self._document = _parse(_checked(text), format, context, reflow)

    @property
    def texts(self) -> list[str]:
        return [unit.text for unit in self._document.units]

    def finish(self, results: Sequence[Translation]) -> DocumentTranslation:
        text = self._document.render([result.text for result in results])
        warnings = [
            DocumentWarning(unit.line, *warning)
            for unit, result in zip(self._document.units, results, strict=True)
            for warning in result.warnings
        ]
        return DocumentTranslation(text, tuple(sorted([*warnings, *self._format_warnings])))

    def locate(self, error: TooLongError) -> InputError:
        """An error about one of `texts`, as one about a line of the document."""
        return InputError(f"{_NAME}, line {self._document.units[error.index].line}: {error}")

    def _warn(self, line: int, message: str) -> None:
        self._format_warnings.add(DocumentWarning(line, "format", message))


def translate_document(
    translator: Translator,
    text: str,
    format: str,
    *,
    existing: str | None = None,
    cue_by_cue: bool = False,
    reflow: bool = False,
    progress: ProgressCallback | None = None,
    cancel: Event | None = None,
    **options: Unpack[Options],
) -> DocumentTranslation:
    """Translate a string in any format but a binary one, as `translate_file` would a file.

    `existing` is an earlier translation of it, whose entries are kept.
    """
    document = PreparedDocument(
        translator, text, format, existing=existing, cue_by_cue=cue_by_cue, reflow=reflow, **options
    )
    try:
        results = translator.translate_batch(
            document.texts, progress=progress, cancel=cancel, **document.options
        )
    except TooLongError as error:
        raise document.locate(error) from error
    return document.finish(results)


def check_format(format: object) -> None:
    names = [TEXT, *parsing.FORMATS]
    if format not in names:
        raise OptionError(f"format must be one of {', '.join(names)}")


def _parse(text: str, format: str, context: parsing.Context, reflow: bool) -> parsing.Document[str]:
    if format == TEXT:
        return parsing.parse_text(text, _NAME, reflow)
    return parsing.parse_document(text, format, _NAME, context)


def _checked(text: str) -> str:
    check_characters(text)
    return text.removeprefix("\ufeff")
