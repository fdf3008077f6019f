import json
import signal
import stat
import subprocess
import sys
from itertools import takewhile

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import trajanon as ta
from tests.io.writers import saved
from tests.support import eastward, inspected, read, run, to_degrees, track

VISITS = "user_id,place,time\n" + "".join(
    f"{person},{place},2024-05-{day}\n"
    for person, places in (("=1+1", "AB"), ("007", "AB"), ("70", "BA"))
    for day, place in enumerate(places, 13)
)


@pytest.fixture
def visits(tmp_path):
    return saved(tmp_path / "visits.csv", VISITS)


def test_the_risk_file_is_private_and_its_text_stays_text(visits, tmp_path):
    output, plot = tmp_path / "risk.csv", tmp_path / "risk.png"
    done = run("risk", visits, "-o", output, "--plot", plot, "--json")
    assert output.read_text().splitlines() == [
        "user_id,risk,matches,visits,instance",
        "007,0.5,2,2,A > B",
        "70,1,1,2,B > A",
        "'=1+1,0.5,2,2,A > B",
    ]
    assert {stat.S_IMODE(path.stat().st_mode) for path in (output, plot)} == {0o600}
    assert json.loads(done.stdout)["rac_u_area"] == pytest.approx(1 / 3)
    assert "007" not in done.stdout + done.stderr
    assert (inspected(visits)["people"], inspected(visits)["end"]) == (3, "2024-05-14T00:00:00")


def test_targets_come_from_a_list_or_a_file(visits, tmp_path):
    targets = saved(tmp_path / "who.txt", "\ufeffuser_id\r\n007\r\n\r\n")
    run("risk", visits, "-o", tmp_path / "a.csv", "--targets", "70", "--targets-file", targets)
    assert pd.read_csv(tmp_path / "a.csv").risk.tolist() == [0.5, 1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--knowledge", 0], "at least 1"),
        (["--tolerance", 0.1], "not for location-sequence"),
        (["--scope", "trip"], "--trip-column"),
        (["--grid", 100], "needs fixes"),
        (["--visits", "stops"], "needs fixes"),
        (["--grid", 100, "--max-radius", 100], "Give one"),
        (["--zone-id", "nr"], "needs --zones"),
        (["--attack", "visit", "--time-column", "none"], "needs a time"),
        (["--targets", "nobody"], "1 of the 1 targets"),
        (["--targets-file", "no such file"], "no file or folder"),
        (["--plot", "a.gif"], ".png"),
        (["--from", "2030-01-01"], "No visit starts between"),
    ],
)
def test_bad_usage_gets_one_message_and_no_file(visits, tmp_path, flags, message):
    done = run("risk", visits, "-o", tmp_path / "risk.csv", *flags)
    assert (done.exit_code, message in done.stderr) == (2, True), done.stderr
    assert list(tmp_path.iterdir()) == [visits]


def test_no_file_is_replaced_unasked_and_the_input_never(visits, tmp_path, city_release):
    earlier = saved(tmp_path / "risk.csv", "earlier")
    assert "--overwrite" in run("risk", visits, "-o", earlier).stderr
    assert "is an input" in run("risk", visits, "-o", visits, "--overwrite").stderr
    assert "is an input" in run("risk", tmp_path, "-o", visits, "--overwrite").stderr
    assert "is an input" in run("risk", tmp_path / "v*.csv", "-o", visits, "--overwrite").stderr
    flags = ("--targets-file", earlier, "--overwrite")
    assert "is an input" in run("risk", visits, "-o", earlier, *flags).stderr
    assert "trajanon attack" in run("risk", city_release, "-o", tmp_path / "a.csv").stderr
    assert "holds visits" in run("anonymize", visits, "-o", tmp_path / "out", "-k", 2).stderr
    assert (earlier.read_text(), visits.read_text()) == ("earlier", VISITS)
    assert run("risk", visits, "-o", earlier, "--overwrite").exit_code == 0


def test_mitigated_visits_can_be_assessed_again(visits, tmp_path):
    done = run("mitigate", visits, "-o", tmp_path / "kept.csv", "--max-risk", 0.5, "--json")
    assert json.loads(done.stdout)["removed_by_round"] == [1]
    assert ta.assess_risk(tmp_path / "kept.csv").risk.tolist() == [0.5, 0.5]


def test_mitigation_breaks_ties_as_a_later_assessment_will():
    # With x gone all places are numbers, so 9 comes before 10.
    rows = pd.DataFrame({"user_id": [1, 2, 3], "cells": ["5 5 9 10", "5 5 10", "x"]})
    with pytest.raises(ta.InputError, match="No one is left"):
        ta.mitigate(rows, attack="home-work", max_risk=0.5)


def test_mitigated_cells_can_be_located(city_file, tmp_path):
    flags = ("--grid", 3000, "--max-risk", 0.5, "--knowledge", 1)
    run("mitigate", city_file, "-o", tmp_path / "kept.csv", *flags)
    assert pd.read_csv(tmp_path / "kept.csv").place_x.between(-35.3, -34.7).all()
    assert ta.assess_risk(tmp_path / "kept.csv", knowledge=1).risk.max() <= 0.5


