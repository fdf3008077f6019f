"""Damaged, oversized and hostile files get a clear refusal, and reach nothing else."""

import gzip
import http.server
import json
import re
import sqlite3
import struct
import threading
import zipfile
from contextlib import closing, suppress

import geopandas as gpd
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings, strategies as st

import trajanon as ta
from tests.io import writers
from tests.io.writers import WRITERS, gpx_text, points, saved, town
from tests.support import refusal
from trajanon.io import limits

TOWN = town()
CSV = TOWN.to_csv(index=False)
ANYONE = {"person_from": "file"}


def written(name, folder):
    source = WRITERS[name](TOWN, folder)
    source = source[0] if isinstance(source, tuple) else source
    return max(source.rglob("*.*")) if source.is_dir() else source


@pytest.mark.parametrize(
    "name",
    [
        "gzipped",
        "zipped_with_clutter",
        "excel",
        "parquet",
        "gpkg_points",
        "shp_points",
        "fgb_points",
        "geojson_points",
        "gpx",
        "kml_tracks",
        "mf_json_moving_points",
    ],
)
@pytest.mark.parametrize("share", [0.3, 0.95])
def test_a_cut_off_file_is_refused_by_name(name, share, tmp_path):
    path = written(name, tmp_path)
    content = path.read_bytes()
    path.write_bytes(content[: int(len(content) * share)])
    message = refusal(path, **ANYONE)
    assert path.name in message
    assert bool(re.search(r", line \d+,", message)) == (
        path.suffix in (".gpx", ".kml", ".json", ".geojson")
    )


@pytest.mark.parametrize(
    ("damage", "line"),
    [
        (lambda rows: [*rows[:-1], rows[-1][:30]], len(TOWN) + 1),
        (lambda rows: [*rows[:40], rows[40] + ",1", *rows[41:]], 41),
        (lambda rows: [*rows[:40], "", '"' + rows[40], *rows[41:]], 42),
        (lambda rows: [*rows[:40], rows[40].replace(",t", ',"t'), *rows[41:]], 41),
        (lambda rows: [*rows, "\0" * 500], len(TOWN) + 2),
        (lambda rows: ["Title", *rows[:9], *(row.replace(",50.", ",x") for row in rows[9:])], 11),
    ],
)
def test_a_damaged_table_is_refused_with_its_line(damage, line, tmp_path):
    message = refusal(saved(tmp_path / "a.csv", "\n".join(damage(CSV.splitlines()))))
    assert f"a.csv, line {line}," in message
    assert not re.search(r"Zoë|1372662403|10\.2\d|50\.1\d", message)


def test_an_accent_far_into_a_windows_file_is_read(tmp_path):
    filler = TOWN[TOWN.user_id == "a"].to_csv(index=False, header=False) * 200
    header, rest = CSV.split("\n", 1)
    trips = ta.read_trips(saved(tmp_path / "a.csv", f"{header}\n{filler}{rest}", "cp1252"))
    assert "Zoë" in trips.index.person.names.to_pylist()


def test_a_shapefile_needs_its_parts(tmp_path):
    path = written("shp_points", tmp_path)
    path.with_suffix(".prj").unlink()
    assert "`crs`" in refusal(path)
    path.with_suffix(".dbf").unlink()
    assert "lacks its .dbf" in refusal(path)


def test_archives_that_expand_past_the_limit_are_refused(tmp_path):
    header, row, _ = CSV.split("\n", 2)
    bomb = f"{header}\n".encode() + f"{row}\n".encode() * (2 * limits.FREE_EXPANSION // len(row))
    assert "200 times" in refusal(saved(tmp_path / "a.csv.gz", gzip.compress(bomb)))
    for name, member in (("a.zip", "a.csv"), ("a.xlsx", "xl/workbook.xml")):
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(member, bomb)
        assert "200 times" in refusal(tmp_path / name)
    with zipfile.ZipFile(tmp_path / "outer.zip", "w") as archive:
        archive.write(tmp_path / "a.zip", "a.zip")
    assert "another archive" in refusal(tmp_path / "outer.zip")


DEEP = 200_000
NESTED_WKB = (struct.pack("<BII", 1, 5, 1) * DEEP).hex()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.gpx", "<gpx>" + "<a>" * DEEP, "nested more than 64"),
        ("a.json", "[" * DEEP, "nested too deeply"),
        ("a.csv", "a,b\n" + "x" * (limits.LONGEST_LINE + 1), "line of over 16 MB"),
        ("a.csv", CSV + "x" * (2 * limits.LONGEST_LINE), "line of over 16 MB"),
        ("a.csv", ("x," * 20_000 + "\n") * 2, "10,000 columns"),
        ("a.csv", "user;polyline\na;" + "[" * DEEP, "no point, line"),
        (
            "a.csv",
            "user;wkt\na;POINT(1 2)\na;POINT(1 2)\na;" + "GEOMETRYCOLLECTION(" * DEEP,
            "no point, line",
        ),
        ("a.csv", f"user;geom\na;{NESTED_WKB}", "no point, line"),
    ],
    ids=range(8),
)
def test_input_past_the_limits_is_refused(name, content, message, tmp_path):
    assert message in refusal(saved(tmp_path / name, content), **ANYONE)


