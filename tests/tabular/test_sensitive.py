"""What protects a sensitive column when the user asks for nothing."""

import json

import pandas as pd
import pytest

from tests.support import run
from trajanon import InputError, tabular
from trajanon.io.tables import no_answers

OPTIONS = {"k": 3, "quasi": "born", "sensitive": "test"}


def clinic(*first):
    """Three classes. The first has these results."""
    return pd.DataFrame(
        {"born": [1970] * 3 + [1971] * 3 + [1999] * 3, "test": [*first, *"122", *"112"]}
    )


@pytest.mark.parametrize("method", ["optimal", "local"])
def test_every_class_has_two_values_unless_the_user_says_one(method):
    def least(**options):
        published = tabular.anonymize(clinic(*"111"), method=method, **OPTIONS, **options).table
        return published.groupby("born")["test"].nunique().min()

    assert (least(), least(t_closeness=0.9), least(l_diversity=1)) == (2, 2, 1)


def test_a_column_of_one_value_is_refused_with_the_way_out():
    with pytest.raises(InputError, match="1 leaves it unprotected"):
        tabular.anonymize(clinic(*"111").assign(test="1"), **OPTIONS)


def test_the_check_wants_two_values_where_it_judges():
    table = clinic(*"111")
    assert tabular.check(table, **OPTIONS).faults["fails"].tolist() == ["l"]
    assert tabular.check(table, l_diversity=1, **OPTIONS).passed
    assert tabular.check(clinic("", "", ""), l_diversity=1, **OPTIONS).passed
    assert tabular.check(table, quasi="born", sensitive="test").passed


@pytest.mark.parametrize(
    "code",
    [
        ".a", ".Z", "._", "Refused", "Don't know", "don\u2019t know", "DK", "Prefer not to say",
        "no_answer", "(not stated)", "Don't know / Refused", "-8. Refused", "k. A.", "Weiß nicht",
        "NS/NC", "#VALUE!", "Not applicable",
    ],
)  # fmt: skip
def test_a_usual_code_for_no_answer_adds_no_diversity(code):
    table = clinic("1", "1", code)
    assert tabular.check(table, **OPTIONS).l_diversity == 1
    assert tabular.anonymize(table, **OPTIONS).summary["classes"] == 2


def test_both_sides_know_every_usual_word():
    words = [*no_answers.PHRASES, *no_answers.SHORT_FORMS]
    table = pd.DataFrame({"born": 1970, "test": ["flu", *words]})
    assert tabular.check(table, **OPTIONS).l_diversity == 1
    with pytest.raises(InputError, match="fewer values"):
        tabular.anonymize(table, **OPTIONS)


@pytest.mark.parametrize(
    "values", [("1", "-9"), ("approved", "refused"), ("1", ".5"), ("no", "Unknown primary")]
)
def test_real_values_stay_values(values):
    table = pd.DataFrame({"born": 1970, "test": values * 2})
    assert tabular.anonymize(table, **OPTIONS).check.l_diversity == 2


@pytest.mark.parametrize(
    ("code", "missing"), [("-9", -9), ("-9.0", [-8, -9]), ("99", "98,99"), ("N/K", "n/k")]
)
def test_a_stated_code_adds_no_diversity(code, missing):
    table = clinic("1", "1", code)
    assert tabular.anonymize(table, **OPTIONS).summary["classes"] == 3
    assert tabular.anonymize(table, missing=missing, **OPTIONS).summary["classes"] == 2
    assert tabular.check(table, missing=missing, **OPTIONS).l_diversity == 1


def test_a_stated_code_has_no_rank():
    options = {**OPTIONS, "t_distance": "ordered", "t_closeness": 0.3}
    coded, empty = clinic("1", "2", "-9"), clinic("1", "2", "")
    expected = tabular.check(empty, **options).by_class["t"].tolist()
    assert tabular.check(coded, missing=-9, **options).by_class["t"].tolist() == expected
    assert tabular.check(coded, **options).by_class["t"].tolist() != expected
    assert tabular.anonymize(coded, missing=-9, **options).check.passed


@pytest.mark.parametrize(("code", "flags"), [(".d", ()), ("-7", ("--missing=-7",))])
def test_the_command_fails_a_class_of_one_answer(tmp_path, code, flags):
    clinic("1", "1", code).to_csv(tmp_path / "in.csv", index=False)
    arguments = (tmp_path / "in.csv", "-k", 3, "--quasi", "born", "--sensitive", "test", *flags)
    done = run("table", "check", *arguments, "--json")
    assert (done.exit_code, json.loads(done.stdout)["l"]) == (1, 1)
    done = run("table", "anonymize", *arguments, "-o", tmp_path / "out.csv", "--json")
    assert json.loads(done.stdout)["classes"] == 2


def test_starred_rows_that_show_a_secret_must_be_a_crowd_too():
    def faults(*results):
        table = pd.concat([clinic(*"112"), pd.DataFrame({"born": "*", "test": results})])
        return tabular.check(table.astype(str), **OPTIONS).to_dict()["faults"]

    assert [(fault["first_row"], fault["fails"]) for fault in faults("1")] == [(10, "k,l")]
    assert [fault["fails"] for fault in faults(*"111")] == ["l"]
    assert faults(*"112") == faults("*") == []
    json.dumps(faults("1"), allow_nan=False)
