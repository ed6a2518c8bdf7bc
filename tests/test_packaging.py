import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

TRANSLATE = """
import beamlet
print(beamlet.Translator().translate("I am hungry."), beamlet.models.store.bundled_model())
"""


def test_the_wheel_holds_the_model_and_translates_outside_the_checkout(tmp_path):
    (wheel,) = WheelBuilder(str(Path(__file__).parents[1])).build(
        directory=str(tmp_path), versions=["standard"]
    )
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        assert "beamlet/py.typed" in archive.namelist()
        assert not [name for name in archive.namelist() if name.endswith(".safetensors")]
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output(
        [sys.executable, "-c", TRANSLATE], cwd=tmp_path, env=environment
    )
    assert printed.decode().startswith(f"J'ai faim. {tmp_path / 'site'}")
