"""Cleaning the fixes of a batch of people, each person separately, and cutting them into trips."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from trajanon.core import parameters as p
from trajanon.core.earth import to_space
from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.core.ragged import offsets_of, positions_in
from trajanon.core.times import MINUTE, NO_TIME
from trajanon.io.fixes import Fixes
from trajanon.trips import copies, motion, ordering, rhythm
from trajanon.trips.tracks import ONE_FIX

REPEATED_TIME, JUMP, SECOND_ID = "repeated time", "impossible jump", "under a second id"
# Dropping a fix loses no travel if another fix lies within this many metres of it.
_SAME_PLACE = 200


@dataclass(frozen=True)
class Cleaning:
    """Cleaning settings, in the units of the parameters of the same names.

    None means that the value is derived from the data.
    """

    max_speed: float | None = p.MAX_SPEED.default
    max_gap: float | None = p.MAX_GAP.default
    min_stay: float = p.MIN_STAY.default
    stay_radius: float = p.STAY_RADIUS.default


class CleanRows(NamedTuple):
    """The input rows that make up the trips, and the number of rows in each trip."""

    rows: Ints
    lengths: Ints
    dropped: dict[str, int]
    travel_lost: dict[str, int]
    stretches: copies.RunHashes
    lone_fixes: Ints
    groups: Ints


class _Columns(NamedTuple):
    """Columns with one entry per fix. People are numbered from 0."""

    rows: Ints
    person: Ints
    trip: Ints
    time: Ints
    lon: Floats
    lat: Floats

    @classmethod
    def of(cls, fixes: Fixes, rows: Ints, person: Ints) -> "_Columns":
        at = rows.astype(np.intp)
        trip, time = ordering.trip_codes(fixes, at), fixes.time.instant[at]
        return cls(rows, person, trip, time, fixes.lon[at], fixes.lat[at])

    def take(self, some: Ints) -> "_Columns":
        return _Columns(*(column[some] for column in self))


def select(fixes: Fixes, rows: Ints, sizes: Ints, cleaning: Cleaning) -> CleanRows:
    """Clean the fixes in `rows`, and select those that make up trips.

    `rows` must be grouped by person, and `sizes` is the number of rows of each person.
    """
    sizes = sizes[sizes > 0]
    codes = fixes.person.codes[rows[offsets_of(sizes)[:-1]]]
    given = _Columns.of(fixes, rows, np.repeat(np.arange(len(sizes), dtype=np.int32), sizes))
    if ordering.are_rising(given.person, given.time):
        rounding = rhythm.Rounding(np.zeros(len(sizes), np.int64), np.zeros(len(sizes), np.bool_))
        timed, dropped, erased = given, dict[str, int](), dict[str, int]()
    else:
        rounding = rhythm.find_rounding(offsets_of(sizes), *given[2:])
        timed, dropped, erased = _in_order(fixes, given, rounding)
    rows, person, named_trip, time, lon, lat = timed
    stamp = time
    if fixes.spans is not None:
        stamp = np.where(time == NO_TIME, fixes.spans.start.instant[named_trip], time)
    # Hashed before trips are split, so that the short trips of a copied track are dropped too.
    stretches = copies.mark_stretches(rows, person, codes, stamp, lon, lat)

    if cleaning.max_gap is None:
        people = person.searchsorted(np.arange(len(sizes) + 1, dtype=np.int32))
        gaps = rhythm.longest_gaps(people, time, rounding)
    else:
        gaps = np.full(len(sizes), cleaning.max_gap * MINUTE)

    def find_starts() -> Flags:
        starts = ordering.track_starts(person, trip, time, gaps)
        if cleaning.max_gap is None:
            ordering.join_lone_fixes(person, named_trip, time, starts)
        return starts

    xyz, trip = to_space(lon, lat), ordering.join_overlapping(person, named_trip, time)
    tracks = _offsets(find_starts())
    slack = rounding.unit[person[tracks[:-1]]]
    if cleaning.max_speed is None:
        speeds = motion.speed_limits(xyz, time, tracks, slack)
    else:
        speeds = np.full(len(slack), cleaning.max_speed * motion.KM_AN_HOUR)
    sound, starts = motion.drop_jumps(xyz, time, tracks, speeds, slack)
    dropped[JUMP] = len(rows) - len(sound)
    erased[JUMP] = dropped[JUMP] * (cleaning.max_speed is None)
    if dropped[JUMP]:
        rows, person, named_trip, trip, time = (
            column[sound] for column in (rows, person, named_trip, trip, time)
        )
        xyz = xyz.take(sound, axis=0)
        # Dropping a jump can open a gap.
        starts |= find_starts()

    group = np.zeros(len(rows), np.int32)
    if fixes.group is not None:
        group = ordering.fill_groups(fixes.group.codes[rows], starts)
        fix, starts = ordering.cut_at_changes(group, starts)
        rows, person, named_trip, time = (c[fix] for c in (rows, person, named_trip, time))
        xyz, group = xyz[fix], group[fix]
    tracks = _offsets(starts)
    durations = cleaning.min_stay * MINUTE + rounding.unit[person[tracks[:-1]]].astype(np.float64)
    # A given trip that has only its two ends, both in one place, is a round trip and not a stay.
    durations[ordering.only_ends(person, named_trip, tracks[:-1])] = np.inf
    firsts, lengths, lone_fixes = motion.cut_at_stays(
        xyz, time, tracks, cleaning.stay_radius, durations, named_trip[tracks[:-1]] >= 0
    )
    without_trip = tracks[:-1][np.diff(firsts.searchsorted(tracks)) == 0]
    moving = positions_in(firsts, lengths)
    dropped |= {"during a stay": len(rows) - len(moving) - lone_fixes, ONE_FIX: lone_fixes}
    if cleaning.max_gap is None:
        alone = tracks[:-1][np.diff(tracks) == 1]
        erased[ONE_FIX] = int(_have_moved(xyz, person, alone).sum())
    return CleanRows(
        rows[moving], lengths, dropped, erased, stretches, rows[without_trip], group[firsts]
    )


def _in_order(
    fixes: Fixes, given: _Columns, rounding: rhythm.Rounding
) -> tuple[_Columns, dict[str, int], dict[str, int]]:
    """Sort each person's fixes by time, and drop the repeats.

    Returns the fixes, the number dropped for each reason, and the number "erased": dropped although
    they showed real travel.
    """
    rows, is_rounded = given.rows, (rounding.unit > 0)[given.person]
    if rounding.newest_first.any():
        backward = rounding.newest_first[given.person] & (given.time != NO_TIME)
        rows = rows[np.lexsort((np.where(backward, -1, 1) * np.arange(len(rows)), given.person))]
    rows = ordering.in_time_order(fixes, rows, is_rounded)
    every = given if rows is given.rows else _Columns.of(fixes, rows, given.person)
    moment, duplicates = every.time, 0
    if is_rounded.any():
        is_duplicate = rhythm.exact_duplicates(is_rounded & (moment != NO_TIME), *every[1:])
        every, duplicates = every.take(np.flatnonzero(~is_duplicate)), int(is_duplicate.sum())
        moment = np.where(is_rounded[~is_duplicate], NO_TIME, every.time)
    single, counts = ordering.one_fix_a_time(every.person, every.trip, moment, every.lon, every.lat)
    dropped = {
        "exact duplicate": counts[ordering.DUPLICATE] + duplicates,
        REPEATED_TIME: counts[ordering.REPEATED_TIME],
    }
    erased = {REPEATED_TIME: _count_elsewhere(every, single) if dropped[REPEATED_TIME] else 0}
    is_unchanged = len(single) == len(moment) and (single[1:] > single[:-1]).all()
    return every if is_unchanged else every.take(single), dropped, erased


def _count_elsewhere(every: _Columns, kept: Ints) -> int:
    """The number of fixes, dropped for a repeated time, that lie far from the one that is kept."""
    moment = np.cumsum(
        (np.diff(every.time, prepend=0) != 0) | (np.diff(every.person, prepend=0) != 0)
    )
    keeper = np.zeros(moment[-1] + 1, np.int64)
    keeper[moment[kept]] = kept
    gone = np.delete(np.arange(len(moment)), kept)
    here, there = (to_space(every.lon[at], every.lat[at]) for at in (gone, keeper[moment[gone]]))
    return int((np.linalg.norm(here - there, axis=1) > _SAME_PLACE).sum())


def _have_moved(xyz: Floats, person: Ints, alone: Ints) -> Flags:
    """For each lone fix, whether it lies far from the same person's previous and next fixes.

    The reports of a parked tracker show no travel, and neither does a person's only fix.
    """
    beside = np.stack([alone - 1, alone + 1]).clip(0, len(person) - 1)
    is_own = (person[beside] == person[alone]) & (beside != alone)
    is_near = np.linalg.norm(xyz[beside] - xyz[alone], axis=2) <= _SAME_PLACE
    moved: Flags = is_own.any(axis=0) & ~(is_own & is_near).any(axis=0)
    return moved


def _offsets(starts: Flags) -> Ints:
    return np.append(np.flatnonzero(starts), len(starts))
