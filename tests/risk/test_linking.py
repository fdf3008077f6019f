"""Attacks on a release."""

import json
import shutil

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings, strategies as st

import trajanon as ta
from tests.naive import attacks as naive
from tests.support import run, sequences, shared
from trajanon.publication.stored import publication_of

EXAMPLE = sequences(*["ABCDEFG"] * 3, *["ADEF"] * 3, "CHL", "DEJFG", "DECHL")


@st.composite
def trips(draw):
    original = draw(st.text("ABCD", max_size=6))
    kept = "".join(cell for cell in original if draw(st.booleans()) or draw(st.booleans()))
    cut = draw(st.integers(0, len(kept)))
    records = [part for part in (kept[:cut], kept[cut:]) if part]
    return draw(st.sampled_from("pqrs")), draw(st.sampled_from(["am", "pm"])), original, records


@settings(max_examples=100)
@given(st.lists(trips(), min_size=1, max_size=9), st.integers(1, 4))
def test_probabilities_are_those_of_brute_force(given_trips, known):
    given_trips = [*given_trips, ("p", "am", "AB", ["AB"])]
    person, slot, original, records = zip(*given_trips, strict=True)
    texts = {
        "original": [" ".join(cells) for cells in original],
        "published": ["|".join(map(" ".join, parts)) for parts in records],
    }
    publication, rows = publication_of(pa.table({"person": person, "slot": slot, **texts}))
    for found, published in ((publication.before(known), False), (publication.after(known), True)):
        expected = [naive.linking(given_trips, given_trips[row], known, published) for row in rows]
        assert found.tolist() == expected
    expected = [naive.skipped_cell(given_trips, given_trips[row]) for row in rows]
    assert publication.by_skipped_cell().tolist() == expected


@pytest.fixture(scope="module")
def weak(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weak") / "out"
    ta.anonymize(EXAMPLE, k=2, allow_small_counts=True).write(folder)
    return folder


def test_the_one_record_that_skips_a_cell_is_not_always_alone(weak):
    # DEJFG became DEFG, and six others go from E to F.
    assert ta.attack_release(weak)["by_trip"].after_skip.tolist() == [0] * 7 + [1 / 7, 0]


def test_a_small_count_betrays_the_owner_of_a_skipped_cell(tmp_path):
    trips = sequences(*["ABCDEF"] * 3, "ABCxEF")
    ta.anonymize(trips, k=3, allow_small_counts=True).write(tmp_path / "out")
    found = ta.attack_release(tmp_path / "out", knowledge=2)["by_trip"]
    assert found.after_skip.tolist() == [0, 0, 0, 1]
    assert found.before_2.tolist() == [1 / 3] * 3 + [1]
    assert found.after_2.tolist() == [1 / 3] * 3 + [1 / 4]
    done = run("attack", tmp_path / "out")
    assert (done.exit_code, "singles out 1" in done.stdout) == (1, True)


def test_no_trip_of_a_city_is_over_one_in_k(city_release, tmp_path):
    done = run("attack", city_release, "--knowledge", "1,2,4,9", "-o", tmp_path / "a.csv", "--json")
    assert done.exit_code == 0
    table = pd.read_csv(tmp_path / "a.csv")
    for row in json.loads(done.stdout)["linking"]:
        assert 0 < row["after"]["highest"] <= 1 / 5
        assert row["after"]["highest"] == pytest.approx(table[f"after_{row['knowledge']}"].max())
        assert sum(count for _, count in row["before"]["trips_by_probability"]) == len(table)
    assert table.before_4.max() == 1
    assert table.after_skip.max() <= 1 / 5


@pytest.mark.parametrize("city", ["porto", "san_francisco"])
def test_real_taxis_are_all_at_or_under_one_in_16(city, tmp_path):
    ta.anonymize(shared(f"data/sequences/{city}.csv.gz"), k=16).write(tmp_path / "out")
    found = ta.attack_release(tmp_path / "out")["by_trip"]
    assert found.filter(like="after").max().max() <= 1 / 16 < found.before_4.median()


def test_the_attack_fails_a_release_that_breaks_the_promise(weak, tmp_path):
    shutil.copytree(weak, tmp_path / "out")
    audit = tmp_path / "out" / "private" / "audit.csv"
    audit.write_text(audit.read_text().replace(",D E F G,", ",D E J F G,"))
    assert "is not what private/audit.csv says" in run("attack", tmp_path / "out").stderr
    table = tmp_path / "out" / "public" / "trajectories.csv"
    table.write_text(table.read_text().replace(",D E F G,", ",D E J F G,"))
    done = run("attack", tmp_path / "out")
    assert (done.exit_code, "FAILED" in done.stdout) == (1, True)


def test_a_query_tells_the_rest_of_the_route(weak):
    found = ta.query_release(weak, ["A", "F"])
    assert (found["trips"], found["records"], found["probability_after"]) == (6, 2, 1 / 6)
    assert found["certain_cells"] == ["D", "E"]
    assert found["likely_cells"] == [{"cell": cell, "share": 0.5} for cell in "BCG"]
    found = ta.query_release(weak, "E J")
    assert (found["trips"], found["probability_after"], found["probability_before"]) == (0, 0, 1)
    assert "has no map" in run("query", weak, "-8.6,41.1").stderr
    assert "No such option" in run("query", weak, "A", "--jsno").stderr


def test_a_query_needs_only_the_public_part_and_takes_positions(city_result, city_release):
    release = city_result.release
    cells = release.trajectories.cells[release.trajectories["count"].idxmax()].split()
    seeds = release.cells.loc[[int(cells[0]), int(cells[-1])]]
    positions = [f"{seed.seed_lon},{seed.seed_lat}" for seed in seeds.itertuples()]
    found = json.loads(run("query", city_release / "public", *positions, "--json").stdout)
    assert (found["cells"], found["people_after"]) == ([cells[0], cells[-1]], None)
    assert found["trips"] >= release.trajectories["count"].max()
    assert "lies in none" in run("query", city_release, "-70.5,-3.25").stderr
    assert "private/audit.csv" in run("attack", city_release / "public").stderr


@pytest.mark.parametrize("name", ["private/audit.csv", "public/risk.csv", "risk.csv"])
def test_the_attack_writes_nothing_into_a_release(weak, name):
    assert "within a release" in run("attack", weak, "-o", weak / name, "--overwrite").stderr
    assert ta.verify(weak).passed
