"""Moving points by metres on the ground."""

from typing import Any

import numpy as np
import pyproj

from trajanon.core.earth import to_space
from trajanon.core.kernels import Floats, Ints

_EARTH = pyproj.Geod(ellps="WGS84")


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
