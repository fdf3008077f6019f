"""Choosing the projection's origin and a radius, from the places where the crowd is.

Both are published and both shape every cell, so people who are alone in their area have no say.
"""

import numpy as np
import pandas as pd

from trajanon.generalization.points import START, Points
from trajanon.generalization.thinning import distinct_people, in_company, thin
from trajanon.kernels import Flags, Floats
from trajanon.model.earth import Projection
from trajanon.model.tessellation import Lattice
from trajanon.model.trips import Trips

# Sides of areas, in degrees: about 5 km, and then larger for as long as none holds a crowd.
_AREA_SIDES = 0.05 * 4.0 ** np.arange(8)
_ROUND_RADII = np.outer([10, 100, 1_000, 10_000], [1, 1.5, 2, 3, 5, 7.5]).ravel()
_RADII_PER_TRIP = 5
_LEAST_SHARE_IN_COMPANY = 0.95


def find_crowd(trips: Trips, min_people: int) -> tuple[Projection, Flags]:
    """The plane around the area where most people start a trip, and the trips of busy areas."""
    first = trips.offsets[:-1]
    starts = np.column_stack([trips.lon[first] + 180, trips.lat[first] + 90])
    for side in _AREA_SIDES:
        area = np.floor(starts / side).astype(np.int64)
        areas = distinct_people(area, trips.index.person.codes)
        people = areas.people.lengths
        if people.max() >= min_people:
            break
    lon, lat = np.rint((areas.xy[people.argmax()] + 0.5) * side - [180, 90]).astype(int).tolist()
    busy = areas.xy[people >= min(min_people, people.max())]
    origin = Projection(min(lon, 180), max(-89, min(lat, 89)))
    return origin, np.isin(area @ [1, 1 << 32], busy @ [1, 1 << 32])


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
