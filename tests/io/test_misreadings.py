"""What bears on the time or the position is used, or refused with advice that works."""

import numpy as np
import pandas as pd
import pytest

import trajanon as ta
from tests.io.writers import gpx_text, saved
from tests.support import eastward, inspected, refusal, run, track

START = pd.Timestamp("2023-11-21 19:40:05")
FIXES = track("ann", eastward(12), np.arange(12) * 35, start=START).round({"lon": 6, "lat": 6})
PLACES, WEST = FIXES.drop(columns="timestamp"), FIXES.lon.min()


def spelled(pattern):
    return FIXES.timestamp.dt.strftime(pattern)


def start_of(table, **options):
    found = ta.inspect(ta.Input(table, **options))
    assert (found["trips"], found["dropped"]) == (1, {})
    return found["start"]


@pytest.mark.parametrize(
    "columns",
    [
        {"day": "%Y-%m-%d", "time": "%I:%M:%S", "half": "%p"},
        {"time": "%m/%d/%Y %I:%M:%S", "meridiem": "%p"},
        {"horodate": "%d/%m/%Y à %H:%M:%S"},
        {"cuando": "%d/%m/%Y a las %H:%M:%S"},
        {"Erfasst": "%d.%m.%Y um %H:%M:%S Uhr"},
        {"data": "%d/%m/%Y", "ora": "%H.%M.%S"},
        {"yr": "%Y", "month": "%m", "day": "%d", "hr": "%H", "min": "%M", "sec": "%S"},
        {"date": "%Y-%m-%d", "hour": "%H", "minute": "%M", "second": "%S"},
        {"time": "%d%b%Y:%H:%M:%S"},
    ],
)
def test_every_part_of_a_time_is_used(columns):
    table = PLACES.assign(**{name: spelled(pattern) for name, pattern in columns.items()})
    assert start_of(table) == "2023-11-21T19:40:05"


@pytest.mark.parametrize(
    ("pattern", "more", "start"),
    [
        ("%Y-%m-%d %H:%M:%S EET", {}, "19:40:05+02:00"),
        ("Tue Nov %d %H:%M:%S CET %Y", {}, "19:40:05+01:00"),
        ("%Y-%m-%d %H:%M:%S", {"utc_offset": "-03:30"}, "19:40:05-03:30"),
        ("%Y-%m-%dT%H:%M:%SZ", {"region": "Europe/Athens"}, "21:40:05+02:00"),
    ],
)
def test_a_time_zone_is_used_wherever_it_stands(pattern, more, start):
    assert start_of(PLACES.assign(time=spelled(pattern), **more)) == f"2023-11-21T{start}"


@pytest.mark.parametrize(
    ("column", "pattern", "cause", "advice"),
    [
        ("time", "%H%M%S", "times of day", "%H%M%S"),
        ("time", "%y%m%d%H%M%S", "would be in 1977", "%y%m%d%H%M%S"),
        ("time", "%Y-%m-%d %H:%M:%S CST", "cannot be read", "%Y-%m-%d %H:%M:%S CST"),
        ("gps_timecode", "%Y|%j|%H%M%S", "cannot be read", "%Y|%j|%H%M%S"),
    ],
)
def test_a_time_that_makes_no_sense_is_refused_by_name(column, pattern, cause, advice):
    table = PLACES.assign(**{column: spelled(pattern)})
    message = refusal(table)
    assert f'"{column}"' in message
    assert cause in message
    assert cause == "cannot be read" or f'`time_format="{advice}"`' in message
    assert start_of(table, time_format=advice).endswith("T19:40:05")


def test_times_that_a_spreadsheet_has_rounded_are_refused():
    for stated in (None, "milliseconds"):
        assert "spreadsheet" in refusal(PLACES.assign(time="1,70060E+12"), time_format=stated)


def test_the_time_of_the_upload_is_not_taken_for_that_of_the_fix():
    table = FIXES.assign(measured=FIXES.timestamp, timestamp=FIXES.timestamp.dt.ceil("5min"))
    assert '`time_column="measured"`' in refusal(table)
    assert start_of(table, time_column="measured") == START.isoformat()
    assert start_of(table, ignore_columns="timestamp") == START.isoformat()
    notes = ta.inspect(FIXES.assign(sent=table.timestamp))["notes"]
    assert '"sent"' in notes[0]


@pytest.mark.parametrize(
    ("name", "letter", "sign"), [("E/O", "O", -1), ("O/W", "O", 1), ("lon_dir", "W", -1)]
)
def test_a_hemisphere_is_used(name, letter, sign):
    assert np.sign(ta.inspect(FIXES.assign(**{name: letter}))["bbox"][0]) == sign


