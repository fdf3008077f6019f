import json
import os
import re

import geopandas as gpd
import pandas as pd
import pytest

import trajanon as ta
from tests.support import contents, records_of, sequences


def test_the_layout_and_the_columns(city_release):
    assert sorted(path.as_posix() for path in contents(city_release)) == [
        "private/assessment.html",
        "private/audit.csv",
        "private/links.csv",
        "private/recipe.toml",
        "private/seeds.csv",
        "private/summary.json",
        "public/README.txt",
        "public/atlas.html",
        "public/datapackage.json",
        "public/release.gpkg",
        "public/release.json",
        "public/trajectories.csv",
    ]
    for name, header in {
        "public/trajectories.csv": "slot,cells,count",
        "private/audit.csv": "user_id,trip_id,start,end,slot,original,published,from_cell,to_cell",
        "private/seeds.csv": "cell_id,user_id,lon,lat",
    }.items():
        assert (city_release / name).read_text().splitlines()[0] == header
    for layer, columns in {
        "cells": "cell_id seed_lon seed_lat visits name",
        "trajectories": "slot cells count",
        "flows": "slot from_cell to_cell count jump",
    }.items():
        frame = gpd.read_file(city_release / "public" / "release.gpkg", layer=layer)
        assert list(frame.columns) == [*columns.split(), "geometry"]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_only_the_owner_can_read_the_private_part(city_release):
    private = city_release / "private"
    assert {path.stat().st_mode & 0o077 for path in (private, *private.iterdir())} == {0}


def test_no_id_time_or_name_reaches_the_public_part(city, tmp_path):
    fixes = city.assign(user_id="secret" + city.user_id).rename(columns={"user_id": "secret_col"})
    fixes.to_csv(tmp_path / "secret_file.csv", index=False)
    trips = ta.read_trips(tmp_path / "secret_file.csv", user_column="secret_col")
    ta.anonymize(trips, k=5).write(tmp_path / "secret_out")
    for content in contents(tmp_path / "secret_out" / "public").values():
        assert not re.search(rb"secret|2024-03-", content)


def test_the_coverage_is_rounded(city_release, city_result):
    (coverage,) = json.loads((city_release / "public" / "release.json").read_text())["coverage"]
    summary = city_result.summary
    assert coverage["trips"] == round(summary["read"]["trips"], -2) != summary["read"]["trips"]
    assert coverage["moves_kept"] == round(summary["kept"]["moves_kept"] * 20) / 20


def test_the_audit_keeps_ids_and_offsets_as_given(tmp_path):
    rows = [
        f"{person},2021-06-01T10:0{minute}:00{offset},10.2{minute},50.1,1372662403620000001"
        for person, offset in (("007", "+02:00"), ("70", "Z"), ("=1+1", "-03:30"))
        for minute in (0, 1, 3)
    ]
    (tmp_path / "in.csv").write_text("\n".join(["user_id,timestamp,lon,lat,trip_id", *rows]))
    ta.anonymize(tmp_path / "in.csv", k=3, max_radius=500).write(tmp_path / "out")
    audit = pd.read_csv(tmp_path / "out" / "private" / "audit.csv", dtype=str)
    assert audit.user_id.tolist() == ["007", "70", "'=1+1"]
    assert set(audit.trip_id) == {"1372662403620000001"}
    assert audit.end.tolist() == [f"2021-06-01T10:03:00{o}" for o in ("+02:00", "Z", "-03:30")]


def test_ready_sequences_keep_their_labels_and_get_no_map(tmp_path):
    data = pd.DataFrame(
        {"user_id": list("abcd"), "cells": ['10 Sé,"x" 007 007'] * 2 + ["9 10"] * 2}
    )
    result = ta.anonymize(data, k=2)
    result.write(tmp_path / "out")
    table = pd.read_csv(tmp_path / "out" / "public" / "trajectories.csv")
    assert table.cells.tolist() == ["9 10", '10 Sé,"x" 007 007']
    assert not list(tmp_path.rglob("*.gpkg"))
    assert result.release.flows.from_cell.tolist() == ["007", "9", "10", 'Sé,"x"']
    with pytest.raises(ta.InputError, match="no map"):
        _ = result.release.cells


@pytest.mark.parametrize("label", ["a|b", "=cmd", "+1", "-x", "@x"])
def test_dangerous_labels_are_refused_without_being_quoted(label):
    with pytest.raises(ta.InputError, match="Rename those cells") as refusal:
        ta.read_sequences(pd.DataFrame({"user_id": ["a"], "cells": [f"x {label}"]}))
    assert label not in str(refusal.value)


def test_rows_without_a_person_or_cells_are_counted():
    data = sequences("AB", "AB", "", "AB")
    data.loc[3, "user_id"] = None
    result = ta.anonymize(data, k=2)
    assert records_of(result) == {"AB": 2}
    assert result.summary["dropped"] == {"no person": 1, "no cells": 1}
