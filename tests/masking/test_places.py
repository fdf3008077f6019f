"""Many points at one place must not average back to it."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from scipy import stats

from tests.masking.test_donut import layer, moves
from tests.support import GEOD, run, to_degrees
from trajanon import masking

RING = {"min_distance": 100, "max_distance": 300}
CENTRE = (10.2, 50.1)


def clouds(doors, fixes, scatter, others=0, centre=CENTRE):
    """`door` is -1 for the others, which lie evenly over a square kilometre."""
    random, doors = np.random.default_rng(1), np.array(doors, float)
    metres = np.repeat(doors, fixes, axis=0) + random.normal(0, scatter, (len(doors) * fixes, 2))
    metres = np.vstack([metres, random.uniform(-500, 500, (others, 2))])
    door = np.append(np.repeat(np.arange(len(doors)), fixes), np.full(others, -1))
    points = gpd.points_from_xy(*to_degrees(*metres.T, centre), crs=4326)
    return gpd.GeoDataFrame({"n": np.arange(len(door)), "door": door}, geometry=points)


def metres(points, centre=CENTRE):
    count = len(points)
    shapes = points.geometry
    bearing, _, away = GEOD.inv([centre[0]] * count, [centre[1]] * count, shapes.x, shapes.y)
    turn = np.radians(bearing)
    return np.column_stack([np.sin(turn), np.cos(turn)]) * np.array(away)[:, None]


def misses(result, doors, centre=CENTRE):
    """How far the mean of each door's new points lies from it."""
    means = pd.DataFrame(metres(result.points, centre)).groupby(result.points["door"]).mean()
    return np.hypot(*(means.loc[0:].to_numpy() - doors).T)


def assert_in_ring(before, result, ring=RING):
    distance = moves(before, result)[1]
    assert ring["min_distance"] - 0.01 < distance.min()
    assert distance.max() < ring["max_distance"] + 0.01


@pytest.mark.parametrize(
    ("fixes", "scatter", "others", "centre"),
    [
        (150, 0, 0, CENTRE), (6, 8, 0, CENTRE), (150, 10, 0, (180, -17)), (150, 10, 0, (18, 78)),
        (3_000, 12, 0, CENTRE), (80, 25, 0, CENTRE), (40, 10, 1_000, CENTRE),
        (300, 15, 4_000, CENTRE),
    ],
)  # fmt: skip
def test_the_mean_of_a_home_is_not_its_door(fixes, scatter, others, centre):
    doors = [(0, 0), (70, 0), (-300, 250)]
    before = clouds(doors, fixes, scatter, others, centre)
    for seed in range(8):
        result = masking.donut(before, keep="n,door", seed=seed, **RING)
        assert len(result.points) == len(before)
        assert misses(result, doors, centre).min() > 50
        assert_in_ring(before, result)


def test_homes_wall_to_wall_each_move_their_own_way():
    doors = [(east * 45, north * 45) for east in range(10) for north in range(10)]
    result = masking.donut(clouds(doors, 60, 8), keep="n,door", seed=0, **RING)
    assert (misses(result, doors) > 50).mean() >= 0.95
    assert result.points.geometry.x.value_counts().max() < 5 * 60


@pytest.mark.parametrize(("shortest", "longest"), [(100, 110), (50, 120), (20, 50)])
def test_a_cloud_wider_than_the_ring_keeps_the_promise_and_loses_its_pattern(shortest, longest):
    before, ring = clouds([(0, 0)], 200, 10), {"min_distance": shortest, "max_distance": longest}
    result = masking.donut(before, keep="n,door", seed=0, **ring)
    assert len(result.points) == 200
    assert misses(result, [(0, 0)])[0] > shortest
    assert_in_ring(before, result, ring)
    offsets = metres(result.points) - metres(before)[result.points["n"]]
    assert offsets.std(axis=0).min() > (longest - shortest) / 8


def quarters(*corners):
    shapes = [shapely.box(*CENTRE, CENTRE[0] + east, CENTRE[1] + north) for east, north in corners]
    return gpd.GeoDataFrame(geometry=shapely.normalize(shapes), crs=4326)


