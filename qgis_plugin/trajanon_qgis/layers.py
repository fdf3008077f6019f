"""Opening the layers of a public GeoPackage."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingException, QgsVectorLayer

from . import labels, styles

STARTS_HIDDEN = "trajanon/starts_hidden"


def read_only(path: Path, table: str | None, name: str, subset: str = "") -> Any:
    """Opened for writing, the file would change, and no longer have the hash that was signed."""
    options = QgsVectorLayer.LayerOptions()
    options.forceReadOnly, options.loadDefaultStyle = True, False
    layer = QgsVectorLayer(
        f"{path}|layername={table}" if table else str(path), name, "ogr", options
    )
    layer.setReadOnly(True)
    if subset and not layer.setSubsetString(subset):
        raise QgsProcessingException(f"{name} cannot be read from {path}.")
    if layer.fields().indexOf("name") >= 0:
        layer.setDisplayExpression('"name"')
    return layer


def where_slot(slot: str) -> str:
    return "\"slot\" = '{}'".format(slot.replace("'", "''"))


def hidden(layer: Any, is_hidden: bool = True) -> Any:
    layer.setCustomProperty(STARTS_HIDDEN, is_hidden)
    return layer


def backdrop_of(path: Path) -> list[Any]:
    """From the top."""
    titles = {
        "labels": "Towns and landmarks",
        "lines": "Streets and lines",
        "areas": "Districts and water",
    }
    found = []
    for kind, title in titles.items():
        if (layer := read_only(path, f"backdrop_{kind}", f"Backdrop: {title.lower()}")).isValid():
            found.append(labels.of_backdrop(styles.backdrop(layer)))
    return found
