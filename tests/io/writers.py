"""One small town, and ways to write it in every format and dialect.

A writer takes the fixes and a folder, and gives what to read, or that and the options it needs.
"""

import gzip
import json
import sqlite3
import warnings
import zipfile
from contextlib import closing

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from tests.support import MORNING, track

WRITERS = {}
BY_FILE, BY_FOLDER = {"person_from": "file"}, {"person_from": "folder"}
LON_LAT = {"x_column": "3", "y_column": "4"}


def town():
    """Nine people with two trips each, on two days. No fix is a jump, and no one stands still."""
    random = np.random.default_rng(3)
    corner = [(x, 0) for x in range(0, 2_000, 330)] + [(2_000, y) for y in range(0, 1_500, 330)]
    ways = [corner, corner[::-1], [(x, x / 2 - 900) for x in range(0, 3_000, 330)]]
    trips = []
    for number, person in enumerate(["007", "70", "1372662403620000001", "Zoë", *"abcde"]):
        for day in range(2):
            metres = np.array(ways[(number + day) % 3], float)
            metres += random.normal(0, 15, metres.shape)
            start = MORNING + pd.Timedelta(days=day, hours=9 * day, minutes=number)
            trips.append(track(person, metres, trip=f"t{number}{day}", start=start))
    return pd.concat(trips, ignore_index=True).round({"lon": 6, "lat": 6})


def writer(function):
    WRITERS[function.__name__] = function
    return function


