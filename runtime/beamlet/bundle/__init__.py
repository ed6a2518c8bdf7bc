"""The bundle format, for the runtime that reads it and the exporter that writes it."""

from beamlet.bundle.manifest import (
    ATTENTION,
    FEATURES,
    FORMAT_VERSION,
    NEXT,
    READER,
    SHORTLIST,
    Manifest,
    Precision,
    StateSpec,
    TokenizerSpec,
)
from beamlet.bundle.storage import (
    DECODER,
    ENCODER,
    GRAPHS,
    MANIFEST,
    SINGLE_FILE_SUFFIX,
    WEIGHTS,
    Bundle,
    check_destination,
    write_bundle,
)

__all__ = [
    "ATTENTION",
    "DECODER",
    "ENCODER",
    "FEATURES",
    "FORMAT_VERSION",
    "GRAPHS",
    "MANIFEST",
    "NEXT",
    "READER",
    "SHORTLIST",
    "SINGLE_FILE_SUFFIX",
    "WEIGHTS",
    "Bundle",
    "Manifest",
    "Precision",
    "StateSpec",
    "TokenizerSpec",
    "check_destination",
    "write_bundle",
]
