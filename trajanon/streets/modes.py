"""Whose ways and one-way rules hold for each trip: those of cars, bicycles or walkers."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from trajanon.core.earth import to_space
from trajanon.core.errors import warn
from trajanon.core.kernels import Floats, Ints, batches, in_threads, lean_kernel
from trajanon.core.ragged import rows_by_value
from trajanon.core.times import NO_TIME, SECOND
from trajanon.streets.ways import BICYCLE, CAR, FOOT, MODES
from trajanon.trips.table import Trips
from trajanon.trips.tracks import Tracks

RAREST_FIXES = 120
"""In seconds."""
_STRETCH = 30 * SECOND
"""Over less, the errors of the GPS would make a walk look like a ride."""
_WALKING, _CYCLING = 9.0, 28.0
"""In km/h: a trip's pace that is under these could be a walk, or a ride."""
_MANY = 0.25
_WORDS = {
    FOOT: r"(on)?foot|walk(s|ing|er)?|pedestrian|run(ning)?|hik(e|ing)",
    BICYCLE: r"(e|electric|classic)?(bikes?|bicycles?|scooters?)|cycl(e|ing|ist)|biking",
    CAR: r"cars?|taxi|bus|van|truck|lorry|driv(e|ing)|motor(cycle|bike)",
}


class Choice(NamedTuple):
    """Places in MODES, for the trips of a group that are at a walking pace and for the others."""

    slow: int
    other: int


class _Votes(NamedTuple):
    """One slow trip may be a car in a jam, so its group decides. Each person has one vote."""

    everyone: float
    walking: float
    on_wheels: float
    driving: float
    trips: int
    slow_trips: int
    rare_fixes: int


def choose_modes(trips: Trips, stated: str | None) -> tuple[dict[str, Choice], dict[str, int]]:
    """For each group: as stated, or else by its name or its pace. Also the trips of each mode."""
    found: dict[str, list[_Votes]] = defaultdict(list)
    for part in trips.in_parts()[0].map(_votes).gather():
        for group, own in part.items():
            found[group].append(own)
    votes = {group: _Votes(*map(sum, zip(*own, strict=True))) for group, own in found.items()}
    if sum(each.rare_fixes for each in votes.values()) > len(trips) / 2:
        warn(
            f"Most trips have over {RAREST_FIXES} seconds between their fixes, so the streets that "
            "they took are largely a guess. Use links instead."
        )
    choices, counts = {}, Counter[int]()
    for group, own in votes.items():
        name = re.sub(r"[\W_]", "", group.lower())
        named = stated or next(
            (m for m, words in _WORDS.items() if re.fullmatch(words, name)), None
        )
        wheels = named or (BICYCLE if own.driving < _MANY * own.on_wheels else CAR)
        slow = FOOT if not named and own.walking >= _MANY * own.everyone else wheels
        choices[group] = choice = Choice(MODES.index(slow), MODES.index(wheels))
        counts[choice.slow] += own.slow_trips
        counts[choice.other] += own.trips - own.slow_trips
    return choices, {MODES[mode]: count for mode, count in sorted(counts.items()) if count}


def modes_in(tracks: Tracks, choices: dict[str, Choice]) -> Ints:
    """Each trip's place in MODES."""
    mode = np.empty(len(tracks), np.int64)
    needs_pace = any(each.slow != each.other for each in choices.values())
    is_slow = _paces(tracks)[:, 0] < _WALKING if needs_pace else np.zeros(len(tracks), np.bool_)
    for group, own in _by_group(tracks):
        mode[own] = np.where(is_slow[own], *choices[group])
    return mode


def _by_group(tracks: Tracks) -> list[tuple[str, Ints]]:
    if (groups := tracks.index.group) is None:
        return [("", np.arange(len(tracks)))]
    names = ["", *groups.names.to_pylist()]
    return [(names[code], own) for code, own in rows_by_value(groups.codes + 1)]


def _votes(tracks: Tracks) -> dict[str, _Votes]:
    paces, found = _paces(tracks), {}
    for group, own in _by_group(tracks):
        (pace, interval), person = paces[own].T, tracks.index.person.codes[own]
        vote, is_slow = 1 / np.bincount(person)[person], pace < _WALKING
        found[group] = _Votes(
            vote.sum(), vote[is_slow].sum(), vote[pace >= _WALKING].sum(),
            vote[pace >= _CYCLING].sum(), len(own), int(is_slow.sum()),
            int((interval > RAREST_FIXES).sum()),
        )  # fmt: skip
    return found


def _paces(tracks: Tracks) -> Floats:
    def of_batch(batch: slice) -> Floats:
        fixes, offsets = tracks.batch(batch)
        xyz = to_space(tracks.lon[fixes], tracks.lat[fixes])
        return _pace_and_interval(xyz, tracks.time.instant[fixes], offsets)

    return np.concatenate(in_threads(of_batch, batches(tracks.offsets)))


def _pace_and_interval(xyz: Floats, time: Ints, offsets: Ints) -> Floats:
    """The pace is a mean of km/h by distance, so stops do not lower it. NaN without times."""
    found = np.full((len(offsets) - 1, 2), np.nan)
    _fill_paces(xyz, time, offsets, found)
    return found


@lean_kernel
def _fill_paces(xyz: Floats, time: Ints, offsets: Ints, found: Floats) -> None:
    for trip in range(len(found)):
        first, end = offsets[trip], offsets[trip + 1]
        last, metres, weighted = first, 0.0, 0.0
        for fix in range(first + 1, end):
            if (
                time[last] != NO_TIME
                and time[fix] != NO_TIME
                and time[fix] - time[last] >= _STRETCH
            ):
                square = 0.0
                for axis in range(3):
                    square += (xyz[fix, axis] - xyz[last, axis]) ** 2
                metres += square**0.5
                weighted += square * 3.6 * SECOND / (time[fix] - time[last])
                last = fix
        if metres:
            found[trip, 0] = weighted / metres
            found[trip, 1] = (time[last] - time[first]) / SECOND / (last - first)
