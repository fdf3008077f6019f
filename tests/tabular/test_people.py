"""Who counts as a person in a table."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, strategies as st

from tests.support import run
from tests.tabular.samples import register
from trajanon import InputError, tabular
from trajanon.core.ids import plain_ids
from trajanon.verification import tables as verifier

METHODS = pytest.mark.parametrize("method", ["optimal", "local"])
FUNCTIONS = pytest.mark.parametrize(
    "function",
    [
        lambda table, **options: tabular.anonymize(table, k=3, quasi="sex,born", **options),
        lambda table, **options: tabular.check(table, k=3, quasi="sex,born", **options),
        lambda table, **options: tabular.assess_risk(table, quasi="sex,born", **options),
    ],
    ids=["anonymize", "check", "risk"],
)


def stays(people=8, rows=4, column="patient_id", spelling="p{}"):
    who = np.repeat(np.arange(people), rows)
    ids = [spelling.format(number + 1) for number in who]
    return pd.DataFrame({column: ids, "sex": np.array(["F", "M"])[who % 2], "born": 1950 + who})


@FUNCTIONS
@pytest.mark.parametrize(("people", "rows"), [(1, 9), (2, 400), (8, 4), (900, 2)])
def test_a_repeating_id_is_refused_whatever_the_size(function, people, rows):
    with pytest.raises(InputError, match=r'"patient_id" repeat, first in .*row 2.*`user_column`'):
        function(stays(people, rows))


@FUNCTIONS
def test_one_repeat_among_many_rows_is_enough(function):
    table = stays(3_000, 1, "file_mark")
    with pytest.raises(InputError, match="row 3,001") as raised:
        function(pd.concat([table, table[76:77]]), identifiers="file_mark")
    assert "p77" not in str(raised.value)


@pytest.mark.parametrize(
    ("column", "spelling"),
    [
        *((name, "{}") for name in ("PID", "id", "Case No.", "Fallnummer", "MRN", "anon_user_id")),
        *((name, "{}") for name in ("Kundennummer", "id_cliente", "patient", "NHS number", "imei")),
        ("E-Mail", "x{}@example.org"), ("contact", "x{}@example.org"), ("name", "Ann {}"),
        ("phone", "0171 555 010{}"), ("code", "pseudo_aaaaaaaaaaaaaaaaaaaaaaa{}"),
    ],
)  # fmt: skip
def test_a_column_that_looks_like_an_id_needs_no_role(column, spelling):
    with pytest.raises(InputError, match="one person may have several rows"):
        tabular.check(stays(6, 4, column, spelling), quasi="sex")


@FUNCTIONS
@pytest.mark.parametrize(
    ("column", "spelling"),
    [("elev_id", "{}"), ("patient_study_id", "{}"), ("num_patient", "410{}"), ("numer", "A-10{}")],
)
def test_an_id_that_the_quasi_identifiers_describe_is_found_by_any_name(function, column, spelling):
    table = stays(8, 5, column, spelling)
    with pytest.raises(InputError, match=f'"{column}" repeat'):
        function(table)
    function(table, user_column=column)
    function(table, shared_columns=column)


@FUNCTIONS
def test_the_doctors_are_not_the_people_of_a_table_of_patients(function):
    table = stays(8, 5).assign(staff_id=np.resize(range(5), 40))
    with pytest.raises(InputError, match=r'"patient_id" repeat.*would count as several'):
        function(table, user_column="staff_id")
    function(table, user_column="patient_id")


@FUNCTIONS
def test_trips_are_not_the_people_of_a_table(function):
    with pytest.raises(InputError, match='"trip_id" names trips'):
        function(stays(column="trip_id"), user_column="trip_id")


def test_two_people_are_no_yes_and_no():
    with pytest.raises(InputError, match='"patient" repeat'):
        tabular.check(stays(2, 50, "patient", "{}"), quasi="sex")


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("student", ["yes", "no"]), ("customer", [1, 2]), ("member", [0, 1]),
        ("device", ["mobile", "desktop"]), ("email", ["weekly", "never"]),
        ("surname", ["Li", "Wu"]), ("car", [0, 1, 2, 3]), ("patient", ["inpatient", "outpatient"]),
        ("telephone", ["A191", "A192"]), ("household_id", [1, 2, 3]),
        ("patient_id", ["", "unknown"]),
    ],
)  # fmt: skip
def test_answers_and_gaps_are_no_ids(column, values):
    table = register().assign(**{column: np.resize(values, 600)})
    assert tabular.check(table, k=3, quasi="sex").passed


@FUNCTIONS
def test_a_shared_surname_can_be_declared(function):
    table = register().assign(surname=np.resize(["Berg", "Dahl", "Lund"], 600)).drop(columns="name")
    with pytest.raises(InputError, match="`shared_columns`"):
        function(table, identifiers="surname")
    function(table, identifiers="surname", shared_columns="surname")
    function(table.assign(member_no=range(600)), identifiers="surname,member_no")
    function(table.assign(id=range(600)), identifiers="surname", user_column="id")
    named = table.assign(first_name=[f"N{number // 3}" for number in range(600)])
    function(named, identifiers="first_name,surname")
    with pytest.raises(InputError, match='"surname" and "first_name" repeat'):
        function(pd.concat([named, named[:1]]), identifiers="first_name,surname")


@FUNCTIONS
@pytest.mark.parametrize(
    ("numbering", "ids", "person"),
    [
        ("visit", range(32), "patient_id"), ("user_id", range(32), "email"),
        ("stay_no", np.arange(32) // 2, "pid"), ("id", range(32), "name"),
        ("ward", np.arange(32) % 4, "patient_id"),
    ],
)  # fmt: skip
def test_a_user_column_that_splits_people_is_refused(function, numbering, ids, person):
    table = stays(column=person).assign(**{numbering: ids})
    with pytest.raises(InputError, match="`user_column` would count as several people"):
        function(table, user_column=numbering)
    function(table, user_column=person)


def test_a_unique_number_of_the_row_does_not_hide_a_repeating_name():
    table = stays(column="holder").assign(case_no=range(32))
    with pytest.raises(InputError, match='"holder" repeat'):
        tabular.anonymize(table, k=2, quasi="sex", identifiers="case_no,holder")


def test_the_commands_refuse_and_then_count_people(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stays().to_csv("in.csv", index=False)
    for command in ("anonymize -k 4 -o a.csv", "check", "risk -o r.csv", "link"):
        name, *flags = command.split()
        files = ["in.csv"] * (1 + (name == "link"))
        arguments = ("table", name, *files, *flags, "--quasi", "sex,born")
        refused = run(*arguments)
        assert (refused.exit_code, "in.csv, line 3" in refused.stderr) == (2, True)
        assert run(*arguments, "--user-column", "patient_id").exit_code == 0
    assert pd.read_csv("a.csv").value_counts().min() >= 4 * 4
    assert set(pd.read_csv("r.csv")["risk"]) == {1}


def test_twin_ids_are_one_person():
    table = pd.DataFrame({"who": ["7", "007", "7.0", "Ab1", "aB01", "8"], "sex": "F"})
    options = {"quasi": "sex", "user_column": "who"}
    assert tabular.check(table, **options).k == 3
    assert set(tabular.assess_risk(table, **options)["risk"]) == {1 / 3}
    with pytest.raises(InputError, match="only 3 people"):
        tabular.anonymize(table, k=4, **options)
    with pytest.raises(InputError, match="repeat"):
        tabular.anonymize(table, k=4, quasi="sex", identifiers="who")


@given(st.lists(st.text("00017.,aAßS-", min_size=1, max_size=5), min_size=1, max_size=30))
def test_the_verifier_finds_the_same_twins(ids):
    assert list(map(verifier._one_spelling, ids)) == plain_ids(pa.array(ids)).to_pylist()


def ward(*illnesses, born=1950):
    """A word for each person, with a letter for each of their rows."""
    rows = [(f"{born}-{who}", born, ill) for who, own in enumerate(illnesses) for ill in own]
    return pd.DataFrame(rows, columns=["who", "born", "ill"]).replace("_", "")


BY_PEOPLE = {"quasi": "born", "sensitive": "ill", "user_column": "who"}


@pytest.mark.parametrize(
    ("people", "kind", "expected"),
    [
        (("a", "a", "abcd"), "distinct", 1), (("_", "_", "abcd"), "distinct", 1),
        (("a", "a", "bcd"), "distinct", 2), (("ab", "bc", "ca"), "distinct", 2),
        (("aaaaaaaaa", "b"), "entropy", 2), (("a", "a", "a", "bbb"), "recursive", 1),
    ],
)  # fmt: skip
def test_l_counts_people(people, kind, expected):
    assert tabular.check(ward(*people), l_kind=kind, **BY_PEOPLE).l_diversity == expected


def test_t_counts_people():
    table = pd.concat([ward("a", "a", "a", "bbb"), ward("b", "b", "b", "aaa", born=1990)])
    assert tabular.check(table, **BY_PEOPLE).t_closeness == 0.25
    assert tabular.check(table, quasi="born", sensitive="ill").t_closeness == 0
    original = pd.concat([table[:6], ward("bbbbbbbb", born=1990)])
    assert tabular.check(table[:6], original=original, **BY_PEOPLE).t_closeness == 0.15


@METHODS
@pytest.mark.parametrize("model", [{}, {"l_diversity": 1, "t_closeness": 0.2}])
def test_one_persons_rows_do_not_make_a_class_safe(method, model):
    wards = [ward("a", "a", "a", "abbbb"), ward("b", "b", "b", "baaaa", born=1951)]
    table = pd.concat([*wards, ward("a", "b", "a", "b", born=1990)])
    published = tabular.anonymize(table, k=4, method=method, **BY_PEOPLE, **model).table
    assert published["born"].value_counts().tolist() == [16, 4]


@METHODS
def test_an_id_or_a_name_is_not_published_as_it_is(method, tmp_path):
    table = register().assign(
        patient_id=range(600), email=lambda t: t["patient_id"].map("{}@a.org".format)
    )
    options = {"k": 3, "quasi": "sex", "method": method}
    for column, message in (("patient_id", "is a person's id"), ("email", "says who a person is")):
        with pytest.raises(InputError, match=message):
            tabular.anonymize(table, keep=column, **options)
    coded = tabular.pseudonymize(
        table, identifiers="patient_id", key_file=tmp_path / "key", new_key=True
    )
    assert "patient_id" in tabular.anonymize(coded, keep="patient_id", **options).table
