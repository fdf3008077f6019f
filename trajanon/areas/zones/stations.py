"""Stations as cells: each is the ground within reach of it, and nearer to it than to another."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core.earth import Projection, to_space
from trajanon.core.errors import NoCellsError
from trajanon.core.kernels import Floats, Ints, batches, in_threads
from trajanon.io.stations import REACH, Stations
from trajanon.trips.tracks import Tracks

_DECIMALS = 5
_SIDES = 4
_AT_THE_SPOT = 0.5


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
    table = pd.concat(map(pd.DataFrame, parts)).round(_DECIMALS)
    if all(each.is_public for each in found):
        spots = table.drop_duplicates("code").groupby(["lat", "lon"], as_index=False)
        return spots.agg({"code": "+".join, "name": "first"})
    # Of two ids or names at one spot, either may be known from one person alone.
    spots = table.groupby(["lat", "lon"], as_index=False)
    table = spots.first()
    for text in ("code", "name"):
        table[text] = table[text].where(spots[text].nunique()[text] == 1, "")
    return table[(table["code"] == "") | ~table["code"].duplicated()]


def station_cells(stations: pd.DataFrame) -> ZoneMap:
    if not len(stations):
        raise NoCellsError(
            "No station has k people. Lower k, or give `max_radius`, `grid` or `zones`."
        )
    seeds = stations[["lon", "lat"]].to_numpy()
    lon, lat = np.rint(seeds[len(seeds) // 2]).astype(int).tolist()
    plane = Projection(lon, max(-89, min(lat, 89)))
    points = shapely.points(plane.to_metres(*np.ascontiguousarray(seeds.T)))
    shapes = shapely.buffer(points, REACH, quad_segs=_SIDES)
    if len(shapes) > 1:
        around = shapely.box(*shapely.total_bounds(shapes))
        nearest = shapely.voronoi_polygons(
            shapely.multipoints(points), extend_to=around, ordered=True
        )
        shapes = shapely.intersection(shapes, shapely.get_parts(nearest))
    codes, names = (pa.array(stations[each].tolist(), pa.string()) for each in ("code", "name"))
    return ZoneMap.of(plane.shapes_to_degrees(shapes), codes, names)


def station_of_fixes(trips: Tracks, spots: Floats) -> Ints:
    """Which of the `spots` in space each fix lies at, or their number if at none."""
    from scipy.spatial import KDTree

    tree = KDTree(spots)

    def find(batch: slice) -> Ints:
        fixes = trips.batch(batch)[0]
        which, places = pd.factorize(trips.lon[fixes] + 1j * trips.lat[fixes])
        points = to_space(places.real.copy(), places.imag.copy())
        found: Ints = tree.query(points, distance_upper_bound=_AT_THE_SPOT)[1][which]
        return found.astype(np.int32)

    return np.concatenate(in_threads(find, batches(trips.offsets)))
