"""The library's messages, in the words of the command line."""

import re

import click

_SETTING = re.compile(r'`(?P<name>\w+)(?:="(?P<value>[^"`]*)")?`')


def with_flags(message: str, command: click.Command | None) -> str:
    """Puts --format text for `format="text"`, wherever the command has such a flag."""
    flags = dict(_flags(command)) if command else {}

    def as_flag(setting: re.Match[str]) -> str:
        flag = flags.get(setting["name"])
        return " ".join(filter(None, (flag, setting["value"]))) if flag else setting[0]

    return _SETTING.sub(as_flag, message)


def _flags(command: click.Command) -> list[tuple[str | None, str]]:
    options = (option for option in command.params if isinstance(option, click.Option))
    subcommands = command.commands.values() if isinstance(command, click.Group) else ()
    return [
        *((option.name, max(option.opts, key=len)) for option in options),
        *(flag for subcommand in subcommands for flag in _flags(subcommand)),
    ]
