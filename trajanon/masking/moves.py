"""Moving points by metres on the ground."""

import warnings
from typing import Any

import numpy as np
import pyproj

from trajanon.errors import DataWarning
from trajanon.kernels import Floats, Ints

_EARTH = pyproj.Geod(ellps="WGS84")


def places_to_move(points: Floats, together: bool) -> tuple[Ints, Ints]:
    """The points to move, and which of them each point follows."""
    _, first, place = np.unique(points @ [1, 1j], return_index=True, return_inverse=True)
    if together:
        return first, place
    if shared := int((np.bincount(place)[place] > 1).sum()):
        warnings.warn(
            f"{shared:,} points share their place with another. The mean of their new places lies "
            "near it; --move-together prevents that.",
            DataWarning,
            stacklevel=2,
        )
    return np.arange(len(points)), np.arange(len(points))


def go(points: Floats, bearing: Floats, distance: Floats) -> Floats:
    return _along_the_earth(_EARTH.fwd, *points.T, bearing, distance)[:, :2]


def distances(before: Floats, after: Floats) -> Floats:
    return _along_the_earth(_EARTH.inv, *before.T, *after.T)[:, 2]


def _along_the_earth(solve: Any, *columns: Floats) -> Floats:
    """With spare rows, since pyproj takes an array of one for a number."""
    return np.column_stack(solve(*(np.append(column, [0.0, 0.0]) for column in columns)))[:-2]
