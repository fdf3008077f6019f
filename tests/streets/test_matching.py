"""Trips on a network: found where they are on it, and nowhere else."""

import numpy as np
import pandas as pd
import pytest

import trajanon as ta
from tests.streets.towns import PLANE, blocks, drive, passed, streets
from tests.support import run

TOWN = blocks()
WAY = [(0, 0), (900, 0), (900, 900), (300, 900)]
ARCS = "a_1 a_2 a_3 i_1 i_2 i_3 d_3- d_2-"


@pytest.mark.parametrize("every", [1, 5, 15, 30, 60])
@pytest.mark.parametrize("seed", range(3))
def test_a_noisy_drive_at_any_rate(every, seed):
    assert passed(drive(WAY, 36, every, noise=6, seed=seed), TOWN) == ARCS


def test_a_line_without_times_has_no_speeds():
    line = streets(WAY).rename(columns={"id": "user_id"})
    found = ta.match_streets(ta.read_trips(line), streets=TOWN, street_id="id", street_mode="car")
    assert (len(found), found["speed_kmh"].count()) == (8, 0)


def test_waiting_at_a_junction_makes_no_stub_and_lowers_the_speed():
    first, second = drive([(0, 0), (290, 0)], every=1), drive([(290, 0), (900, 0)], every=1)
    lon, lat = PLANE.to_degrees(np.random.default_rng(0).normal((290, 0), 9, (60, 2))).T
    times = first["timestamp"].iloc[-1] + pd.to_timedelta(np.arange(1, 61), unit="s")
    waiting = pd.DataFrame({"user_id": "p", "timestamp": times, "lon": lon, "lat": lat})
    second["timestamp"] += pd.Timedelta(seconds=88)
    found = ta.match_streets(ta.read_trips(pd.concat([first, waiting, second])), streets=TOWN)
    assert found["street_id"].tolist() == ["1_1", "1_2", "1_3"]
    assert found["speed_kmh"].min() < 25
    assert found["speed_kmh"].iloc[2] == pytest.approx(40, abs=0.5)


def test_a_jam_beside_a_short_segment_does_not_speed_it_up():
    metres = np.cumsum([0, 100, 100, 100, 100, 100, 70, 20, 20, 20, 20, 20, 20])
    lon, lat = PLANE.to_degrees(np.column_stack([metres, 0 * metres])).T
    times = pd.date_range("2024-05-06", periods=len(metres), freq="15s")
    fixes = pd.DataFrame({"user_id": "p", "timestamp": times, "lon": lon, "lat": lat})
    road = streets([(0, 0), (505, 0)], [(505, 0), (535, 0)], [(535, 0), (700, 0)])
    speeds = ta.match_streets(ta.read_trips(fixes), streets=road, street_mode="car")["speed_kmh"]
    assert speeds.tolist() == pytest.approx([24, 24, 5], abs=4)


def test_a_door_beside_a_junction_makes_no_stub():
    assert passed(drive([(300, 70), (300, 0), (900, 0), (900, 60)]), TOWN) == "a_2 a_3"


def test_a_real_turn_back_is_found():
    assert passed(drive([(0, 0), (600, 0), (0, 0)], noise=4), TOWN) == "a_1 a_2 a_2- a_1-"


@pytest.mark.filterwarnings("ignore::trajanon.DataWarning")
@pytest.mark.parametrize("every", [1, 15, 30])
def test_a_trip_that_leaves_the_network_is_matched_where_it_is_on_it(every):
    away = [(0, 600), (0, 0), (0, -900), (1200, -900), (1200, 0), (1200, 600)]
    fixes = drive(away, 36, every, noise=3)
    assert passed(fixes, TOWN) == "f_2- f_1- j_1 j_2"
    matched = ta.match_streets(ta.read_trips(fixes), streets=TOWN).attrs["matched"]
    assert matched == pytest.approx(1200 / 4200, abs=0.04)


def test_a_tracker_that_catches_up_after_a_tunnel_gives_no_speed():
    fixes = drive([(0, 0), (1200, 0)], 36, 15)
    fixes.loc[3:5, ["lon", "lat"]] = fixes.loc[2, ["lon", "lat"]].to_numpy(float) + 1e-6
    speeds = ta.match_streets(ta.read_trips(fixes), streets=TOWN)["speed_kmh"]
    assert (len(speeds), speeds.max() < 40, speeds.isna().any()) == (4, True, True)


def test_rare_fixes_get_a_warning():
    with pytest.warns(ta.DataWarning, match="largely a guess"):
        passed(drive(WAY, 15, 150), TOWN)


def test_the_step_writes_the_passages(tmp_path):
    drive(WAY).to_csv(tmp_path / "in.csv", index=False)
    TOWN.to_file(tmp_path / "town.gpkg")
    flags = ("--streets", tmp_path / "town.gpkg", "--street-id", "id", "-o", tmp_path / "out.csv")
    done = run("step", "match", tmp_path / "in.csv", *flags)
    assert "8 passages. 100.0% of the trips' length was matched, by car." in done.stdout
    assert (tmp_path / "out.csv").read_text().splitlines()[:2] == [
        "user_id,trip_id,street_id,direction,speed_kmh,name",
        "p,1,a_1,forward,40,",
    ]
