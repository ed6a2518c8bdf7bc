"""Regular expressions that are compiled on first use: most runs need few of them."""

from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    import regex


def lazy(source: str) -> "regex.Pattern[str]":
    """Has the methods of `regex.compile(source)`."""
    return cast("regex.Pattern[str]", _LazyPattern(source))


class _LazyPattern:
    def __init__(self, source: str) -> None:
        self._source = source

    def __getattr__(self, name: str) -> Any:
        import regex

        method = getattr(regex.compile(self._source), name)
        setattr(self, name, method)  # later calls do not come through here
        return method
