"""Reading release.gpkg, and making sure that it holds nothing but its three layers."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from trajanon.verification.files import Array
from trajanon.verification.report import NOTHING_ELSE, DamagedError, Fault, fault_if_any

_COLUMNS = {
    "cells": {"cell_id": "i", "seed_lon": "f", "seed_lat": "f", "visits": "i"},
    "trajectories": {"slot": "O", "cells": "O", "count": "i"},
    "flows": {"slot": "O", "from_cell": "i", "to_cell": "i", "count": "i", "jump": "b"},
}
_OF_ZONES = {"code": "O", "name": "O"}
_SHAPES = {"cells": (3, 6), "trajectories": (-1, 1, 5), "flows": (1, 5)}
# The format's own tables, and the most rows that each needs for three layers.
_BOOKKEEPING = {
    "gpkg_contents": 3, "gpkg_extensions": 3, "gpkg_geometry_columns": 3, "gpkg_ogr_contents": 3,
    "gpkg_spatial_ref_sys": 3, "gpkg_tile_matrix": 0, "gpkg_tile_matrix_set": 0,
    "sqlite_sequence": 3,
}  # fmt: skip
_INDEXES = {
    f"rtree_{n}_geom{part}" for n in _COLUMNS for part in ("", "_node", "_parent", "_rowid")
}


class Layer(NamedTuple):
    columns: dict[str, Array]
    shapes: Array

    def rows(self, *names: str) -> list[tuple[object, ...]]:
        return list(zip(*(self.columns[name].tolist() for name in names), strict=True))


def read_layers(path: Path, kind: str) -> tuple[dict[str, Layer], list[Fault]]:
    """The layers, and whatever else the file holds."""
    try:
        # Opened as SQLite first, since GDAL would follow a file of another kind wherever it points.
        uri = f"{path.resolve().as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True)) as database:
            listed = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
            tables = {name for (name,) in database.execute(listed)}
            if tables - _INDEXES - set(_BOOKKEEPING) != set(_COLUMNS):
                layers = ", ".join(_COLUMNS)
                raise DamagedError(f"release.gpkg has other layers than {layers}, or metadata.")
            found = {name: _read_layer(path, name, kind) for name in _COLUMNS}
            extras = _extras(database, tables, found)
    except (sqlite3.Error, RuntimeError, TypeError, ValueError, shapely.errors.ShapelyError):
        raise DamagedError("release.gpkg is missing or cannot be read.") from None
    ids = found["cells"].columns["cell_id"].tolist()
    if not ids or ids != (sorted(set(ids)) if kind == "grid" else list(range(len(ids)))):
        raise DamagedError("The cells are not numbered from 0, in order.")
    return found, fault_if_any(NOTHING_ELSE, "release.gpkg holds more than its layers", extras)


def _read_layer(path: Path, name: str, kind: str) -> Layer:
    import pyogrio.raw

    about, _, binary, values = pyogrio.raw.read(path, layer=name)
    columns = dict(zip(about["fields"], values, strict=True))
    kinds = {field: column.dtype.kind for field, column in columns.items()}
    due = _COLUMNS[name] | (_OF_ZONES if (name, kind) == ("cells", "zones") else {})
    if kinds != due or about["crs"] != "EPSG:4326":
        raise DamagedError(f"The layer {name} does not have just {', '.join(due)}.")
    shapes = shapely.from_wkb(binary)
    is_plain = np.isin(shapely.get_type_id(shapes), _SHAPES[name]) & ~shapely.has_z(shapes)
    if not is_plain.all() or shapely.is_empty(shapes).any():
        raise DamagedError(f"The layer {name} has geometry that is missing or of another kind.")
    return Layer(columns, shapes)


def _extras(database: sqlite3.Connection, tables: set[str], layers: dict[str, Layer]) -> list[str]:
    def count(query: str) -> int:
        return int(database.execute(query).fetchone()[0])

    # The tables' names are this file's own, so nothing can be injected.
    extras = [
        f"rows in {table}"
        for table, most in _BOOKKEEPING.items()
        if table in tables and count(f"SELECT count(*) FROM {table}") > most  # nosec B608
    ]
    if count("PRAGMA freelist_count"):
        extras.append("remains of deleted data")
    if count("SELECT count(*) FROM gpkg_geometry_columns WHERE z OR m"):
        extras.append("heights or measures")
    described = "SELECT table_name, identifier, description, min_x, min_y, max_x, max_y"
    for name, title, description, *extent in database.execute(f"{described} FROM gpkg_contents"):
        if name not in layers or title != name or description:
            extras.append("a layer's title or description")
        elif shapely.is_geometry(shapes := layers[name].shapes).any() and not np.allclose(
            extent, shapely.total_bounds(shapes), rtol=0, atol=1e-6
        ):
            extras.append(f"an extent that is not that of {name}")
    return extras
