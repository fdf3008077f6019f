"""The cells of a noisy release. They must be known before anyone looks at the data."""

import math
from typing import Any

import numpy as np
import pyarrow as pa
import shapely

from trajanon.areas.choosing import CellSettings
from trajanon.areas.voronoi.tessellation import Tessellation
from trajanon.areas.zones.reading import FITTED
from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core.earth import Projection
from trajanon.core.errors import InputError

_MOST_SQUARES = 100_000


def public_cells(settings: CellSettings, bounds: Any) -> ZoneMap:
    if isinstance(settings.zones, Tessellation):
        raise InputError(FITTED)
    if settings.grid is not None:
        return _grid(settings.grid, bounds)
    if settings.zones is None:
        raise InputError("Counts need public cells. Give `zones`, or `grid` with `bounds`.")
    if bounds is not None:
        raise InputError("`bounds` is for a `grid`. Leave it out.")
    return settings.read_zones(must_be_public=True)


def _grid(side: float, bounds: Any) -> ZoneMap:
    if bounds is None:
        raise InputError(
            "`grid` needs `bounds`: west, south, east and north. Bounds taken from the data "
            "would show the farthest trip."
        )
    try:
        west, south, east, north = map(
            float, bounds.split(",") if isinstance(bounds, str) else bounds
        )
    except (TypeError, ValueError):
        west = south = east = north = math.nan
    if not (
        -180 <= west < east <= min(180, west + 60) and -89 <= south < north <= min(89, south + 60)
    ):
        raise InputError(
            "`bounds` must be west, south, east and north in degrees, such as -8.7,41.1,-8.5,41.2, "
            "and span 60 degrees at most."
        )
    plane = Projection(round((west + east) / 2), round((south + north) / 2))
    rim = shapely.get_coordinates(shapely.segmentize(shapely.box(west, south, east, north), 0.1))
    corners = plane.to_metres(*np.ascontiguousarray(rim.T)) / side
    low, high = np.floor(corners.min(axis=0)).astype(int), np.ceil(corners.max(axis=0)).astype(int)
    if (high - low).prod() > _MOST_SQUARES:
        raise InputError(f"The grid has over {_MOST_SQUARES:,} squares. Make them larger.")
    squares = np.mgrid[low[1] : high[1], low[0] : high[0]].reshape(2, -1)[::-1].T
    shapes = plane.shapes_to_degrees(shapely.box(*(np.hstack([squares, squares + 1]) * side).T))
    codes = pa.array([f"E{column}N{row}" for column, row in (squares - low).tolist()])
    return ZoneMap(shapes, plane.to_degrees((squares + 0.5) * side), codes, codes)
