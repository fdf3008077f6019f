"""Finding tracks that appear under two ids, which would count one person twice toward k.

This is the only cleaning step that compares different people.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from trajanon.core.ids import plain_ids
from trajanon.core.kernels import Flags, Floats, Ints, in_threads, lean_kernel, lean_part
from trajanon.core.ragged import changes_in
from trajanon.core.times import NO_TIME
from trajanon.trips.tracks import Tracks

SAME_FIXES = 10
_MIX, _SHIFT = np.uint64(0x9E3779B97F4A7C15), np.uint64(29)


class RunHashes(NamedTuple):
    """A partition's rows in order, and a 64-bit hash (a "mark") of each run of ten fixes.

    Only runs that have times and that move get a mark.
    """

    rows: Ints
    first: Ints
    mark: Ints
    people: Ints
    people_from: Ints
    """The position in `rows` at which each of `people` begins."""

    def holders(self, marks: Any) -> Ints:
        people: Ints = self.people[self.people_from.searchsorted(self.first[marks], "right") - 1]
        return people


def mark_stretches(
    rows: Ints, person: Ints, codes: Ints, time: Ints, lon: Floats, lat: Floats
) -> RunHashes:
    """`codes` are those that each `person` has in the whole input."""
    first, marks = np.empty(len(rows), np.int32), np.empty(len(rows), np.uint64)
    count = _mark_runs(person, time, lon, lat, np.empty(len(rows) + 1, np.uint64), first, marks)
    begins = np.flatnonzero(changes_in(person))
    return RunHashes(rows, first[:count], marks[:count], codes[person[begins]], begins)


@lean_kernel
def _mark_runs(
    person: Ints, time: Ints, lon: Floats, lat: Floats, totals: Ints, firsts: Ints, marks: Ints
) -> int:
    """List each run of `SAME_FIXES` timed fixes of one person that are not all alike.

    A run that stays at one position is no sign of a copy: two vehicles in one depot may report the
    same place and times.
    """
    count = timed = standing = totals[0] = 0
    was_east = was_north = np.int64(0)
    for fix in range(len(person)):
        # Rounded to about a centimetre, so that a copy saved in another format still matches.
        east, north = np.int64(np.rint(lon[fix] * 1e7)), np.int64(np.rint(lat[fix] * 1e7))
        mark = np.uint64(time[fix])
        mark = (mark ^ (mark >> _SHIFT)) * _MIX + np.uint64(east)
        mark = (mark ^ (mark >> _SHIFT)) * _MIX + np.uint64(north)
        mark = (mark ^ (mark >> np.uint64(32))) * _MIX
        totals[fix + 1] = totals[fix] + (mark ^ (mark >> _SHIFT))
        goes_on = fix > 0 and person[fix] == person[fix - 1]
        timed = 0 if time[fix] == NO_TIME else timed + 1 if goes_on else 1
        standing = standing + 1 if goes_on and east == was_east and north == was_north else 1
        was_east, was_north = east, north
        if timed >= SAME_FIXES > standing:
            firsts[count] = fix + 1 - SAME_FIXES
            marks[count] = totals[fix + 1] - totals[fix + 1 - SAME_FIXES]
            count += 1
    return count


class Shared(NamedTuple):
    """The sorted marks that several people share, and the rank of the person who keeps each."""

    mark: Ints
    keeper: Ints
    links: Ints
    """Pairs of ranks, one pair per row, of people who share a mark."""


def ranks_of(fixes_of_person: Ints) -> Ints:
    """Rank people by most fixes, then by id. The lowest rank keeps a copied track."""
    return np.argsort(np.argsort(-fixes_of_person, kind="stable")).astype(np.int32)


def find_shared(marks: Sequence[Ints], holders: Callable[[int, Ints], Ints]) -> Shared:
    """Find the marks that more than one person has.

    `holders(i, positions)` returns the ranks of the people who have the marks
    `marks[i][positions]`.
    """
    repeated = _repeated(marks)
    best, worst = np.full(len(repeated), np.iinfo(np.int32).max), np.zeros(len(repeated), np.int64)
    held = []
    for number, (at, which) in enumerate(in_threads(partial(_look_up, repeated), marks)):
        np.minimum.at(best, which, rank := holders(number, at))
        np.maximum.at(worst, which, rank)
        held.append((which, rank))
    which, rank = map(np.concatenate, zip(*held, strict=True))
    links = np.unique((best[which] << 32 | rank)[best[which] < rank])
    return Shared(
        repeated[best < worst], best[best < worst], np.column_stack(divmod(links, 1 << 32))
    )


def second_ids(names: pa.Array, rank: Ints, shared: Shared) -> Flags:
    """For each id, whether copied tracks link it to an id of a better rank.

    Such an id is taken for a second id of the same person. Twins (see `core.ids`) are not second
    ids of each other, because they already count as one person.
    """
    if not len(shared.links):
        return np.zeros(len(names), np.bool_)
    from scipy.sparse import coo_array, csgraph

    by_rank = np.argsort(rank)
    # Numbered in order of rank, so the lowest number in a group is its best-ranked person.
    person = plain_ids(names.take(by_rank)).dictionary_encode().indices.to_numpy()
    graph = coo_array((np.ones(len(shared.links)), person[shared.links].T), (len(names),) * 2)
    group = csgraph.connected_components(graph, directed=False)[1]
    is_second: Flags = (np.unique(group, return_index=True)[1][group[person]] != person)[rank]
    return is_second


def _repeated(marks: Sequence[Ints]) -> Ints:
    """The marks that occur more than once. A bit filter first removes most of the others.

    Few marks repeat, so little is left to sort.
    """
    sieve = np.zeros((1 << (sum(map(len, marks)) // 32).bit_length(), 2), np.uint64)
    for part in marks:
        _fill_sieve(sieve, part)

    def seen_twice(part: Ints) -> Ints:
        found = np.empty_like(part)
        return found[: _sift(sieve, part, found)].copy()

    suspects = np.sort(np.concatenate(in_threads(seen_twice, marks)))
    return np.unique(suspects[1:][suspects[1:] == suspects[:-1]])


@lean_part
def _place_in(sieve: Ints, mark: Any) -> tuple[Any, Any]:
    # Skip the lowest bits, because they decide which worker gets the mark.
    word = (mark >> np.uint64(20)) & np.uint64(len(sieve) - 1)
    one, high = np.uint64(1), mark >> np.uint64(52)
    return word, one << (high >> np.uint64(6)) | one << (high & np.uint64(63))


@lean_kernel
def _fill_sieve(sieve: Ints, marks: Ints) -> None:
    """Set each mark's two bits in the first column, and in the second if the first has both."""
    for mark in marks:
        word, bits = _place_in(sieve, mark)
        sieve[word, 1] |= bits * np.uint64(sieve[word, 0] & bits == bits)
        sieve[word, 0] |= bits


