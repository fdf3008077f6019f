"""What the speeds of links and of streets share: their limit, and the steps that give none."""

import numpy as np

from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.core.times import NO_TIME, SECOND

UNKNOWN = -1
"""For a speed, or any other figure that is a whole number."""
FASTEST = 20_000
"""In tenths of km/h."""
_FAST = 25.0
"""In metres a second."""
_LONGEST = 120
"""In seconds. A longer step that is fast between two slow ones may be a ride on a train."""


def seconds_of_steps(time: Ints, offsets: Ints) -> Floats:
    """Of the step to each fix, or NaN."""
    seconds = np.diff(time, prepend=time[:1]) / SECOND
    seconds[(time == NO_TIME) | (np.roll(time, 1) == NO_TIME) | (seconds <= 0)] = np.nan
    seconds[offsets[:-1]] = np.nan
    return seconds


def are_leaps(metres: Floats, seconds: Floats) -> Flags:
    """After a tunnel, a tracker that held its last position catches up in one step. That is fast,
    and twice as fast as its neighbours."""
    speeds = np.pad(np.nan_to_num(metres / seconds), 1)
    usual = np.maximum(_FAST, 2 * np.maximum(speeds[2:], speeds[:-2]))
    is_leap: Flags = (speeds[1:-1] > usual) & (seconds <= _LONGEST)
    return is_leap
