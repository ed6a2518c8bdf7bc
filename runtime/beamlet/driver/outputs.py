"""An output file: what it held when the run began, and replacing it without losing any work."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import Path
from typing import BinaryIO

from beamlet.documents.provenance import Origin, SetAside
from beamlet.driver.record import Listing, Record
from beamlet.driver.settings import Settings
from beamlet.errors import OutputError
from beamlet.io.atomic import is_device, replacing
from beamlet.io.decoding import read_chunks
from beamlet.io.paths import is_file
from beamlet.languages.codes import serves
from beamlet.languages.detection import foreign_language

_WHOLE_FILE = ""
_REPORTED = "reported as stale"  # once it has been, a later edit counts as bringing it up to date


def fingerprint_of(chunks: Iterable[bytes]) -> str:
    """Without CRs, which git adds and removes as it checks a file out."""
    digest = blake2b(digest_size=8)
    for chunk in chunks:
        digest.update(chunk.replace(b"\r", b""))
    return digest.hexdigest()


class Output:
    """With no `record`, it is replaced like any file that a user has named."""

    def __init__(self, path: Path, record: Record | None, settings: Settings) -> None:
        self.path, self.record, self._settings = path, record, settings
        self.language = settings.target_language or ""
        self.fingerprint = self._current_fingerprint()
        listings = record.listings(path) if record else {}
        own = (listing for code, listing in listings.items() if self._is_own_language(code))
        self.listing: Listing | None = listings.get(self.language) or next(own, None)
        self._other_listings = {} if self.listing else listings

    @property
    def is_kept(self) -> bool:
        """Whether there is something in it that must not simply be replaced."""
        return self.fingerprint is not None and not self._settings.overwrite

    def refuse_other_language(self) -> None:
        if self.is_kept and self._other_listings:
            raise OutputError(
                f"{self.path} holds translations into {min(self._other_listings)}, not "
                f"{self.language}: choose another output, or replace it with `overwrite`"
            )

    def standing(self, source: str) -> tuple[bool, list[Origin] | None]:
        """For a format that cannot be merged, and its source's fingerprint.

        Says whether the file is ours to replace. If it is up to date, also gives its record.
        """
        if not (self.is_kept and self.record):
            return True, None
        assert self.fingerprint
        listings = [self.listing] if self.listing else self._other_listings.values()
        origins = [o for listing in listings for version in listing.versions for o in version]
        whole = [origin for origin in origins if origin.key == _WHOLE_FILE]
        same = [origin for origin in whole if origin.translation == self.fingerprint]
        is_ours = bool(same) and all(origin.is_ours for origin in same)
        if not self.listing:
            return is_ours, None
        is_current = bool(whole) and all(origin.source == source for origin in same or whole)
        is_current |= any(
            (o.key, o.source) == (_REPORTED, source) and o.translation != self.fingerprint
            for o in origins
        )
        record = [Origin(_WHOLE_FILE, source, self.fingerprint, is_ours)]
        return is_ours, record if is_current else None

    def may_be_adopted(self) -> bool:
        """A file that is on no record counts as finished where the user says so."""
        if not self._settings.skip_finished or self._other_listings or self.was_recorded:
            return False
        head = next(read_chunks(self.path), b"").decode(errors="replace")
        return "\ufffd" in head[:-1] or not foreign_language(head, self.language or None)

    @property
    def was_recorded(self) -> bool:
        return bool(self.listing and any(self.listing.versions))

    def as_persons(self, source: str) -> list[Origin]:
        return [Origin(_WHOLE_FILE, source, self.fingerprint or "", is_ours=False)]

    def refusal(self, source: str, is_dry_run: bool) -> OutputError:
        if not (self.listing and self.was_recorded):
            return OutputError(
                f"{self.path} may be a person's work, and was left: "
                "replace it with `overwrite`, or keep it with `skip_finished`"
            )
        if not is_dry_run:
            known = [o for version in self.listing.versions for o in version if o.key != _REPORTED]
            self.note([*known, Origin(_REPORTED, source, self.fingerprint or "", is_ours=False)])
        return OutputError(
            f"{self.path} was edited, and its source has changed since: "
            "bring it up to date by hand, or replace it with `overwrite`"
        )

    def note(self, origins: Sequence[Origin], is_multilingual: bool = False) -> None:
        """For an output that stays as it is."""
        versions = self.listing.versions if self.listing else []
        if self.record and versions != [sorted(origins, key=lambda origin: origin.key)]:
            self.record.begin(self.path, self.language, origins, ())
            self.record.confirm(self.path, self.language, is_multilingual)

    @contextmanager
    def replaced(
        self,
        origins: Sequence[Origin],
        set_aside: Sequence[SetAside] = (),
        is_multilingual: bool = False,
    ) -> Iterator[BinaryIO]:
        """`origins` are read when the block ends."""

        def before_renaming() -> None:
            if self.record:
                self.record.begin(self.path, self.language, origins, set_aside)
            if not self._settings.overwrite and self._current_fingerprint() != self.fingerprint:
                raise OutputError(
                    f"{self.path} was saved during the run, and was left: run it again"
                )

        with replacing(self.path, clears_stale=False, before_renaming=before_renaming) as sink:
            yield sink
        if self.record:
            self.record.confirm(self.path, self.language, is_multilingual)

    def _current_fingerprint(self) -> str | None:
        is_regular = is_file(self.path) and not is_device(self.path)
        return fingerprint_of(read_chunks(self.path)) if is_regular else None

    def _is_own_language(self, listed: str) -> bool:
        return not (listed and self.language) or serves(listed, self.language)


def as_ours(source: str, translation: str) -> Origin:
    return Origin(_WHOLE_FILE, source, translation, is_ours=True)
