"""Inputs of every kind, errors, Cancel and many runs, in a real QGIS."""

import json
import sqlite3
import sys
from contextlib import closing

import geopandas as gpd
import pandas as pd
import pytest

import trajanon as ta
from tests.qgis_plugin.real_qgis import Profile
from tests.support import run as run_cli, shared

SETTINGS = {"K": 5, "MAX_RADIUS": 500, "REPORTS": False}


def records(folder):
    return (folder / "public/trajectories.csv").read_text()


def copies(profile):
    return list(profile.temp.glob("trajanon-*"))


def test_qgis_process_gives_the_tables_of_the_command_line(profile, tmp_path):
    fixes = pd.read_csv(shared("data/gps/porto.csv.gz"))
    points = gpd.points_from_xy(fixes.pop("lon"), fixes.pop("lat"), crs=4326)
    gpd.GeoDataFrame(fixes, geometry=points).to_file(tmp_path / "porto.gpkg")
    values = ("INPUT=porto.gpkg", "K=16", "MAX_RADIUS=500", "OUTPUT=out")
    done = profile.process("run", "trajanon:anonymize", "--", *values, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    run_cli(
        "anonymize", tmp_path / "porto.gpkg", "-o", tmp_path / "cli", "-k", 16, "--max-radius", 500
    )
    for name in ("trajectories.csv", "release.gpkg", "release.json"):
        assert len({(tmp_path / at / "public" / name).read_bytes() for at in ("out", "cli")}) == 1

    done = profile.process(
        "run", "trajanon:layout", "--", "INPUT=out", "OUTPUT=map.pdf", cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "map.pdf").stat().st_size > 20_000


@pytest.mark.parametrize("kind", ["text", "memory", "database", "filter", "selection", "edit"])
def test_any_layer_gives_the_release_of_its_features(
    qgis, city, city_layer, city_file, tmp_path, kind
):
    last = city["user_id"].sort_values().unique()[120]
    some = f"\"user_id\" < '{last}'"
    if kind == "database":
        gpd.read_file(city_layer).to_file(
            tmp_path / "db.sqlite", layer="fixes", driver="SQLite", SPATIALITE="YES"
        )
    layer = qgis.add_layer(
        **{
            "text": {
                "source": f"{city_file.as_uri()}?xField=lon&yField=lat&crs=EPSG:4326",
                "provider": "delimitedtext",
            },
            "memory": {"source": city_layer, "memory_in": "EPSG:3857"},
            "database": {
                "source": f"dbname='{tmp_path / 'db.sqlite'}' table=\"fixes\" (geometry)",
                "provider": "spatialite",
            },
            "filter": {"source": city_layer, "subset": some},
            "selection": {"source": city_layer, "select": some},
            "edit": {"source": city_layer, "delete": f"NOT {some}"},
        }[kind]
    )
    done = qgis.run("anonymize", INPUT=layer, OUTPUT=tmp_path / "sortie é", **SETTINGS)
    assert done["ok"], done["log"]
    fixes = city[city["user_id"] < last] if kind in ("filter", "selection", "edit") else city
    ta.anonymize(fixes, k=5, max_radius=500).write(tmp_path / "expected", reports=False)
    assert records(tmp_path / "sortie é") == records(tmp_path / "expected")
    audits = [pd.read_csv(tmp_path / at / "private/audit.csv") for at in ("sortie é", "expected")]
    assert audits[0]["start"].equals(audits[1]["start"])
    assert copies(qgis.profile) == []


def test_lines_and_zones_come_from_one_geopackage(qgis, city_trips, tmp_path):
    path = tmp_path / "both.gpkg"
    lines = city_trips.to_geodataframe().to_crs(3857)
    zones = ta.tessellate(city_trips, min_people=5, max_radius=1_500).to_geodataframe()
    for name, frame in (("lines", lines), ("other", lines[:3]), ("zones", zones)):
        frame.to_file(path, layer=name)
    layers = {"INPUT": f"{path}|layername=lines", "ZONES": f"{path}|layername=zones"}
    for view in ("", "CREATE VIEW some AS SELECT * FROM other"):
        with closing(sqlite3.connect(path)) as database:
            database.execute(view)
        output = tmp_path / f"out{len(view)}"
        done = qgis.run("anonymize", K=5, ZONE_ID="fid", REPORTS=False, OUTPUT=output, **layers)
        assert done["ok"], done["log"]
        assert ("Copying lines" in done["log"] or "Copying both" in done["log"]) or not view
        assert f"{len(lines):,} trips" in done["log"]


def test_an_error_is_the_librarys_with_the_dialogs_names(qgis, city_layer, tmp_path):
    layer = qgis.add_layer(city_layer, memory_in="EPSG:4326")
    done = qgis.run("anonymize", INPUT=layer, OUTPUT=tmp_path / "o", USER_COLUMN="who", K=5)
    assert '“Person column” is "who", but “fixes” has no such column' in done["log"]
    done = qgis.run("anonymize", INPUT=city_layer, OUTPUT=tmp_path / "o", K=0)
    assert "“Crowd size (k)” is 0, but it must be a whole number of at least 2" in done["log"]
    assert (done["ok"], list(tmp_path.iterdir()), copies(qgis.profile)) == (False, [], [])


@pytest.mark.parametrize("stage", ["Copying", "Reading", "Anonymizing", "Drawing the atlas"])
def test_cancel_leaves_nothing(qgis, city_layer, tmp_path, stage):
    layer = qgis.add_layer(city_layer, memory_in="EPSG:4326")
    done = qgis.run("anonymize", stage, INPUT=layer, OUTPUT=tmp_path / "out", K=5)
    assert not done["ok"]
    assert "Cancelled" in done["log"]
    assert (qgis.children(), list(tmp_path.iterdir()), copies(qgis.profile)) == ([], [], [])


def test_dask_gives_the_same_release_and_cancel_leaves_no_spill(
    qgis, city_layer, city_release, tmp_path
):
    dask = {"INPUT": city_layer, "ENGINE": "dask", "MEMORY_LIMIT": "2GB", **SETTINGS}
    assert not qgis.run("anonymize", "Cleaning trips", OUTPUT=tmp_path / "out", **dask)["ok"]
    assert (qgis.children(), list(tmp_path.iterdir()), copies(qgis.profile)) == ([], [], [])
    done = qgis.run("anonymize", OUTPUT=tmp_path / "out", **dask)
    assert done["ok"], done["log"]
    assert records(tmp_path / "out") == records(city_release)


def test_ten_runs_in_a_row_and_two_at_once(qgis, city_layer, city_release, tmp_path):
    def job(number):
        return "anonymize", {
            "INPUT": city_layer,
            "OUTPUT": tmp_path / str(number),
            "TITLE": "Same",
            **SETTINGS,
        }

    done = [qgis.run_together([job(number)])[0] for number in range(10)]
    done += qgis.run_together([job(10), job(11)])
    assert [each["ok"] for each in done] == [True] * 12
    assert {records(tmp_path / str(number)) for number in range(12)} == {records(city_release)}
    assert (len(qgis.layers()), qgis.children()) == (36, [])
    assert len({layer["group"] for layer in qgis.layers()}) == 12


def test_a_python_that_will_not_do_is_explained(qgis, city_layer):
    try:
        for python, message in (
            (qgis.profile.prefix / "bin/python", "lacks trajanon"),
            (qgis.profile.folder / "nowhere", "cannot be started"),
            (None, "is not set up yet. Run “Set up trajanon”"),
        ):
            qgis.configure({"TRAJANON_PYTHON": python})
            assert message in qgis.run("inspect", INPUT=city_layer)["log"]
    finally:
        qgis.configure({"TRAJANON_PYTHON": sys.executable})


def test_another_version_of_the_library_is_noticed(archive, city_layer, tmp_path):
    profile = Profile(tmp_path, archive, TRAJANON_PYTHON=sys.executable)
    stored = profile.plugins / "trajanon_qgis/catalogue.json"
    catalogue = json.loads(stored.read_text())
    catalogue["commands"]["inspect"].pop()
    stored.write_text(json.dumps(catalogue))
    done = profile.process("run", "trajanon:inspect", "--", f"INPUT={city_layer}")
    assert done.returncode != 0
    assert "not the version of this plugin" in done.stderr + done.stdout


def test_a_replaced_release_is_not_shown_under_its_old_guarantee(qgis, city_layer, tmp_path):
    values = {"INPUT": city_layer, "OUTPUT": tmp_path / "out", "REPORTS": False, "OVERWRITE": True}
    qgis.run("anonymize", K=9, **values)
    qgis.run("layout", INPUT=tmp_path / "out")
    assert qgis.run("anonymize", K=2, **values)["ok"]
    assert {layer["group"] for layer in qgis.layers()} == {"out, 2024-03 (k = 2, whole routes)"}
    assert list(qgis.layouts()) == ["How people move (outdated)"]


def test_a_refused_run_leaves_the_users_layers_and_no_copy(qgis, city_layer, tmp_path):
    ta.synthetic_districts().to_file(tmp_path / "own.gpkg")
    qgis.add_layer(tmp_path / "own.gpkg")
    assert not qgis.run("publish", INPUT=city_layer, K=5, OUTPUT=tmp_path, OVERWRITE=True)["ok"]
    assert len(qgis.layers()) == 1
    fixes = qgis.add_layer(city_layer, memory_in="EPSG:4326")
    done = qgis.run("publish", INPUT=city_layer, K=5, BACKDROP=fixes, OUTPUT=tmp_path / "out")
    assert "may hold trips" in done["log"]
    assert not list(tmp_path.glob("out*"))


def test_an_output_never_replaces_an_input_or_other_layers(qgis, city_layer, tmp_path):
    points, ring = gpd.read_file(city_layer, rows=50), {"MIN_DISTANCE": 9, "MAX_DISTANCE": 99}
    for name, layer in (("own", "a"), ("several", "a"), ("several", "b")):
        points.to_file(tmp_path / f"{name}.gpkg", layer=layer)
    some = qgis.add_layer(tmp_path / "own.gpkg", select="fid < 9")
    for name, message in (("own", "is an input too"), ("several", "holds several layers")):
        done = qgis.run(
            "mask", INPUT=some, OUTPUT=tmp_path / f"{name}.gpkg", OVERWRITE=True, **ring
        )
        assert message in done["log"]
        assert len(gpd.read_file(tmp_path / f"{name}.gpkg", layer="a")) == 50


def test_a_shapefile_is_read_in_the_encoding_that_the_user_chose(qgis, tmp_path):
    towns = gpd.GeoDataFrame(
        {"town": ["Łódź"] * 2}, geometry=gpd.points_from_xy([1, 2], [1, 2]), crs=4326
    )
    towns.to_file(tmp_path / "t.shp", encoding="cp1250")
    (tmp_path / "t.cpg").unlink()
    layer = qgis.add_layer(tmp_path / "t.shp", encoding="windows-1250")
    done = qgis.run("tableanonymize", INPUT=layer, K=2, QUASI="town", OUTPUT=tmp_path / "o.csv")
    assert done["ok"], done["log"]
    assert pd.read_csv(tmp_path / "o.csv")["town"].tolist() == ["Łódź"] * 2
