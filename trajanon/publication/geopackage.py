"""release.gpkg. A publication's layers come with styles, which QGIS applies as it opens them."""

import hashlib
import json
import sqlite3
from contextlib import closing
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd
import shapely

from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core.frames import geodataframe
from trajanon.ground.describing import LAYERS as BACKDROP
from trajanon.products.table import SPEED
from trajanon.publication.release import Release
from trajanon.reports.layer_styles import style_of

Layers = dict[str, tuple[Any, str]]
"""Each with the type of its shapes."""
_KINDS = ("Polygon", "Point", "LineString")


def styles_of(release: Release) -> dict[str, str]:
    if not release.tables or release.cell_map is None:
        return {}
    styles = {
        table.name: style_of(
            2 if table.has_lines else len(table.places), SPEED in table.figures, table.has_lines
        )
        for table in release.tables
        if table.is_layer
    }
    return {"areas": style_of(0), **styles}


def hash_of(styles: dict[str, str]) -> str:
    return hashlib.sha256("".join(styles.values()).encode()).hexdigest()


def layers_of(release: Release) -> Layers:
    layers = {"cells": (release.cells, "Polygon")}
    if release.routes is not None:
        layers["trajectories"] = release.trajectories, "LineString"
        layers["flows"] = release.flows, "LineString"
    if release.tree is not None:
        layers["areas"] = release.areas, "Polygon"
    for table in release.tables:
        if table.is_layer:
            layers[table.name] = release.frame(table.name), _KINDS[len(table.places) or 2]
    return layers | (backdrop_layers(release.ground.backdrop) if release.ground else {})


def backdrop_layers(backdrop: pd.DataFrame) -> Layers:
    frame = geodataframe(backdrop[["kind", "name"]], backdrop["shape"].to_numpy())
    size = shapely.get_dimensions(frame.geometry.array)
    kinds = enumerate(zip(BACKDROP, ("Point", "LineString", "Polygon"), strict=True))
    return {name: (frame[size == at], kind) for at, (name, kind) in kinds if at in size}


def hash_of_given(layers: Layers, release: Release) -> str:
    """Of the texts and shapes that follow from no other public file."""
    is_zones = isinstance(release.cell_map, ZoneMap)
    given = {"cells": ["code", "name"] if is_zones else ["name"]}
    given |= {table.name: ["name"] for table in release.tables if table.has_lines}
    given |= {name: ["kind", "name"] for name in BACKDROP if name in layers}
    digest = hashlib.sha256()
    for name, columns in given.items():
        frame = layers[name][0]
        digest.update(json.dumps([frame[column].tolist() for column in columns]).encode())
        if name != "cells" or is_zones:
            shapes = frame.geometry.array
            digest.update(shapely.get_num_coordinates(shapes).astype("<i8").tobytes())
            digest.update(shapely.get_coordinates(shapes).astype("<f8").tobytes())
    return digest.hexdigest()


def load_writer() -> None:
    import_module("pyogrio")


def write_layers(path: Path, layers: Layers, styles: dict[str, str]) -> None:
    import pyogrio

    try:
        for name, (frame, kind) in layers.items():
            is_cut = bool((frame.geom_type.dropna() != kind).any())
            # GDAL before 3.7, as in long-term QGIS, warns about later versions of the format.
            pyogrio.write_dataframe(
                frame, path, layer=name, driver="GPKG", dataset_options={"VERSION": "1.2"},
                geometry_type=f"Multi{kind}" if is_cut else kind, promote_to_multi=is_cut,
            )  # fmt: skip
        if styles:
            pyogrio.write_dataframe(_style_table(styles), path, layer="layer_styles", driver="GPKG")
        # So that the same run gives the same bytes, and a signed hash can be reproduced.
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("UPDATE gpkg_contents SET last_change = '2000-01-01T00:00:00.000Z'")
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError, sqlite3.Error) as error:
        raise OSError(f"{path.name} failed; the disk may be full") from error


def _style_table(styles: dict[str, str]) -> pd.DataFrame:
    layers = list(styles)
    return pd.DataFrame(
        {
            "f_table_schema": "", "f_table_name": layers, "f_geometry_column": "geom",
            "styleName": layers, "styleQML": list(styles.values()), "useAsDefault": True,
            "description": "", "update_time": "",
        }
    )  # fmt: skip
