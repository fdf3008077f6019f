"""Each step from trips to cell sequences, on its own. All that they give is personal data."""

from typing import Any

import numpy as np
import shapely
from geopandas import GeoDataFrame as GeoDataFrame

from trajanon.areas.choosing import CellSettings, to_cells
from trajanon.areas.following import to_sequences
from trajanon.areas.points import KINDS, PointRules, find_points
from trajanon.areas.sequences import CellSequences
from trajanon.areas.voronoi.fitting import fit_cells, group_squares, thin_trips
from trajanon.areas.voronoi.tessellation import Tessellation
from trajanon.core import parameters as p
from trajanon.core.errors import InputError, require_kind
from trajanon.core.frames import geodataframe
from trajanon.core.progress import Progress, reporting_to
from trajanon.core.times import Times
from trajanon.trips.table import Trips
from trajanon.trips.tracks import Tracks


@p.checked(*p.POINTS)
def characteristic_points(
    trips: Trips,
    *,
    min_angle: float = p.MIN_ANGLE.default,
    min_stop_duration: float = p.MIN_STOP_DURATION.default,
    min_distance: float = p.MIN_DISTANCE.default,
    max_distance: float = p.MAX_DISTANCE.default,
) -> GeoDataFrame:
    """Find the fixes that give the trips their shape.

    The kinds are start, end, turn, stop, and straight, which marks a long stretch without any of
    the others.

    Parameters
    ----------
    trips : Trips
        As `read_trips` gives them.

    Returns
    -------
    GeoDataFrame
        A point for each, with `user_id`, `trip_id`, `time` and `kind`.

    Examples
    --------
    >>> trips = ta.read_trips(ta.synthetic_city(people=60))
    >>> points = ta.characteristic_points(trips)
    >>> int((points["kind"] == "start").sum()) == len(trips)
    True
    """
    require_kind(trips, Trips, "read_trips")
    rules = PointRules(min_angle, min_stop_duration, min_distance, max_distance)
    parts, rows = trips.in_parts()
    found = parts.map(_points_of, rules, each=[each.start for each in rows]).gather()
    times, *arrays = zip(*found, strict=True)
    trip, kind, lon, lat = map(np.concatenate, arrays)
    columns = {
        "user_id": trips.index.person.take(trip).as_text().to_pandas(),
        "trip_id": trips.index.trip_names().take(trip).to_pandas(),
        "time": Times.concatenate(list(times)).to_pandas(),
        "kind": np.array(KINDS)[kind],
    }
    return geodataframe(columns, shapely.points(lon, lat))


def _points_of(tracks: Tracks, first: int, rules: PointRules) -> tuple[Any, ...]:
    fix, trip, kind = find_points(tracks, rules)
    return tracks.time.take(fix), first + trip, kind, tracks.lon[fix], tracks.lat[fix]


@p.checked(p.MIN_PEOPLE, p.MAX_RADIUS, *p.POINTS)
def thin_points(
    trips: Trips,
    *,
    min_people: int,
    max_radius: float | None = None,
    min_angle: float = p.MIN_ANGLE.default,
    min_stop_duration: float = p.MIN_STOP_DURATION.default,
    min_distance: float = p.MIN_DISTANCE.default,
    max_distance: float = p.MAX_DISTANCE.default,
) -> GeoDataFrame:
    """Count the people at the characteristic points, on squares with a fifth of `max_radius`.

    Parameters
    ----------
    trips : Trips
        As `read_trips` gives them.

    Returns
    -------
    GeoDataFrame
        A point for each occupied square, with its number of `people`. It is `set_aside` if fewer
        than `min_people` come within about three times `max_radius`.

    Examples
    --------
    >>> trips = ta.read_trips(ta.synthetic_city(people=60))
    >>> list(ta.thin_points(trips, min_people=5, max_radius=1000).columns)
    ['people', 'set_aside', 'geometry']
    """
    require_kind(trips, Trips, "read_trips")
    rules = PointRules(min_angle, min_stop_duration, min_distance, max_distance)
    lattice, squares, has_people_nearby, *_ = thin_trips(trips, max_radius, min_people, rules)
    columns = {"people": squares.counts, "set_aside": ~has_people_nearby}
    return geodataframe(columns, shapely.points(lattice.to_degrees(squares.xy)))


