"""A file's bytes -> its document, with the translations that an earlier output holds."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from beamlet.documents import parsing
from beamlet.documents.editing.source import Source
from beamlet.documents.parsing import FORMATS, Context, Document
from beamlet.errors import InputError
from beamlet.io.decoding import decode_declared, read_chunks, read_whole
from beamlet.io.paths import identity, is_file


def read_document(
    data: bytes, format: str, name: str, encoding: str | None, context: Context
) -> Document[str] | Document[bytes]:
    if FORMATS[format].is_binary:
        return parsing.parse_binary(data, format, name, context)
    declared = parsing.declared_charset(data, format)
    text = decode_declared(data, name, encoding, declared, partial(context.warn, 1))
    return parsing.parse_document(text, format, name, context)


def read_output(output: Path, format: str, context: Context) -> Source | None:
    """An existing output, unless it is blank. One in another language is an error."""
    name = str(output)
    data = read_whole(read_chunks(output), name, FORMATS[format].max_bytes)
    text = decode_declared(data, name, None, parsing.declared_charset(data, format))
    return parsing.read_existing(text, format, name, context) if text.strip() else None


def with_existing(context: Context, format: str, source: Path, output: Path | None) -> Context:
    """`context`, with what `output` holds if the format can keep that."""
    if not (FORMATS[format].keeps_translations and output and is_file(output)):
        return context
    if identity(output) == identity(source):
        return context
    try:
        return replace(context, existing=read_output(output, format, context))
    except InputError as error:
        problem = str(error).partition("; name the")[0]  # --encoding is for the input alone
        raise InputError(
            f"{problem}. Its translations cannot be kept: mend it, choose another output, "
            "or replace it with --overwrite"
        ) from error
