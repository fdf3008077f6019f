"""Cleaning fixes and splitting them into trips."""

from collections import Counter
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

import numpy as np

from trajanon.kernels import Flags, Ints, batches, in_threads
from trajanon.model.earth import to_space
from trajanon.model.fixes import Counted, Fixes
from trajanon.model.ragged import offsets_of, positions_in
from trajanon.model.times import MINUTE, NO_TIME, SECOND, Times
from trajanon.model.trips import ONE_FIX, TripIndex, Trips
from trajanon.preprocessing import copies, motion, ordering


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
    stretches: copies.Stretches
    sightings: Ints
    groups: Ints


class Draft(NamedTuple):
    """Trips that have not yet been compared across people."""

    trips: Trips
    sightings: Trips
    rows: Ints
    seen: Ints
    """These two are the rows of the fixes in the trips and in the sightings."""
    stretches: list[copies.Stretches]
    fixes_of_person: Ints
    are_lines: bool


def make_trips(fixes: Fixes, cleaning: Cleaning, drop_copies: bool) -> Trips:
    """Trips that are the same for any order of timed fixes, with every dropped fix counted.

    Without `drop_copies`, each person's trips depend on that person's fixes alone.
    """
    draft = draft_trips(fixes, cleaning)
    parts, rank = draft.stretches if drop_copies else [], copies.ranks_of(draft.fixes_of_person)
    marks = [part.mark for part in parts] or [np.empty(0, np.uint64)]
    shared = copies.find_shared(marks, lambda at, some: rank[draft.stretches[at].holders(some)])
    return finish_trips(draft, rank, shared)


def draft_trips(fixes: Fixes, cleaning: Cleaning) -> Draft:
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
    columns = [fixes.lon, fixes.lat, fixes.time.instant, fixes.time.offset]
    lon, lat, instant, offset = in_threads(lambda column: column[rows], columns)
    index = _index(fixes, rows[offsets[:-1]], rows[offsets[1:] - 1])
    if fixes.group is not None:
        groups = np.concatenate([part.groups for part in parts])
        index = replace(index, group=replace(fixes.group, codes=groups))
    intake = fixes.intake.dropping(dropped).using(asdict(cleaning))
    trips = Trips(index, offsets, lon, lat, Times(instant, offset), intake)
    seen = np.concatenate([part.sightings for part in parts])
    places = (np.arange(len(seen) + 1), fixes.lon[seen], fixes.lat[seen], fixes.time.take(seen))
    sightings = Trips(_index(fixes, seen, seen), *places, replace(intake, dropped={}))
    stretches = [part.stretches for part in parts]
    return Draft(trips, sightings, rows, seen, stretches, np.diff(people), fixes.spans is not None)


def finish_trips(draft: Draft, rank: Ints, shared: copies.Shared) -> Trips:
    copied = np.concatenate(
        in_threads(lambda part: copies.copied_rows(part, shared, rank), draft.stretches)
    )
    trips = _without_copies(draft.trips, draft.rows, copied)
    if draft.are_lines:
        trips = trips.take(np.lexsort((trips.index.start.instant, trips.index.person.codes)))
        trips = trips.without(copies.repeated_lines(trips), "repeated trip")
    sightings = draft.sightings.take(np.flatnonzero(~np.isin(draft.seen, copied)))
    return replace(trips, sightings=sightings)


def _index(fixes: Fixes, first: Ints, last: Ints) -> TripIndex:
    trip = fixes.trip and fixes.trip.take(first)
    start, end = fixes.time.take(first), fixes.time.take(last)
    if fixes.spans is not None and trip is not None:
        start = start.or_else(fixes.spans.start.take(trip.codes))
        end = end.or_else(fixes.spans.end.take(trip.codes)).or_else(start)
    return TripIndex(fixes.person.take(first), trip, start, end)


def _without_copies(trips: Trips, rows: Ints, copied: Ints) -> Trips:
    if not len(copied) or not len(trips):
        return trips
    is_copy = np.logical_or.reduceat(np.isin(rows, copied), trips.offsets[:-1])
    if not is_copy.any():
        return trips
    ids = len(np.unique(trips.index.person.codes[is_copy]))
    note = Counted.of(
        "{:,} trips under {:,} ids copy a track that is there under another id, and were dropped. "
        "If those ids are one person, their other trips still count twice.",
        is_copy.sum(),
        ids,
    )
    return replace(trips, intake=trips.intake.noting(note)).without(
        is_copy, "copy under another id"
    )


def _select(fixes: Fixes, rows: Ints, cleaning: Cleaning) -> _Selection:
    """The rows that make up the trips of one partition of people."""
    rows = ordering.in_time_order(fixes, rows)
    person, trip = fixes.person.codes[rows], ordering.trip_codes(fixes, rows)
    time, lon, lat = fixes.time.instant[rows], fixes.lon[rows], fixes.lat[rows]
    single, counts = ordering.one_fix_a_time(person, trip, time, lon, lat)
    rows, person, trip, time = rows[single], person[single], trip[single], time[single]
    lon, lat = lon[single], lat[single]
    stamp = time
    if fixes.spans is not None:
        stamp = np.where(time == NO_TIME, fixes.spans.start.instant[trip], time)
    # Marked before trips are split, so that the short trips of a copied track go with it.
    stretches = copies.mark_stretches(rows, person, stamp, lon, lat)
    xyz = to_space(lon, lat)

    max_gap = cleaning.max_gap * MINUTE
    trip = ordering.join_overlapping(person, trip, time)
    starts = ordering.track_starts(person, trip, time, max_gap)
    speed = cleaning.max_speed / 3.6 / SECOND
    sound, starts = motion.drop_jumps(xyz, time, _offsets(starts), speed)
    xyz, time = xyz.take(sound, axis=0), time[sound]
    # Dropping a jump can open a gap.
    starts |= ordering.track_starts(person[sound], trip[sound], time, max_gap)

    jumps = len(single) - len(sound)
    group = np.zeros(len(sound), np.int32)
    if fixes.group is not None:
        group = ordering.fill_groups(fixes.group.codes[rows[sound]], starts)
        fix, starts = ordering.cut_at_changes(group, starts)
        sound, xyz, time, group = sound[fix], xyz[fix], time[fix], group[fix]

    tracks = _offsets(starts)
    firsts, lengths, lone_fixes = motion.cut_at_stays(
        xyz, time, tracks, cleaning.stay_radius, cleaning.min_stay * MINUTE
    )
    without_trip = tracks[:-1][np.diff(firsts.searchsorted(tracks)) == 0]
    moving = positions_in(firsts, lengths)
    dropped = {
        "exact duplicate": counts[ordering.DUPLICATE],
        "repeated time": counts[ordering.REPEATED_TIME],
        "impossible jump": jumps,
        "during a stay": len(sound) - len(moving) - lone_fixes,
        ONE_FIX: lone_fixes,
    }
    seen = rows[sound[without_trip]]
    return _Selection(rows[sound[moving]], lengths, dropped, stretches, seen, group[firsts])


def _offsets(starts: Flags) -> Ints:
    return np.append(np.flatnonzero(starts), len(starts))
