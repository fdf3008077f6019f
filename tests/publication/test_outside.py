"""An end that lies in no cell is outside, and a release must show a move."""

import geopandas as gpd
import pandas as pd
import pytest
import shapely

import trajanon as ta
from tests.support import run, sequences, to_degrees, track
from tests.verification.tampering import AUDIT, faults, first, table
from trajanon import noise

# Where the trips go, in metres east. The two zones span 0 to 1,000 and 1,000 to 2,000.
WAYS = {
    ("outside", "outside"): (-900, 2_900),
    ("outside", "0"): (-900, 500),
    ("1", "outside"): (1_500, 2_900),
    ("0", "1"): (500, 1_500),
}


def zones():
    corners = [to_degrees([west, west + 1_000], [west / 100 - 500, 500]) for west in (0, 1_000)]
    shapes = [shapely.box(lon[0], lat[0], lon[1], lat[1]) for lon, lat in corners]
    shapes[1] = shapes[1].difference(shapes[0])
    return gpd.GeoDataFrame({"code": ["0", "1"]}, geometry=shapes, crs=4326)


def travellers(ways):
    return pd.concat(
        track(f"{a}/{b}/{n}", [(a + (b - a) * step / 5, n) for step in range(6)])
        for a, b in ways
        for n in range(5)
    )


def test_ends_that_lie_in_no_cell_are_outside(tmp_path):
    fixes = travellers([*WAYS.values(), (5_000, 7_000)])
    result = ta.anonymize(fixes, k=5, method="ends", zones=zones())
    release, audit = result.release, result.audit
    assert sorted(release.trajectories.cells) == sorted(map(" ".join, WAYS))
    assert set(zip(audit.from_cell, audit.to_cell, strict=True)) == {*WAYS, ("", "")}
    assert release.flows[["from_cell", "to_cell", "count"]].to_numpy().tolist() == [[0, 1, 5]]
    assert release.cells.visits.tolist() == [5, 5]
    assert result.utility["flow_error"] == 0
    assert result.write(tmp_path / "out")
    assert ta.attack_release(tmp_path / "out")["passed"]
    assert ta.query_release(tmp_path / "out", ["outside", "0"])["people_after"] == 5
    assert ta.plot_release(tmp_path / "out").axes
    table(AUDIT, first("from_cell", "1"))(tmp_path / "out")
    assert "Truth" in faults(tmp_path / "out")


def test_through_traffic_alone_makes_a_release(tmp_path):
    result = ta.anonymize(travellers([(-900, 2_900)]), k=5, method="ends", zones=zones())
    assert result.release.table().to_pylist() == [
        {"slot": "all", "cells": "outside outside", "count": 5}
    ]
    assert result.write(tmp_path / "out")
    assert ta.plot_release(tmp_path / "out").axes


def test_other_methods_audit_the_ends_but_publish_only_cells():
    result = ta.anonymize(travellers([(-900, 2_900)]), k=5, zones=zones())
    assert result.release.trajectories.cells.tolist() == ["0 1"]
    assert set(result.audit.from_cell) == set(result.audit.to_cell) == {"outside"}


def test_noisy_origins_and_destinations_have_an_outside_too(tmp_path):
    settings = {"epsilon": 1e6, "max_per_person": 1, "zone_id": "code"}
    settings["ledger"] = noise.create_ledger(tmp_path / "ledger.json", epsilon=1e7)
    result = noise.od(travellers(WAYS.values()), zones=zones(), **settings)
    counts = result.table.set_index(["from_cell", "to_cell"])["count"]
    assert (len(counts), counts[counts != 0].to_dict()) == (9, dict.fromkeys(WAYS, 5))
    result.write(tmp_path / "od.gpkg")
    assert len(gpd.read_file(tmp_path / "od.gpkg")) == 9
    assert "Outside" in (tmp_path / "od.html").read_text()
    with pytest.raises(ta.InputError, match='code "outside"'):
        noise.od(travellers(WAYS.values()), zones=zones().assign(code=["a", "outside"]), **settings)


@pytest.mark.parametrize("method", ["kam-rec", "links", "ends"])
def test_a_release_that_keeps_no_move_is_refused(tmp_path, method):
    travellers([(500, 1_500)]).to_csv(tmp_path / "a.csv", index=False)
    flags = ("-k", 5, "--grid", 100_000, "--method", method)
    done = run("anonymize", tmp_path / "a.csv", "-o", tmp_path / "out", *flags)
    assert (done.exit_code, done.stdout) == (2, "")
    assert "Lower --grid" in done.stderr
    assert not (tmp_path / "out").exists()


def test_buses_that_run_all_day_are_told_the_method_that_works():
    # Each turns off at a place of its own on every round, so no long route is shared.
    days = [[c for lap in range(9) for c in (*"ABCDEFGH", f"x{bus}{lap}")] for bus in range(6)]
    with pytest.raises(
        ta.InputError, match=r'\. Use `method="kam-split"`, which keeps 7\d% .*Or else'
    ):
        ta.anonymize(sequences(*days), k=5)
    assert ta.anonymize(sequences(*days), k=5, method="kam-split").utility["moves_kept"] > 0.7
