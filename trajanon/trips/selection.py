"""Selecting whole trips, or visits, by date."""

import datetime
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trajanon.core.errors import InputError
from trajanon.core.kernels import Flags
from trajanon.core.times import NO_TIME, Times
from trajanon.trips.tracks import Tracks
from trajanon.trips.visits import Visits

OUTSIDE_DATES = "outside the dates"


def within_dates(trips: Tracks, first: datetime.date | None, last: datetime.date | None) -> Tracks:
    """The trips that start from day `first` to day `last` inclusive, by the local clock."""
    if first is None and last is None:
        return trips
    if seen := trips.lone_fixes:
        seen = seen.without(seen.index.start.instant == NO_TIME, "no time")
        seen = seen.without(_outside(seen.index.start, first, last), OUTSIDE_DATES)
        trips = replace(trips, lone_fixes=seen)
    trips = trips.without(trips.index.start.instant == NO_TIME, "no time")
    return trips.without(_outside(trips.index.start, first, last), OUTSIDE_DATES)


def require_times(starts: Sequence[Times]) -> None:
    """Raise an error if no trip has a time to select dates by. `starts` covers all trips."""
    instants = Times.concatenate(list(starts)).instant
    if len(instants) and (instants == NO_TIME).all():
        raise InputError(
            "`from_date` and `to_date` need times, and the trips have none. Name a `time_column`."
        )


def visits_within_dates(
    visits: Visits, first: datetime.date | None, last: datetime.date | None
) -> Visits:
    if first is None and last is None:
        return visits
    if not visits.is_timed:
        raise InputError(
            "`from_date` and `to_date` need times, and the visits have none. Name a `time_column`."
        )
    outside = _outside(visits.time, first, last)
    return replace(visits.take(~outside), log=visits.log.dropping({OUTSIDE_DATES: outside.sum()}))


def _outside(times: Times, first: datetime.date | None, last: datetime.date | None) -> Flags:
    day = times.clock().view("datetime64[us]").astype("datetime64[D]")
    earliest, latest = first or datetime.date.min, last or datetime.date.max
    return (day < np.datetime64(earliest)) | (day > np.datetime64(latest))
