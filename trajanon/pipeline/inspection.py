"""What trajanon makes of an input, before anything is anonymized."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from trajanon import parameters as p
from trajanon.generalization.points import PointRules, find_points
from trajanon.generalization.scale import choose_radius, find_crowd
from trajanon.kernels import Floats
from trajanon.model.fixes import PERSON, Fixes
from trajanon.model.sequences import CellSequences
from trajanon.model.times import NO_TIME, Times
from trajanon.model.trips import Trips
from trajanon.model.visits import Visits
from trajanon.pipeline.reading import clean, read

# The radius is suggested for a crowd of this size, or of half the people if that is fewer.
_USUAL_K = 10


def inspect(source: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    raw = read(source, options, needs_people=False)
    data = clean(raw, options)
    intake = data.intake
    fixes = raw if isinstance(raw, Fixes) else None
    people = intake.people if intake.unit == PERSON and fixes is not None else data.people
    start, end = _period(raw)
    return {
        "rows": intake.rows,
        "fixes": intake.located,
        "people": None if intake.unit is None else people,
        "people_from": None if intake.unit is None else intake.people_from,
        "trips": None if isinstance(data, Visits) else len(data),
        "start": start,
        "end": end,
        "bbox": _bounds(fixes.lon, fixes.lat) if fixes else None,
        "dropped": dict(intake.dropped),
        "suggested_radius": _radius(data) if isinstance(data, Trips) and len(data) else None,
        "understood": list(intake.understood),
        "notes": list(intake.notes),
    }


def _period(raw: Fixes | CellSequences | Visits) -> tuple[str | None, str | None]:
    spans = []
    if isinstance(raw, Fixes) and raw.spans is not None and raw.trip is not None:
        spans = [times.take(np.unique(raw.trip.codes)) for times in raw.spans]
    times = Times.concatenate(
        [raw.index.start if isinstance(raw, CellSequences) else raw.time, *spans]
    )
    times = times.take(times.instant != NO_TIME)
    if not len(times.instant):
        return None, None
    start, end = times.take([times.instant.argmin(), times.instant.argmax()]).as_text().to_pylist()
    return start, end


def _bounds(lon: Floats, lat: Floats) -> list[float]:
    """As in GeoJSON, west is greater than east where the data lies astride the antimeridian."""
    west, east = lon.min(), lon.max()
    if east - west > 180 and np.abs(lon).min() > 90:
        west, east = lon[lon > 0].min(), lon[lon < 0].max()
    return [float(value) for value in (west, lat.min(), east, lat.max())]


def _radius(trips: Trips) -> float:
    crowd = min(_USUAL_K, (trips.people + 1) // 2)
    points = find_points(trips, PointRules(**p.values_of(p.POINTS, {})))
    return choose_radius(trips, points, *find_crowd(trips, points, crowd), crowd)
