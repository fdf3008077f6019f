"""One odd row must not cost all the others their detail."""

import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest

from tests.support import run
from trajanon import DataWarning, InputError, tabular

METHODS = pytest.mark.parametrize("method", ["optimal", "local"])


def people(rows=2_000):
    random = np.random.default_rng(3)
    days = pd.Timestamp("1980-01-01") + pd.to_timedelta(random.integers(0, 3_000, rows), "D")
    columns = {
        "sex": random.choice(["F", "M"], rows),
        "age": random.integers(18, 80, rows),
        "grade": random.integers(1, 7, rows),
        "born": days.strftime("%d.%m.%Y"),
        "office": [f"{code:05d}" for code in random.integers(1_000, 1_400, rows)],
    }
    return pd.DataFrame(columns).astype(str)


def messages(table, **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        tabular.anonymize(table, **options)
    return " ".join(str(warning.message) for warning in caught)


@METHODS
@pytest.mark.parametrize("column", ["age", "grade", "born", "office"])
@pytest.mark.parametrize("odd", ["", "Grand total"])
def test_the_others_are_published_as_they_would_be_without_it(method, column, odd):
    clean, options = people()[["sex", column]], {"k": 5, "quasi": ["sex", column], "method": method}
    table = pd.concat([clean[:700], pd.DataFrame({"sex": ["F"], column: odd}), clean[700:]])
    with pytest.warns(DataWarning, match=r"left out, so that.*row 701\b"):
        result = tabular.anonymize(table, **options)
    expected = tabular.anonymize(clean, **options)
    assert 701 in result.summary["rows_left_out"]
    assert result.summary["quasi"][1]["hierarchy"] == expected.summary["quasi"][1]["hierarchy"]
    assert set(result.table[column]) == set(expected.table[column])
    assert result.summary["loss"] < expected.summary["loss"] + 0.005


@pytest.mark.parametrize("name", ["in.csv", "in.zip"])
def test_the_command_names_the_line_and_no_value(tmp_path, name):
    text = people(20_000)[["sex", "age"]].to_csv(index=False) + "\nTotal,975311\n"
    (tmp_path / "in.csv").write_text(text)
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        archive.writestr("in.csv", text)
    done = run(
        "table",
        "anonymize",
        tmp_path / name,
        "-o",
        tmp_path / "o.csv",
        "-k",
        5,
        "--quasi",
        "sex,age",
    )
    assert "1 row is left out" in done.stderr
    assert ("line 20,003" if name == "in.csv" else "row 20,001") in done.stderr
    assert not {"Total", "975311"} & set(done.stderr.replace('"', " ").split())
    assert pd.read_csv(tmp_path / "o.csv")["age"].nunique() == 62


def test_at_most_a_hundredth_is_left_out():
    table = people(400)
    table.loc[:3, "age"] = ""
    assert tabular.anonymize(table, k=6, quasi="sex,age").summary["suppressed"] == 4
    table.loc[4, "age"] = ""
    assert tabular.anonymize(table, k=6, quasi="sex,age").summary["suppressed"] == 0


@pytest.mark.parametrize(("rows", "options"), [(60, {}), (2_000, {"max_suppressed": 0})])
def test_a_row_that_cannot_be_spared_is_named_with_the_remedy(rows, options):
    table, options = people(rows)[["sex", "age"]], {"k": 3, "quasi": "sex,age", **options}
    table["age"] = np.repeat(np.arange(20, 80), -(-rows // 60))[:rows].astype(str)
    table["sex"] = np.resize(["F", "M"], rows)
    assert "too rare" not in messages(table, **options)
    table.loc[41, "age"] = ""
    said = messages(table, **options)
    assert '"age" loses detail in the others too: the DataFrame, row 42.' in said
    share = float(said.rpartition("`max_suppressed=")[2].rstrip("`."))
    assert tabular.anonymize(table, **options | {"max_suppressed": share}).summary["loss"] < 0.3


def test_the_odd_row_is_named_first_among_many():
    table = people()
    table.loc[1_999, "age"] = ""
    said = messages(table, k=9, quasi="sex,age,grade", max_suppressed=0.2)
    assert "row 2,000; and" in said


def test_an_odd_value_that_many_share_is_not_called_missing():
    table = people()
    table.loc[:15, "age"] = "over 90"
    published = tabular.anonymize(table, k=5, quasi="age,born").table
    assert published["age"].notna().all()
    assert (tabular.anonymize(table, k=16, quasi="age").table["age"] == "over 90").sum() == 16


def test_many_values_of_another_kind_are_still_refused():
    table = people()
    table.loc[:20, "age"] = "old"
    with pytest.raises(InputError, match='row 1, in "age", has no number'):
        tabular.anonymize(table, k=5, quasi="age")