def saved(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
    return path


def csv(name, change=lambda f: f, before="", encoding="utf-8", needs=None, **style):
    def write(fixes, folder):
        text = before + change(fixes).to_csv(index=False, **style)
        return saved(folder / "fixes.csv", text, encoding), needs or {}

    WRITERS[name] = write


def times(pattern, zone="UTC"):
    return lambda f: f.assign(timestamp=f.timestamp.dt.tz_convert(zone).dt.strftime(pattern))


def since_1970(unit):
    return lambda f: f.assign(timestamp=f.timestamp.dt.as_unit(unit).astype("int64"))


def renamed(*names):
    return lambda fixes: fixes.set_axis(names, axis=1)


def points(fixes):
    geometry = gpd.points_from_xy(fixes.lon, fixes.lat)
    return gpd.GeoDataFrame(fixes.drop(columns=["lon", "lat"]), geometry=geometry, crs=4326)


def in_metres(fixes):
    projected = points(fixes).to_crs(25832).geometry
    return fixes.drop(columns=["lon", "lat"]).assign(X=projected.x, Y=projected.y)


def trips_of(fixes):
    return [trip for _, trip in fixes.groupby("trip_id")]


def lines(fixes):
    rows = [
        (t.user_id.iloc[0], t.timestamp.min(), t.timestamp.max(), shapely.linestrings(t.lon, t.lat))
        for t in trips_of(fixes)
    ]
    return gpd.GeoDataFrame(rows, columns=["user_id", "start", "end", "geometry"], crs=4326)


def with_empty_rows(fixes):
    return fixes.set_axis(range(0, 2 * len(fixes), 2)).reindex(range(2 * len(fixes)))


csv("plain")
csv("semicolons_and_decimal_commas", sep=";", decimal=",")
csv("quoted_decimal_commas", decimal=",")
csv("tabs_in_utf16", sep="\t", encoding="utf-16")
csv("pipes", sep="|")
csv("spaces", times("%Y-%m-%dT%H:%M:%S"), sep=" ")
csv("all_quoted", quoting=1)
csv("bom_and_crlf", encoding="utf-8-sig", lineterminator="\r\n")
csv("old_mac_line_ends", lineterminator="\r")
csv("windows_1252", encoding="cp1252")
csv("title_rows", before="GPS export, May 2024\n\nRegion: north;;\n# a comment\n")
csv("padded_title", before="sep=;\nFleet report;;;;\n;;;;\n", sep=";")
csv("empty_rows", with_empty_rows)
csv("upper_case", renamed(" USER_ID", "TimeStamp ", "LONGITUDE", "Latitude (deg)", "Trip ID"))
csv("other_order_and_more_columns", lambda f: f.iloc[:, ::-1].assign(note='a,\n"b"', speed=1.5))
csv("row_numbers", lambda f: f.rename(columns={"user_id": "vehicle_id"}).assign(id=range(len(f))))
csv("newest_first", lambda f: f[::-1])
csv("day_first", times("%d/%m/%Y %H:%M"))
csv("month_first", times("%m/%d/%Y %I:%M:%S %p"))
csv("dotted_dates", times("%d.%m.%y %H:%M:%S"))
csv("month_names", times("%a %b %d %H:%M:%S +0000 %Y"))
csv("compact_times", times("%Y%m%d%H%M%S"))
csv("own_pattern", times("%j/%Y %Hh%M"), needs={"time_format": "%j/%Y %Hh%M"})
csv("local_times", times("%Y-%m-%d %H:%M", "Asia/Tokyo"), needs={"timezone": "Asia/Tokyo"})
csv("epoch_seconds", since_1970("s"))
csv("epoch_milliseconds", since_1970("ms"))
csv("unnamed_time", renamed("user_id", "erfasst", "lon", "lat", "trip_id"))
csv("no_header", lambda f: f.iloc[:, :4], header=False, needs={**LON_LAT, "user_column": "1"})
csv("metres", in_metres, needs={"crs": "EPSG:25832"})
csv("hemispheres", lambda f: f.assign(lon=f.lon.map("{}°E".format), lat=f.lat.map("N {}".format)))
csv("wkt_points", lambda f: points(f).to_wkt())
csv(
    "postgis_hex",
    lambda f: (
        points(f)
        .to_crs(25832)
        .set_crs(None, allow_override=True)
        .pipe(
            lambda p: pd.DataFrame(p).assign(
                geometry=shapely.to_wkb(
                    shapely.set_srid(p.geometry.values, 25832), hex=True, include_srid=True
                )
            )
        )
    ),
)
csv("wkt_lines", lambda f: lines(f).to_wkt())
csv("scikit_mobility", renamed("uid", "datetime", "lng", "lat", "tid"))
csv(
    "separate_date_and_time",
    lambda f: f.assign(date=f.timestamp.dt.date, time=f.timestamp.dt.time).drop(
        columns="timestamp"
    ),
)
csv(
    "mixed_offsets",
    lambda f: f.assign(timestamp=[t.tz_convert(f"Etc/GMT+{t.minute % 5}") for t in f.timestamp]),
)
csv(
    "json_lists",
    lambda f: pd.DataFrame(lines(f)).assign(
        geometry=lambda t: [json.dumps(list(line.coords)) for line in t.geometry]
    ),
)
csv(
    "movebank",
    lambda f: renamed(
        "individual-local-identifier",
        "timestamp",
        "location-long",
        "location-lat",
        "tag-local-identifier",
    )(f).assign(**{"event-id": range(len(f))}),
)
csv(
    "ais",
    lambda f: renamed("MMSI", "BaseDateTime", "LON", "LAT", "VesselName")(f).assign(
        ETA="2024-06-01T00:00:00"
    ),
)


@writer
def gzipped(fixes, folder):
    return saved(folder / "fixes.csv.gz", gzip.compress(fixes.to_csv(index=False).encode()))


@writer
def zipped_with_clutter(fixes, folder):
    with zipfile.ZipFile(folder / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/a.csv", fixes[:50].to_csv(index=False))
        archive.writestr("export/b.csv", fixes[50:].to_csv(index=False, sep=";"))
        for name in ("LICENSE.txt", "__MACOSX/export/._a.csv", "export/map.png"):
            archive.writestr(name, "not data")
    return folder / "export.zip"


@writer
def a_pattern_of_daily_files(fixes, folder):
    for day, some in fixes.groupby(fixes.timestamp.dt.day):
        saved(folder / f"day {day}.csv", some.to_csv(index=False))
    saved(folder / "other.csv", "no,fixes\n1,2")
    return folder / "day *.csv"


@writer
def several_files_of_several_kinds(fixes, folder):
    fixes[:45].to_parquet(folder / "a.parquet")
    points(fixes[45:100]).to_file(folder / "b.gpkg")
    return [folder / "a.parquet", folder / "b.gpkg", fixes[100:], folder / "a.parquet"]


@writer
def excel(fixes, folder):
    local = fixes.assign(timestamp=fixes.timestamp.dt.tz_localize(None))
    with pd.ExcelWriter(folder / "fixes.xlsx") as book:
        pd.DataFrame({"About": ["An export"]}).to_excel(book, sheet_name="Notes")
        local.to_excel(book, sheet_name="Fixes", index=False, startrow=2, startcol=1)
        book.sheets["Fixes"]["A1"] = "Fleet report"
    return folder / "fixes.xlsx"


@writer
def parquet(fixes, folder):
    fixes.astype({"user_id": "category"}).set_index("timestamp").to_parquet(folder / "a.parquet")
    return folder / "a.parquet"


@writer
def parquet_partitioned_by_person(fixes, folder):
    fixes.to_parquet(folder / "table", partition_cols=["user_id"])
    return folder / "table"


for encoding in ("WKB", "geoarrow"):
    for shape in (points, lines):

        def geoparquet(fixes, folder, encoding=encoding, shape=shape):
            shape(fixes).to_crs(25832).to_parquet(folder / "a.parquet", geometry_encoding=encoding)
            return folder / "a.parquet"

        WRITERS[f"geoparquet_{shape.__name__}_{encoding}"] = geoparquet


def gis_file(fixes, path, shape):
    layer = shape(fixes).to_crs(25832)
    if path.suffix == ".shp":
        layer = layer.astype(dict.fromkeys(layer.select_dtypes("datetimetz"), str))
    path.parent.mkdir(exist_ok=True)
    layer.to_file(path)
    return path


for ending in ("gpkg", "shp", "fgb", "geojson"):
    for shape in (points, lines):
        WRITERS[f"{ending}_{shape.__name__}"] = lambda fixes, folder, e=ending, s=shape: gis_file(
            fixes, folder / f"a layer é.{e}", s
        )


@writer
def zipped_shapefile(fixes, folder):
    parts = gis_file(fixes, folder / "parts" / "layer.shp", points).parent.iterdir()
    with zipfile.ZipFile(folder / "layer.zip", "w") as archive:
        for part in parts:
            archive.write(part, part.name.upper())
    return folder / "layer.zip"


@writer
def geopackage_with_districts(fixes, folder):
    gpd.GeoDataFrame(geometry=[shapely.box(0, 0, 1, 1)], crs=4326).to_file(folder / "a.gpkg")
    points(fixes).to_file(folder / "a.gpkg", layer="fixes")
    # pyogrio takes this mark for a path in an archive.
    return (folder / "a.gpkg").rename(folder / "a!b.gpkg")


def iso(trip):
    return trip.timestamp.dt.strftime("%Y-%m-%dT%H:%M:%SZ").tolist()


def gpx_text(fixes):
    point = '<trkpt lat="{}" lon="{}"><ele>1</ele><time>{}</time></trkpt>\n'.format
    segments = ["".join(map(point, trip.lat, trip.lon, iso(trip))) for trip in trips_of(fixes)]
    body = "".join(f"<trkseg>\n{segment}</trkseg>" for segment in segments)
    start = '<?xml version="1.0"?>\n<gpx xmlns="http://www.topografix.com/GPX/1/1">\n'
    return f'{start}<wpt lat="1" lon="1"/><trk>{body}</trk></gpx>'


def kml_text(fixes):
    tracks = [
        "".join(
            [
                *map("<when>{}</when>".format, iso(trip)),
                *map("<gx:coord>{} {} 9</gx:coord>\n".format, trip.lon, trip.lat),
            ]
        )
        for trip in trips_of(fixes)
    ]
    body = "".join(f"<Placemark><gx:Track>{track}</gx:Track></Placemark>" for track in tracks)
    return f'<kml xmlns:gx="http://www.google.com/kml/ext/2.2"><Document>{body}</Document></kml>'


def kml_lines_text(fixes):
    ways = [" ".join(map("{},{},0".format, trip.lon, trip.lat)) for trip in trips_of(fixes)]
    line = "<Placemark><LineString><coordinates>{}</coordinates></LineString></Placemark>".format
    return f"<kml>{''.join(map(line, ways))}</kml>"


def file_a_person(name, ending, text):
    def write(fixes, folder):
        for person, own in fixes.groupby("user_id"):
            saved(folder / f"{person}.{ending}", text(own))
        return folder, BY_FILE

    WRITERS[name] = write


file_a_person("gpx", "gpx", gpx_text)
file_a_person("kml_tracks", "kml", kml_text)
file_a_person("kml_lines", "kml", kml_lines_text)
file_a_person("csv_a_person", "csv", lambda own: own.drop(columns="user_id").to_csv())
file_a_person("untimed_csv", "csv", lambda own: own[["trip_id", "lon", "lat"]].to_csv(index=False))


def plt_text(trip):
    header = "Geolife trajectory\nWGS 84\nAltitude is in Feet\nReserved 3\n"
    header += "0,2,255,My Track,0,0,2,8421376\n0\n"
    rows = [
        f"{f.lat},{f.lon},0,492,45425.3,{f.timestamp:%Y-%m-%d,%H:%M:%S}\n"
        for f in trip.itertuples()
    ]
    return (header + "".join(rows)).replace("\n", "\r\n")


@writer
def geolife(fixes, folder):
    for trip in trips_of(fixes):
        person = folder / "Data" / trip.user_id.iloc[0]
        saved(person / "Trajectory" / f"{trip.trip_id.iloc[0]}.plt", plt_text(trip))
        saved(person / "labels.txt", "Start Time\tEnd Time\tTransportation Mode\n")
    return folder, BY_FOLDER


def moving_features_text(fixes, as_trajectory=False):
    features = []
    for trip in trips_of(fixes):
        way, own = trip[["lon", "lat"]].to_numpy().tolist(), {"user_id": trip.user_id.iloc[0]}
        moving = {"type": "MovingPoint", "coordinates": way, "datetimes": iso(trip)}
        feature = {"type": "Feature", "properties": own, "temporalGeometry": moving}
        if as_trajectory:
            line = {"type": "LineString", "coordinates": way}
            feature = {
                "type": "Feature",
                "properties": {**own, "datetimes": iso(trip)},
                "geometry": line,
            }
        features.append(feature)
    return json.dumps({"type": "FeatureCollection", "features": features}, indent=1)


@writer
def mf_json_moving_points(fixes, folder):
    return saved(folder / "a.json", moving_features_text(fixes))


@writer
def mf_json_trajectories(fixes, folder):
    return saved(folder / "a.json", moving_features_text(fixes, as_trajectory=True))


@writer
def json_lines(fixes, folder):
    return saved(folder / "a.jsonl", fixes.to_json(orient="records", lines=True, date_format="iso"))


@writer
def database(fixes, folder):
    with closing(sqlite3.connect(folder / "a.db")) as connection:
        points(fixes).to_wkb(hex=True).astype(str).to_sql("fixes", connection, index=False)
        return gpd.read_postgis("SELECT * FROM fixes", connection, geom_col="geometry", crs=4326)


def collection(fixes):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import movingpandas

        own = points(fixes).rename(columns={"user_id": "owner"})
        return movingpandas.TrajectoryCollection(own, "trip_id", "owner", t="timestamp")


def trackintel(fixes):
    named = points(fixes).rename(columns={"timestamp": "tracked_at", "trip_id": "tripleg_id"})
    return named.rename_geometry("geom").rename_axis("id")


OBJECTS = {
    "dataframe": lambda fixes: fixes,
    "dataframe_with_an_index": lambda fixes: fixes.set_index(["user_id", "timestamp"]),
    "dataframe_of_objects": lambda fixes: fixes.astype(object),
    "dataframe_of_lists": lambda fixes: pd.DataFrame(lines(fixes)).assign(
        geometry=lambda trips: [list(line.coords) for line in trips.geometry]
    ),
    "arrow_table": lambda fixes: pa.table(fixes),
    "geodataframe": lambda fixes: points(fixes).to_crs(3857),
    "geodataframe_of_lines": lines,
    "trackintel": trackintel,
    "trajectory_collection": collection,
}
WRITERS |= {name: lambda fixes, _, make=make: make(fixes) for name, make in OBJECTS.items()}
