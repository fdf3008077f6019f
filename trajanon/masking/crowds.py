"""Spatial k-anonymity: how many addresses a moved point hides among."""

from dataclasses import replace
from typing import Any

import geopandas as gpd
import numpy as np
import shapely
from scipy.spatial import KDTree

from trajanon.core.errors import known_as
from trajanon.core.kernels import Floats, Ints
from trajanon.io.options import Reading
from trajanon.io.sheet import SAMPLE_ROWS
from trajanon.io.stack import crs_of
from trajanon.io.tables.table import Table, open_table
from trajanon.io.values.shapes import parse_shapes
from trajanon.masking.moves import in_space

# In metres: the point's own address lies right on the circle.
_ROUNDING = 0.01
_FARTHER_THAN_ANY_MOVE = 1e8


def read_addresses(source: Any, layer: str | None, points: Table) -> Floats:
    """Distinct places, since many flats in one house do not hide the house."""
    with known_as(layer="address_layer"):
        table = open_table(source, reading=Reading(layer=layer))
        if table.stack.sheets[0].crs is None and not isinstance(source, Table):
            # A table of coordinates is taken to be written as that of the points is.
            own = replace(points.reading, layer=layer, geometry_column=None)
            if not {own.x_column, own.y_column} <= set(table.columns):
                own = replace(own, x_column=None, y_column=None)
            table = replace(table, reading=own)
        places = np.column_stack(_inner_points(table).points[:2])
    return np.unique(places[~np.isnan(places[:, 0])], axis=0)


def _inner_points(table: Table) -> Table:
    """Buildings may be given as their outlines."""
    if (column := table.geometry_column) is None:
        return table
    if not (shapely.get_dimensions(parse_shapes(table.given(column)[:SAMPLE_ROWS])) == 2).any():
        return table
    inner = shapely.point_on_surface(parse_shapes(table.given(column)))
    crs = crs_of(table.stack.sheets[0], table.reading)
    return open_table(gpd.GeoDataFrame(geometry=inner, crs=crs))


def nearer_addresses(addresses: Floats, before: Floats, after: Floats) -> Ints:
    """The usual measure: those that are no farther from the new place than the true one."""
    old, new = in_space(before), in_space(after)
    reach = np.linalg.norm(new - old, axis=1) + _ROUNDING
    return np.maximum(_count(KDTree(in_space(addresses)), new, reach), 1)


def possible_addresses(
    addresses: Floats, zones: tuple[Ints, Ints], after: Floats, shortest: Floats, longest: Floats
) -> Ints:
    """Those left for an attacker who knows the settings: in the ring, and in the same zone."""
    places, new = (
        np.column_stack([in_space(degrees), zone * _FARTHER_THAN_ANY_MOVE])
        for degrees, zone in zip((addresses, after), zones, strict=True)
    )
    tree = KDTree(places)
    inner, outer = (_count(tree, new, r) for r in (shortest - _ROUNDING, longest + _ROUNDING))
    possible: Ints = np.maximum(outer - inner, 1)
    return possible


def _count(tree: KDTree, centres: Floats, reach: Floats | float) -> Ints:
    found: Ints = tree.query_ball_point(centres, reach, return_length=True, workers=-1)
    return found
