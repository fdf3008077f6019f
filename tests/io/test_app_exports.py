"""The files of phones, watches and apps, and the formats that are refused by name."""

import bz2
import json
import shutil
import sqlite3
from contextlib import closing

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

import trajanon as ta
from tests.io.writers import plt_text, saved
from tests.support import MORNING, eastward, refusal, track

FIXES = track("ann", eastward(8), centre=(-8.6, 41.1)).round({"lon": 6, "lat": 6})
ROWS = [
    (f.timestamp.isoformat(), f.timestamp.timestamp(), f.lon, f.lat) for f in FIXES.itertuples()
]
(BEGIN, _, WEST, SOUTH), (END, _, EAST, NORTH) = ROWS[0], ROWS[-1]
PLAIN = [{"time": iso, "lon": lon, "lat": lat} for iso, _, lon, lat in ROWS]
OWNTRACKS = [
    {
        "_type": "location",
        "tid": "an",
        "t": "u",
        "tst": at,
        "created_at": at + 9,
        "lon": x,
        "lat": y,
    }
    for _, at, x, y in ROWS
]
ROUTE = [
    {"properties": {"timestamp": 1000 * at}, "geometry": {"type": "Point", "coordinates": [x, y]}}
    for _, at, x, y in ROWS
]
PATHS = {
    "under a key": {"links": [{"rel": "next"}], "result": {"items": PLAIN}},
    "nested fields": [{"at": {"time": t}, "pos": {"lat": y, "lng": x}} for t, _, x, y in ROWS],
    "grouped": [{"user": {"id": 7}, "days": [{"points": PLAIN[:3]}, {"points": PLAIN[3:]}]}],
    "android": {
        "semanticSegments": [
            {"timelinePath": [{"point": f"{y}°, {x}°", "time": t} for t, _, x, y in ROWS]}
        ]
    },
    "iphone": [
        {
            "startTime": BEGIN,
            "timelinePath": [
                {"point": f"geo:{y},{x}", "durationMinutesOffsetFromStartTime": str(at)}
                for at, (*_, x, y) in enumerate(ROWS)
            ],
        }
    ],
    "records": {
        "locations": [
            {
                "timestampMs": str(int(1000 * at)), "serverTimestamp": END,
                "longitudeE7": round(x * 1e7) + 2**32, "latitudeE7": round(y * 1e7),
            }
            for _, at, x, y in ROWS
        ]
    },
    "owntracks": {"count": 9, "data": [{"_type": "lwt", "tst": 1}, *OWNTRACKS]},
    "mds": {"data": {"trips": [{"trip_id": "t", "route": {"features": ROUTE}}]}},
}  # fmt: skip
TRIPS = {
    "android": {
        "semanticSegments": [
            {
                "startTime": BEGIN, "endTime": END,
                "activity": {
                    "start": {"latLng": f"{SOUTH}°, {WEST}°"},
                    "end": {"latLng": f"{NORTH}°, {EAST}°"},
                },
            }
        ]
    },
    "takeout": {
        "timelineObjects": [
            {"placeVisit": {}},
            {
                "activitySegment": {
                    "startLocation": {"latitudeE7": SOUTH * 1e7, "longitudeE7": WEST * 1e7},
                    "endLocation": {"latitudeE7": NORTH * 1e7, "longitudeE7": EAST * 1e7},
                    "duration": {"startTimestamp": BEGIN, "endTimestamp": END},
                }
            },
        ]
    },
    "mds 2": {
        "trips": [
            {
                "trip_id": "t", "start_time": 1000 * ROWS[0][1], "end_time": 1000 * ROWS[-1][1],
                "start_location": {"lat": SOUTH, "lng": WEST},
                "end_location": {"lat": NORTH, "lng": EAST},
            }
        ]
    },
}  # fmt: skip
TCX = (
    "<TrainingCenterDatabase><Activities><Activity><Lap><Track>{}</Track></Lap></Activity>".format(
        "</Track></Lap><Lap><Track>".join(
            f"<Trackpoint><Time>{iso}</Time><Position><LatitudeDegrees>{lat}</LatitudeDegrees>"
            f"<LongitudeDegrees>{lon}</LongitudeDegrees></Position></Trackpoint>"
            for iso, _, lon, lat in ROWS
        )
    )
    + "</Activities></TrainingCenterDatabase>"
)
OZI = (
    "OziExplorer Track Point File Version 2.1\nWGS 84\nFeet\nReserved 3\n0,2,255,ü,0,0,2,0\n8\n"
    + "".join(
        f" {lat}, {lon},0, 9,{at / 86_400 + 25_569:.7f}, 13-Mai-24, 8:00:00\n"
        for _, at, lon, lat in ROWS
    )
)
TEXTS = {
    "a.tcx": TCX,
    "a.plt": OZI,
    "a.rec": "".join(f"{BEGIN}\t*      \t{json.dumps(each)}\n" for each in OWNTRACKS),
    "json.txt": json.dumps(PLAIN),
    **{f"{name}.json": json.dumps(content) for name, content in PATHS.items()},
}


def assert_the_ride(path, fixes):
    found = ta.inspect(path)
    assert (found["fixes"], found["trips"], found["dropped"]) == (fixes, 1, {})
    assert [pd.Timestamp(found[edge]) for edge in ("start", "end")] == list(
        FIXES.timestamp.iloc[[0, -1]]
    )
    assert found["bbox"][::2] == pytest.approx([WEST, EAST], abs=1e-7)


@pytest.mark.parametrize("name", TEXTS)
def test_one_ride_from_any_app(name, tmp_path):
    assert_the_ride(saved(tmp_path / name, TEXTS[name]), len(FIXES))


