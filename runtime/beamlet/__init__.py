"""Offline neural translation for CPUs. What `__all__` names keeps working in every release."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from beamlet.errors import (
    BeamletError,
    BundleError,
    CancelledError,
    DeviceError,
    InputError,
    OptionError,
    OutputError,
    TooLongError,
)
from beamlet.results import Alignment, MemoryMatch, Translation, TranslationWarning

if TYPE_CHECKING:
    from beamlet.classifier import Classification, Classifier
    from beamlet.driver.files import translate_file, translate_files
    from beamlet.driver.report import FileReport
    from beamlet.driver.strings import DocumentTranslation, DocumentWarning, translate_document
    from beamlet.engine.workers import Workers
    from beamlet.models.installation import InstallProgress
    from beamlet.models.management import add_model, list_models, remove_model
    from beamlet.models.model_index import CatalogueModel
    from beamlet.models.store import InstalledModel
    from beamlet.options import Options
    from beamlet.project.discovery import propose_project
    from beamlet.project.sync import SyncReport, sync
    from beamlet.resources.glossary import Glossary
    from beamlet.resources.memory import Memory
    from beamlet.translator import Translator

__all__ = [
    "Alignment",
    "BeamletError",
    "BundleError",
    "CancelledError",
    "CatalogueModel",
    "Classification",
    "Classifier",
    "DeviceError",
    "DocumentTranslation",
    "DocumentWarning",
    "FileReport",
    "Glossary",
    "InputError",
    "InstallProgress",
    "InstalledModel",
    "Memory",
    "MemoryMatch",
    "OptionError",
    "Options",
    "OutputError",
    "SyncReport",
    "TooLongError",
    "Translation",
    "TranslationWarning",
    "Translator",
    "Workers",
    "add_model",
    "list_models",
    "propose_project",
    "remove_model",
    "sync",
    "translate_document",
    "translate_file",
    "translate_files",
]

# Imported on first use, so that training and `--help` do not wait for onnxruntime.
_HOMES = {
    "CatalogueModel": "beamlet.models.model_index",
    "Classification": "beamlet.classifier",
    "Classifier": "beamlet.classifier",
    "DocumentTranslation": "beamlet.driver.strings",
    "DocumentWarning": "beamlet.driver.strings",
    "FileReport": "beamlet.driver.report",
    "Glossary": "beamlet.resources.glossary",
    "InstallProgress": "beamlet.models.installation",
    "InstalledModel": "beamlet.models.store",
    "Memory": "beamlet.resources.memory",
    "SyncReport": "beamlet.project.sync",
    "sync": "beamlet.project.sync",
    "propose_project": "beamlet.project.discovery",
    "Options": "beamlet.options",
    "Translator": "beamlet.translator",
    "Workers": "beamlet.engine.workers",
    "add_model": "beamlet.models.management",
    "list_models": "beamlet.models.management",
    "remove_model": "beamlet.models.management",
    "translate_document": "beamlet.driver.strings",
    "translate_file": "beamlet.driver.files",
    "translate_files": "beamlet.driver.files",
}

if not TYPE_CHECKING:  # or type checkers would accept any name

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'beamlet' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)
