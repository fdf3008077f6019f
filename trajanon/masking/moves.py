"""Random numbers, and moves over the ground."""

import os
from collections.abc import Callable
from typing import Any

import numpy as np
import pyproj

from trajanon.core.earth import to_space
from trajanon.core.errors import warn
from trajanon.core.kernels import Floats, Ints

Uniform = Callable[[int], Floats]
"""Gives so many numbers from 0 up to 1."""
_EARTH = pyproj.Geod(ellps="WGS84")


def uniform_source(seed: int | None) -> Uniform:
    if seed is None:
        return _from_the_system
    warn("Whoever guesses the seed can undo the masking. Leave it out for real data.")
    return np.random.default_rng(seed).random


def _from_the_system(count: int) -> Floats:
    # NumPy's generators can be predicted from enough of their output.
    return (np.frombuffer(os.urandom(8 * count), np.uint64) >> np.uint64(11)) / 2.0**53


def in_space(degrees: Floats) -> Floats:
    return to_space(*np.ascontiguousarray(degrees.T))


def go(points: Floats, bearing: Floats, distance: Floats) -> Floats:
    return _along_the_earth(_EARTH.fwd, *points.T, bearing, distance)[:, :2]


def distances(before: Floats, after: Floats) -> Floats:
    return _along_the_earth(_EARTH.inv, *before.T, *after.T)[:, 2]


def shift(points: Floats, start: Floats, end: Floats) -> Floats:
    """As far, and in the same direction, as from `start` to `end`."""
    bearing, _, distance = _along_the_earth(_EARTH.inv, *start.T, *end.T).T
    return go(points, bearing, distance)


def means(points: Floats, centres: Floats, place: Ints) -> Floats:
    """The mean of each place's points, which lie near its centre."""
    bearing, _, distance = _along_the_earth(_EARTH.inv, *centres[place].T, *points.T).T
    east, north = (
        np.bincount(place, distance * part(np.radians(bearing))) / np.bincount(place)
        for part in (np.sin, np.cos)
    )
    return go(centres, np.degrees(np.arctan2(east, north)), np.hypot(east, north))


def _along_the_earth(solve: Any, *columns: Floats) -> Floats:
    """With spare rows, since pyproj takes an array of one for a number."""
    return np.column_stack(solve(*(np.append(column, [0.0, 0.0]) for column in columns)))[:-2]
