"""Rounding, and the coverage that a release states."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

import trajanon as ta
from tests.products.strategies import small_cities
from tests.support import MORNING, eastward, read, sequences, track
from tests.verification.tampering import AUDIT, RECORDS, faults, first, manifest, table
from trajanon.core.parameters import METHOD
from trajanon.products import protection as rounding


def coverage(result):
    (slot,) = result.release.coverage
    return slot.trips, slot.trips_kept, slot.moves_kept


@given(st.integers(0, 500), st.integers(2, 5))
def test_over_all_draws_a_count_rounds_to_itself(count, base):
    shown = rounding.rounded(np.full(base, count), np.arange(base), base)
    assert shown.sum() == count * base
    assert not (shown % base).any()
    assert np.abs(shown - count).max() < base


@pytest.mark.parametrize(("k", "count"), [(3, 7), (5, 11), (6, 13), (9, 14)])
@pytest.mark.parametrize("method", ["links", "ends"])
def test_published_counts_have_no_bias(k, count, method):
    roads, base = 1_500, min(k, 5)
    cells = np.repeat([f"a{road} b{road}" for road in range(roads)], count)
    trips = pd.DataFrame({"user_id": np.arange(len(cells)), "cells": cells})
    shown = ta.anonymize(trips, k=k, method=method).release.trajectories["count"]
    assert set(shown) == {count // base * base, count // base * base + base}
    assert abs(shown.mean() - count) < 4 * base / 2 / roads**0.5


def test_in_minus_out_does_not_show_who_turned_off():
    rows = [
        (f"{road}/{person}", f"gate{road} fork{road} {'farm' if not person else 'town'}{road}")
        for road in range(300)
        for person in range(8 + road % 5)
    ]
    result = ta.anonymize(pd.DataFrame(rows, columns=["user_id", "cells"]), k=6, method="links")
    flows = result.release.flows.set_index("from_cell")["count"]
    lost = np.array([flows[f"gate{road}"] - flows[f"fork{road}"] for road in range(300)])
    assert {-5, 0, 5} <= set(lost)
    assert lost.mean() == pytest.approx(1, abs=0.6)
    assert result.links.published_count.sum() == flows.sum()


@settings(max_examples=60)
@given(small_cities(), st.sampled_from(METHOD.choices), st.booleans(), st.integers(0, 99))
def test_the_same_rows_in_any_order_give_the_same_release(city, method, by_trip, seed):
    trips, people = [*city[0], *[[8, 9]] * 4], [*city[1], 0, 0, 1, 2]
    rows = sequences(*(list(map(str, trip)) for trip in trips), people=people)
    rows["user_id"] = [name.upper() if at % 3 else name for at, name in enumerate(rows.user_id)]
    rows["time"] = MORNING + pd.to_timedelta(np.arange(len(rows)), unit="h")

    def release(rows):
        given = ta.read_sequences(rows, time_column="time", person_from="trip" if by_trip else None)
        made = ta.anonymize(given, k=3, method=method).release
        return made.table().to_pylist(), made.coverage

    assert release(rows.sample(frac=1, random_state=seed)) == release(rows)


@pytest.mark.parametrize("options", [{}, {"person_from": "trip"}])
def test_shuffled_fixes_are_rounded_alike(city, options):
    results = [
        ta.anonymize(ta.read_trips(rows, **options), k=7, grid=1_000, method="links")
        for rows in (city, city.sample(frac=1, random_state=0))
    ]
    assert results[0].release.table() == results[1].release.table()
    assert results[0].release.coverage == results[1].release.coverage


def test_a_total_hides_the_one_trip_that_is_withheld():
    totals = {
        coverage(ta.anonymize(sequences(*["PQR"] * 22, "XY", people=range(n, n + 23)), k=5))[0]
        for n in range(12)
    }
    assert totals == {20, 25}


def test_what_is_kept_whole_reads_so_and_a_total_is_weighed():
    for count in range(5, 12):
        assert coverage(ta.anonymize(sequences(*["PQR"] * count), k=5))[1:] == (1, 1)
    trips = sequences(*["PQR"] * 100, people=[0] * 91 + list(range(1, 10)))
    assert coverage(ta.anonymize(trips, k=5)) == (10, 0.1, 0.1)


def test_the_shares_are_of_all_trips_also_those_in_no_cell():
    town = [track(f"p{n}", eastward(9, north=n)) for n in range(10)]
    days = (MORNING + pd.Timedelta(days=n) for n in range(30))
    lonely = [track("hermit", eastward(9, north=30_000), start=day) for day in days]
    with pytest.warns(ta.DataWarning, match="30 of the 40 trips lie in no cell"):
        result = ta.anonymize(read(*town, *lonely), k=5, max_radius=300)
    assert coverage(result)[1:] == (0.25, 0.25)


@pytest.fixture
def folder(tmp_path):
    trips = sequences(*["PQR"] * 13, *["QS"] * 6)
    ta.anonymize(trips, k=6, method="links").write(tmp_path / "out", reports=False)
    return tmp_path / "out"


def test_verify_fails_an_exact_count_even_in_public(folder):
    table(RECORDS, first("count", "13"))(folder)
    assert "Rounding: Counts are no multiples of 5" in faults(folder / "public")


def test_verify_fails_a_count_that_was_rounded_the_other_way(folder):
    table(RECORDS, first("count", lambda count: str(25 - int(count))))(folder)
    assert ta.verify(folder / "public")
    assert "Rounding: Counts are not the audit's" in faults(folder)


def test_verify_fails_an_exact_total(folder):
    manifest(lambda content: content["coverage"][0].update(trips=19))(folder)
    assert "Rounding: The coverage" in faults(folder / "public")


@pytest.mark.parametrize("method", METHOD.choices)
def test_verify_fails_a_count_that_one_person_dominates(tmp_path, method):
    ta.anonymize(sequences(*["PQR"] * 9), k=4, method=method).write(tmp_path / "o", reports=False)
    table(AUDIT, lambda rows: rows.replace({"user_id": {"p1": "p0"}}))(tmp_path / "o")
    assert "Weight: Records count one person more often" in faults(tmp_path / "o")


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.assign(true_count="1"),
        lambda rows: rows.assign(published_count=rows.true_count),
        lambda rows: rows[1:],
        lambda rows: pd.concat([rows, rows[:1]]),
    ],
)
def test_verify_checks_the_private_links(folder, change):
    table("private/links.csv", change)(folder)
    assert "links.csv does not follow" in faults(folder)


def test_the_release_states_its_format_and_both_promises(folder):
    assert json.loads((folder / "public" / "release.json").read_text())["format_version"] == 2
    words = " ".join((folder / "public" / "README.txt").read_text().split())
    assert "- Weight: In any record's count, no person counts more often than the third" in words
    assert "- Rounding: Every count and total is rounded at random" in words
