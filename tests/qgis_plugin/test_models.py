"""The algorithms for prediction and audits, in a real QGIS."""

from pathlib import Path

import pandas as pd
import pytest

from tests.qgis_plugin.test_algorithms import succeed
from tests.tabular.samples import register
from trajanon import prediction

STORED = Path(__file__).parent.parent / "released"


def test_a_model_is_trained_applied_and_explained(qgis, city_layer, city_trips, tmp_path):
    succeed(qgis, "predictfeatures", INPUT=city_layer, OUTPUT=tmp_path / "features.csv")
    assert "radius_of_gyration" in pd.read_csv(tmp_path / "features.csv")
    done = succeed(qgis, "predicttrain", INPUT=city_layer, GRID=3_000, OUTPUT=tmp_path / "m.model")
    assert "Weighted F" in done["log"]
    common = {"MODEL": done["results"]["OUTPUT"], "INPUT": city_layer, "POPULATION": "input"}
    succeed(qgis, "predictapply", OUTPUT=tmp_path / "levels.csv", **common)
    expected = prediction.apply(tmp_path / "m.model", city_trips, population="input")
    assert pd.read_csv(tmp_path / "levels.csv")["level"].equals(expected["level"])
    qgis.clear()
    results = succeed(qgis, "predictexplain", OUTPUT="LOADED", PLOT=tmp_path / "p.png", **common)
    assert [layer["name"] for layer in qgis.layers()] == ["SHAP values (private)"]
    assert Path(results["results"]["PLOT"]).is_file()


def test_the_places_of_an_lstm_arrive_styled(qgis, city_layer):
    pytest.importorskip("torch", reason="the extra deep is not installed")
    qgis.clear()
    model = {"MODEL": STORED / "lstm-1.model", "POPULATION": "input", "GRID": 5_000}
    succeed(qgis, "predictexplain", INPUT=city_layer, OUTPUT="LOADED", **model)
    (layer,) = qgis.layers()
    assert (layer["symbol"], len(layer["classes"])) == ("SimpleMarker", 5)


def test_the_audits(qgis, tmp_path):
    register().to_csv(tmp_path / "table.csv", index=False)
    common = {"INPUT": tmp_path / "table.csv", "TARGET": "sex", "MODEL": "tree"}
    common |= {"FEATURES": ["income", "job"]}
    succeed(qgis, "modelauditmembership", SHADOWS=8, OUTPUT=tmp_path / "rows.csv", **common)
    assert pd.read_csv(tmp_path / "rows.csv")["member"].sum() == 300
    done = succeed(
        qgis, "modelauditattribute", PUBLIC=["income", "job"], OUTPUT=tmp_path / "g.csv", **common
    )
    assert "helps the adversary" in done["log"]
