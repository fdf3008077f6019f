"""Finding GPS jumps and long stays in tracks. Positions are in metres, times in microseconds."""

import numpy as np

from trajanon.kernels import Flags, Floats, Ints, kernel
from trajanon.model.times import NO_TIME

# A receiver that is off for more fixes than this is not having a glitch.
LONGEST_GLITCH = 10


@kernel
def _squared_distance(xyz: Floats, a: int, b: int) -> float:
    x, y, z = xyz[a, 0] - xyz[b, 0], xyz[a, 1] - xyz[b, 1], xyz[a, 2] - xyz[b, 2]
    return float(x * x + y * y + z * z)


@kernel
def _reachable(xyz: Floats, time: Ints, a: int, b: int, speed: float) -> bool:
    return bool(_squared_distance(xyz, a, b) <= (speed * (time[b] - time[a])) ** 2)


@kernel
def drop_jumps(xyz: Floats, time: Ints, offsets: Ints, speed: float) -> tuple[Ints, Flags]:
    """The fixes that stay, and which of them begin a track.

    Where a step is too fast, the fewest fixes go that mend it, after the step or else before it,
    so a bad first fix does not take the good ones with it. If no few fixes do, the track is split.
    """
    kept = np.empty(len(time), np.int64)
    begins = np.zeros(len(time), np.bool_)
    count = 0
    for track in range(len(offsets) - 1):
        fix, end = offsets[track], offsets[track + 1]
        first = count
        while fix < end:
            if count == first or time[fix] == NO_TIME or (
                _reachable(xyz, time, kept[count - 1], fix, speed)
            ):  # fmt: skip
                kept[count] = fix
                begins[count] = count == first
                count += 1
                fix += 1
                continue
            for few in range(1, LONGEST_GLITCH + 1):
                if fix + few == end or _reachable(xyz, time, kept[count - 1], fix + few, speed):
                    fix += few
                    break
                if count - few > first and _reachable(xyz, time, kept[count - few - 1], fix, speed):
                    count -= few
                    break
                if count - few == first:
                    count = first
                    break
            else:
                first = count
    return kept[:count], begins[:count]


@kernel
def cut_at_stays(
    xyz: Floats, time: Ints, offsets: Ints, radius: float, duration: float
) -> tuple[Ints, Ints, int]:
    """First fix and length of each trip between stays, and the number of tracks of one fix.

    A stay is `duration` or more within `radius` of its first fix. A trip ends with that fix, and
    the next begins with the stay's last.
    """
    firsts, lengths = [0][:0], [0][:0]
    lone_fixes = 0
    for track in range(len(offsets) - 1):
        begin, end = offsets[track], offsets[track + 1]
        lone_fixes += end - begin == 1
        first = fix = begin
        while fix < end and time[end - 1] - time[fix] >= duration:
            leaving = fix + 1
            while leaving < end and _squared_distance(xyz, fix, leaving) < radius * radius:
                leaving += 1
            if time[leaving - 1] - time[fix] < duration:
                fix += 1
                continue
            if _goes_somewhere(xyz, first, fix + 1, radius):
                firsts.append(first)
                lengths.append(fix + 1 - first)
            first, fix = leaving - 1, leaving
        if end - begin > 1 and (first == begin or _goes_somewhere(xyz, first, end, radius)):
            firsts.append(first)
            lengths.append(end - first)
    return np.array(firsts, np.int64), np.array(lengths, np.int64), lone_fixes


@kernel
def _goes_somewhere(xyz: Floats, first: int, end: int, radius: float) -> bool:
    """Beside a stay, noise that strays just past the radius would else become a trip."""
    for fix in range(first + 1, end):
        if _squared_distance(xyz, first, fix) >= 4 * radius * radius:
            return True
    return False
