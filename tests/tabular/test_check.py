import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from tests.naive import tables as naive
from tests.tabular.samples import as_rows, small_tables
from trajanon import DataWarning, InputError, tabular

PARENTS = {"1": "low", "2": "low", "5": "high", "9": "high"}
TREE = {"s": pd.DataFrame([(value, up, "*") for value, up in PARENTS.items()])}


@settings(max_examples=60)
@given(
    table=small_tables(),
    l_kind=st.sampled_from(["distinct", "entropy", "recursive"]),
    t_distance=st.sampled_from(["equal", "ordered", "hierarchical"]),
)
def test_k_l_and_t_are_as_defined(table, l_kind, t_distance):
    found = tabular.check(
        table, quasi="b,c", sensitive="s", user_column="who", l_kind=l_kind, t_distance=t_distance,
        hierarchies=TREE,
    )  # fmt: skip
    classes = [own for _, own in table.groupby(["b", "c"])]
    assert found.k == min(own["who"].nunique() for own in classes)
    values, whole = [as_rows(own, "bc", True) for own in classes], as_rows(table, "bc", True)
    diversities = [naive.diversity(own, l_kind, 3) for own in values]
    assert sorted(found.by_class["l"]) == pytest.approx(sorted(diversities))
    distances = [naive.distance(own, whole, t_distance, PARENTS) for own in values]
    assert sorted(found.by_class["t"]) == pytest.approx(sorted(distances), abs=1e-7)


@settings(max_examples=40)
@given(table=small_tables(), method=st.sampled_from(["optimal", "local"]))
def test_hierarchical_closeness_is_reached(table, method):
    table = table.assign(d="same")
    result = tabular.anonymize(
        table, k=2, quasi="a,b,d", sensitive="s", t_closeness=0.2, t_distance="hierarchical",
        hierarchies=TREE, method=method, l_diversity=1,
    )  # fmt: skip
    for _, own in result.table.fillna("").groupby(["a", "b"]):
        rows, whole = as_rows(own, "ab", False), as_rows(table, "ab", False)
        assert naive.distance(rows, whole, "hierarchical", PARENTS) < 0.2001


def test_the_ordered_distance_of_a_worked_example():
    salaries = pd.DataFrame({"zone": list("aaabbbccc"), "pay": [3, 4, 5, 6, 8, 11, 7, 9, 10]})
    found = tabular.check(salaries, quasi="zone", sensitive="pay", t_distance="ordered")
    assert found.by_class["t"][:2].tolist() == pytest.approx([3 / 8, 1 / 6])


def test_words_are_ordered_by_their_hierarchy():
    table = pd.DataFrame({"zone": list("aabb"), "pain": ["mild", "severe", "medium", "medium"]})
    options = {"quasi": "zone", "sensitive": "pain", "t_distance": "ordered"}
    order = {"pain": pd.DataFrame([("mild", "*"), ("medium", "*"), ("severe", "*")])}
    assert tabular.check(table, hierarchies=order, **options).t_closeness == 0.25
    with pytest.raises(InputError, match='needs a hierarchy of "pain"'):
        tabular.check(table, **options)


def test_the_faults_name_their_classes_but_no_coordinates():
    table = pd.DataFrame({"sex": list("FFMMM"), "lat": 50.12345, "ill": list("abccc")})
    found = tabular.check(table, k=3, l_diversity=2, quasi="sex,lat", sensitive="ill")
    assert not found.passed
    assert found.faults[["first_row", "fails", "values"]].to_numpy().tolist() == [
        [1, "k", {"sex": "F"}],
        [3, "l", {"sex": "M"}],
    ]


def test_a_missing_value_is_a_class_of_its_own():
    found = tabular.check(pd.DataFrame({"zip": ["1", "1", None]}), k=2, quasi="zip")
    assert (found.passed, found.k, found.classes) == (False, 1, 2)


@pytest.mark.parametrize(
    "missing", [None, "", " ", "NA", "?", "*", "null", "#NULL!", "N.A.", "-", "FLU"]
)
def test_a_missing_sensitive_value_adds_no_diversity(missing):
    table = pd.DataFrame({"zip": list("1122"), "ill": ["flu", missing, "flu", "gout"]})
    options = {"k": 2, "quasi": "zip", "sensitive": "ill", "l_diversity": 2}
    assert tabular.check(table, **options).faults["first_row"].tolist() == [1]
    assert (
        tabular.anonymize(table, max_suppressed=0.5, **options).table["zip"].tolist() == ["2"] * 2
    )


def test_rows_of_stars_are_not_a_crowd():
    stars = pd.DataFrame({"age": ["*"] * 5, "zip": "*****"})
    table = pd.concat([stars, pd.DataFrame({"age": ["30"], "zip": "01234"})])
    assert not tabular.check(stars, k=2, quasi="age,zip").passed
    with pytest.warns(DataWarning, match="5 rows have only stars"):
        found = tabular.check(table, k=2, quasi="age,zip")
    assert (found.passed, found.k, found.suppressed_rows) == (False, 1, 5)
    with pytest.raises(InputError, match="only 1 rows"):
        tabular.anonymize(table, k=2, quasi="age,zip")
    assert tabular.assess_risk(table, quasi="age,zip")[["row", "risk"]].to_numpy().tolist() == [
        [6, 1]
    ]


def test_closeness_can_be_measured_against_the_original():
    original = pd.DataFrame({"zip": list("1122"), "ill": list("aabb")})
    options = {"quasi": "zip", "sensitive": "ill"}
    assert tabular.check(original[:2], **options).t_closeness == 0
    assert tabular.check(original[:2], original=original, **options).t_closeness == 0.5


@pytest.mark.parametrize("values", [("+", "-"), ("*", "**"), ("1000", "1001")])
def test_signs_and_stars_can_be_real_values(values):
    table = pd.DataFrame({"zip": "1", "result": values})
    options = {"k": 2, "quasi": "zip", "sensitive": "result", "l_diversity": 2}
    assert tabular.anonymize(table, **options).check.l_diversity == 2
    assert not tabular.check(table.assign(result=["1000", "1000.0"]), **options).passed


def test_closeness_sees_every_spelling_that_a_reader_sees():
    table = pd.DataFrame({"age": [30] * 5 + [40] * 5, "grade": ["?"] * 5 + ["n/a"] * 5})
    options = {"k": 5, "quasi": "age", "sensitive": "grade", "t_closeness": 0.1, "l_diversity": 1}
    assert tabular.check(table, **options).t_closeness == 0.5
    with pytest.raises(InputError, match="No generalization"):
        tabular.anonymize(table, **options)
