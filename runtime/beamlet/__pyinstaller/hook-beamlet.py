"""What PyInstaller cannot see: the modules that load lazily, and the bundled model."""

from PyInstaller.utils.hooks import collect_submodules

from beamlet.loading import bundled_model

hiddenimports = collect_submodules(
    "beamlet", lambda name: not name.startswith(("beamlet.cli", "beamlet.evaluation", "beamlet.__"))
)
datas = [(str(bundled_model()), "beamlet/models/en-fr")]
