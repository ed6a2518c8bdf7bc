"""The bundle format, for the runtime that reads it and the exporter that writes it."""

from beamlet.bundle.manifest import FORMAT_VERSION, Manifest, Precision, StateSpec, TokenizerSpec
from beamlet.bundle.storage import (
    DECODER,
    ENCODER,
    MANIFEST,
    SINGLE_FILE_SUFFIX,
    WEIGHTS,
    Bundle,
    check_destination,
    write_bundle,
)

__all__ = [
    "DECODER",
    "ENCODER",
    "FORMAT_VERSION",
    "MANIFEST",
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
