import json

import pandas as pd
import pytest

from tests.support import run
from tests.tabular.samples import register

QUASI = ("--quasi", "sex,born,zip")


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    register().to_csv("in.csv", index=False)
    return "in.csv"


def test_a_table_fails_the_check_until_it_is_anonymized(source, tmp_path):
    models = ("-k", 5, *QUASI, "--sensitive", "illness", "--l-diversity", 2, "--t-closeness", 0.3)
    failed = run("table", "check", source, *models, "-o", "faults.csv")
    assert failed.exit_code == 1
    assert failed.stdout.startswith("FAILED: k = 1")
    assert len(pd.read_csv("faults.csv")) == 600

    done = run("table", "anonymize", source, "-o", "out.csv", *models, "--max-suppressed", 0.05)
    assert done.exit_code == 0
    assert 'left out: "name", "income", "job"' in done.stderr
    found = json.loads(run("table", "check", "out.csv", *models, "--json").stdout)
    assert found["passed"]
    assert found["rows"] >= 570
    for private in ("out.confidential.html", "faults.csv"):
        assert (tmp_path / private).stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("-o", "in.csv", "--overwrite"), "is an input too"),
        (("-o", "out.doc"), "wrong ending for a table"),
        (("-o", "out.csv", "-k", 601), "only 600 rows"),
        (("-o", "out.csv", "--sensitive", "ilness"), '"illness"'),
        (("-o", "out.csv", "--sensitive", "sex,illness"), "one role"),
    ],
)
def test_a_refusal_writes_nothing(source, tmp_path, arguments, message):
    done = run("table", "anonymize", source, "-k", 5, *QUASI, *arguments)
    assert (done.exit_code, message in done.stderr) == (2, True)
    assert [path.name for path in tmp_path.iterdir()] == [source]


def test_risk_is_by_person_where_there_is_one(source, tmp_path):
    pd.DataFrame({"who": list("aabcc"), "zip": [1, 1, 2, 2, 3]}).to_csv(source, index=False)
    done = run(
        "table", "risk", source, "--quasi", "zip", "--user-column", "who", "-o", "risk.csv",
        "--plot", "rac.png", "--json",
    )  # fmt: skip
    assert pd.read_csv("risk.csv")["risk"].tolist() == [1, 1, 0.5, 0.5, 1]
    curve = json.loads(done.stdout)["by_knowledge"][0]["curves"][1]
    assert (curve["risk"], curve["rac_u"], curve["rac_d"]) == (0.5, 1 / 3, 1 / 5)
    assert (tmp_path / "rac.png").stat().st_size > 5_000


def test_link_counts_who_is_found(source):
    run(
        "table",
        "anonymize",
        source,
        "-o",
        "out.csv",
        "-k",
        5,
        *QUASI,
        "--sensitive",
        "illness",
        "--max-suppressed",
        0,
    )
    attack = (source, *QUASI, "--sensitive", "illness", "--identifiers", "name", "--json")
    before = json.loads(run("table", "link", source, *attack, "-o", "found.csv").stdout)
    after = json.loads(run("table", "link", "out.csv", *attack).stdout)
    assert (before["reidentified"], before["disclosed"]) == (600, 600)
    assert (after["matched"], after["reidentified"]) == (600, 0)
    assert pd.read_csv("found.csv")[["name", "illness"]].equals(register()[["name", "illness"]])
