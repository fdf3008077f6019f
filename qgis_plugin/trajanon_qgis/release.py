"""The public layers of a release, styled on one scale for all its slots."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingException, QgsVectorLayer

from . import styles


class ReleaseLayers:
    def __init__(self, path: Path, manifest: dict[str, Any], counted: str) -> None:
        self.path, self.manifest = path, manifest
        self.counted = counted.title()
        self.has_slots = [entry["slot"] for entry in manifest["coverage"]] != ["all"]
        self.counts: dict[str, list[int]] = defaultdict(list)
        self.at_cell: Counter[int] = Counter()
        for flow in self._layer("flows", "").getFeatures():
            self.counts[flow["slot"]].append(flow["count"])
            for end in ("from_cell", "to_cell"):
                self.at_cell[flow[end]] += flow["count"]

    def _layer(self, table: str, name: str) -> Any:
        return read_only(self.path, table, name)

    def slots_by_traffic(self) -> list[str]:
        return sorted(self.counts, key=lambda slot: -sum(self.counts[slot]))

    def cells(self) -> Any:
        name = "Visits of a cell, all slots" if self.has_slots else "Visits of a cell"
        return styles.shade(self._layer("cells", name), "visits")

    def routes(self) -> Any:
        return styles.styled(self._layer("trajectories", "Routes"), "routes")

    def flows(self, slot: str) -> Any:
        layer = self._layer("flows", f"{self.counted}, {slot}" if self.has_slots else self.counted)
        layer = only_slot(layer, slot) if self.has_slots else layer
        counts = [count for own in self.counts.values() for count in own]
        return styles.arrows(layer, counts, marks_jumps=self.counted == "Moves")


def read_only(path: Path, table: str, name: str) -> Any:
    """Opened for writing, the file would change, and no longer have the hash that was signed."""
    options = QgsVectorLayer.LayerOptions()
    options.forceReadOnly = True
    layer = QgsVectorLayer(f"{path}|layername={table}", name, "ogr", options)
    layer.setReadOnly(True)
    return layer


def only_slot(layer: Any, slot: str) -> Any:
    if not layer.setSubsetString("\"slot\" = '{}'".format(slot.replace("'", "''"))):
        raise QgsProcessingException(f"{layer.name()} cannot be read by slot.")
    return layer
