from datetime import UTC, datetime, timedelta, timezone

import pyarrow as pa
import pytest
from hypothesis import given, strategies as st

from trajanon.core.times import NO_OFFSET, NO_TIME
from trajanon.io.values.iso_times import parse_iso, parse_uniform_iso

zones = st.none() | st.integers(-900, 900).map(lambda m: timezone(timedelta(minutes=m)))
moments = st.datetimes(datetime(1000, 1, 2), datetime(9999, 1, 1), timezones=zones)


def parse(*texts):
    column = pa.array(["ignored", *texts], pa.string())[1:]
    return parse_uniform_iso(pa.chunked_array([column])) or parse_iso(column)


def expected(moment):
    since = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime(1970, 1, 1, tzinfo=UTC)
    offset = NO_OFFSET if moment.tzinfo is None else moment.utcoffset() // timedelta(minutes=1)
    return since // timedelta(microseconds=1), offset


@given(moments, st.sampled_from("T "), st.sampled_from(["minutes", "milliseconds", "auto"]))
def test_times_equal_the_standard_librarys_and_come_back_as_text(moment, separator, precision):
    text = moment.isoformat(separator, precision)
    times = parse(text)
    assert (times.instant[0], times.offset[0]) == expected(datetime.fromisoformat(text))
    assert expected(datetime.fromisoformat(times.as_text()[0].as_py())) == expected(
        datetime.fromisoformat(text)
    )


@given(moments, st.integers(0, 31), st.text("0123456789-+:.TZ x", max_size=2), st.integers(0, 2))
def test_a_damaged_time_is_no_time_or_what_the_standard_library_reads(moment, at, typed, lost):
    text = moment.isoformat()
    text = text[:at] + typed + text[at + lost :]
    times = parse(text)
    if times.instant[0] != NO_TIME and ":60" not in text:
        assert (times.instant[0], times.offset[0]) == expected(datetime.fromisoformat(text))


@pytest.mark.parametrize("suffix", ["+02", "+0200", "+02:00", " +0200"])
def test_offsets_in_every_spelling(suffix):
    assert parse(f"2021-03-04 10:20:30{suffix}").as_text().to_pylist() == [
        "2021-03-04T10:20:30+02:00"
    ]


def test_what_is_no_time_is_none():
    texts = [
        None,
        "",
        "2021-02-29",
        "2021-04-31 10:00",
        "2021-03-04T24:00",
        "04/03/2021",
        "1614853230",
    ]
    assert (parse(*texts).instant == NO_TIME).all()


@given(st.lists(moments, min_size=1, max_size=4))
def test_the_fast_way_and_the_way_for_any_text_agree(some):
    column = pa.array([moment.isoformat() for moment in some])
    slow, fast = parse_iso(column), parse_uniform_iso(pa.chunked_array([column]))
    assert list(zip(slow.instant, slow.offset, strict=True)) == list(map(expected, some))
    assert (fast is None) == (len({moment.tzinfo is None for moment in some}) > 1)
    assert fast is None or fast.as_text() == slow.as_text()
