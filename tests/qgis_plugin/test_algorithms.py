"""Every algorithm, in a real QGIS."""

import json
import re
import shutil
from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest

import trajanon as ta
from tests.released import surface
from tests.support import contents, run as run_cli
from tests.tabular.samples import register
from trajanon.cli import main
from trajanon.cli.catalogue import commands_of

SETTLED_BY_A_PICKER = {
    "layer",
    "zone_layer",
    "within_layer",
    "address_layer",
    "street_layer",
    "name_layer",
    "backdrop_layer",
}


def succeed(qgis, name, **values):
    done = qgis.run(name, **values)
    assert done["ok"], done["log"]
    return done


@pytest.fixture(scope="module")
def people(tmp_path_factory, city):
    path = tmp_path_factory.mktemp("tables") / "people.gpkg"
    places = city.sample(600, random_state=0)
    points = gpd.points_from_xy(places["lon"], places["lat"], crs=4326)
    gpd.GeoDataFrame(register(), geometry=points).to_crs(3857).to_file(path)
    return path


def test_every_command_has_a_dialog_of_its_declared_parameters(qgis):
    algorithms = qgis.algorithms()
    for words, command in commands_of(main).items():
        dialog = algorithms.pop(words.replace(" ", "").replace("-", ""))
        assert dialog["help"]
        for declared in filter(None, (getattr(o, "declared", None) for o in command.params)):
            is_secret = declared.name == "targets" or (words, declared.name) == ("mask", "seed")
            if declared.name in (*SETTLED_BY_A_PICKER, "dry_run") or is_secret:
                assert declared.name.upper() not in dialog["parameters"]
                continue
            shown, default = dialog["parameters"][declared.name.upper()], declared.default
            if declared.many and default and not declared.choices:
                default = ",".join(map(str, default))
            assert shown["label"].startswith(declared.label)
            assert shown["help"] == declared.help
            assert shown["default"] == (list(default) if isinstance(default, tuple) else default)
            assert shown["choices"] == (list(declared.choices) or None)
            assert not (declared.required and shown["advanced"])
    assert set(algorithms) == {"layout", "setup"}


def test_the_released_surface_is_kept(qgis):
    surface.require_kept(surface.of_algorithms(qgis.algorithms()), "algorithms.json")


def test_the_everyday_path_comes_first_and_looks_native(qgis):
    algorithms = qgis.algorithms()
    order = sorted(algorithms, key=lambda n: (algorithms[n]["group"], algorithms[n]["title"]))
    assert set(order[:5]) == {"publish", "compare", "verify", "layout", "risk"}
    for name in ("publish", "anonymize"):
        main_fields = {n for n, p in algorithms[name]["parameters"].items() if not p["advanced"]}
        assert {"ZONES", "TIME_SLOTS", "TITLE"} < main_fields
        assert len(main_fields) <= 16
    dialog = algorithms["anonymize"]["parameters"]
    kinds = {name: dialog[name]["type"] for name in ("INPUT", "USER_COLUMN", "MAX_RADIUS", "ZONES")}
    assert list(kinds.values()) == ["source", "field", "distance", "source"]
    assert not dialog["K"]["optional"]


def test_inspect(qgis, city_layer, city):
    log = succeed(qgis, "inspect", INPUT=city_layer)["log"]
    assert f"{len(city):,} with usable coordinates" in log


def test_tradeoff(qgis, city_layer, tmp_path):
    settings = {"K": "3,5", "MAX_RADIUS": "500", "METHOD": ["links", "kam-cut"]}
    results = succeed(qgis, "tradeoff", INPUT=city_layer, OUTPUT=tmp_path, **settings)["results"]
    table = pd.read_csv(tmp_path / "tradeoff.csv")
    best = table[table["recommended"]].iloc[0]
    assert (len(table), results["BEST_K"], results["BEST_METHOD"]) == (4, best["k"], best["method"])
    assert "tradeoff.png" in Path(results["REPORT"]).read_text()
    assert [layer["name"] for layer in qgis.layers()] == ["Settings (private)"]


