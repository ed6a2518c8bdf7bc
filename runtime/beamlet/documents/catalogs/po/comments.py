"""The comments above an entry: its flags, and whose each of the other lines is."""

import re

_FLAGS = re.compile(r"^[ \t]*#,(.*)", re.MULTILINE)
_PREVIOUS_OR_END = re.compile(r"^#\||\Z", re.MULTILINE)


def flags_in(comments: str) -> list[str]:
    lines = _FLAGS.findall(comments)
    return [flag.strip() for line in lines for flag in line.split(",") if flag.strip()]


def with_fuzzy(comments: str) -> str:
    """All flags go on the last line of flags, which is the only one that msgfmt heeds."""
    flags = "#, " + ", ".join(dict.fromkeys(["fuzzy", *flags_in(comments)]))
    if lines := list(_FLAGS.finditer(comments)):
        return comments[: lines[-1].start()] + flags + comments[lines[-1].end() :]
    return _PREVIOUS_OR_END.sub(lambda place: f"{flags}\n{place[0]}", comments, count=1)


def merged(template: str, catalog: str) -> str:
    """What the program's source says comes from `template`, and the rest from `catalog`."""
    new, old = (re.findall(r"#(?!~).*", text.replace("#~|", "#|")) for text in (template, catalog))
    notes = [line for line in old if not line.startswith(("#.", "#:", "#,", "#|"))]
    generated = [line for line in new if line not in notes and not line.startswith("#|")]
    lines = [*notes, *generated, *(line for line in old if line.startswith("#|"))]
    return "".join(f"{line}\n" for line in lines)
