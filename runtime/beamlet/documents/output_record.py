"""The hidden file in an output folder that lists what Beamlet wrote there, and in what language.

Without it, an earlier output could be told neither from a user's own file nor from a translation
into another language. Each file adds a line when it is done, so a killed run loses nothing.
"""

import json
from contextlib import suppress
from pathlib import Path

from beamlet.errors import OutputError

LEDGER_NAME = ".beamlet-outputs"


class Ledger:
    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / LEDGER_NAME
        self._languages: dict[str, str | None] = {}
        with suppress(OSError):  # a folder that has none yet
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # a line that was cut short
                    name, language = json.loads(line)
                    self._languages[name] = language and str(language)

    def __contains__(self, output: Path) -> bool:
        return self._name(output) in self._languages

    def language_of(self, output: Path) -> str | None:
        return self._languages.get(self._name(output))

    def add(self, output: Path, language: str | None) -> None:
        if output in self and self.language_of(output) == language:
            return
        self._languages[self._name(output)] = language
        try:
            with self._path.open("a", encoding="ascii") as file:
                file.write(json.dumps([self._name(output), language]) + "\n")
        except OSError as error:
            raise OutputError(f"cannot write {self._path}: {error.strerror}") from error

    def _name(self, output: Path) -> str:
        return output.relative_to(self._folder).as_posix()
