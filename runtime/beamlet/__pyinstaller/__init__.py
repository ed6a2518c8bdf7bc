"""PyInstaller finds this through an entry point, so freezing an app needs no extra flags."""

from pathlib import Path


def hook_folders() -> list[str]:
    return [str(Path(__file__).parent)]
