"""The `beamlet` command. Each subcommand is imported only when it is run."""

import io
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

import click

from beamlet.cli.wording import with_flags
from beamlet.errors import BeamletError

# With their summaries, so that the list of commands needs neither onnxruntime nor torch.
_COMMANDS = {
    "translate": "Translate text, documents, tables or an app's messages.",
    "sync": "Bring all of a project's translations up to date.",
    "init": "Propose a beamlet.toml for sync.",
    "evaluate": "Score a bundle or translations with sacreBLEU; compare and tune.",
    "explain": "Show the search for one sentence, as a web page.",
    "classify": "Label each line of a text.",
    "score": "Rate given translations with a model.",
    "serve": "Answer JSON requests on stdin or, with --http, a web page and an API.",
    "models": "Add, list and remove installed models.",
    "info": "Describe a bundle and this machine's providers.",
}
_EXTRAS = {
    "train": "Train a recurrent model (needs the train extra).",
    "export": "Turn a model into a bundle (needs the convert extra).",
}
_INTERRUPTED = 130
_BROKEN_PIPE = 141


class _Beamlet(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_COMMANDS, *_EXTRAS]

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list((_COMMANDS | _EXTRAS).items()))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command: click.Command | None = None
        if cmd_name in _COMMANDS:
            command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        elif cmd_name in _EXTRAS:
            from importlib.metadata import entry_points

            ctx.invoked_subcommand = cmd_name  # for the message, should the import fail
            command = entry_points(group="beamlet.commands")[cmd_name].load()
        return command

    def invoke(self, ctx: click.Context) -> Any:
        _print_in_utf8()
        with suppress(ValueError):  # only the main thread may set a handler
            signal.signal(signal.SIGTERM, _exit_cleanly)
        try:
            return super().invoke(ctx)
        except BeamletError as error:
            command = self.get_command(ctx, ctx.invoked_subcommand or "")
            raise click.ClickException(with_flags(str(error), command)) from error
        except click.UsageError as error:
            error.ctx = None  # one line, without the usage text
            raise
        except ModuleNotFoundError as error:
            name = ctx.invoked_subcommand
            if name not in _EXTRAS:
                raise
            raise click.ClickException(
                f"`beamlet {name}` needs {error.name}. In Beamlet's folder, run: "
                f'pip install ".[{name}]"'
            ) from error
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the final flush
            sys.exit(_BROKEN_PIPE)
        except KeyboardInterrupt:
            sys.exit(_INTERRUPTED)


def _print_in_utf8() -> None:
    """As translations are written: a legacy code page cannot hold every name or path."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _exit_cleanly(number: int, frame: object) -> None:
    """Unwind, so that no partial file is left behind."""
    sys.exit(128 + number)


@click.group(cls=_Beamlet, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="beamlet")
def main() -> None:
    """Offline neural translation for CPUs."""