def test_anonymize_gives_a_styled_group_and_its_reports(qgis, city_layer, city_result, tmp_path):
    done = succeed(
        qgis, "anonymize", INPUT=city_layer, K=5, MAX_RADIUS=500, OUTPUT=tmp_path, TITLE="Ours"
    )
    assert ta.verify(tmp_path, k=5).passed
    assert all(Path(done["results"][page]).is_file() for page in ("ATLAS", "ASSESSMENT"))
    assert any(0 < share < 100 for share in done["progress"])
    flows, routes, cells = qgis.layers()
    assert {layer["group"] for layer in (flows, routes, cells)} == {
        "Ours, 2024-03 (k = 5, whole routes)"
    }
    assert (flows["by"], flows["symbol"], cells["by"]) == ("count", "ArrowLine", "visits")
    release = city_result.release
    for layer, values in ((flows, release.flows["count"]), (cells, release.cells["visits"])):
        assert layer["features"] == len(values)
        assert (sum(values.between(*bounds) for bounds in layer["classes"]) == 1).all()


def test_verify_fails_on_a_changed_release(qgis, city_release, tmp_path):
    assert succeed(qgis, "verify", INPUT=city_release, K=5)["results"] == {"PASSED": True}
    changed = shutil.copytree(city_release, tmp_path / "changed")
    with (changed / "public/trajectories.csv").open("a") as file:
        file.write("all,1 2 1 2 1,1\n")
    for name in ("verify", "layout"):
        done = qgis.run(name, INPUT=changed)
        assert not done["ok"]
        assert "Crowd" in done["log"]


def test_atlas(qgis, city_release, tmp_path):
    public = shutil.copytree(city_release / "public", tmp_path / "public")
    (public / "atlas.html").unlink()
    results = succeed(qgis, "atlas", INPUT=public, MAP=tmp_path / "map.png")["results"]
    assert Path(results["ATLAS"]).is_file()
    assert (tmp_path / "map.png").stat().st_size > 10_000


def test_layout_has_a_page_for_each_slot(qgis, city, tmp_path):
    title = "[% 1 + 1 %] <b>"
    modes = city.assign(mode=city["user_id"].rank(method="dense").mod(2).map({0: "l'eau", 1: "b"}))
    result = ta.anonymize(modes, k=3, by="mode", title=title, allow_small_counts=True)
    result.write(tmp_path / "out", reports=False)
    before = contents(tmp_path / "out")
    succeed(qgis, "layout", INPUT=tmp_path / "out", OUTPUT=tmp_path / "map.pdf")
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "map.pdf").read_bytes())) == 2
    by_slot = result.release.flows["slot"].value_counts()
    for page, slot in zip(qgis.layouts()[title], sorted(by_slot.index), strict=True):
        text = "\n".join(page).replace("\N{WORD JOINER}", "")
        assert {"QgsLayoutItemMap", "QgsLayoutItemLegend", "QgsLayoutItemScaleBar"} <= set(page)
        for words in (title, f"{slot} · ", "k = 3", "Small counts are allowed"):
            assert words in text
        assert [by_slot[slot]] == [
            e["features"] for e in qgis.layers() if e["name"] == f"Moves, {slot}"
        ]
    assert contents(tmp_path / "out") == before
    qgis.reopen(tmp_path / "project.qgz")
    assert all(layer["features"] > 0 for layer in qgis.layers())
    assert contents(tmp_path / "out") == before


def test_risk(qgis, city_layer, city_trips):
    results = succeed(qgis, "risk", INPUT=city_layer, MAX_RADIUS=800, OUTPUT="LOADED")["results"]
    expected = ta.assess_risk(city_trips, max_radius=800)
    assert gpd.read_file(results["OUTPUT"])["risk"].tolist() == expected["risk"].tolist()
    (layer,) = qgis.layers()
    assert (layer["name"], layer["by"], len(layer["classes"])) == (
        "Risk by person (private)",
        "risk",
        5,
    )


