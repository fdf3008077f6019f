import numpy as np
import pyarrow as pa
import pytest

from trajanon.io.detection.time_spelling import TimeSigns, find_spelling
from trajanon.io.values.numbers import parse_numbers
from trajanon.io.values.times import join_time_columns, parse_times


def parse(values):
    return parse_times(values, find_spelling(TimeSigns.of(values), None))


def column(*values):
    return pa.chunked_array([values])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2021/3/4 9:05", "2021-03-04T09:05:00"),
        ("2021-03-04 09:05:06.250 UTC", "2021-03-04T09:05:06.250000Z"),
        ("2021-03-04t09:05:06z", "2021-03-04T09:05:06Z"),
        ("2021-03-04 09:05:06 GMT+1", "2021-03-04T09:05:06+01:00"),
        ("3/14/21 12:05 AM", "2021-03-14T00:05:00"),
        ("3/14/2021, 12:05:06 p.m.", "2021-03-14T12:05:06"),
        ("14-03-2021 21:05 +05:30", "2021-03-14T21:05:00+05:30"),
        ("4.3.2021 9.05.06", "2021-03-04T09:05:06"),
        ("14/03/2021", "2021-03-14T00:00:00"),
        ("04-Mar-21 09:05", "2021-03-04T09:05:00"),
        ("March 4, 2021 9:05 PM", "2021-03-04T21:05:00"),
        ("Thu Mar 04 2021 09:05:06 GMT+0100 (CET)", "2021-03-04T09:05:06+01:00"),
        ("20210304T090506Z", "2021-03-04T09:05:06Z"),
        ("202103040905", "2021-03-04T09:05:00"),
        (20210304090506, "2021-03-04T09:05:06"),
        (" 1614848706 ", "2021-03-04T09:05:06Z"),
        ("1614848706,5", "2021-03-04T09:05:06.500000Z"),
        ("1,614,848,706", "2021-03-04T09:05:06Z"),
        (1614848706000, "2021-03-04T09:05:06Z"),
        (1614848706e6, "2021-03-04T09:05:06Z"),
        (1614848706 * 10**9, "2021-03-04T09:05:06Z"),
        (2000000000, "2033-05-18T03:33:20Z"),
    ],
)
def test_times(text, expected):
    times, unreadable = parse(column(text, None))
    assert times.as_text().to_pylist() == [expected, ""]
    assert not unreadable.any()


@pytest.mark.parametrize(
    "text", ["Mar 4 09:05", "4 March 2021 09:05 CST", "2021-02-30 09:05", "soon"]
)
def test_a_time_is_never_completed_by_a_guess(text):
    assert parse(column(text))[1].all()


@pytest.mark.parametrize(
    ("date", "clock"),
    [("2021-03-04 00:00:00", "09:05:06"), (20210304, 90506), ("04.03.2021", "1899-12-30 09:05:06")],
)
def test_a_date_and_a_time_of_day(date, clock):
    times, _ = parse(join_time_columns([column(date), column(clock)], None))
    assert times.as_text().to_pylist() == ["2021-03-04T09:05:06"]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["41,141", "-8,6"], [41.141, -8.6]),
        (["\u22128.6", " +4.1e1 "], [-8.6, 41]),
        (["8.6°W", "S 41.1"], [-8.6, -41.1]),
        (["4.216.659,1", "482.785"], [4216659.1, 482785]),
        (["4,216,659", "482,785.9"], [4216659, 482785.9]),
        (["4\u00a0216\u00a0659,1", "482'785"], [4216659.1, 482785]),
    ],
)
def test_numbers(texts, expected):
    numbers, unreadable = parse_numbers(column(*texts, "NULL"), None)
    np.testing.assert_equal(numbers, [*expected, np.nan])
    assert not unreadable.any()


@pytest.mark.parametrize(
    "text", ["41 08 28.5", "41°08'28.5\"N", "41°08.5'", "8 5.5", "8°5.5", "41.1.4", "0x10"]
)
def test_what_is_no_decimal_number_is_not_made_one(text):
    assert parse_numbers(column(text), None)[1].all()
