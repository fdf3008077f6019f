"""streets.csv: protected as every table is, true to the synthetic city, and compared."""

import shutil
from itertools import pairwise

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import trajanon as ta
from tests.io.trip_tables import RIDES
from tests.streets.towns import blocks, crowd, drive, streets
from tests.support import contents
from tests.verification.tampering import faults, first, layer, table
from trajanon.products import streets as product
from trajanon.synthetic import city as synthetic

pytestmark = pytest.mark.filterwarnings("ignore::trajanon.DataWarning")
TOWN = blocks().assign(name="High Street")
HIGH, HOME = [(0, 0), (900, 0)], [(0, 0), (600, 0), (600, 600)]
OPTIONS = {"k": 5, "grid": 600, "tables": "streets", "street_id": "id"}


def publish(fixes, streets=TOWN, **options):
    return ta.publish(fixes, streets=streets, **{**OPTIONS, **options})


def test_one_resident_makes_no_row_and_moves_no_count_or_speed():
    days = [drive(HOME, 90, person="fast", noise=2, day=day, seed=day) for day in range(100)]
    rows = publish(pd.concat([crowd(HIGH, 9), *days])).release.streets.set_index("street_id")
    assert rows.index.tolist() == ["a_1", "a_2", "a_3"]
    assert rows["count"].tolist()[:2] == [10, 10]
    assert rows["speed_kmh"].tolist() == [40, 40, 40]


def test_only_whole_segments_are_published():
    rows = publish(crowd([(120, 0), (750, 0)], 6)).release.streets
    assert shapely.get_coordinates(rows.geometry).tolist() == [
        list(vertex) for pair in pairwise(TOWN.geometry[0].coords[:4]) for vertex in pair
    ]
    assert set(rows["name"]) == {"High Street"}


def test_a_withheld_walker_leaves_no_trace_in_the_segments():
    paths = streets(HIGH, [(450, 0), (450, 200)], highway=["primary", "footway"])
    cars = crowd(HIGH, 6).assign(how="car")
    walk = drive(HIGH, 5, person="walker").assign(how="walk")
    without, beside = (
        publish(ta.read_trips(fixes, by="how"), paths).release.streets
        for fixes in (cars, pd.concat([cars, walk]))
    )
    assert without["street_id"].tolist() == ["a_1", "a_2"]
    assert beside[["street_id", "geometry"]].equals(without[["street_id", "geometry"]])
    assert publish(cars, paths, street_mode="car").release.streets["street_id"].tolist() == ["a"]


def test_an_extract_is_credited(tmp_path):
    extract = TOWN.assign(osm_id=TOWN["id"], highway="primary", other_tags="")
    publish(crowd(HIGH, 6), extract).write(tmp_path / "out", reports=False)
    for name in ("README.txt", "datapackage.json"):
        assert "OpenStreetMap" in (tmp_path / "out" / "public" / name).read_text("utf-8")


def test_k_holds_in_each_slot_and_direction():
    fixes = [crowd(HIGH, 5), crowd(HIGH, 4, 10, day=5), crowd(HIGH[::-1], 4, 20)]
    result = publish(pd.concat(fixes), split_weekend=True)
    assert set(zip(*result.release.streets[["slot", "direction"]].T.to_numpy(), strict=True)) == {
        ("weekday", "forward")
    }
    assert result.summary["tables"]["streets"]["kept"] == pytest.approx(5 / 13)


def test_volumes_and_speeds_are_those_of_the_synthetic_city(monkeypatch):
    driven, drive_city = [], synthetic._drive
    monkeypatch.setattr(
        synthetic, "_drive", lambda *given: driven.append(given) or drive_city(*given)
    )
    fixes, roads = ta.synthetic_city(people=1_000, seed=3), synthetic.build_roads()
    street = {tuple(ends): (str(n), "forward") for n, ends in enumerate(roads.ends, 1)}
    street |= {ends[::-1]: (n, "backward") for ends, (n, _) in street.items()}
    people, truth = fixes.drop_duplicates("trip_id")["user_id"], []
    for person, state, here, goal in zip(people, *driven[0][3:6], strict=True):
        while here != goal:
            ahead, left = roads.toward[state, goal, here], roads.seconds[state, goal]
            metres = np.linalg.norm(roads.xy[ahead] - roads.xy[here])
            truth.append((person, *street[here, ahead], 3.6 * metres / (left[here] - left[ahead])))
            here = ahead
    keys = ["street_id", "direction"]
    truth = pd.DataFrame(truth, columns=["person", *keys, "speed"])
    volumes = truth.groupby(keys).size().loc[lambda counts: counts >= 100]
    speeds = truth.groupby([*keys, "person"])["speed"].median().groupby(keys).median()

    trips, streets = ta.read_trips(fixes), ta.synthetic_streets()
    found = ta.match_streets(trips, streets=streets, street_id="id").groupby(keys).size()
    assert len(volumes) > 300
    assert (found[volumes.index] / volumes - 1).abs().max() <= 0.05
    rows = publish(trips, streets).release.streets.set_index(keys)["speed_kmh"]
    known = volumes.index.intersection(rows.index)
    assert len(known) > 0.95 * len(volumes)
    assert (rows[known] / speeds[known] - 1).abs().max() <= 0.1


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    work = tmp_path_factory.mktemp("streets")
    TOWN.assign(id=["=A 1", *TOWN["id"][1:]]).to_file(work / "town.gpkg")
    pd.concat([crowd(HIGH, 40), crowd(HOME, 7, 50)]).to_csv(work / "in.csv", index=False)
    publish(work / "in.csv", work / "town.gpkg").write(work / "may")
    return work / "may"


