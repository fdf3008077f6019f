"""Trips from the rows of a trip table. A row is one trip, whatever its length or its speed."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from trajanon.core.kernels import Flags, Ints, batches, in_threads
from trajanon.core.times import MINUTE, NO_TIME, Times
from trajanon.io.fixes import TRIP_TABLE, Arrivals, Counted, Fixes
from trajanon.trips import ordering
from trajanon.trips.index import TripIndex
from trajanon.trips.tracks import Tracks

_BACKWARD = "{:,} trips end before they start. They are kept, without an end time."


def trips_of_rows(fixes: Fixes, arrivals: Arrivals) -> Tracks:
    by_person, people = ordering.rows_by_person(fixes)

    def select(batch: slice) -> Ints:
        return _in_order(fixes, arrivals, by_person[people[batch.start] : people[batch.stop]])

    rows = np.concatenate(in_threads(select, batches(people), "Sorting trips"))
    log = fixes.log.dropping({"repeated trip": len(fixes) - len(rows)}).using({TRIP_TABLE: True})
    start, end = in_threads(lambda times: times.take(rows), [fixes.time, arrivals.time])
    is_backward = (end.instant < start.instant) & (end.instant != NO_TIME)
    if is_backward.any():
        end.instant[is_backward], log = (
            NO_TIME,
            log.noting(Counted.of(_BACKWARD, is_backward.sum())),
        )
    trip, group = fixes.trip and fixes.trip.take(rows), fixes.group and fixes.group.take(rows)
    metres, last = None if arrivals.metres is None else arrivals.metres[rows], end.or_else(start)
    index = TripIndex(fixes.person.take(rows), trip, start, end, group, metres=metres)

    def paired(first: Any, second: Any, at: Any = slice(None)) -> Any:
        both = np.empty(2 * len(rows), first.dtype)
        both[::2], both[1::2] = first[at], second[at]
        return both

    axes = [(fixes.lon, arrivals.lon), (fixes.lat, arrivals.lat)]
    lon, lat = in_threads(lambda ends: paired(*ends, rows), axes)
    instant, offset = paired(start.instant, last.instant), paired(start.offset, last.offset)
    tracks = Tracks(index, np.arange(0, len(lon) + 1, 2), lon, lat, Times(instant, offset), log)
    return tracks.with_twins_merged()


def _in_order(fixes: Fixes, arrivals: Arrivals, rows: Ints) -> Ints:
    """By person and time, whatever the order of the input, and without repeats."""
    own = (fixes.person.codes, fixes.time.instant)
    rest: list[Any] = [arrivals.time.instant, fixes.lon, fixes.lat, arrivals.lon, arrivals.lat]
    rest += [] if fixes.group is None else [fixes.group.codes]
    rows = rows[np.lexsort([column[rows] for column in own[::-1]])]
    is_tied = _as_before([column[rows] for column in own])
    if not len(at := np.flatnonzero(is_tied | np.roll(is_tied, -1))):
        return rows
    keys = [column[rows[at]] for column in (*own, *rest)]
    start, end = keys[1], keys[2]
    # Friends may well share places and rounded times, but not the very seconds.
    can_tell = (start != NO_TIME) & (end != NO_TIME) & ((start % MINUTE > 0) | (end % MINUTE > 0))
    if fixes.trip is not None:
        ids = fixes.trip.take(rows[at])
        keys.append(pc.rank(ids.as_text(), tiebreaker="dense").to_numpy())
        can_tell |= ids.codes >= 0
    order = np.lexsort(keys[::-1])
    rows[at] = rows[at][order]
    return np.delete(rows, at[_as_before([key[order] for key in keys]) & can_tell[order]])


def _as_before(columns: list[Ints]) -> Flags:
    """Whether each row equals the one before it."""
    is_same = np.zeros(len(columns[0]), np.bool_)
    is_same[1:] = np.all([column[1:] == column[:-1] for column in columns], axis=0)
    return is_same
