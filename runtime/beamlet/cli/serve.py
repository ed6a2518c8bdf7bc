"""`beamlet serve`: one long-lived process that answers lines of JSON, or HTTP."""

import sys
import threading
import webbrowser
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from beamlet.cli import common
from beamlet.server.json_lines import answer_lines
from beamlet.server.per_pair import Resources
from beamlet.server.settings import Settings
from beamlet.translator import Translator

_POSITIVE = click.IntRange(min=1)


def _http_flag(name: str, help: str, **details: Any) -> Callable[[Any], Any]:
    default = getattr(Settings, name.removeprefix("--").replace("-", "_"))
    return click.option(name, default=default, show_default=bool(default), help=help, **details)


_http_flags = common.flags(
    click.option("--http", is_flag=True, help="Serve a web page and LibreTranslate's API."),
    click.option("--open", "opens_page", is_flag=True, help="The same, and open the page."),
    _http_flag("--host", "The address to listen on."),
    _http_flag("--port", "0 takes a free one.", type=click.IntRange(0, 65535)),
    _http_flag("--api-key", "What clients must send.", envvar="BEAMLET_API_KEY", show_envvar=True),
    _http_flag("--no-api-key", "Let other machines in without a key.", is_flag=True),
    _http_flag("--allow-origin", "A site whose pages may use it, or *.", multiple=True),
    _http_flag("--allow-host", "A name that it answers to, as behind a proxy.", multiple=True),
    _http_flag("--max-models", "How many stay loaded."),
    _http_flag("--max-requests", "How many at a time. More get 429.", type=_POSITIVE),
    _http_flag("--max-request-bytes", "A larger request gets 413.", type=_POSITIVE),
    _http_flag("--max-file-bytes", "The same, for a request with a file.", type=_POSITIVE),
)


@click.command()
@common.model_flag
@common.from_flag
@common.to_flag
@click.option("--memory", multiple=True, metavar="[PAIR=]PATH", help="As in en-fr=fr.po. Repeats.")
@click.option("--glossary", multiple=True, metavar="[PAIR=]PATH", help="The same, for terms.")
@common.device_flags
@_http_flags
def serve(
    model: Path | None,
    source_language: str | None,
    to: str | None,
    memory: tuple[str, ...],
    glossary: tuple[str, ...],
    threads: int | None,
    device: str,
    http: bool,
    opens_page: bool,
    **http_settings: Any,
) -> None:
    """Read a request from each line of stdin, and write each answer as a line of stdout.

    \b
    {"id": 1, "text": "Hello.", "options": {"beam_size": 2}}
    {"id": 2, "texts": ["Yes.", "No."], "from": "en", "to": "de"}
    {"id": 3, "text": "<p>Thank <b>you</b>.</p>", "format": "html"}
    {"cancel": 2}

    With --http, offer every installed model on a web page, and to LibreTranslate's clients.
    """
    if http or opens_page:
        if source_language or to:
            raise click.UsageError("with --http, each request names its own languages")
        shared: dict[str, Any] = {
            "threads": threads,
            "device": device,
            "memory": memory,
            "glossary": glossary,
        }
        _serve_http(Settings(model=model, **shared | http_settings), opens_page)
        return
    for name in http_settings:
        if click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"--{name.replace('_', '-')} needs --http")
    translator = Translator(
        model, source=source_language, target=to, threads=threads, device=device
    )
    resources = Resources(glossary, memory, translator.languages_of({}))
    with common.open_output(None) as sink:
        answer_lines(translator, sys.stdin.buffer, sink, resources)


def _serve_http(settings: Settings, opens_page: bool) -> None:
    try:
        from beamlet.server.listening import listening
    except ModuleNotFoundError as error:
        raise click.ClickException(
            f'--http needs {error.name}. In Beamlet\'s folder, run: pip install ".[http]"'
        ) from error
    with listening(settings) as server:
        click.echo(f"Listening on {server.url}", err=True)
        if opens_page:  # some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.run()
