"""Registers as spreadsheets and statistics programs save them, and numbers as people type them."""

import datetime
import re
import zipfile

import numpy as np
import odfdo
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlwt

import trajanon as ta
from tests.io.writers import saved
from trajanon.io.tables.values import numbers_of

HEADER, BORN = ["zip", "lat", "born"], datetime.datetime(1980, 2, 3, 4, 5)


def write_xlsx(path):
    book = openpyxl.Workbook()
    for row in (HEADER, [4109, 51.33962, BORN]):
        book.active.append(row)
    book.active["A2"].number_format, book.active["B2"].number_format = "00000", "00.00"
    book.save(path)


def write_xls(path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("a")
    cells = zip(HEADER, [4109, 51.33962, BORN], ["00000", "00.00", "M/D/YY"], strict=True)
    for at, (name, value, shown) in enumerate(cells):
        sheet.write(0, at, name)
        sheet.write(1, at, value, xlwt.easyxf(num_format_str=shown))
    book.save(path)


def write_ods(path, repeats=1):
    table, row = odfdo.Table("a"), odfdo.Row()
    table.set_row_values(0, HEADER)
    for cell in (
        odfdo.Cell(4109, text="04109"),
        odfdo.Cell(51.33962, text="51.34"),
        odfdo.Cell(BORN),
    ):
        row.append_cell(cell)
    row.append_cell(odfdo.Cell(repeated=16_000))
    row.repeated = repeats
    table.append_row(row)
    table.append_row(odfdo.Row(width=1, repeated=1_048_000))
    document = odfdo.Document("spreadsheet")
    document.body.clear()
    document.body.append(table)
    document.save(path)


SURVEY = pd.DataFrame({"sex": [1.0, 2.0, 2.0], "income": [2500.0, -9.0, np.nan]})
LABELS = {"variable_value_labels": {"sex": {1: "f", 2: "m"}}}
WORKBOOKS = {"a.xlsx": write_xlsx, "a.xls": write_xls, "a.ods": write_ods}
SURVEYS = {
    "a.sav": lambda path: pyreadstat.write_sav(
        SURVEY, str(path), missing_ranges={"income": [-9]}, **LABELS
    ),
    "a.dta": lambda path: pyreadstat.write_dta(
        SURVEY.assign(income=[2500.0, "a", np.nan]),
        str(path),
        missing_user_values={"income": ["a"]},
        **LABELS,
    ),
    "a.xpt": lambda path: pyreadstat.write_xport(
        SURVEY.assign(sex=["f", "m", "m"], income=[2500, np.nan, np.nan]), str(path)
    ),
}


def cells_of(path, **options):
    table = ta.tabular.read_table(path, **options)
    columns = map(table.encoded, table.columns)
    return [column.values.take(column.codes).to_pylist() for column in columns]


@pytest.mark.parametrize("name", WORKBOOKS)
def test_a_code_keeps_the_zeros_that_are_shown_and_a_number_all_its_digits(name, tmp_path):
    WORKBOOKS[name](tmp_path / name)
    code, number, (born,) = cells_of(tmp_path / name)
    assert (code, number, pd.Timestamp(born)) == (["04109"], ["51.33962"], BORN)


@pytest.mark.parametrize("name", SURVEYS)
def test_declared_missing_values_stay_missing(name, tmp_path):
    SURVEYS[name](tmp_path / name)
    assert cells_of(tmp_path / name) == [["f", "m", "m"], ["2500", "", ""]]


@pytest.mark.parametrize("name", ["a.xls", "a.ods", *SURVEYS])
def test_a_damaged_file_gives_a_table_or_a_clear_error(name, tmp_path):
    (WORKBOOKS | SURVEYS)[name](tmp_path / name)
    content, random, refused = (tmp_path / name).read_bytes(), np.random.default_rng(0), []
    for at in random.integers(1, len(content), 60):
        for broken in (content[:at], content[:at] + random.bytes(4) + content[at + 4 :]):
            try:
                cells_of(saved(tmp_path / name, broken))
            except ta.InputError as error:
                refused.append(str(error))
    assert len(refused) > 30
    assert all(message.endswith(".") for message in refused)


def test_a_small_sheet_may_not_repeat_its_rows_without_end(tmp_path):
    write_ods(tmp_path / "a.ods", repeats=10**9)
    with pytest.raises(ta.InputError, match="1,048,576 rows"):
        cells_of(tmp_path / "a.ods")


def test_a_sheet_never_includes_another_file(tmp_path):
    write_ods(tmp_path / "a.ods")
    secret = saved(tmp_path / "secret.txt", "secret")
    with (
        zipfile.ZipFile(tmp_path / "a.ods") as old,
        zipfile.ZipFile(tmp_path / "b.ods", "w") as new,
    ):
        for member in old.namelist():
            content = old.read(member)
            if member == "content.xml":
                entity = f'?><!DOCTYPE a [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'.encode()
                content = content.replace(b"?>", entity, 1).replace(b">zip<", b">&e;<")
            new.writestr(member, content)
    with pytest.raises(ta.InputError, match="damaged"):
        cells_of(tmp_path / "b.ods")


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("n;other\n920;1,5\n1.200;2", [1200, 920]),
        ("n,other\n920,1.5\n1.200,2", [1.2, 920]),
        ("n,other\n0.75,a\n1.200,b", [0.75, 1.2]),
        ('n,other\n"£31,000",a\n£900,b', [31_000, 900]),
        ("n;other\n1.200 €;a\n920 €;b", [1200, 920]),
        ("n,other\n85+,a\n<18,b\n12 %,c", [12, 85, 18]),
    ],
)
def test_numbers_go_by_the_files_own_marks(text, numbers, tmp_path):
    table = ta.tabular.read_table(saved(tmp_path / "a.csv", text))
    assert numbers_of(table, "n", table.encoded("n")).tolist() == numbers


@pytest.mark.parametrize(
    ("text", "cause"),
    [("n;other\n920;a\n1.200;b", "`decimal`"), ("n,other\n$5,a\n€5,b", "one unit")],
)
def test_numbers_that_stay_in_doubt_are_refused(text, cause, tmp_path):
    table = ta.tabular.read_table(saved(tmp_path / "a.csv", text))
    with pytest.raises(ta.InputError, match=cause):
        numbers_of(table, "n", table.encoded("n"))


def test_a_top_code_is_never_put_in_a_range_with_an_end():
    ages = ["under 20"] * 2 + [str(age) for age in range(20, 85)] + ["85+"] * 2
    table = pd.DataFrame({"age": ages})
    labels = set(ta.tabular.anonymize(table, k=5, quasi="age", max_suppressed=0).table["age"])
    assert sorted(label[0] for label in labels if label[0] != "[") == ["<", ">"]
    assert all(re.fullmatch(r"\[\d0, \d0\)|<\d0|>=\d0", label) for label in labels)


def test_the_rows_of_a_survey_tools_headings_are_no_people(tmp_path):
    text = (
        'Q1,Q2\nYour age?,Your town?\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n31,Ely\n'
    )
    assert cells_of(saved(tmp_path / "a.csv", text)) == [["31"], ["Ely"]]


def test_a_hierarchy_may_have_one_level(tmp_path):
    saved(tmp_path / "job.csv", "bus driver\nsmith\n")
    table = pd.DataFrame({"job": ["bus driver", "smith"] * 2})
    assert len(ta.tabular.anonymize(table, k=2, quasi="job", hierarchies=tmp_path).table) == 4