def test_views_and_unicity_give_tables_and_plots(city_file, tmp_path):
    done = run(
        "views", city_file, "-o", tmp_path / "v.csv", "--grid", "2000,4000", "--knowledge", 1
    )
    assert "Of 18 views" in done.stdout
    assert len(pd.read_csv(tmp_path / "v.csv")) == 18
    done = run("unicity", city_file, "--grid", 2000, "--plot", tmp_path / "u.svg", "--json")
    shares = [row["unicity"] for row in json.loads(done.stdout)["unicity"]]
    assert shares == sorted(set(shares))
    assert {path.name for path in tmp_path.iterdir()} == {"v.csv", "v.png", "u.svg"}


def commuters():
    """Three go east along one street, and the last turns off to a place of her own."""
    way = eastward(12)
    detour = [*way, *((way[-1][0], north) for north in range(300, 3000, 300))]
    return read(track("a", way, np.arange(12) * 50), track("b", way[::-1]), track("c", detour))


@pytest.mark.parametrize("places", [{"max_radius": 400}, {"grid": 800}])
def test_a_rare_place_keeps_its_own_cell_and_shows_on_the_map(places):
    risks = ta.assess_risk(commuters(), attack="location", knowledge=1, **places)
    assert risks.risk.tolist() == [1 / 3, 1 / 3, 1]
    assert risks.geometry[2].centroid.y > to_degrees([0], [400])[1][0]


@pytest.mark.parametrize("places", [{"max_radius": 400}, {"grid": 800}])
@pytest.mark.parametrize("visits", ["passed", "stops"])
def test_a_lone_check_in_and_a_stay_are_visits(places, visits):
    fixes = [
        track("a", [*eastward(5), (0, 9000)], [0, 60, 120, 180, 240, 90_000]),
        *(track(name, eastward(5, north=north)) for name, north in (("b", 1), ("c", 2))),
        track("d", [(0, -9000)] * 40),
    ]
    risks = ta.assess_risk(read(*fixes), knowledge=1, visits=visits, **places)
    assert risks.risk.tolist() == [1, 1 / 3, 1 / 3, 1]
    first_day = ta.assess_risk(read(*fixes, to_date="2024-05-13"), knowledge=1, **places)
    assert first_day.risk.tolist() == [1 / 3, 1 / 3, 1 / 3, 1]


def test_check_ins_alone_need_a_size_of_cell_or_their_own_places():
    days = [0, 90_000]
    fixes = pd.concat([track("a", [(0, 0), (0, 5000)], days), track("b", [(0, 0)] * 2, days)])
    assert ta.assess_risk(fixes, grid=500, knowledge=1).risk.tolist() == [1, 0.5]
    with pytest.raises(ta.InputError, match="Most fixes stand alone"):
        ta.assess_risk(fixes)
    assert len(ta.read_visits(fixes.assign(place=list("ABAA")))) == 4


def test_home_and_work_are_where_trips_end_and_not_the_road_between():
    road = eastward(12)
    ways = [[(0, north), *road, (3300, north)] for north in (1500, 3000, 4500)]
    trips = read(*(track(f"p{n}", way, np.arange(14) * (200 + n)) for n, way in enumerate(ways)))
    assert ta.assess_risk(trips, attack="home-work", grid=500).risk.tolist() == [1, 1, 1]


def test_visits_are_all_zones_passed_or_only_ends_and_stops():
    lon, lat = to_degrees([-100, 1000, 2000, 4000], [-500, 500, 500, 4000])
    boxes = [*shapely.box(lon[:3], lat[0], lon[1:], lat[1]), shapely.box(lon[0], lat[1], 11, 51)]
    zones = gpd.GeoDataFrame({"name": ["west", "mid", "east", "north"]}, geometry=boxes, crs=4326)
    options = {"zones": zones, "zone_id": "name", "knowledge": 9}
    assert ta.assess_risk(commuters(), **options).instance[1] == "east > mid > west"
    stops = ta.assess_risk(commuters(), visits="stops", **options)
    assert stops.instance.tolist() == ["west > east", "east > west", "west > north"]
    with pytest.raises(ta.InputError, match="No trip touches"):
        ta.assess_risk(commuters(), zones=zones.set_geometry(zones.translate(5, 5)))


def test_ctrl_c_ends_a_search_that_would_take_very_long(tmp_path):
    # Each lacks little of one long history, so the search has a great deal to rule out.
    random = np.random.default_rng(0)
    person, place = np.nonzero(random.random((3000, 300)) < 0.97)
    pd.DataFrame({"user_id": person, "place": place}).to_csv(tmp_path / "a.csv", index=False)
    flags = ["risk", tmp_path / "a.csv", "-o", tmp_path / "b.csv", "--knowledge", "30"]
    with subprocess.Popen(
        [sys.executable, "-m", "trajanon", *flags], stderr=subprocess.PIPE, text=True
    ) as child:
        said = list(takewhile(lambda line: line != "Attacking...\n", child.stderr))
        child.send_signal(signal.SIGINT)
        try:
            assert child.wait(120) == 130
        finally:
            child.kill()
    assert "may take" in said[-1]
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]
