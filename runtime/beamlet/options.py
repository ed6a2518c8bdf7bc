"""The options of a translation, and how they combine with a bundle's defaults."""

import difflib
import re
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, TypedDict

from beamlet.bundle import Manifest
from beamlet.engine.tokenizers import Tokenizer
from beamlet.errors import OptionError
from beamlet.languages.codes import best_match, serves
from beamlet.search import SearchOptions, StopRule
from beamlet.search.options import MAX_BEAM_SIZE, check_range
from beamlet.text.glossary import Termbase
from beamlet.text.memory.entries import TranslationMemory

MAX_BATCH_SIZE = 4096


class Options(TypedDict, total=False):
    """Keywords of every translating call. What is left out, or None, comes from the bundle."""

    beam_size: int | None
    length_penalty: float | None
    n_best: int | None
    min_length: int | None
    max_length: int | None
    no_repeat_ngram: int | None
    stop: StopRule | None
    exhaustive: bool | None
    suppress: Sequence[str] | None
    prefix: str | None
    source_language: str | None
    to: str | None
    glossary: Termbase | Mapping[str, str] | None
    protect: Sequence[str | re.Pattern[str]] | None
    memory: TranslationMemory | None
    raw: bool | None
    scores: bool | None
    alignments: bool | None
    batch_size: int | None


_SEARCH_FIELDS = {field.name for field in fields(SearchOptions)}
_OF_THE_OUTPUT = {"n_best", "min_length", "max_length", "exhaustive", "suppress"}
_TYPES: dict[str, tuple[Any, str]] = {
    "exhaustive": (bool, "true or false"),
    "scores": (bool, "true or false"),
    "memory": (TranslationMemory, "a Memory"),
    "raw": (bool, "true or false"),
    "alignments": (bool, "true or false"),
    "prefix": (str, "a string"),
    "source_language": (str, "a string"),
    "to": (str, "a string"),
    "stop": (str, "a string"),
    "suppress": (list | tuple, "a list of strings"),
    "protect": (list | tuple, "a list of regular expressions"),
    "glossary": (Termbase | Mapping, "a mapping of terms, or a Glossary"),
}


def given_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set, once their names and types are known to be right."""
    given = {name: value for name, value in options.items() if value is not None}
    for name, value in given.items():
        if name not in Options.__annotations__:
            close = difflib.get_close_matches(name, Options.__annotations__, n=1)
            raise OptionError(f"unknown option {name!r}" + "".join(f"; try {c!r}" for c in close))
        kind, described = _TYPES.get(name, (object, "anything"))
        if not isinstance(value, kind):
            raise OptionError(f"{name} must be {described}, not {value!r}")
    if "batch_size" in given:
        check_range("batch_size", given["batch_size"], 1, MAX_BATCH_SIZE)
    if isinstance(given.get("glossary"), Mapping):
        given["glossary"] = Termbase(given["glossary"])
    if "protect" in given:
        given["protect"] = tuple(map(_pattern, given["protect"]))
    return given


def _pattern(source: object) -> re.Pattern[str]:
    try:
        return re.compile(source)  # type: ignore[call-overload, no-any-return]
    except (re.error, TypeError, RecursionError, OverflowError) as error:
        raise OptionError(f"`protect` takes regular expressions: {source!r}: {error}") from error


def for_first_leg(given: Mapping[str, Any]) -> dict[str, Any]:
    """A pivot's English is not shown, so options that shape the output are for the second leg."""
    return {name: value for name, value in given.items() if name not in _OF_THE_OUTPUT}


def search_options(
    given: Mapping[str, Any], defaults: SearchOptions, tokenizer: Tokenizer
) -> SearchOptions:
    """A default gives way where it would contradict what the caller asked for."""
    changes = {name: value for name, value in given.items() if name in _SEARCH_FIELDS}
    n_best, longest = given.get("n_best"), given.get("max_length")
    if isinstance(n_best, int) and defaults.beam_size < n_best <= MAX_BEAM_SIZE:
        changes.setdefault("beam_size", n_best)
    if isinstance(longest, int):
        changes["max_length_ratio"] = None
        changes.setdefault("min_length", min(defaults.min_length, longest))
    suppressed = [i for text in given.get("suppress", ()) for i in _piece_ids(text, tokenizer)]
    if not given.get("raw"):
        suppressed.append(tokenizer.unknown_id)  # it would be a hole in the text
    return replace(defaults, **changes, suppressed_ids=tuple(suppressed))


def _piece_ids(text: object, tokenizer: Tokenizer) -> set[int]:
    """A piece as results show it, or a word that is a single piece."""
    if not isinstance(text, str):
        raise OptionError(f"suppress takes strings, not {text!r}")
    as_word = tokenizer.encode_target(f" {text}")
    ids = {tokenizer.find_piece(text), as_word[0] if len(as_word) == 1 else None}
    if ids == {None}:
        pieces = " ".join(map(tokenizer.piece, as_word))
        raise OptionError(f"cannot suppress {text!r}, which is not one piece: it is {pieces}")
    return {i for i in ids if i is not None}


def language_tag(to: str | None, manifest: Manifest) -> tuple[int, ...]:
    """The source id that selects the target language, for the models that have several."""
    tags = manifest.tokenizer.language_tags
    if to is not None and (tag := to if to in tags else best_match(tags, to)):
        return (tags[tag],)
    if len(tags) > 1:
        raise OptionError(f"choose this model's target language with `to`: {', '.join(tags)}")
    if to is not None and not serves(manifest.target_language, to):
        only = manifest.target_language or "the language that it was trained on"
        raise OptionError(f"this model cannot translate to {to!r}, only to {only}")
    return tuple(tags.values())