@p.checked(p.MIN_PEOPLE, p.MAX_RADIUS, *p.POINTS)
def group_points(
    trips: Trips,
    *,
    min_people: int,
    max_radius: float | None = None,
    min_angle: float = p.MIN_ANGLE.default,
    min_stop_duration: float = p.MIN_STOP_DURATION.default,
    min_distance: float = p.MIN_DISTANCE.default,
    max_distance: float = p.MAX_DISTANCE.default,
) -> GeoDataFrame:
    """Group the squares of `thin_points` that are not set aside.

    These are the groups after regrouping, and before those with too few people are dissolved.

    Parameters
    ----------
    trips : Trips
        As `read_trips` gives them.

    Returns
    -------
    GeoDataFrame
        A point for each square, with `people` and its `group`.

    Examples
    --------
    >>> trips = ta.read_trips(ta.synthetic_city(people=60))
    >>> list(ta.group_points(trips, min_people=5, max_radius=1000).columns)
    ['people', 'group', 'geometry']
    """
    require_kind(trips, Trips, "read_trips")
    rules = PointRules(min_angle, min_stop_duration, min_distance, max_distance)
    thinned = thin_trips(trips, max_radius, min_people, rules)
    squares, group, _ = group_squares(thinned, min_people)
    columns = {"people": squares.counts, "group": group}
    return geodataframe(columns, shapely.points(thinned.lattice.to_degrees(squares.xy)))


@p.checked(p.MIN_PEOPLE, p.MAX_RADIUS, *p.POINTS)
def tessellate(
    trips: Trips,
    *,
    min_people: int,
    max_radius: float | None = None,
    min_angle: float = p.MIN_ANGLE.default,
    min_stop_duration: float = p.MIN_STOP_DURATION.default,
    min_distance: float = p.MIN_DISTANCE.default,
    max_distance: float = p.MAX_DISTANCE.default,
    progress: Progress | None = None,
) -> Tessellation:
    """Fit Voronoi cells to the trips. Each seed is a mean over `min_people` or more.

    Parameters
    ----------
    trips : Trips
        As `read_trips` gives them.

    Returns
    -------
    Tessellation
        The cells, and the people behind each. That is personal data.

    Examples
    --------
    >>> trips = ta.read_trips(ta.synthetic_city(people=60))
    >>> ta.tessellate(trips, min_people=5, max_radius=1000).max_radius
    1000.0
    """
    require_kind(trips, Trips, "read_trips")
    rules = PointRules(min_angle, min_stop_duration, min_distance, max_distance)
    with reporting_to(progress):
        return fit_cells(trips, max_radius, min_people, rules)


@p.checked(*p.GENERALIZING)
def generalize(
    trips: Trips,
    cells: Tessellation | None = None,
    *,
    min_people: int = p.CELL_PEOPLE.default,
    max_radius: float | None = None,
    grid: float | None = None,
    zones: Any = None,
    zone_id: str | None = None,
    zone_layer: str | None = None,
    interpolate: bool = p.INTERPOLATE.default,
    min_angle: float = p.MIN_ANGLE.default,
    min_stop_duration: float = p.MIN_STOP_DURATION.default,
    min_distance: float = p.MIN_DISTANCE.default,
    max_distance: float = p.MAX_DISTANCE.default,
    progress: Progress | None = None,
) -> CellSequences:
    """Find the cells that each trip visits, in order and without consecutive repeats.

    Parameters
    ----------
    trips : Trips
        As `read_trips` gives them.
    cells : Tessellation, optional
        As `tessellate` gives them. Without these, the other parameters make the cells.

    Returns
    -------
    CellSequences
        The cells of each trip. They are not yet anonymous.

    Examples
    --------
    >>> trips = ta.read_trips(ta.synthetic_city(people=60))
    >>> len(ta.generalize(trips, grid=1000)) == len(trips)
    True
    """
    require_kind(trips, Trips, "read_trips")
    rules = PointRules(min_angle, min_stop_duration, min_distance, max_distance)
    settings = CellSettings(max_radius, grid, zones, zone_id, zone_layer, interpolate, points=rules)
    with reporting_to(progress):
        if cells is None:
            return to_cells(trips, settings, min_people, measures=True)
        require_kind(cells, Tessellation, "tessellate")
        if settings.chosen_by or (rules, min_people) != (PointRules(), p.CELL_PEOPLE.default):
            raise InputError("The cells are made already. Give them, or the settings to make some.")
        return to_sequences(trips, cells, interpolate, measures=True)
