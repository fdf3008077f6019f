"""Finding GPS jumps and long stays in tracks. Positions are in metres, times in microseconds."""

import numpy as np

from trajanon.core.kernels import Flags, Floats, Ints, lean_kernel, lean_part
from trajanon.core.times import MINUTE, NO_TIME, SECOND

# A wrong position that lasts for more fixes than this is not treated as a glitch.
LONGEST_GLITCH = 10
KM_AN_HOUR = 1 / 3.6 / SECOND
USUAL_SPEED, FASTEST_TRAVEL = 200 * KM_AN_HOUR, 1_200 * KM_AN_HOUR
_HEADROOM = 1.5
_SUSTAINED_STEPS, _SUSTAINED_TIME = 3, 5 * MINUTE
_STRAIGHT = 0.8


@lean_part
def _squared_distance(xyz: Floats, a: int, b: int) -> float:
    x, y, z = xyz[a, 0] - xyz[b, 0], xyz[a, 1] - xyz[b, 1], xyz[a, 2] - xyz[b, 2]
    return float(x * x + y * y + z * z)


@lean_part
def _reachable(xyz: Floats, time: Ints, a: int, b: int, speed: float, slack: int) -> bool:
    return bool(_squared_distance(xyz, a, b) <= (speed * (time[b] - time[a] + slack)) ** 2)


def speed_limits(xyz: Floats, time: Ints, offsets: Ints, slack: Ints) -> Floats:
    """The speed limit of each track.

    This is the usual limit or, if higher, well above any speed that the track keeps up, as on a
    train.
    """
    limits: Floats = np.maximum(
        _HEADROOM * sustained_speeds(xyz, time, offsets, slack), USUAL_SPEED
    )
    return limits


def sustained_speeds(xyz: Floats, time: Ints, offsets: Ints, slack: Ints) -> Floats:
    """Each track's highest speed of real travel, or 0 if that is too low to raise its limit.

    A GPS jump comes back, or ends at once. Real travel continues in one direction, for three steps
    (all the steps of a shorter track) or for one long step. `slack` is the possible error in each
    track's times.
    """
    found = np.zeros(len(offsets) - 1)
    _find_speeds(xyz, time, offsets, slack, found)
    return found


@lean_kernel
def _find_speeds(xyz: Floats, time: Ints, offsets: Ints, slack: Ints, found: Floats) -> None:
    for track in range(len(found)):
        begin, end = offsets[track], offsets[track + 1]
        steps = min(_SUSTAINED_STEPS, end - begin - 1)
        for fix in range(begin, end - 1 if time[begin] != NO_TIME else begin):
            if _reachable(xyz, time, fix, fix + 1, USUAL_SPEED / _HEADROOM, slack[track]):
                continue
            speed = 0.0
            if fix + steps < end:
                speed = _speed_along(xyz, time, fix, fix + steps, slack[track])
            if time[fix + 1] - time[fix] >= _SUSTAINED_TIME:
                half = _squared_distance(xyz, fix, fix + 1) / 4
                comes_back = fix > begin and _squared_distance(xyz, fix - 1, fix + 1) < half
                comes_back |= fix + 2 < end and _squared_distance(xyz, fix, fix + 2) < half
                if not comes_back:
                    speed = _speed_along(xyz, time, fix, fix + 1, slack[track])
            if USUAL_SPEED / _HEADROOM < speed <= FASTEST_TRAVEL:
                found[track] = max(found[track], speed)


@lean_part
def _speed_along(xyz: Floats, time: Ints, first: int, last: int, slack: int) -> float:
    """The speed of the slowest step from `first` to `last` if the path is nearly straight, or 0."""
    path, slowest = 0.0, np.inf
    for fix in range(first, last):
        metres = np.sqrt(_squared_distance(xyz, fix, fix + 1))
        path += metres
        slowest = min(slowest, metres / max(time[fix + 1] - time[fix] + slack, 1))
    return slowest if _squared_distance(xyz, first, last) >= (_STRAIGHT * path) ** 2 else 0.0