def test_a_letter_that_may_be_a_hemisphere_is_refused():
    assert '"h1" holds O' in refusal(FIXES.assign(h1="O", h2="S"))
    assert '"size"' in refusal(FIXES.assign(size="S"))
    assert ta.inspect(ta.Input(FIXES.assign(size="S"), ignore_columns="size"))["bbox"][1] > 0


def test_a_ships_length_is_no_longitude():
    table = FIXES.rename(columns={"lon": "Längengrad", "lat": "Breitengrad"})
    assert ta.inspect(table.assign(**{"Länge": 80, "Breite": 11}))["bbox"][0] == WEST


def test_a_destination_beside_a_position_is_asked_about():
    table = FIXES.assign(dest_lat=50.2, dest_lon=10.3)
    assert '`destination_columns="dest_lon,dest_lat"`' in refusal(table)
    assert start_of(table, ignore_columns="dest_lon,dest_lat")


def test_degrees_may_be_whole_numbers_or_share_a_column():
    bare, scaled = (
        FIXES[["user_id", "timestamp"]],
        (FIXES[["lon", "lat"]] * 1e7).round().astype(int),
    )
    assert ta.inspect(bare.assign(lngE7=scaled.lon, latE7=scaled.lat))["bbox"][0] == WEST
    assert "E7" in refusal(bare.assign(**scaled))
    pairs = FIXES.lat.astype(str) + ", " + FIXES.lon.astype(str)
    assert "`axis_order" in refusal(bare.assign(where=pairs))
    for data in (
        bare.assign(latlng=pairs),
        ta.Input(bare.assign(where=pairs), axis_order="lat-lon"),
    ):
        assert ta.inspect(data)["bbox"][0] == WEST


def test_two_fixes_at_one_spot_are_no_trip():
    parked = track("ann", [(9_000, 0), (9_004, 0)], [0, 5], start=START + pd.Timedelta(hours=5))
    assert ta.read_trips(pd.concat([FIXES, parked])).dropped == {"during a stay": 2}


def test_files_that_were_joined_repeat_their_header(tmp_path):
    text = FIXES[:5].to_csv(index=False) + "\ufeff" + FIXES[5:].to_csv(index=False)
    assert start_of(saved(tmp_path / "a.csv", text))
    assert "line 15" in refusal(saved(tmp_path / "b.csv", text + "ann,2023-11-21 19:50:00,?!,50\n"))


def test_a_header_in_another_code_page_names_the_encoding(tmp_path):
    table = FIXES.set_axis(["user_id", "定位时间", "经度", "纬度"], axis=1)
    path = saved(tmp_path / "a.csv", table.to_csv(index=False), "gbk")
    assert "`encoding`" in refusal(path)
    assert start_of(path, encoding="gbk") == START.isoformat()


def test_a_list_of_tracks_beside_them_gets_a_pattern_that_works(tmp_path):
    saved(
        tmp_path / "ann/rides/1.gpx",
        gpx_text(FIXES.assign(trip_id=1, timestamp=FIXES.timestamp.dt.tz_localize("UTC"))),
    )
    saved(tmp_path / "ann/index.csv", "Activity ID,Name,Filename\n1,Ride,rides/1.gpx\n")
    assert "FOLDER/**/*.gpx*" in run("inspect", tmp_path).stderr
    assert inspected(f"{tmp_path}/**/*.gpx*")["fixes"] == len(FIXES)


@pytest.mark.parametrize(
    "option",
    [
        {"fix_interval": 15}, {"layer": "a"}, {"separator": ";"}, {"header_row": 2},
        {"axis_order": "lat-lon"}, {"end_time_column": "timestamp"}, {"duration_unit": "hours"},
        {"ignore_columns": "nothing"}, {"trip_column": "lon"},
        {"stations": pd.DataFrame({"id": [1], "lon": [1], "lat": [1]})},
    ],
)  # fmt: skip
def test_an_option_without_a_use_is_refused(option):
    (name,) = option
    assert f"`{name}`" in refusal(FIXES.assign(x=FIXES.lon), **option | {"x_column": "x"})


def test_options_count_in_a_format_that_has_its_own_columns(tmp_path):
    fixes = FIXES.assign(trip_id=1, timestamp=FIXES.timestamp.dt.tz_localize("UTC"))
    path = saved(tmp_path / "a.gpx", gpx_text(fixes))
    assert ta.inspect(ta.Input(path, x_column="lat", y_column="lon"))["bbox"][1] == WEST
    assert "`time_column`" in refusal(path, time_column="when")
    assert "do not fit" in refusal(path, crs="EPSG:25832")


def test_inspect_tells_when_most_fixes_would_be_lost():
    shared_id = pd.concat([FIXES, FIXES.assign(lat=FIXES.lat + 1)])
    assert 'The person is "user_id". The time is "timestamp".' in ta.inspect(shared_id)["notes"][0]