def test_the_folder_and_its_pages(folder):
    assert (folder / "public/streets.csv").read_text().splitlines()[1].startswith("all,'=A 1_1,")
    assert "High Street" in (folder / "public/atlas.html").read_text()
    assert "What a quiet street tells" in (folder / "private/assessment.html").read_text()


def test_a_recipe_replays_it_in_any_number_of_parts(folder, monkeypatch, tmp_path):
    monkeypatch.setattr(product, "_ENTRIES_AT_ONCE", 50)
    monkeypatch.setattr(product, "_TRIPS_AT_ONCE", 5)
    ta.publish(folder.parent / "in.csv", recipe=folder).write(tmp_path / "again")
    assert contents(tmp_path / "again/public") == contents(folder / "public")
    assert ta.publish(folder.parent / "in.csv", recipe=folder, tables="links").release.links.size


def cut_short(rows):
    return rows.set_geometry(rows.geometry.scale(0.9, 0.9))


CHANGES = {
    "a count": (table("public/streets.csv", first("count", "500")), "In streets.csv: Counts"),
    "a speed": (table("public/streets.csv", first("speed_kmh", "99")), "Figures are not"),
    "a row less": (table("public/streets.csv", lambda rows: rows[1:]), "In streets.csv: Counts"),
    "a direction": (table("public/streets.csv", first("direction", "home")), "a direction that"),
    "a line": (layer("streets", cut_short), "not as they were written"),
    "a name": (layer("streets", first("name", "Mine")), "not as they were written"),
    "a count in the layer": (layer("streets", first("count", 500)), "differs from streets.csv"),
    "one person": (
        table("private/streets.csv", lambda rows: rows.assign(user_id="p1")),
        "fewer than 5",
    ),
    "no such trip": (
        table("private/streets.csv", first("trip_id", "9")),
        "row 1 of private/streets",
    ),
    "no passages": (
        lambda folder: (folder / "private/streets.csv").unlink(),
        "streets.csv is missing",
    ),
}


@pytest.mark.parametrize(("tamper", "fault"), CHANGES.values(), ids=list(CHANGES))
def test_the_verifier_notices(tamper, fault, folder, tmp_path):
    tamper(copy := shutil.copytree(folder, tmp_path / "copy"))
    assert fault in faults(copy)


def test_a_closed_street_is_a_clear_change_unless_the_network_is_another(folder, tmp_path):
    later = pd.concat([crowd(HIGH, 6), crowd(HOME, 41, 50)])
    ta.publish(later, recipe=folder, cells_from=folder / "public").write(
        tmp_path / "june", reports=False
    )
    change = ta.compare(folder, tmp_path / "june")
    assert change.table.query("clear")["from"].tolist() == ["'=A 1_3", "h_1", "h_2"]
    change.write(tmp_path / "change")
    assert "High Street" in (tmp_path / "change/atlas.html").read_text()

    town = gpd.read_file(folder.parent / "town.gpkg")
    moved = town.set_geometry(town.translate(1e-4, 0))
    ta.publish(later, recipe=folder, cells_from=folder / "public", streets=moved).write(
        tmp_path / "july"
    )
    with pytest.warns(ta.DataWarning, match="5 streets are not compared"):
        assert ta.compare(folder, tmp_path / "july").table["change"].count() == 0


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (RIDES, {}, "nobody was seen on a street"),
        (crowd(HIGH, 5), {"streets": None, "street_id": None}, "no `streets` were given"),
        (crowd(HIGH, 5), {"streets": None}, "`street_id` needs `streets`"),
        (crowd(HIGH, 5), {"tables": "links"}, "which `tables` lacks"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(ta.InputError, match=message):
        publish(data, **options)
