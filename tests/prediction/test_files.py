import io
import json
import pickle
import sys
import zipfile
from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
import shapely

import trajanon as ta
from tests.prediction.planted import planted
from trajanon import prediction

STORED = Path(__file__).parent.parent / "released"


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def changed(tmp_path, name, change):
    with (
        zipfile.ZipFile(STORED / "forest-1.model") as old,
        zipfile.ZipFile(tmp_path / "model", "w") as new,
    ):
        for each in old.namelist():
            new.writestr(each, change(old.read(each)) if each == name else old.read(each))
    return tmp_path / "model"


def as_array(change):
    def changing(content):
        np.save(written := io.BytesIO(), change(np.load(io.BytesIO(content))))
        return written.getvalue()

    return changing


@pytest.mark.parametrize("kind", ["max_radius", "grid", "zones"])
def test_a_model_keeps_its_cells(kind, city_trips, tmp_path):
    west = np.arange(-35.2, -34.8, 0.02)
    zones = gpd.GeoDataFrame(geometry=shapely.box(west, 41.8, west + 0.02, 42.2), crs=4326)
    cells = {kind: zones if kind == "zones" else 1_500}
    prediction.train(city_trips, attack="home-work", folds=2, **cells).write(tmp_path / "m")
    found = prediction.explain(tmp_path / "m", city_trips).values
    table = found.pivot(index="user_id", columns="feature", values="value")
    expected = prediction.mobility_features(city_trips, visits="stops", **cells)
    assert table[expected.columns[1:]].to_numpy() == pytest.approx(expected.iloc[:, 1:].to_numpy())


def test_no_code_in_a_file_is_run(tmp_path):
    trap = Trap(tmp_path / "ran")
    (tmp_path / "pickle").write_bytes(pickle.dumps(trap))
    within = changed(tmp_path, "model/left.npy", as_array(lambda _: np.array([trap])))
    for path in (tmp_path / "pickle", within):
        with pytest.raises(ta.InputError, match="damaged"):
            prediction.read_model(path)
    assert not trap.path.exists()


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("model/left.npy", as_array(lambda left: left.clip(max=0))),
        ("model/right.npy", as_array(lambda right: right * 10**6)),
        ("model/feature.npy", as_array(lambda feature: feature + 999)),
        ("population/place.npy", as_array(lambda place: place + 999)),
        ("population/place.npy", as_array(lambda place: place / 1)),
        ("model/value.npy", as_array(lambda value: value * np.nan)),
        ("model.json", lambda content: content.replace(b'"knowledge": 2', b'"knowledge": 0')),
        ("model/value.npy", lambda content: content[:200]),
        ("model.json", lambda content: content.replace(b'"settings"', b'"other"')),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, name, change):
    with pytest.raises(ta.InputError, match="damaged"):
        prediction.read_model(changed(tmp_path, name, change))


def test_a_later_version_is_named(tmp_path):
    later = changed(
        tmp_path, "model.json", lambda c: json.dumps(json.loads(c) | {"format_version": 2})
    )
    with pytest.raises(ta.InputError, match="Upgrade"):
        prediction.read_model(later)


def test_a_missing_extra_is_one_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setitem(sys.modules, "shap", None)
    with pytest.raises(ta.InputError, match=r'"\.\[deep\]"'):
        prediction.read_model(STORED / "lstm-1.model")
    with pytest.raises(ta.InputError, match=r'"\.\[explain\]"'):
        prediction.explain(STORED / "forest-1.model", planted(4, 0, "n"))
