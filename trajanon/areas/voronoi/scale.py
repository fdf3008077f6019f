"""Choosing the projection's origin and the radius, from the areas that many people visit.

Both are published and both affect every cell, so people who are alone in their area are ignored.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from trajanon.areas.points import START, Located
from trajanon.areas.voronoi.tessellation import Lattice
from trajanon.areas.voronoi.thinning import added_up, distinct_people, has_people_nearby, thin_parts
from trajanon.core.earth import Projection
from trajanon.core.kernels import Floats, Ints
from trajanon.core.ragged import owners_of
from trajanon.core.workers import Parts

# Squares of 0.05° (about 5 km) first, then larger ones until an area has enough people.
_SQUARES_AROUND_THE_EARTH = (7200, 3600, 1800, 900, 360, 180, 90, 36, 12)
_ROUND_RADII = np.outer([10, 100, 1_000, 10_000], [1, 1.5, 2, 3, 5, 7.5]).ravel()
_RADII_PER_TRIP = 5
_LEAST_SHARE_IN_COMPANY = 0.95


class Crowd(NamedTuple):
    """The projection centred on the area that most people visit, and the areas that are busy.

    An area is two by two squares. Areas overlap, so a crowd on a border is not missed.
    """

    projection: Projection
    around: int
    busy: Ints


def find_crowd(points: Parts[Located], min_people: int) -> Crowd:
    for around in _SQUARES_AROUND_THE_EARTH:
        found = points.map(_people_in_areas, around).gather()
        keys, counts = map(np.concatenate, zip(*found, strict=True))
        areas, which = np.unique(keys, return_inverse=True)
        people = np.bincount(which, counts)
        if people.max() >= min_people:
            break
    row, column = divmod(int(areas[people.argmax()]), around)
    lon, lat = round(column * 360 / around - 180), round(row * 360 / around - 90)
    busy = areas[people >= min(min_people, people.max())]
    return Crowd(Projection(lon, max(-89, min(lat, 89))), around, busy)


def _entering(points: Located, around: int) -> tuple[Ints, Ints]:
    """The points at which a trip begins or enters a square, and those squares."""
    column, row = (
        (degrees * (around / 360)).astype(np.int32)
        for degrees in (points.lon + 180, points.lat + 90)
    )
    is_new = points.kind == START
    is_new[1:] |= (column[1:] != column[:-1]) | (row[1:] != row[:-1])
    at = np.flatnonzero(is_new)
    return at, np.column_stack([column[at], row[at]]).astype(np.int64)


def _people_in_areas(points: Located, around: int) -> tuple[Ints, Ints]:
    at, square = _entering(points, around)
    visits = distinct_people(square, points.person[at])
    corners = _corners(visits.xy[owners_of(visits.people.offsets)], around)
    areas = distinct_people(corners.reshape(-1, 2), np.repeat(visits.people.values, 4))
    return areas.xy @ [1, around], areas.people.lengths


def _corners(squares: Ints, around: int) -> Ints:
    """The centres of the four areas that contain each square."""
    corners: Ints = (squares[:, None] + [[0, 0], [1, 0], [0, 1], [1, 1]]) % [around, 2 * around]
    return corners


def choose_radius(points: Parts[Located], crowd: Crowd, min_people: int) -> float:
    """A round radius near a fifth of the typical trip's extent, or more if people are sparse."""
    points, extents = points.map(_of_busy_trips, crowd).keep(
        partial(_usual_extents, crowd.projection)
    )
    usual = np.median(np.concatenate(extents))
    nearest = np.abs(np.log(_ROUND_RADII * _RADII_PER_TRIP / max(usual, 1))).argmin()
    for radius in _ROUND_RADII[nearest:].tolist():
        squares = added_up(thin_parts(points, Lattice(crowd.projection, radius)), min_people)
        share = np.average(has_people_nearby(squares, min_people), weights=squares.counts)
        if share >= _LEAST_SHARE_IN_COMPANY:
            break
    return float(radius)


def _of_busy_trips(points: Located, crowd: Crowd) -> Located:
    at, square = _entering(points, crowd.around)
    is_busy = np.isin(_corners(square, crowd.around) @ [1, crowd.around], crowd.busy).any(axis=1)
    trip = np.cumsum(points.kind == START) - 1
    chosen = (np.bincount(trip[at], is_busy) > 0)[trip]
    return Located(*(column[chosen] for column in points))


def _usual_extents(projection: Projection, points: Located) -> Floats:
    """For each person, the median diagonal of their trips' bounding boxes."""
    xy, starts = projection.to_metres(points.lon, points.lat), np.flatnonzero(points.kind == START)
    extents = np.hypot(*(np.maximum.reduceat(xy, starts) - np.minimum.reduceat(xy, starts)).T)
    medians: Floats = pd.Series(extents).groupby(points.person[starts]).median().to_numpy()
    return medians


def suggest_radius(points: Parts[Located], min_people: int) -> float:
    return choose_radius(points, find_crowd(points, min_people), min_people)
