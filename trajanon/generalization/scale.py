"""Choosing the projection's origin and a radius, from the places where the crowd is.

Both are published and both shape every cell, so people who are alone in their area have no say.
"""

import numpy as np
import pandas as pd

from trajanon.generalization.points import START, Points
from trajanon.generalization.thinning import distinct_people, in_company, thin
from trajanon.kernels import Flags, Floats, Ints
from trajanon.model.earth import Projection
from trajanon.model.ragged import owners_of
from trajanon.model.tessellation import Lattice
from trajanon.model.trips import Trips

# Squares of 0.05°, about 5 km, and then larger ones for as long as no area holds a crowd.
_SQUARES_AROUND_THE_EARTH = (7200, 3600, 1800, 900, 360, 180, 90, 36, 12)
_ROUND_RADII = np.outer([10, 100, 1_000, 10_000], [1, 1.5, 2, 3, 5, 7.5]).ravel()
_RADII_PER_TRIP = 5
_LEAST_SHARE_IN_COMPANY = 0.95


def find_crowd(trips: Trips, points: Points, min_people: int) -> tuple[Projection, Flags]:
    """The plane around the area that most people visit, and the trips that touch a busy area.

    An area is two by two squares, and areas overlap, so no crowd is missed for lying on a border.
    """
    degrees = np.column_stack([trips.lon[points.fix] + 180, trips.lat[points.fix] + 90])
    person = trips.index.person.codes[points.trip]
    for around in _SQUARES_AROUND_THE_EARTH:
        square = (degrees * (around / 360)).astype(np.int64)
        is_new = (
            np.diff(square @ [1, around] + person.astype(np.int64) * around**2, prepend=-1) != 0
        )
        visits = distinct_people(square[is_new], person[is_new])
        corners = _corners(visits.xy[owners_of(visits.people.offsets)], around)
        areas = distinct_people(corners.reshape(-1, 2), np.repeat(visits.people.values, 4))
        people = areas.people.lengths
        if people.max() >= min_people:
            break
    lon, lat = np.rint(areas.xy[people.argmax()] * 360 / around - [180, 90]).astype(int).tolist()
    busy = areas.xy[people >= min(min_people, people.max())] @ [1, around]
    is_new |= points.kind == START
    in_busy_area = np.isin(_corners(square[is_new], around) @ [1, around], busy).any(axis=1)
    is_busy = np.bincount(points.trip[is_new], in_busy_area) > 0
    return Projection(lon, max(-89, min(lat, 89))), is_busy


def _corners(squares: Ints, around: int) -> Ints:
    """The four areas that each square is part of, by their centres."""
    corners: Ints = (squares[:, None] + [[0, 0], [1, 0], [0, 1], [1, 1]]) % [around, 2 * around]
    return corners


def choose_radius(
    trips: Trips, points: Points, projection: Projection, busy: Flags, min_people: int
) -> float:
    """A round radius of about a fifth of the usual trip, or more where people are too sparse."""
    chosen = busy[points.trip]
    fix, person = points.fix[chosen], trips.index.person.codes[points.trip[chosen]]
    xy = projection.to_metres(trips.lon[fix], trips.lat[fix])
    starts = np.flatnonzero(points.kind[chosen] == START)
    extents: Floats = np.hypot(
        *(np.maximum.reduceat(xy, starts) - np.minimum.reduceat(xy, starts)).T
    )
    usual = pd.Series(extents).groupby(person[starts]).median().median()
    nearest = np.abs(np.log(_ROUND_RADII * _RADII_PER_TRIP / max(usual, 1))).argmin()
    for radius in _ROUND_RADII[nearest:].tolist():
        squares = thin(xy / Lattice(projection, radius).step, person)
        share = np.average(in_company(squares, min_people), weights=squares.people.lengths)
        if share >= _LEAST_SHARE_IN_COMPANY:
            break
    return float(radius)
