"""Flags and streams that several commands share."""

import errno
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import click

from beamlet.errors import InputError, OutputError
from beamlet.io.atomic import replacing
from beamlet.io.decoding import CHUNK_BYTES, read_chunks

Command = TypeVar("Command", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)
STANDARD = Path("-")
STDIN = Path("<stdin>")


def flags(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


model_flag = click.option(
    "-m",
    "--model",
    type=PATH,
    help="A bundle, or an installed model's name. Without it, --from and --to choose; without "
    "those, it is the bundled English to French model.",
)
device_flags = flags(
    click.option("--threads", type=int, help="How many cores to use. The default is all."),
    click.option("--device", type=click.Choice(["cpu", "cuda", "auto"]), default="cpu"),
)
encoding_flag = click.option(
    "--encoding", default="utf-8", help="Of the input, if it is neither UTF-8 nor marked by a BOM."
)
from_flag = click.option(
    "--from", "source_language", metavar="CODE", help="The source language, such as de, or auto."
)
to_flag = click.option("--to", metavar="CODE", help="The target language, such as fr or pt-BR.")
columns_flag = click.option(
    "--columns", metavar="A,B", help="A table's source and target, by name or number from 1."
)
no_memory_flag = click.option(
    "--no-memory",
    "project_memory",
    flag_value=False,
    default=True,
    help="Do not follow the translations that people have made in existing catalogs.",
)
length_penalty_flag = click.option(
    "--length-penalty", type=float, help="Alpha, in score = log-probability / length ^ alpha."
)
beam_size_flag = click.option("--beam-size", type=int, help="1 is greedy search.")


def input_chunks(path: Path) -> Iterator[bytes]:
    return _stdin_chunks() if path in (STANDARD, STDIN) else read_chunks(path)


def _stdin_chunks() -> Iterator[bytes]:
    """Whatever has arrived, without waiting for a buffer to fill."""
    try:
        while chunk := sys.stdin.buffer.read1(CHUNK_BYTES):  # type: ignore[union-attr]
            yield chunk
    except (OSError, AttributeError) as error:  # sys.stdin is None where it is closed
        raise InputError("cannot read the standard input") from error


@contextmanager
def open_output(path: Path | None) -> Iterator[BinaryIO]:
    if path is not None and path != STANDARD:
        with replacing(path) as file:
            yield file
        return
    try:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        if sys.platform == "win32" and error.errno == errno.EINVAL:  # its word for a closed pipe
            raise BrokenPipeError from error
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the final flush
        raise OutputError(f"cannot write the standard output: {error.strerror}") from error


def echo(text: str) -> None:
    """Print in UTF-8, as translations are: a legacy code page cannot hold every name or path."""
    with open_output(None) as sink:
        sink.write(f"{text}\n".encode(errors="backslashreplace"))