def test_limits_on_documents_and_on_the_number_of_files(tmp_path, monkeypatch):
    WRITERS["gpx"](TOWN, tmp_path)
    monkeypatch.setattr(limits, "LARGEST_DOCUMENT", 100)
    assert "limit for its format" in refusal(tmp_path, **ANYONE)
    monkeypatch.setattr(limits, "MOST_FILES", 8)
    assert "over 8 files" in refusal(tmp_path, **ANYONE)


@pytest.fixture
def server():
    """The address of a server of the test's own, which fails the test if anything calls it."""
    calls = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def handle(self):
            calls.append(self.rfile.readline())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{listening.server_port}/fixes.csv"
        listening.shutdown()
    assert calls == []


def test_xml_entities_are_never_expanded(tmp_path, server):
    other = saved(tmp_path / "other.txt", "2024-05-13T08:00:00Z")
    for entity in ('"ha"', f'SYSTEM "{other.as_uri()}"', f'SYSTEM "{server}"'):
        text = gpx_text(TOWN).replace("<gpx", f"<!DOCTYPE gpx [<!ENTITY e {entity}>]><gpx")
        assert "entities" in refusal(
            saved(tmp_path / "a.gpx", text.replace("<ele>", "<ele>&e;")), **ANYONE
        )

    with (
        zipfile.ZipFile(written("excel", tmp_path)) as book,
        zipfile.ZipFile(tmp_path / "e.xlsx", "w") as copy,
    ):
        for name in book.namelist():
            declared = b'<!DOCTYPE a [<!ENTITY e "ha">]><worksheet'
            copy.writestr(name, book.read(name).replace(b"<worksheet", declared, 1))
    assert "damaged workbook" in refusal(tmp_path / "e.xlsx")


def test_no_link_in_a_file_is_followed(tmp_path, server):
    assert "fetches nothing" in refusal(server)
    assert "fetches nothing" in refusal(f"/vsicurl/{server}")
    with_dtd = gpx_text(TOWN).replace("<gpx", f'<!DOCTYPE gpx SYSTEM "{server}"><gpx')
    assert len(ta.read_trips(saved(tmp_path / "a.gpx", with_dtd), **ANYONE))
    linked = f"<kml><NetworkLink><Link><href>{server}</href></Link></NetworkLink></kml>"
    assert "no track" in refusal(saved(tmp_path / "a.kml", linked))
    layer = json.loads(points(TOWN).to_json(default=str))
    layer["crs"] = {"type": "link", "properties": {"href": server, "type": "proj4"}}
    assert "`crs`" in refusal(saved(tmp_path / "a.geojson", json.dumps(layer)))


