import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from scipy import stats

from tests.support import GEOD, run, to_degrees
from trajanon import DataWarning, InputError, masking

RING = {"min_distance": 50, "max_distance": 300}


def layer(count=400, centre=(10.2, 50.1), spread=1_000, seed=0):
    metres = np.random.default_rng(seed).uniform(-spread, spread, (2, count))
    points = gpd.points_from_xy(*to_degrees(*metres, centre), crs=4326)
    return gpd.GeoDataFrame({"n": np.arange(count), "name": "private"}, geometry=points)


def moves(before, result):
    new = result.points.to_crs(4326).geometry
    old = before.to_crs(4326).geometry[result.points["n"]]
    bearing, _, distance = GEOD.inv(old.x, old.y, new.x, new.y)
    return np.array(bearing), np.array(distance)


@pytest.mark.parametrize(
    ("centre", "crs"),
    [((18, 69), 4326), ((18, 69), 3857), ((-74, 40.7), 2263), ((180, -17), 4326), ((0, 90), 3413)],
)
def test_moves_are_in_metres_and_in_all_directions_whatever_the_crs(centre, crs):
    before = layer(3_000, centre).to_crs(crs)
    result = masking.donut(before, keep="n", seed=1, **RING)
    bearing, distance = moves(before, result)
    assert result.points.crs == before.crs
    assert 49.99 < distance.min() < distance.max() < 300.01
    assert stats.kstest(bearing, "uniform", (-180, 360)).pvalue > 0.001
    assert stats.kstest(distance**2, "uniform", (50**2, 300**2 - 50**2)).pvalue > 0.001


def test_no_two_runs_are_alike_unless_seeded():
    def x(**options):
        return set(masking.donut(layer(), **RING, **options).points.geometry.x)

    np.random.seed(0)
    first = x()
    np.random.seed(0)
    assert first.isdisjoint(x())
    with pytest.warns(DataWarning, match="can undo the masking"):
        assert x(seed=3) == x(seed=3)


def test_the_systems_randomness_is_even():
    before = layer(4_000)
    bearing, _ = moves(before, masking.donut(before, keep="n", **RING))
    assert stats.kstest(bearing, "uniform", (-180, 360)).pvalue > 1e-9


def test_the_output_is_shuffled_and_has_only_what_is_kept():
    before = layer().set_index(np.arange(400) + 7_000)
    before.geometry = shapely.force_3d(before.geometry.array, 123)
    points = masking.donut(before, keep="n", **RING).points
    assert list(points) == ["n", "geometry"]
    assert points.index.equals(pd.RangeIndex(400))
    assert not points.has_z.any()
    assert sorted(points["n"]) == list(range(400))
    assert abs(stats.spearmanr(points["n"], points.index).statistic) < 0.35


def test_a_point_stays_in_its_polygon_or_is_left_out():
    before = layer(600).to_crs(25832)
    west, south, east, north = before.total_bounds
    middle, island = (west + east) / 2, shapely.Point(east + 900, north)
    shapes = [shapely.box(x, south - 1, x + 500, north + 1) for x in (middle - 500, middle)]
    zones = gpd.GeoDataFrame(geometry=[*shapes, island.buffer(20)], crs=25832)
    before.loc[0, "geometry"], before.loc[1, "geometry"] = island, None
    with pytest.warns(DataWarning, match="could not be masked"):
        result = masking.donut(before, keep="n", within=zones, **RING)
    old, new = (
        points.sjoin(zones).set_index("n")["index_right"] for points in (before, result.points)
    )
    assert new.sort_index().equals(old.drop(0))
    assert result.figures["left_out"][:2].tolist() == ["no room in its polygon", "no position"]
    assert result.summary["left_out"]["in no polygon"] == 599 - len(old)
    assert moves(before, result)[1].min() > 49.99


