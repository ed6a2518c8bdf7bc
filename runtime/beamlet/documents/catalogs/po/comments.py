"""The comments above an entry: its flags, and whose each of the other lines is."""

import json
import re
from collections.abc import Sequence

_FLAGS = re.compile(r"^[ \t]*#,(.*)\n?", re.MULTILINE)
_PREVIOUS_OR_END = re.compile(r"^#\||\Z", re.MULTILINE)
_GENERATED_OR_END = re.compile(r"^#[.:,|]|\Z", re.MULTILINE)
_MEMORY_NOTE = re.compile(r"^# Memory, \d+%: .*\n", re.MULTILINE)


def flags_in(comments: str) -> list[str]:
    lines = _FLAGS.findall(comments)
    return [flag.strip() for line in lines for flag in line.split(",") if flag.strip()]


def notes_in(comments: str) -> list[str]:
    """The lines that translators wrote."""
    lines = re.findall(r"#(?!~).*", comments)
    return [line for line in lines if not line.startswith(("#.", "#:", "#,", "#|"))]


def with_flag(comments: str, flag: str, is_set: bool) -> str:
    """All flags go on the last line of flags, which is the only one that msgfmt heeds."""
    if (flag in flags_in(comments)) == is_set:
        return comments
    others = [other for other in flags_in(comments) if other != flag]
    flags = ", ".join(dict.fromkeys([flag] * is_set + others))
    line = f"#, {flags}\n" * bool(flags)
    return _PREVIOUS_OR_END.sub(lambda place: line + place[0], _FLAGS.sub("", comments), count=1)


def with_note(comments: str, note: str) -> str:
    """In place of an earlier one of ours."""
    return _with_lines(_MEMORY_NOTE.sub("", comments), [note] * bool(note))


def with_former(comments: str, translations: Sequence[str]) -> str:
    quoted = (json.dumps(text, ensure_ascii=False) for text in translations if text)
    return _with_lines(comments, [f"Former translation: {text}" for text in quoted])


def merged(template: str, catalog: str) -> str:
    """What the program's source says comes from `template`, and the rest from `catalog`."""
    notes, old = notes_in(catalog), re.findall(r"#\|.*", catalog.replace("#~|", "#|"))
    generated = [line for line in re.findall(r"#(?![~|]).*", template) if line not in notes]
    return "".join(f"{line}\n" for line in [*notes, *generated, *old])


def as_obsolete(comments: str) -> str:
    """Without what came from the program, which no longer has the message."""
    return re.sub(r"(?m)^#\|", "#~|", re.sub(r"(?m)^#[.:].*\n", "", comments))


def _with_lines(comments: str, lines: Sequence[str]) -> str:
    added = "".join(f"# {line}\n" for line in lines if f"# {line}\n" not in comments)
    return _GENERATED_OR_END.sub(lambda place: added + place[0], comments, count=1)
