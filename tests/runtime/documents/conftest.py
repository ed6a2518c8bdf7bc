from concurrent.futures import Future

import pytest
from tests.runtime.documents.formats.helpers import played, shout, tagged


class Shouter:
    """A translator into capitals. With no source language, it detects German by its "der"."""

    def __init__(self, source="en", target="fr"):
        self.source_language, self.target_language = source, target
        self.detects_language = source is None
        self.chooses_models, self.calls = source is None, []

    def detect(self, text):
        return "de" if "der" in text.split() else "en" if "the" in text.split() else None

    def languages_of(self, options):
        source = options.get("source_language") or self.source_language
        return None if source == "auto" else source, options.get("to") or self.target_language

    def sources_for(self, target):
        return ["de", "en", "fr"]

    def translate_segments(self, texts, languages=(), **options):
        languages = languages or [options.get("source_language")] * len(texts)
        languages = list(languages)[: len(texts)]
        self.calls += zip(map(tagged, texts), languages, strict=True)
        return [played(shout, text) for text in texts]

    def submit_segments(self, texts, languages=(), **options):
        future = Future()
        future.set_result(self.translate_segments(texts, languages, **options))
        return future


@pytest.fixture
def shouter():
    return Shouter


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Writes files into the current folder, which is a new one."""
    monkeypatch.chdir(tmp_path)

    def write(contents):
        for name, content in contents.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)

    return write
