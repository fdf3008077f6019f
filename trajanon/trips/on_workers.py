"""Cleaning the fixes of each partition. Only the search for copied tracks compares partitions."""

import datetime
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa

from trajanon.core.cluster import Spread
from trajanon.core.kernels import Flags, Ints
from trajanon.core.ragged import offsets_of, rows_by_value
from trajanon.core.times import Times
from trajanon.io.fixes import PERSON
from trajanon.io.on_workers.reading import SpreadFixes
from trajanon.trips import copies
from trajanon.trips.cleaning import Cleaning
from trajanon.trips.making import Draft, draft_trips, finish_trips
from trajanon.trips.selection import require_times, within_dates
from trajanon.trips.table import Trips
from trajanon.trips.tracks import Tracks

_Day = datetime.date | None
_Marks = tuple[Ints, Ints]
"""The marks (hashes) of runs of fixes, and the person of each."""


def clean_on_workers(raw: SpreadFixes, cleaning: Cleaning, first: _Day, last: _Day) -> Trips:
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
    finished = drafts.map(_finish, shared, first, last, each=each)
    del drafts, marks
    trips = Trips.of(finished)
    return replace(trips, log=raw.with_notes(raw.log.plus(trips.log), trips.index.user_ids))


def _sizes(draft: Draft) -> tuple[Ints, pa.Array, Times]:
    """Each person's number of fixes, their ids, and the latest start of a trip."""
    start = draft.trips.index.start
    return (
        draft.fixes_of_person,
        draft.trips.index.person.names,
        start.take(np.argsort(start.instant)[-1:]),
    )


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
