"""Choosing how to read a file, and refusing one that reading as plain text would ruin."""

import re
from pathlib import Path

from beamlet.documents.registry import FORMATS, TEXT, format_of
from beamlet.driver.settings import Settings
from beamlet.errors import InputError, OutputError
from beamlet.io.decoding import binary_kind, read_chunks
from beamlet.io.paths import size_of

# Files with a syntax of their own, which Beamlet does not read. Extensions that are also language
# codes (.cs, .pl, .sh) are not here, because corpora are named that way.
_UNSUPPORTED = frozenset(
    """
    toml ini cfg conf json5 jsonc ipynb xml plist svg strings stringsdict resx resw rc ts ftl mo qm
    tmx tbx dita rss ass ssa sub sbv smi sami ttml dfxp itt scc stl lrc
    rtf doc docm dotx odt ods odp xls xlsx ppt idml pages eml tex rmd qmd
    c cpp h css scss go java js jsx tsx kt php py rb rs swift sql vue svelte
    """.split()  # noqa: SIM905
)
_MOSTLY_PROSE = frozenset({"rst", "adoc", "asciidoc", "org"})
_JSON = re.compile(
    rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"(?:[^"\\\n]|\\.)*"\s*:|\s*\[\s*"[^"\n]*"\s*[,\]]'
)
_CATALOG = re.compile(rb'(?m)^msgid +"|\A\s*<\?xml|<(?:xliff|resources|TS)[\s>]')


def choose_format(path: Path, head: bytes, settings: Settings) -> str:
    """The format of a file that starts with `head`. One that the user names is never refused."""
    if settings.format:
        return settings.format
    format, extension = format_of(path, head), path.suffix.lower()
    if format is None and extension[1:] in _UNSUPPORTED | _MOSTLY_PROSE:
        advice = '; `format="text"` reads its lines, markup and all' * (
            extension[1:] in _MOSTLY_PROSE
        )
        raise _refusal(path, f"Beamlet cannot translate this kind of {extension} file", advice)
    if not (format and FORMATS[format].is_binary) and (
        kind := binary_kind(head, settings.encoding)
    ):
        raise _refusal(path, f"this is {kind}")
    if format is None and _JSON.match(head):
        raise InputError(
            f'{path} holds JSON: say whether it is a catalog, with `format="json"`, '
            'or records, with `format="jsonl"` and `fields`'
        )
    if format is None and _CATALOG.search(head, 0, 2000):
        raise InputError(f"{path} holds a catalog or XML: say which kind with `format`")
    return format or TEXT


def check_output_name(output: Path, format: str, settings: Settings) -> None:
    """An output's extension converts nothing, and nothing but a catalog replaces one."""
    has_content = bool(size_of(output))
    named = format_of(output, next(read_chunks(output), b"") if has_content else b"")
    if FORMATS[format].converts_to and output.suffix.lower() not in (
        "",
        *FORMATS[format].converts_to,
    ):
        kinds = " or ".join(FORMATS[format].converts_to)
        raise OutputError(f"{output}: the text of a {format} file is written as {kinds}")
    if named in (None, TEXT, format) or FORMATS[format].converts_to:
        return
    assert named
    if FORMATS[named].is_catalog and has_content and not settings.overwrite:
        is_earlier_result = settings.jsonl and next(read_chunks(output)).startswith(b'{"text": ')
        if not is_earlier_result:
            raise OutputError(
                f"{output} is named like a {named} file, but the input is read as {format}; "
                "say what the input is with `format`, or replace the file with `overwrite`"
            )
    if format != TEXT and not settings.format:
        raise OutputError(
            f"{output} is named like a {named} file, but the input is read as {format}; "
            "choose another name, or say what the input is with `format`"
        )


def output_suffix(source: Path) -> str:
    """That of its translation, where nobody has named one."""
    format, suffix = FORMATS.get(format_of(source) or ""), source.suffix
    if format and format.converts_to:
        return format.converts_to[0]
    return ".po" if suffix.lower() == ".pot" else suffix


def _refusal(path: Path, reason: str, advice: str = "") -> InputError:
    return InputError(f"{path}: {reason}. The formats are {', '.join(FORMATS)}{advice}")
