"""From fixes to passages: which fixes are matched, what each step costs, and how fast it was."""

import math
from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import Flags, Floats, Ints, kernel
from trajanon.core.ragged import offsets_of, owners_of
from trajanon.core.times import NO_TIME, SECOND
from trajanon.streets.graph import Graph
from trajanon.streets.viterbi import ARC, FIX, HOW, JOINS, NONE, STAYS, Fixes, Model, most_likely

UNKNOWN = -1
FASTEST = 20_000
"""In tenths of km/h."""
_PAST_A_FORK, _PAST_A_JOINT = 100.0, 10.0
"""A trip that begins or ends on a segment has passed it after so many metres, or half. At a fork,
a door or an error of the GPS would otherwise add a stub of a side street."""
LONGEST_STEP = 3_000.0
_NEW_PLACE, _NEW_TIME = 20.0, 10 * SECOND
_USUAL_SPEED = 10.0
_USUAL_INTERVAL, _LONGEST_INTERVAL = 15, 120


class Passed(NamedTuple):
    arcs: Ints
    speeds: Ints
    """In tenths of km/h."""
    lengths: Ints
    """The passages of each trip."""
    metres: Ints
    """For each trip, the straight steps between its fixes: all, and those that were matched."""


def pass_streets(
    graph: Graph, xy: Floats, time: Ints, offsets: Ints, mode: Ints, model: Model
) -> Passed:
    is_kept = _thinned(xy, time, offsets)
    xy, time, offsets = xy[is_kept], time[is_kept], offsets_of(is_kept)[offsets]
    steps = np.hypot(*np.diff(xy, axis=0, prepend=xy[:1]).T)
    steps[offsets[:-1]] = 0
    trail = most_likely(graph, with_costs(xy, time, steps, offsets, mode), model)
    arcs, speeds, last_rows = _passages(trail.rows, trail.metres, graph, time)
    trip = owners_of(offsets_of(trail.lengths))
    matched = (trail.rows[:, FIX] != NONE) & (trail.rows[:, HOW] != JOINS)
    metres = [
        np.bincount(owners_of(offsets), steps, len(mode)),
        np.bincount(trip[matched], steps[trail.rows[matched, FIX]], len(mode)),
    ]
    lengths = np.bincount(trip[last_rows], minlength=len(mode))
    return Passed(arcs, speeds, lengths, np.rint(np.column_stack(metres)).astype(np.int64))


def with_costs(xy: Floats, time: Ints, steps: Floats, offsets: Ints, mode: Ints) -> Fixes:
    is_timed = (time != NO_TIME) & (np.roll(time, 1) != NO_TIME)
    seconds = np.where(is_timed, (time - np.roll(time, 1)) / SECOND, steps / _USUAL_SPEED)
    trust = np.clip(steps / 30, 0.25, 1)
    trust[offsets[:-1]], seconds[offsets[:-1]] = 1, seconds[offsets[:-1] + 1]
    # The more time there was, the more a way may wind, and so the more its fixes must count.
    trust *= np.clip(seconds, _USUAL_INTERVAL, _LONGEST_INTERVAL) / _USUAL_INTERVAL
    # This is also the longest route that is believed.
    jump = 1.25 * steps + 200 + _USUAL_SPEED * np.clip(seconds, 0, _LONGEST_INTERVAL)
    # As dear as a street that is 55 m from the fix, and winds much.
    astray = 1.4 * steps + 180 * trust
    # Across a long gap, any route would be a guess.
    is_gap = steps > LONGEST_STEP
    jump[is_gap] = astray[is_gap] = 0
    return Fixes(xy, trust, jump, astray, offsets, mode)


@kernel
def _thinned(xy: Floats, time: Ints, offsets: Ints) -> Flags:
    """Fixes that are close to the last one in both place and time say nothing new."""
    is_kept = np.ones(len(time), np.bool_)
    for trip in range(len(offsets) - 1):
        last = offsets[trip]
        for fix in range(last + 1, offsets[trip + 1] - 1):
            apart = math.hypot(xy[fix, 0] - xy[last, 0], xy[fix, 1] - xy[last, 1])
            is_kept[fix] = apart >= _NEW_PLACE or time[fix] - time[last] >= _NEW_TIME
            last = fix if is_kept[fix] else last
    return is_kept


@kernel
def _passages(rows: Ints, metres: Floats, graph: Graph, time: Ints) -> tuple[Ints, Ints, Ints]:
    """The arc of each passage, its speed, and its last row in the trail."""
    arcs, speeds = np.empty(len(rows), np.int32), np.empty(len(rows), np.int16)
    last_rows, along = np.empty(len(rows), np.int64), np.empty(len(rows))
    start, length = 0.0, graph.length
    for row in range(len(rows)):
        if rows[row, HOW] != STAYS:
            start = 0.0 if rows[row, HOW] == JOINS else start + length[rows[row - 1, ARC] >> 1]
        along[row] = start + (metres[row] if rows[row, FIX] != NONE else 0.0)

    count, seen, entered, since, zero = 0, 0, 0.0, 0.0, 0
    for row in range(len(rows)):
        if rows[row, HOW] == JOINS:
            entered, zero = metres[row], time[rows[row, FIX]]
            since = _seconds(zero, zero)
        seen = row if rows[row, FIX] != NONE else seen
        if row + 1 < len(rows) and rows[row + 1, HOW] == STAYS:
            continue
        whole, until = length[rows[row, ARC] >> 1], _seconds(time[rows[seen, FIX]], zero)
        left, is_sure = metres[row], entered == 0 and not graph.ends_at_fork[rows[row, ARC] ^ 1]
        if row + 1 < len(rows) and rows[row + 1, HOW] != JOINS:
            # The junction is passed between two fixes, at an even speed.
            left, is_sure, ahead = whole, not graph.ends_at_fork[rows[row, ARC]], row + 1
            while rows[ahead, FIX] == NONE:
                ahead += 1
            junction = along[row] + whole - (metres[row] if seen == row else 0.0)
            share = (junction - along[seen]) / max(along[ahead] - along[seen], 1e-6)
            until += share * (_seconds(time[rows[ahead, FIX]], zero) - until)
        if left - entered >= min(whole / 2, _PAST_A_JOINT if is_sure else _PAST_A_FORK):
            tenths = 36 * (left - entered) / (until - since) if until > since else np.inf
            arcs[count], last_rows[count] = rows[row, ARC], row
            speeds[count] = round(tenths) if tenths < FASTEST - 1 else UNKNOWN
            count += 1
        entered, since = 0.0, until
    return arcs[:count].copy(), speeds[:count].copy(), last_rows[:count]


@kernel
def _seconds(instant: int, zero: int) -> float:
    return np.nan if instant == NO_TIME or zero == NO_TIME else (instant - zero) / SECOND
