"""The names of places, and the backdrop. Both come from public maps alone."""

import json
import re
import sqlite3
from contextlib import closing

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, strategies as st

import trajanon as ta
from tests.support import GEOD, contents, run, sequences
from trajanon.ground import describing
from trajanon.ground.gazetteer import all_towns
from trajanon.ground.wording import numbered, shortened
from trajanon.synthetic.city import city_river

WINDS = ["north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west"]


@pytest.fixture(scope="module")
def in_porto(city):
    return ta.read_trips(city.assign(lon=city.lon + 26.4, lat=city.lat - 0.83), timezone="UTC")


def publish(trips, **options):
    return ta.publish(trips, **{"k": 3, "max_radius": 700, "tables": "links,places,od", **options})


def test_without_names_the_gazetteer_says_truly_where_each_cell_lies(in_porto, tmp_path):
    result, described = publish(in_porto), 0
    towns = all_towns().to_pandas().query("41 < latitude < 41.4 and -9 < longitude < -8")
    for cell in result.release.cells.itertuples():
        way = re.fullmatch(r"(?:([\d.]+) (k?m) ([a-z-]+) of )?(.+?)(?: centre)?", cell.name)
        seeds = np.tile([cell.seed_lon, cell.seed_lat], (len(towns), 1)).T
        bearing, _, metres = GEOD.inv(towns.longitude, towns.latitude, *seeds)
        if way[1] is None:
            own = towns[towns.city == way[4]]
            assert shapely.intersects_xy(cell.geometry, own.longitude, own.latitude).any()
            continue
        described, nearest = described + 1, metres.argmin()
        assert way[4] in set(towns.city[metres < metres[nearest] + 1])
        assert way[3] == WINDS[round(bearing[nearest] / 45) % 8]
        assert float(way[1]) * (1000 if way[2] == "km" else 1) == pytest.approx(
            metres[nearest], abs=51
        )
    assert 10 < described < len(result.release.cells) - 10
    result.write(tmp_path / "out")
    for file in ("README.txt", "atlas.html", "datapackage.json"):
        assert "Place names from GeoNames" in (tmp_path / "out/public" / file).read_text()


def test_names_are_unique_and_stand_in_the_tables_and_layers(city_trips, tmp_path):
    districts = ta.synthetic_districts()
    publish(city_trips, names=districts.to_crs(3857)).write(tmp_path / "out", reports=False)
    public = tmp_path / "out/public"
    areas = pd.read_csv(public / "areas.csv", dtype=str).set_index("area").name
    assert areas.is_unique
    assert areas.notna().all()
    cells = gpd.read_file(public / "release.gpkg", layer="cells")
    assert cells.name.tolist() == areas[: len(cells)].tolist()
    seeds = cells.set_geometry(gpd.points_from_xy(cells.seed_lon, cells.seed_lat, crs=4326))
    inside = seeds.sjoin(districts)
    assert len(inside) == len(cells)
    assert all(row.name_left.startswith(row.name_right) for row in inside.itertuples())
    od = gpd.read_file(public / "release.gpkg", layer="od")
    assert od.name.tolist() == (od.from_area.map(areas) + " → " + od.to_area.map(areas)).tolist()
    assert "GeoNames" not in (public / "README.txt").read_text()


def test_a_cell_takes_the_name_of_a_street_or_a_landmark_in_it(city_trips):
    streets, (x, y) = ta.synthetic_streets(), (-35.0, 42.0)
    marks = pd.DataFrame({"Nome": ["Town Hall", "Far Away"], "lon": [x, 10], "lat": [y, 50]})
    release = publish(city_trips, names=marks, streets=streets, tables="streets").release
    cells = release.cells
    assert cells.name[cells.intersects(shapely.Point(x, y))].tolist() == ["Town Hall"]
    own = cells[cells.name.isin(streets.name)]
    assert len(own) > 20
    assert all(
        streets[streets.name == c.name].intersects(c.geometry).any() for c in own.itertuples()
    )
    backdrop = release.ground.backdrop
    assert backdrop.name[backdrop.kind == "landmark"].tolist() == ["Town Hall"]
    assert (backdrop.kind == "street").sum() == len(streets)


