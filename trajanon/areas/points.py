"""Characteristic points: where trips start, end, turn and stop."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from trajanon.core import parameters as p
from trajanon.core.earth import to_space
from trajanon.core.kernels import CORES, Floats, Ints, batches, in_threads, lean_kernel, lean_part
from trajanon.core.times import SECOND
from trajanon.core.workers import Parts
from trajanon.trips.table import Trips
from trajanon.trips.tracks import Tracks

KINDS = ("start", "end", "turn", "stop", "straight")
START, END, TURN, STOP, STRAIGHT = range(len(KINDS))
_ORDINARY = -1
_STAGE = "Finding characteristic points"


@dataclass(frozen=True)
class PointRules:
    """Thresholds for characteristic points, in the units of the parameters of the same names."""

    min_angle: float = p.MIN_ANGLE.default
    min_stop_duration: float = p.MIN_STOP_DURATION.default
    min_distance: float = p.MIN_DISTANCE.default
    max_distance: float = p.MAX_DISTANCE.default


class Points(NamedTuple):
    """For each point, in the order of the trips: its fix, its trip and its kind."""

    fix: Ints
    trip: Ints
    kind: Ints


class Located(NamedTuple):
    """The characteristic points of one partition of people, with coordinates, in trip order."""

    lon: Floats
    lat: Floats
    person: Ints
    kind: Ints


def locate_points(trips: Trips, rules: PointRules) -> Parts[Located]:
    located = trips.in_parts()[0].map(_locate, rules, each=trips.before_each("ids"))
    located = located.keep(len, _STAGE)[0]
    is_whole = located.are_here and len(located) == 1
    return Parts(_for_each_core(located.only())) if is_whole else located


def _for_each_core(points: Located) -> list[Located]:
    person = points.person
    cuts = np.unique([0, *person.searchsorted(person[:: len(person) // CORES + 1])]).tolist()
    bounds = pairwise([*cuts, len(person)])
    return [Located._make(column[first:end] for column in points) for first, end in bounds]


def _locate(trips: Tracks, first_person: int, rules: PointRules) -> Located:
    def locate(batch: slice) -> Located:
        fix, kind = _find_in(trips, rules, batch)
        person = trips.index.person.codes[batch][np.cumsum(kind == START) - 1]
        return Located(trips.lon[fix], trips.lat[fix], person + first_person, kind)

    parts = in_threads(locate, batches(trips.offsets), _STAGE)
    return Located._make(in_threads(np.concatenate, list(zip(*parts, strict=True))))


def find_points(trips: Tracks, rules: PointRules) -> Points:
    parts = in_threads(partial(_find_in, trips, rules), batches(trips.offsets), _STAGE)
    fix, kind = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Points(fix, np.cumsum(kind == START) - 1, kind)


def _find_in(trips: Tracks, rules: PointRules, batch: slice) -> tuple[Ints, Ints]:
    fixes, offsets = trips.batch(batch)
    kind = np.full(offsets[-1], _ORDINARY, np.int8)
    _classify(
        to_space(trips.lon[fixes], trips.lat[fixes]),
        trips.time.instant[fixes],
        offsets,
        math.cos(math.radians(rules.min_angle)),
        rules.min_stop_duration * SECOND,
        rules.min_distance**2,
        rules.max_distance**2,
        kind,
    )
    chosen = np.flatnonzero(kind != _ORDINARY)
    return chosen + fixes.start, kind[chosen]


@lean_part
def _dot(xyz: Floats, a: int, b: int, c: int, d: int) -> float:
    """The dot product of the steps from `a` to `b` and from `c` to `d`."""
    total = 0.0
    for axis in range(3):
        total += (xyz[b, axis] - xyz[a, axis]) * (xyz[d, axis] - xyz[c, axis])
    return total


@lean_part
def _nearest_to_mean(xyz: Floats, first: int, end: int) -> int:
    if end - first == 2:
        # Both are equally near, and rounding should not decide.
        return first
    x = y = z = 0.0
    for fix in range(first, end):
        x, y, z = x + xyz[fix, 0], y + xyz[fix, 1], z + xyz[fix, 2]
    x, y, z = x / (end - first), y / (end - first), z / (end - first)
    nearest, least = first, np.inf
    for fix in range(first, end):
        distance = (xyz[fix, 0] - x) ** 2 + (xyz[fix, 1] - y) ** 2 + (xyz[fix, 2] - z) ** 2
        if distance < least:
            nearest, least = fix, distance
    return nearest


@lean_kernel
def _classify(
    xyz: Floats,
    time: Ints,
    offsets: Ints,
    turn_cosine: float,
    stop_duration: float,
    near_squared: float,
    far_squared: float,
    kind: Ints,
) -> None:
    for trip in range(len(offsets) - 1):
        kept, last = offsets[trip], offsets[trip + 1] - 1
        kind[last], kind[kept] = END, START
        fix = kept + 1
        while fix < last:
            if _dot(xyz, kept, fix, kept, fix) >= far_squared:
                kind[fix] = STRAIGHT
                kept, fix = fix, fix + 1
                continue
            away = fix + 1
            while away <= last and _dot(xyz, fix, away, fix, away) < near_squared:
                away += 1
            if away > last:
                break
            if away > fix + 1:
                if time[away - 1] - time[fix] >= stop_duration:
                    kind[fix] = STOP
                    kept, fix = fix, away
                    continue
                fix = _nearest_to_mean(xyz, fix, away)
            lengths = math.sqrt(_dot(xyz, kept, fix, kept, fix) * _dot(xyz, fix, away, fix, away))
            if lengths > 0 and _dot(xyz, kept, fix, fix, away) <= turn_cosine * lengths:
                kind[fix] = TURN
                kept, fix = fix, away
            else:
                fix += 1
