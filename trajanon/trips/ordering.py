"""Putting fixes in order of person and time, and choosing among fixes of the same time."""

import numpy as np

from trajanon.core.kernels import Flags, Floats, Ints, kernel, kernel_part, lean_kernel
from trajanon.core.ragged import changes_in
from trajanon.core.times import MINUTE, NO_TIME
from trajanon.io.fixes import Fixes

KEPT, DUPLICATE, REPEATED_TIME = range(3)
_LONGEST_TURN = 2 * MINUTE
# A timetable gives a bus the same trip id each day.
_ID_COMES_AGAIN = 12 * 60 * MINUTE


def rows_by_person(fixes: Fixes) -> tuple[Ints, Ints]:
    """The rows grouped by person, each person's in their given order, and the groups' offsets."""
    offsets = np.zeros(len(fixes.person.names) + 2, np.int64)
    rows = np.empty(len(fixes), np.int32 if len(fixes) < 2**31 else np.int64)
    _distribute(fixes.person.codes, offsets, rows)
    return rows, offsets[:-1]


@lean_kernel
def _distribute(person: Ints, offsets: Ints, rows: Ints) -> None:
    """A counting sort. Each cursor runs from its person's start to the next one's."""
    for row in range(len(person)):
        offsets[person[row] + 2] += 1
    for at in range(2, len(offsets)):
        offsets[at] += offsets[at - 1]
    for row in range(len(person)):
        rows[offsets[person[row] + 1]] = row
        offsets[person[row] + 1] += 1


def trip_codes(fixes: Fixes, rows: Ints) -> Ints:
    """The trip code of each row, or -1 where no trip is given."""
    return np.full(len(rows), -1, np.int32) if fixes.trip is None else fixes.trip.codes[rows]


def are_rising(person: Ints, time: Ints) -> bool:
    """Whether each of a person's fixes is later than the one before it, as in most files."""
    return bool(((time[1:] > time[:-1]) | (person[1:] != person[:-1])).all())


def in_time_order(fixes: Fixes, rows: Ints, as_given: Flags) -> Ints:
    """Sort `rows`, which are grouped by person, by time within each person.

    The result does not depend on the input order, with two exceptions. Fixes without a time come
    first, sorted by trip and otherwise in input order. And rows flagged in `as_given` keep their
    input order among fixes with the same time.
    """
    person, time = fixes.person.codes[rows], fixes.time.instant[rows]
    same_person = person[1:] == person[:-1]
    if (same_person & (time[1:] < time[:-1])).any():
        order = np.lexsort((time, person))
        rows, time = rows[order], time[order]
    repeats = np.concatenate(([False], same_person & (time[1:] == time[:-1]), [False]))
    tied = np.flatnonzero(repeats[1:] | repeats[:-1])
    tied = tied[~as_given[tied] | (time[tied] == NO_TIME)]
    if len(tied):
        ties, timed = rows[tied], time[tied] != NO_TIME
        position = (fixes.lat[ties] * timed, fixes.lon[ties] * timed)
        group = () if fixes.group is None else (~fixes.group.codes[ties] * timed,)
        rows = rows.copy()
        rows[tied] = ties[
            np.lexsort((*group, *position, trip_codes(fixes, ties), time[tied], person[tied]))
        ]
    return rows


@kernel
def one_fix_a_time(
    person: Ints, trip: Ints, time: Ints, lon: Floats, lat: Floats
) -> tuple[Ints, Ints]:
    """The fixes that are kept, in order, and the counts of KEPT, DUPLICATE and REPEATED_TIME.

    Of a person's fixes with the same time, the first one of the current trip is kept. A second one
    is kept only if one trip ends at the moment that the next begins.
    """
    kept = np.empty(len(person), np.int64)
    counts = np.zeros(3, np.int64)
    first = 0
    while first < len(person):
        end = _end_of_moment(person, time, first)
        chosen, handover = first, -1
        if end - first > 1:
            if counts[KEPT] and person[kept[counts[KEPT] - 1]] == person[first]:
                chosen = max(_find(trip, first, end, trip[kept[counts[KEPT] - 1]]), first)
            if end < len(person) and person[end] == person[first]:
                next_end = _end_of_moment(person, time, end)
                if _find(trip, end, next_end, trip[chosen]) < 0:
                    handover = _find(trip, first, end, trip[end])
        for fix in (chosen, handover):
            if fix >= 0:
                kept[counts[KEPT]] = fix
                counts[KEPT] += 1
        for fix in range(first, end):
            if fix != chosen and fix != handover:
                twin = _same_place(lon, lat, fix, chosen) or (
                    fix > first and _same_place(lon, lat, fix, fix - 1)
                )
                counts[DUPLICATE if twin else REPEATED_TIME] += 1
        first = end
    return kept[: counts[KEPT]], counts


