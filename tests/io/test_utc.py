"""Times that are UTC by their format or their name, and numbers that are no times."""

import re

import pytest

import trajanon as ta
from tests.io.writers import gpx_text, saved
from tests.support import eastward, inspected, refusal, track

FIXES = track("a", eastward(5), trip="1")
CLOCK = FIXES.timestamp.dt.strftime("%Y-%m-%d %H:%M:%S")
UNTIMED = FIXES.drop(columns="timestamp")


def start(path, *flags):
    return inspected(path, "--timezone", "Asia/Tokyo", *flags)["start"][11:]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"time": CLOCK}, "08:00"),
        ({"outcome_time": CLOCK}, "08:00"),
        ({"mgmt_time": CLOCK}, "08:00"),
        ({"utc": CLOCK}, "17:00"),
        ({"Time (GMT)": CLOCK}, "17:00"),
        ({"recordedAtUtc": CLOCK}, "17:00"),
        ({"recordedatutc": CLOCK}, "17:00"),
        ({"DATETIMEUTC": CLOCK}, "17:00"),
        ({"Time (UTC-03:30)": CLOCK}, "20:30"),
        ({"utc_date": CLOCK.str[:10], "utc_time": CLOCK.str[11:]}, "17:00"),
        ({"time_utc": CLOCK + "+02:00"}, "15:00"),
    ],
)
def test_a_name_can_say_that_times_are_utc(tmp_path, columns, expected):
    path = saved(tmp_path / "a.csv", UNTIMED.assign(**columns).to_csv(index=False))
    assert start(path) == f"{expected}:00+09:00"


@pytest.mark.parametrize(("stated", "warns"), [("", 0), ("Z", 0), ("+09:00", 0), ("-07:00", 1)])
def test_a_zone_that_contradicts_the_local_offsets_is_noted(tmp_path, stated, warns):
    path = saved(tmp_path / "a.csv", UNTIMED.assign(time=CLOCK + stated).to_csv(index=False))
    notes = inspected(path, "--timezone", "Asia/Tokyo")["notes"]
    assert sum(note.startswith("5 times state another UTC offset") for note in notes) == warns


def test_gpx_and_geolife_times_are_utc_without_saying_so(tmp_path):
    bare = re.sub(r"(Z|\+00:00)</time>", "</time>", gpx_text(FIXES))
    assert bare != gpx_text(FIXES)
    assert start(saved(tmp_path / "a.gpx", bare)) == "17:00:00+09:00"
    rows = zip(FIXES.lat, FIXES.lon, CLOCK.str.replace(" ", ","), strict=True)
    lines = ["heading"] * 6 + [f"{lat},{lon},0,10,45425.3,{when}" for lat, lon, when in rows]
    assert start(saved(tmp_path / "a.plt", "\n".join(lines) + "\n")) == "17:00:00+09:00"


@pytest.mark.parametrize("column", ["day", "t", "timestamp"])
def test_small_numbers_are_no_epoch(column):
    fixes = UNTIMED.assign(**{column: [0, 60, 120, 180, 240]})
    assert '`time_format="seconds"`' in refusal(fixes)
    assert ta.read_trips(fixes, time_column="none").to_geodataframe().start.isna().all()
    trips = ta.read_trips([fixes, fixes.assign(user_id="b")], time_format="seconds")
    with pytest.raises(ta.InputError, match="unknown day"):
        ta.anonymize(trips, k=2, grid=300, split_weekend=True)
