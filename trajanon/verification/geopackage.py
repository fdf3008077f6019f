"""Reading release.gpkg, and making sure that it holds nothing but its layers."""

import hashlib
import json
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from trajanon.core.sqlite_files import read_only
from trajanon.verification.files import AREA_COLUMNS, Array, Manifest
from trajanon.verification.report import NOTHING_ELSE, PLACES, DamagedError, Fault, fault_if_any

_COLUMNS = {
    "cells": {"cell_id": "i", "seed_lon": "f", "seed_lat": "f", "visits": "i"},
    "trajectories": {"slot": "O", "cells": "O", "count": "i"},
    "flows": {"slot": "O", "from_cell": "i", "to_cell": "i", "count": "i", "jump": "b"},
}
_OF_ZONES = {"code": "O", "name": "O"}
_POINTS, _LINES, _POLYGONS, _ABSENT = (0,), (1, 5), (3, 6), -1
_SHAPES = {"cells": _POLYGONS, "trajectories": (_ABSENT, *_LINES), "flows": _LINES}
_BACKDROP = {"backdrop_labels": _POINTS, "backdrop_lines": _LINES, "backdrop_areas": _POLYGONS}
_STYLES = "layer_styles"
_OF_A_STYLE = {
    "f_table_schema": "", "f_geometry_column": "geom", "useAsDefault": 1, "description": "",
    "update_time": "",
}  # fmt: skip
# The format's own tables, and the most rows that each needs for a layer.
_BOOKKEEPING = {
    "gpkg_contents": 1, "gpkg_extensions": 1, "gpkg_geometry_columns": 1, "gpkg_ogr_contents": 1,
    "gpkg_spatial_ref_sys": 0, "gpkg_tile_matrix": 0, "gpkg_tile_matrix_set": 0,
    "sqlite_sequence": 1,
}  # fmt: skip
_SYSTEMS = 3


class _Due(NamedTuple):
    columns: Mapping[str, str]
    """Each with the kinds of values that it may have, as numpy's letters."""
    shapes: tuple[int, ...]


def _layers_due(manifest: Manifest, present: set[str]) -> dict[str, _Due]:
    due = {name: _Due(columns, _SHAPES[name]) for name, columns in _COLUMNS.items()}
    cells = _COLUMNS["cells"] | (_OF_ZONES if manifest.kind == "zones" else {})
    if manifest.method is None:
        due = {}
        del cells["visits"]
    if manifest.is_weighed:
        cells["name"] = "O"
        due |= {n: _Due({"kind": "O", "name": "O"}, _BACKDROP[n]) for n in present & {*_BACKDROP}}
    due["cells"] = _Due(cells, _POLYGONS)
    if manifest.has_areas:
        due["areas"] = _Due(dict.fromkeys(AREA_COLUMNS, "O"), (_ABSENT, *_POLYGONS))
    for table in manifest.tables:
        columns = {"slot": "O", **dict.fromkeys(table.columns, "Oi"), "count": "i", "name": "O"}
        if table.is_layer:
            shapes = (_ABSENT, *(_POINTS if table.places == 1 else _LINES))
            due[table.name] = _Due(columns | dict.fromkeys(table.figures, "f"), shapes)
    return due


class Layer(NamedTuple):
    columns: dict[str, Array]
    shapes: Array

    def rows(self, *names: str) -> list[tuple[Any, ...]]:
        return list(zip(*(self.columns[name].tolist() for name in names), strict=True))


def read_layers(path: Path, manifest: Manifest) -> tuple[dict[str, Layer], list[Fault]]:
    """The layers, and whatever else the file holds."""
    kind, of_an_index = manifest.kind, ("", "_node", "_parent", "_rowid")
    try:
        # Opened as SQLite first, since GDAL would follow a file of another kind wherever it points.
        with read_only(path) as database:
            listed = "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')"
            tables = {name for (name,) in database.execute(listed)}
            due = _layers_due(manifest, tables)
            indexes = {f"rtree_{name}_geom{part}" for name in due for part in of_an_index}
            if tables - indexes - set(_BOOKKEEPING) != {*due, *[_STYLES] * manifest.has_areas}:
                layers = ", ".join(due)
                raise DamagedError(f"release.gpkg has other layers than {layers}, or metadata.")
            found = {name: _read_layer(path, name, each) for name, each in due.items()}
            extras = _extras(database, tables, found)
            if manifest.has_areas and not _has_its_styles(database, manifest):
                extras.append("other styles than were written")
    except (sqlite3.Error, RuntimeError, TypeError, ValueError, shapely.errors.ShapelyError):
        raise DamagedError("release.gpkg is missing or cannot be read.") from None
    ids = found["cells"].columns["cell_id"].tolist()
    if not ids or ids != (sorted(set(ids)) if kind == "grid" else list(range(len(ids)))):
        raise DamagedError("The cells are not numbered from 0, in order.")
    return found, fault_if_any(NOTHING_ELSE, "release.gpkg holds more than its layers", extras)


