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
from trajanon.core.errors import InputError
from trajanon.core.frames import geodataframe
from trajanon.core.progress import Progress, reporting_to
from trajanon.core.times import Times
from trajanon.trips.table import Trips
from trajanon.trips.tracks import Tracks


def _require(value: Any, kind: type, maker: str) -> None:
    if not isinstance(value, kind):
        given = type(value).__name__
        raise InputError(f"This step takes {kind.__name__}, not {given}. Call {maker} first.")


@p.checked(*p.POINTS)
def characteristic_points(
    trips: Trips,
    *,
    min_angle: float = p.MIN_ANGLE.default,
    min_stop_duration: float = p.MIN_STOP_DURATION.default,
    min_distance: float = p.MIN_DISTANCE.default,
    max_distance: float = p.MAX_DISTANCE.default,
) -> GeoDataFrame:
    """The fixes that shape the trips, with `user_id`, `trip_id`, `time` and `kind`.

    The kinds are start, end, turn (of `min_angle` degrees or more), stop (`min_stop_duration`
    seconds within `min_distance` metres) and straight (after `max_distance` metres without one).
    """
    _require(trips, Trips, "read_trips")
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
    """The characteristic points on a lattice of `max_radius` / 5, where a person counts once.

    Each row is an occupied square, with its number of `people`. It is `set_aside` if fewer than
    `min_people` come within about three times `max_radius`.
    """
    _require(trips, Trips, "read_trips")
    rules = PointRules(min_angle, min_stop_duration, min_distance, max_distance)
    lattice, squares, in_company, _ = thin_trips(trips, max_radius, min_people, rules)
    columns = {"people": squares.people.lengths, "set_aside": ~in_company}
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
    """The squares of `thin_points` that are not set aside, with `people` and their `group`.

    These are the groups after regrouping, and before the weak ones dissolve.
    """
    _require(trips, Trips, "read_trips")
    rules = PointRules(min_angle, min_stop_duration, min_distance, max_distance)
    thinned = thin_trips(trips, max_radius, min_people, rules)
    squares, group, _ = group_squares(thinned, min_people)
    columns = {"people": squares.people.lengths, "group": group}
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
    """Voronoi cells of about `max_radius` metres, each seed a mean over `min_people` or more.

    Without `max_radius`, a round one is chosen from the data.
    """
    _require(trips, Trips, "read_trips")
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
    """The cells that each trip visits, in order and without consecutive repeats."""
    _require(trips, Trips, "read_trips")
    rules = PointRules(min_angle, min_stop_duration, min_distance, max_distance)
    settings = CellSettings(max_radius, grid, zones, zone_id, zone_layer, interpolate, points=rules)
    with reporting_to(progress):
        if cells is None:
            return to_cells(trips, settings, min_people)
        _require(cells, Tessellation, "tessellate")
        if settings.chosen_by or (rules, min_people) != (PointRules(), p.CELL_PEOPLE.default):
            raise InputError("The cells are made already. Give them, or the settings to make some.")
        return to_sequences(trips, cells, interpolate)
