import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from tests.naive import tables as naive
from tests.tabular.samples import HIERARCHIES, TREES, patients, register, small_tables
from trajanon import DataWarning, tabular


@settings(max_examples=60)
@given(table=small_tables(), most=st.integers(1, 4), by_person=st.booleans())
def test_a_rows_risk_is_the_worst_over_all_subsets(table, most, by_person):
    quasi = ["a", "b", "c", "s"]
    risks = tabular.assess_risk(
        table, quasi=quasi, knowledge=most, user_column="who" if by_person else None
    )
    rows, people = table[quasi].to_numpy().tolist(), table["who"] if by_person else table.index
    for size in range(1, most + 1):
        assert risks[f"risk_{size}"].tolist() == naive.row_risks(rows, people, size)
    for row, (known, risk) in enumerate(zip(risks["known"], risks["risk"], strict=True)):
        columns = known.split(", ")
        alike = (table[columns] == table.loc[row, columns]).all(axis=1)
        assert risk == 1 / len(set(people[alike]))


def test_the_governor_is_found_until_the_table_is_anonymized():
    voters = pd.DataFrame({"name": ["governor", "other"], "year": [1950, 1971], "zip": "300111"})
    attack = {"quasi": "born,zip", "other_quasi": "year,zip", "sensitive": "illness"}
    found = tabular.link(patients().drop(columns="name"), voters, identifiers="name", **attack)
    assert found.iloc[0].tolist() == [1, 1, 1.0, 0, 3, "governor", "heart attack"]
    assert found.iloc[1][["matches", "probability"]].tolist() == [0, 0]

    safe = tabular.anonymize(patients(), k=3, quasi="born,zip", sensitive="illness", method="local")
    found = tabular.link(safe.table, voters, **attack).iloc[0]
    assert found["matches"] == 3
    assert pd.isna(found["illness"])
    assert pd.isna(found["matched_row"])


@pytest.mark.parametrize(
    ("label", "inside", "outside"),
    [
        ("[1950-1955]", 1955, 1956), ("[1960-1956]", 1956, 1955), ("20-29", 29, 30),
        ("[20, 30)", 20, 30), ("[20, 30[", 29, 30), ("65+", 65, 64), ("<18", 17, 18),
        ("30011*", "300119", "300120"), ("Male", "male", "female"), ("7", "7.0", "8"),
        ("1950-02-**", "28.2.1950", "1.3.1950"), ("[1950, 1960)", "1959-12-31", "1960-01-01"),
    ],
)  # fmt: skip
def test_generalized_labels_are_understood(label, inside, outside):
    found = tabular.link(
        pd.DataFrame({"v": [label]}), pd.DataFrame({"v": [inside, outside]}), quasi="v"
    )
    assert found["matches"].tolist() == [1, 0]


@settings(max_examples=40)
@given(table=small_tables(), by_person=st.booleans())
def test_matches_are_the_rows_whose_labels_all_cover_the_person(table, by_person):
    level = [(row * 7 + at) % 3 for at in range(2) for row in range(len(table))]
    published = table.assign(
        a=[TREES["a"][v][up] for v, up in zip(table["a"], level, strict=False)],
        b=[TREES["b"][v][up] for v, up in zip(table["b"], level[len(table) :], strict=True)],
    )
    found = tabular.link(
        published, table, quasi="a,b,c", sensitive="s", hierarchies=HIERARCHIES,
        user_column="who" if by_person else None,
    )  # fmt: skip
    for row, person in table.iterrows():
        fits = pd.concat([published[n].isin(TREES[n][person[n]]) for n in TREES], axis=1)
        matches = published[fits.all(axis=1)]
        assert found["matches"][row] == (matches["who"].nunique() if by_person else len(matches))
        values = set(matches["s"])
        assert found["s"].fillna("")[row] == (values.pop() if len(values) == 1 else "")


@pytest.mark.parametrize("method", ["optimal", "local"])
def test_everyone_finds_their_own_crowd_under_built_hierarchies(method):
    people, quasi = register(), "sex,born,zip,income,job"
    published = tabular.anonymize(people, k=4, quasi=quasi, method=method, max_suppressed=0).table
    assert tabular.link(published, people, quasi=quasi)["matches"].min() >= 4


def test_labels_that_fit_nothing_do_not_pass_for_safety():
    with pytest.warns(DataWarning, match='labels of "v" fit no value'):
        tabular.link(pd.DataFrame({"v": ["Asia"]}), pd.DataFrame({"v": ["Laos"]}), quasi="v")
