"""release.gpkg. A publication's layers come with styles, which QGIS applies as it opens them."""

import hashlib
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import shapely

from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.products.table import SPEED
from trajanon.publication.release import Release
from trajanon.reports.layer_styles import style_of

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


def hash_of_given(release: Release) -> str | None:
    """Of the zones and streets, whose texts and shapes follow from no other public file."""
    given = [(release.frame(table.name), ["name"]) for table in release.tables if table.has_lines]
    if isinstance(release.cell_map, ZoneMap):
        given.insert(0, (release.cells, ["code", "name"]))
    digest = hashlib.sha256()
    for frame, columns in given:
        digest.update(json.dumps([frame[name].tolist() for name in columns]).encode())
        digest.update(shapely.get_num_coordinates(frame.geometry.array).astype("<i8").tobytes())
        digest.update(shapely.get_coordinates(frame.geometry.array).astype("<f8").tobytes())
    return digest.hexdigest() if given else None


def write_layers(path: Path, release: Release) -> None:
    import pyogrio

    layers = {"cells": (release.cells, "Polygon")}
    if release.routes is not None:
        layers["trajectories"] = release.trajectories, "LineString"
        layers["flows"] = release.flows, "LineString"
    if release.tree is not None:
        layers["areas"] = release.areas, "Polygon"
    for table in release.tables:
        if table.is_layer:
            layers[table.name] = release.frame(table.name), _KINDS[len(table.places) or 2]
    try:
        for name, (frame, kind) in layers.items():
            is_cut = bool((frame.geom_type.dropna() != kind).any())
            # GDAL before 3.7, as in long-term QGIS, warns about later versions of the format.
            pyogrio.write_dataframe(
                frame, path, layer=name, driver="GPKG", dataset_options={"VERSION": "1.2"},
                geometry_type=f"Multi{kind}" if is_cut else kind, promote_to_multi=is_cut,
            )  # fmt: skip
        if styles := styles_of(release):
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
