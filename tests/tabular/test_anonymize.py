import csv
import io

import pandas as pd
import pytest

from tests.tabular.samples import patients, register
from trajanon import DataWarning, InputError, tabular

METHODS = pytest.mark.parametrize("method", ["optimal", "local"])


def labels(values, k=2, **options):
    table = pd.DataFrame({"v": values})
    return sorted(set(tabular.anonymize(table, k=k, quasi="v", **options).table["v"].fillna("")))


@METHODS
def test_the_governor_hides_among_three(method):
    options = {"quasi": "sex,born,zip", "sensitive": "illness", "identifiers": "name"}
    table = tabular.anonymize(patients(), k=3, method=method, **options).table
    men = table[table["sex"] == "M"]
    assert list(table) == ["sex", "born", "zip", "illness"]
    assert men["illness"].tolist() == ["fracture", "headache", "heart attack"]
    assert set(men["zip"]) == {"30011*" if method == "local" else "300***"}


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([21, 24, 33, 34, 67, 68], ["[20, 25)", "[30, 35)", "[65, 70)"]),
        ([0.3, 0.31, -0.5, -0.41], ["[-0.5, -0.4)", "[0.3, 0.4)"]),
        (["1,5", "1,52", "3,7", "3,72"], ["[1.5, 1.55)", "[3.7, 3.75)"]),
        (["01067", "01069", "09111", "09112"], ["0106*", "0911*"]),
        (["C50.1", "C50.9", "J45.0", "J45.1"], ["C50.*", "J45.*"]),
        (["3.2.1950", "28.2.1950", "1.7.1988", "9.7.1988"], ["1950-02-**", "1988-07-**"]),
        (pd.to_datetime(["1951-02-03", "1954-01-01", "1988-07-01", "1989-07-01"]),
         ["[1950, 1955)", "[1985, 1990)"]),
        (["2024-05-01 08:10", "2024-05-01 08:50", "2024-05-02 09:00", "2024-05-02 09:30"],
         ["2024-05-01 08:**", "2024-05-02 09:**"]),
        (["clerk"] * 30 + ["judge", "mayor"], ["(under 5% each)", "clerk"]),
        (["NA", "NA", "DE", "DE"], ["DE", "NA"]),
        ([21, 24, 43, 44, None, None], ["?", "[20, 25)", "[40, 45)"]),
        (["21", "24", "43", "44", "n/a", ""], ["?", "[20, 25)", "[40, 45)"]),
    ],
)  # fmt: skip
def test_hierarchies_are_built_from_the_values(values, expected):
    assert labels(values) == expected


def test_the_kind_of_a_column_can_be_stated():
    assert labels([1101, 1102, 1291, 1292], kinds="v=code") == ["110*", "129*"]


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (["1,200", "1,300"] * 2, {}, "Give the decimal mark with `decimal`"),
        (["01/02/1950", "03/04/1950"] * 2, {}, "day-first"),
        (["01.02.50", "03.04.51"] * 2, {}, "year of two digits"),
        ([*map(str, range(30)), "thirty"], {}, r"row 31, in \"v\", has no number"),
        ([1, 2], {"kinds": "v=size"}, "number, date, code, category"),
        ([1, 2], {"k": 3}, "k is 3, but the table has only 2 rows"),
        (["a", "b"], {}, "short of blanking"),
        ([1, 1], {"l_diversity": 2}, "Name it with `sensitive`"),
        ([1, 1], {"keep": "v"}, "Give it one role"),
        ([1, 1], {"sensitive": "w"}, 'no such column. Choose from "v"'),
        ([1, 1], {"grid": 100}, "needs geometry in `quasi`"),
        (["a", "b", "c"], {"hierarchies": {"v": pd.DataFrame([("a", "*")])}}, 'values: "b", "c"'),
        (["a", "a"], {"hierarchies": {"v": pd.DataFrame([("a", "x"), ("a", "y")])}}, "two labels"),
        (["a", "a"], {"hierarchies": {"v": pd.DataFrame([("a", "x"), ("b", None)])}}, "a label"),
        (["a", "a"], {"hierarchies": "nowhere"}, "is no folder"),
    ],
)  # fmt: skip
def test_what_cannot_work_is_refused_with_its_remedy(values, options, message):
    with pytest.raises(InputError, match=message):
        labels(values, **options)


@METHODS
def test_no_row_vanishes_for_a_missing_value(method):
    table = register()
    table.loc[::7, "zip"] = None
    table.loc[::11, "born"] = None
    result = tabular.anonymize(table, k=5, quasi="sex,zip,born", method=method, max_suppressed=0)
    assert len(result.table) == len(table)
    assert result.table.groupby(["sex", "zip", "born"], dropna=False).size().min() >= 5
    assert result.table["zip"].isna().any() or result.table["born"].isna().any()


def test_a_missing_value_needs_no_row_in_a_hierarchy():
    tree = {"v": pd.DataFrame([("a", "x", "*"), ("b", "x", "*")])}
    assert labels(["a", "b", None, "?"], hierarchies=tree) == ["?", "x"]


def test_suppressed_rows_are_left_out_and_counted():
    table = pd.DataFrame({"job": ["clerk"] * 10 + ["nurse"] * 9 + ["mayor"]})
    result = tabular.anonymize(table, k=2, quasi="job", max_suppressed=0.05)
    assert result.table["job"].value_counts().to_dict() == {"clerk": 10, "nurse": 9}
    assert (result.summary["suppressed"], result.summary["loss"]) == (1, 0.05)
    assert result.summary["discernibility"] == 100 + 81 + 20


