"""Stations as cells: each is the ground within reach of it, and nearer to it than to another."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core.earth import Projection
from trajanon.core.errors import NoCellsError
from trajanon.io.stations import REACH, Stations

_DECIMALS = 5
_SIDES = 4


def stations_in(found: Sequence[Stations]) -> pd.DataFrame:
    """`code`, `name`, `lon` and `lat`, by position. Stations at one spot become one."""
    parts = (
        {
            "code": each.codes.to_pandas(),
            "name": each.names.to_pandas(),
            "lon": each.lon,
            "lat": each.lat,
        }
        for each in found
    )
    table = pd.concat(map(pd.DataFrame, parts)).drop_duplicates("code").round(_DECIMALS)
    # Among those of the trips, the other may be known from one person alone.
    joined = "+".join if all(each.is_public for each in found) else "first"
    return table.groupby(["lat", "lon"], as_index=False).agg({"code": joined, "name": "first"})


def station_cells(stations: pd.DataFrame, reach: float = REACH) -> ZoneMap:
    if not len(stations):
        raise NoCellsError(
            "No station has k people. Lower k, or give `max_radius`, `grid` or `zones`."
        )
    seeds = stations[["lon", "lat"]].to_numpy()
    lon, lat = np.rint(seeds[len(seeds) // 2]).astype(int).tolist()
    plane = Projection(lon, max(-89, min(lat, 89)))
    points = shapely.points(plane.to_metres(*np.ascontiguousarray(seeds.T)))
    shapes = shapely.buffer(points, reach, quad_segs=_SIDES)
    if len(shapes) > 1:
        around = shapely.box(*shapely.total_bounds(shapes))
        nearest = shapely.voronoi_polygons(
            shapely.multipoints(points), extend_to=around, ordered=True
        )
        shapes = shapely.intersection(shapes, shapely.get_parts(nearest))
    codes, names = (pa.array(stations[each].tolist(), pa.string()) for each in ("code", "name"))
    return ZoneMap.of(plane.shapes_to_degrees(shapes), codes, names)
