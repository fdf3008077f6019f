import json
import os

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely
from hypothesis import given, settings, strategies as st

import trajanon as ta
from tests.naive.geometry import roundness
from tests.support import (
    GEOD,
    assert_same_release,
    contents,
    eastward,
    python,
    read,
    sequences,
    shared,
    to_degrees,
    track,
)
from trajanon.products.records import Records
from trajanon.products.routes import KamRec


def moved(city, centre):
    east, north = pyproj.Proj(proj="aeqd", lon_0=-35, lat_0=42)(city.lon, city.lat)
    lon, lat = to_degrees(east, north, centre)
    return city.assign(lon=lon, lat=lat)


def test_shuffled_rows_and_other_ids_give_the_same_release(city):
    tied = city.sample(500, random_state=1).assign(lon=lambda fixes: fixes.lon + 1e-4)
    fixes = pd.concat([city, tied, city[:300]])
    shuffled = fixes.sample(frac=1, random_state=2).assign(
        user_id=lambda f: f.user_id.str[::-1].radd("x1")
    )
    assert_same_release(ta.anonymize(shuffled, k=5), ta.anonymize(fixes, k=5))


def test_the_number_of_cores_changes_nothing(city_file, city_release, tmp_path):
    arguments = ("anonymize", city_file, "-o", tmp_path / "out", "-k", 5, "--max-radius", 500)
    done = python("-m", "trajanon", *arguments, env={**os.environ, "NUMBA_NUM_THREADS": "5"})
    assert done.returncode == 0
    for name in ("public/trajectories.csv", "private/audit.csv", "private/seeds.csv"):
        assert (tmp_path / "out" / name).read_bytes() == (city_release / name).read_bytes()


def test_the_kernels_give_the_same_release_without_being_compiled(city, tmp_path):
    """Compiled code does not check its indexes; Python does."""
    city[city.user_id.str.len() <= 3].head(15_000).to_csv(tmp_path / "few.csv", index=False)
    for name, off in (("python", "1"), ("compiled", "0")):
        arguments = (tmp_path / "few.csv", "-o", tmp_path / name, "-k", 3, "--allow-small-counts")
        done = python(
            "-m", "trajanon", "anonymize", *arguments, env={**os.environ, "NUMBA_DISABLE_JIT": off}
        )
        assert done.returncode == 0, done.stderr
    assert contents(tmp_path / "python" / "private") == contents(tmp_path / "compiled" / "private")


@pytest.mark.parametrize("centre", [(10.7, 60), (180, -17), (179.99, 65), (0, 0.01), (15.6, 78.2)])
def test_a_city_anywhere_gets_round_cells(city, city_result, centre, tmp_path):
    ta.anonymize(moved(city, centre), k=5, max_radius=500).write(tmp_path / "out")
    cells = gpd.read_file(tmp_path / "out" / "public" / "release.gpkg", layer="cells")
    assert len(cells) == pytest.approx(len(city_result.release.cells), rel=0.12)
    assert np.abs(cells.total_bounds[[0, 2]]).max() <= 180

    on_ground = cells.to_crs(f"+proj=aeqd +lon_0={centre[0]} +lat_0={centre[1]}").buffer(0.01)
    west, south, east, north = on_ground.bounds.to_numpy().T
    assert np.median((east - west) / (north - south)) == pytest.approx(1, abs=0.1)
    assert np.median(roundness(on_ground.values)) > 0.7
    corners, cell = shapely.get_coordinates(cells.geometry.values, return_index=True)
    reach = GEOD.inv(cells.seed_lon[cell], cells.seed_lat[cell], *corners.T)[2]
    assert reach.max() == pytest.approx(1_500, abs=1)


@settings(max_examples=25)
@given(st.integers(0, 999), st.integers(2, 4), st.sampled_from([50, 300, 2_000]), st.booleans())
def test_any_small_town_gives_a_verified_release(tmp_path_factory, seed, k, radius, small_counts):
    random = np.random.default_rng(seed)
    centre = (random.uniform(-180, 180), random.uniform(-75, 75))
    road = np.cumsum(random.normal(0, radius, (8, 2)), axis=0)
    walks = [np.cumsum(random.normal(0, radius, (6, 2)), axis=0) for _ in range(9)]
    tracks = [
        track(f"p{person}", metres, np.arange(len(metres)) * 200 + person, centre=centre)
        for person, metres in enumerate([*[road] * k, *walks])
    ]
    trips = read(*tracks, stay_radius=0)
    result = ta.anonymize(trips, k=k, max_radius=radius, allow_small_counts=small_counts)
    folder = tmp_path_factory.mktemp("town") / "out"
    assert result.write(folder).unchecked == ()
    on_road = result.audit.set_index("user_id").loc["p0"]
    assert on_road.published == on_road.original != ""


