"""Where results go, so that none that matters is lost with QGIS's temporary folder."""

from __future__ import annotations

import datetime
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from qgis.core import QgsProcessingUtils, QgsProject
from qgis.PyQt.QtCore import QStandardPaths


def is_temporary(path: str | Path) -> bool:
    return Path(path).resolve().is_relative_to(Path(QgsProcessingUtils.tempFolder()).resolve())


def free_name(folder: Path, name: str, ending: str = "") -> Path:
    stem = " ".join(re.sub(r"[^\w,()+-]", " ", name).split())[:60].strip() or "atlas"
    paths = (folder / f"{stem}{f' {n}' * (n > 1)}{ending}" for n in count(1))
    return next(path for path in paths if not path.exists())


def usual_folder() -> Path:
    """That of the project, or else the user's documents."""
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    return Path(QgsProject.instance().absolutePath() or documents)


def dated(name: str) -> str:
    return f"{name} {datetime.date.today().isoformat()}"


@contextmanager
def for_layers_of(release: str | None) -> Iterator[Path | None]:
    """A place for copies of the layers that a recipe names, as next month's run needs them. It goes
    if the run fails, perhaps because one of them is not public."""
    folder = (
        None if release is None else free_name(Path(release).parent, f"{Path(release).name} layers")
    )
    try:
        yield folder
    except BaseException:
        if folder is not None:
            shutil.rmtree(folder, ignore_errors=True)
        raise
