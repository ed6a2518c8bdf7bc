"""A glossary that can be read from a file."""

import os
from pathlib import Path
from typing import Self

from beamlet.errors import InputError
from beamlet.io.table_headers import Languages
from beamlet.resources.pairs import read_plain_pairs
from beamlet.text.glossary import Termbase


class Glossary(Termbase):
    """Source terms and the translations that they must get. A term may map to itself.

    A term in lower case matches in any case. One with a capital matches only as it is written,
    or in capitals throughout, so that "US" leaves "us" alone.
    """

    @classmethod
    def from_file(
        cls,
        path: str | os.PathLike[str],
        encoding: str = "utf-8",
        *,
        languages: Languages = (None, None),
        columns: str | None = None,
    ) -> Self:
        """Read a table, a catalog or TMX. `columns` ("1,3") or the `languages` choose the sides."""
        terms: dict[str, str] = {}
        for source, target in read_plain_pairs(Path(path), encoding, languages, columns):
            if not source or not target:
                raise InputError(
                    f"{path}: the term {source or target!r} has an empty cell beside it"
                )
            if terms.setdefault(source, target) != target:
                raise InputError(f"{path}: {source!r} is both {terms[source]!r} and {target!r}")
        return cls(terms)
