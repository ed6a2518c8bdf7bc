"""Every error that Beamlet raises on purpose. Each message is one line, fit to show a user.

A message names a setting by its keyword, as `overwrite` or `format="text"`. The command line puts
its flag there.
"""

import concurrent.futures


class BeamletError(Exception):
    """The base of the family. If it is about one text of a call, `index` is that text's place."""

    index: int | None = None
    _is_one_of_many = False

    def locate(self, index: int, count: int) -> None:
        self.index, self._is_one_of_many = index, count > 1

    def __str__(self) -> str:
        return super().__str__() + f" (the text at index {self.index})" * self._is_one_of_many


class BundleError(BeamletError):
    """A bundle or checkpoint is missing, damaged, too new or of the wrong kind."""


class InputError(BeamletError):
    """A text or file is unreadable, malformed or past a limit."""


class TooLongError(InputError):
    """A text is past a limit."""

    index: int

    def __init__(self, message: str, index: int = 0) -> None:
        super().__init__(message)
        self.index = index


class OutputError(BeamletError):
    """A result cannot be written."""


class OptionError(BeamletError, ValueError):
    """A setting is unknown or out of range."""


class DeviceError(BeamletError):
    """The requested device cannot run the model."""


class CancelledError(BeamletError, concurrent.futures.CancelledError):
    """The work was cancelled, or its translator was closed."""
