"""From fixes to passages: which fixes are matched, what each step costs, and what was passed."""

import math
from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import Flags, Floats, Ints, lean_kernel
from trajanon.core.ragged import offsets_of, owners_of
from trajanon.core.times import NO_TIME, SECOND
from trajanon.streets.graph import Graph
from trajanon.streets.speeds import Stretches, speeds_of, telling_seconds
from trajanon.streets.viterbi import (
    ARC,
    DRIVES_IN,
    FIX,
    HOW,
    JOINS,
    NONE,
    STAYS,
    Fixes,
    Model,
    Trail,
    most_likely,
)

_PAST_A_FORK, _PAST_A_JOINT = 100.0, 10.0
"""A trip that begins or ends on a segment has passed it after so many metres, or half. At a fork,
a door or an error of the GPS would otherwise add a stub of a side street."""
LONGEST_STEP = 3_000.0
_NEW_PLACE, _NEW_TIME = 20.0, 10 * SECOND
_USUAL_SPEED = 10.0
"""In metres a second."""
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
    begins, speeds = _passages(trail, graph, telling_seconds(steps, time, offsets))
    trip = owners_of(offsets_of(trail.lengths))
    matched = (trail.rows[:, FIX] != NONE) & (trail.rows[:, HOW] != JOINS)
    metres = [
        np.bincount(owners_of(offsets), steps, len(mode)),
        np.bincount(trip[matched], steps[trail.rows[matched, FIX]], len(mode)),
    ]
    lengths = np.bincount(trip[begins], minlength=len(mode))
    return Passed(
        trail.rows[begins, ARC], speeds, lengths, np.rint(np.column_stack(metres)).astype(np.int64)
    )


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


def _thinned(xy: Floats, time: Ints, offsets: Ints) -> Flags:
    """Fixes that are close to the last one in both place and time say nothing new."""
    is_kept = np.ones(len(time), np.bool_)
    _thin(xy, time, offsets, is_kept)
    return is_kept


@lean_kernel
def _thin(xy: Floats, time: Ints, offsets: Ints, is_kept: Flags) -> None:
    for trip in range(len(offsets) - 1):
        last = offsets[trip]
        for fix in range(last + 1, offsets[trip + 1] - 1):
            apart = math.hypot(xy[fix, 0] - xy[last, 0], xy[fix, 1] - xy[last, 1])
            is_kept[fix] = apart >= _NEW_PLACE or time[fix] - time[last] >= _NEW_TIME
            last = fix if is_kept[fix] else last


def _passages(trail: Trail, graph: Graph, seconds: Floats) -> tuple[Ints, Ints]:
    """The row of the trail at which each passage begins, and its speed."""
    arc, fix, how = trail.rows.T
    at, passage = np.where(fix == NONE, 0, trail.metres), np.cumsum(how != STAYS) - 1
    begins, whole = np.flatnonzero(how != STAYS), graph.length[arc >> 1]
    step = fix[fix != NONE][np.cumsum(fix != NONE) - (fix != NONE)]
    # A row adds the rest of the arc before it, and a stretch of its own.
    rest, own = np.flatnonzero(how == DRIVES_IN), np.flatnonzero(how != JOINS)
    stretches = Stretches(
        np.concatenate([passage[rest] - 1, passage[own]]),
        np.concatenate([step[rest], step[own]]),
        np.concatenate(
            [whole[rest - 1] - at[rest - 1], at[own] - at[own - 1] * (how[own] == STAYS)]
        ).clip(0),
    )
    is_sure, joints = np.zeros(len(begins), np.bool_), rest[~graph.ends_at_fork[arc[rest - 1]]]
    is_sure[passage[joints]] = is_sure[passage[joints] - 1] = True
    enough = np.minimum(whole[begins] / 2, np.where(is_sure, _PAST_A_JOINT, _PAST_A_FORK))
    is_passed = np.bincount(stretches.passage, stretches.metres, len(begins)) >= enough
    return begins[is_passed], speeds_of(stretches, seconds, len(begins))[is_passed]