@pytest.mark.parametrize("name", TRIPS)
def test_an_export_with_only_the_ends_is_a_trip_table(name, tmp_path):
    assert_the_ride(saved(tmp_path / "a.json", json.dumps(TRIPS[name])), 1)


@pytest.mark.parametrize("name", TEXTS)
def test_a_damaged_export_gives_a_result_or_a_clear_error(name, tmp_path):
    random, content = np.random.default_rng(0), TEXTS[name].encode()
    for at in random.integers(0, len(content), 60):
        typed = random.choice([b"", b"[", b'"', b"null", b"9" * 30, b"{}", b","])
        path = saved(
            tmp_path / name, content[:at] + bytes(typed) + content[at + random.integers(20) :]
        )
        try:
            message = str(ta.inspect(path)["notes"]) + "."
        except ta.InputError as error:
            message = str(error)
        assert message.endswith(".")
        assert "41.1" not in message


def test_the_person_may_stand_around_the_records_or_be_their_key(tmp_path):
    around = [{"user": {"id": name}, "points": PLAIN} for name in "ab"]
    assert ta.inspect(saved(tmp_path / "a.json", json.dumps(around)))["people"] == 2
    path = saved(tmp_path / "b.json", json.dumps({"secret": PLAIN, "other": PLAIN}))
    assert "secret" not in refusal(path)
    assert ta.read_trips(path, user_column="key").people == 2


def test_json_has_a_limit_of_depth(tmp_path):
    assert "too deeply" in refusal(saved(tmp_path / "a.json", '{"a":' * 80 + "1" + "}" * 80))


@pytest.mark.parametrize("is_packed", [False, True])
def test_geolifes_labels_are_the_mode(is_packed, tmp_path):
    for person in ("001", "002"):
        saved(tmp_path / f"data/{person}/Trajectory/1.plt", plt_text(FIXES))
    span = [f"{MORNING + pd.Timedelta(minutes=at):%Y/%m/%d %H:%M:%S}" for at in (0, 3)]
    labels = "Start Time\tEnd Time\tTransportation Mode\n" + "\t".join([*span, "bus"])
    saved(tmp_path / "data/001/labels.txt", labels)
    source = (
        shutil.make_archive(tmp_path / "a", "zip", tmp_path / "data")
        if is_packed
        else tmp_path / "data"
    )
    index = ta.read_trips(source, person_from="folder", by="mode").index
    assert index.group.as_text().to_pylist() == ["bus", "unlabelled", "unlabelled"]


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("a.log", b"$GPRMC,101500,A,4106.0,N,00836.0,W,9,7,130524,,,A*4F\n", "NMEA"),
        ("a", b"\x0e\x10\0\0\1\0\0\0.FIT", "FIT"),
        ("a.csv.bz2", bz2.compress(b"a,b"), "bzip2"),
        ("a.feather", b"ARROW1\0\0", "Feather"),
        ("a.xls", b"<html><table>", "web page"),
        ("a.xml", b"<osm></osm>", "XML"),
        ("a.json", b"[1, 2]", "JSON"),
    ],
)
def test_a_format_that_is_not_read_is_named_and_not_called_damaged(name, content, named, tmp_path):
    message = refusal(saved(tmp_path / name, content))
    assert named in message
    assert "damaged" not in message
    assert "Mend" not in message


def test_a_database_that_is_no_geopackage_is_named(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.execute("CREATE TABLE fixes (lon, lat)")
    assert "SQLite" in refusal(tmp_path / "a.db")


def test_gdal_never_sees_text_behind_the_mark_of_flatgeobuf(tmp_path):
    FIXES.to_csv(tmp_path / "other.csv")
    link = f"<SrcDataSource>{tmp_path}/other.csv</SrcDataSource>"
    link = f"<OGRVRTLayer name='other'>{link}</OGRVRTLayer>"
    path = saved(tmp_path / "a.fgb", f"fgb\3fgb<OGRVRTDataSource>{link}</OGRVRTDataSource>")
    assert "is not a .fgb file" in refusal(path)


def test_a_shapefile_in_a_code_page_is_read_with_its_encoding(tmp_path):
    fixes = FIXES.assign(user_id="Łucja", timestamp=FIXES.timestamp.astype(str))
    points = gpd.GeoDataFrame(fixes, geometry=gpd.points_from_xy(fixes.lon, fixes.lat), crs=4326)
    zones = gpd.GeoDataFrame({"name": ["Łódź"]}, geometry=[shapely.box(-9, 41, -8, 42)], crs=4326)
    for name, layer in (("a", points), ("zones", zones)):
        layer.to_file(tmp_path / f"{name}.shp", encoding="cp1250")
        (tmp_path / f"{name}.cpg").unlink()
    assert "`encoding`" in refusal(tmp_path / "a.shp")
    trips = ta.read_trips(tmp_path / "a.shp", encoding="cp1250")
    cells = ta.generalize(trips, zones=tmp_path / "zones.shp", zone_id="name")
    assert cells.to_geodataframe().user_id.tolist() == ["Łucja"]
    assert cells.cell_map.codes.to_pylist() == ["Łódź"]


def test_a_zone_that_crosses_itself_is_repaired_with_a_note():
    bow = shapely.Polygon([(-9, 41), (-8, 42), (-8, 41), (-9, 42)])
    trips = ta.read_trips(FIXES.assign(lat=41.5))
    with pytest.warns(ta.DataWarning, match="1 of the zones .* repaired"):
        cells = ta.generalize(trips, zones=gpd.GeoDataFrame(geometry=[bow], crs=4326))
    assert cells.cell_map.shapes[0].area == pytest.approx(0.5)
