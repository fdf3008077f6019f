"""Habits of particular devices and programs, which a plain reading would get wrong in silence."""

import warnings
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

import trajanon as ta
from tests.io.writers import gpx_text, kml_lines_text, kml_text, saved, town
from tests.support import MORNING, eastward, inspected, read, refusal, run, track

pytestmark = pytest.mark.filterwarnings("ignore:The inplace keyword")  # within MovingPandas

TOWN = town()
PLACES = TOWN.drop(columns="timestamp")


def spelled(pattern, hours=0):
    return (TOWN.timestamp + pd.Timedelta(hours=hours)).dt.strftime(pattern)


def inspected_table(fixes, folder, *flags, before=""):
    return inspected(saved(folder / "a.csv", before + fixes.to_csv(index=False)), *flags)


@pytest.fixture(scope="module")
def movingpandas():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import movingpandas
    return movingpandas


def collection_of(movingpandas, fixes):
    fixes = fixes.assign(timestamp=fixes.timestamp.dt.tz_localize(None))
    return movingpandas.TrajectoryCollection(fixes, "user_id", t="timestamp", x="lon", y="lat")


def test_a_collection_made_from_x_and_y_is_read(movingpandas):
    trips = ta.read_trips(collection_of(movingpandas, TOWN))
    assert (trips.people, trips.gathered().lon.tolist()) == (
        9,
        ta.read_trips(TOWN).gathered().lon.tolist(),
    )


def test_the_pieces_of_a_split_collection_are_not_taken_for_people(movingpandas):
    splitter = movingpandas.ObservationGapSplitter(collection_of(movingpandas, TOWN))
    pieces = splitter.split(gap=timedelta(minutes=30))
    assert "before they are split" in refusal(pieces)
    assert "void the guarantee" in refusal(pieces, user_column="user_id")
    assert ta.read_trips(pieces, person_from="trip").people == 18


def test_numbered_people_who_travel_at_once_are_no_pieces(movingpandas):
    numbered = TOWN.assign(user_id="user_" + pd.Series(pd.factorize(TOWN.user_id)[0]).astype(str))
    assert ta.read_trips(collection_of(movingpandas, numbered)).people == 9


def test_ids_that_became_floats_on_one_day_are_pointed_out(tmp_path):
    fixes = TOWN.assign(user_id=np.where(TOWN.index % 2, "101", "101.0"))
    assert "ending such as .0" in inspected_table(fixes, tmp_path)["notes"][0]


def test_folders_named_like_years_are_refused(tmp_path):
    for year, fixes in (("2023", TOWN[:12]), ("2024", TOWN[40:50])):
        saved(tmp_path / "ann" / year / "a.gpx", gpx_text(fixes))
    assert "like years" in refusal(tmp_path, person_from="folder")


def test_columns_of_hemispheres_give_the_signs(tmp_path):
    found = inspected_table(TOWN.assign(**{"N/S": "S", "E/W": "W"}), tmp_path)
    assert found["bbox"] == [-TOWN.lon.max(), -TOWN.lat.max(), -TOWN.lon.min(), -TOWN.lat.min()]


TIMES = {
    "UTC beside local": {
        "UTC DATE": spelled("%Y/%m/%d"),
        "UTC TIME": spelled("%T"),
        "LOCAL DATE": spelled("%Y/%m/%d", -9),
        "LOCAL TIME": spelled("%T", -9),
    },
    "a date at 0:00:00": {"date": spelled("%m/%d/%Y 0:00:00"), "time": spelled("%T")},
    "digits to the millisecond": {"time": spelled("%Y%m%d%H%M%S000")},
    "a column a part": {
        part: getattr(TOWN.timestamp.dt, part)
        for part in ("year", "month", "day", "hour", "minute", "second")
    },
}