def test_attack_and_query(qgis, city_release, city_result, tmp_path):
    assert succeed(qgis, "attack", INPUT=city_release, OUTPUT=tmp_path / "a.csv")["results"][
        "PASSED"
    ]
    assert [(e["name"], e["features"]) for e in qgis.layers()] == [
        ("Risk by trip (private)", len(city_result.audit))
    ]
    route = city_result.release.trajectories["cells"][0]
    trips = ta.query_release(city_release, route)["trips"]
    assert f"{trips:,} trips" in succeed(qgis, "query", INPUT=city_release, PLACES=route)["log"]


def test_views_unicity_and_mitigate(qgis, city_layer, tmp_path):
    settings = {
        "GRID": "500,1000",
        "KNOWLEDGE": "1",
        "MIN_FREQUENCY": "1",
        "TIME_PRECISION": ["none"],
    }
    succeed(qgis, "views", INPUT=city_layer, OUTPUT=tmp_path / "v.csv", **settings)
    assert pd.read_csv(tmp_path / "v.csv")["grid"].tolist() == [500, 1000]
    log = succeed(qgis, "unicity", INPUT=city_layer, KNOWLEDGE="2", GRID=500)["log"]
    assert (
        run_cli("unicity", city_layer, "--knowledge", 2, "--grid", 500).stdout.splitlines()[1]
        in log
    )
    succeed(qgis, "mitigate", INPUT=city_layer, MAX_RISK=0.5, GRID=3000, OUTPUT=tmp_path / "m.csv")
    assert ta.assess_risk(ta.read_visits(tmp_path / "m.csv"))["risk"].max() <= 0.5


def test_the_steps_chain(qgis, city_layer, city_trips):
    succeed(qgis, "steppoints", INPUT=city_layer, OUTPUT="LOADED")
    cells = succeed(
        qgis, "stepcells", INPUT=city_layer, MIN_PEOPLE=5, MAX_RADIUS=500, OUTPUT="LOADED"
    )
    zones = {"ZONES": cells["results"]["OUTPUT"], "ZONE_ID": "cell_id"}
    trips = succeed(qgis, "stepgeneralize", INPUT=city_layer, OUTPUT="LOADED", **zones)
    fitted = ta.tessellate(city_trips, min_people=5, max_radius=500)
    assert {layer["name"]: (layer["features"], layer["by"]) for layer in qgis.layers()} == {
        "Characteristic points (private)": (len(ta.characteristic_points(city_trips)), "kind"),
        "Cells (private)": (len(fitted), "people"),
        "Generalized trips (private)": (len(city_trips), None),
    }
    expected = ta.generalize(city_trips, fitted).to_geodataframe()["cells"]
    assert (gpd.read_file(trips["results"]["OUTPUT"])["cells"] == expected).mean() > 0.95


def test_a_table_is_anonymized_checked_and_linked(qgis, people, tmp_path):
    roles = {"QUASI": ["sex", "born"], "SENSITIVE": ["illness"]}
    options = {"K": 5, "QUASI_GEOMETRY": True, "OUTPUT": "LOADED"}
    made = succeed(qgis, "tableanonymize", INPUT=people, **roles, **options)["results"]
    assert list(gpd.read_file(made["OUTPUT"])) == ["sex", "born", "illness", "area", "geometry"]
    (layer,) = qgis.layers()
    assert (layer["name"], bool(layer["classes"])) == ("Anonymized table", True)
    assert "CONFIDENTIAL" in Path(made["REPORT"]).read_text()

    assert succeed(qgis, "tablecheck", INPUT=made["OUTPUT"], K=5, QUASI="sex,born,area")["results"][
        "PASSED"
    ]
    raw = succeed(qgis, "tablecheck", INPUT=people, K=5, OUTPUT=tmp_path / "faults.csv", **roles)
    assert (raw["results"]["PASSED"], raw["results"]["K_FOUND"]) == (False, 1)
    assert pd.read_csv(tmp_path / "faults.csv")["quasi_born"][0] not in raw["log"]

    attack = {"REGISTER": people, "QUASI_GEOMETRY": True, "OUTPUT": tmp_path / "found.csv"}
    succeed(qgis, "tablelink", INPUT=made["OUTPUT"], **roles, **attack)
    assert pd.read_csv(tmp_path / "found.csv")["matches"].min() >= 5


