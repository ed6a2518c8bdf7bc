"""What models are called in the store, and how a pair of languages is written."""

import re
from pathlib import Path

from beamlet.bundle.manifest import Manifest
from beamlet.bundle.storage import SINGLE_FILE_SUFFIX
from beamlet.errors import OptionError
from beamlet.languages.codes import normalise, normalise_stored
from beamlet.models.store import BUNDLED

_NAME = re.compile(r"\w([\w.+-]{0,98}\w)?")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def check_name(name: str) -> str:
    """A name is that of a folder, on whichever system the store is copied to."""
    is_taken = name.lower() == BUNDLED or name.lower().endswith(SINGLE_FILE_SUFFIX)
    if is_taken or not _NAME.fullmatch(name) or _WINDOWS_DEVICE.fullmatch(name):
        raise OptionError(
            f"a model cannot be called {name!r}: choose a name with --name, such as legal-de-en"
        )
    return name


def name_from_location(location: str) -> str:
    """The last part of a path or a hub name."""
    path = Path(location).resolve()
    return re.sub(r"[^\w.+]+", "-", path.stem if path.is_file() else path.name).strip("-.+")


def name_with_languages(name: str, manifest: Manifest) -> str:
    """One checkpoint can give several models: `t5-small-en-de` and `t5-small-en-fr`."""
    if manifest.task == "summarization":
        return f"{name}-summary"
    source, target = map(normalise_stored, (manifest.source_language, manifest.target_language))
    if not (source and target):
        return name
    pair = re.sub(r"\W+", "-", f"{source}-{target}")
    if _letters(name) == _letters(pair):
        return pair  # Mozilla's `enfr`
    return name if name.lower().endswith(f"-{pair.lower()}") else f"{name}-{pair}"


def parse_pair(text: str) -> tuple[str, str] | None:
    """`de-fr` or `zh-Hant-en`. None for what does not start with a language, such as `t5-small`."""
    parts = text.split("-")
    if not re.fullmatch(r"[A-Za-z]{2,3}([-_]\w+)*", text) or not _code(parts[0]):
        return None
    splits = [("-".join(parts[:i]), "-".join(parts[i:])) for i in range(1, len(parts))]
    readings = [(source, target) for source, target in splits if _code(source) and _code(target)]
    if len(readings) > 1:  # en-pt-BR could end in Breton, but a region is written in capitals
        readings = [reading for reading in readings if reading[1][:2].islower()] or readings
    if len(readings) != 1:
        raise OptionError(
            f"cannot read {text!r} as a pair of languages: write it as in de-fr or en-pt-BR"
        )
    return normalise(readings[0][0]), normalise(readings[0][1])


def _code(text: str) -> str | None:
    try:
        return normalise(text)
    except OptionError:
        return None


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()
