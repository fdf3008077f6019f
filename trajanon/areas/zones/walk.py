"""Following trips through polygons.

The zones' edges are indexed in a raster. The line between two fixes is cut wherever it crosses an
edge. The midpoint of each piece is then located in the same way as a fix: by counting the edges
that lie east of it.
"""

import math
from typing import NamedTuple

import numpy as np
import shapely

from trajanon.core.earth import Geometries
from trajanon.core.kernels import Floats, Ints, kernel, kernel_part, lean_kernel, lean_part
from trajanon.core.ragged import offsets_of, positions_in

_SIDE = 512
_NO_ZONE, _MIXED = -1, -2
_GRAZE = 1e-9


class Raster(NamedTuple):
    """A raster index of the zones' edges. Coordinates are in squares from its south-west corner."""

    corner: Floats
    scale: Floats
    edges: Floats
    """For each edge, the x and y of its southern end, and then of its northern end."""
    zone: Ints
    row_offsets: Ints
    row_edges: Ints
    """The edges in each row of the raster, sorted by zone."""
    square_offsets: Ints
    square_edges: Ints
    square_zone: Ints


def rasterize(shapes: Geometries) -> Raster:
    parts, zone_of_part = shapely.get_parts(shapes, return_index=True)
    rings, part = shapely.get_rings(parts, return_index=True)
    xy, ring = shapely.get_coordinates(rings, return_index=True)
    corner, scale = xy.min(axis=0), (_SIDE - 1) / np.ptp(xy, axis=0)
    xy = (xy - corner) * scale
    at = np.flatnonzero(ring[1:] == ring[:-1])
    # Every edge points north, so that neighbours compute the same crossing on a shared border.
    rises = (xy[at, 1] <= xy[at + 1, 1]).astype(np.int64)
    edges = np.hstack([xy[at + 1 - rises], xy[at + rises]])

    first_row, last_row = edges[:, 1].astype(np.int64), edges[:, 3].astype(np.int64)
    row = positions_in(first_row, last_row - first_row + 1)
    edge = np.repeat(np.arange(len(edges)), last_row - first_row + 1)
    west, east = _spans(edges, edge, row)
    square = positions_in(row * _SIDE + west, east - west + 1)
    raster = Raster(
        corner, scale, edges, zone_of_part[part[ring[at]]], *_filed(edge, row, _SIDE),
        *_filed(np.repeat(edge, east - west + 1), square, _SIDE**2),
        np.full(_SIDE**2, _MIXED, np.int32),
    )  # fmt: skip
    _fill_plain_squares(raster)
    return raster


def _filed(edge: Ints, box: Ints, boxes: int) -> tuple[Ints, Ints]:
    return offsets_of(np.bincount(box, minlength=boxes)), edge[np.argsort(box, kind="stable")]


@kernel
def _spans(edges: Floats, edge: Ints, row: Ints) -> tuple[Ints, Ints]:
    west, east = np.empty(len(edge), np.int64), np.empty(len(edge), np.int64)
    for at in range(len(edge)):
        x, y, end_x, end_y = edges[edge[at]]
        west[at], east[at] = _columns(x, y, end_x, end_y, row[at])
    return west, east


@kernel_part
def _columns(x: float, y: float, end_x: float, end_y: float, row: int) -> tuple[int, int]:
    """The first and last column that a line may touch within a row."""
    one, other = x, end_x
    if y != end_y:
        one = x + (end_x - x) * min(max((row - y) / (end_y - y), 0.0), 1.0)
        other = x + (end_x - x) * min(max((row + 1 - y) / (end_y - y), 0.0), 1.0)
    return int(max(min(one, other) - 1e-6, 0)), math.floor(min(max(one, other) + 1e-6, _SIDE - 1))


@lean_kernel
def _fill_plain_squares(raster: Raster) -> None:
    for square in range(_SIDE**2):
        row, column = divmod(square, _SIDE)
        if raster.square_offsets[square] == raster.square_offsets[square + 1]:
            zone = raster.square_zone[square - 1] if column else _MIXED
            if zone == _MIXED:
                zone = _locate(raster, column + 0.5, row + 0.5)
            raster.square_zone[square] = zone