def drop_jumps(
    xyz: Floats, time: Ints, offsets: Ints, speeds: Floats, slack: Ints
) -> tuple[Ints, Flags]:
    """The fixes that remain after GPS jumps are dropped, and which of them begin a track.

    Where a step is too fast, the smallest number of fixes that removes the jump is dropped, after
    the step or else before it. So a bad first fix does not cause the loss of the good fixes after
    it. If dropping up to `LONGEST_GLITCH` fixes does not help, the track is split.
    """
    kept, begins = np.empty(len(time), np.int64), np.empty(len(time), np.bool_)
    count = _keep_sound(xyz, time, offsets, speeds, slack, kept, begins)
    return kept[:count], begins[:count]


@lean_kernel
def _keep_sound(
    xyz: Floats, time: Ints, offsets: Ints, speeds: Floats, slack: Ints, kept: Ints, begins: Flags
) -> int:
    count = 0
    for track in range(len(offsets) - 1):
        fix, end = offsets[track], offsets[track + 1]
        first, limit = count, (speeds[track], slack[track])
        while fix < end:
            if count == first or time[fix] == NO_TIME or (
                _reachable(xyz, time, kept[count - 1], fix, *limit)
            ):  # fmt: skip
                kept[count] = fix
                begins[count] = count == first
                count += 1
                fix += 1
                continue
            for few in range(1, LONGEST_GLITCH + 1):
                if fix + few == end or _reachable(xyz, time, kept[count - 1], fix + few, *limit):
                    fix += few
                    break
                if count - few > first and _reachable(
                    xyz, time, kept[count - few - 1], fix, *limit
                ):
                    count -= few
                    break
                if count - few == first:
                    count = first
                    break
            else:
                first = count
    return count


def cut_at_stays(
    xyz: Floats, time: Ints, offsets: Ints, radius: float, durations: Floats, is_given: Flags
) -> tuple[Ints, Ints, int]:
    """The first fix and length of each trip between stays, and the number of one-fix tracks.

    A stay is a run of fixes within `radius` of its first fix that lasts at least the track's entry
    in `durations`. A trip ends at the first fix of a stay, and the next trip begins at its last.
    """
    firsts, lengths = np.empty((2, len(time)), np.int64)
    count = _cut(xyz, time, offsets, float(radius), durations, is_given, firsts, lengths)
    return firsts[:count].copy(), lengths[:count].copy(), int((np.diff(offsets) == 1).sum())


@lean_kernel
def _cut(
    xyz: Floats,
    time: Ints,
    offsets: Ints,
    radius: float,
    durations: Floats,
    is_given: Flags,
    firsts: Ints,
    lengths: Ints,
) -> int:
    count = 0
    for track in range(len(offsets) - 1):
        begin, end, duration = offsets[track], offsets[track + 1], durations[track]
        first = fix = begin
        while fix < end and time[end - 1] - time[fix] >= duration:
            leaving = fix + 1
            while leaving < end and _squared_distance(xyz, fix, leaving) < radius * radius:
                leaving += 1
            if time[leaving - 1] - time[fix] < duration:
                fix += 1
                continue
            if _goes_somewhere(xyz, first, fix + 1, radius):
                firsts[count], lengths[count] = first, fix + 1 - first
                count += 1
            first, fix = leaving - 1, leaving
        # A whole track need only leave its place, and a given trip not even that.
        least = radius if first > begin else 0.0 if is_given[track] else radius / 2
        if end - begin > 1 and _goes_somewhere(xyz, first, end, least):
            firsts[count], lengths[count] = first, end - first
            count += 1
    return count


@lean_part
def _goes_somewhere(xyz: Floats, first: int, end: int, radius: float) -> bool:
    """Whether any of the fixes lies at least twice `radius` from the first.

    Without this test, GPS noise just outside the radius of a stay would become a trip.
    """
    for fix in range(first + 1, end):
        if _squared_distance(xyz, first, fix) >= 4 * radius * radius:
            return True
    return False
