import zipfile

import pandas as pd
import pytest

from tests.support import shared
from trajanon import DataWarning, InputError, tabular
from trajanon.io.tables.table import open_table


def read(tmp_path, text, *named, name="table.csv"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    table = open_table(tmp_path / name, None, named)
    columns = {name: table.encoded(name) for name in table.columns}
    return {name: c.values.take(c.codes).to_pylist() for name, c in columns.items()}


@pytest.mark.parametrize("named", [(), ("job",), ("job", "mode")])
@pytest.mark.parametrize(
    "text",
    [
        "job,mode\nnurse,walk\nstudent,car\n",
        "Survey of 2024;\n\njob;mode\r\nnurse ; walk\r\n;\r\nstudent;car\r\n",
        "job\tmode\t\nnurse\twalk\t\nstudent\tcar\t\n".encode("utf-16"),
    ],
)
def test_a_row_of_familiar_words_is_not_taken_for_the_header(tmp_path, text, named):
    assert read(tmp_path, text, *named) == {"job": ["nurse", "student"], "mode": ["walk", "car"]}


def test_a_table_may_have_one_column(tmp_path):
    assert read(tmp_path, "name\nA B\nC, D\n", "name") == {"name": ["A B", "C, D"]}


def test_empty_rows_are_counted(tmp_path):
    with pytest.warns(DataWarning, match="2 wholly empty rows"):
        assert read(tmp_path, "a,b\n1,\n,\n,\n") == {"a": ["1"], "b": [""]}


def test_a_first_row_of_data_is_not_quoted_in_an_error(tmp_path):
    (tmp_path / "t.csv").write_text("someone,nurse\nanother,clerk\n")
    with pytest.raises(InputError, match="`header_row`") as raised:
        tabular.check(tmp_path / "t.csv", quasi="job")
    assert "someone" not in str(raised.value)
    assert tabular.check(tabular.read_table(tmp_path / "t.csv", header_row=0), quasi="2").rows == 2


def test_arff_is_read(tmp_path):
    head = "% note\n@relation r\n@attribute 'a b' string\n@ATTRIBUTE n{1,2}\n@data\n"
    text = head + "'x, \\'y', 1\n% more\n\"z\",?\n"
    assert read(tmp_path, text, name="t.arff") == {"a b": ["x, 'y", "z"], "n": ["1", ""]}
    with pytest.raises(InputError, match="line 6"):
        read(tmp_path, head + "x\n", name="t.arff")


def test_the_credit_table_is_read():
    table = tabular.read_table(shared("data/tables/credit-g.arff"))
    assert (len(table), len(table.columns)) == (1_000, 21)


def test_workbooks_and_folders_of_parts_are_read(tmp_path):
    frame = pd.DataFrame({"zip": ["01067", "01067"], "age": [30, 31]})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    (tmp_path / "parts").mkdir()
    for part in range(2):
        frame[part : part + 1].to_parquet(tmp_path / "parts" / f"{part}.parquet", index=False)
    for source in ("t.xlsx", "parts"):
        result = tabular.anonymize(tmp_path / source, k=2, quasi="zip")
        assert result.table["zip"].tolist() == ["01067"] * 2


def test_rows_above_the_header_do_not_vanish(tmp_path):
    with pytest.raises(InputError, match="rows that look like data stand above"):
        read(tmp_path, "name,Alter\na,30\nname,age\nb,40\n", "age")


def test_rounded_ids_in_one_file_of_an_archive_are_refused(tmp_path):
    rows = pd.DataFrame({"id": [10**17 + 1, 10**17 + 3], "age": [30, 40]})
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("a.parquet", rows.to_parquet())
        archive.writestr("b.parquet", rows.astype({"id": float}).to_parquet())
    with pytest.raises(InputError, match="digits are lost"):
        open_table(tmp_path / "t.zip", None, ("id",)).people("id")