def test_spatial_k_is_the_count_of_addresses():
    addresses = layer(3_000)
    west = gpd.GeoDataFrame(geometry=[shapely.box(10, 50, 10.2, 51)], crs=4326)
    result = masking.donut(addresses[:120], keep="n", addresses=addresses, within=west, **RING)
    homes = addresses.geometry
    for n, point in zip(result.points["n"], result.points.geometry, strict=True):
        away = np.array(GEOD.inv(homes.x, homes.y, [point.x] * 3_000, [point.y] * 3_000)[2])
        figures = result.figures.iloc[n]
        assert figures["distance"] == pytest.approx(away[n])
        assert figures["k"] == (away <= away[n] + 0.01).sum()
        assert (
            figures["k_informed"] == ((away > 49.99) & (away <= 300.01) & (homes.x <= 10.2)).sum()
        )


def test_points_among_too_few_addresses_are_left_out():
    addresses = layer(1_000)
    result = masking.donut(addresses[:200], keep="n", addresses=addresses, k=20, seed=0, **RING)
    least = result.figures[["k", "k_informed"]].min(axis=1)
    assert 0 < len(result.points) < 200
    assert sorted(result.points["n"]) == least.index[least >= 20].tolist()


def test_equal_points_move_together_unless_that_is_turned_off():
    before = pd.concat([layer(2)] * 30)
    with pytest.warns(DataWarning, match="60 points share their place"):
        assert masking.donut(before, move_together=False, **RING).points.geometry.x.nunique() == 60
    assert masking.donut(before, **RING).points.geometry.x.nunique() == 2
    assert masking.donut(before, move_together=True, **RING).points.geometry.x.nunique() == 2


def test_one_point_is_enough():
    assert len(masking.donut(layer(1), addresses=layer(1), **RING).points) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_distance": 50}, "must be over `min_distance`"),
        ({"min_distance": 0}, "from 1 to"),
        ({"k": 5}, "`addresses`"),
        ({"keep": "geometry"}, "holds positions"),
        ({"keep": "copy"}, "holds positions"),
        ({"keep": "address"}, "where they live"),
        ({"within": layer(3)}, "are no polygons"),
        ({"within": gpd.GeoDataFrame(geometry=[shapely.box(0, 0, 1, 1)], crs=4326)}, "No point"),
    ],
)
def test_what_would_be_unsafe_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        masking.donut(
            layer().assign(copy=lambda points: points.geometry.y, address="1 High St"),
            **RING | options,
        )


def test_the_command_keeps_the_figures_private(tmp_path):
    before = layer().to_crs(25832)
    table = pd.DataFrame({"n": before["n"], "E": before.geometry.x, "N2": before.geometry.y})
    table.to_csv(tmp_path / "in.csv", index=False)
    before.to_file(tmp_path / "homes.gpkg")
    done = run(
        "mask", tmp_path / "in.csv", "-o", tmp_path / "out.csv", "--min-distance", 50,
        "--max-distance", 300, "--keep", "n", "--x-column", "E", "--y-column", "N2", "--crs",
        "EPSG:25832", "--addresses", tmp_path / "homes.gpkg", "--figures", tmp_path / "k.csv",
        "--json",
    )  # fmt: skip
    after = pd.read_csv(tmp_path / "out.csv").set_index("n").sort_index()
    figures = pd.read_csv(tmp_path / "k.csv")
    assert list(after) == ["E", "N2"]
    moved = np.hypot(*(after - table.set_index("n")).to_numpy().T)
    assert moved == pytest.approx(figures["distance"], rel=1e-3)
    assert json.loads(done.stdout)["k"]["highest"] == figures["k"].max()
    assert (tmp_path / "k.csv").stat().st_mode & 0o077 == 0


def test_an_address_counts_once_and_may_be_an_outline():
    homes = layer(500).to_crs(25832)

    def counts(addresses):
        return masking.donut(homes[:50], addresses=addresses, seed=0, **RING).figures["k_informed"]

    assert counts(pd.concat([homes] * 3)).equals(counts(homes))
    assert counts(homes.set_geometry(homes.buffer(0.001))).equals(counts(homes))
    with pytest.warns(DataWarning, match="layers overlap"):
        counts(layer(centre=(12, 50)))
