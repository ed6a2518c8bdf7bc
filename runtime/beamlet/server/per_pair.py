"""The glossaries and memories that a server is started with, for each pair of languages."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from beamlet.errors import OptionError
from beamlet.languages.codes import normalise, serves
from beamlet.resources.glossary import Glossary
from beamlet.resources.memory import Memory

_Languages = tuple[str | None, str | None]
_FOR_PAIR = re.compile(r"([a-z]{2,3}(?:-[A-Z]\w+)?)-([a-z]{2,3}(?:-[A-Z]\w+)?)=(.+)")


class Resources:
    """Each is named as `en-fr=terms.tsv`.

    The pair may be left out where the server has just one.
    """

    def __init__(
        self,
        glossaries: Sequence[str] = (),
        memories: Sequence[str] = (),
        only: _Languages = (None, None),
    ) -> None:
        self._options: defaultdict[_Languages, dict[str, Any]] = defaultdict(dict)
        for languages, (path, *others) in _by_pair(glossaries, only).items():
            if others:
                raise OptionError(f"{path} and {others[0]} are glossaries for the same languages")
            self._options[languages]["glossary"] = Glossary.from_file(path, languages=languages)
        for languages, paths in _by_pair(memories, only).items():
            self._options[languages]["memory"] = Memory.from_files(paths, languages=languages)

    def options_for(self, source: str | None, target: str | None) -> dict[str, Any]:
        for (own_source, own_target), options in self._options.items():
            if source and target and serves(own_source, source) and serves(own_target, target):
                return dict(options)
        return {}


def _by_pair(given: Sequence[str], only: _Languages) -> dict[_Languages, list[Path]]:
    paths: defaultdict[_Languages, list[Path]] = defaultdict(list)
    for text in given:
        if named := _FOR_PAIR.fullmatch(text):
            paths[normalise(named[1]), normalise(named[2])].append(Path(named[3]))
        elif all(only):
            paths[only].append(Path(text))
        else:
            raise OptionError(f"say which languages {text} is for, as in en-fr={text}")
    return paths
