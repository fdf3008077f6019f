"""A column is the person only beyond doubt, and the release says what it names."""

import json

import geopandas as gpd
import pandas as pd
import pytest

import trajanon as ta
from tests.support import MORNING, eastward, inspected, refusal, run, track
from trajanon import noise


def journeys(count=8):
    """One journey a day along one road, each with a number in `n`."""
    days = (MORNING + pd.Timedelta(days=n) for n in range(count))
    tracks = [track(900 + 7 * n, eastward(6, north=n), start=day) for n, day in enumerate(days)]
    return pd.concat(tracks, ignore_index=True).rename(columns={"user_id": "n"})


def named(column, **more):
    return journeys().rename(columns={"n": column}).assign(**more)


@pytest.mark.parametrize(
    ("column", "more", "cause"),
    [
        ("ID", {}, "may as well name the trips"),
        ("BikeNumber", {}, "is no person"),
        ("scooter", {}, "is no person"),
        ("car_id", {}, "is no person"),
        ("vehicle_id", {"vehicle_type": "e-scooter"}, "is no person"),
        ("device_id", {"propulsion_type": "electric"}, "is no person"),
        ("plate", {"booking_ref": "b"}, "is no person"),
        ("taxi_id", {"customerRef": "c"}, '`user_column="customerRef"`'),
        ("bus", {"card_hash": "c"}, '`user_column="card_hash"`'),
        ("imei", {"Kundennummer": "c"}, '`user_column="Kundennummer"`'),
        ("vehicle_id", {"ride_customer_id": "c"}, '`user_column="ride_customer_id"`'),
        ("vehicle_id", {"bruker_id": "c"}, '`user_column="bruker_id"`'),
        ("vehicle_id", {"mode": "e-scooter"}, "is no person"),
        ("vehicle_id", {"is_reserved": 0}, "is no person"),
        ("traveller_", {}, "cut short"),
    ],
)
def test_a_doubtful_column_is_refused_with_what_to_choose(column, more, cause):
    message = refusal(named(column, **more))
    assert cause in message
    assert "`user_column" in message
    assert '`person_from="trip"`' in message
    assert ta.read_trips(named(column, **more), person_from="trip").people == 8


@pytest.mark.parametrize(
    "more", [{}, {"id": 1}, {"bike_id": 1}, {"user_type": "member"}, {"passenger_count": 2}]
)
def test_a_plain_name_is_not_doubted_for_its_neighbours(more):
    assert ta.read_trips(named("rider_id", **more)).people == 8


def test_what_tells_of_a_rider_without_naming_them_leaves_a_vehicle_alone():
    fixes = named("taxi_id", passenger_count=2, user_type="a", vehicle_type="van", driver_rating=5)
    assert ta.read_trips(fixes).people == 8
    assert ta.read_trips(fixes.assign(route_id=4, stop_id=2, provider_id=1)).people == 8


@pytest.mark.parametrize("column", ["user_id", "device_id"])
@pytest.mark.parametrize(
    ("trait", "values"),
    [
        ("user_role", ("staff", "guest")), ("phone_model", ("A1", "B2")), ("is_driver", (0, 1)),
        ("student", ("yes", "no")), ("rider_mood", ("good", "bad")), ("member", (0, 1)),
    ],
)  # fmt: skip
def test_a_trait_of_people_owns_nobody(column, trait, values):
    fixes = named(column)
    fixes = fixes.assign(trip_id=fixes[column], **{trait: [values[n % 2] for n in fixes[column]]})
    assert ta.read_trips(fixes, user_column=column).people == 8


@pytest.mark.parametrize("column", ["driver_shift_id", "leg"])
def test_a_named_column_within_one_person_is_refused(column):
    fixes = named(column, user_id="u")
    assert 'only 1 in "user_id"' in refusal(fixes, user_column=column)
    assert 'only 1 in "user_id"' in refusal(fixes.assign(trip_id=fixes[column]), user_column=column)


@pytest.mark.parametrize("engine", ["memory", "dask"])
@pytest.mark.parametrize("level", ["file", "folder"])
def test_files_are_no_people_if_a_column_has_one_person_in_several(tmp_path, level, engine):
    def release(people):
        for n, fixes in journeys().groupby("n"):
            (folder := tmp_path / "in" / f"p{n}").mkdir(parents=True, exist_ok=True)
            fixes.assign(rider_hash=f"r{n % people}").to_csv(folder / f"d{n}.csv", index=False)
        flags = ("-k", 5, "--grid", 500, "--person-from", level, "--engine", engine, "--no-reports")
        return run("anonymize", tmp_path / "in", "-o", tmp_path / "out", *flags)

    assert f'"rider_hash" is in more than one {level}' in release(2).stderr
    assert "of 8 people" in release(8).stdout


