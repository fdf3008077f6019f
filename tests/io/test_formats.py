"""Every format and dialect gives the same release, and real files give what they hold."""

import copy
import re

import numpy as np
import pandas as pd
import pytest

import trajanon as ta
from tests.io.writers import OBJECTS, WRITERS, town
from tests.support import assert_same_release, inspected, run, shared

TOWN = town()


@pytest.fixture(scope="module")
def reference():
    trips = ta.read_trips(TOWN)
    return trips, ta.anonymize(trips, k=3, max_radius=200)


@pytest.mark.parametrize("name", WRITERS)
def test_one_town_in_any_format_gives_the_same_release(name, reference, tmp_path):
    written = WRITERS[name](TOWN, tmp_path)
    source, options = written if isinstance(written, tuple) else (written, {})
    trips = ta.read_trips(source, **options)
    result = ta.anonymize(trips, k=3, max_radius=200)

    assert set(trips.dropped) <= {"no coordinates"}
    assert len(trips.gathered().lon) == len(TOWN)
    assert result.summary["kept"]["moves_kept"] > 0.8
    assert_same_release(result, reference[1])
    assert result.audit.user_id.tolist() == reference[1].audit.user_id.tolist()
    if name not in ("kml_lines", "untimed_csv"):
        for edge in ("start", "end"):
            found, expected = (getattr(each.index, edge).instant for each in (trips, reference[0]))
            assert found.tolist() == expected.tolist()
    assert result.write(tmp_path / "out").passed


@pytest.mark.parametrize("name", [name for name in OBJECTS if name != "arrow_table"])
def test_the_callers_object_is_not_changed(name):
    data = OBJECTS[name](pd.concat([TOWN[::-1], TOWN[:3]], ignore_index=True))
    before = copy.deepcopy(data)
    ta.anonymize(data, k=3, max_radius=200)
    if name == "trajectory_collection":
        data, before = (pd.concat(t.df for t in each.trajectories) for each in (data, before))
    pd.testing.assert_frame_equal(data, before)


def test_trips_and_generalized_trips_go_back_to_movingpandas(reference):
    trips, result = reference
    assert_same_release(ta.anonymize(trips.to_trajectory_collection(), k=3, max_radius=200), result)

    cells = ta.tessellate(trips, min_people=3, max_radius=200)
    seeds = cells.to_geodataframe()
    collection = ta.generalize(trips, cells).to_trajectory_collection()
    for trajectory, trip in zip(collection.trajectories, result.audit.itertuples(), strict=True):
        visited = trajectory.df.cell_id.tolist()
        assert trajectory.obj_id == trip.user_id
        assert " ".join(map(str, visited[:-1])) == trip.original
        assert np.allclose(trajectory.df.geometry.x, seeds.seed_lon[visited])
        assert f"{trajectory.get_start_time():%FT%T}Z" == trip.start
        assert f"{trajectory.get_end_time():%FT%T}Z" == trip.end


def test_what_has_no_times_does_not_go_to_movingpandas():
    with pytest.raises(ta.InputError, match="needs a time"):
        ta.read_trips(TOWN.drop(columns="timestamp")).to_trajectory_collection()


@pytest.mark.parametrize(
    ("name", "fixes", "people"),
    [
        ("304 to UL 2019-02-18 0745.gpx", 2_144, None),
        ("cerknicko-jezero.gpx", 296, None),
        ("cerknicko-without-times.gpx", 296, None),
        ("korita-zbevnica.gpx", 871, None),
        ("track-with-empty-segment.gpx", 9, None),
        ("route.gpx", 55, None),
        ("google_ext.kml", 451, None),
        ("opentracks.kml", 2, None),
        ("201901.en-movingpoint.json", 19, None),
        ("201901.en-trajectory.json", 19, None),
        ("movingfeatures_collection.json", 37, None),
        ("fishers.csv.gz", 32_904, 8),
        ("NYHarbor_2020_06_30_first_hour.csv", 8_689, 295),
        ("ais.gpkg", 972, 4),
        ("route14_outbound.csv", 1_533, 8),
        ("porto_polyline.csv", 47_328, 308),
        ("new_abboip.txt", 23_495, None),
    ],
)
def test_real_files(name, fixes, people):
    found = inspected(shared(f"data/formats/{name}"))
    assert (found["fixes"], found["people"]) == (fixes, people)


def test_real_files_that_are_refused():
    athens = shared("data/formats/tracks_athens_small.zip")
    assert re.search("no CRS is stated.*--crs", run("inspect", athens).stderr)
    found = inspected(athens, "--crs", "EPSG:2100", "--person-from", "file")
    assert (found["fixes"], found["people"]) == (2_840, 129)
    assert found["bbox"] == pytest.approx([23.8, 38.07, 23.83, 38.1], abs=0.02)
    assert "no rows" in run("inspect", shared("data/formats/capmetro_header_only.csv")).stderr
