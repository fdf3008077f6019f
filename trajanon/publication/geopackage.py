"""release.gpkg. A publication's layers come with styles, which QGIS applies as it opens them."""

import hashlib
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd

from trajanon.products.table import SPEED
from trajanon.publication.release import Release
from trajanon.reports.layer_styles import style_of

_KINDS = ("Polygon", "Point", "LineString")


def styles_of(release: Release) -> dict[str, str]:
    if not release.tables or release.cell_map is None:
        return {}
    placed = (table for table in release.tables if table.places)
    styles = {table.name: style_of(len(table.places), SPEED in table.figures) for table in placed}
    return {"areas": style_of(0), **styles}


def hash_of(styles: dict[str, str]) -> str:
    return hashlib.sha256("".join(styles.values()).encode()).hexdigest()


def write_layers(path: Path, release: Release) -> None:
    import pyogrio

    layers = {"cells": (release.cells, "Polygon")}
    if release.routes is not None:
        layers["trajectories"] = release.trajectories, "LineString"
        layers["flows"] = release.flows, "LineString"
    if release.tree is not None:
        layers["areas"] = release.areas, "Polygon"
    for table in release.tables:
        if table.places:
            layers[table.name] = release.frame(table.name), _KINDS[len(table.places)]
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
