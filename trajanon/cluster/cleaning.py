"""Cleaning each partition's fixes. Only the search for copied tracks looks across them."""

import datetime
from functools import reduce
from itertools import pairwise

import numpy as np

from trajanon.cluster.reading import SpreadFixes
from trajanon.cluster.tasks import Spread
from trajanon.cluster.trips import SpreadTrips
from trajanon.kernels import Ints
from trajanon.model.fixes import Intake
from trajanon.model.ragged import offsets_of, rows_by_value
from trajanon.model.times import Times
from trajanon.model.trips import Trips
from trajanon.preprocessing import copies
from trajanon.preprocessing.cleaning import Cleaning
from trajanon.preprocessing.selection import require_times, within_dates
from trajanon.preprocessing.trips import Draft, draft_trips, finish_trips

_Day = datetime.date | None
_Marks = tuple[Ints, Ints]
"""The marks of stretches, and who has each."""


def clean_on_workers(raw: SpreadFixes, cleaning: Cleaning, first: _Day, last: _Day) -> SpreadTrips:
    drafts = raw.parts.map(draft_trips, cleaning)
    # The parsed chunks would else stay on the workers for as long as the caller has `raw`.
    raw.parts.held.clear()
    drafts, marks, found = drafts.keep_with(_marks_of, _sizes, "Cleaning trips")
    if first or last:
        require_times([start for _, start in found])
    rank = copies.ranks_of(np.concatenate([fixes for fixes, _ in found]))
    bounds = offsets_of(np.array([len(fixes) for fixes, _ in found]))
    ranks = [rank[start:end] for start, end in pairwise(bounds)]
    shared = copies.Shared(np.empty(0, np.uint64), np.empty(0, np.int64))
    if not raw.intake.is_independent:
        shared = _shared_marks(marks, ranks)
    finished = drafts.map(_finish, shared, first, last, each=ranks)
    del drafts, marks
    trips, intakes = SpreadTrips.of(finished)
    intake = reduce(Intake.plus, intakes, raw.intake)
    return trips.changed(intake=raw.with_notes(intake, trips.index.user_ids))


def _sizes(draft: Draft) -> tuple[Ints, Times]:
    """Each person's fixes, and the latest start of a trip."""
    start = draft.trips.index.start
    return draft.fixes_of_person, start.take(np.argsort(start.instant)[-1:])


def _marks_of(draft: Draft) -> _Marks:
    mark = np.concatenate([part.mark for part in draft.stretches])
    return mark, np.concatenate([part.holders(slice(None)) for part in draft.stretches])


def _shared_marks(marks: Spread[_Marks], ranks: list[Ints]) -> copies.Shared:
    dealt = marks.map(_deal_marks, len(marks), each=ranks).exchanged(len(marks))
    found = dealt.map(_find_shared).gather("Looking for copied tracks")
    mark, keeper = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(mark)
    return copies.Shared(mark[order], keeper[order])


def _deal_marks(marks: _Marks, rank: Ints, count: int) -> dict[int, _Marks]:
    mark, holder = marks[0], rank[marks[1]]
    receiver = (mark % np.uint64(count)).view(np.int64)
    return {at: (mark[rows], holder[rows]) for at, rows in rows_by_value(receiver)}


def _find_shared(parcels: list[_Marks]) -> copies.Shared:
    nothing = np.empty(0, np.uint64), np.empty(0, np.int32)
    mark, holder = map(np.concatenate, zip(*parcels, nothing, strict=True))
    return copies.find_shared([mark], lambda _, some: holder[some])


def _finish(draft: Draft, rank: Ints, shared: copies.Shared, first: _Day, last: _Day) -> Trips:
    return within_dates(finish_trips(draft, rank, shared), first, last)
