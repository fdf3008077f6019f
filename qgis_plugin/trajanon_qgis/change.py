"""The layers of a comparison."""

from pathlib import Path
from typing import Any

from . import labels, styles
from .layers import backdrop_of, hidden, read_only

_TITLES = {
    "streets": "Streets", "links": "Moves between places", "places": "Trips that begin or end",
    "districts": "Trips between districts", "od": "Trips between areas",
    "ends": "Trips between places",
}  # fmt: skip


def change_layers(folder: Path) -> tuple[list[Any], Any]:
    """From the top, and the area of the first with a clear change. Only that one is checked."""
    table, path = read_only(folder / "change.csv", None, "All changes"), folder / "change.gpkg"
    if not path.exists():
        return [table], None
    layers, clear = [], []
    for name, title in _TITLES.items():
        if (layer := read_only(path, name, title, "")).isValid():
            layer.setSubsetString('"change" IS NOT NULL AND geom IS NOT NULL')
            layers.append(labels.of_the_busiest(styles.changes(layer), "change"))
            clear += [layer] * any(True for _ in layer.getFeatures('"clear"'))
    shown = (clear or layers)[:1]
    cells = labels.when_close(styles.styled(read_only(path, "cells", "Places"), "outlines"))
    layers = [hidden(layer, layer not in shown) for layer in layers]
    return [*layers, *backdrop_of(path), cells, table], (shown or [cells])[0].extent()
