from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from tests.naive import tables as naive
from tests.tabular.samples import (
    ADULT_QUASI,
    HIERARCHIES,
    TREES,
    adult,
    as_rows,
    models,
    register,
    small_tables,
)
from trajanon import DataWarning, InputError, VerificationError, tabular
from trajanon.core.ragged import ordered_keys
from trajanon.tabular import job, local, optimal
from trajanon.tabular.items import detail_kept, number_classes, number_keys


def anonymized(table, **options):
    try:
        return tabular.anonymize(
            table, quasi=list(TREES), sensitive="s", hierarchies=HIERARCHIES, **options
        )
    except InputError:
        return None


@settings(max_examples=200)
@given(table=small_tables(), options=models())
def test_the_search_finds_what_trying_everything_finds(table, options):
    best = naive.best_cost(as_rows(table, TREES, options["user_column"]), TREES.values(), options)
    result = anonymized(table, **options)
    assert (result is None) == (best is None)
    if result is not None:
        assert result.summary[options["metric"]] == pytest.approx(float(best), abs=1e-9)
        assert result.summary["proven_optimal"]


@settings(max_examples=100)
@given(table=small_tables(), options=models())
def test_local_classes_are_safe_and_true(table, options):
    result = anonymized(table.assign(row=table.index), keep="row", method="local", **options)
    if result is None:
        return
    published = result.table.assign(who=lambda out: table["who"][out["row"]].to_numpy())
    assert published["row"].is_unique
    assert len(table) - len(published) <= options["max_suppressed"] * len(table) + 1e-9
    for name, tree in TREES.items():
        pairs = zip(published[name], table[name][published["row"]], strict=True)
        assert all(label in tree[value] for label, value in pairs)
    classes = defaultdict(list)
    for row in as_rows(published, TREES, options["user_column"]):
        classes[row[0]].append(row)
    for whole in (as_rows(each, TREES, options["user_column"]) for each in (table, published)):
        assert all(naive.is_safe(rows, whole, options) for rows in classes.values())


@settings(max_examples=25)
@given(table=small_tables(), options=models())
def test_local_finds_a_result_wherever_one_level_a_column_does(table, options):
    if anonymized(table, **options) is not None:
        assert anonymized(table, method="local", **options) is not None


@settings(max_examples=25)
@given(table=small_tables(), k=st.integers(2, 4))
def test_local_leaves_crowds_of_equal_rows_as_they_are(table, k):
    result = anonymized(pd.concat([table] * k), k=k, l_diversity=1, method="local")
    assert result.summary["loss"] == 0


@pytest.mark.parametrize(
    ("options", "optima"),
    [
        ({"k": 2}, (19_399_310, 4_807_825)),
        ({"k": 5}, (33_627_534, 7_220_555)),
        ({"k": 10}, (55_170_356, 10_541_769)),
        ({"k": 5, "l_diversity": 2}, (95_894_220, 34_988_075)),
        ({"k": 5, "t_closeness": 0.2}, (177_097_184, 138_981_894)),
    ],
)
def test_the_optima_on_adult_are_those_of_arx(options, optima):
    table, hierarchies = adult()
    for spare, optimum in zip((0, 0.05), optima, strict=True):
        result = tabular.anonymize(
            table, quasi=ADULT_QUASI, sensitive="salary-class", hierarchies=hierarchies,
            metric="discernibility", max_suppressed=spare, **{"l_diversity": 1, **options},
        )  # fmt: skip
        sizes = result.table.groupby(ADULT_QUASI).size()
        assert (sizes**2).sum() + 30_162 * (30_162 - sizes.sum()) == optimum


@pytest.mark.parametrize(("k", "by_arx"), [(2, 155_680), (5, 253_100), (10, 438_252)])
def test_local_recoding_of_adult_beats_arx(k, by_arx):
    table, hierarchies = adult()
    result = tabular.anonymize(
        table, k=k, quasi=ADULT_QUASI, hierarchies=hierarchies, method="local", max_suppressed=0
    )
    sizes = result.table.groupby(ADULT_QUASI).size()
    assert sizes.sum() == 30_162
    assert (sizes**2).sum() <= by_arx
    assert result.summary["loss"] < 0.1


@pytest.mark.parametrize("limit", ["MOST_CHOICES", "MOST_WORK"])
def test_a_search_that_is_cut_short_says_so(monkeypatch, limit):
    monkeypatch.setattr(optimal, limit, 10)
    with pytest.warns(DataWarning, match="a better one may exist"):
        result = tabular.anonymize(register(), k=5, quasi="born,zip,income,job,sex")
    assert not result.summary["proven_optimal"]
    assert result.check.k >= 5


def test_a_fault_in_the_anonymizer_is_caught(monkeypatch):
    def careless(problem):
        recoding = optimal.find_optimum(problem)
        recoding.nodes[:, 0] = problem.items.values[:, 0]
        return recoding

    monkeypatch.setattr(job, "find_optimum", careless)
    with pytest.raises(VerificationError, match="nothing is published"):
        tabular.anonymize(register(), k=5, quasi="born,zip", max_suppressed=0)


@given(st.lists(st.integers(0, 6) | st.integers(0, 2**62), max_size=40))
def test_keys_are_numbered_as_they_first_appear(keys):
    distinct = list(dict.fromkeys(keys))
    numbers, first = number_keys(np.array(keys, np.int64))
    assert numbers.tolist() == list(map(distinct.index, keys))
    assert first.tolist() == list(map(keys.index, distinct))


@pytest.mark.parametrize("seed", range(5))
def test_the_detail_kept_is_that_of_each_row_added_up(seed):
    random = np.random.default_rng(seed)
    losses = [random.random(size) / 3 for size in (2, 7, 4)]
    values = np.array([random.integers(0, len(of), 30) for of in losses], np.int32)
    item, rows = random.integers(0, 30, 12), random.integers(0, 4, 12)
    by_row = [
        1 - sum(of[value] for of, value in zip(losses, values[:, one], strict=True))
        for one in np.repeat(item, rows)
    ]
    kept = detail_kept(item, rows, values, np.concatenate(losses), np.array([0, 2, 9, 13]))
    assert kept == pytest.approx(sum(by_row))


def test_classes_stay_apart_when_their_keys_would_overflow():
    random = np.random.default_rng(0)
    values = np.full((12, 300), 255, np.int32)
    values[[0, -1]] = random.integers(0, 4, (2, 300))
    nodes, starts = np.tile(np.arange(256, dtype=np.int32), 12), np.arange(13) * 256
    rows = list(map(tuple, values.T))
    distinct = list(dict.fromkeys(rows))
    assert number_classes(np.arange(300), values, nodes, starts)[0].tolist() == [
        distinct.index(row) for row in rows
    ]
    order = np.argsort(ordered_keys(list(values)), kind="stable")
    assert [rows[at] for at in order] == sorted(rows)


@given(st.lists(st.lists(st.integers(0, 7), min_size=1), min_size=1, max_size=4))
def test_a_group_shares_its_lowest_common_node(groups):
    nodes = np.array([[8 * up + (v >> up) for v in range(8)] for up in range(4)], np.int32)
    group = np.repeat(np.arange(len(groups)), list(map(len, groups)))
    values = np.concatenate(groups).astype(np.int32)
    found = local._shared_nodes(nodes, values, group, len(groups))[1]
    assert found.tolist() == [
        next(level[own[0]] for level in nodes if len(set(level[own])) == 1) for own in groups
    ]