@kernel_part
def _end_of_moment(person: Ints, time: Ints, first: int) -> int:
    end = first + 1
    if time[first] != NO_TIME:
        while end < len(person) and time[end] == time[first] and person[end] == person[first]:
            end += 1
    return end


@kernel_part
def _find(trip: Ints, first: int, end: int, wanted: int) -> int:
    for fix in range(first, end):
        if trip[fix] == wanted:
            return fix
    return -1


@kernel_part
def _same_place(lon: Floats, lat: Floats, fix: int, other: int) -> bool:
    return bool(lon[fix] == lon[other] and lat[fix] == lat[other])


def join_overlapping(person: Ints, trip: Ints, time: Ints) -> Ints:
    """New trip codes that merge recordings whose fixes alternate, as from a watch and a phone."""
    firsts = np.flatnonzero(changes_in(trip) | changes_in(person))
    before, resumed = firsts[1:-1] - 1, firsts[2:]
    resumes = (trip[before] == trip[resumed]) & (person[before] == person[resumed])
    resumes &= (time[before] != NO_TIME) & (time[resumed] - time[before] <= _LONGEST_TURN)
    turns = np.flatnonzero(resumes[1:] & resumes[:-1])
    if not len(turns):
        return trip
    opens = np.zeros(len(trip), np.int32)
    opens[firsts] = 1
    opens[firsts[turns[:, None] + np.arange(1, 4)]] = 0
    return np.cumsum(opens, dtype=np.int32)


def track_starts(person: Ints, trip: Ints, time: Ints, max_gaps: Floats) -> Flags:
    """Flag the fixes where the person or trip id changes, or that follow a gap over the limit.

    `max_gaps` has the limit of each person. A change between untimed and timed fixes counts too.
    """
    starts = changes_in(person) | changes_in(trip) | changes_in(time == NO_TIME)
    steps = np.diff(time)
    long = np.flatnonzero(steps > max_gaps.min(initial=np.inf))
    starts[long[steps[long] > max_gaps[person[long]]] + 1] = True
    return starts


def only_ends(person: Ints, given: Ints, firsts: Ints) -> Flags:
    """For each fix in `firsts`, whether it begins a given trip that has exactly two fixes."""

    def goes_on(fix: Ints) -> Flags:
        before, here = (fix - 1).clip(0, len(person) - 1), fix.clip(0, len(person) - 1)
        same: Flags = (person[before] == person[here]) & (given[before] == given[here])
        same &= (before < here) & (given[here] >= 0)
        return same

    return goes_on(firsts + 1) & ~goes_on(firsts) & ~goes_on(firsts + 2)


def join_lone_fixes(person: Ints, given: Ints, time: Ints, starts: Flags) -> None:
    """Within a given trip, undo in `starts` the splits that would leave a fix alone.

    Such a fix would be dropped. A gap over `_ID_COMES_AGAIN` still splits the trip, unless the trip
    has only two fixes.
    """
    at = np.flatnonzero(starts)[1:]
    at = at[(person[at] == person[at - 1]) & (given[at] == given[at - 1]) & (given[at] >= 0)]
    at = at[(time[at - 1] != NO_TIME) & (starts[at - 1] | starts[(at + 1) % len(starts)])]
    is_near = time[at] - time[at - 1] <= _ID_COMES_AGAIN
    starts[at[is_near | only_ends(person, given, at - 1)]] = False


def fill_groups(group: Ints, starts: Flags) -> Ints:
    """Give a fix without a group that of the fix before it in its track, or else the one after."""
    for step, firsts in ((1, starts), (-1, np.roll(starts, -1))):
        along, is_first = group[::step], firsts[::step]
        source = np.where((along >= 0) | is_first, np.arange(len(group)), 0)
        group = along[np.maximum.accumulate(source)][::step]
    return group


def cut_at_changes(group: Ints, starts: Flags) -> tuple[Ints, Flags]:
    """Split tracks where the group changes. Returns the fixes, and which of them begin a track.

    The first fix of the new group is repeated as the last fix of the track before it, so that no
    move is lost.
    """
    changes = 1 + np.flatnonzero((group[1:] != group[:-1]) & ~(starts | np.roll(starts, -1))[1:])
    begins = starts.copy()
    begins[changes] = True
    return np.insert(np.arange(len(group)), changes, changes), np.insert(begins, changes, False)
