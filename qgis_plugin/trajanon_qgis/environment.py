"""Which Python runs the library."""

from __future__ import annotations

import os
from pathlib import Path

from processing.core.ProcessingConfig import ProcessingConfig
from qgis.core import QgsProcessingException
from qgis.PyQt.QtCore import QStandardPaths

from . import about
from .installer import python_in

SETTING = "TRAJANON_PYTHON"
HOME = "TRAJANON_HOME"
_SET_UP = "Run “Set up trajanon”, under Vector ▸ trajanon"


def folder() -> Path:
    """Not in the profile, which on Windows is copied to every computer that its user logs in to."""
    local = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
    return Path(os.environ.get(HOME) or Path(local, "trajanon")).absolute() / "environment"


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
