"""In a file too, one person's rows must not change how those of others are read."""

import json

import openpyxl
import pytest

import trajanon as ta
from tests.support import run
from trajanon import noise

HEADER = "user_id,timestamp,lon,lat"
ROWS = [f"p{n},2024-03-04T08:0{m}:00Z,10.2{m},50.1" for n in range(3) for m in range(3)]


def write(folder, header, rows, encoding="utf-8"):
    (folder / "in.csv").write_text("\n".join([header, *rows]) + "\n", encoding)
    return folder / "in.csv"


def answer(path, ledger, *flags):
    done = run("dp", *flags, path, "--per-row", "--epsilon", 1e6, "--ledger", ledger, "--json")
    return done.stderr if done.exit_code else json.loads(done.stdout)["answers"][0]["value"]


@pytest.mark.parametrize(
    ("header", "extra", "message"),
    [
        ("user_id,seen,lon,lat", "", "`time_column`"),
        (f"{HEADER},time", ",2024-03-04T09:00:00Z", "`time_column`"),
        (f"{HEADER},a,b", ",W,N", '"E/W" and "N/S"'),
    ],
)
def test_no_column_is_chosen_by_its_content(tmp_path, header, extra, message):
    path = write(tmp_path, header, [row + extra for row in ROWS])
    assert len(ta.read_trips(path))
    with pytest.raises(ta.InputError, match=message):
        ta.read_trips(path, independent=True)


def test_one_blank_hemisphere_moves_nobody_else(tmp_path):
    rows = [f"{row},W,N" for row in ROWS] + ["x,2024-03-04T08:00:00Z,10.2,50.1,?,?"]
    trips = ta.read_trips(write(tmp_path, f"{HEADER},E/W,N/S", rows), independent=True)
    assert (len(trips), bool((trips.gathered().lon < 0).all())) == (3, True)


def test_stray_quotes_hide_no_rows(tmp_path):
    notes = ['"a', *[""] * 7, 'b"']
    rows = [f"{note},{row}" for note, row in zip(notes, ROWS, strict=True)]
    with pytest.raises(ta.InputError, match="line 2, has a quoted value of several"):
        ta.read_trips(write(tmp_path, f"note,{HEADER}", rows + rows[1:8] * 3), independent=True)


def test_numbers_count_from_1970_whatever_most_people_have(tmp_path):
    rows = [f"p{n},{60 * m},10.2{m},50.1" for n in range(3) for m in range(3)]
    trips = ta.read_trips(write(tmp_path, HEADER, rows), time_format="seconds", independent=True)
    assert trips.index.start.offset.tolist() == [0, 0, 0]


def test_slots_without_times_cost_nothing(tmp_path, ledger, zones):
    rows = [f"p{n},10.2{m},50.1" for n in range(3) for m in range(3)]
    options = {"zones": zones, "time_slots": "6,12", "max_per_person": 1, "ledger": ledger}
    with pytest.raises(ta.InputError, match="Slots need times"):
        noise.od(write(tmp_path, "user_id,lon,lat", rows), epsilon=1, **options)
    assert noise.read_ledger(ledger).spent == 0


def test_the_encoding_is_not_guessed(tmp_path, ledger):
    path = write(tmp_path, "town,age", ["Évora,3", "Faro,4"], "cp1252")
    assert "--encoding" in answer(path, ledger, "count", "--where", "town=Évora")
    assert answer(path, ledger, "count", "--where", "town=Évora", "--encoding", "cp1252") == 1


def test_conditions(tmp_path, ledger):
    path = write(tmp_path, "pay,age", [">50K,65.0", ">50K,65", "<=50K,650"])
    for wrong in ("age==65", "age=>65", "age=65 and pay=1", "pay=>50K"):
        assert "Write each of --where" in answer(path, ledger, "count", "--where", wrong)
    assert noise.read_ledger(ledger).spent == 0
    for right in ("age=65", "age = 65.0", "pay='>50K'"):
        assert answer(path, ledger, "count", "--where", right) == 2
    with pytest.warns(ta.DataWarning, match="counted no row"):
        noise.count(path, where="pay=high", per_row=True, epsilon=1, ledger=ledger)


def test_a_decimal_comma_leaves_the_numbers_of_a_workbook_alone(tmp_path, ledger):
    book = openpyxl.Workbook()
    for row in (["id", "cost"], ["a", 1.234], ["b", "2,5"]):
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    flags = ("sum", "--column", "cost", "--bounds", "0,100", "--decimal", ",")
    assert answer(tmp_path / "t.xlsx", ledger, *flags) == pytest.approx(3.734, abs=0.01)
