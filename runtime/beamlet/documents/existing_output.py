"""What an output folder already holds: whether a file there is finished, and in what language."""

from contextlib import suppress
from pathlib import Path

from beamlet.documents import parsing
from beamlet.documents.jobs import FileJob
from beamlet.documents.output_record import Ledger
from beamlet.documents.reading import read_document, read_output
from beamlet.errors import InputError, OutputError
from beamlet.io.decoding import read_chunks, read_whole
from beamlet.io.paths import is_file
from beamlet.languages.codes import serves
from beamlet.languages.detection import foreign_language


def is_finished(job: FileJob, source: Path, output: Path, ledger: Ledger) -> bool:
    """An output exists only once it is complete, so only its age and language are in question."""
    try:
        if source.stat().st_mtime > output.stat().st_mtime or output.samefile(source):
            return False
    except OSError:
        return False
    if output in ledger:
        return not _listed_as_other(job, output, ledger)
    return not _reads_as_other(job, output)


def refuse_mixing_languages(job: FileJob, output: Path, ledger: Ledger) -> None:
    """A catalog would keep its translations, and only some catalogs name their language."""
    if job.overwrite or not (_listed_as_other(job, output, ledger) and is_file(output)):
        return
    format = parsing.FORMATS.get(_format(job, output))
    if format and format.keeps_translations:
        raise OutputError(
            f"{output} holds translations into {ledger.language_of(output)}, not "
            f"{job.target_language}: choose another output folder, or replace it with --overwrite"
        )


def _listed_as_other(job: FileJob, output: Path, ledger: Ledger) -> bool:
    listed, wanted = ledger.language_of(output), job.target_language
    return bool(listed and wanted and not serves(listed, wanted))


def _reads_as_other(job: FileJob, output: Path) -> bool:
    """For an output that no folder run has listed. In doubt, it is left alone."""
    name, wanted = str(output), job.target_language
    context = parsing.Context(target_language=wanted)
    with suppress(InputError):
        format = _format(job, output)
        if format not in parsing.FORMATS:
            return bool(foreign_language(_head(output).decode(errors="ignore"), wanted))
        if parsing.FORMATS[format].is_bilingual:
            return not _can_be_kept(output, format, context)
        data = read_whole(read_chunks(output), name, parsing.FORMATS[format].max_bytes)
        document = read_document(data, format, name, None, parsing.Context())
        return bool(foreign_language(" ".join(unit.text for unit in document.units), wanted))
    return False


def _can_be_kept(output: Path, format: str, context: parsing.Context) -> bool:
    try:
        read_output(output, format, context)
    except InputError:
        return False
    return True


def _format(job: FileJob, output: Path) -> str:
    return job.format or parsing.format_of(output, _head(output)) or ""


def _head(path: Path) -> bytes:
    return next(read_chunks(path), b"")
