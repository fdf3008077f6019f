"""Drawing new places in rings. The points of one place share a draw, and each stays in its ring."""

from typing import NamedTuple

import numpy as np
import shapely

from trajanon.areas.zones.zone_map import ZoneMap
from trajanon.core.kernels import Flags, Floats, Ints
from trajanon.core.progress import report
from trajanon.core.ragged import offsets_of
from trajanon.masking.moves import Uniform, distances, go, shift
from trajanon.masking.places import Places, find_places

# 1,023 draws in all. A point with a hundredth of its ring free misses them once in 30,000.
_DRAWS = [2**round for round in range(10)]
_MOST_AT_ONCE = 1_000_000
# About 20 cm, since a border that is straight in its own CRS bends a little in degrees.
_MARGIN = 2e-6
# A place's own radius comes off both sides of its ring, and a third of the ring always remains.
_ROOM = 1 / 3
# In degrees. The parts of a place that a border divides go the same way, or their mean would stay.
_FAN = 60


class Moves(NamedTuple):
    """By point."""

    after: Floats
    """NaN where no draw stayed in the point's zone."""
    inset: Floats
    """By how much the ring of its place was narrowed on each side."""


def move_in_rings(
    points: Floats,
    zone: Ints,
    zones: ZoneMap | None,
    ring: tuple[float, float],
    together: bool,
    uniform: Uniform,
) -> Moves:
    room = _ROOM * (ring[1] - ring[0])
    places = find_places(points, room, together)
    centres, place = points[places.centre], places.of_point
    radius = np.zeros(len(centres))
    np.maximum.at(radius, place, distances(centres[place], points))
    inset = np.minimum(radius, room)
    draws = _Draws(zones, uniform)
    after = draws.targets(centres, places, zone, ring[0] + inset, ring[1] - inset)
    # A cloud that is wider than the ring has no new place that suits all its points.
    wide = np.flatnonzero((radius > room)[place] & np.isfinite(after[:, 0]))
    shifted = shift(points[wide], centres[place[wide]], after[wide])
    after[wide] = draws.blurred(points[wide], shifted, zone[wide], room, ring)
    return Moves(after, inset[place])


class _Draws:
    def __init__(self, zones: ZoneMap | None, uniform: Uniform) -> None:
        self.uniform = uniform
        self.inner = None if zones is None else shapely.buffer(zones.shapes, -_MARGIN, quad_segs=1)
        shapely.prepare(self.inner)

    def targets(
        self, centres: Floats, places: Places, zone: Ints, shortest: Floats, longest: Floats
    ) -> Floats:
        """For each point, the new place of its part: the points of a place that share a zone."""
        keys = places.of_point * (zone.max(initial=0) + 1) + zone
        _, first, part, size = np.unique(keys, True, True, True)
        place, zone = places.of_point[first], zone[first]
        found = self._for_all_parts(centres[place], place, zone, shortest[place], longest[place])
        # Where the parts found no common way, the largest goes alone.
        is_divided = np.bincount(place)[place] > 1
        stuck = np.flatnonzero(np.isnan(found[:, 0]) & is_divided)
        stuck = stuck[np.argsort(-size[stuck], kind="stable")]
        alone = stuck[np.unique(place[stuck], return_index=True)[1]]
        own = place[alone]
        found[alone] = self._for_all_parts(
            centres[own], own, zone[alone], shortest[own], longest[own]
        )
        return found[part]

    def _for_all_parts(
        self, centres: Floats, place: Ints, zone: Ints, shortest: Floats, longest: Floats
    ) -> Floats:
        """By part, in order of their places. A draw counts if it suits every part of its place."""
        found = np.full_like(centres, np.nan)
        parts = np.unique(place, return_counts=True)[1]
        starts = offsets_of(parts)[:-1]
        for draws in _DRAWS:
            waiting, step = np.flatnonzero(np.isnan(found[starts, 0])), _MOST_AT_ONCE // draws
            for start in range(0, len(waiting), step):
                report("Masking", float(np.isfinite(found[:, 0]).mean()))
                tried = np.repeat(waiting[start : start + step], draws)
                draw = np.repeat(np.arange(len(tried)), parts[tried])
                rows = starts[tried][draw] + np.arange(len(draw)) - offsets_of(parts[tried])[draw]
                bearing = 360 * self.uniform(len(tried))[draw] + _FAN * self.uniform(len(rows))
                distance = self._over_the_area(shortest[rows], longest[rows])
                drawn = go(centres[rows], bearing, distance)
                misses = np.bincount(draw, ~self._stays(drawn, zone[rows]))
                _keep_first(found, rows, drawn, misses[draw] == 0)
        return found

    def blurred(
        self, points: Floats, shifted: Floats, zone: Ints, blur: float, ring: tuple[float, float]
    ) -> Floats:
        """Shifted as they are, the points would keep a pattern that could be found on a map."""
        found = np.full_like(points, np.nan)
        for draws in _DRAWS:
            waiting, step = np.flatnonzero(np.isnan(found[:, 0])), _MOST_AT_ONCE // draws
            for start in range(0, len(waiting), step):
                rows = np.repeat(waiting[start : start + step], draws)
                distance = self._over_the_area(np.zeros(len(rows)), np.full(len(rows), blur))
                drawn = go(shifted[rows], 360 * self.uniform(len(rows)), distance)
                moved = distances(points[rows], drawn)
                fits = (moved >= ring[0]) & (moved <= ring[1]) & self._stays(drawn, zone[rows])
                _keep_first(found, rows, drawn, fits)
        return found

    def _over_the_area(self, shortest: Floats, longest: Floats) -> Floats:
        """Evenly, so that no part of a ring is likelier to hold the true place."""
        return np.sqrt(shortest**2 + self.uniform(len(shortest)) * (longest**2 - shortest**2))

    def _stays(self, drawn: Floats, zone: Ints) -> Flags:
        if self.inner is None:
            return np.ones(len(drawn), np.bool_)
        return np.asarray(shapely.contains_xy(self.inner[zone], drawn))


def _keep_first(found: Floats, rows: Ints, drawn: Floats, fits: Flags) -> None:
    rows, first = np.unique(rows[fits], return_index=True)
    found[rows] = drawn[fits][first]
