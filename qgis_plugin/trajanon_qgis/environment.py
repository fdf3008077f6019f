"""Which Python runs the library."""

import os
import sys
from pathlib import Path

from processing.core.ProcessingConfig import ProcessingConfig
from qgis.core import QgsApplication, QgsProcessingException

from . import about

SETTING = "TRAJANON_PYTHON"
_SET_UP = "Run “Set up trajanon”, in the toolbox under trajanon ▸ Set-up"


def folder() -> Path:
    return Path(QgsApplication.qgisSettingsDirPath(), "trajanon", "environment")


def python_in(environment: Path) -> Path:
    return environment / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def stamp() -> Path:
    """Written last, so that a set-up that was cut short does not count."""
    return folder() / "library.sha256"


def chosen_python() -> Path | None:
    chosen = os.environ.get(SETTING) or ProcessingConfig.getSetting(SETTING)
    if not chosen:
        return None
    path = Path(chosen.strip('" ')).expanduser()
    return python_in(path) if path.is_dir() else path


def needs_setup() -> bool:
    is_current = stamp().is_file() and stamp().read_text("ascii") == about.LIBRARY_HASH
    return chosen_python() is None and not (is_current and python_in(folder()).exists())


def find_python() -> Path:
    if needs_setup():
        problem = "was set up for another version" if stamp().exists() else "is not set up yet"
        raise QgsProcessingException(f"trajanon {problem}. {_SET_UP} (trajanon:setup).")
    return chosen_python() or python_in(folder())


def fault(python: Path, problem: str) -> str:
    if python == python_in(folder()):
        return f"The plugin's Python {problem}. {_SET_UP}."
    return (
        f"The Python {python} {problem}. Install {about.LIBRARY} into it with pip. Or clear "
        f"{SETTING} and the provider's setting, and use the plugin's own set-up."
    )
