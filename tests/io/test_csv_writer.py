import csv

import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from trajanon.io.csv_writer import as_spreadsheet_text, write_csv


@given(st.lists(st.text('a ,"\r\né', max_size=4), max_size=5))
def test_any_text_survives(tmp_path, texts):
    table = pa.table({"text": pa.array(texts, pa.string()), "number": range(len(texts))})
    write_csv(tmp_path / "out.csv", [table])
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))
    assert rows == [["text", "number"], *([text, str(at)] for at, text in enumerate(texts))]


def test_only_what_a_spreadsheet_would_run_is_marked_as_text():
    harmless = ["007", "-12", "+351912345678", "-aB3+x", "a=b", "'quoted"]
    assert as_spreadsheet_text(pa.array(harmless)).to_pylist() == harmless
    formulas = ["=1+1", "@SUM(A1)", "+cmd|' /C calc'!A0", "-2+HYPERLINK(A1)", "'=1+1"]
    assert as_spreadsheet_text(pa.array(formulas)).to_pylist() == [f"'{f}" for f in formulas]
