"""Walks through grids and zones, against the geometry of GEOS."""

from itertools import groupby, pairwise

import numpy as np
import pytest
import shapely
from hypothesis import given, strategies as st

from trajanon.areas.grid import square_ids, walk_grid
from trajanon.areas.zones.walk import rasterize, walk_zones

seeds = st.integers(0, 10**6)


def naive_walk(polygons, points, interpolate):
    visited = []
    for start, end in pairwise([points[0], *points]):
        line = shapely.LineString([start, end])
        if interpolate and line.length:
            pieces = [
                (line.project(piece.centroid), number)
                for number, polygon in enumerate(polygons)
                for piece in shapely.get_parts(line.intersection(polygon))
                if piece.length > 1e-7
            ]
            visited += [number for _, number in sorted(pieces)]
        visited += np.flatnonzero(shapely.intersects_xy(polygons, *end))[:1].tolist()
    return [number for number, _ in groupby(visited)]


@pytest.mark.parametrize("interpolate", [True, False])
@given(seeds)
def test_the_walk_through_a_grid(interpolate, seed):
    points = np.random.default_rng(seed).uniform(-290, 290, (5, 2))
    points[2] = points[1]
    corners = np.array([(x, y) for x in range(-3, 3) for y in range(-3, 3)])
    squares = shapely.box(*(100 * np.hstack([corners, corners + 1])).T)
    found, progress, lengths, _ = walk_grid(points, np.array([0, 5]), 100.0, interpolate)
    assert found.tolist() == corners[naive_walk(squares, points, interpolate)].tolist()
    assert lengths.tolist() == [len(found)]
    assert (np.diff(progress) > 0).all()


def test_a_line_through_corners_enters_no_square_beside_them():
    found = walk_grid(np.array([[50.0, 50], [250, 250]]), np.array([0, 2]), 100.0, True)[0]
    assert found.tolist() == [[0, 0], [1, 1], [2, 2]]


def test_each_square_has_an_id_of_its_own():
    squares = np.array([(x, y) for x in range(-20, 20) for y in range(-20, 20)])
    assert sorted(square_ids(squares)) == list(range(1600))


def ragged_zones(random):
    """Regions with a gap among them, a hole through some, and two that are one zone."""
    regions = shapely.voronoi_polygons(shapely.multipoints(random.uniform(0, 10, (9, 2))))
    land = shapely.box(0, 0, 10, 10).difference(shapely.Point(5, 5).buffer(1.5, 3))
    zones = shapely.intersection(shapely.get_parts(regions)[1:], land)
    zones = np.append(zones[2:], shapely.union(zones[0], zones[1]))
    return zones[shapely.area(zones) > 0]


@pytest.mark.parametrize("interpolate", [True, False])
@given(seeds)
def test_the_walk_through_zones(interpolate, seed):
    random = np.random.default_rng(seed)
    zones, points = ragged_zones(random), random.uniform(-2, 12, (6, 2))
    points[3] = points[2] + random.normal(0, 0.02, 2)
    points[5, 1] = points[4, 1]
    lon, lat = points.T.copy()
    found, _, _, inside = walk_zones(rasterize(zones), lon, lat, np.array([0, 6]), interpolate)
    assert found.tolist() == naive_walk(zones, points, interpolate)
    assert inside == shapely.intersects_xy(shapely.union_all(zones), lon, lat).sum()


def test_a_point_on_a_shared_border_is_in_one_zone():
    zones = shapely.box([0, 1], 0, [1, 2], 1)
    walk = walk_zones(rasterize(zones), np.array([1.0]), np.array([0.5]), np.array([0, 1]), True)
    assert (len(walk[0]), walk[3]) == (1, 1)
