"""Each step from trips to sequences, against its naive twin."""

import numpy as np
import pytest
import shapely
from hypothesis import given, settings, strategies as st

import trajanon as ta
from tests.naive import geometry as naive
from tests.support import MORNING, eastward, read, track
from trajanon.areas.following import to_sequences
from trajanon.areas.voronoi import groups, seeds, thinning
from trajanon.areas.voronoi.tessellation import RADIUS, REACH, Lattice, Tessellation, VoronoiMap
from trajanon.core.earth import Projection
from trajanon.core.workers import Parts

randoms = st.integers(0, 10_000).map(np.random.default_rng)


def scatter(random, spread=18):
    """Thinned squares of up to eight people."""
    count = random.integers(1, 70)
    steps, people = random.normal(0, spread, (count, 2)), random.integers(8, size=count)
    again = random.integers(count, size=count // 2)
    return thinning.thin(np.r_[steps, steps[again]], np.r_[people, (people[again] + 1) % 8])


@settings(max_examples=60)
@given(randoms)
def test_characteristic_points(random):
    count = random.integers(2, 60)
    heading = np.cumsum(
        random.choice([0, 0.2, 1.2], count, p=[0.6, 0.2, 0.2]) * random.normal(size=count)
    )
    length = random.choice([15, 250], count) * random.uniform(0.5, 1.5, count)
    xy = np.cumsum(length[:, None] * np.c_[np.cos(heading), np.sin(heading)], axis=0)
    seconds = np.cumsum(random.integers(20, 160, count))
    trips = read(track("a", xy, seconds), min_stay=999)
    points = ta.characteristic_points(trips, max_distance=700)
    fix = np.searchsorted(seconds, (points.time - MORNING).dt.total_seconds())
    expected = naive.characteristic_points(xy, seconds, 30, 300, 100, 700)
    assert dict(zip(fix, points.kind, strict=True)) == expected


def test_every_kind_of_point():
    corner = [(3_300, 400), *[(3_300, 800)] * 7, (3_300, 1_200), (3_300, 1_600)]
    points = ta.characteristic_points(
        read(track("a", eastward(4, 1_100) + corner)), max_distance=2_000
    )
    assert points.kind.tolist() == ["start", "straight", "turn", "stop", "end"]


@given(st.lists(st.tuples(st.floats(-9, 9), st.floats(-9, 9), st.integers(0, 3)), min_size=1))
def test_thinning_counts_a_person_once_a_square(points):
    table = np.array(points)
    squares = thinning.thin(table[:, :2], table[:, 2].astype(np.int32))
    found = zip(squares.xy.tolist(), squares.people.to_lists(), strict=True)
    pairs = [(y, x, person) for (x, y), people in found for person in people]
    assert pairs == sorted({((y + 0.5) // 1, (x + 0.5) // 1, person) for x, y, person in points})


@given(randoms, st.integers(1, 6))
def test_lonely_squares_are_set_aside(random, least):
    squares = scatter(random)
    blocks, people = squares.xy // RADIUS, squares.people.to_lists()
    near = np.linalg.norm(blocks[:, None] - blocks, axis=2) <= 3
    crowds = [{person for at in np.flatnonzero(row) for person in people[at]} for row in near]
    assert thinning.has_people_nearby(squares, least).tolist() == [len(c) >= least for c in crowds]


@given(randoms)
def test_groups_of_weighted_squares_are_those_of_single_points(random):
    squares = scatter(random, spread=8)
    xy, weight = squares.xy.astype(float), squares.people.lengths
    expected = np.array(naive.regroup(np.repeat(xy, weight, axis=0), RADIUS))
    group, centroids = groups.find_groups(xy, weight)
    nearest = np.linalg.norm(xy[:, None] - expected, axis=2).min(axis=1)
    assert np.linalg.norm(xy - centroids[group], axis=1) == pytest.approx(nearest)
    assert set(map(tuple, centroids.round(9))) <= set(map(tuple, expected.round(9)))


@given(randoms, st.integers(1, 6))
def test_weak_groups_dissolve_weakest_first(random, least):
    squares = scatter(random)
    group, centroids = groups.find_groups(squares.xy.astype(float), squares.people.lengths)
    centroids += random.normal(0, 1e-3, centroids.shape)  # no ties
    people = list(map(set, squares.people.to_lists()))
    expected = naive.dissolve(squares.xy, people, group, centroids, least, REACH)
    seeds.dissolve(squares, group, centroids, least)
    assert group.tolist() == expected


@given(randoms, st.integers(2, 6))
def test_every_seed_is_a_rounded_mean_over_enough_people(random, least):
    squares = scatter(random)
    found = groups.find_groups(squares.xy.astype(float), squares.people.lengths)
    few = thinning.added_up(Parts([squares]), least)
    fitted = seeds.fit_seeds(few, Parts([squares]), *found, least)
    members = seeds.members_of(squares, few, fitted.cell) if len(fitted.xy) else None
    positions = [(y, x) for x, y in fitted.xy.tolist()]
    assert positions == sorted(set(positions))
    for cell, seed in enumerate(fitted.xy):
        people = members.person[members.cell == cell]
        means = members.mean[members.cell == cell]
        assert len(people) == len(set(people)) >= least
        assert np.abs(means.mean(axis=0) - seed).max() <= 0.5 + 1e-6
        assert np.linalg.norm(means - seed, axis=1).max() <= REACH


def test_groups_whose_seeds_coincide_become_one():
    squares = thinning.thin(np.array([[-1, 0], [1, 0], [0, -1], [0, 1]]), np.arange(4))
    fitted = seeds.fit_seeds(
        squares, Parts([squares]), np.array([0, 1, 1, 0]), np.array([[0.1, 0], [0, 0.1]]), 2
    )
    assert fitted.xy.tolist() == [[0, 0]]
    assert fitted.people.tolist() == [4]


def lattice_cells(random):
    """Few distinct coordinates, so that seeds often lie on one line or one circle."""
    xy = np.unique(random.integers(-2, 3, (random.integers(1, 12), 2)), axis=0)
    return VoronoiMap(Lattice(Projection(10, 50), 500), xy * random.choice([1, 6, 20]))


@settings(max_examples=80)
@given(randoms, st.booleans())
def test_trips_are_followed_through_the_cells_they_cross(random, interpolate):
    cell_map = lattice_cells(random)
    metres = random.normal(0, random.choice([300, 3_000]), (6, 2))
    trips = read(track("a", metres, centre=(10, 50)), max_speed=1e5)
    found = to_sequences(trips, Tessellation(cell_map, {}, None, None, None), interpolate)
    xy = cell_map.lattice.locate(trips.gathered().lon, trips.gathered().lat)
    assert found.cells.to_lists() == [naive.cells_visited(xy, cell_map.seeds, REACH, interpolate)]
    assert found.fixes_in_cells == sum(
        naive.cell_at(p, cell_map.seeds, REACH) is not None for p in xy
    )


@given(randoms)
def test_a_polygon_is_the_ground_nearest_its_seed_and_within_reach(random):
    cell_map = lattice_cells(random)
    polygons = cell_map.to_geodataframe({}).geometry.values
    xy = random.normal(0, 15, (40, 2))
    for point, place in zip(xy, shapely.points(cell_map.lattice.to_degrees(xy)), strict=True):
        distances = np.sort([REACH, *np.linalg.norm(cell_map.seeds - point, axis=1)])
        if distances[1] - distances[0] > 0.05:
            cell = naive.cell_at(point, cell_map.seeds, REACH)
            inside = np.flatnonzero(shapely.contains(polygons, place)).tolist()
            assert inside == ([] if cell is None else [cell])
