"""A real `dask scheduler` and two `dask worker` processes, on loopback."""

import json
import signal
import subprocess
import sys
import time
from collections.abc import Sized
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from distributed import Client

import trajanon as ta
from tests.support import assert_same_release, contents, run
from trajanon.core import cluster as tasks
from trajanon.io.on_workers import outlines
from trajanon.products.population import Material
from trajanon.streets.matching import Passages
from trajanon.trips.tracks import Tracks

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
FLAGS = ("-k", 5, "--max-radius", 500)


@contextmanager
def real_cluster(folder):
    def start(*arguments):
        with (folder / f"{len(started)}.log").open("w") as log:
            command = [sys.executable, "-m", "dask", *map(str, arguments), *LOOPBACK]
            started.append(subprocess.Popen(command, stdout=log, stderr=log, cwd=folder))
        return started[-1]

    def add_worker():
        return start("worker", address, "--nthreads", 1, "--no-nanny", "--local-directory", folder)

    started, about = [], folder / "scheduler.json"
    try:
        scheduler = start("scheduler", "--port", 0, "--scheduler-file", about)
        while not (about.exists() and about.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.1)
        address = json.loads(about.read_text())["address"]
        workers = [add_worker(), add_worker()]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(
            address=address, scheduler=scheduler, workers=workers, add_worker=add_worker,
            folder=folder,
        )  # fmt: skip
    finally:
        for process in started:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, city_result):
    with real_cluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


@pytest.fixture(scope="module")
def scattered(city, tmp_path_factory):
    """Every person's fixes lie in all of 25 files, in no order."""
    folder = tmp_path_factory.mktemp("scattered")
    for number, rows in enumerate(
        np.array_split(np.random.default_rng(0).permutation(len(city)), 25)
    ):
        part = city.iloc[rows]
        part.to_parquet(folder / f"{number}.pq") if number % 2 else part.to_csv(
            folder / f"{number}.csv", index=False
        )
    return folder


@pytest.fixture(autouse=True)
def small_partitions(monkeypatch):
    monkeypatch.setattr(outlines, "FIXES_AT_ONCE", 10_000)


def test_the_public_files_are_identical(cluster, scattered, city_file, tmp_path):
    on_dask = ("--engine", "dask", "--scheduler", cluster.address)
    slots = ("--time-slots", "6,12,18", "--timezone", "UTC")
    for name, source, flags in (("here", city_file, ()), ("there", scattered, on_dask)):
        done = run("anonymize", source, "-o", tmp_path / name, *FLAGS, *slots, *flags)
        assert done.exit_code == 0, done.stderr
    here, there = (contents(tmp_path / name / "public") for name in ("here", "there"))
    assert len(here) == 6
    assert there == here
    attacks = [run("attack", tmp_path / "here", "--json", *flags).stdout for flags in ((), on_dask)]
    assert json.loads(attacks[0]) == json.loads(attacks[1])


def test_the_recovery_and_the_attacks_run_on_the_workers(cluster, city_trips):
    def work():
        return (
            ta.anonymize(city_trips, k=5, grid=800, allow_small_counts=True).release.trajectories,
            ta.assess_risk(city_trips, attack="location", grid=800),
            ta.assess_risk(city_trips, attack="proportion", grid=800),
            ta.unicity(city_trips, grid=800),
        )

    with Client(cluster.address, set_as_default=False) as client:
        with ta.on_dask(client):
            there = work()
        done = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.task_prefixes))
    assert {"search_share", "match_share", "count_all", "search_group", "crowds_of_share"} <= set(
        done
    )
    for first, second in zip(work(), there, strict=True):
        pd.testing.assert_frame_equal(first, second)


def test_a_refusal_leaves_no_data_in_the_logs(cluster, city, tmp_path):
    text = city[:5_000].assign(user_id="Secretperson").to_csv(index=False)
    (tmp_path / "c.csv").write_text(text + "Secretperson,1\n" + text)
    done = run("inspect", tmp_path / "c.csv", "--engine", "dask", "--scheduler", cluster.address)
    assert (done.exit_code, "line 5,002," in done.stderr) == (2, True)
    assert not any("Secretperson" in log.read_text() for log in cluster.folder.glob("*.log"))


