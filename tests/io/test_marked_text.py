"""The apostrophe that keeps a spreadsheet from running a value is no part of that value."""

import pandas as pd

import trajanon as ta
from tests.support import run
from trajanon import noise, tabular


def test_a_published_table_is_checked_and_linked_by_its_values(tmp_path):
    table = pd.DataFrame({"range": ["-10--5", "+1+1"] * 4, "test": ["+ve"] * 4 + ["-ve"] * 4})
    tabular.anonymize(table, k=4, quasi="range", sensitive="test").write(tmp_path / "out.csv")
    assert "'-10--5,'+ve" in (tmp_path / "out.csv").read_text()
    found = tabular.check(tmp_path / "out.csv", quasi="range", sensitive="test", original=table)
    assert (found.k, found.t_closeness) == (4, 0)
    assert tabular.link(tmp_path / "out.csv", table, quasi="range")["matches"].tolist() == [4] * 8


def test_randomized_answers_are_estimated_from_their_file(tmp_path):
    pd.DataFrame({"test": ["+ve", "-ve"] * 9}).to_csv(tmp_path / "in.csv", index=False)
    flags = ("--column", "test", "--categories=+ve,-ve", "--epsilon", 1)
    done = run("randomize", "response", tmp_path / "in.csv", *flags, "-o", tmp_path / "out.csv")
    assert done.exit_code == 0
    shares = noise.estimate_shares(
        tmp_path / "out.csv", column="test", categories="+ve,-ve", epsilon=1
    )
    assert shares["answers"].sum() == 18


def test_an_attack_spells_ids_as_the_audit_does(tmp_path):
    trips = pd.DataFrame({"user_id": ["-a", "+b"], "cells": "x y"})
    ta.anonymize(trips, k=2).write(tmp_path / "out")
    assert run("attack", tmp_path / "out", "-o", tmp_path / "trips.csv").exit_code == 0
    assert set(pd.read_csv(tmp_path / "trips.csv")["user_id"]) == {"'-a", "'+b"}