@pytest.mark.parametrize(
    ("name", "are_days"), [("2024-05-1{}", True), ("20240506081{}00", True), ("201{}", False)]
)
def test_files_that_are_named_like_days_are_no_people(tmp_path, name, are_days):
    for number, (_, fixes) in enumerate(journeys().groupby("n")):
        fixes.to_csv(tmp_path / f"{name.format(number)}.csv", index=False)
    if are_days:
        assert "named like dates" in refusal(tmp_path, person_from="file")
    else:
        assert ta.read_trips(tmp_path, person_from="file").people == 8


@pytest.mark.filterwarnings("ignore:Column names longer", "ignore:Normalized/laundered")
def test_a_name_that_a_shapefile_cut_short_is_refused(tmp_path):
    def layer(column):
        fixes = named(column).astype({"timestamp": str})
        points = gpd.points_from_xy(fixes.pop("lon"), fixes.pop("lat"), crs=4326)
        gpd.GeoDataFrame(fixes, geometry=points).to_file(tmp_path / f"{column}.shp")
        return tmp_path / f"{column}.shp"

    assert "cut short" in refusal(layer("respondent_trip"))
    assert ta.read_trips(tmp_path / "respondent_trip.shp", user_column="respondent").people == 8
    assert ta.read_trips(layer("patient_id")).people == 8
    assert ta.read_trips(named("respondent")).people == 8


def test_inspect_reads_a_doubtful_column_as_tracks(tmp_path):
    named("id").to_csv(tmp_path / "a.csv", index=False)
    found = inspected(tmp_path / "a.csv")
    assert (found["people"], found["trips"]) == (None, 8)


@pytest.mark.parametrize("column", ["trip_id", "RideKey", "rental_no", "session", "taxi_trip_id"])
def test_a_trips_column_is_refused_even_by_name(column):
    assert '`person_from="trip"`' in refusal(named(column), user_column=column)
    assert '`user_column="uid"`' in refusal(named(column, uid="u"), user_column=column)


@pytest.mark.parametrize("owner", ["user_id", "member_hash", "taxi_id"])
def test_ids_that_belong_to_fewer_people_are_refused_even_by_name(owner):
    fixes = named("ref")
    fixes[owner] = fixes.ref % 2
    assert f'belong to only 2 in "{owner}"' in refusal(fixes, user_column="ref")
    assert ta.read_trips(fixes.assign(**{owner: fixes.ref + 1}), user_column="ref").people == 8


def test_a_person_id_that_is_new_for_each_trip_is_refused():
    fixes = named("user_id", customer_hash="c")
    assert ta.read_trips(fixes).people == 8
    assert "customer_hash" in refusal(fixes.assign(trip_id=fixes.user_id + 1))


@pytest.mark.parametrize(
    ("column", "flags", "unit", "unprotected"),
    [
        ("cab_no", (), "vehicle", "Passengers and riders"),
        ("bike_id", ("--user-column", "bike_id"), "vehicle", "Passengers and riders"),
        ("DeviceID", (), "device", "several devices"),
    ],
)
def test_a_release_of_vehicles_or_devices_says_so(tmp_path, column, flags, unit, unprotected):
    named(column).to_csv(tmp_path / "a.csv", index=False)
    done = run(
        "anonymize", tmp_path / "a.csv", "-o", tmp_path / "o", "-k", 5, "--grid", 500, *flags
    )
    public = tmp_path / "o" / "public"
    assert json.loads((public / "release.json").read_text())["unit"] == unit
    assert f"5 different {unit}s" in done.stdout
    assert "different people" not in done.stdout
    for page in ("README.txt", "atlas.html", "../private/assessment.html"):
        assert unprotected in " ".join((public / page).read_text().split())


def test_the_noise_commands_ask_the_same_and_name_their_unit(tmp_path):
    ledger = noise.create_ledger(tmp_path / "ledger.json", epsilon=1)
    settings = {"epsilon": 1, "max_per_person": 3, "grid": 2_000, "bounds": "10.1,50,10.3,50.2"}
    for column in ("id", "scooter_id"):
        with pytest.raises(ta.InputError, match="beyond doubt"):
            noise.flows(named(column), ledger=ledger, **settings)
    assert noise.flows(named("taxi_id"), ledger=ledger, **settings).about["unit"] == "vehicle"
    assert [charge["unit"] for charge in noise.read_ledger(ledger).charges] == ["vehicle"]


def test_ids_that_a_spreadsheet_rounded_are_refused():
    assert "as text" in refusal(named("user_id", user_id="1.37266E+18"))
