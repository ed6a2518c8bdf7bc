from importlib import import_module
from pathlib import Path

import pytest
from tests.support.played import PlayedTranslator

CONFIG = """source = "en"
targets = ["fr"]

[[files]]
input = "{}"
output = "{}"
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Sets a project up in the current folder. Its model writes capitals, and lists its input."""
    monkeypatch.chdir(tmp_path)
    module, translator = import_module("beamlet.project.sync"), PlayedTranslator()
    monkeypatch.setattr(module, "Translator", lambda *paths, **settings: translator)
    monkeypatch.setattr(module, "require_routes", lambda source, targets: None)

    def set_up(source, output, files=(), more=""):
        for name, text in {
            "beamlet.toml": CONFIG.format(source, output) + more,
            **dict(files),
        }.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")
        return translator

    return set_up