@pytest.mark.parametrize("stage", ["Cleaning trips", "Fitting cells"])
def test_a_killed_worker_changes_nothing(cluster, scattered, city_result, stage):
    victim = cluster.workers.pop(0)

    def kill(name, done):
        if name == stage and (done > 0 or stage == "Fitting cells"):
            victim.kill()

    with ta.on_dask(cluster.address):
        result = ta.anonymize(scattered, k=5, max_radius=500, progress=kill)
    assert victim.poll() is not None
    assert_same_release(result, city_result)
    cluster.workers.append(cluster.add_worker())
    with Client(cluster.address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)


TABLES = {"k": 5, "max_radius": 500, "timezone": "UTC", "time_slots": [6, 12, 18]}
TABLES |= {"tables": ["links", "places", "od", "profiles", "streets"]}


@pytest.fixture(scope="module")
def tables_of_one_machine(city_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables") / "here"
    ta.publish(city_file, **TABLES, streets=ta.synthetic_streets()).write(folder)
    return contents(folder / "public")


@pytest.mark.parametrize("stage", ["Counting links", "Writing"])
def test_tables_are_made_on_the_workers_and_outlive_one(
    cluster, scattered, tables_of_one_machine, tmp_path, monkeypatch, stage
):
    victim, fetched = cluster.workers.pop(0), set()
    gather = tasks.Spread.gather

    def noting(parts, *arguments):
        results = gather(parts, *arguments)
        fetched.update(type(each) for each in results if not isinstance(each, Sized) or len(each))
        return results

    def kill(name, _):
        if name == stage:
            victim.kill()

    monkeypatch.setattr(tasks.Spread, "gather", noting)
    with ta.on_dask(cluster.address):
        result = ta.publish(scattered, **TABLES, streets=ta.synthetic_streets(), progress=kill)
        result.write(tmp_path / "there", progress=kill)
        del result
    assert victim.poll() is not None
    cluster.workers.append(cluster.add_worker())
    assert fetched
    assert not fetched & {Material, ta.CellSequences, Tracks, Passages}
    assert contents(tmp_path / "there/public") == tables_of_one_machine
    assert ta.verify(tmp_path / "there").passed
    with Client(cluster.address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)


def test_tables_can_be_written_after_the_block(cluster, scattered, tables_of_one_machine, tmp_path):
    with ta.on_dask(cluster.address):
        result = ta.publish(scattered, **TABLES, streets=ta.synthetic_streets())
    result.write(tmp_path / "there")
    assert contents(tmp_path / "there/public") == tables_of_one_machine
    assert len(result.audit) == result.summary["read"]["trips"]


def test_workers_that_pause_for_good_are_a_clear_error(cluster, scattered, monkeypatch):
    def pause_above(dask_worker, share):
        dask_worker.memory_manager.memory_pause_fraction = share

    monkeypatch.setattr(tasks, "_SECONDS_AT_A_STANDSTILL", 2)
    with Client(cluster.address, set_as_default=False) as client, ta.on_dask(client):
        client.run(pause_above, share=1e-6)
        try:
            with pytest.raises(ta.ClusterError, match="paused for lack of memory"):
                ta.read_trips(scattered)
        finally:
            client.run(pause_above, share=0.8)


@pytest.mark.parametrize(
    ("stage", "ending", "message"),
    [
        ("Cleaning trips", "SIGKILL", "scheduler was lost"),
        ("Assessing the risk", "SIGKILL", "scheduler was lost"),
        ("Cleaning trips", "SIGSTOP", "no longer answers"),
    ],
)
def test_a_lost_scheduler_is_a_clear_error(
    city_file, tmp_path, monkeypatch, stage, ending, message
):
    def kill(name, _):
        if name == stage:
            lost.scheduler.send_signal(getattr(signal, ending))

    monkeypatch.setattr(tasks, "_SECONDS_AT_A_STANDSTILL", 2)
    (tmp_path / "dask").mkdir()
    with (
        real_cluster(tmp_path / "dask") as lost,
        pytest.raises(ta.ClusterError, match=message),
        ta.on_dask(lost.address),
    ):
        ta.anonymize(city_file, k=5, progress=kill).write(tmp_path / "out", progress=kill)
    assert [path.name for path in tmp_path.iterdir()] == ["dask"]
