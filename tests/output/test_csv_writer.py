import csv

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, strategies as st

import trajanon as ta
from tests.support import run
from trajanon.io.values.formulas import as_spreadsheet_text, from_spreadsheet_text
from trajanon.output.csv_writer import write_csv


@given(st.lists(st.text('a ,"\r\né', max_size=4), max_size=5))
def test_any_text_survives(tmp_path, texts):
    table = pa.table({"text": pa.array(texts, pa.string()), "number": range(len(texts))})
    write_csv(tmp_path / "out.csv", [table])
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))
    assert rows == [["text", "number"], *([text, str(at)] for at, text in enumerate(texts))]


@pytest.mark.parametrize(
    "text",
    [
        *("007", "-5", "+3.2", "-1e-5", "-1,5", "-.5", "-1,234.50", "-1 234,5", "-5%"),
        *("+351912345678", "-", "+", "--", "+/-", "[-5, 0)", "20-29", "a=b", "'quoted", "'-5"),
    ],
)
def test_numbers_marks_and_plain_text_stay(text):
    assert as_spreadsheet_text(pa.array([text, "=A1"])).to_pylist() == [text, "'=A1"]


@pytest.mark.parametrize(
    "text",
    [
        *("+1+1", "-1+1", "=1+1", "@SUM(A1)", "-A1", "--1", "-2^8", "-10--5", "-1e5+1", "-1/2"),
        *("+44 20 7946 0000", "+1-555-0100", "-aB3+x", "-2+HYPERLINK(A1)", "+cmd|' /C calc'!A0"),
        *(" +1+1", "\t=1", "\r=1", "\xa0-1+1", "-1\n+1", "\uff1d1+1", "'=1+1", "''-1+1"),
    ],
)
def test_what_a_spreadsheet_would_run_is_marked_as_text(text):
    assert as_spreadsheet_text(pa.array([text, None])).to_pylist() == [f"'{text}", None]


@given(st.lists(st.text("'=+-1a ", max_size=5), min_size=1))
def test_marking_can_be_undone_so_distinct_values_stay_distinct(texts):
    assert from_spreadsheet_text(as_spreadsheet_text(pa.array(texts))).to_pylist() == texts


def test_a_formula_after_another_separator_is_quoted(tmp_path):
    write_csv(tmp_path / "out.csv", [pa.table({"-1+1": ["a;=1+1", "a;b"]})])
    assert (tmp_path / "out.csv").read_text() == """'-1+1\n"a;=1+1"\na;b\n"""


def test_ids_are_marked_in_the_audit_and_in_risks_and_still_name_their_people(tmp_path):
    ids = ["+1+1", "-1+1", "-7", "x"]
    source, risks, listed = (tmp_path / name for name in ("in.csv", "risk.csv", "targets.txt"))
    pd.DataFrame({"user_id": ids, "cells": "a b"}).to_csv(source, index=False)
    assert ta.anonymize(source, k=4).write(tmp_path / "release").passed
    assert run("risk", source, "-o", risks).exit_code == 0
    for file in (tmp_path / "release/private/audit.csv", risks):
        assert set(pd.read_csv(file)["user_id"]) == {"'+1+1", "'-1+1", "-7", "x"}
    listed.write_text("user_id\n'-1+1\n+1+1\n")
    assert run("risk", source, "-o", risks, "--overwrite", "--targets-file", listed).exit_code == 0
    assert set(pd.read_csv(risks)["user_id"]) == {"'+1+1", "'-1+1"}
