"""The algorithms for noise, in a real QGIS."""

from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest

from tests.qgis_plugin.test_algorithms import succeed
from tests.tabular.samples import register
from trajanon import noise


@pytest.fixture
def table(tmp_path):
    register().to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


def test_a_budget_is_made_spent_and_shown(qgis, city_layer, tmp_path):
    assert (
        "temporary ledger"
        in qgis.run("dpledgercreate", EPSILON=9, OUTPUT="TEMPORARY_OUTPUT")["log"]
    )
    ledger = succeed(qgis, "dpledgercreate", EPSILON=9, OUTPUT=tmp_path / "l.json")["results"][
        "OUTPUT"
    ]
    common = {"INPUT": city_layer, "LEDGER": ledger, "EPSILON": 3, "MAX_PER_PERSON": 8}
    common |= {"GRID": 4_000, "BOUNDS": "-35.12,-34.88,41.9,42.1 [EPSG:4326]", "OUTPUT": "LOADED"}
    for name, symbol in (
        ("dpflows", "ArrowLine"),
        ("dpod", "ArrowLine"),
        ("dpvisits", "SimpleFill"),
    ):
        qgis.clear()
        results = succeed(qgis, name, TIME_SLOTS="0,12", TIMEZONE="UTC", **common)["results"]
        counts, layers = gpd.read_file(results["OUTPUT"]), qgis.layers()
        assert [(e["features"], e["symbol"]) for e in layers] == [(len(counts) / 2, symbol)] * 2
        assert layers[0]["classes"][0][0] == counts["count"][counts["stands_out"]].min()
        assert Path(results["ATLAS"]).is_file()
        assert Path(results["OUTPUT"]).parent == tmp_path, "it has spent budget, so it is kept"
    assert "“Privacy cost (epsilon)” is 3, but only 0" in qgis.run("dpod", **common)["log"]
    assert "Remaining  0" in succeed(qgis, "dpledgershow", INPUT=ledger)["log"]


def test_the_queries_of_a_table(qgis, table, tmp_path):
    noise.create_ledger(tmp_path / "ledger", epsilon=1e9)
    (tmp_path / "plan.json").write_text('[{"query": "count"}]')
    common = {"INPUT": table, "LEDGER": tmp_path / "ledger", "EPSILON": 1e8, "PER_ROW": True}
    income, people = {"COLUMN": "income", "BOUNDS": "0,100000"}, register()
    for name, values, expected in (
        ("dpcount", {"WHERE": "sex=F"}, (people["sex"] == "F").sum()),
        ("dphistogram", {"COLUMN": "job", "CATEGORIES": "a,b"}, (people["job"] == "a").sum()),
        ("dpsum", income, people["income"].sum()),
        ("dpmean", income, people["income"].mean()),
        ("dprelease", {"PLAN": tmp_path / "plan.json"}, 600),
    ):
        succeed(qgis, name, OUTPUT=tmp_path / f"{name}.csv", **common, **values)
        assert pd.read_csv(tmp_path / f"{name}.csv")["value"][0] == pytest.approx(expected)


def test_randomizing_and_estimating(qgis, table, tmp_path):
    answers = {"COLUMN": "sex", "CATEGORIES": "F,M", "EPSILON": 1.0986}
    made = succeed(qgis, "randomizeresponse", INPUT=table, OUTPUT="LOADED", **answers)["results"]
    assert "p = 0.5" in succeed(qgis, "randomizeestimate", INPUT=made["OUTPUT"], **answers)["log"]
    numbers = {"COLUMN": "income", "SPREAD": 20_000}
    made = succeed(qgis, "randomizeadd", INPUT=table, OUTPUT="LOADED", **numbers)["results"]
    succeed(
        qgis, "randomizereconstruct", INPUT=made["OUTPUT"], OUTPUT=tmp_path / "h.csv", **numbers
    )
    assert pd.read_csv(tmp_path / "h.csv")["reconstructed"].sum() == pytest.approx(1)