def test_table_risk_and_pseudonyms(qgis, people, tmp_path):
    succeed(qgis, "tablerisk", INPUT=people, QUASI="sex;job", OUTPUT=tmp_path / "risk.csv")
    sizes = register().groupby(["sex", "job"])["sex"].transform("size")
    assert pd.read_csv(tmp_path / "risk.csv")["risk"].to_numpy() == pytest.approx(1 / sizes)
    key = {"KEY_FILE": tmp_path / "key", "NEW_KEY": True}
    done = succeed(
        qgis, "tablepseudonymize", INPUT=people, IDENTIFIERS=["name"], OUTPUT="LOADED", **key
    )
    assert gpd.read_file(done["results"]["OUTPUT"])["name"].str.startswith("pseudo_").all()
    assert (tmp_path / "key").read_text().strip() not in json.dumps(done)
    assert "Pseudonymized table (private)" in [layer["name"] for layer in qgis.layers()]


def test_mask(qgis, people, tmp_path):
    ring = {"MIN_DISTANCE": 50, "MAX_DISTANCE": 300, "FIGURES": tmp_path / "k.csv"}
    done = succeed(
        qgis, "mask", INPUT=people, ADDRESSES=people, KEEP=["sex"], OUTPUT="LOADED", **ring
    )
    masked = gpd.read_file(done["results"]["OUTPUT"])
    assert (list(masked), len(masked), masked.crs) == (["sex", "geometry"], 600, 3857)
    assert pd.read_csv(tmp_path / "k.csv")["distance"].between(50, 300).all()
    assert {e["name"] for e in qgis.layers()} == {"Masked points", "Figures by point (private)"}


def test_a_publication_is_made_again_by_its_recipe_and_compared(qgis, city_layer, tmp_path):
    may, june = tmp_path / "may", tmp_path / "june"
    tables = ["links", "places", "od"]
    succeed(qgis, "publish", INPUT=city_layer, K=5, MAX_RADIUS=1_500, TABLES=tables, OUTPUT=may)
    tables = {e["name"]: e for e in qgis.layers() if e["by"] == "count"}
    assert set(tables) == {
        "Moves between places",
        "Trips that begin",
        "Trips that end",
        "Trips between areas",
    }
    assert all(layer["features"] and layer["is_labelled"] for layer in tables.values())
    recipe = may / "private" / "recipe.toml"
    succeed(
        qgis, "publish", INPUT=city_layer, RECIPE=recipe, CELLS_FROM=may / "public", OUTPUT=june
    )
    succeed(qgis, "compare", INPUT=may, LATER=june, OUTPUT=tmp_path / "change")
    assert set(pd.read_csv(tmp_path / "change" / "change.csv")["change"]) == {0}
    assert ta.verify(may).passed


def test_streets_are_matched_and_published(qgis, city_layer, tmp_path):
    ta.synthetic_streets().to_file(tmp_path / "roads.gpkg")
    common = {"INPUT": city_layer, "STREETS": tmp_path / "roads.gpkg", "STREET_ID": "id"}
    succeed(qgis, "publish", **common, K=5, TABLES=["streets"], OUTPUT=tmp_path / "out")
    rows = pd.read_csv(tmp_path / "out" / "public" / "streets.csv")["street_id"].nunique()
    assert rows in [layer["features"] for layer in qgis.layers()]
    succeed(qgis, "stepmatch", **common, OUTPUT="LOADED")
    passages = len(pd.read_csv(tmp_path / "out" / "private" / "streets.csv"))
    assert passages in [layer["features"] for layer in qgis.layers()]


def test_demo(qgis):
    done = succeed(qgis, "demo", PEOPLE=200, OUTPUT="TEMPORARY_OUTPUT")
    results, (fixes,) = done["results"], (e for e in qgis.layers() if "GPS" in e["name"])
    assert "QGIS deletes" in done["log"]
    assert ta.verify(results["OUTPUT"], k=10).passed
    assert fixes["features"] == len(pd.read_csv(results["FIXES"]))


def test_algorithms_chain_in_a_model(qgis, city_layer, tmp_path):
    done = qgis.run_model(city_layer, tmp_path / "out")
    assert done["ok"], done["log"]
    assert "Passed: all promises hold" in done["log"]
