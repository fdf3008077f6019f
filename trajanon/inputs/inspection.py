"""What trajanon makes of an input, before anything is anonymized."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from trajanon.areas.choosing import CellSettings
from trajanon.areas.points import PointRules, locate_points
from trajanon.areas.sequences import CellSequences
from trajanon.areas.voronoi.scale import suggest_radius
from trajanon.core import parameters as p
from trajanon.core.connection import cluster_for
from trajanon.core.kernels import Floats
from trajanon.core.times import NO_TIME, Times
from trajanon.inputs.loading import clean, read, reading_with
from trajanon.io.fixes import PERSON, Fixes
from trajanon.io.on_workers.reading import SpreadFixes
from trajanon.io.options import Reading
from trajanon.trips.losses import too_much_erased
from trajanon.trips.table import Trips
from trajanon.trips.visits import Visits

# The radius is suggested for a crowd of this size, or of half the people if that is fewer.
_USUAL_K = 10


class _Extremes(NamedTuple):
    times: Times
    lon: Floats
    lat: Floats


@p.checked(*p.ZONES_OF_IDS)
def inspect(
    data: Any, *, zones: Any = None, zone_id: str | None = None, zone_layer: str | None = None
) -> dict[str, Any]:
    """Show how an input is understood, and what would be dropped. It needs no person column.

    Parameters
    ----------
    data : Input or source
        Anything that `read_trips`, `read_sequences` or `read_visits` takes.

    Returns
    -------
    dict
        What `trajanon inspect --json` prints. Its figures are exact, so it is not for publication.

    Examples
    --------
    >>> found = ta.inspect(ta.synthetic_city(people=60))
    >>> found["understood"][0]["columns"]["person"]
    'user_id'
    """
    cells = CellSettings(zones=zones, zone_id=zone_id, zone_layer=zone_layer)
    with cluster_for(data):
        return _inspect(*reading_with(data, None, None, cells))


def _inspect(source: Any, reading: Reading) -> dict[str, Any]:
    raw = read(source, reading, needs_people=False)
    if isinstance(raw, SpreadFixes):
        parts, found = raw.parts.keep(_extremes, "Sorting fixes by person")
        raw = replace(raw, parts=parts)
    else:
        found = [_extremes(raw)]
    data = clean(raw, reading)
    log = data.log
    if loss := too_much_erased(log):
        log = log.noting(f"No release can be made like this. {loss}")
    people = log.people if log.unit == PERSON and isinstance(data, Trips) else data.people
    times = _first_and_last(Times.concatenate([each.times for each in found]))
    start, end = times.as_text().to_pylist() or (None, None)
    lon, lat = np.hstack([(each.lon, each.lat) for each in found])
    return {
        "rows": log.rows,
        "fixes": log.located,
        "people": None if log.unit is None else people,
        "people_from": None if log.unit is None else p.with_flags(log.people_from),
        "has_paths": None if isinstance(data, Visits) else data.has_paths,
        "stations": sum(map(len, log.stations)),
        "trips": None if isinstance(data, Visits) else len(data),
        "start": start,
        "end": end,
        "bbox": _bounds(lon, lat) if len(lon) else None,
        "dropped": dict(log.dropped),
        "suggested_radius": _radius(data) if isinstance(data, Trips) and len(data) else None,
        "understood": list(log.understood),
        "notes": list(map(p.with_flags, log.notes)),
    }


def _extremes(raw: Fixes | CellSequences | Visits) -> _Extremes:
    """A few times and places that have the same period and bounds as all."""
    times = [raw.index.start if isinstance(raw, CellSequences) else raw.time]
    lon = lat = np.empty(0)
    if isinstance(raw, Fixes) and len(raw):
        if raw.spans is not None and raw.trip is not None:
            times += [each.take(np.unique(raw.trip.codes)) for each in raw.spans]
        ends: list[Any] = [raw] if raw.arrivals is None else [raw, raw.arrivals]
        sides = [
            side for each in ends for side in (each.lon[each.lon < 0], each.lon[each.lon >= 0])
        ]
        lon = np.ravel([(side.min(), side.max()) for side in sides if len(side)])
        limits = min(each.lat.min() for each in ends), max(each.lat.max() for each in ends)
        lat = np.tile(limits, len(lon) // 2)
        times += [each.time.take(each.time.instant >= raw.time.instant) for each in ends[1:]]
    return _Extremes(_first_and_last(Times.concatenate(times)), lon, lat)


def _first_and_last(times: Times) -> Times:
    times = times.take(times.instant != NO_TIME)
    known = times.instant
    return times.take([known.argmin(), known.argmax()]) if len(known) else times


def _bounds(lon: Floats, lat: Floats) -> list[float]:
    """As in GeoJSON, west is greater than east where the data lies astride the antimeridian."""
    west, east = lon.min(), lon.max()
    if east - west > 180 and np.abs(lon).min() > 90:
        west, east = lon[lon > 0].min(), lon[lon < 0].max()
    return [float(value) for value in (west, lat.min(), east, lat.max())]


def _radius(trips: Trips) -> float:
    crowd = min(_USUAL_K, (trips.people + 1) // 2)
    return suggest_radius(locate_points(trips, PointRules()), crowd)
