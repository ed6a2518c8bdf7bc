"""Choosing how to read a file, and refusing one that reading as plain text would ruin."""

from pathlib import Path

from beamlet.documents.parsing import FORMATS, format_of
from beamlet.errors import InputError, OutputError
from beamlet.io.decoding import binary_kind
from beamlet.io.paths import is_file

TEXT = "text"

# Files with a syntax of their own, which Beamlet does not read. Extensions that are also language
# codes (.cs, .pl, .sh) are not here, because corpora are named that way.
_UNSUPPORTED = frozenset(
    """
    csv tsv yaml yml toml ini cfg conf properties jsonl ndjson json5 jsonc ipynb xml plist svg
    strings stringsdict xcstrings resx resw rc ts ftl mo qm tmx tbx sdlxliff mqxliff dita rss
    ass ssa sub sbv smi sami ttml dfxp itt scc stl lrc
    pdf rtf doc docm dotx odt ods odp xls xlsx ppt pptx epub idml pages eml
    tex rst adoc asciidoc org mdx rmd qmd
    c cpp h css scss go java js jsx tsx kt php py rb rs swift sql vue svelte
    """.split()  # noqa: SIM905
)


def choose_format(path: Path, head: bytes, given: str | None, encoding: str | None) -> str:
    """The format of a file that starts with `head`. One that is `given` is never refused."""
    if given:
        return given
    format, extension = format_of(path, head), path.suffix.lower()
    if format is None and extension[1:] in _UNSUPPORTED:
        raise _refusal(path, f"Beamlet cannot translate this kind of {extension} file")
    if not (format and FORMATS[format].is_binary) and (kind := binary_kind(head, encoding)):
        raise _refusal(path, f"this is {kind}")
    return format or TEXT


def check_output_name(output: Path, format: str) -> None:
    """For a format that was not named: an output's extension converts nothing.

    Lines of text may be saved under any name, but not over a catalog that has translations.
    """
    named = format_of(output)
    if named is None or named == format:
        return
    if format != TEXT or (FORMATS[named].is_bilingual and is_file(output)):
        raise OutputError(
            f"{output} is named like a {named} file, but the input is read as {format}; "
            "choose another name, or say what the input is with --format"
        )


def _refusal(path: Path, reason: str) -> InputError:
    return InputError(
        f"{path}: {reason}. The formats are {', '.join([TEXT, *FORMATS])}; "
        f"--format {TEXT} reads any file as plain lines"
    )