def test_on_given_cells_no_trip_has_a_say(city, tmp_path):
    given = {
        "zones": ta.synthetic_districts().drop(columns="name"),
        "streets": ta.synthetic_streets(),
    }
    few = city[city.user_id.isin(city.user_id.unique()[:40])]
    one, other = (
        ta.publish(own, k=3, tables="od,streets", **given).release.ground for own in (city, few)
    )
    assert one.names.equals(other.names)
    assert one.backdrop.equals(other.backdrop)


def test_zones_keep_their_names_and_twins_get_their_codes(city_trips):
    zones = ta.synthetic_districts().replace({"Eastgate": "Old Town", "Millbank": None})
    cells = ta.anonymize(city_trips, k=3, zones=zones).release.cells.set_index("code").name
    assert cells[["1", "2", "4"]].tolist() == ["Old Town (1)", "Old Town (2)", "Northfield"]
    assert re.fullmatch(r"[\d.]+ km south-west of the middle \(3\)", cells["3"])


def test_next_month_keeps_the_names_and_the_backdrop(city_file, tmp_path):
    ta.synthetic_districts().to_file(tmp_path / "map.gpkg", layer="districts")
    city_river().to_file(tmp_path / "map.gpkg", layer="river")
    flags = [
        "--names",
        tmp_path / "map.gpkg",
        "--name-layer",
        "districts",
        "--backdrop",
        tmp_path / "map.gpkg",
        "--backdrop-layer",
        "river",
    ]
    shared = ["publish", city_file, "-k", 3, "--tables", "places,od", "--no-reports"]
    assert run(*shared, "-o", tmp_path / "a", "--max-radius", 900, *flags).exit_code == 0
    assert run(*shared, "-o", tmp_path / "b", "--recipe", tmp_path / "a").exit_code == 0
    assert contents(tmp_path / "a/public") == contents(tmp_path / "b/public")
    assert run(*shared, "-o", tmp_path / "c", "--cells-from", tmp_path / "a/public").exit_code == 0
    for layer in ("areas", "backdrop_areas"):
        one, other = (
            gpd.read_file(tmp_path / own / "public/release.gpkg", layer=layer) for own in "ac"
        )
        assert one.name.tolist() == other.name.tolist()
    assert set(other.kind) == {"district", "water"}
    renamed = ta.synthetic_districts().assign(name=list("ABCDEFGH"))
    release = ta.publish(
        city_file, k=3, tables="places", cells_from=tmp_path / "a/public", names=renamed
    ).release
    assert set(release.cells.name.str[0]) == set("ABCDEFGH")


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE cells SET name = 'Home of 17' WHERE cell_id = 1",
        "UPDATE places SET name = 'Home of 17' WHERE fid = 1",
        "UPDATE backdrop_areas SET name = 'Home of 17' WHERE fid = 1",
    ],
)
def test_verify_notices_a_changed_name(city_trips, tmp_path, change):
    publish(city_trips, backdrop=city_river(), tables="places").write(
        tmp_path / "out", reports=False
    )
    with closing(sqlite3.connect(tmp_path / "out/public/release.gpkg")) as database, database:
        for (name,) in database.execute(
            "SELECT name FROM sqlite_master WHERE type = 'trigger'"
        ).fetchall():
            database.execute(f'DROP TRIGGER "{name}"')
        database.execute(change)
    assert re.search("[Nn]ames", str(ta.verify(tmp_path / "out/public").faults))


def test_trips_are_refused_as_a_map(city, city_file, city_trips):
    tracks = gpd.GeoDataFrame(
        {"begin": ["2024-03-04"]}, geometry=[shapely.LineString(city[["lon", "lat"]][:9])], crs=4326
    )
    for wrong in (
        {"backdrop": city_file},
        {"names": city, "name_column": "user_id"},
        {"backdrop": tracks},
        {"backdrop": city.rename(columns={"user_id": "name"})[["name", "timestamp", "lon", "lat"]]},
        {"backdrop": city[["lon", "lat"]]},
        {"names": city[["lon", "lat"]][::50].assign(name="Driver")},
    ):
        with pytest.raises(ta.InputError, match="may hold trips"):
            publish(city_trips, **wrong)


