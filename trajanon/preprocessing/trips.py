"""Cleaning fixes and splitting them into trips."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import NamedTuple

import numpy as np

from trajanon.kernels import Flags, Ints, batches, in_threads
from trajanon.model.earth import to_space
from trajanon.model.fixes import Fixes
from trajanon.model.ragged import offsets_of, positions_in
from trajanon.model.times import MINUTE, SECOND, Times
from trajanon.model.trips import TripIndex, Trips
from trajanon.preprocessing import motion, ordering


@dataclass(frozen=True)
class Cleaning:
    """In the units of the parameters of the same names."""

    max_speed: float
    max_gap: float
    min_stay: float
    stay_radius: float


class _Selection(NamedTuple):
    rows: Ints
    lengths: Ints
    dropped: dict[str, int]


def make_trips(fixes: Fixes, cleaning: Cleaning) -> Trips:
    """Trips that are the same for any order of timed fixes, with every dropped fix counted."""
    by_person, people = ordering.rows_by_person(fixes)
    parts = in_threads(
        lambda batch: _select(fixes, by_person[people[batch.start] : people[batch.stop]], cleaning),
        batches(people),
        "Cleaning trips",
    )
    dropped: Counter[str] = Counter()
    for part in parts:
        dropped.update(part.dropped)

    rows = np.concatenate([part.rows for part in parts])
    offsets = offsets_of(np.concatenate([part.lengths for part in parts]))
    first, last = rows[offsets[:-1]], rows[offsets[1:] - 1]
    trip = None if fixes.trip is None else fixes.trip.take(first)
    index = TripIndex(fixes.person.take(first), trip, fixes.time.take(first), fixes.time.take(last))
    columns = [fixes.lon, fixes.lat, fixes.time.instant, fixes.time.offset]
    lon, lat, instant, offset = in_threads(lambda column: column[rows], columns)
    intake = fixes.intake.dropping(dropped).using(asdict(cleaning))
    return Trips(index, offsets, lon, lat, Times(instant, offset), intake)


def _select(fixes: Fixes, rows: Ints, cleaning: Cleaning) -> _Selection:
    """The rows that make up the trips of one partition of people."""
    rows = ordering.in_time_order(fixes, rows)
    person, trip = fixes.person.codes[rows], ordering.trip_codes(fixes, rows)
    time, lon, lat = fixes.time.instant[rows], fixes.lon[rows], fixes.lat[rows]
    single, counts = ordering.one_fix_a_time(person, trip, time, lon, lat)
    person, trip, time = person[single], trip[single], time[single]
    xyz = to_space(lon[single], lat[single])

    max_gap = cleaning.max_gap * MINUTE
    starts = ordering.track_starts(person, trip, time, max_gap)
    speed = cleaning.max_speed / 3.6 / SECOND
    sound, starts = motion.drop_jumps(xyz, time, _offsets(starts), speed)
    xyz, time = xyz.take(sound, axis=0), time[sound]
    # Dropping a jump can open a gap.
    starts |= ordering.track_starts(person[sound], trip[sound], time, max_gap)

    firsts, lengths, lone_fixes = motion.cut_at_stays(
        xyz, time, _offsets(starts), cleaning.stay_radius, cleaning.min_stay * MINUTE
    )
    moving = positions_in(firsts, lengths)
    dropped = {
        "exact duplicate": counts[ordering.DUPLICATE],
        "repeated time": counts[ordering.REPEATED_TIME],
        "impossible jump": len(single) - len(sound),
        "during a stay": len(sound) - len(moving) - lone_fixes,
        "one-fix trip": lone_fixes,
    }
    return _Selection(rows[single[sound[moving]]], lengths, dropped)


def _offsets(starts: Flags) -> Ints:
    return np.append(np.flatnonzero(starts), len(starts))
