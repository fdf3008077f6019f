"""Epsilon is for a person, so noise for a row must not pass for that."""

import pandas as pd
import pytest

from trajanon import InputError, noise

VISITS = pd.DataFrame(
    {"visit": range(6), "patient_no": ["4", "04", "4.0", "5", "6", "7"], "cost": 10, "ok": "yes"}
)
COST = {"column": "cost", "bounds": (0, 10)}


@pytest.mark.parametrize("unit", [{"per_row": True}, {"user_column": "visit", "max_per_person": 1}])
@pytest.mark.parametrize(
    ("query", "options"),
    [
        (noise.count, {}), (noise.sum, COST), (noise.mean, COST),
        (noise.histogram, {"column": "ok", "categories": "yes,no"}),
        (noise.release, {"plan": [{"query": "count"}]}),
    ],
)  # fmt: skip
def test_a_repeating_person_is_refused_and_costs_nothing(ledger, query, options, unit):
    with pytest.raises(InputError, match=r'"patient_no" repeat.*`max_per_person`'):
        query(VISITS, epsilon=1, ledger=ledger, **options, **unit)
    assert noise.read_ledger(ledger).spent == 0
    query(VISITS[2:], epsilon=1, ledger=ledger, **options, **unit)


def test_twin_ids_share_one_limit(ledger):
    unit = {"user_column": "patient_no", "max_per_person": 1}
    assert noise.count(VISITS, epsilon=1e8, ledger=ledger, **unit).table["value"].tolist() == [4]


def test_namesakes_do_not_stop_a_query(ledger):
    table = pd.DataFrame({"name": ["Ann Li", "Ann Li", "Bo Wu", "Cy Ng", "Di Ho"]})
    assert noise.count(table, epsilon=1e8, ledger=ledger, per_row=True).table["value"][0] == 5


def test_the_rows_of_one_person_are_not_randomized_apart(ledger):
    with pytest.raises(InputError, match="keep one row for each"):
        noise.randomized_response(
            VISITS, column="ok", categories="yes,no", epsilon=1, ledger=ledger
        )
    with pytest.raises(InputError, match="keep one row for each"):
        noise.add_noise(VISITS, column="cost", spread=5)
    assert noise.read_ledger(ledger).spent == 0
