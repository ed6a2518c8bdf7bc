"""Results as lines of JSON."""

import json
from typing import Any

from beamlet.results import Translation


def as_json(result: Translation) -> dict[str, Any]:
    return {
        "text": result.text,
        "score": result.score,
        "tokens": result.tokens,
        "warnings": [warning._asdict() for warning in result.warnings],
        "alternatives": [as_json(alternative) for alternative in result.alternatives],
        "sentences": [pair._asdict() for pair in result.sentences],
        "alignments": [pair._asdict() for pair in result.alignments],
        "detected_language": result.detected_language,
        "match": result.match._asdict() if result.match else None,
    }


def as_json_line(result: Translation) -> str:
    return json_line(as_json(result))


def json_line(value: object) -> str:
    """Readable, but with nothing in it that any reader takes for the end of a line."""
    line = json.dumps(value, ensure_ascii=False)
    for line_end in "\x85\u2028\u2029":
        line = line.replace(line_end, f"\\u{ord(line_end):04x}")
    return line
