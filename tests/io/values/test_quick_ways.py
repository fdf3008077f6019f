"""The quick ways for regular columns give what the ways for any column give."""

import pyarrow as pa
from hypothesis import given, strategies as st

from trajanon.io.detection.time_spelling import TimeSigns
from trajanon.io.values.ids import encode_ids
from trajanon.io.values.iso_times import parse_uniform_iso


def cut(values, at):
    """In two chunks, of which the second begins within its buffers."""
    whole = pa.array(values, pa.string())
    return pa.chunked_array([whole[:at], whole[at:]])


@given(
    st.lists(st.tuples(st.sampled_from([None, "", "a", " a", "ab", "b"]), st.integers(1, 30))),
    st.integers(0, 40),
)
def test_ids_in_runs(runs, at):
    ids = [name for name, length in runs for _ in range(length)]
    found = encode_ids(cut(ids, at)).as_text().to_pylist()
    assert found == [(name or "").strip() for name in ids]


@given(
    st.lists(st.sampled_from([None, "2021-03-04", "2022-03-04", "25/03/2021", "03/25/2021", "1"])),
    st.integers(0, 4),
)
def test_every_date_has_a_say_in_the_order_of_day_and_month(dates, at):
    counts = TimeSigns.of(cut(dates, at)).counts
    assert counts["day-first"] == dates.count("25/03/2021")
    assert counts["month-first"] == dates.count("03/25/2021")


@given(st.lists(st.sampled_from([None, "Z", "+01:00"]), min_size=1), st.integers(0, 4))
def test_a_time_among_those_in_utc_keeps_its_offset(zones, at):
    texts = [zone and f"2021-03-04T10:20:30{zone}" for zone in ["Z", *zones]]
    times = parse_uniform_iso(cut(["2021-03-04T10:20:30Z"] * at + texts, at))
    assert times.as_text().to_pylist()[at:] == [text or "" for text in texts]