def check_given(layers: Mapping[str, Layer], manifest: Manifest) -> list[Fault]:
    """Names, zones, streets and the backdrop are the user's: they can only be shown unchanged."""
    given = {"cells": ["code", "name"] if manifest.kind == "zones" else ["name"]}
    given |= {table.name: ["name"] for table in manifest.tables if table.has_lines}
    given |= {name: ["kind", "name"] for name in _BACKDROP if name in layers}
    content = b""
    for name, columns in given.items() if manifest.is_weighed else ():
        own, shapes = layers[name].columns, layers[name].shapes
        content += json.dumps([own[column].tolist() for column in columns], default=repr).encode()
        if name != "cells" or manifest.kind == "zones":
            content += shapely.get_num_coordinates(shapes).astype("<i8").tobytes()
            content += shapely.get_coordinates(shapes).astype("<f8").tobytes()
    stated = manifest.content.get("sha256", {}).get("given_layers")
    if stated == (hashlib.sha256(content).hexdigest() if content else None):
        return []
    return [Fault(PLACES, "Names, zones, streets or the backdrop are not as they were written.")]


def _has_its_styles(database: sqlite3.Connection, manifest: Manifest) -> bool:
    cursor = database.execute("SELECT * FROM layer_styles ORDER BY fid")
    rows = [dict(zip((c[0] for c in cursor.description), row, strict=True)) for row in cursor]
    names, text = ["areas", *(each.name for each in manifest.tables if each.is_layer)], ""
    for row in rows:
        text += row.pop("styleQML", "")
    due = [
        {"fid": at, "f_table_name": name, "styleName": name, **_OF_A_STYLE}
        for at, name in enumerate(names, 1)
    ]
    digest = hashlib.sha256(text.encode()).hexdigest()
    return rows == due and digest == manifest.content["sha256"].get(_STYLES)


def _read_layer(path: Path, name: str, due: _Due) -> Layer:
    import pyogrio.raw

    about, _, binary, values = pyogrio.raw.read(path, layer=name)
    columns = dict(zip(about["fields"], values, strict=True))
    kinds = {field: column.dtype.kind for field, column in columns.items()}
    fit = kinds.keys() == due.columns.keys() and all(kinds[c] in due.columns[c] for c in kinds)
    if not fit or about["crs"] != "EPSG:4326":
        raise DamagedError(f"The layer {name} does not have just {', '.join(due.columns)}.")
    shapes = shapely.from_wkb(binary)
    is_plain = np.isin(shapely.get_type_id(shapes), due.shapes) & ~shapely.has_z(shapes)
    if not is_plain.all() or shapely.is_empty(shapes).any():
        raise DamagedError(f"The layer {name} has geometry that is missing or of another kind.")
    return Layer(columns, shapes)


def _extras(database: sqlite3.Connection, tables: set[str], layers: dict[str, Layer]) -> list[str]:
    def count(query: str) -> int:
        return int(database.execute(query).fetchone()[0])

    own = len(layers) + (_STYLES in tables)
    limits = {table: each * own for table, each in _BOOKKEEPING.items()}
    # The tables' names are this file's own, so nothing can be injected.
    extras = [
        f"rows in {table}"
        for table, most in (limits | {"gpkg_spatial_ref_sys": _SYSTEMS}).items()
        if table in tables and count(f"SELECT count(*) FROM {table}") > most  # nosec B608
    ]
    if count("PRAGMA freelist_count"):
        extras.append("remains of deleted data")
    if count("SELECT count(*) FROM gpkg_geometry_columns WHERE z OR m"):
        extras.append("heights or measures")
    described = "SELECT table_name, identifier, description, min_x, min_y, max_x, max_y"
    for name, title, description, *extent in database.execute(f"{described} FROM gpkg_contents"):
        if name not in (*layers, *tables & {_STYLES}) or title != name or description:
            extras.append("a layer's title or description")
        elif name == _STYLES:
            extras += ["an extent of the styles"] * any(extent)
        elif shapely.is_geometry(shapes := layers[name].shapes).any() and not np.allclose(
            extent, shapely.total_bounds(shapes), rtol=0, atol=1e-6
        ):
            extras.append(f"an extent that is not that of {name}")
    return extras
