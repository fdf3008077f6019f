"""Time slots and groups: which slot a trip is in, and what is said of each."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

import trajanon as ta
from tests.support import contents, eastward, read, run, sequences, track
from trajanon.trips.ordering import fill_groups


def slots_at(*starts, timezone=None, **options):
    table = sequences(*["AB"] * 2 * len(starts)).assign(left=np.repeat(starts, 2))
    data = ta.read_sequences(table, time_column="left", timezone=timezone)
    audit = ta.anonymize(data, k=2, **options).audit
    return audit.slot[::2].tolist()


def test_a_slot_begins_at_its_bound_and_the_last_one_spans_midnight():
    starts = [f"2024-05-13 {time}" for time in ("06:59:59", "07:00:00", "09:59:59", "23:00:00")]
    night, morning = "20:00-07:00", "07:00-10:00"
    assert slots_at(*starts, time_slots=[20, 7, 10, 16]) == [night, morning, morning, night]


def test_slots_follow_the_local_clock_through_summer_time_and_into_the_weekend():
    starts = ("2024-01-05T06:30Z", "2024-07-05T06:30Z", "2024-07-05T23:30Z", "2024-07-07T23:30Z")
    assert slots_at(*starts, timezone="Europe/Lisbon", time_slots="7,19", split_weekend=True) == [
        "weekday 19:00-07:00", "weekday 07:00-19:00", "weekend 19:00-07:00", "weekday 19:00-07:00",
    ]  # fmt: skip


def test_times_with_their_own_offsets_need_no_zone_unless_some_are_utc():
    assert slots_at("2024-05-13T07:30+09:00", time_slots=[7, 8]) == ["07:00-08:00"]
    with pytest.raises(ta.InputError, match="in UTC"):
        slots_at("2024-05-13T07:30+01:00", "2024-05-13T07:30Z", time_slots=[7, 8])


def test_bare_dates_have_a_weekend_but_no_hours():
    days = ("2024-05-17", "2024-05-18")
    assert slots_at(*days, split_weekend=True) == ["weekday", "weekend"]
    with pytest.raises(ta.InputError, match="starts at midnight"):
        slots_at(*days, time_slots=[7, 10])


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        ("user_id", {}, "seem to be ids"),
        ("user_id", {"person_from": "trip"}, "seem to be ids"),
        ("device", {"user_column": "device"}, "seem to be ids"),
        ("trip_id", {}, "seem to be ids"),
        ("timestamp", {}, "publish the times"),
    ],
)
def test_ids_and_times_are_no_groups(column, options, message):
    fixes = [track("ann", eastward(5), trip="t").assign(device=device) for device in "ab"]
    with pytest.raises(ta.InputError, match=message):
        read(*fixes, by=column, **options)


def test_no_move_is_lost_to_a_group_that_flickers():
    modes = ["car", "bus"] * 4 + ["car"] * 4
    fixes = [track(name, eastward(12, north=n)).assign(mode=modes) for n, name in enumerate("ab")]
    results = (
        ta.anonymize(read(*fixes, by=by), k=2, grid=200, method="links") for by in (None, "mode")
    )
    assert len({result.links.published_count.sum() for result in results}) == 1


def test_a_group_with_nothing_published_is_not_named_anywhere(tmp_path):
    # Two ambulances are a crowd of people, but share no route.
    modes = ["bike", "bike", "ambulance", "ambulance", "hearse", None, "NA"]
    table = sequences("AB", "AB", "AB", "CD", "AB", "EF", "EF").assign(vehicle_kind=modes)
    with pytest.warns(ta.DataWarning, match="2 of 4 slots") as warned:
        result = ta.anonymize(table, k=2, by="vehicle_kind")
    result.write(tmp_path / "out")
    said = b"".join(contents(tmp_path / "out" / "public").values()).decode()
    said += "".join(str(warning.message) for warning in warned)
    assert not any(word in said for word in ("ambulance", "hearse", "vehicle_kind"))
    assert result.release.trajectories.slot.tolist() == ["bike", "unknown"]


def test_an_empty_slot_of_a_published_group_still_gives_its_rounded_total(tmp_path):
    hours = [8, 8, 22, 22, 12]
    table = sequences("AB", "AB", "AB", "CD", "AB").assign(at=[f"2024-05-13 {h}:00" for h in hours])
    table.to_csv(tmp_path / "in.csv", index=False)
    flags = ("-k", 2, "--time-column", "at", "--time-slots", "7,10,20")
    done = run("anonymize", tmp_path / "in.csv", "-o", tmp_path / "out", *flags)
    assert json.loads((tmp_path / "out/public/release.json").read_bytes())["coverage"] == [
        {"slot": "07:00-10:00", "trips": 2, "trips_kept": 1, "moves_kept": 1},
        {"slot": "20:00-07:00", "trips": 2, "trips_kept": 0, "moves_kept": 0},
    ]
    assert (
        "20:00-07:00 (0%), 1 more. To keep more, use --method kam-split, or use fewer --time-slots"
        in done.stderr
    )


def test_a_release_that_keeps_half_gives_no_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert ta.anonymize(sequences("AB", "AB", "CD", "EF"), k=2).utility["moves_kept"] == 0.5


def test_a_trip_ends_where_its_group_changes_and_not_where_it_is_blank():
    modes = [None, "walk", None, "walk", "bus", "bus", "", "bus"]
    fixes = [track(name, eastward(8, north=n)).assign(mode=modes) for n, name in enumerate("ab")]
    trips = read(*fixes, by="mode")
    assert trips.to_geodataframe().fixes.tolist() == [5, 4] * 2
    assert ta.anonymize(trips, k=2, grid=500).audit.slot.tolist() == ["walk", "bus"] * 2


@given(st.lists(st.lists(st.integers(-1, 1), min_size=1, max_size=5), max_size=4))
def test_blank_groups_are_filled_within_their_track(tracks):
    series = [pd.Series(own).replace(-1, np.nan).ffill().bfill().fillna(-1) for own in tracks]
    starts = np.array([at == 0 for own in tracks for at in range(len(own))], bool)
    filled = fill_groups(np.array([code for own in tracks for code in own], int), starts)
    assert filled.tolist() == [code for own in series for code in own]


def test_a_group_that_a_spreadsheet_would_run_is_refused():
    with pytest.raises(ta.InputError, match="formulas"):
        ta.anonymize(sequences("AB", "AB").assign(mode="=1+1"), k=2, by="mode")


def test_groups_cannot_be_added_to_trips_that_are_read(city_trips):
    with pytest.raises(ta.InputError, match="Give `by` to the call that reads it"):
        ta.anonymize(city_trips, k=5, by="mode")
