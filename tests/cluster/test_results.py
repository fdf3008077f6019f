"""The cluster that trajanon starts for itself gives what memory gives."""

import gzip

import dask.dataframe
import pandas as pd
import psutil
import pytest

import trajanon as ta
from tests.support import assert_same_release, run
from trajanon import noise
from trajanon.cluster.trips import SpreadTrips
from trajanon.io import memory
from trajanon.io.sources import find_sources
from trajanon.noise.contributions import Keys, exact_counts


@pytest.fixture(autouse=True)
def fixes_stay_on_the_workers(monkeypatch, request):
    if "dataframe" not in request.node.name:
        monkeypatch.setattr(SpreadTrips, "gathered", property(lambda _: pytest.fail("gathered")))


@pytest.mark.parametrize(
    ("size", "options"),
    [
        (4_000, {}),
        (25_000, {"max_radius": 500, "method": "kam-split"}),
        (200_000, {"grid": 1_500, "time_slots": "6,12,18", "timezone": "UTC"}),
    ],
)
def test_a_release_is_the_same_for_any_partitioning(on_both, city_file, size, options):
    here, there = on_both(lambda: ta.anonymize(city_file, k=5, **options), size)
    assert_same_release(here, there)
    assert there.summary == here.summary


@pytest.mark.parametrize("attack", ["location-sequence", "home-work"])
def test_risks_are_the_same(on_both, city_file, attack):
    here, there = on_both(lambda: ta.assess_risk(city_file, attack=attack), 20_000)
    pd.testing.assert_frame_equal(here, there)


def test_predicted_levels_are_the_same_also_beyond_the_cells(on_both, city, tmp_path):
    is_east = city["lon"] > city["lon"].median()
    model = ta.prediction.train(city[~is_east], max_radius=300, folds=2)
    city.assign(user_id="new " + city["user_id"]).to_parquet(
        tmp_path / "new.parquet", row_group_size=9_000
    )
    here, there = on_both(
        lambda: ta.prediction.explain(model, tmp_path / "new.parquet").values, 20_000
    )
    pd.testing.assert_frame_equal(here, there)
    assert here["place"].str.startswith("-").any()


def test_the_counts_behind_noise_are_the_same(on_both, city_file, tmp_path, monkeypatch):
    pytest.importorskip("opendp")
    counted = []

    def noting(trips, keys: Keys, options):
        counted.append(exact_counts(trips, keys, options))
        return counted[-1]

    monkeypatch.setattr("trajanon.noise.movement.exact_counts", noting)
    noise.create_ledger(tmp_path / "ledger.json", epsilon=2)
    cells = {"grid": 3_000, "bounds": (-35.1, 41.92, -34.9, 42.08)}
    budget = {"epsilon": 1, "max_per_person": 3, "ledger": tmp_path / "ledger.json"}
    on_both(lambda: noise.flows(city_file, **cells, **budget), 20_000)
    assert counted[0][0].tolist() == counted[1][0].tolist()
    assert counted[0][1]["people_cut"] > 0


def test_a_dask_dataframe_needs_no_block(city, city_result, city_trips):
    frame = dask.dataframe.from_pandas(city, 3)
    assert_same_release(ta.anonymize(frame, k=5, max_radius=500), city_result)
    assert len(ta.read_trips(frame).to_geodataframe()) == len(city_trips)


def test_spilled_data_is_private_and_goes(city, tmp_path):
    (tmp_path / "tmp" / "trajanon-spill-of-a-killed-run" / "data").mkdir(parents=True)
    text = city.to_csv(index=False)
    (tmp_path / "c.csv.gz").write_bytes(
        gzip.compress((text + text.split("\n", 1)[1] * 3).encode(), 1)
    )
    with (
        dask.config.set({"temporary-directory": str(tmp_path / "tmp")}),
        ta.on_dask(memory_limit="500MB"),
    ):
        trips = ta.read_trips(tmp_path / "c.csv.gz")
        (folder,) = (tmp_path / "tmp").iterdir()
        assert folder.stat().st_mode & 0o077 == 0
        assert any(path.stat().st_size > len(text) for path in folder.rglob("*"))
        listening = [c for c in psutil.Process().net_connections() if c.status == "LISTEN"]
        assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
    assert not list((tmp_path / "tmp").iterdir())
    with pytest.raises(ta.ClusterError, match="on_dask block"):
        ta.anonymize(trips, k=5)


@pytest.mark.parametrize("name", ["c.csv", "c.csv.gz", "c.parquet", "c.zip"])
def test_too_large_an_input_is_refused_unread(city, tmp_path, monkeypatch, name):
    path = tmp_path / name
    city.to_parquet(path) if "parquet" in name else city.to_csv(tmp_path / "c.csv", index=False)
    if name.endswith(("gz", "zip")):
        city.to_csv(
            path,
            index=False,
            compression={"method": "zip", "archive_name": "c.csv"} if "zip" in name else "gzip",
        )
    with find_sources([path]) as ((source,), _):
        assert memory.fixes_in(source) == pytest.approx(len(city), rel=0.2)
    monkeypatch.setattr(memory, "of_machine", lambda: len(city) * memory.BYTES_A_FIX // 2)
    monkeypatch.setattr("trajanon.io.movement.read_sheet", lambda *_: pytest.fail("read"))
    done = run("anonymize", path, "-k", 5, "-o", tmp_path / "out")
    assert (done.exit_code, "--engine dask" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--scheduler", "tcp://127.0.0.1:1"], "needs --engine dask"),
        (["--engine", "dask", "--memory-limit", "8"], "such as 8GB"),
        (["--engine", "dask", "--scheduler", "a", "--memory-limit", "1GB"], "each dask worker"),
    ],
)
def test_flags_that_do_not_fit(city_file, flags, message):
    done = run("inspect", city_file, *flags)
    assert (done.exit_code, message in done.stderr) == (2, True)