def test_a_landmark_does_not_take_the_name_of_its_zone(city_trips):
    zones = ta.synthetic_districts()
    hall = gpd.GeoDataFrame(
        {"name": ["Hall", "Lost"]}, geometry=[zones.representative_point()[0], None], crs=4326
    )
    with pytest.warns(ta.DataWarning, match="1 rows .* no position"):
        cells = ta.anonymize(city_trips, k=3, zones=zones, names=hall).release.cells
    assert f"{zones.name[0]}, with Hall" in set(cells.name)


def test_months_are_not_stated_unless_they_hold_nearly_all_trips():
    trips = sequences(*["AB"] * 10)
    trips["timestamp"] = pd.to_datetime(
        [f"2024-{month:02}-02" for month in (1,) * 5 + (2, 3, 4, 5, 6)]
    )
    with pytest.warns(ta.DataWarning, match="Give `period`"):
        result = ta.anonymize(ta.read_sequences(trips, time_column="timestamp"), k=5)
    assert "months" not in result.release.settings


def test_wrong_layers_get_the_cause_and_the_remedy(city_trips):
    districts = ta.synthetic_districts()
    for wrong, message in (
        (
            {"names": districts.rename(columns={"name": "freguesia"})},
            "Give `name_column`: one of freguesia",
        ),
        ({"names": districts.set_geometry(districts.translate(20))}, "nowhere near the cells"),
        ({"names": ta.synthetic_streets()}, "no point or polygon"),
        ({"names": pd.DataFrame({"name": ["x"]})}, "holds no shapes"),
        ({"name_column": "name"}, "needs `names`"),
    ):
        with pytest.raises(ta.InputError, match=message):
            publish(city_trips, tables="places", **wrong)
    with pytest.raises(ta.InputError, match="no map for `names`"):
        ta.anonymize(sequences("AB", "AB"), k=2, names=districts)


def test_a_backdrop_is_cut_to_the_map_and_to_a_size(city_trips, monkeypatch):
    sea = gpd.GeoDataFrame(
        {"natural": ["water"]}, geometry=[shapely.box(-60, 20, -35, 60)], crs=4326
    )
    backdrop = publish(city_trips, backdrop=sea, tables="places").release.ground.backdrop
    assert shapely.bounds(backdrop["shape"][0]) == pytest.approx([-35, 42, -35, 42], abs=0.2)
    monkeypatch.setattr(describing, "MOST_VERTICES", 100)
    with pytest.warns(ta.DataWarning, match="smallest shapes are not drawn"):
        release = publish(city_trips, backdrop=ta.synthetic_streets(), tables="places").release
    assert len(release.ground.backdrop) == 50


def test_only_months_with_k_people_are_stated(tmp_path):
    days = ["2024-01-31 23:00"] * 2 + ["2024-02-01 08:00"] * 3 + ["2024-04-02 08:00"] * 60
    data = ta.read_sequences(
        sequences(*["AB"] * 65, people=[0, 1, 2, 2, 2, *range(60)]).assign(at=days),
        time_column="at",
    )
    ta.anonymize(data, k=2).write(tmp_path / "out", reports=False)
    path = tmp_path / "out/public/release.json"
    assert json.loads(path.read_text())["facts"]["months"] == ["2024-01", "2024-04"]
    path.write_text(path.read_text().replace("2024-04", "2024-02"))
    assert "Months have fewer than 2 people" in str(ta.verify(tmp_path / "out").faults)
    assert "months" not in ta.anonymize(data, k=2, period="Spring").release.settings


def test_long_names_lose_the_start_that_they_share():
    names = [
        "Union of the parishes of Aston, Weston and Norton",
        "Union of the parishes of Sutton",
        "Union Square",
    ]
    assert list(shortened(names).values()) == ["Aston, Weston and Norton", "Sutton", "Union Square"]


@given(st.lists(st.sampled_from(["a", "a (2)", "a (3)", "b"])))
def test_numbering_makes_names_distinct_and_leaves_the_first_of_each(names):
    found = numbered(names)
    assert len(set(found)) == len(names)
    assert all(found[names.index(name)] == name for name in names)