@METHODS
def test_neither_the_index_nor_the_order_reaches_the_output(method, tmp_path):
    table = register().set_index("name")
    options = {"k": 4, "quasi": "sex,born,zip", "sensitive": "illness", "keep": "job"}
    for name, rows in (("a.csv", table), ("b.csv", table.sample(frac=1, random_state=1))):
        result = tabular.anonymize(rows, method=method, **options)
        result.write(tmp_path / name)
        assert result.table.index.equals(pd.RangeIndex(result.summary["rows_published"]))
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    assert "person" not in (tmp_path / "a.csv").read_text()


def test_postal_codes_keep_their_leading_zeros(tmp_path):
    (tmp_path / "in.csv").write_text("zip;office\n01067;007\n01067;007\n1067;7\n1067;7\n")
    tabular.anonymize(tmp_path / "in.csv", k=2, quasi="zip", keep="office").write(
        tmp_path / "o.csv"
    )
    assert (tmp_path / "o.csv").read_text() == "zip,office\n01067,007\n01067,007\n1067,7\n1067,7\n"


@METHODS
def test_k_counts_people_and_not_rows(method):
    table = pd.DataFrame({"user_id": list("aaabcde"), "age": [21, 21, 21, 24, 61, 61, 61]})
    options = {"k": 2, "quasi": "age", "method": method}
    result = tabular.anonymize(table, user_column="user_id", **options)
    assert result.table["age"].tolist().count("[20, 25)") == 4
    assert list(result.table) == ["age"]
    assert result.summary["risk_before"]["singled_out"] == 4 / 7
    with pytest.raises(InputError, match="only 5 people"):
        tabular.anonymize(table, user_column="user_id", **{**options, "k": 6})
    with pytest.raises(InputError, match="give it as `user_column`"):
        tabular.anonymize(table, max_suppressed=0.2, **options)
    with pytest.raises(InputError, match="3 rows name no person"):
        tabular.anonymize(table.replace("a", None), user_column="user_id", **options)


def test_a_column_without_a_role_is_left_out_and_named():
    with pytest.warns(DataWarning, match='left out: "name", "born", "zip", "illness"'):
        assert list(tabular.anonymize(patients(), k=2, quasi="sex").table) == ["sex"]


def test_a_class_with_one_illness_is_pointed_out_where_it_was_asked_for():
    table = patients().assign(illness=list("abccdc"))
    with pytest.warns(DataWarning, match="3 rows are in classes with only one sensitive value"):
        tabular.anonymize(table, k=3, quasi="sex", sensitive="illness", l_diversity=1)


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    table = pd.DataFrame({"=job, kind": ["=1+1"] * 2, "note": ["@SUM(A1)", 'a "b",\nc'], "n": -5})
    result = tabular.anonymize(table, k=2, quasi=["=job, kind"], keep="note,n")
    result.write(tmp_path / "out.csv")
    assert list(csv.reader(io.StringIO((tmp_path / "out.csv").read_text()))) == [
        ["'=job, kind", "note", "n"],
        ["'=1+1", "'@SUM(A1)", "-5"],
        ["'=1+1", 'a "b",\nc', "-5"],
    ]


def test_what_is_written_is_what_was_checked(tmp_path):
    result = tabular.anonymize(patients(), k=3, quasi="sex")
    changed = result.table
    changed["name"] = patients()["name"]
    result.write(tmp_path / "out.parquet")
    assert list(pd.read_parquet(tmp_path / "out.parquet")) == ["sex"]
    with pytest.raises(InputError, match="already exists"):
        result.write(tmp_path / "out.parquet")


def test_categories_of_suppressed_rows_do_not_reach_the_output():
    table = pd.DataFrame({"job": ["clerk"] * 3 + ["mayor"], "ill": pd.Categorical([1, 1, 2, 9])})
    result = tabular.anonymize(table, k=2, quasi="job", sensitive="ill", max_suppressed=0.3)
    assert result.table["ill"].dtype != "category"
    assert result.table["ill"].tolist() == ["1", "1", "2"]


def test_a_region_is_not_mistaken_for_the_district_of_its_number():
    tree = {"v": pd.DataFrame([(1, 1, "*"), (2, 1, "*"), (3, 2, "*"), (4, 2, "*")])}
    table = pd.DataFrame({"v": [1] * 5 + [2] * 5 + [3] * 2 + [4] * 3})
    published = tabular.anonymize(table, k=5, quasi="v", hierarchies=tree, method="local").table
    assert published["v"].value_counts().to_dict() == {"1": 5, "2": 5, "2 (level 1)": 5}
    assert set(tabular.link(published, table, quasi="v", hierarchies=tree)["matches"]) == {5}


def test_no_written_row_is_wholly_empty(tmp_path):
    table = pd.DataFrame({"age": [30] * 3 + [None] * 3, "ill": ["a"] * 4 + ["", None]})
    tabular.anonymize(table, k=3, quasi="age", keep="ill").write(tmp_path / "out.csv")
    assert tabular.check(tmp_path / "out.csv", quasi="age").k == 3
    assert len(pd.read_csv(tmp_path / "out.csv")) == 6


def test_types_that_a_geopackage_lacks_become_text(tmp_path):
    table = pd.DataFrame({"a": "x", "stay": pd.to_timedelta([1, 2], "D"), "n": [2**63, 1]})
    tabular.anonymize(table, k=2, quasi="a", keep="stay,n").write(tmp_path / "out.gpkg")
    assert tabular.read_table(tmp_path / "out.gpkg").columns == ["a", "stay", "n"]


def test_unique_kept_columns_are_pointed_out():
    table = register()
    with pytest.warns(DataWarning, match='own value in "income"'):
        tabular.anonymize(table, k=2, quasi="sex", keep="income,job")
