"""A new user's first two months in the real window, from the ZIP and with no Python at hand."""

from pathlib import Path

import geopandas as gpd
import pandas as pd
import pytest

import trajanon as ta
from tests.qgis_plugin.real_qgis import Profile
from tests.support import run

MAY, JUNE = "How we move, May (k = 5)", "How we move, June (k = 5)"


@pytest.fixture(scope="module")
def layers(city_layer, tmp_path_factory):
    folder, fixes = tmp_path_factory.mktemp("layers é"), gpd.read_file(city_layer)
    is_early = fixes["trip_id"].isin(fixes["trip_id"].unique()[::2])
    frames = {"may": fixes[is_early], "june": fixes[~is_early]}
    frames |= {"names": ta.synthetic_districts(), "streets": ta.synthetic_streets()}
    for name, frame in frames.items():
        frame.to_file(folder / f"{name}.gpkg")
    return {name: folder / f"{name}.gpkg" for name in frames}


@pytest.fixture(scope="module")
def guided(archive, layers, mirror, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guide")
    profile = Profile(folder / "profil é", TRAJANON_MICROMAMBA=mirror)
    earlier = profile.folder / "profiles/default/trajanon/environment"
    earlier.mkdir(parents=True)
    (earlier / "pyvenv.cfg").touch()
    job = {"zip": archive, "folder": folder, "k": 5, "zone": "Europe/Lisbon", **layers}
    as_qgis_sets_them = {
        "PYTHONHOME": profile.prefix,
        "PYTHONEXECUTABLE": profile.prefix / "bin/python3",
    }
    return profile, profile.desktop("guided.py", job, PATH=profile.temp, **as_qgis_sets_them)


def test_the_setup_brings_a_python_of_its_own_outside_the_profile(guided):
    profile, report = guided
    assert (report["is_offered"], report["waits_for_consent"]) == (True, True)
    assert [path.name for path in profile.home.iterdir()] == ["environment"]
    assert (profile.home / "environment/bin/python").resolve().is_relative_to(profile.home)
    assert not (profile.folder / "profiles/default/trajanon/environment").exists()


def test_the_pages_say_what_they_found_and_wait_for_what_is_missing(guided, layers):
    _, report = guided
    trips = ta.read_trips(layers["may"])
    assert f"{len(trips):,} trips by {trips.people} different ids" in report["understood"]
    assert (report["person"], report["waits_for_the_unit"]) == ("user_id", True)
    assert report["offered_as_streets"] == ["streets"]
    assert "such as 7,10,16,20" in report["refused_hours"]
    kept = [choice["kept"]["links"] for choice in report["choices"]]
    assert kept[0] > kept[-1]


def test_both_months_equal_those_of_the_command_line(guided, layers, tmp_path):
    _, report = guided
    may, june = tmp_path / "may", tmp_path / "june"
    run(
        "publish", layers["may"], "-o", may, "-k", 5, "--user-column", "user_id",
        "--unit", "person", "--timezone", "Europe/Lisbon", "--names", layers["names"],
        "--streets", layers["streets"], "--title", "How we move", "--period", "May",
    )  # fmt: skip
    again = "--recipe", may / "private/recipe.toml", "--cells-from", may, "--period", "June"
    run("publish", layers["june"], "-o", june, *again)
    for month in (may, june):
        public = Path(report[month.name]["PUBLIC"])
        assert ta.verify(public.parent, k=5).passed
        assert {file.name for file in public.iterdir()} == {
            file.name for file in (month / "public").iterdir()
        }
        for file in (*public.glob("*.csv"), public / "release.json"):
            assert file.read_bytes() == (month / "public" / file.name).read_bytes(), file.name
    change = pd.read_csv(Path(report["june"]["CHANGE"]).with_name("change.csv"))
    assert change["change"].notna().any()


def test_each_month_is_a_group_and_the_raw_layers_are_switched_off(guided):
    _, report = guided
    shown = {group for group, _, is_visible in report["layers_of_may"] if is_visible}
    assert shown == {MAY}
    tables = [name for group, name, _ in report["layers"] if group == MAY]
    assert tables == [name for group, name, _ in report["layers"] if group == JUNE]
    assert {"Streets by volume", "Moves between places", "Trips that begin"} < set(tables)
    assert not any(is_visible for _, name, is_visible in report["layers"] if name == "June")
    assert len(set(report["reports"])) == 5


def test_an_environment_of_another_plugin_is_noticed(guided, city_layer):
    profile, _ = guided
    (profile.home / "environment/library.sha256").write_text("of another plugin")
    done = profile.process("run", "trajanon:inspect", "--", f"INPUT={city_layer}")
    assert "was set up for another version" in done.stderr + done.stdout
