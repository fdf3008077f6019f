"""The cluster that trajanon starts for itself gives what memory gives."""

import gzip
import os
import signal
import subprocess
import sys
import threading

import dask.dataframe
import distributed
import numpy as np
import pandas as pd
import psutil
import pytest
import shapely

import trajanon as ta
from tests.support import assert_same_release, run
from trajanon import noise
from trajanon.core.workers import using
from trajanon.io import memory
from trajanon.io.sources import find_sources
from trajanon.noise.contributions import exact_counts
from trajanon.prediction import mobility_features

# A test run in the background would hand down its deafness to these.
HEEDING_SIGNALS = """
import runpy, signal
signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)
runpy.run_module("trajanon", run_name="__main__")
"""


@pytest.fixture(autouse=True)
def fixes_stay_on_the_workers(monkeypatch, request):
    if "dataframe" not in request.node.name:
        monkeypatch.setattr(ta.Trips, "gathered", lambda _: pytest.fail("gathered"))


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

    def noting(trips, keys, *settings):
        counted.append(exact_counts(trips, keys, *settings))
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


def test_the_fixes_of_a_dask_frame_stay_on_the_workers_without_a_block(city):
    frame = dask.dataframe.from_pandas(city, 3)
    for work in (ta.assess_risk, ta.unicity, mobility_features):
        pd.testing.assert_frame_equal(work(frame, grid=800), work(city, grid=800))


@pytest.mark.parametrize("ending", ["SIGTERM", "SIGHUP", "SIGINT"])
def test_a_signal_leaves_no_spilled_data(city_file, tmp_path, ending):
    command = ["anonymize", city_file, "-o", tmp_path / "out", "-k", "5"]
    with subprocess.Popen(
        [sys.executable, "-c", HEEDING_SIGNALS, *command, "--engine", "dask"],
        stderr=subprocess.PIPE, text=True, env={**os.environ, "TMPDIR": str(tmp_path)},
    ) as process:  # fmt: skip
        next(line for line in process.stderr if line.startswith("Cleaning"))
        assert list(tmp_path.glob("trajanon-spill-*"))
        process.send_signal(getattr(signal, ending))
        try:
            process.communicate(timeout=120)
        finally:
            process.kill()
    assert process.returncode == 128 + getattr(signal, ending)
    assert not list(tmp_path.iterdir())


def test_the_main_thread_which_signals_reach_never_waits_inside_dask(
    on_both, city_file, monkeypatch
):
    threads, wait = set(), distributed.utils.sync

    def noting(*arguments, **options):
        threads.add(threading.current_thread())
        return wait(*arguments, **options)

    monkeypatch.setattr(distributed.utils, "sync", noting)
    on_both(lambda: ta.read_trips(city_file), 20_000)
    assert threads
    assert threading.main_thread() not in threads


@pytest.mark.parametrize("name", ["list.parquet", "wkt.parquet", "wkb.parquet", "hex.csv"])
def test_the_fixes_of_lines_are_counted(tmp_path, name):
    vertices = 10 + np.random.default_rng(0).random((300, 50, 2))
    lines = shapely.linestrings(vertices)
    column = {
        "list": [str(line.tolist()) for line in vertices],
        "wkt": shapely.to_wkt(lines),
        "wkb": shapely.to_wkb(lines),
        "hex": shapely.to_wkb(lines, hex=True),
    }[name.split(".")[0]]
    table = pd.DataFrame({"line": column, "note": [f"{n} {'words ' * 900}" for n in range(300)]})
    table.to_csv(tmp_path / name) if "csv" in name else table.to_parquet(tmp_path / name)
    with find_sources([tmp_path / name]) as ((source,), _):
        assert memory.fixes_in(source) == pytest.approx(300 * 50, rel=0.2)


def test_too_many_trips_for_this_machine_are_announced(own_cluster, city_file, monkeypatch):
    monkeypatch.setattr("trajanon.io.memory.of_machine", lambda: 1_000)
    with using(own_cluster), pytest.warns(ta.DataWarning, match="whatever the cluster"):
        ta.anonymize(city_file, k=5)


def test_spilled_data_is_private_and_goes(city, tmp_path, monkeypatch):
    monkeypatch.setattr("trajanon.io.on_workers.outlines.FIXES_AT_ONCE", len(city))
    (tmp_path / "tmp" / "trajanon-spill-of-a-killed-run" / "data").mkdir(parents=True)
    text = city.to_csv(index=False)
    (tmp_path / "c.csv.gz").write_bytes(
        gzip.compress((text + text.split("\n", 1)[1] * 3).encode(), 1)
    )
    with (
        dask.config.set({"temporary-directory": str(tmp_path / "tmp")}),
        ta.on_dask(memory_limit="1GB"),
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


@pytest.mark.parametrize("method", ["kam-rec", "links", "ends"])
def test_twins_in_any_chunks_are_one_person(on_both, city, tmp_path, method):
    person, trip = pd.factorize(city.user_id)[0], pd.factorize(city.trip_id)[0]
    spellings = np.array(["{}", "00{}", "{}.0"])[trip % 3]
    ids = [spelling.format(n) for spelling, n in zip(spellings, person, strict=True)]
    city.assign(user_id=ids).to_csv(tmp_path / "a.csv", index=False)
    options = {"k": 5, "max_radius": 1_500, "method": method}
    here, there = on_both(lambda: ta.anonymize(tmp_path / "a.csv", **options), 9_000)
    assert_same_release(here, there)
    pd.testing.assert_frame_equal(here.audit, there.audit)
    assert there.summary == here.summary
    assert there.summary["read"]["people"] == city.user_id.nunique()


def test_a_column_of_trips_and_an_erasing_default_are_refused_alike(on_both, city, tmp_path):
    city.rename(columns={"trip_id": "ref"}).to_csv(tmp_path / "a.csv", index=False)
    city.assign(lat=city.lat + np.arange(len(city)) % 4 // 3).to_csv(
        tmp_path / "b.csv", index=False
    )

    def refusals():
        with pytest.raises(ta.InputError, match="belong to only") as of_ids:
            ta.read_trips(tmp_path / "a.csv", user_column="ref")
        with pytest.raises(ta.InputError, match="impossible jump") as of_jumps:
            ta.anonymize(tmp_path / "b.csv", k=5, grid=1_000)
        return str(of_ids.value), str(of_jumps.value)

    here, there = on_both(refusals, 9_000)
    assert here == there


def test_second_ids_are_found_across_partitions(on_both, city, tmp_path):
    own = city[city.user_id == city.user_id.iloc[0]]
    again = own.assign(user_id="zz", timestamp=own.timestamp + pd.Timedelta(days=30))
    pd.concat([city, own[:40].assign(user_id="zz"), again[80:]]).to_csv(
        tmp_path / "a.csv", index=False
    )
    here, there = on_both(lambda: ta.anonymize(tmp_path / "a.csv", k=5, grid=1_000), 9_000)
    assert here.summary["dropped"]["under a second id"] > 0
    assert there.summary == here.summary
