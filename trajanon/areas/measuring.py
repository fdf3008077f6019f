"""How far each trip went, and how fast from each of its cells to the next."""

import numpy as np

from trajanon.core.earth import to_space
from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.core.ragged import offsets_of
from trajanon.core.times import NO_TIME, SECOND
from trajanon.trips.speeds import FASTEST, UNKNOWN, are_leaps, seconds_of_steps


def measure(
    lon: Floats, lat: Floats, time: Ints, offsets: Ints, entered: Floats, visits: Ints,
    ends_outside: Flags,
) -> tuple[Floats, Ints]:  # fmt: skip
    """Each trip's metres along its fixes, and for each visit the speed onward, in tenths of km/h.

    That speed is along the track, from the middle of its way through the cell to the middle of its
    way through the next. `entered` is the fix, with a fraction, at which each visit begins.
    """
    first, last = offsets[:-1], offsets[1:] - 1
    steps = np.zeros(len(lon))
    x, y, z = (np.diff(to_space(lon, lat), axis=0) ** 2).T
    steps[1:] = np.sqrt(x + y + z)
    # In whole millimetres, so that a trip's figures do not depend on the trips before it.
    along = np.cumsum(np.rint(steps * 1_000).astype(np.int64))
    metres = (along[last] - along[first]) / 1_000
    speeds, trip = (
        np.full(len(entered), UNKNOWN, np.int16),
        np.repeat(np.arange(len(first)), visits),
    )
    if not len(move := np.flatnonzero(trip[1:] == trip[:-1])):
        return metres, speeds

    fix = entered.astype(np.int64)
    step = along[np.minimum(fix + 1, last[trip])] - along[fix]
    begins = along[fix] + np.rint((entered - fix).round(4) * step).astype(np.int64)
    ends, final = np.roll(begins, -1), offsets_of(visits)[1:][visits > 0] - 1
    ends[final] = along[last[visits > 0]]
    # A track that leaves the cells may go on for long.
    leaves = final[(ends_outside & (visits > 1))[visits > 0]]
    ends[leaves] = np.minimum(ends[leaves], 2 * begins[leaves] - begins[leaves - 1])
    middle = (begins + ends) // 2

    after = np.clip(np.searchsorted(along, middle), first[trip] + 1, last[trip])
    is_timed = (time[after] != NO_TIME) & (time[after - 1] != NO_TIME)
    share = (middle - along[after - 1]) / np.maximum(along[after] - along[after - 1], 1)
    passed = time[after - 1] + np.rint(share * (time[after] - time[after - 1]) * is_timed).astype(
        np.int64
    )
    move = move[is_timed[move] & is_timed[move + 1] & (passed[move + 1] > passed[move])]
    leaps = np.flatnonzero(are_leaps(steps, seconds_of_steps(time, offsets)))
    move = move[
        np.searchsorted(leaps, after[move]) == np.searchsorted(leaps, after[move + 1], "right")
    ]
    seconds = (passed[move + 1] - passed[move]) / SECOND
    tenths = np.rint(0.036 * (middle[move + 1] - middle[move]) / seconds)
    speeds[move] = np.where(tenths < FASTEST, tenths, UNKNOWN)
    return metres, speeds
