"""Choosing columns and keys by the user's patterns."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from unicodedata import normalize


def is_chosen(key: str, fields: Sequence[str], skip_fields: Sequence[str]) -> bool:
    return (not fields or matches(key, fields)) and not matches(key, skip_fields)


def matches(key: str, patterns: Sequence[str]) -> bool:
    """A pattern matches a key, its last part, or any key above it: `menu` matches `menu.open`."""
    parts = _loosely(key).split(".")
    names = [parts[-1], *(".".join(parts[: count + 1]) for count in range(len(parts)))]
    wanted = list(map(_loosely, patterns))
    return any(
        name == pattern or fnmatchcase(name, pattern) for pattern in wanted for name in names
    )


def _loosely(name: str) -> str:
    return " ".join(normalize("NFC", name).casefold().split())
