"""From all fixes to trips: people are cleaned in batches, and then compared for copies."""

from collections import Counter
from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import Flags, Ints, batches, in_threads
from trajanon.core.ragged import offsets_of
from trajanon.core.times import Times
from trajanon.io.fixes import PERSON, Counted, Fixes
from trajanon.trips import copies, ordering
from trajanon.trips.cleaning import SECOND_ID, Cleaning, CleanRows, select
from trajanon.trips.index import TripIndex
from trajanon.trips.tracks import Tracks


class Draft(NamedTuple):
    """Trips that have not yet been compared across people."""

    trips: Tracks
    lone_fixes: Tracks
    rows: Ints
    seen: Ints
    """`rows` and `seen` are the input rows of the fixes in `trips` and in `lone_fixes`."""
    stretches: list[copies.RunHashes]
    fixes_of_person: Ints
    are_lines: bool


def make_trips(fixes: Fixes, cleaning: Cleaning, drop_copies: bool) -> Tracks:
    """Clean the fixes and cut them into trips, counting every fix that is dropped.

    The order of the timed fixes in the input does not change the result. Without `drop_copies`,
    each person's trips depend on that person's fixes alone.
    """
    draft = draft_trips(fixes, cleaning)
    parts, rank = draft.stretches if drop_copies else [], copies.ranks_of(draft.fixes_of_person)
    marks = [part.mark for part in parts] or [np.empty(0, np.uint64)]
    shared = copies.find_shared(marks, lambda at, some: rank[draft.stretches[at].holders(some)])
    # If the protected unit is the trip, or the data names no people, an id is only one track.
    is_second = copies.second_ids(fixes.person.names, rank, shared) & (fixes.log.unit == PERSON)
    return finish_trips(draft, rank, is_second, shared)


def draft_trips(fixes: Fixes, cleaning: Cleaning) -> Draft:
    by_person, people = ordering.rows_by_person(fixes)

    def clean(batch: slice) -> CleanRows:
        offsets = people[batch.start : batch.stop + 1]
        return select(fixes, by_person[offsets[0] : offsets[-1]], np.diff(offsets), cleaning)

    parts = in_threads(clean, batches(people), "Cleaning trips")
    dropped, erased = Counter[str](), Counter[str]()
    for part in parts:
        dropped.update(part.dropped)
        erased.update(part.travel_lost)
    rows = np.concatenate([part.rows for part in parts])
    offsets = offsets_of(np.concatenate([part.lengths for part in parts]))
    columns = [fixes.lon, fixes.lat, fixes.time.instant, fixes.time.offset]
    lon, lat, instant, offset = in_threads(lambda column: column[rows], columns)
    index = _index(fixes, rows[offsets[:-1]], rows[offsets[1:] - 1])
    if fixes.group is not None:
        groups = np.concatenate([part.groups for part in parts])
        index = replace(index, group=replace(fixes.group, codes=groups))
    settings = {name: value for name, value in asdict(cleaning).items() if value is not None}
    log = replace(fixes.log.dropping(dropped).using(settings), travel_lost=+erased)
    trips = Tracks(index, offsets, lon, lat, Times(instant, offset), log)
    seen = np.concatenate([part.lone_fixes for part in parts])
    places = (np.arange(len(seen) + 1), fixes.lon[seen], fixes.lat[seen], fixes.time.take(seen))
    lone_fixes = Tracks(_index(fixes, seen, seen), *places, replace(log, dropped={}))
    stretches = [part.stretches for part in parts]
    return Draft(trips, lone_fixes, rows, seen, stretches, np.diff(people), fixes.spans is not None)


def finish_trips(draft: Draft, rank: Ints, is_second: Flags, shared: copies.Shared) -> Tracks:
    copied = np.concatenate(
        in_threads(lambda part: copies.copied_rows(part, shared, rank), draft.stretches)
    )
    trips = _without_second_ids(_without_copies(draft.trips, draft.rows, copied), is_second)
    if draft.are_lines:
        trips = trips.take(np.lexsort((trips.index.start.instant, trips.index.person.codes)))
        trips = trips.without(copies.repeated_lines(trips), "repeated trip")
    lone_fixes = draft.lone_fixes.take(
        np.flatnonzero(
            ~np.isin(draft.seen, copied) & ~is_second[draft.lone_fixes.index.person.codes]
        )
    )
    return replace(trips, lone_fixes=lone_fixes).with_twins_merged()


def _index(fixes: Fixes, first: Ints, last: Ints) -> TripIndex:
    trip = fixes.trip and fixes.trip.take(first)
    start, end = fixes.time.take(first), fixes.time.take(last)
    if fixes.spans is not None and trip is not None:
        start = start.or_else(fixes.spans.start.take(trip.codes))
        end = end.or_else(fixes.spans.end.take(trip.codes)).or_else(start)
    return TripIndex(fixes.person.take(first), trip, start, end)


def _without_copies(trips: Tracks, rows: Ints, copied: Ints) -> Tracks:
    if not len(copied) or not len(trips):
        return trips
    is_copy = np.logical_or.reduceat(np.isin(rows, copied), trips.offsets[:-1])
    if not is_copy.any():
        return trips
    ids = len(np.unique(trips.index.person.codes[is_copy]))
    note = Counted.of(
        "{:,} trips under {:,} ids copy a track that is there under another id, and were dropped.",
        is_copy.sum(),
        ids,
    )
    return replace(trips, log=trips.log.noting(note)).without(is_copy, "copy under another id")


def _without_second_ids(trips: Tracks, is_second: Flags) -> Tracks:
    """Drop the other trips of each second id, which would count its person twice toward k."""
    rest = trips.without(is_second[trips.index.person.codes], SECOND_ID)
    if rest is trips:
        return trips
    note = Counted.of(
        "The {:,} other trips of those ids were dropped too, as one person would count twice. To "
        "keep them, give each person one id.",
        len(trips) - len(rest),
    )
    erased = {**trips.log.travel_lost, SECOND_ID: rest.log.dropped[SECOND_ID]}
    return replace(rest, log=replace(rest.log.noting(note), travel_lost=erased))
