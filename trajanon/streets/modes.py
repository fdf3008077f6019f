"""Whose ways and one-way rules hold for each trip: those of cars, bicycles or walkers."""

import re

import numpy as np

from trajanon.core.earth import to_space
from trajanon.core.errors import warn
from trajanon.core.kernels import Floats, Ints, batches, in_threads, kernel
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


def modes_of(trips: Trips, stated: str | None) -> Ints:
    """Each trip's place in MODES: as stated, or else by its group's name or its group's pace."""
    pace, interval = np.concatenate(trips.in_parts()[0].map(_paces).gather()).T
    if (interval > RAREST_FIXES).mean() > 0.5:
        warn(
            f"Most trips have over {RAREST_FIXES} seconds between their fixes, so the streets that "
            "they took are largely a guess. Use links instead."
        )
    mode, groups = np.full(len(trips), MODES.index(stated or CAR)), trips.index.group
    for group in [] if stated else [0] if groups is None else np.unique(groups.codes).tolist():
        own = slice(None) if groups is None else groups.codes == group
        name = "" if groups is None else re.sub(r"[\W_]", "", groups.names[group].as_py().lower())
        named = [MODES.index(each) for each, words in _WORDS.items() if re.fullmatch(words, name)]
        mode[own] = named[0] if named else _by_pace(pace[own], trips.index.person.codes[own])
    return mode


def _by_pace(pace: Floats, person: Ints) -> Ints:
    """One slow trip may be a car in a jam, so its group decides. Each person has one vote."""
    vote = 1 / np.bincount(person)[person]
    is_walk, on_wheels = pace < _WALKING, vote[pace >= _WALKING].sum()
    wheels = MODES.index(BICYCLE if vote[pace >= _CYCLING].sum() < _MANY * on_wheels else CAR)
    return np.where(
        is_walk & (vote[is_walk].sum() >= _MANY * vote.sum()), MODES.index(FOOT), wheels
    )


def _paces(tracks: Tracks) -> Floats:
    def of_batch(batch: slice) -> Floats:
        fixes, offsets = tracks.batch(batch)
        xyz = to_space(tracks.lon[fixes], tracks.lat[fixes])
        return _pace_and_interval(xyz, tracks.time.instant[fixes], offsets)

    return np.concatenate(in_threads(of_batch, batches(tracks.offsets)))


@kernel
def _pace_and_interval(xyz: Floats, time: Ints, offsets: Ints) -> Floats:
    """The pace is a mean of km/h by distance, so stops do not lower it. NaN without times."""
    found = np.full((len(offsets) - 1, 2), np.nan)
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
    return found
