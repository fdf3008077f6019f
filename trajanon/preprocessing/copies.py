"""Copies of a track. Under two ids, one person would count twice toward a crowd.

This is the one cleaning step that looks across people.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from trajanon.kernels import Flags, Floats, Ints, in_threads, kernel
from trajanon.model.times import NO_TIME
from trajanon.model.trips import Trips

SAME_FIXES = 10
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Stretches(NamedTuple):
    """A partition's rows in order, and a 64-bit mark of each run of ten that is timed and moves."""

    rows: Ints
    first: Ints
    mark: Ints


def mark_stretches(rows: Ints, person: Ints, time: Ints, lon: Floats, lat: Floats) -> Stretches:
    # Rounded to about a centimetre, so that a copy in another format is still one.
    east, north = (np.rint(degrees * 1e7).astype(np.int64) for degrees in (lon, lat))
    marks = time.astype(np.uint64)
    for column in (east, north):
        marks = (marks ^ (marks >> np.uint64(29))) * _MIX + column.view(np.uint64)
    marks = (marks ^ (marks >> np.uint64(32))) * _MIX
    totals = np.concatenate((np.zeros(1, np.uint64), np.cumsum(marks ^ (marks >> np.uint64(29)))))
    first = _moving_runs(person, time, east, north)
    return Stretches(rows, first, totals[first + SAME_FIXES] - totals[first])


@kernel
def _moving_runs(person: Ints, time: Ints, east: Ints, north: Ints) -> Ints:
    """Two vehicles in one depot may report the same place and times, so standing is no copy."""
    firsts = np.empty(len(person), np.int32)
    count = timed = standing = 0
    for fix in range(len(person)):
        goes_on = fix > 0 and person[fix] == person[fix - 1]
        timed = 0 if time[fix] == NO_TIME else timed + 1 if goes_on else 1
        stands = goes_on and east[fix] == east[fix - 1] and north[fix] == north[fix - 1]
        standing = standing + 1 if stands else 1
        if timed >= SAME_FIXES > standing:
            firsts[count] = fix + 1 - SAME_FIXES
            count += 1
    return firsts[:count]


def copied_rows(parts: Sequence[Stretches], person: Ints, fixes_of_person: Ints) -> Ints:
    """The rows in runs that someone with more fixes, or else an earlier id, has too."""
    marks = np.concatenate([part.mark for part in parts])
    marks.sort()
    repeated = np.unique(marks[1:][marks[1:] == marks[:-1]])
    if not len(repeated):
        return np.empty(0, np.int64)
    rank = np.argsort(np.argsort(-fixes_of_person, kind="stable"))

    def look_up(part: Stretches) -> tuple[Ints, Ints, Ints]:
        at = np.searchsorted(repeated, part.mark).clip(max=len(repeated) - 1)
        found = repeated[at] == part.mark
        return part.first[found], at[found], rank[person[part.rows[part.first[found]]]]

    holders = in_threads(look_up, parts)
    keeper = np.full(len(repeated), len(rank))
    for _, which, holder in holders:
        np.minimum.at(keeper, which, holder)
    copies = []
    for part, (first, which, holder) in zip(parts, holders, strict=True):
        covered = first[holder != keeper[which], None] + np.arange(SAME_FIXES)
        copies.append(part.rows[np.unique(covered)])
    return np.concatenate(copies)


def repeated_lines(trips: Trips) -> Flags:
    """Trips without timed fixes that their person has already made at the very same time."""
    index, first = trips.index, trips.offsets[:-1]
    start, end = index.start.instant, index.end.instant
    shape = np.add.reduceat(trips.lon + 2 * trips.lat, first) if len(first) else first
    table = pd.DataFrame({"person": index.person.codes, "start": start, "end": end, "shape": shape})
    table = table[(trips.time.instant[first] == NO_TIME) & (start != NO_TIME)].sort_values("shape")
    # Where only the start is known it may be no more than a date, so the shapes must agree too.
    table["shape"] = table["shape"].where(table["start"] == table["end"], 0)
    repeated = np.zeros(len(trips), np.bool_)
    repeated[table.index[table.duplicated()]] = True
    return repeated