def halves():
    west, east = (shapely.box(x, 50, x + 0.1, 50.2) for x in (10.1, 10.2))
    return gpd.GeoDataFrame(geometry=[west, east], crs=4326)


@pytest.mark.parametrize(
    ("zones", "door", "least"),
    [
        (halves(), (60, 0), 120), (halves(), (0, 0), 120),
        (quarters((0.1, 0.1), (-0.1, 0.1), (0.1, -0.1), (-0.1, -0.1)), (0, 0), 30),
    ],
    ids=["beside a border", "on a border", "on a corner"],
)  # fmt: skip
def test_a_home_stays_in_its_polygons_and_still_moves(zones, door, least):
    before = clouds([door], 120, 10)
    for seed in range(8):
        result = masking.donut(before, keep="n,door", within=zones, seed=seed, **RING)
        old, new = (
            points.sjoin(zones).set_index("n")["index_right"] for points in (before, result.points)
        )
        assert len(new) == len(result.points) >= least
        assert new.equals(old[new.index])
        assert misses(result, [door])[0] > 50
        assert_in_ring(before, result)


@pytest.mark.parametrize("spread", [100, 300, 1_000])
def test_an_evenly_dense_layer_is_no_block_that_can_be_shifted_back(spread):
    before = layer(4_000, spread=spread)
    for result in (
        masking.donut(before, keep="n", seed=0, **RING),
        masking.planar_laplace(before, epsilon=0.01, keep="n", seed=0),
    ):
        offsets = metres(result.points) - metres(before)[result.points["n"]]
        assert np.median(np.hypot(*(offsets - offsets.mean(axis=0)).T)) > 100


def test_points_of_an_ordinary_layer_stay_apart():
    assert masking.donut(layer(3_000), seed=0, **RING).points.geometry.x.nunique() > 2_850


def test_a_street_does_not_move_as_one():
    before = clouds(
        [(east, 0) for east in np.random.default_rng(0).uniform(-1_000, 1_000, 1_000)], 1, 3
    )
    result = masking.donut(before, keep="n", seed=0, **RING)
    assert result.points.geometry.x.value_counts().max() < 100
    assert_in_ring(before, result)


def test_a_home_gets_the_laplace_noise_of_one_point():
    doors = [(east * 1_000, north * 1_000) for east in range(20) for north in range(20)]
    result = masking.planar_laplace(clouds(doors, 30, 10), epsilon=0.01, keep="door", seed=0)
    assert stats.kstest(misses(result, doors), "gamma", (2, 0, 100)).pvalue > 0.001
    assert result.points.geometry.to_wkb().nunique() < 410


def test_laplace_starts_from_the_mean_which_one_point_moves_little():
    before = clouds([(0, 0)], 4, 2)
    nudged = before.copy()
    nudged.loc[0, "geometry"] = shapely.Point(GEOD.fwd(*before.geometry[0].coords[0], 0, 12)[:2])
    one, other = (
        metres(masking.planar_laplace(points, epsilon=0.01, seed=0).points)[0]
        for points in (before, nudged)
    )
    assert other - one == pytest.approx([0, 3], abs=1.2)


def test_informed_k_counts_the_narrower_ring_of_a_place():
    before, addresses = clouds([(0, 0)], 100, 15), layer(5_000, spread=700)
    result = masking.donut(before, addresses=addresses, seed=0, **RING)
    away = np.hypot(*(metres(addresses) - metres(result.points)[0]).T)
    assert result.figures["k_informed"].max() <= ((away > 130) & (away < 270)).sum()


@pytest.mark.parametrize(
    ("flag", "places"), [((), 1), (("--move-together",), 1), (("--no-move-together",), 50)]
)
def test_the_command_moves_a_home_as_one(tmp_path, flag, places):
    clouds([(0, 0)], 50, 10).to_file(tmp_path / "in.gpkg")
    ring = ("--min-distance", 100, "--max-distance", 300)
    run("mask", tmp_path / "in.gpkg", "-o", tmp_path / "out.csv", *ring, *flag)
    assert len(pd.read_csv(tmp_path / "out.csv").drop_duplicates()) == places
