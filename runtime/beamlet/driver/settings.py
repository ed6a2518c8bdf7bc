"""The settings that the documents of one call share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from beamlet.documents.document import Context
from beamlet.documents.registry import FORMATS, TEXT
from beamlet.errors import OptionError
from beamlet.io.decoding import check_encoding
from beamlet.options import Options, given_options
from beamlet.translator import Translator


class DocumentOptions(Options, total=False):
    """Keywords of the calls that translate documents, besides those of every translating call."""

    cue_by_cue: bool | None
    reflow: bool | None
    syntax: str | None
    fields: Sequence[str] | None
    skip_fields: Sequence[str] | None
    bilingual: bool | None
    project_memory: bool | None


@dataclass(frozen=True, kw_only=True)
class Settings:
    source_language: str | None = None  # None where it is unknown, or is to be detected
    target_language: str | None = None
    options: dict[str, Any] = field(default_factory=dict)  # for the translator
    format: str | None = None
    encoding: str | None = None
    overwrite: bool = False
    skip_finished: bool = False
    jsonl: bool = False
    cue_by_cue: bool = False
    reflow: bool = False
    syntax: str | None = None
    fields: Sequence[str] = ()
    skip_fields: Sequence[str] = ()
    bilingual: bool = False
    project_memory: bool = True

    def __post_init__(self) -> None:
        if self.encoding is not None:
            check_encoding(self.encoding)
        if self.format is not None and self.format not in list(FORMATS):
            raise OptionError(f"`format` must be one of {', '.join(FORMATS)}")
        if self.jsonl and (self.reflow or self.bilingual):
            raise OptionError(
                "`jsonl` has a result for each line: leave out `reflow` and `bilingual`"
            )
        for name, patterns in (("fields", self.fields), ("skip_fields", self.skip_fields)):
            if not isinstance(patterns, list | tuple) or not all(type(p) is str for p in patterns):
                raise OptionError(f"`{name}` must be a list of strings")
        if self.syntax is not None:
            from beamlet.documents.messages.syntaxes import named

            named(str(self.syntax))

    @classmethod
    def of(cls, translator: Translator, keywords: Mapping[str, Any]) -> Self:
        """A bad keyword stops the call here, before anything is read or written."""
        own = {*cls.__dataclass_fields__} - {"source_language", "target_language", "options"}
        settings = {k: v for k, v in keywords.items() if k in own and v is not None}
        options = given_options({k: v for k, v in keywords.items() if k not in own})
        options.setdefault("scores", bool(settings.get("jsonl")))  # no other file shows them
        translator.translate_segments([], **options)
        source, target = translator.languages_of(options)
        return cls(source_language=source, target_language=target, options=options, **settings)

    def context(self, format: str, name: str, warn: Callable[[int, str], None]) -> Context:
        """Refuses the settings that would be lost on this format, or ruin it."""
        if format != TEXT and self.jsonl:
            raise OptionError(f"`jsonl` is for plain text, and {name} is {format}")
        if format != TEXT and self.options.get("raw"):
            raise OptionError(f"`raw` would lose the markup of {name}, which is {format}")
        if self.bilingual and not FORMATS[format].can_show_source:
            raise OptionError(f"`bilingual` is not for {format}, which {name} is")
        return Context(
            self.source_language,
            self.target_language,
            name=name,
            jsonl=self.jsonl,
            reflow=self.reflow,
            syntax=self.syntax,
            protect=self.options.get("protect", ()),
            fields=self.fields,
            skip_fields=self.skip_fields,
            bilingual=self.bilingual,
            cue_by_cue=self.cue_by_cue,
            warn=warn,
        )