def test_the_steps_on_their_own_add_up_to_the_job(city_trips, city_result):
    fitting = {"max_radius": 500, "min_people": 5}
    points = ta.characteristic_points(city_trips)
    squares = ta.thin_points(city_trips, **fitting)
    grouped = ta.group_points(city_trips, **fitting)
    cells = ta.tessellate(city_trips, **fitting)
    generalized = ta.generalize(city_trips, cells)
    assert (points.kind == "start").sum() == len(city_trips) == len(generalized)
    assert len(points) > squares.people.sum() >= grouped.people.sum()
    assert len(grouped) == (~squares.set_aside).sum()
    assert grouped.group.nunique() >= len(cells) > 100
    assert cells.to_geodataframe().people.min() >= 5
    assert generalized.to_geodataframe().cells.tolist() == city_result.audit.original.tolist()
    for frame in (
        points,
        squares,
        grouped,
        *(s.to_geodataframe() for s in (city_trips, generalized)),
    ):
        assert frame.crs == "EPSG:4326"
        assert frame.total_bounds == pytest.approx([-35.1, 41.93, -34.9, 42.07], abs=0.05)
    assert_same_release(ta.anonymize(generalized, k=5), city_result)


def test_cells_that_could_not_keep_the_promise_are_refused(city, city_trips):
    cells = ta.tessellate(city_trips, max_radius=500, min_people=3)
    with pytest.raises(ta.InputError, match="min_people=9"):
        ta.anonymize(ta.generalize(city_trips, cells), k=9)
    with pytest.raises(ta.InputError, match="same trips"):
        ta.anonymize(ta.generalize(read(city[:20_000]), cells), k=3)


def test_without_interpolation_only_the_cells_of_fixes_count():
    dense = [
        track(
            f"p{n}",
            [(x, 400 * (x % 800 > 0)) for x in range(0, 4_001, 400)],
            np.arange(11) * 60 + n,
        )
        for n in range(3)
    ]
    trips = read(*dense, track("sparse", [(0, 0), (4_000, 0)], [0, 600]))
    lengths = [
        len(
            ta.anonymize(trips, k=3, max_radius=200, interpolate=on).audit.original.iloc[-1].split()
        )
        for on in (False, True)
    ]
    assert lengths[0] == 2 < lengths[1]


def test_the_radius_follows_the_size_of_the_trips():
    def radius(step):
        tracks = [track(f"p{n}", eastward(11, step, north=n)) for n in range(5)]
        return ta.tessellate(read(*tracks), min_people=5).max_radius

    assert (radius(100), radius(2_500)) == (200, 5_000)


def test_a_second_city_on_another_continent_is_warned_of(city):
    other = moved(city[:30_000], (100, 20)).assign(user_id=lambda fixes: fixes.user_id + "b")
    with pytest.warns(ta.DataWarning, match="smaller on the ground"):
        ta.anonymize(pd.concat([city, other]), k=5, max_radius=2_000)


def test_a_faulty_anonymizer_publishes_nothing(city_trips, monkeypatch, tmp_path):
    monkeypatch.setattr(KamRec, "search", lambda _, trips, *__: Records.one_a_trip(trips))
    monkeypatch.setattr(
        "trajanon.products.protection.people_per", lambda row, *_: np.full(len(row), 5)
    )
    result = ta.anonymize(city_trips, k=5)
    with pytest.raises(ta.VerificationError, match="Crowd"):
        _ = result.release
    with pytest.raises(ta.VerificationError, match="Crowd"):
        result.write(tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_small_counts_are_declared_wherever_a_reader_looks(tmp_path):
    with pytest.warns(ta.DataWarning, match="can betray its owner"):
        result = ta.anonymize(sequences("ABC", "ABC", "BC"), k=2, allow_small_counts=True)
    assert result.write(tmp_path / "out").small_counts
    readme = (tmp_path / "out" / "public" / "README.txt").read_text()
    assert "can betray its owner" in " ".join(readme.split())


def test_the_library_reports_progress_and_prints_nothing(city_file, capfd):
    seen = {}
    ta.anonymize(city_file, k=5, progress=seen.__setitem__)
    assert {"Reading", "Cleaning trips", "Fitting cells", "Anonymizing"} <= set(seen)
    assert set(seen.values()) == {1.0}
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("k", [5, 16])
@pytest.mark.parametrize("name", ["porto", "san_francisco"])
def test_real_cities_pass_the_outside_check(name, k, tmp_path):
    fixes, tool = shared(f"data/gps/{name}.csv.gz"), shared("tools/check_release.py")
    ta.anonymize(fixes, k=k, max_radius=500).write(tmp_path / "out")
    found = json.loads(python("-B", tool, tmp_path / "out", "-k", k, "--points", fixes).stdout)
    assert found["faults"] == []
    assert min(found["fixes_in_trips"], found["fixes_in_cells"]) >= 0.95


def crowd_at(centre, people):
    return [track(f"{centre}{n}", eastward(4, north=n), centre=centre) for n in range(people)]


def test_people_on_the_far_side_of_the_earth_are_in_no_cell():
    trips = read(*crowd_at((-3.7, 40.4), 4), *crowd_at((174.8, -41.3), 3))
    assert (ta.anonymize(trips, k=3, max_radius=500).audit.original == "").sum() == 3


def test_a_cell_on_a_pole_is_refused():
    with pytest.raises(ta.InputError, match="pole"):
        ta.anonymize(read(*crowd_at((0, 89.999), 3)), k=3, max_radius=500)
