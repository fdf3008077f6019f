"""The timing of each person's fixes: their usual interval, and how the times were rounded.

Each person is judged separately, so that nobody's trips depend on another person's fixes.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from trajanon.core.kernels import Flags, Floats, Ints, kernel
from trajanon.core.ragged import offsets_of, owners_of, positions_in
from trajanon.core.times import DAY, MINUTE, NO_TIME, SECOND

USUAL_GAP = 20 * MINUTE
LONGEST_INTERVAL = 6 * 60 * MINUTE
"""Fixes that are further apart in time than this are too sparse to trace a trip."""
_GAP_IN_INTERVALS = 2.5
_ROUND_TIMES = (DAY, *(n * MINUTE for n in (60, 30, 15, 10, 5, 1)), 10 * SECOND, SECOND)


class Rounding(NamedTuple):
    """How each person's times were rounded. Fixes with the same rounded time keep their order."""

    unit: Ints
    """The unit that the times were rounded to, or 0 if they are exact enough to order the fixes."""
    newest_first: Flags


def find_rounding(people: Ints, trip: Ints, time: Ints, lon: Floats, lat: Floats) -> Rounding:
    """Detect whose times were rounded, and to what unit.

    `people` holds the offsets of each person's fixes, which must be in input order.
    """
    ties, forward, backward = count_steps(people, trip, time, lon, lat).T
    steps = ties + forward + backward
    # A rare tie is a glitch. If the rows are not in time order, the order of ties means nothing.
    is_rounded = (10 * ties > steps) & ((ties > 1) | (3 * ties >= steps))
    is_rounded &= 10 * np.minimum(forward, backward) <= steps
    unit = np.zeros(len(steps), np.int64)
    if is_rounded.any():
        common = np.gcd.reduceat(np.where(time == NO_TIME, 0, time), people[:-1])
        unit = np.select([common % each == 0 for each in _ROUND_TIMES], _ROUND_TIMES, SECOND)
    return Rounding(unit * is_rounded, is_rounded & (backward > forward))


@kernel
def count_steps(people: Ints, trip: Ints, time: Ints, lon: Floats, lat: Floats) -> Ints:
    """Three counts for each person, of the steps between consecutive rows of one trip.

    They are the steps to another place at the same time, to a later time, and to an earlier time.
    """
    counts = np.zeros((len(people) - 1, 3), np.int64)
    for person in range(len(counts)):
        for fix in range(people[person] + 1, people[person + 1]):
            if trip[fix] != trip[fix - 1] or time[fix] == NO_TIME or time[fix - 1] == NO_TIME:
                continue
            if time[fix] != time[fix - 1]:
                counts[person, 1 if time[fix] > time[fix - 1] else 2] += 1
            elif lon[fix] != lon[fix - 1] or lat[fix] != lat[fix - 1]:
                counts[person, 0] += 1
    return counts


def exact_duplicates(among: Flags, *columns: Ints) -> Flags:
    """Flag each fix in `among` that equals an earlier fix in `among` in all `columns`."""
    is_duplicate = np.zeros(len(among), np.bool_)
    is_duplicate[among] = pd.DataFrame(dict(enumerate(c[among] for c in columns))).duplicated()
    return is_duplicate


def longest_gaps(people: Ints, time: Ints, rounding: Rounding) -> Floats:
    """For each person, the longest time allowed between two fixes of one trip.

    The fixes must be in time order.
    """
    gaps = np.maximum(_GAP_IN_INTERVALS * slow_intervals(people, time), USUAL_GAP)
    longest: Floats = np.maximum(gaps, rounding.unit % DAY)
    return longest


def slow_intervals(people: Ints, time: Ints) -> Ints:
    """Each person's lower median interval if it is regular and too long for the usual gap, or 0.

    It is regular if at least half of the intervals are near it. Check-ins and phone calls are not.
    A person's fixes must be in time order, with the untimed ones first.
    """
    steps = np.zeros(len(time), np.int64)
    np.subtract(time[1:], time[:-1], out=steps[1:], where=time[:-1] != NO_TIME)
    steps[people[:-1]] = 0
    count, slow = (
        np.add.reduceat(steps > least, people[:-1], dtype=np.int32)
        for least in (0, int(USUAL_GAP / _GAP_IN_INTERVALS))
    )
    found, chosen = np.zeros(len(count), np.int64), np.flatnonzero(2 * slow > count)
    steps, count = steps[positions_in(people[chosen], np.diff(people)[chosen])], count[chosen]
    steps, firsts = steps[steps > 0], offsets_of(count)
    owner = owners_of(firsts)
    median = steps[np.lexsort((steps, owner))[firsts[:-1] + (count - 1) // 2]]
    is_near = (2 * median[owner] <= 3 * steps) & (2 * steps <= 3 * median[owner])
    is_regular = 2 * np.bincount(owner, is_near, len(count)) >= count
    found[chosen] = median * (is_regular & (median <= LONGEST_INTERVAL))
    return found
