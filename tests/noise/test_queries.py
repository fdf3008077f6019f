import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from tests.support import run
from trajanon import InputError, noise
from trajanon.io.tables.table import open_table
from trajanon.noise import laplace
from trajanon.noise.answers import Question, prepare
from trajanon.noise.rows import Rows, Unit

TABLE = pd.DataFrame(
    {"who": list("aaabcd"), "age": [10, 10, 10, 70, 300, None], "sex": list("FFFMM?")}
)


def values(query, ledger, **options):
    return query(TABLE, epsilon=1e8, ledger=ledger, **options).table["value"].tolist()


def test_the_answers_without_noise(ledger):
    rows, people = {"per_row": True}, {"user_column": "who", "max_per_person": 2}
    age = {"column": "age", "bounds": (0, 100)}
    assert values(noise.count, ledger, **rows) == [6]
    assert values(noise.count, ledger, **people) == [5]
    assert values(noise.count, ledger, where="sex!=F,age>=70,age<300", **rows) == [1]
    assert values(noise.histogram, ledger, column="sex", categories="M,F,X", **people) == [2, 2, 0]
    assert values(noise.histogram, ledger, column="age", bins="0,70,120", **rows) == [3, 1]
    assert values(noise.sum, ledger, **age, **rows) == pytest.approx([200], abs=0.01)
    assert values(noise.mean, ledger, **age, **people) == pytest.approx([47.5], abs=0.01)


@settings(max_examples=80)
@given(
    rows=st.lists(
        st.tuples(st.sampled_from("abc"), st.sampled_from([-1e30, -3, 0.1, 7, 1e9, np.nan])),
        min_size=1,
    ),
    query=st.sampled_from(["count", "histogram", "sum", "mean"]),
    most=st.integers(1, 3),
)
def test_one_person_moves_no_query_by_more_than_its_sensitivity(rows, query, most):
    asked = {"query": query, "column": "v", "bounds": (-2, 9), "where": ["v>-5"]}
    asked |= {"bins": (-9, 1, 1e10), "categories": None}

    def parts(people):
        table = pd.DataFrame(
            [("z", 1.0), *(row for row in rows if row[0] in people)], columns=["id", "v"]
        )
        return prepare(
            Rows(open_table(table), Unit("id", most, per_row=False)), Question(**asked)
        ).parts

    for whole, fewer in zip(parts("abc"), parts("bc"), strict=True):
        assert np.abs(whole.exact - fewer.exact).sum() <= whole.sensitivity


def test_a_release_pays_for_every_part_once(ledger, monkeypatch):
    costs, real = [], laplace.Laplace.__init__

    def noting(self, sensitivity, epsilon):
        costs.append(float(epsilon))
        real(self, sensitivity, epsilon)

    monkeypatch.setattr(laplace.Laplace, "__init__", noting)
    plan = [{"query": "count"}, {"query": "mean", "column": "age", "bounds": [0, 100]}]
    result = noise.release(TABLE, plan=plan, epsilon=1, per_row=True, ledger=ledger)
    assert (costs, noise.read_ledger(ledger).spent) == ([0.5, 0.25, 0.25], 1)
    assert result.table["query"].tolist() == ["count", "mean"]


def test_the_margins_of_sums_and_means_cover(ledger):
    table = pd.DataFrame({"v": np.arange(1_000) % 80})
    for query, truth, most in (("sum", table["v"].sum(), 0.995), ("mean", table["v"].mean(), 1)):
        plan = [{"query": query, "column": "v", "bounds": [0, 100]}] * 600
        found = noise.release(table, plan=plan, epsilon=600, per_row=True, ledger=ledger).table
        # False alarms: under one in a million.
        assert 0.9 < ((found["value"] - truth).abs() <= found["margin"]).mean() <= most
        assert found["margin"].max() < 0.03 * truth


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("sum --column age --per-row", "--bounds"),
        ("sum --column age --per-row --bounds 9,1", "lowest and then"),
        ("sum --column age --per-row --bounds 0,inf", "--bounds"),
        ("sum --column sex --per-row --bounds 0,1", "no column of numbers"),
        ("histogram --column sex --per-row", "--categories or --bins"),
        ("count", "whom the noise protects"),
        ("count --user-column who", "whom the noise protects"),
        ("count --per-row --where age", "Write each of --where"),
        ("count --per-row --where height=3", "no such column"),
        ("release --per-row --plan plan.json -o out.csv", "entry 2 of --plan, bounds"),
    ],
)
def test_an_incomplete_query_is_refused_and_costs_nothing(ledger, monkeypatch, arguments, message):
    monkeypatch.chdir(ledger.parent)
    TABLE.to_csv("t.csv", index=False)
    ledger.with_name("plan.json").write_text(
        '[{"query": "count"}, {"query": "sum", "column": "age"}]'
    )
    done = run("dp", *arguments.split(), "t.csv", "--epsilon", 1, "--ledger", ledger)
    assert (done.exit_code, noise.read_ledger(ledger).spent) == (2, 0)
    assert message in done.stderr


def test_the_command_writes_what_it_shows(ledger, tmp_path):
    TABLE.to_csv(tmp_path / "t.csv", index=False)
    done = run(
        "dp", "histogram", tmp_path / "t.csv", "--column", "sex", "--categories", "F,M,=X",
        "--per-row", "--epsilon", 0.1, "--ledger", ledger, "-o", tmp_path / "out.csv", "--json",
    )  # fmt: skip
    written = pd.read_csv(tmp_path / "out.csv")
    assert written["value"].tolist() == [a["value"] for a in json.loads(done.stdout)["answers"]]
    assert written["group"].tolist() == ["F", "M", "'=X"]
    with pytest.raises(InputError, match="must have only"):
        noise.release(
            TABLE, plan=[{"query": "count", "seed": 1}], epsilon=1, per_row=True, ledger=ledger
        )
