"""JSON values, each with its place in the file."""

import json
import re
from dataclasses import dataclass, field

from beamlet.documents.document import MalformedError
from beamlet.documents.editing.inline import MAX_NESTING
from beamlet.documents.editing.source import Source
from beamlet.ranges import Range

MAX_VALUES = 500_000

_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_TOKEN = re.compile(_STRING + r'|[\[\]{}]|[^\s"\[\]{},:]+')
_SURROGATE = re.compile("[\ud800-\udfff]")
_TOO_DEEP = f"values are nested deeper than the limit of {MAX_NESTING}"


@dataclass(slots=True)
class JsonValue:
    span: Range
    key: str | int  # its name in an object, or its index in an array
    start: int  # where its name begins, if it has one
    bracket: str = ""  # the one that opens an object or array
    text: str | None = None  # of a string
    members: "list[JsonValue]" = field(default_factory=list)

    def by_key(self) -> "dict[str | int, JsonValue]":
        return {member.key: member for member in self.members}


def parse_json(source: Source) -> JsonValue:
    if sum(map(re.sub(_STRING, "", source.text).count, ",[{")) > MAX_VALUES:
        raise MalformedError(None, f"more values than the limit of {MAX_VALUES:,}")
    try:
        json.loads(source.text, parse_int=len, object_pairs_hook=len)  # only to check the syntax
    except json.JSONDecodeError as error:
        raise MalformedError(error.lineno, f"not valid JSON: {_explain(error)}") from error
    except RecursionError as error:
        raise MalformedError(None, _TOO_DEEP) from error
    return _read_values(source)


def string_of(source: Source, value: JsonValue) -> str:
    if _SURROGATE.search(value.text or ""):
        line = source.line_at(value.span.start)
        raise MalformedError(line, "half of a surrogate pair, which is not a character")
    return value.text or ""


def _read_values(source: Source) -> JsonValue:
    unclosed = [JsonValue(Range(0, 0), "", 0, "[")]
    name: re.Match[str] | None = None
    for token in _TOKEN.finditer(source.text):
        parent = unclosed[-1]
        if token[0] in ("]", "}"):
            unclosed.pop().span = Range(parent.span.start, token.end())
        elif parent.bracket == "{" and not name:
            name = token
        else:
            key = json.loads(name[0]) if name else len(parent.members)
            value = JsonValue(Range(*token.span()), key, (name or token).start())
            parent.members.append(value)
            name = None
            if token[0].startswith('"'):
                value.text = json.loads(token[0])
            elif token[0] in ("[", "{"):
                value.bracket = token[0]
                unclosed.append(value)
            if len(unclosed) - 1 > MAX_NESTING:
                raise MalformedError(source.line_at(token.start()), _TOO_DEEP)
    return unclosed[0].members[0]


def _explain(error: json.JSONDecodeError) -> str:
    if error.doc.startswith(("//", "/*"), error.pos):
        return "comments are not allowed"
    if error.doc.startswith(("]", "}"), error.pos) and error.doc[: error.pos].rstrip()[-1:] == ",":
        return "a comma before a closing bracket"
    return error.msg[0].lower() + error.msg[1:].removesuffix(" at").removesuffix(" starting")