@lean_part
def _locate(raster: Raster, x: float, y: float) -> int:
    """The lowest-numbered zone that contains the point, or `_NO_ZONE`."""
    if not (0 <= x < _SIDE and 0 <= y < _SIDE):
        return _NO_ZONE
    zone: int = raster.square_zone[int(y) * _SIDE + int(x)]
    if zone != _MIXED:
        return zone
    is_inside, edges = False, raster.edges
    for at in range(raster.row_offsets[int(y)], raster.row_offsets[int(y) + 1]):
        edge = raster.row_edges[at]
        if is_inside and raster.zone[edge] != zone:
            break
        zone = raster.zone[edge]
        if edges[edge, 1] <= y < edges[edge, 3]:
            share = (y - edges[edge, 1]) / (edges[edge, 3] - edges[edge, 1])
            is_inside ^= x < edges[edge, 0] + share * (edges[edge, 2] - edges[edge, 0])
    return zone if is_inside else _NO_ZONE


@lean_part
def _crossings(raster: Raster, x: float, y: float, dx: float, dy: float, shares: Floats) -> int:
    """Write to `shares` where a line crosses edges, and return the number of crossings.

    They are fractions of the line's length, unsorted and possibly repeated.
    """
    count, edges = 0, raster.edges
    for row in range(int(max(min(y, y + dy), 0)), math.floor(min(max(y, y + dy), _SIDE - 1)) + 1):
        west, east = _columns(x, y, x + dx, y + dy, row)
        if west > east:
            continue
        first = raster.square_offsets[row * _SIDE + west]
        for at in range(first, raster.square_offsets[row * _SIDE + east + 1]):
            edge = raster.square_edges[at]
            from_x, from_y = edges[edge, 0] - x, edges[edge, 1] - y
            along_x, along_y = edges[edge, 2] - edges[edge, 0], edges[edge, 3] - edges[edge, 1]
            turn = dx * along_y - dy * along_x
            if turn != 0 and -_GRAZE <= (from_x * dy - from_y * dx) / turn <= 1 + _GRAZE:
                shares[count] = (from_x * along_y - from_y * along_x) / turn
                count += 0 < shares[count] < 1
    return count


@kernel
def walk_zones(
    raster: Raster, lon: Floats, lat: Floats, offsets: Ints, interpolate: bool
) -> tuple[Ints, Floats, Ints, int]:
    """Follow trips through the zones.

    Returns the zones visited, the fix index (possibly fractional) at which each is entered, the
    number of zones of each trip, and the number of fixes that lie in a zone.
    """
    zones, progress = [0][:0], [0.0][:0]
    lengths, inside = np.zeros(len(offsets) - 1, np.int64), 0
    shares = np.empty(len(raster.square_edges) + 1)
    x, y = (lon - raster.corner[0]) * raster.scale[0], (lat - raster.corner[1]) * raster.scale[1]
    for trip in range(len(offsets) - 1):
        before, latest = len(zones), _NO_ZONE
        for fix in range(offsets[trip], offsets[trip + 1]):
            last = fix - 1
            # In degrees, a step across the antimeridian would go round the world.
            if interpolate and fix > offsets[trip] and abs(lon[fix] - lon[last]) < 180:
                dx, dy = x[fix] - x[last], y[fix] - y[last]
                count, enter = _crossings(raster, x[last], y[last], dx, dy, shares), 0.0
                if count:
                    shares[count] = 1.0
                    for leave in np.sort(shares[: count + 1]):
                        if leave - enter > _GRAZE:
                            middle = (enter + leave) / 2
                            zone = _locate(raster, x[last] + middle * dx, y[last] + middle * dy)
                            if zone != latest and zone != _NO_ZONE:
                                zones.append(zone)
                                progress.append(last + enter)
                                latest = zone
                        enter = leave
            zone = _locate(raster, x[fix], y[fix])
            inside += zone != _NO_ZONE
            if zone != latest and zone != _NO_ZONE:
                zones.append(zone)
                progress.append(float(fix))
                latest = zone
        lengths[trip] = len(zones) - before
    return np.array(zones, np.int32), np.array(progress), lengths, inside
