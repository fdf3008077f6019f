"""The speed of each passage. A step from one fix to the next may cover parts of several."""

from typing import NamedTuple

import numpy as np

from trajanon.core.kernels import Floats, Ints
from trajanon.trips.speeds import FASTEST, UNKNOWN, are_leaps, seconds_of_steps

_STANDING = 1.0
"""In metres a second."""
_ROUNDS = 6
_OVER_ITS_STEPS = 1.15
"""A passage is at most so much faster than the fastest step on it or next to it. Otherwise a jam
on its neighbour would leave a short one no time at all."""


class Stretches(NamedTuple):
    """The part of a passage that lies in one step."""

    passage: Ints
    step: Ints
    """The fix at which the step ends."""
    metres: Floats


def telling_seconds(steps: Floats, time: Ints, offsets: Ints) -> Floats:
    """The seconds of the step to each fix, or NaN where they say nothing of the traffic."""
    seconds = seconds_of_steps(time, offsets)
    seconds[are_leaps(steps, seconds)] = np.nan
    # The first and the last step hold the setting out and the parking.
    is_long = np.diff(offsets) > 3
    seconds[offsets[:-1][is_long] + 1] = seconds[offsets[1:][is_long] - 1] = np.nan
    return seconds


def speeds_of(stretches: Stretches, seconds: Floats, passages: int) -> Ints:
    """A step's time is first shared out by distance, and then again by the pace that this gives
    each passage. So a fast road is not slowed by the street that leads to it."""
    is_timed = np.isfinite(seconds[stretches.step])
    passage, step, metres = Stretches._make(each[is_timed] for each in stretches)
    step = step.astype(np.intp)
    # A stretch of no length takes the time of a step on the spot.
    size, pace = metres + 1e-6, np.ones(passages)
    speeds = np.pad(np.nan_to_num(np.bincount(step, metres, len(seconds)) / seconds), 1)
    is_moving, top = speeds[step + 1] > _STANDING, np.full(passages, _STANDING)
    around = np.maximum.reduce([speeds[step + shift] for shift in range(3)])
    np.maximum.at(top, passage, _OVER_ITS_STEPS * around)
    moved = np.bincount(passage, size * is_moving, passages)
    own_seconds, least, has_moved = seconds[step], 1 / top, moved > 0
    for _ in range(_ROUNDS):
        due = size * pace[passage]
        taken = own_seconds * due / np.bincount(step, due)[step]
        np.divide(np.bincount(passage, taken * is_moving, passages), moved, pace, where=has_moved)
        pace = np.maximum(pace, least)
    way, time = (np.bincount(passage, each, passages) for each in (metres, taken))
    tenths = np.rint(36 * np.minimum(way / np.maximum(time, 1e-9), top))
    # The rest of a passage must not speak for a part that is mostly untimed.
    is_known = (way > 0) & (4 * way >= np.bincount(stretches.passage, stretches.metres, passages))
    return np.where(is_known & (tenths < FASTEST), tenths, UNKNOWN).astype(np.int16)
