"""From all fixes to trips, here or on workers. Only the search for copies compares people."""

import datetime
from collections import Counter
from dataclasses import asdict, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from trajanon.core.cluster import Spread
from trajanon.core.kernels import BATCH_SIZE, Flags, Ints, batches, in_threads
from trajanon.core.ragged import offsets_of, rows_by_value
from trajanon.core.times import Times
from trajanon.io.fixes import PERSON, Counted, Fixes
from trajanon.io.on_workers.reading import SpreadFixes
from trajanon.trips import copies, ordering
from trajanon.trips.cleaning import SECOND_ID, Cleaning, CleanRows, select
from trajanon.trips.index import TripIndex
from trajanon.trips.rows import trips_of_rows
from trajanon.trips.selection import require_times, within_dates
from trajanon.trips.table import Trips
from trajanon.trips.tracks import Tracks

_Day = datetime.date | None
_Marks = tuple[Ints, Ints]
"""The marks (hashes) of runs of fixes, and the person of each."""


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
    if fixes.arrivals is not None:
        return trips_of_rows(fixes, fixes.arrivals)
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
    lon, lat, instant, offset = _gathered(columns, rows)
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


def _gathered(columns: list[Ints], rows: Ints) -> list[Ints]:
    taken = [np.empty(len(rows), column.dtype) for column in columns]

    def gather(first: int) -> None:
        some = slice(first, first + BATCH_SIZE)
        at = rows[some].astype(np.intp)
        for column, own in zip(columns, taken, strict=True):
            column.take(at, out=own[some], mode="clip")

    # take() would copy a column that is not contiguous, for every batch.
    columns = list(map(np.ascontiguousarray, columns))
    in_threads(gather, range(0, len(rows), BATCH_SIZE))
    return taken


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


def clean_on_workers(raw: SpreadFixes, cleaning: Cleaning, first: _Day, last: _Day) -> Trips:
    finish = _finish_rows if raw.log.is_trip_table else _finish_tracks
    trips = Trips.of(finish(raw, cleaning, first, last))
    return replace(trips, log=raw.with_notes(raw.log.plus(trips.log), trips.given_ids()))


def _finish_rows(raw: SpreadFixes, cleaning: Cleaning, first: _Day, last: _Day) -> Spread[Tracks]:
    parts = raw.parts.map(make_trips, cleaning, False)
    raw.parts.held.clear()
    parts, starts = parts.keep(_latest_start, "Sorting trips")
    if first or last:
        require_times(starts)
    return parts.map(within_dates, first, last)


def _latest_start(trips: Tracks) -> Times:
    return trips.index.start.take(np.argsort(trips.index.start.instant)[-1:])


def _finish_tracks(raw: SpreadFixes, cleaning: Cleaning, first: _Day, last: _Day) -> Spread[Tracks]:
    drafts = raw.parts.map(draft_trips, cleaning)
    # Otherwise the parsed chunks stay on the workers for as long as the caller holds `raw`.
    raw.parts.held.clear()
    drafts, marks, found = drafts.keep_with(_marks_of, _sizes, "Cleaning trips")
    fixes, names, starts = zip(*found, strict=True)
    if first or last:
        require_times(starts)
    rank = copies.ranks_of(np.concatenate(fixes))
    owns = [slice(*ends) for ends in pairwise(offsets_of(np.array(list(map(len, fixes)))))]
    shared = copies.Shared(np.empty(0, np.uint64), np.empty(0, np.int64), np.empty((0, 2), int))
    if not raw.log.is_independent:
        shared = _shared_marks(marks, [rank[own] for own in owns])
    is_second = copies.second_ids(pa.concat_arrays(list(names)), rank, shared)
    is_second &= raw.log.unit == PERSON
    each = [(rank[own], is_second[own]) for own in owns]
    return drafts.map(_finish, shared, first, last, each=each)


def _sizes(draft: Draft) -> tuple[Ints, pa.Array, Times]:
    """Each person's number of fixes, their ids, and the latest start of a trip."""
    return draft.fixes_of_person, draft.trips.index.person.names, _latest_start(draft.trips)


def _marks_of(draft: Draft) -> _Marks:
    mark = np.concatenate([part.mark for part in draft.stretches])
    return mark, np.concatenate([part.holders(slice(None)) for part in draft.stretches])


def _shared_marks(marks: Spread[_Marks], ranks: list[Ints]) -> copies.Shared:
    dealt = marks.map(_deal_marks, len(marks), each=ranks).exchanged(len(marks))
    found = dealt.map(_find_shared).gather("Looking for copied tracks")
    mark, keeper, links = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(mark)
    return copies.Shared(mark[order], keeper[order], links)


def _deal_marks(marks: _Marks, rank: Ints, count: int) -> dict[int, _Marks]:
    mark, holder = marks[0], rank[marks[1]]
    receiver = (mark % np.uint64(count)).view(np.int64)
    return {at: (mark[rows], holder[rows]) for at, rows in rows_by_value(receiver)}


def _find_shared(portions: list[_Marks]) -> copies.Shared:
    nothing = np.empty(0, np.uint64), np.empty(0, np.int32)
    mark, holder = map(np.concatenate, zip(*portions, nothing, strict=True))
    return copies.find_shared([mark], lambda _, some: holder[some])


def _finish(
    draft: Draft, own: tuple[Ints, Flags], shared: copies.Shared, first: _Day, last: _Day
) -> Tracks:
    return within_dates(finish_trips(draft, *own, shared), first, last)
