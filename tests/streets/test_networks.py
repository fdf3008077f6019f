"""Layers as they really are, and what is refused."""

import geopandas as gpd
import numpy as np
import pytest
import shapely

import trajanon as ta
from tests.streets.towns import PLANE, blocks, crowd, drive, passed, streets

MAIN = [(0, 0), (500, 0), (1000, 0)]
CORNER = drive([(0, 0), (500, 0), (500, 600)])
EAST, WEST = drive(MAIN), drive(MAIN[::-1])


@pytest.mark.parametrize(
    ("main", "side"),
    [
        (MAIN, [(500, 0), (500, 600)]),
        (MAIN[::2], [(500, 0), (500, 600)]),
        (MAIN[::2], [(500, 3), (500, 600)]),
        (MAIN[::2], [(500, -4), (500, 600)]),
        (MAIN, [(500, 0), (500, 0), (500, 300), (500, 300), (500, 600)]),
    ],
    ids=["a vertex", "no vertex", "too short", "too long", "repeated vertices"],
)
def test_a_line_is_cut_where_another_meets_it(main, side):
    network = streets(main, side)
    assert passed(CORNER, network) == "a_1 b"
    assert ta.match_streets(ta.read_trips(CORNER), streets=network).attrs["matched"] == 1


def test_two_ends_that_meet_a_line_make_one_crossing():
    network = streets(MAIN[::2], [(500, -600), (500, 0)], [(500, 0), (500, 600)])
    assert passed(drive([(500, -600), (500, 0), (1000, 0)]), network) == "b a_2"


@pytest.mark.parametrize(
    "lines",
    [
        (
            [(0, 0), (499.7, 0)],
            [(500.3, 0), (1000, 0)],
            [(499.7, 600), (499.7, 0.1)],
            [(500.3, -600), (500.3, -0.1)],
        ),
        (
            [(0, 0), (497, 0)],
            [(502.5, 0), (1000, 0)],
            [(499.5, 600), (499.5, 2)],
            [(501, -600), (501, -2)],
        ),
        (MAIN[::2], [(500, 600), (500, 0.6)], [(500, -600), (500, 0.5)]),
    ],
    ids=["two pairs", "all too short", "a pair beside a line"],
)
def test_all_loose_ends_of_a_crossing_meet(lines):
    for fixes in (EAST, CORNER, drive([(500, -600), (500, 0), (1000, 0)])):
        assert ta.match_streets(ta.read_trips(fixes), streets=streets(*lines)).attrs["matched"] == 1


def test_multi_part_lines_and_shared_ids_are_numbered():
    parts = shapely.MultiLineString([MAIN[:2], [(500, 2), (500, 600)]])
    assert passed(CORNER, streets(parts, MAIN[1:])) == "a_1 a_2"
    network = streets(MAIN, [(500, 0), (500, 600)]).assign(id=["a", "a_1"])
    assert passed(CORNER, network) == "a__1 a_1"
    assert passed(CORNER, network, street_id=None) == "1_1 2"


@pytest.mark.parametrize(
    ("crossing", "columns"),
    [
        ([(500, -600), (500, 600)], {}),
        ([(500, -600), (500, 0), (500, 600)], {"bridge": ["", "yes"]}),
    ],
)
def test_a_bridge_is_no_junction(crossing, columns):
    network = streets(MAIN, crossing, [(0, 0), (0, -600), (500, -600)])
    network = network.assign(**{name: [*values, ""] for name, values in columns.items()})
    found = ta.match_streets(ta.read_trips(CORNER), streets=network, street_id="id")
    assert found["street_id"].tolist() == ["a", "b"]
    assert found.attrs["matched"] < 1


@pytest.mark.filterwarnings("ignore::trajanon.DataWarning")
@pytest.mark.parametrize(
    ("oneway", "east", "west"),
    [
        (["yes", "no"], "a", "b-"),
        ([True, False], "a", "b-"),
        ([1.0, np.nan], "a", "b-"),
        (["-1", None], "b", "a-"),
        (["T", "B"], "b", "a-"),
        (["no", "no"], "a", "a-"),
    ],
)
def test_one_way_streets(oneway, east, west):
    network = streets(MAIN, [(0, 0), (0, 25), (1000, 25), (1000, 0)], oneway=oneway)
    assert (passed(EAST, network), passed(WEST, network)) == (east, west)


def test_a_street_that_is_drawn_twice_counts_once_and_by_its_direction():
    twice, pair = streets(MAIN[::2], MAIN[::-2]), streets(MAIN[::2], MAIN[::-2], oneway="yes")
    assert (passed(EAST, twice), passed(WEST, twice)) == ("a", "a-")
    assert passed(WEST, pair) == passed(WEST, pair, street_mode="foot") == "b"


def test_a_double_with_other_vertices_takes_no_traffic():
    network = streets(MAIN[::2], [(0, 0), (300, 0.3), (700, -0.3), (1000, 0)])
    assert {passed(drive(MAIN, noise=3, seed=seed), network) for seed in range(8)} == {"a"}


