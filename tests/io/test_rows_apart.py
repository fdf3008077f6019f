"""How a row is read does not depend on the odd rows around it."""

from functools import reduce

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, strategies as st

import trajanon as ta
from tests.io.writers import saved
from trajanon.io.detection.time_spelling import TimeSigns, find_spelling
from trajanon.io.values.geometry import parse_geometry
from trajanon.io.values.times import TimeSpelling, parse_times

HEADER = "user_id,time,lon,lat"
ROWS = [f"a,2021-03-25 10:0{i}:00,8.50{2 * i},47.3" for i in range(5)]


def column(values):
    return pa.chunked_array([values], pa.string())


@given(
    st.sampled_from(["2021-03-25", "0021-03-25", "2021-02-30"]),
    st.sampled_from(["", " 10", "T10", "T24", " 10:05", "T10:05:07", " 10:05:07.25", "T10:05:60"]),
    st.sampled_from(["", "Z", "+01", "-0130", "+01:00", "+24:00"]),
)
def test_a_time_is_the_same_beside_a_broken_one(date, clock, zone):
    alone, beside = (
        parse_times(column([date + clock + zone, *more]), TimeSpelling(None, ""))[0]
        for more in ([], ["broken"])
    )
    assert (alone.instant[0], alone.offset[0]) == (beside.instant[0], beside.offset[0])


@pytest.mark.parametrize("time", ["2016-12-31 23:59:60", "2016-12-31 23:59:59."])
def test_a_leap_second_and_a_bare_dot_are_times(time):
    times, _ = parse_times(column([time]), TimeSpelling(None, ""))
    assert times.as_text().to_pylist() == ["2016-12-31T23:59:59"]


def test_only_whole_dates_show_the_order_of_day_and_month():
    def order(*values):
        return find_spelling(TimeSigns.of(column(values)), None).format

    assert order("03/04/2021 10:00", "25/03/2021 (about)") is None
    assert order("03/04/2021 10:00", "  25-03-2021 10:00") == "day-first"
    categories = pa.chunked_array([pa.array(["25/03/2021 10:00"]).dictionary_encode()])
    assert find_spelling(TimeSigns.of(categories), None).format == "day-first"


def test_a_small_chunk_has_no_more_say_than_its_rows():
    chunks = [column(["1616666400"] * 50_000), column(["1616666400000"] * 20)]
    for parts in (chunks, chunks[::-1]):
        spelling = find_spelling(reduce(TimeSigns.plus, map(TimeSigns.of, parts)), None)
        assert (spelling.format, spelling.refusal) == ("seconds", "")


def test_a_long_line_does_not_take_the_times_of_points():
    line = "LINESTRING (" + ", ".join(["8 47"] * 9) + ")"
    shapes = parse_geometry(column(["POINT M (8 47 1616666400)", line]))
    assert shapes.as_kind(lines=False).epoch[0] == 1616666400
    assert shapes.as_kind(lines=True).epoch is None


@pytest.mark.parametrize("title", ['"GPS export', 'Export, "March', '# a\n# "b', '"Two\nlines",,,'])
def test_a_quote_in_a_title_swallows_nothing(title, tmp_path):
    path = saved(tmp_path / "a.csv", "\n".join([title, HEADER, *ROWS]))
    assert ta.inspect(path)["fixes"] == 5


def test_commas_in_a_note_of_many_lines_are_no_separator(tmp_path):
    note = '"' + "one, two\n" * 4 + '"'
    rows = [f"{row.replace(',', ';')};{note}" for row in ROWS]
    path = saved(tmp_path / "a.csv", "\n".join(["user_id;time;lon;lat;note", *rows]))
    assert ta.inspect(path)["fixes"] == 5


def test_a_direction_of_travel_is_no_hemisphere():
    fixes = pd.DataFrame([row.split(",") for row in ROWS], columns=HEADER.split(","))
    assert ta.inspect(fixes.assign(**{"E/W": "Westbound", "N/S": "South"}))["bbox"][:2] == [
        8.5,
        -47.3,
    ]
