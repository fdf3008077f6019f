"""Processing's own dialogs, in the real window."""

import sys

import geopandas as gpd
import shapely

import trajanon as ta
from tests.qgis_plugin.real_qgis import Profile


def test_from_advice_to_a_printed_map_and_a_batch(archive, city_layer, tmp_path):
    profile = Profile(tmp_path / "profil é", TRAJANON_PYTHON=sys.executable)
    job = {"zip": archive, "folder": tmp_path, "layer": city_layer}
    report = profile.desktop("in_dialogs.py", job)
    guesses = report["guesses"]
    assert f"with k = {guesses.pop('K')}," in report["tradeoff"]
    assert guesses == {"USER_COLUMN": "user_id", "TIME_COLUMN": "timestamp", "MAX_RADIUS": 900}
    assert report["offered"] == ["GPS [EPSG:4326]"]
    assert report["choice_after_selecting"] == "trip_id"

    (release,) = profile.documents.iterdir()
    assert ta.verify(release, k=5).passed
    shown = [name for _, name, is_visible in report["layers"] if is_visible]
    assert ("Moves" in shown, "GPS" in shown) == (True, False)
    cells = shapely.box(*gpd.read_file(release / "public/release.gpkg", layer="cells").total_bounds)
    assert shapely.from_wkt(report["extent"]).area < 3 * cells.area
    assert report["release_guess"] == str(release)
    assert (tmp_path / "map.pdf").read_bytes().startswith(b"%PDF")

    assert "Traceback" not in report["batch"]
    assert "failed" not in report["batch"]
    assert all(ta.verify(tmp_path / name, k=5).passed for name in "ab")
    assert len(set(report["reports"])) == len(report["reports"]) == 7
    assert report["unloaded"]