@lean_kernel
def _sift(sieve: Ints, marks: Ints, found: Ints) -> int:
    count = 0
    for mark in marks:
        word, bits = _place_in(sieve, mark)
        found[count] = mark
        count += sieve[word, 1] & bits == bits
    return count


def _look_up(known: Ints, marks: Ints) -> tuple[Ints, Ints]:
    """The positions in `marks` of the marks that are in `known`, and their positions in `known`."""
    if not len(known):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    which = np.searchsorted(known, marks).clip(max=len(known) - 1)
    at = np.flatnonzero(known[which] == marks)
    return at, which[at]


def copied_rows(part: RunHashes, shared: Shared, rank: Ints) -> Ints:
    """The rows of the runs that are copies, that is, whose mark another person keeps."""
    at, which = _look_up(shared.mark, part.mark)
    first = part.first[at[rank[part.holders(at)] != shared.keeper[which]]]
    rows: Ints = part.rows[np.unique(first[:, None] + np.arange(SAME_FIXES))]
    return rows


def repeated_lines(trips: Tracks) -> Flags:
    """Flag the trips without timed fixes that repeat the start and end times of another trip.

    Only trips of the same person are compared, and the first of each set is not flagged.
    """
    index, first = trips.index, trips.offsets[:-1]
    start, end = index.start.instant, index.end.instant
    shape = np.add.reduceat(trips.lon + 2 * trips.lat, first) if len(first) else first
    table = pd.DataFrame({"person": index.person.codes, "start": start, "end": end, "shape": shape})
    table = table[(trips.time.instant[first] == NO_TIME) & (start != NO_TIME)].sort_values("shape")
    # A start without an end may be only a date, so then the shapes must agree too.
    table["shape"] = table["shape"].where(table["start"] == table["end"], 0)
    repeated = np.zeros(len(trips), np.bool_)
    repeated[table.index[table.duplicated()]] = True
    return repeated