def osm_file(path, ways):
    nodes, text = {}, ""
    for number, (way, tags) in enumerate(ways, 1):
        refs = "".join(f'<nd ref="{nodes.setdefault(xy, -1 - len(nodes))}"/>' for xy in way)
        tags = "".join(f'<tag k="{key}" v="{value}"/>' for key, value in tags.items())
        text += f'<way id="{number}">{refs}{tags}</way>'
    places = zip(nodes.values(), PLANE.to_degrees(np.array(list(nodes), float)), strict=True)
    points = "".join(f'<node id="{n}" lon="{x:.7f}" lat="{y:.7f}"/>' for n, (x, y) in places)
    path.write_text(f'<?xml version="1.0"?>\n<osm version="0.6">{points}{text}</osm>')
    return path


def beside(metres):
    return [(0, 0), (0, metres), (1000, metres), (1000, 0)]


@pytest.fixture
def extract(tmp_path):
    ways = [
        (MAIN, {"waterway": "canal"}),
        (MAIN[::2], {"highway": "steps"}),
        (beside(15), {"highway": "residential", "oneway": "yes", "oneway:bicycle": "no"}),
        (beside(-35), {"highway": "primary", "name": "Rua Ação"}),
    ]
    return osm_file(tmp_path / "town.osm", ways)


@pytest.mark.parametrize(
    ("kmh", "mode", "way"), [(5, "foot", "2-"), (16, "bicycle", "3-"), (50, "car", "4-")]
)
def test_each_mode_has_its_ways_and_shows_in_the_speed(kmh, mode, way, extract):
    fixes = drive(MAIN[::-1], kmh, every=10)
    assert passed(fixes, extract, None) == passed(WEST, extract, None, street_mode=mode) == way
    saved = gpd.read_file(extract, layer="lines", USE_CUSTOM_INDEXING="NO")
    assert passed(fixes, saved, None) == way


@pytest.mark.parametrize("every", [1, 10])
def test_a_walk_with_poor_fixes_is_still_a_walk(every):
    trips = ta.read_trips(drive(MAIN, 5, every, noise=15))
    assert ta.match_streets(trips, streets=streets(MAIN)).attrs["modes"] == {"foot": 1}


def test_the_many_walks_of_one_person_do_not_decide_the_mode():
    walks = [drive(MAIN, 5, day=day) for day in range(9)]
    trips = ta.read_trips(gpd.pd.concat([*walks, crowd(MAIN, 5)]))
    assert ta.match_streets(trips, streets=streets(MAIN)).attrs["modes"] == {"car": 14}


def test_the_name_of_a_group_tells_its_mode(extract):
    fixes = gpd.pd.concat(
        [WEST.assign(how="Bike"), drive(MAIN[::-1], 45, person="q").assign(how="other")]
    )
    found = ta.match_streets(ta.read_trips(fixes, by="how"), streets=extract)
    assert found[["street_id", "name"]].to_numpy().tolist() == [["3", ""], ["4", "Rua Ação"]]


@pytest.mark.parametrize("name", ["a.gpkg", "a.shp", "a.geojson", "a.parquet", "a.fgb", "a.csv"])
def test_any_format_and_crs(name, tmp_path):
    network = blocks().to_crs(4326 if name == "a.csv" else 3763)
    write = {"a.parquet": network.to_parquet, "a.csv": network.to_csv}.get(name, network.to_file)
    write(tmp_path / name)
    assert passed(drive([(0, 0), (600, 0), (600, 300)]), tmp_path / name) == "a_1 a_2 h_1"


APART = streets(MAIN).iloc[[0] * 30]
APART = APART.set_geometry(
    [line for n in range(30) for line in streets([(0, 50 * n), (900, 50 * n)]).geometry], crs=4326
)


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (blocks().set_geometry(blocks().translate(1, 1)), "same city"),
        (blocks().set_geometry(blocks().translate(170, -80)), "same city"),
        (streets(shapely.Point(0, 0), shapely.box(0, 0, 9, 9)), "holds no lines"),
        (blocks()[:0], "holds no lines"),
        (APART, "fall into 30 pieces"),
        (streets(MAIN, highway="footway"), "no way for travel by car"),
        (streets(MAIN, oneway="perhaps"), 'has the value "perhaps"'),
        (streets(MAIN, MAIN).assign(id=["a", None]), 'have no "id"'),
        (streets(MAIN).to_crs(3763).set_crs(None, allow_override=True), "no CRS"),
    ],
)
def test_what_cannot_serve_is_refused(network, message):
    with pytest.raises(ta.InputError, match=message):
        passed(EAST, network)


def test_an_island_is_matched_and_a_network_of_few_pieces_is_named():
    pieces = streets(MAIN, [(0, 500), (1000, 500)], [(0, 900), (1000, 900)])
    with pytest.warns(ta.DataWarning, match="fall into 3 pieces"):
        assert passed(drive([(0, 500), (1000, 500)]), pieces) == "b"


def test_an_empty_file_is_named_once(tmp_path):
    (tmp_path / "a.csv").touch()
    with pytest.raises(ta.InputError) as refusal:
        passed(EAST, tmp_path / "a.csv")
    assert str(refusal.value).count("is empty") == 1


def test_a_cut_off_extract_is_refused(extract):
    extract.write_bytes(extract.read_bytes()[:-90])
    with pytest.raises(ta.InputError, match="cut off"):
        passed(EAST, extract, None)
