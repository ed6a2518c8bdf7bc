"""The settings above a page, in YAML or TOML. Its title and its description are prose."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from beamlet.documents.document import MalformedError
from beamlet.documents.editing.edits import Edit
from beamlet.documents.editing.passage import text_edit
from beamlet.documents.editing.source import Source
from beamlet.ranges import Range

# A blank line after `---` makes it a rule, unless a YAML key comes next.
_FRONT_MATTER = re.compile(
    r"(?ms)\A(?:---[ \t]*\n(?=[^\n]|\s*+[\w-]+:\s).*?^(?:---|\.\.\.)|\+\+\+[ \t]*\n.*?^\+\+\+)"
    r"[ \t]*$"
)
_PROSE = ("title", "description", "subtitle", "summary", "linkTitle", "sidebar_label")
_TOML_SETTING = re.compile(
    rf"""(?m)^(?:{"|".join(_PROSE)}) *= *("(?!"")(?:[^"\\\n]|\\.)*+"|'(?!'')[^'\n]*+')|^\["""
)


def end_of_front_matter(text: str) -> int:
    match = _FRONT_MATTER.match(text)
    return match.end() if match else 0


def front_matter_edits(source: Source, end: int) -> list[Edit]:
    """Settings that cannot be parsed, such as a template's, stay as they are."""
    settings = source.text[: max(0, end - len("---"))].rstrip("-.+")
    if any(name in settings for name in _PROSE):
        with suppress(MalformedError, tomllib.TOMLDecodeError):
            return list((_toml if settings.startswith("+") else _yaml)(Source(settings)))
    return []


def _yaml(settings: Source) -> Iterator[Edit]:
    from beamlet.documents.editing.yaml import parse_yaml, write_scalar

    for value in parse_yaml(settings).members or ():
        if value.key in _PROSE and value.text:
            line, end = settings.line_at(value.span.start), "\n" * value.text.endswith("\n")
            yield text_edit(line, value.span, value.text, partial(write_scalar, value, end=end))


def _toml(settings: Source) -> Iterator[Edit]:
    for setting in _TOML_SETTING.finditer(settings.text):
        if not setting[1]:  # what follows belongs to a table
            return
        text, span = tomllib.loads(f"text = {setting[1]}")["text"], Range(*setting.span(1))
        write = partial(json.dumps, ensure_ascii=False)
        yield text_edit(settings.line_at(span.start), span, text, write)
