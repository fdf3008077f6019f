"""Choosing whole trips by date, and taking trips as the protected unit."""

import datetime
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trajanon.errors import InputError
from trajanon.kernels import Flags
from trajanon.model.fixes import Ids
from trajanon.model.times import NO_TIME, Times
from trajanon.model.trips import TripIndex, Trips
from trajanon.model.visits import Visits

_OUTSIDE = "outside the dates"


def within_dates(trips: Trips, first: datetime.date | None, last: datetime.date | None) -> Trips:
    """The trips that start on these days or between them, by the local clock."""
    if first is None and last is None:
        return trips
    if seen := trips.sightings:
        seen = seen.without(seen.index.start.instant == NO_TIME, "no time")
        seen = seen.without(_outside(seen.index.start, first, last), _OUTSIDE)
        trips = replace(trips, sightings=seen)
    if not len(trips):
        return trips
    untimed = trips.index.start.instant == NO_TIME
    if untimed.all():
        raise InputError(
            "--from and --to need times, and the trips have none. Name a --time-column."
        )
    trips = trips.without(untimed, "no time")
    return trips.without(_outside(trips.index.start, first, last), _OUTSIDE)


def visits_within_dates(
    visits: Visits, first: datetime.date | None, last: datetime.date | None
) -> Visits:
    if first is None and last is None:
        return visits
    if not visits.is_timed:
        raise InputError(
            "--from and --to need times, and the visits have none. Name a --time-column."
        )
    outside = _outside(visits.time, first, last)
    return replace(visits.take(~outside), intake=visits.intake.dropping({_OUTSIDE: outside.sum()}))


def _outside(times: Times, first: datetime.date | None, last: datetime.date | None) -> Flags:
    day = times.clock().view("datetime64[us]").astype("datetime64[D]")
    earliest, latest = first or datetime.date.min, last or datetime.date.max
    return (day < np.datetime64(earliest)) | (day > np.datetime64(latest))


def each_trip_a_person(index: TripIndex) -> TripIndex:
    numbers = pa.array(np.arange(1, len(index) + 1)).cast(pa.string())
    padded = pc.utf8_lpad(numbers, len(str(len(index))), "0")
    names = pc.binary_join_element_wise("trip", padded, "-")
    return replace(index, person=Ids(np.arange(len(index), dtype=np.int32), names))