@pytest.mark.parametrize("ending", ["gpkg", "shp", "fgb", "geojson", "vrt", "xml"])
def test_a_virtual_layer_in_disguise_reads_no_other_file(ending, tmp_path, server):
    for target in (written("gpkg_points", tmp_path), f"/vsicurl/{server}"):
        layer = (
            f'<OGRVRTLayer name="a layer é"><SrcDataSource>{target}</SrcDataSource></OGRVRTLayer>'
        )
        path = saved(tmp_path / f"b.{ending}", f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>")
        assert path.name in refusal(path)


def test_views_and_grid_files_are_not_opened(tmp_path, server):
    path = written("gpkg_points", tmp_path)
    with closing(sqlite3.connect(path)) as database:
        endless = "WITH r AS (SELECT 1 UNION ALL SELECT 1 FROM r) SELECT * FROM r"
        database.execute(f"CREATE VIEW endless AS {endless}")
        assert ta.read_trips(path).people == 9
        listed = (
            "INSERT INTO gpkg_contents (table_name, data_type) VALUES ('endless', 'attributes')"
        )
        database.executescript(listed)
    assert "has a view" in refusal(path)
    gridded = points(TOWN).set_crs(
        f"+proj=longlat +ellps=intl +nadgrids={server}", allow_override=True
    )
    gridded.to_parquet(tmp_path / "a.parquet")
    assert "refers to other files" in refusal(tmp_path / "a.parquet")


def test_an_archives_paths_lead_nowhere(tmp_path):
    with zipfile.ZipFile(saved(tmp_path / "in" / "a.zip", ""), "w") as archive:
        archive.writestr("../escaped.csv", CSV)
    assert ta.read_trips(tmp_path / "in" / "a.zip").people == 9
    assert [path.name for path in tmp_path.rglob("*")] == ["in", "a.zip"]


def test_what_is_no_movement_data_is_said_to_be_so(tmp_path):
    assert "no point, line" in refusal(
        gpd.GeoDataFrame({"user": ["a"]}, geometry=[shapely.box(1, 1, 2, 2)])
    )
    assert "not text" in refusal(saved(tmp_path / "a.csv", bytes(range(256)) * 9))
    assert "damaged workbook" in refusal(saved(tmp_path / "a.xls", b"\xd0\xcf\x11\xe0" * 9))
    assert "no file of a kind" in refusal(saved(tmp_path / "b" / "a.pdf", "x").parent)
    assert "no file or folder" in refusal(tmp_path / "*.gpx")
    assert "cannot be read" in refusal({"lon": [1]})


FEW = pd.concat([TOWN[:4], TOWN[30:34]]).assign(user_id=lambda fixes: "secret" + fixes.trip_id)
SAMPLES = {
    "a.csv": FEW.to_csv(index=False),
    "b.csv": "Title\n"
    + writers.times("%d/%m/%Y %I:%M %p")(FEW).to_csv(sep=";", decimal=",", quoting=1),
    "c.txt": writers.since_1970("s")(FEW)
    .iloc[:, :4]
    .assign(lon=FEW.lon + 100)
    .to_csv(sep=" ", header=False, index=False),
    "d.csv": writers.lines(FEW).to_wkt().to_csv(),
    "e.csv": 'user,start,path\nsecret,1614848706,"[[10.2,50.1],[10.21,50.1]]"\nb,1614848706,[]\n',
    "f.csv": "user_id,cells\nsecret,a b\nb,b c\n",
    "a.plt": writers.plt_text(FEW),
    "a.gpx": gpx_text(FEW),
    "a.kml": writers.kml_text(FEW),
    "b.kml": writers.kml_lines_text(FEW),
    "a.json": " ".join(writers.moving_features_text(FEW).split()),
    "a.geojson": points(FEW[:3]).to_json(default=str),
}
PIECES = [
    *(bytes([byte]) for byte in b"\0\xff\xe9\n\r\t ,;\"'<>&[]{}:.-+/#09eZ"),
    b"null",
    b"1e999",
    b"9" * 30,
    b"\\ud800",
]
edits = st.tuples(
    st.floats(0, 1), st.integers(0, 12), st.lists(st.sampled_from(PIECES), max_size=3)
)


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=100)
@given(changes=st.lists(edits, min_size=1, max_size=4))
def test_broken_input_gives_a_result_or_a_clear_error(name, tmp_path, changes):
    content = SAMPLES[name].encode()
    for place, lost, typed in changes:
        at = int(place * len(content))
        content = content[:at] + b"".join(typed) + content[at + lost :]
    try:
        found = ta.inspect(saved(tmp_path / name, content))
    except ta.InputError as error:
        message = str(error)
    else:
        message = "."
        assert sum(found["dropped"].values()) + found["trips"] <= found["rows"]
        json.dumps(found, allow_nan=False)
    assert message.endswith(".")
    assert not re.search(r"10\.2\d{3}|50\.\d{4}", message)
    # A word that has been moved into the header cannot be told from a column's name.
    assert "secret" not in message or (
        name.endswith(".csv") and b"secret" in content.split(b"\n")[0]
    )


json_values = st.recursive(
    st.sampled_from(
        [None, True, 1, 10.5, 1e400, "x", "Point", "LineString", "MovingPoint", "Feature"]
    ),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(
                [
                    "type",
                    "coordinates",
                    "geometry",
                    "properties",
                    "datetimes",
                    "features",
                    "temporalGeometry",
                    "crs",
                    "id",
                ]
            ),
            inner,
        )
    ),
)


@given(
    json_values,
    st.sampled_from(["type", "properties", "temporalGeometry", "coordinates", "datetimes"]),
)
def test_json_of_any_shape_gives_a_result_or_a_clear_error(tmp_path, value, key):
    feature = json.loads(SAMPLES["a.json"])["features"][0]
    (feature if key in feature else feature["temporalGeometry"])[key] = value
    for document in (value, feature):
        with suppress(ta.InputError):
            assert ta.inspect(saved(tmp_path / "a.json", json.dumps(document)))["rows"] > 0


def test_a_geopackage_whose_schema_is_not_text_is_refused_by_name(tmp_path):
    path = tmp_path / "a.gpkg"
    points(FEW).to_file(path)
    path.write_bytes(path.read_bytes().replace(b"CREATE TABLE gpkg_c", b"CREATE \xbcABLE gpkg_c"))
    assert "a.gpkg is cut off or damaged" in refusal(path)


def test_a_member_of_an_archive_that_has_no_name_is_passed_over(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.csv", SAMPLES["a.csv"])
        archive.writestr("Q.txt", "")
    content = (tmp_path / "a.zip").read_bytes().replace(b"Q.txt", b"\0.txt")
    assert ta.inspect(saved(tmp_path / "a.zip", content))["rows"] == len(FEW)
