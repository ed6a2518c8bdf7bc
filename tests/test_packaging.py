import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder


def test_the_wheel_holds_the_model_and_translates_outside_the_checkout(tmp_path):
    (wheel,) = WheelBuilder(str(Path(__file__).parents[1])).build(
        directory=str(tmp_path), versions=["standard"]
    )
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        assert "beamlet/py.typed" in archive.namelist()
        assert not [name for name in archive.namelist() if name.endswith(".safetensors")]
    code = "import beamlet as b; print(b.Translator().translate('I am hungry.'), b.loading.bundled_model())"
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment)
    assert printed.decode().startswith(f"J'ai faim. {tmp_path / 'site'}")