@pytest.mark.parametrize("name", TIMES)
def test_times_in_unusual_columns(name, tmp_path):
    found = inspected_table(PLACES.assign(**TIMES[name]), tmp_path)
    start = "2024-05-13T08:00:00" + "Z" * name.startswith("UTC")
    assert (found["start"], found["trips"]) == (start, 18)


def test_a_date_of_six_digits_is_not_ignored(tmp_path):
    fixes = PLACES.assign(DATE=spelled("%y%m%d"), TIME=spelled("%H%M%S", -8).astype(int))
    path = saved(tmp_path / "a.csv", fixes.to_csv(index=False))
    assert "--time-column DATE,TIME" in run("inspect", path).stderr
    found = inspected(path, "--time-column", "DATE,TIME", "--time-format", "%y%m%d %H%M%S")
    assert (found["start"], found["trips"]) == ("2024-05-13T00:00:00", 18)


def test_a_geometry_with_the_latitude_first(tmp_path):
    shapes = "POINT(" + TOWN.lat.astype(str) + " " + TOWN.lon.astype(str) + ")"
    fixes = TOWN[["user_id", "timestamp"]].assign(latlng=shapes)
    truth = inspected_table(TOWN, tmp_path)["bbox"]
    assert inspected_table(fixes, tmp_path)["bbox"] == truth
    path = saved(tmp_path / "b.txt", fixes.to_csv(index=False, header=False, sep=";"))
    assert "--axis-order lat-lon" in inspected(path)["notes"][0]
    assert inspected(path, "--axis-order", "lat-lon")["bbox"] == truth


@pytest.mark.parametrize("title", ["Driver,Ann,Vehicle,B-XY,", "Vehicle:,All,Date:,2024-05-13,"])
def test_a_title_with_known_words_is_no_header(title, tmp_path):
    assert inspected_table(TOWN, tmp_path, before=f"{title}\n")["people"] == 9


def test_a_short_row_whose_id_looks_like_a_comment_is_not_lost(tmp_path):
    text = TOWN.assign(user_id="#" + TOWN.user_id).to_csv(index=False)
    assert inspected(saved(tmp_path / "a.csv", text + "# the end, at last\n"))["people"] == 9
    assert "has 2 where 5" in refusal(saved(tmp_path / "a.csv", text + "#7,2024-05-13\n"))


def test_a_layer_that_is_not_read_is_named(tmp_path):
    both = kml_text(TOWN[:9]).replace("</kml>", kml_lines_text(TOWN).removeprefix("<kml>"))
    assert 'and not "lines"' in inspected(saved(tmp_path / "a.kml", both))["notes"][0]


def test_a_line_in_kml_has_the_times_of_its_placemark(tmp_path):
    span = "<TimeSpan><begin>2024-05-13T08:00:00Z</begin><end>2024-05-13T08:30:00Z</end></TimeSpan>"
    text = kml_lines_text(TOWN[:9]).replace("</Placemark>", f"{span}</Placemark>")
    found = inspected(saved(tmp_path / "a.kml", text), "--from", "2024-05-13")
    assert (found["end"], found["fixes"], found["trips"]) == ("2024-05-13T08:30:00Z", 9, 1)


def test_empty_files_beside_others_are_counted(tmp_path):
    saved(tmp_path / "empty.txt", "")
    saved(tmp_path / "treadmill.gpx", "<gpx><trk/></gpx>")
    assert inspected_table(TOWN, tmp_path)["notes"] == []
    assert inspected(tmp_path)["notes"] == ["2 files without any fix were passed over."]


def test_two_recordings_of_one_journey_are_one_trip():
    watch = track("ann", eastward(10), trip="watch")
    phone = track("ann", eastward(10), trip="phone", start=MORNING + pd.Timedelta(seconds=30))
    trips = read(watch, phone)
    assert (len(trips), trips.dropped) == (1, {})


def test_a_bus_that_alternates_between_two_trip_ids_makes_separate_trips():
    legs = np.repeat(["out", "back", "out", "back"], 5)
    assert len(read(track("bus", eastward(20), trip=legs))) == 4
