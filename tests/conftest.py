import os
import signal
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# No test may see the user's own models, or reach the real catalogue.
os.environ["BEAMLET_MODELS"] = os.environ["BEAMLET_CATALOG"] = __file__ + ".absent"

import pytest
from click.testing import CliRunner
from hypothesis import settings
from tests.support import tiny
from tests.support.tools import unavailable

from beamlet import Translator
from beamlet.cli import main

# A shell's background job ignores Ctrl-C, and so would the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def translator():
    """The bundled model."""
    with Translator(threads=2, cache=False) as opened:
        yield opened


@pytest.fixture(scope="session")
def tiny_t5(tmp_path_factory):
    """A checkpoint. Where there is no PyTorch to make it, BEAMLET_TEST_T5 names a ready one."""
    if ready := os.environ.get("BEAMLET_TEST_T5"):
        return Path(ready).absolute()
    return tiny.t5_folder(tmp_path_factory.mktemp("t5"))


@pytest.fixture(scope="session")
def tiny_bundle(tiny_t5, tmp_path_factory):
    """An int8 Transformer. Tests must copy it before they change it."""
    path = tmp_path_factory.mktemp("bundle") / "tiny"
    return tiny.export(tiny_t5, path, "int8", "translation_en_to_de")


@pytest.fixture(scope="session")
def t5_small():
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download("google-t5/t5-small", "model.safetensors")
    except Exception as error:
        unavailable(f"google-t5/t5-small cannot be downloaded: {type(error).__name__}")
    return "google-t5/t5-small"


@pytest.fixture
def store(tmp_path_factory, monkeypatch):
    """An empty folder of installed models."""
    folder = tmp_path_factory.mktemp("store")
    monkeypatch.setenv("BEAMLET_MODELS", str(folder))
    return folder


@pytest.fixture
def cli():
    """Runs the command in this process, and fails on any exception that would be a traceback."""

    def run(*arguments, stdin=b""):
        return CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)

    return run
