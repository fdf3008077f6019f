"""Whatever is left out is counted."""

import datetime

import numpy as np
import pandas as pd
import pytest

import trajanon as ta
from tests.io.writers import lines, saved, town
from tests.support import eastward, inspected, read, refusal, run, sequences, track

TOWN = town()


def test_every_kind_of_bad_row_is_counted(tmp_path):
    bad = [
        "a,2024-05-13T08:04:10Z,,,t40",
        "a,2024-05-13T08:04:11Z,NaN,50.1,t40",
        "a,2024-05-13T08:04:12Z,181,91,t40",
        "a,2024-05-13T08:04:13Z,inf,50.1,t40",
        "a,2024-05-13T08:04:14Z,0,0,t40",
        "a,2024-05-13T08:04:15Z,ERROR,50.1,t40",
        ",2024-05-13T08:04:16Z,10.2,50.1,t40",
        "a,,10.2,50.1,t40",
        "a,broken,10.2,50.1,t40",
        "a,2024-05-13T08:05:00Z,10.3,50.1,t40",
        "a,2024-05-13T08:05:30Z,11.2,50.1,t40",
        "z,2024-05-13T08:04:17Z,10.2,50.1,t99",
    ]
    text = pd.concat([TOWN, TOWN[:2]])[::-1].to_csv(index=False) + "\n".join(bad)
    path = saved(tmp_path / "a.csv", text)
    found = inspected(path)
    assert found["dropped"] == {
        "unreadable coordinates": 2,
        "no coordinates": 2,
        "coordinates out of range": 1,
        "at (0, 0)": 1,
        "no person": 1,
        "no time": 2,
        "exact duplicate": 2,
        "repeated time": 1,
        "impossible jump": 1,
        "one-fix trip": 1,
    }
    assert (found["fixes"], found["people"], found["trips"]) == (len(TOWN) + 8, 10, 18)
    with pytest.warns(ta.DataWarning, match=f"14 of {len(TOWN) + 14} rows"):
        assert len(ta.read_trips(path).gathered().lon) == len(TOWN)


def test_inspect_speaks_plainly_and_needs_no_person(tmp_path):
    path = saved(tmp_path / "a.csv", TOWN.drop(columns="user_id").to_csv(index=False, sep=";"))
    text = run("inspect", path).stdout
    for words in ('separator ";"', 'time "timestamp"', "--person-from", "Try --max-radius 500"):
        assert words in text
    found = inspected(path)
    assert (found["people"], found["trips"], found["dropped"]) == (None, 18, {})
    assert (found["start"], found["end"]) == ("2024-05-13T08:00:00Z", "2024-05-14T17:19:00Z")


def test_tracks_without_times_keep_their_order_and_only_dates_are_refused():
    zigzag = track("a", [(900, 0), (0, 0), (600, 0), (300, 0)]).drop(columns="timestamp")
    with pytest.warns(ta.DataWarning, match="given order"):
        assert ta.read_trips(zigzag).gathered().lon.tolist() == zigzag.lon.tolist()
    assert "need times" in refusal(zigzag, from_date="2024-01-01")
    assert "need times" in refusal(sequences("AB"), to_date="2024-01-01")
    assert (
        ta.read_trips(TOWN[::-1], time_column="none").gathered().lon[0]
        == TOWN.lon[TOWN.trip_id == "t00"].iloc[-1]
    )


def test_a_track_that_mostly_lacks_times_loses_no_fix():
    fixes = track("a", eastward(7))
    fixes.loc[1:5, "timestamp"] = pd.NaT
    assert ta.read_trips(fixes).gathered().lon.tolist() == fixes.lon.tolist()


def test_dates_select_whole_trips_by_their_local_start():
    def night(day):
        return track("a", eastward(20), start=pd.Timestamp(f"2024-05-{day} 23:50", tz="Etc/GMT+7"))

    trips = read(
        *map(night, (1, 2, 3, 4)), from_date="2024-05-02", to_date=datetime.date(2024, 5, 3)
    )
    assert trips.index.start.as_text().to_pylist() == [
        f"2024-05-0{d}T23:50:00-07:00" for d in (2, 3)
    ]
    assert (len(trips.gathered().lon), trips.dropped) == (40, {"outside the dates": 40})
    assert len(read(night(1), from_date="2024-05-02", timezone="UTC")) == 1
    assert len(ta.read_trips(lines(TOWN), to_date="2024-05-13")) == 9
    assert "No trip starts between" in refusal(TOWN, from_date="2025-01-01")
    assert "Swap them" in refusal(TOWN, from_date="2025-01-01", to_date="2024-01-01")


def test_a_fix_interval_gives_lines_their_times():
    trips = ta.read_trips(lines(TOWN), fix_interval=60)
    assert (
        trips.gathered().time.instant.tolist()
        == ta.read_trips(TOWN).gathered().time.instant.tolist()
    )


def local_clock(start, count=40):
    fixes = track("a", eastward(count), np.arange(count) * 240, start=pd.Timestamp(start, tz="UTC"))
    clock = fixes.timestamp.dt.tz_convert("Europe/Berlin").dt.tz_localize(None)
    return fixes.assign(timestamp=clock), ta.read_trips(fixes).gathered().time.instant.tolist()


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("start", "count"),
    [
        ("2023-03-26 00:02", 40),
        ("2023-10-28 23:30", 45),
        ("2023-10-29 00:45", 8),
        ("2023-10-28 23:45", 8),
        ("2023-10-29 01:45", 8),
    ],
)
def test_a_trip_across_a_change_of_the_clocks_stays_whole(start, count, step):
    fixes, instants = local_clock(start, count)
    trips = ta.read_trips(fixes[::step], timezone="Europe/Berlin")
    assert (len(trips), trips.gathered().time.instant.tolist()) == (1, instants)


def test_clock_readings_that_cannot_be_placed_are_counted():
    shuffled = local_clock("2023-10-28 23:30", 45)[0].sample(frac=1, random_state=0)
    skipped = track("b", eastward(3), start=pd.Timestamp("2023-03-26 02:30"))
    trips = read(shuffled, skipped, timezone="Europe/Berlin")
    assert trips.dropped == {"unclear at a clock change": 33}


def test_longitudes_from_0_to_360_and_a_box_astride_the_antimeridian(tmp_path):
    fixes = track("a", eastward(5), centre=(179.995, -17))
    path = saved(tmp_path / "a.csv", fixes.assign(lon=fixes.lon % 360).to_csv(index=False))
    found = inspected(path)
    assert found["dropped"] == {}
    assert found["bbox"][::2] == pytest.approx([fixes.lon[0], fixes.lon[4]])
