"""Tables with a trip a row: the usual exports, their stations, and what is never done to them."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import trajanon as ta
from tests.io.trip_tables import DOCKS, RIDES, zones_around
from tests.io.writers import saved
from tests.support import inspected, refusal, run, shared
from tests.verification import tampering

BY_TRIP = {"person_from": "trip"}
ENDS = ["start_lon", "start_lat", "end_lon", "end_lat"]
IDS = ["rider", "start_time", "start_station_id", "end_station_id"]
SOURCES = {
    "T": "trip_id", "S": "start_time", "E": "end_time", "x": "start_lon", "y": "start_lat",
    "X": "end_lon", "Y": "end_lat", "i": "start_station_id", "I": "end_station_id",
    "n": "start_station_name", "N": "end_station_name", "b": "frame", "d": "seconds",
    "m": "minutes",
}  # fmt: skip
LAYOUTS = [
    ("dSEinyxINYXb", "tripduration,starttime,stoptime,start station id,start station name,"
     "start station latitude,start station longitude,end station id,end station name,"
     "end station latitude,end station longitude,bikeid"),
    ("TSEniNIyxYX", "ride_id,started_at,ended_at,start_station_name,start_station_id,"
     "end_station_name,end_station_id,start_lat,start_lng,end_lat,end_lng"),
    ("TmSEiyxIYXb", "trip_id,duration,start_time,end_time,start_station,start_lat,start_lon,"
     "end_station,end_lat,end_lon,bike_id"),
    ("TdbEINSin", "Rental Id,Duration,Bike Id,End Date,EndStation Id,EndStation Name,Start Date,"
     "StartStation Id,StartStation Name"),
    ("SEinINd", "Departure,Return,Departure station id,Departure station name,Return station id,"
     "Return station name,Duration (sec.)"),
    ("TSEbiInN", "trip_id,start_time,end_time,bikeid,from_station_id,to_station_id,"
     "from_station_name,to_station_name"),
    ("TSEdyxYX", "Trip ID,Start Time,End Time,Trip Duration,Start Centroid Latitude,"
     "Start Centroid Longitude,End Centroid Latitude,End Centroid Longitude"),
    ("SEiI", "tpep_pickup_datetime,tpep_dropoff_datetime,PULocationID,DOLocationID"),
    ("SdxyXY", "timestamp,duration,o_lon,o_lat,d_lon,d_lat"),
    ("SmxyXY", "pickup_datetime,duration,lon_from,lat_from,lon_to,lat_to"),
    ("SEnN", "Abfahrt,Ankunft,Starthaltestelle,Zielhaltestelle"),
    ("SEiI", "TapInTime,TapOutTime,EntryStation,ExitStation"),
]  # fmt: skip


def assert_all_rides(trips, has_ends=True):
    assert (len(trips), trips.dropped, trips.has_paths) == (len(RIDES), {}, False)
    lines = trips.to_geodataframe().sort_values("start")
    found = shapely.get_coordinates(lines.geometry).reshape(-1, 4)
    assert np.allclose(found, RIDES[ENDS], atol=1e-7, rtol=0)
    assert lines["start"].dt.tz_localize(None).tolist() == RIDES["start_time"].tolist()
    assert not has_ends or lines["end"].dt.tz_localize(None).tolist() == RIDES["end_time"].tolist()


@pytest.mark.parametrize(("kinds", "header"), LAYOUTS)
def test_the_usual_exports_are_known_by_their_kind_of_names(kinds, header, tmp_path):
    table = RIDES[[SOURCES[kind] for kind in kinds]].set_axis(header.split(","), axis=1)
    path = saved(tmp_path / "a.csv", table.to_csv(index=False))
    assert_all_rides(ta.read_trips(path, **BY_TRIP, stations=None if "x" in kinds else DOCKS))


@pytest.mark.parametrize("spell", ["POINT ({0} {1})", '{{"type":"Point","coordinates":[{0},{1}]}}'])
def test_the_ends_may_be_two_points(spell):
    ends = {
        name: list(map(spell.format, RIDES[f"{side}_lon"], RIDES[f"{side}_lat"]))
        for name, side in (("origin", "start"), ("destination", "end"))
    }
    assert_all_rides(ta.read_trips(RIDES[["rider", "start_time", "end_time"]].assign(**ends)))


def test_times_of_day_share_their_date_and_may_pass_midnight():
    ride = RIDES[["rider", *ENDS]][:1].assign(date="2024-05-13", start="23:45", end="00:15")
    assert ta.inspect(ride)["end"] == "2024-05-14T00:15:00"
    rounded = ride.assign(start_date="2024-05-13", end_date="2024-05-13", end="24:00")
    assert ta.inspect(rounded.drop(columns="date"))["end"] == "2024-05-14T00:00:00"


def test_flags_name_any_columns():
    table = RIDES[["rider", "start_time", "seconds", *ENDS]].set_axis(list("uabcdef"), axis=1)
    assert "`origin_columns`" in refusal(table)
    named = {"origin_columns": "c,d", "destination_columns": ["e", "f"], "time_column": "a"}
    lasting = {"duration_column": "b", "duration_unit": "seconds"}
    assert_all_rides(ta.read_trips(table, user_column="u", **named, **lasting))


def test_one_end_is_never_read_as_fixes():
    message = refusal(RIDES, x_column="start_lon", y_column="start_lat")
    assert "chained into trips that nobody made" in message


def test_a_bike_is_not_taken_for_its_rider():
    message = refusal(RIDES.drop(columns="rider").rename(columns={"frame": "bike_id"}))
    assert '`person_from="trip"`' in message


def test_a_row_is_one_trip_whatever_its_length_speed_or_rounding():
    rows = pd.concat([RIDES[["rider", *ENDS]][:1]] * 4, ignore_index=True)
    rows = rows.assign(start_time="2024-05-13 08:00", end_time="2024-05-13 08:00")
    rows.loc[1, ["end_lon", "end_lat"]] = rows.loc[1, ["start_lon", "start_lat"]].to_numpy()
    rows.loc[2, "end_lon"] += 20
    trips = ta.read_trips(rows)
    assert (len(trips), trips.dropped) == (4, {})


@pytest.mark.parametrize("columns", [["trip_id"], []])
def test_an_export_that_is_there_twice_counts_once(columns):
    table = RIDES[[*columns, "start_time", "end_time", *ENDS]]
    trips = ta.read_trips([table, table[::-1]], **BY_TRIP)
    assert (len(trips), trips.dropped) == (len(RIDES), {"repeated trip": len(RIDES)})


def test_rows_are_dropped_and_counted_as_rows():
    table = RIDES[["rider", "start_time", "end_time", *ENDS]].copy()
    table.loc[0, ["start_lon", "end_lon"]] = np.nan
    table.loc[1, "start_time"], table.loc[2, "rider"] = pd.NaT, None
    table.loc[3, "end_time"] -= pd.Timedelta(days=1)
    table.loc[4, "start_time"] -= pd.Timedelta(days=9)
    trips = ta.read_trips(table, from_date="2024-05-13")
    reasons = ("no coordinates", "no person", "no time", "outside the dates")
    assert trips.dropped == dict.fromkeys(reasons, 1)
    assert trips.to_geodataframe()["end"].isna().sum() == 1


def test_a_clock_change_loses_no_row():
    times = ["2024-10-27 02:30", "2024-03-31 02:30"]
    table = RIDES[["rider", *ENDS]][:2].assign(start_time=times)
    assert len(ta.read_trips(table, timezone="Europe/Berlin")) == 2


@pytest.mark.parametrize("method", ["kam-rec", "kam-cut", "kam-split", "links"])
def test_a_method_that_needs_a_path_says_which_one_fits(method):
    pairs = RIDES[["trip_id"]].assign(rider=RIDES.index % 30).loc[RIDES.index.repeat(2)]
    xy = RIDES[ENDS].to_numpy().reshape(-1, 2)
    times = RIDES[["start_time", "end_time"]].to_numpy().ravel()
    fixes = pairs.assign(lon=xy[:, 0], lat=xy[:, 1], time=times)
    lines = gpd.GeoDataFrame(RIDES[["rider"]], geometry=shapely.linestrings(xy.reshape(-1, 2, 2)))
    for data in (RIDES, fixes, lines):
        with pytest.raises(ta.InputError, match='`method="ends"`'):
            ta.anonymize(data, k=3, method=method, grid=500)
        assert (
            ta.anonymize(data, k=3, method="ends", grid=200).audit.original.str.count(" ").max()
            == 1
        )


def test_stations_are_the_cells_with_their_names(tmp_path):
    table = RIDES.copy()
    table.loc[::7, ["end_lon", "end_lat"]] = np.nan
    table.loc[::5, "start_lon"] += 0.0004
    result = ta.anonymize(table, k=3, method="ends")
    cells = result.release.cells.set_index("cell_id")
    assert set(zip(cells.code, cells.name, strict=True)) == set(
        zip(DOCKS.stop_id, DOCKS.stop_name, strict=True)
    )
    audit = result.audit.set_index("trip_id").loc[RIDES.trip_id]
    for end, side in (("from_cell", "start"), ("to_cell", "end")):
        assert cells.code[audit[end].astype(int)].tolist() == RIDES[f"{side}_station_id"].tolist()
    assert result.write(tmp_path / "out").passed


def test_a_station_of_one_person_is_not_published_even_among_others():
    home = {
        "end_station_id": "H1",
        "end_station_name": "Mill Lane 3",
        "end_lon": 10.3,
        "end_lat": 50.2,
    }
    own = RIDES[:9].assign(rider="ann", **home)
    nearby = RIDES[:9].assign(**home | {"end_station_id": None, "end_lon": 10.3005})
    cells = ta.anonymize(pd.concat([RIDES, own, nearby]), k=3, method="ends").release.cells
    assert sorted(cells.code) == DOCKS.stop_id.tolist()


def test_the_verifier_counts_the_people_of_each_station(tmp_path):
    ta.anonymize(RIDES, k=3, method="ends").write(tmp_path / "out", reports=False)
    path = tmp_path / "out/private/audit.csv"
    audit = pd.read_csv(path, dtype=str, keep_default_na=False)
    audit.loc[(audit.from_cell == "0") | (audit.to_cell == "0"), "user_id"] = "one"
    audit.to_csv(path, index=False)
    assert "Stations have fewer than 3 people" in tampering.faults(tmp_path / "out")


def test_ids_of_districts_do_not_move_a_row():
    assert_all_rides(ta.read_trips(RIDES.assign(start_station_id="1", end_station_id="1")))


def test_ids_get_their_places_from_gtfs_gbfs_or_a_layer(tmp_path):
    saved(tmp_path / "gtfs/routes.txt", "route_id,route_type\n1,3\n")
    saved(tmp_path / "gtfs/stops.txt", DOCKS.to_csv(index=False))
    feed = DOCKS.set_axis(["station_id", "name", "lon", "lat"], axis=1).to_dict("records")
    gbfs = saved(tmp_path / "a.json", json.dumps({"ttl": 5, "data": {"stations": feed}}))
    points = gpd.points_from_xy(DOCKS.stop_lon, DOCKS.stop_lat, crs=4326).to_crs(25832)
    gpd.GeoDataFrame({"nr": DOCKS.stop_id + ".0"}, geometry=points).to_file(tmp_path / "a.gpkg")
    assert "`stations`" in refusal(RIDES[IDS])
    for stations in (tmp_path / "gtfs", gbfs, tmp_path / "a.gpkg"):
        assert_all_rides(ta.read_trips(RIDES[IDS], stations=stations), has_ends=False)


def test_unknown_ids_are_counted_or_refused():
    lost = RIDES[IDS].isin([DOCKS.stop_id[0]]).any(axis=1).sum()
    assert ta.read_trips(RIDES[IDS], stations=DOCKS[1:]).dropped == {
        "unknown station or zone": lost
    }
    assert "`station_id`" in refusal(RIDES[IDS], stations=DOCKS[:1])


def test_every_command_takes_ids_of_zones(tmp_path):
    path = saved(tmp_path / "a.csv", RIDES[IDS].to_csv(index=False))
    zones_around(DOCKS).to_file(tmp_path / "zones.gpkg")
    zones = ("--zones", tmp_path / "zones.gpkg", "--zone-id", "code")
    assert inspected(path, *zones)["trips"] == len(RIDES)
    ledger = ta.noise.create_ledger(tmp_path / "ledger.json", epsilon=1e5)
    for command in (("anonymize", "-k", 3, "--method", "ends"), ("tradeoff",), ("risk",)):
        done = run(
            *command,
            path,
            *zones,
            "-o",
            tmp_path / f"{command[0]}{'.csv' * (command[0] == 'risk')}",
        )
        assert done.exit_code == 0, done.stderr
    noise = {"epsilon": 1e4, "max_per_person": 50, "ledger": ledger, "zone_id": "code"}
    counts = ta.noise.od(path, zones=tmp_path / "zones.gpkg", **noise).table
    assert counts["count"].sum() == len(RIDES)
    with pytest.raises(ta.InputError, match="dp od"):
        ta.noise.flows(path, zones=tmp_path / "zones.gpkg", **noise)


def test_for_noise_no_row_is_placed_by_other_people():
    table = RIDES.copy()
    table.loc[0, ["end_lon", "end_lat"]] = np.nan
    assert ta.read_trips(table, independent=True).dropped == {"no coordinates": 1}


def test_one_person_may_rent_two_bikes_at_once(tmp_path):
    both = pd.concat([RIDES, RIDES.assign(trip_id=RIDES.trip_id + "b")])
    assert ta.anonymize(both, k=3, method="ends").write(tmp_path / "out", reports=False).passed


@pytest.mark.parametrize("options", [{}, BY_TRIP])
def test_the_order_of_the_rows_changes_nothing(options):
    rounded = RIDES.assign(start_time=RIDES.start_time.dt.floor("h"))
    one, other = (
        ta.anonymize(ta.Input(table, **options), k=3, method="ends").audit
        for table in (rounded, rounded.sample(frac=1, random_state=1))
    )
    pd.testing.assert_frame_equal(one, other)


def test_real_first_and_last_fixes_give_one_release_as_fixes_and_as_rows():
    fixes = pd.read_csv(shared("data/gps/porto.csv.gz"))
    trips = ta.read_trips(fixes).to_geodataframe()
    xy = np.column_stack(
        [shapely.get_coordinates(shapely.get_point(trips.geometry, at)) for at in (0, -1)]
    )
    rows = trips[["user_id", "start", "end"]].assign(**dict(zip(ENDS, xy.T, strict=True)))
    options = {"k": 5, "method": "ends", "zones": shared("data/streets/porto_districts.geojson")}
    whole, table = (ta.anonymize(data, **options).audit for data in (fixes, rows))
    is_seen = table.from_cell != ""
    assert is_seen.mean() > 0.98
    assert table[is_seen][["from_cell", "to_cell"]].equals(whole[is_seen][["from_cell", "to_cell"]])
    assert set(whole[~is_seen].from_cell) <= {"", "outside"}


@pytest.mark.parametrize(
    "own", [{"end_station_name": "Ann's home"}, {"end_lon": DOCKS.stop_lon[0] + 0.0007}]
)
def test_one_person_gives_a_station_neither_its_name_nor_its_place(own):
    there = RIDES[RIDES.end_station_id == "11"]
    ann = pd.concat([there] * 4).assign(rider="ann", **own)
    ann["trip_id"] = [f"a{at}" for at in range(len(ann))]
    cells = ta.anonymize(pd.concat([RIDES, ann]), k=3, method="ends").release.cells
    assert set(cells.name) <= set(DOCKS.stop_name)
    assert set(cells.seed_lon.round(4)) <= set(DOCKS.stop_lon)
    assert len(cells) >= 4


def test_a_lone_start_outside_does_not_stop_the_reports(tmp_path):
    rides = RIDES.copy()
    rides.loc[0, ["start_station_id", "start_lon"]] = "99", 10.4
    assert ta.anonymize(rides, k=3, method="ends").write(tmp_path / "out").passed


PLAIN = RIDES[["rider", *ENDS]]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (
            RIDES.filter(regex="rider|_id").assign(start_district_id="11", end_district_id="12"),
            "more than one kind of id",
        ),
        (PLAIN.assign(started_at=45_425.25 + RIDES.index / 99), '`time_format="excel"`'),
        (PLAIN.assign(start_time=RIDES.start_time, duration="17:39"), "`duration_unit`"),
        (PLAIN.assign(end_lon=RIDES.end_lat, end_lat=RIDES.end_lon), "swapped at one end"),
        (PLAIN.assign(distance_km="far 1"), "is no number"),
    ],
)
def test_what_would_be_misread_is_refused(table, message):
    with pytest.raises(ta.InputError, match=message):
        ta.read_trips(table, stations=None if "end_lon" in table else DOCKS)


@pytest.mark.parametrize(
    ("columns", "options", "start", "end"),
    [
        ({"date": "2024-05-13", "hour": 7}, {}, "07:00:00", ""),
        ({"start_date": "2024-05-13", "start_hour": 17}, {}, "17:00:00", ""),
        ({"started_at": 45_425.25, "ended_at": 45_425.5}, {"time_format": "excel"}, "06", "12:00"),
        ({"start_time": "2024-05-13 08:00", "duration_sec": "1,200"}, {}, "08:00", "08:20:00"),
        (
            {"start": "2024-05-13 08:00", "duration": "17:39"},
            {"duration_unit": "seconds"},
            "08",
            "08:17:39",
        ),
        (
            {
                "01 - Local Start Time": "2024-05-13 08:00",
                "02 - Local End Time": "2024-05-13 09:00",
            },
            {},
            "08",
            "09",
        ),
    ],
)
def test_times_in_other_forms(columns, options, start, end, tmp_path):
    PLAIN.assign(**columns).to_csv(tmp_path / "a.csv", index=False)
    index = ta.read_trips(tmp_path / "a.csv", **options).index
    assert index.start.as_text()[0].as_py().startswith(f"2024-05-13T{start}")
    assert index.end.as_text()[0].as_py()[11:].startswith(end)


@pytest.mark.parametrize(
    ("column", "options", "metres"),
    [
        ("Covered distance (m)", {}, 2),
        ("Trip Miles", {}, 3_218.688),
        ("distance", {"distance_unit": "kilometres"}, 2_000),
    ],
)
def test_a_distance_is_read_in_its_unit(column, options, metres):
    assert set(ta.read_trips(PLAIN.assign(**{column: 2}), **options).index.metres) == {metres}


def test_a_distance_without_a_unit_is_not_guessed():
    with pytest.warns(ta.DataWarning, match="give `distance_unit`"):
        assert ta.read_trips(PLAIN.assign(trip_distance=2)).index.metres is None


def test_a_row_without_an_id_goes_by_the_name():
    table = RIDES.drop(columns=ENDS)
    table.loc[::4, "start_station_id"] = None
    assert_all_rides(ta.read_trips(table, stations=DOCKS))
