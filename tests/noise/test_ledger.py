import os
import subprocess
import sys

import pandas as pd
import pytest

from tests.support import python, run
from trajanon import InputError, noise

ROWS = pd.DataFrame({"a": [1, 2], "b": [3, 4]})
# As format version 1 is written. It must open in every later release.
VERSION_1 = """{"format": "trajanon ledger", "format_version": 1, "budget": 1.0, "charges":
[{"time": "2026-01-05T09:00:00+00:00", "what": "flows", "unit": "person", "epsilon": 0.25}],
"sha256": "40aec9fc1c7497e374416352bae2fd7e8689cee54f924b848134737934c086c7"}"""


@pytest.fixture
def budget(tmp_path):
    assert run("dp", "ledger", "create", tmp_path / "b.json", "--epsilon", 1).exit_code == 0
    ROWS.to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "b.json"


def count(budget, epsilon, *more):
    table = budget.with_name("t.csv")
    return run("dp", "count", table, "--per-row", "--ledger", budget, "--epsilon", epsilon, *more)


def test_ten_tenths_fit_and_an_eleventh_does_not(budget):
    assert [count(budget, 0.1).exit_code for _ in range(10)] == [0] * 10
    refused = count(budget, 1e-6, "-o", budget.with_name("out.csv"))
    assert (refused.exit_code, refused.stdout, budget.with_name("out.csv").exists()) == (
        2,
        "",
        False,
    )
    assert "only 0 of the budget" in refused.stderr
    assert run("dp", "ledger", "create", budget, "--epsilon", 9).exit_code == 2
    assert noise.read_ledger(budget).remaining == 0


@pytest.mark.parametrize("epsilon", ["0", "-1", "nan", "inf", "much"])
def test_an_epsilon_that_means_nothing_is_refused(budget, epsilon):
    done = count(budget, epsilon)
    assert (done.exit_code, "--epsilon" in done.stderr, noise.read_ledger(budget).spent) == (
        2,
        True,
        0,
    )
    assert run("dp", "ledger", "create", budget.with_name("n"), "--epsilon", epsilon).exit_code == 2


@pytest.mark.parametrize(
    "damage",
    [
        lambda t: t[:-20],
        lambda t: "",
        lambda t: "[]",
        lambda t: t.replace("0.5", "0.1"),
        lambda t: "\0" * 9,
    ],
)
def test_a_damaged_ledger_is_refused_and_left_alone(budget, damage):
    count(budget, 0.5)
    budget.write_text(damaged := damage(budget.read_text()))
    done = count(budget, 0.1)
    assert (done.exit_code, "damaged" in done.stderr, budget.read_text()) == (2, True, damaged)


def test_format_version_1_opens_and_a_later_one_is_named(tmp_path):
    (tmp_path / "old").write_text(VERSION_1)
    assert noise.read_ledger(tmp_path / "old").remaining == 0.75
    (tmp_path / "new").write_text(VERSION_1.replace('version": 1', 'version": 99'))
    with pytest.raises(InputError, match="later version"):
        noise.read_ledger(tmp_path / "new")


def test_an_output_that_cannot_be_written_costs_nothing(budget):
    for output in (
        budget / "below a file.csv",
        budget.with_name("t.csv"),
        budget.with_name("x.doc"),
    ):
        assert count(budget, 0.1, "-o", output, "--overwrite").exit_code == 2
    assert noise.read_ledger(budget).spent == 0


def test_processes_at_once_lose_no_charge_even_through_a_link(budget):
    budget.with_name("link").symlink_to(budget)
    script = """
import sys
from trajanon.noise import BudgetError, ledger
print(flush=True); input(); made = 0
try:
    while ledger.charge(sys.argv[1], 0.005, "count", "row"): made += 1
except BudgetError: print(made)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    paths = (budget, budget.with_name("link"), budget)
    children = [subprocess.Popen([sys.executable, "-c", script, path], **pipes) for path in paths]
    for child in children:
        child.stdout.readline()
    for child in children:
        print(file=child.stdin, flush=True)
    made = [int(child.communicate()[0]) for child in children]
    assert sum(made) == len(noise.read_ledger(budget).charges) == 200


@pytest.mark.parametrize(("where", "spent"), [("os.replace", 0), ("Laplace.add_to", 0.5)])
def test_a_crash_leaves_a_sound_ledger_and_no_unpaid_result(budget, where, spent):
    script = f"""
import os
from trajanon.cli import main
from trajanon.noise.laplace import Laplace
{where} = lambda *_: os._exit(9)
main("dp count t.csv --per-row --ledger b.json --epsilon 0.5 -o out.csv".split())
"""
    assert python("-c", script, cwd=budget.parent).returncode == 9
    assert noise.read_ledger(budget).spent == spent
    assert not budget.with_name("out.csv").exists()
    assert count(budget, 0.5).exit_code == 0


def test_a_missing_extra_is_one_line_and_costs_nothing(budget, monkeypatch):
    monkeypatch.setitem(sys.modules, "opendp.prelude", None)
    monkeypatch.setitem(sys.modules, "opendp", None)
    assert '".[dp]"' in count(budget, 0.1).stderr
    assert noise.read_ledger(budget).spent == 0


def test_a_hard_link_makes_no_second_budget(budget):
    os.link(budget, budget.with_name("other.json"))
    assert "hard link" in count(budget, 0.1).stderr
    assert noise.read_ledger(budget).spent == 0


def test_a_ledger_that_was_read_stands_for_its_file(budget, monkeypatch):
    monkeypatch.chdir(budget.parent)
    ledger = noise.read_ledger(budget.name)
    monkeypatch.chdir(budget.parent.parent)
    noise.count(ROWS, epsilon=0.75, ledger=ledger, per_row=True)
    assert noise.read_ledger(budget).spent == 0.75
    with pytest.raises(noise.BudgetError):
        noise.count(ROWS, epsilon=0.75, ledger=ledger, per_row=True)
